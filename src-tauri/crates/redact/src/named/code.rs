//! Telling source code from values, and the few places in code where a string is a secret.

use std::sync::LazyLock;

use regex::Regex;

use super::{Mention, assignments::Sign};
use crate::{
    built_in,
    lines::{first_line, glance, quoted, range_in},
    names::{Kind, fold},
    values,
};

/// After one of these, a name is a program's variable.
#[rustfmt::skip]
const DECLARING: &[&str] = &[
    "let", "const", "var", "val", "mut", "pub", "final", "static", "private", "public", "protected", "readonly",
    "type", "return", "fn", "def", "func", "function", "if", "case", "auto",
];

/// These start an expression.
const KEYWORDS: &[&str] = &[
    "await", "new", "typeof", "function", "async", "lambda", "yield", "match", "if", "not", "impl", "mut",
    "const", "dyn",
];

/// What may stand between a name's sign and its string: a type, a string's prefix, or a call that only wraps it.
static BEFORE_STRING: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r#"^(?:[A-Za-z&'\[\]<>|? ]{1,32} = )?(?:[bruL@]|!!str |&[a-z_]+ "#,
        r#"|(?:Some|String::from|SecretStr|Secret|SecretString::from|\[\]byte|Buffer\.from|sensitive)\(b?)?\\*["'`]"#,
    ))
});

/// The string that is assigned, where `rest` does not start with its quote.
pub(super) fn literal(rest: &str) -> Option<&str> {
    let before = BEFORE_STRING.find(glance(rest))?.as_str();
    let opening = &rest[before[..before.len() - 1].trim_end_matches('\\').len()..];
    // `b'x` with no second quote is a password.
    quoted(opening).filter(|value| rest[range_in(rest, value).end..].starts_with(['"', '\'', '`', '\\']))
}

/// The string in `setPassword("…")`, `define("TOKEN", "…")`, `getenv("TOKEN", "…")`, `password == "…"` and `env.TOKEN || "…"`.
pub(super) fn read<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let Mention { name, ahead, after, kind, .. } = *mention;
    if let Some(arguments) = after.strip_prefix('(') {
        let method = fold(name.rsplit('.').next().unwrap_or(name));
        let sets = method.starts_with("set") || method.starts_with("with") || method == "password";
        let value = quoted(arguments)
            .filter(|value| arguments[range_in(arguments, value).end..].get(1..2) == Some(")"))?;
        return (sets || (!method.contains("get") && super::is_secret_beside(kind, value))).then_some(value);
    }
    let closed = after.trim_start_matches(['"', '\'', ')', ']']);
    if let Some(compared) =
        ["===", "!==", "==", "!="].iter().find_map(|sign| closed.trim_start().strip_prefix(sign))
    {
        return quoted(compared.trim_start())
            .filter(|value| kind >= Kind::Password || super::is_secret_beside(kind, value));
    }
    if let Some(fallback) = [" || ", " ?? ", " or "].iter().find_map(|sign| closed.strip_prefix(sign)) {
        return quoted(fallback).filter(|value| {
            mention.is_variable() || name.contains("env.") || values::is_password_like(value)
        });
    }
    let value = quoted(after.trim_start_matches(['"', '\'', ' ']).strip_prefix(',')?.trim_start())?;
    // Gradle quotes the string that it writes into the code.
    let value = quoted(value).unwrap_or(value);
    // In a list of names, the next is a name too.
    let is_name = !value.contains(char::is_lowercase) && values::is_words(value);
    let opener = ahead.strip_suffix(['"', '\'']);
    let is_pair = opener
        .is_some_and(|it| name.starts_with("--") || (mention.is_variable() && it.trim_end().ends_with('(')));
    let is_secret =
        if is_pair { !is_name && !value.starts_with('-') } else { super::is_secret_beside(kind, value) };
    is_secret.then_some(value)
}

/// Whether a value opens a template or a substitution, whose end may be words away.
pub(super) fn is_template(line: &str) -> bool {
    ["${{", "{{", "<%", "{%", "$(", "<<", "<?"].iter().any(|start| line.starts_with(start))
        || (line.starts_with('<') && line.split_once('>').is_some_and(|(inner, _)| inner.contains(' ')))
        || (line.starts_with("${") && line.split_once('}').is_some_and(|(inner, _)| inner.contains(' ')))
}

