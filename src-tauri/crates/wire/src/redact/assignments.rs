//! Secrets in plain text that are known by the name before them: `TOKEN=…`, `password: …`, `--api-key …`,
//! headers, URL parameters, and JSON or source code inside a sentence.

use std::ops::Range;

use super::names::{Names, is_name_char};

/// What follows a secret's name in source code and in messages about it.
const NOT_VALUES: &[&str] = &[
    "string",
    "str",
    "number",
    "int",
    "bool",
    "boolean",
    "bytes",
    "any",
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "required",
    "optional",
    "missing",
    "expired",
    "invalid",
    "await",
    "new",
];

pub(super) fn find(names: &Names, text: &str, secrets: &mut Vec<Range<usize>>) {
    // What is inside a secret is not searched again, which also keeps the time linear.
    let mut done = 0;
    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if let Some(secret) = (at >= done).then(|| assigned(names, text, at)).flatten() {
            done = secret.end;
            secrets.push(secret);
        }
    }
    done = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), " --") {
        if let Some(secret) = (at >= done).then(|| flagged(names, text, at + 1)).flatten() {
            done = secret.end;
            secrets.push(secret);
        }
    }
    secrets.extend(text.starts_with("--").then(|| flagged(names, text, 0)).flatten());
}

/// The secret after the `=` or `:` at `at`, if the name before it is a secret's.
fn assigned(names: &Names, text: &str, at: usize) -> Option<Range<usize>> {
    let spaced = text[..at].ends_with(' ');
    let before = text[..at].trim_end_matches(' ').trim_end_matches(['"', '\'', '\\', ']']);
    let ahead = before.trim_end_matches(is_name_char);
    let name = &before[ahead.len()..];
    let colon = text.as_bytes()[at] == b':';
    let in_url = !colon && ahead.ends_with(['?', '&']);
    let secret = name.len() > 1 && if in_url { names.is_secret_in_url(name) } else { names.is_secret(name) };
    // `//token:…@host` and `${TOKEN:-x}` assign nothing.
    if !secret || (colon && (ahead.ends_with("//") || ahead.ends_with("${"))) {
        return None;
    }
    let after = &text[at + 1..];
    if after.starts_with(':') || after.starts_with("= ") || after.starts_with("==") {
        return None;
    }
    let after = after.strip_prefix(['>', '=']).unwrap_or(after);
    let rest = if colon || spaced { after.trim_start_matches([' ', '\t']) } else { after };
    let start = text.len() - rest.len();
    if let Some(value) = quoted(text, start) {
        return Some(value);
    }
    let lower = name.to_ascii_lowercase();
    if !in_url && (lower.ends_with("authorization") || lower.ends_with("cookie")) {
        return header_value(text, start);
    }
    if in_url {
        return Some(start..start + word_len(rest, "&#\"'<>)"));
    }
    if !colon && !spaced {
        return Some(start..start + word_len(rest, "\"'"));
    }
    let value_len = |rest: &str| rest[..word_len(rest, "\"")].trim_end_matches([',', ';']).len();
    let (value, following) = glance(rest).split_at(value_len(glance(rest)));
    looks_secret(value, following).then(|| start..start + value_len(rest))
}

/// Enough of a value to judge it by. Reading a long line to its end for each name in it would take quadratic time.
fn glance(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

/// Whether a bare word after `name: ` or `name = ` is a value, rather than code or the rest of a sentence.
fn looks_secret(value: &str, following: &str) -> bool {
    let code = value.starts_with(['{', '[', '<', '(', '&', '|', '}'])
        || (value.contains(['(', '<']) && value.ends_with([')', '>', '(']))
        || ["process.env", "os.environ", "this.", "self."].iter().any(|prefix| value.starts_with(prefix));
    let word = value.trim_end_matches(['.', ')', '}']);
    let prose = word.chars().all(char::is_alphabetic)
        && following.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic));
    value.len() > 2
        && !code
        && !prose
        && !NOT_VALUES.iter().any(|ordinary| word.eq_ignore_ascii_case(ordinary))
}

/// A header's value runs to the end of its line. Its scheme is no secret.
fn header_value(text: &str, start: usize) -> Option<Range<usize>> {
    let scheme =
        ["Bearer ", "Basic ", "Token ", "token "].iter().find(|scheme| text[start..].starts_with(**scheme));
    // In `curl -H 'Cookie: a=b' …` the header ends with the quote that its name began with.
    let name = text[..start].trim_end_matches([' ', ':', '=']).trim_end_matches(is_name_char);
    let quote = name.chars().next_back().filter(|c| matches!(c, '"' | '\''));
    let value_len =
        |rest: &str| rest.find(|c| c == '\r' || c == '\n' || Some(c) == quote).unwrap_or(rest.len());
    let start = start + scheme.map_or(0, |scheme| scheme.len());
    let rest = &text[start..];
    looks_secret(&rest[..value_len(glance(rest))], "").then(|| start..start + value_len(rest))
}

/// The secret after the flag that starts at `at`.
fn flagged(names: &Names, text: &str, at: usize) -> Option<Range<usize>> {
    let flag = &text[at..at + word_len(&text[at..], "")];
    let start = at + flag.len() + 1;
    if !names.is_secret_flag(flag) || !text[start - 1..].starts_with(' ') {
        return None;
    }
    quoted(text, start).or_else(|| {
        let value = &text[start..start + word_len(&text[start..], "\"'")];
        // Help texts and messages follow a flag with `<TOKEN>` or "is required".
        let ordinary =
            value.starts_with(['-', '<', '[']) || ["is", "or", "and", "flag", "option"].contains(&value);
        (!ordinary).then(|| start..start + value.len())
    })
}

/// The inside of the quotes that open at `start`, which may themselves be escaped. An unclosed one ends with its line.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let escapes = rest.len() - rest.trim_start_matches('\\').len();
    let quote = *rest.as_bytes().get(escapes).filter(|byte| b"\"'`".contains(byte))?;
    let inside = &rest[escapes + 1..];
    let backslashes = |at: usize| at - inside[..at].trim_end_matches('\\').len();
    let closes =
        |at: &usize| inside.as_bytes()[*at] == b'\n' || backslashes(*at) % (2 * escapes + 2) == escapes;
    let len = match memchr::memchr2_iter(quote, b'\n', inside.as_bytes()).find(closes) {
        Some(at) if inside.as_bytes()[at] == quote => at - escapes,
        Some(at) => at,
        None => inside.len(),
    };
    let from = start + escapes + 1;
    Some(from..from + len)
}

fn word_len(text: &str, stops: &str) -> usize {
    text.find(|c: char| c.is_whitespace() || stops.contains(c)).unwrap_or(text.len())
}
