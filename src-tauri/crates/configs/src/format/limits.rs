//! What is too much for a config. A parsed value takes many times its text, and any cloned project brings a config.

use jsonc_parser::tokens::Token;

use super::{Format, json};
use crate::Syntax;

const JSON_VALUES: usize = 1_000_000;
const JSON_SERVERS: usize = 2000;
/// Each TOML entry is edited as a copy of the whole file, so these two multiply.
const TOML_BYTES: usize = 1 << 20;
const TOML_SERVERS: usize = 200;

pub fn check_text(format: Format, text: &str) -> Result<(), Syntax> {
    if format == Format::Toml {
        let too_long =
            || Syntax::at(text, text.floor_char_boundary(TOML_BYTES), "a TOML config has at most 1 MiB");
        return if text.len() > TOML_BYTES { Err(too_long()) } else { Ok(()) };
    }
    // Each value follows one of these, so most files need no second look.
    if memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count() <= JSON_VALUES {
        return Ok(());
    }
    let leads_value = |token: &Token| matches!(token, Token::Comma | Token::OpenBracket | Token::OpenBrace);
    let whole = json::without_lone_surrogates(text);
    match json::tokens(&whole, 0).filter(|(token, _)| leads_value(token)).nth(JSON_VALUES) {
        Some((_, at)) => Err(Syntax::at(text, at.start, "a config has at most a million values")),
        None => Ok(()),
    }
}

/// `at` is where the server stands that has `earlier` ones before it.
pub fn check_server(format: Format, text: &str, at: usize, earlier: usize) -> Result<(), Syntax> {
    let most = if format == Format::Toml { TOML_SERVERS } else { JSON_SERVERS };
    if earlier < most {
        return Ok(());
    }
    // YAML is read as the JSON that it was turned into, whose places mean nothing.
    let at = if format.is_yaml() { 0 } else { at };
    Err(Syntax::at(text, at, format!("a config of this kind has at most {most} servers")))
}
