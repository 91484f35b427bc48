//! A value after its name and a sign: `TOKEN=…`, `password: …`, headers, parameters of URLs and connection strings,
//! and JSON inside a sentence. Source code has the same forms, so a bare value must not read as [`code`].

use std::ops::Range;

use super::{Mention, code};
use crate::{
    MASK,
    lines::{first_line, first_word, glance, quoted, range_in},
    names::{Kind, is_name_char},
    values,
};

/// Words of a sentence about a secret, which a passphrase seldom has.
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "the", "a", "an", "of", "to", "for", "is", "be", "in", "or", "and", "if", "not", "with", "your", "that", "this",
    "used", "must", "from", "as", "see", "too",
];

/// How far the end of a value of several lines is looked for.
const MAX_QUOTED: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// `=` with no space before it.
    Tight,
    Spaced,
    Colon,
}

pub(super) fn read<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let Mention { name, ahead, after, .. } = *mention;
    if let Some(encoded) = after.strip_prefix("%3D").or_else(|| after.strip_prefix("%3d")) {
        return first_word(glance(encoded))
            .split(['&', '"', '\''])
            .next()?
            .split("%26")
            .next()
            .filter(|it| !values::is_words(it));
    }
    let closed =
        after.strip_prefix("[]").unwrap_or(after).trim_start_matches(['"', '\'', '\\', ']', '*', '`']);
    let is_name_quoted = closed.len() < after.len();
    let operator = closed.trim_start_matches([' ', '\t']);
    let is_apart = operator.len() < closed.len();
    let (sign, rest) = ["::", "==", ":=", "=>", "?=", "<-", "=", ":", "："]
        .iter()
        .find_map(|sign| Some((*sign, operator.strip_prefix(sign)?)))?;
    let sign = match sign {
        "::" | "==" => return None,
        // The default in `${TOKEN:-…}`.
        ":" | ":=" if ahead.ends_with("${") => {
            return glance(rest)
                .trim_start_matches('-')
                .split_once('}')
                .map(|(it, _)| it)
                .filter(|it| !it.starts_with(['?', '+', '$']));
        }
        // A test runner's verdict, the user in `//token:…@host`, a part of an ARN, and a conditional expression.
        ":" if name == "PASS" || ahead.ends_with("//") || first_word_back(ahead).contains("arn:") => {
            return None;
        }
        // A link's definition in Markdown.
        ":" if after[..after.len() - closed.len()].ends_with(']') && rest.starts_with(" http") => {
            return None;
        }
        ":" if is_apart && ahead.contains(" ? ") => return None,
        ":" | "：" => Sign::Colon,
        "=" if !is_apart => Sign::Tight,
        _ => Sign::Spaced,
    };
    let rest = rest.strip_prefix("** ").unwrap_or(rest);
    let spaced = rest.trim_start_matches([' ', '\t']);
    let is_joined = spaced.len() == rest.len();
    // In `TOKEN= command` the value is empty, but not in `password= abc123`.
    if sign == Sign::Tight
        && !is_joined
        && quoted(spaced).is_none()
        && !values::is_password_like(first_word(glance(spaced)))
    {
        return None;
    }
    if let Some(value) = quoted(spaced) {
        // In `input("Password: ")` the quote closes the string that the name is in.
        let is_open =
            spaced.chars().next().is_some_and(|quote| quote != '\\' && ahead.matches(quote).count() % 2 == 1);
        let goes_on = value.starts_with([')', ',', ';', ' '])
            || (is_open && value.starts_with(['+', '.', ']', '}', '%']));
        if spaced.starts_with('`') && value.contains("${") {
            return None;
        }
        // `const CACHE_KEY = "last-search"`.
        if mention.kind == Kind::Vague
            && sign == Sign::Spaced
            && name.ends_with("_KEY")
            && value.split('/').all(values::is_words)
        {
            return None;
        }
        if sign == Sign::Tight && mention.is_variable() && mention.starts_line() {
            return Some(quoted_in_shell(spaced, value));
        }
        return (is_name_quoted || !goes_on || (!is_open && mention.starts_line())).then_some(value);
    }
    let lower = name.to_ascii_lowercase();
    if mention.is_in_url() {
        let value = &spaced
            [..spaced.find(|c: char| c.is_whitespace() || "&#\"'<>)`".contains(c)).unwrap_or(spaced.len())];
        Some(value.trim_end_matches('\\'))
            .filter(|value| !value.starts_with("{{") && !value.starts_with("${{"))
    } else if let Some(value) = code::literal(spaced) {
        Some(value)
    } else if lower.ends_with("authorization") || (sign == Sign::Colon && lower.ends_with("cookie")) {
        header_value(mention, spaced, sign)
    } else if let Some(value) = (sign != Sign::Colon).then(|| in_connection_string(mention, spaced)).flatten()
    {
        Some(value)
    } else {
        bare(mention, spaced, sign, is_joined)
    }
}

