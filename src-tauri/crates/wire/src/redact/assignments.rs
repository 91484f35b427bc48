//! Secrets in plain text that are known by the name just before them: `TOKEN=…`, `password: …`, `--api-key …`,
//! headers, URL parameters, and JSON inside a sentence. Source code has the same forms, so a bare value is
//! hidden only if it does not read as code.

use std::ops::Range;

use super::names::{Names, is_harmless, is_name_char};

/// What follows a secret's name in source code and in messages about it.
const NOT_VALUES: &str = "string str number int bool boolean bytes any true false null none nil undefined \
    required optional missing expired invalid await new";

/// What follows a flag in a sentence about it.
const AFTER_FLAGS: &str = "is to or and for if in on when with must was not the flag option argument";

pub(super) fn find(names: &Names, text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut scan = |starts: &mut dyn Iterator<Item = usize>,
                    read: fn(&Names, &str, usize) -> Option<Range<usize>>| {
        // What is inside a secret is not searched again, which also keeps the time linear.
        let mut done = 0;
        for at in starts {
            if let Some(secret) = (at >= done).then(|| read(names, text, at)).flatten() {
                done = secret.end;
                secrets.push(secret);
            }
        }
    };
    let bytes = text.as_bytes();
    scan(&mut memchr::memchr2_iter(b'=', b':', bytes), assigned);
    let opens_flag = |at: &usize| text[*at..].starts_with("--") && (*at == 0 || bytes[at - 1] == b' ');
    scan(&mut memchr::memchr_iter(b'-', bytes).filter(opens_flag), flagged);
}

/// The secret after the `=` or `:` at `at`, if the name before it is a secret's.
fn assigned(names: &Names, text: &str, at: usize) -> Option<Range<usize>> {
    let before = text[..at].trim_end_matches(' ').trim_end_matches(['"', '\'', '\\', ']', '*', '`']);
    let ahead = before.trim_end_matches(is_name_char);
    let name = &before[ahead.len()..];
    let colon = text.as_bytes()[at] == b':';
    let in_url = !colon && ahead.ends_with(['?', '&']);
    // "API key" is a name too.
    let two_words = || &before[ahead.trim_end_matches(' ').trim_end_matches(is_name_char).len()..];
    let is_secret = match name {
        _ if in_url => names.is_secret_in_url(name),
        "key" | "Key" => names.is_secret(two_words()),
        // A test runner's verdict.
        "PASS" if colon => false,
        _ => name.len() > 1 && names.is_secret(name),
    };
    // `//token:…@host` and `${TOKEN:-x}` assign nothing.
    if !is_secret || (colon && (ahead.ends_with("//") || ahead.ends_with("${"))) {
        return None;
    }
    let after = &text[at + 1..];
    if after.starts_with(':') || (!colon && after.starts_with('=')) {
        return None;
    }
    let after = after.strip_prefix(['>', '=']).or_else(|| after.strip_prefix("** ")).unwrap_or(after);
    let tight = !colon && !text[..at].ends_with(' ');
    let rest = if tight { after } else { after.trim_start_matches([' ', '\t']) };
    let start = text.len() - rest.len();
    let lower = name.to_ascii_lowercase();
    let secret = if let Some(value) = quoted(text, start) {
        // In `input("Password: ")` the quote closes the string that the name is in.
        let closes = before.len() == text[..at].trim_end().len()
            && text[value.start..].starts_with([')', ',', ';', ' ']);
        (!closes).then_some(value)
    } else if in_url {
        Some(start..start + word_len(rest, "&#\"'<>)"))
    } else if let Some(value) = colon.then(|| typed_value(text, start)).flatten() {
        Some(value)
    } else if lower == "authorization"
        || lower.ends_with("-authorization")
        || (colon && lower.ends_with("cookie"))
    {
        header_value(text, start, name)
    } else {
        let is_argument = ahead.ends_with('(') || ahead.ends_with(", ");
        let stops = if ahead.ends_with(';') { "\"';" } else { "\"'" };
        let value_len = |rest: &str| rest[..word_len(rest, stops)].trim_end_matches([',', ';']).len();
        let (value, following) = glance(rest).split_at(value_len(glance(rest)));
        let is_value =
            if tight && !is_argument { !is_keyword(value) } else { looks_secret(name, value, following) };
        is_value.then(|| start..start + value_len(rest))
    };
    secret.filter(|secret| !is_harmless(name, &text[secret.clone()]))
}

/// The string in `DB_PASSWORD: str = "…"`.
fn typed_value(text: &str, start: usize) -> Option<Range<usize>> {
    let (kind, _) = glance(&text[start..]).split_once(" = ")?;
    let is_type = kind.len() < 32 && kind.chars().all(|c| c.is_ascii_alphabetic() || "&'[]<>| ".contains(c));
    is_type.then(|| quoted(text, start + kind.len() + " = ".len())).flatten()
}

/// Enough of a value to judge it by. Reading a long line to its end for each name in it would take quadratic time.
fn glance(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

/// Whether a bare word is a value, rather than code or the rest of a sentence.
fn looks_secret(name: &str, value: &str, following: &str) -> bool {
    let is_path = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '.';
    let tail = value.trim_start_matches(is_path);
    let head = &value[..value.len() - tail.len()];
    let ends_expression = tail.starts_with(')') || (tail.is_empty() && following.starts_with([',', ';']));
    let is_code = value.starts_with(['{', '[', '<', '(', '&', '|', '}'])
        || (!head.is_empty() && tail.starts_with(['(', '[', '<']))
        || (tail.is_empty() && head.trim_end_matches('.').contains('.'))
        || ["process.env", "os.environ"].iter().any(|prefix| value.starts_with(prefix))
        || (ends_expression
            && (head.eq_ignore_ascii_case(name)
                || head.contains(|c: char| c.is_ascii_uppercase() || c == '_')));
    let is_prose = value.chars().all(char::is_alphabetic)
        && following.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic));
    value.len() > 2 && !is_code && !is_prose && !is_keyword(value)
}

fn is_keyword(value: &str) -> bool {
    let word = value.trim_end_matches(['.', ')', '}', ':']);
    NOT_VALUES.split(' ').any(|keyword| word.eq_ignore_ascii_case(keyword))
}

/// A header's value runs to the end of its line. Its scheme is no secret.
fn header_value(text: &str, start: usize, name: &str) -> Option<Range<usize>> {
    let scheme =
        ["Bearer ", "Basic ", "Token ", "token "].iter().find(|scheme| text[start..].starts_with(**scheme));
    // In `curl -H 'Cookie: a=b' …` the header ends with the quote that its name began with.
    let ahead = text[..start].trim_end_matches([' ', ':', '=']).trim_end_matches(is_name_char);
    let quote = ahead.chars().next_back().filter(|c| matches!(c, '"' | '\''));
    let value_len =
        |rest: &str| rest.find(|c| c == '\r' || c == '\n' || Some(c) == quote).unwrap_or(rest.len());
    let start = start + scheme.map_or(0, |scheme| scheme.len());
    let rest = &text[start..];
    let value = rest[..value_len(glance(rest))].trim_end_matches([',', ';']);
    looks_secret(name, value, "").then(|| start..start + value_len(rest))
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
        let ordinary = value.starts_with(['-', '<', '[']) || AFTER_FLAGS.split(' ').any(|word| word == value);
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