/// `config.token`, `Token::Plus`, `$this->secret`.
pub(super) fn is_member(word: &str) -> bool {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !values::is_generated(part)
    };
    let parts: Vec<_> = word
        .trim_start_matches('$')
        .split(['.', ':', '?'])
        .flat_map(|part| part.split("->"))
        .filter(|part| !part.is_empty())
        .collect();
    let is_joined = word.trim_end_matches('.').contains('.') || word.contains("::") || word.contains("->");
    let [first, .., last] = parts[..] else { return false };
    is_joined
        && parts.iter().all(|part| is_identifier(part))
        && (!values::is_password_like(last) || matches!(first, "self" | "this"))
}

/// Whether the bare `word` after a name is code. `following` is the rest of its line.
pub(super) fn is_expression(mention: &Mention, word: &str, following: &str, sign: Sign) -> bool {
    let Mention { name, ahead, kind, .. } = *mention;
    let is_env = sign == Sign::Tight && mention.is_variable();
    let operand = word.trim_start_matches(['&', '*', '!', '@', ':']);
    let tail = operand.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:$?!".contains(c));
    let head = &operand[..operand.len() - tail.len()];
    let closes = |close: char| {
        tail.len() == 1
            || following.contains(close)
            || tail.rsplit_once(close).is_some_and(|(_, rest)| !rest.starts_with(char::is_alphanumeric))
            || tail.ends_with(['(', '[', '{', '|'])
    };
    let is_bracketed = [('(', ')'), ('[', ']'), ('<', '>'), ('{', '}')]
        .iter()
        .any(|(open, close)| tail.starts_with(*open) && closes(*close));
    let has_password = sign == Sign::Colon
        && values::is_password_like(tail.trim_matches(['(', ')']))
        && mention.starts_line();
    if is_bracketed
        && !has_password
        && !values::is_password_like(head)
        && (!is_env || head.contains('.') || head.contains("env"))
    {
        return true;
    }
    if is_env {
        return false;
    }
    let operand = operand.trim_end_matches([')', '}', ']', '?', '!', ':', ',', ';', '>', '`']);
    let is_declared =
        ["self.", "this.", "self->"].iter().any(|start| name.trim_start_matches('-').starts_with(start))
            || (ahead.ends_with(' ')
                && ahead.split([' ', '(', '\t']).rev().skip(1).take(2).any(|word| DECLARING.contains(&word))
                && sign != Sign::Tight);
    if !operand.contains(char::is_alphanumeric)
        || values::is_stock(operand)
        || is_member(operand)
        || (is_declared && !values::is_password_like(operand) && !operand.starts_with(char::is_numeric))
    {
        return true;
    }
    // In `const UP: VIRTUAL_KEY = 38` the name is a type's.
    if KEYWORDS.contains(&operand) || (is_declared && ahead.ends_with(": ")) {
        return true;
    }
    if word.starts_with(['{', '[', '(', '<', '|', '/', '\\']) {
        return sign != Sign::Tight && !values::is_password_like(&word[1..]) && !values::is_generated(word);
    }
    let variable = operand.trim_start_matches('$');
    if !values::is_words(variable) || variable.contains('-') {
        return false;
    }
    let next = first_line(following).trim_start();
    let ends_expression = operand.len() < word.len() && !word.ends_with('!')
        || next.starts_with([',', ';', ')', '}', '{', '|', '=', '?', '+', '&'])
        || ["if ", "or ", "as "].iter().any(|word| next.starts_with(word));
    let is_compound = variable.contains('_') || variable.chars().skip(1).any(char::is_uppercase);
    let is_same = fold(name).ends_with(&fold(variable));
    let is_argument = ahead.ends_with('(') || ahead.ends_with(", ");
    let names_secret = values::names_secret(variable);
    match sign {
        _ if is_same && is_compound && !mention.is_variable() => true,
        _ if word.starts_with(':') => true,
        Sign::Tight => {
            (is_argument || ends_expression) && (is_same || (is_compound && (is_argument || names_secret)))
        }
        Sign::Spaced => {
            ends_expression || (names_secret && (is_compound || (is_same && kind < Kind::Password)))
        }
        Sign::Colon if ends_expression => {
            names_secret || is_compound || variable.starts_with(char::is_uppercase)
        }
        // A type, or a constant.
        Sign::Colon => {
            names_secret
                && variable.starts_with(char::is_uppercase)
                && !mention.is_variable()
                && (is_same
                    || variable.ends_with("Str")
                    || variable.ends_with("String")
                    || variable.contains('_'))
        }
    }
}