/// A shell and a `.env` file let quotes span lines, and join the pieces of `'it'\''s'`.
fn quoted_in_shell<'a>(rest: &'a str, first: &'a str) -> &'a str {
    let Range { start, end } = range_in(rest, first);
    let (quote, after) = (&rest[..start], &rest[end..]);
    let near = &after[..after.floor_char_boundary(MAX_QUOTED)];
    let length = match after.strip_prefix(quote) {
        Some(more) if more.starts_with(['\\', '"', '\'']) => first_word(near).rfind(quote),
        Some(_) => None,
        None => near
            .find(quote)
            .filter(|at| first_line(&near[at + quote.len()..]).is_empty() && !near[..*at].ends_with('=')),
    };
    &rest[start..end + length.unwrap_or(0)]
}

fn first_word_back(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
}

/// Whether `text` starts with another `name=`.
fn starts_parameter(text: &str) -> bool {
    let text = glance(text).trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || " _.".contains(c));
    rest.starts_with('=') && text.len() - rest.len() > 2
}

/// ODBC, ADO.NET and Azure end a value with a semicolon, so it may have spaces, or anything at all in braces.
fn in_connection_string<'a>(mention: &Mention, rest: &'a str) -> Option<&'a str> {
    let line = first_line(glance(rest));
    let (value, following) = line.split_once(';').unwrap_or((line, ""));
    let follows = mention.ahead.contains('=') && mention.ahead.trim_end().ends_with(';');
    let is_script = mention.is_variable() && (mention.starts_line() || mention.ahead.ends_with(' '));
    if is_script
        || !(follows || starts_parameter(following))
        || mention.after.starts_with(' ') && !mention.name.starts_with('P')
    {
        return None;
    }
    if line.starts_with('{') {
        let end = line.find("};").or_else(|| line.rfind('}'))?;
        return Some(&line[..=end]);
    }
    let is_one = value.len() < line.len()
        && !value.contains(['"', '('])
        && !value.trim_end_matches('=').contains(" =");
    (is_one && !code::is_member(value)).then_some(value.trim_end())
}

/// A header's value runs to the end of its line. Its scheme is no secret.
fn header_value<'a>(mention: &Mention, rest: &'a str, sign: Sign) -> Option<&'a str> {
    // In `curl -H 'Cookie: a=b' …` the header ends with the quote that its name began with.
    let quote = mention.ahead.chars().next_back().filter(|c| matches!(c, '"' | '\'' | '`'));
    let value = |rest: &'a str| {
        let end = rest.find(|c| c == '\r' || c == '\n' || Some(c) == quote).unwrap_or(rest.len());
        rest[..end].trim_end_matches(['\\', ' '])
    };
    let credential = values::without_scheme(rest);
    let seen = value(glance(credential));
    let word = first_word(seen).trim_end_matches([',', ';', '`', '"', '\'', '.']);
    let is_sentence =
        seen.split(' ').take(2).all(|word| values::is_words(word.trim_end_matches([',', ';', ':'])))
            && (seen.contains(' ') || credential.len() == rest.len());
    let is_code = code::is_expression(mention, word, &seen[word.len()..], sign);
    (word.len() > 2 && !is_sentence && !is_code && !values::is_placeholder(word)).then(|| value(credential))
}

fn bare<'a>(mention: &Mention, rest: &'a str, sign: Sign, is_joined: bool) -> Option<&'a str> {
    let starts_line = mention.starts_line();
    let is_env = sign == Sign::Tight && starts_line && mention.is_variable();
    let line = first_line(glance(rest));
    let word = bare_word(mention, line, is_env);
    let following = &line[word.len()..];
    let setting = without_comment(line);
    if word.is_empty()
        || word.trim_end_matches(['.', ')']) == MASK
        || values::is_placeholder(setting)
        || code::is_template(line)
    {
        return None;
    }
    let is_words = values::is_words(word.trim_end_matches([':', '!', '?']));
    let is_value = match (mention.kind, sign) {
        (Kind::Users, _) if !word.starts_with(['{', '[', '|', '>']) => true,
        _ if values::is_stock(word.trim_end_matches(['.', ')', '}', ':', '`'])) => false,
        _ if code::is_expression(mention, word, following, sign) => false,
        (_, Sign::Tight) => word.len() > 2 || mention.is_variable(),
        _ if word.len() < 3 => false,
        // A scope such as `secrets:read`, or a host and its port.
        (Kind::Vague, _) if is_joined && sign == Sign::Colon => {
            values::is_password_like(word) && !word.contains(':')
        }
        _ if is_joined
            && word.contains(':')
            && word.split([':', ')', ']']).all(|part| part.is_empty() || values::is_words(part)) =>
        {
            false
        }
        (Kind::Vague, _) if is_words => false,
        _ if is_words
            && following.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic)) =>
        {
            starts_line && is_phrase(mention, setting, sign)
        }
        _ => word.is_ascii() || !is_words,
    };
    is_value.then(|| match starts_line && is_phrase(mention, setting, sign) {
        true => without_comment(first_line(rest)),
        false => bare_word(mention, rest, is_env),
    })
}

fn without_comment(line: &str) -> &str {
    let end = [" #", " //", " ;", "\t"].iter().filter_map(|mark| line.find(mark)).min();
    line[..end.unwrap_or(line.len())].trim_end()
}

/// Whether all the words of a setting are its value. After `NAME=value` a command may follow.
fn is_phrase(mention: &Mention, setting: &str, sign: Sign) -> bool {
    let mut later = setting.split(' ').skip(1);
    let is_plain = |word: &str| {
        !word.contains(['=', ':', '(', '/', '"', ',', '|', '\\', '<', '.']) && !word.starts_with('-')
    };
    if !setting.contains(' ') || !later.clone().all(is_plain) || setting.contains(MASK) {
        return false;
    }
    let is_prose = setting.split(' ').any(|word| PROSE.iter().any(|it| word.eq_ignore_ascii_case(it)));
    // Google shows an app password in four groups of four.
    let is_grouped = setting.len() == 19 && setting.split(' ').all(|group| group.len() == 4);
    let name = mention.name.to_ascii_lowercase();
    match (mention.kind, sign) {
        (Kind::Users, Sign::Colon | Sign::Spaced) => true,
        _ if is_grouped || later.any(values::is_password_like) => !is_prose,
        (_, Sign::Tight) => name.ends_with("phrase") || name.ends_with("mnemonic"),
        (kind, _) => {
            (kind == Kind::Password || name == "mnemonic")
                && !is_prose
                && !values::names_secret(setting)
                && !setting.starts_with(char::is_uppercase)
        }
    }
}

/// Up to a space, or to the end of the string, list or call that the assignment is in.
fn bare_word<'a>(mention: &Mention, rest: &'a str, is_env: bool) -> &'a str {
    let ends = |(at, c): &(usize, char)| {
        let next = &rest[at + c.len_utf8()..];
        match c {
            '"' | '\'' | '`' => mention.ahead.contains(*c) && !next.starts_with(char::is_alphanumeric),
            ';' | ',' | '&' => {
                !is_env && (starts_parameter(next) && !next.starts_with(' ') || next.starts_with(['"', '\'']))
            }
            '<' => next.starts_with('/') || next.starts_with("br"),
            '\\' => !is_env && next.starts_with('n') && mention.ahead.contains(['"', '\'', '\\']),
            '，' | '。' => true,
            _ => c.is_whitespace(),
        }
    };
    let word = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
    let closes = |close: char, open: char| {
        mention.ahead.contains(open) && !word.contains(open) && word.contains(close)
    };
    let unmatched = [(')', '('), ('}', '{'), (']', '[')]
        .map(|(close, open)| if closes(close, open) { close } else { ',' });
    let trimmed = word.trim_end_matches(|c| ",;\\".contains(c) || unmatched.contains(&c));
    if is_env && !trimmed.chars().all(is_name_char) { word.trim_end_matches(';') } else { trimmed }
}
