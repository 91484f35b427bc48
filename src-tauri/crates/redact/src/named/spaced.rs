//! A value after its name with no sign between: a flag, `ENV NAME …`, `config set name …`, `.netrc`, SQL's
//! `PASSWORD '…'`, a row of names and values, and "the password is …".

use super::{Mention, code, is_secret_beside};
use crate::{
    lines::{GLANCE, first_line, first_word, glance, quoted, unindented, without_prefix},
    names::Kind,
    values,
};

/// What follows a flag in a sentence about it.
#[rustfmt::skip]
const AFTER_FLAGS: &[&str] = &[
    "is", "to", "or", "and", "for", "if", "in", "on", "when", "with", "must", "was", "not", "the", "flag", "option",
    "argument", "parameter", "value", "instead", "can", "will", "requires", "are", "as",
];

/// The commands and directives that take a name and then its value.
const SETTERS: &[&str] =
    &["ENV", "set", "SET", "setx", "setenv", "SetEnv", "config", "--global", "-x", "-gx", "-Ux", "define"];

pub(super) fn read<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let Mention { name, kind, ahead, after, .. } = *mention;
    let is_quoted = ahead.ends_with(['"', '\'', '`', '*']);
    let closed = if is_quoted { after.trim_start_matches(['"', '\'', '`', '*']) } else { after };
    let rest = closed.trim_start_matches([' ', '\t']);
    if let Some(cell) = rest
        .strip_prefix(['|', '│', ','])
        .filter(|_| mention.starts_line() || ahead.trim_end().ends_with(['|', '│']))
    {
        let cell = first_line(glance(cell)).split(['|', '│', ',']).next()?.trim().trim_matches(['"', '`']);
        return is_secret_beside(kind, cell).then_some(cell);
    }
    if rest.len() == closed.len() || rest.starts_with(['=', ':']) || code::is_template(glance(rest)) {
        return None;
    }
    let is_flag = name.starts_with("--")
        && !name.starts_with("--no-")
        && (ahead.is_empty() || ahead.ends_with([' ', '\t']));
    // The columns of a help text.
    if is_flag && closed.len() - rest.len() == 1 {
        return quoted(rest).or_else(|| Some(word(mention, rest)).filter(|value| is_flag_value(value)));
    }
    let linked = ["is: ", "is ", "was ", "to ", "- ", "0 "].iter().find_map(|link| rest.strip_prefix(link));
    // "Password for admin: …", "Password (staging): …".
    let qualified = (rest.starts_with("for ") || rest.starts_with('(')).then(|| first_line(glance(rest)));
    let qualified = qualified.and_then(|line| line.split_once(": ").or_else(|| line.split_once(" is ")));
    let linked = linked.or(qualified.map(|(_, value)| value));
    let mut before = unindented(without_prefix(ahead)).trim_end_matches(['"', '\'']).split_whitespace().rev();
    let (last, second_last) = (before.next().unwrap_or_default(), before.next().unwrap_or_default());
    let is_set =
        SETTERS.iter().any(|setter| last == *setter || (second_last == *setter && last.starts_with("//")));
    let is_netrc = is_in_netrc(mention);
    if let Some(value) = quoted(linked.unwrap_or(rest)) {
        // As SQL and Gradle write it.
        let is_stated =
            name.eq_ignore_ascii_case("password") && (rest.starts_with('\'') || mention.starts_line());
        let is_closed = !value.starts_with([' ', ')', ',', ';', '.']);
        let is_told = kind >= Kind::Password && linked.is_some() && !value.contains(' ');
        return (is_closed && (is_stated || is_set || is_netrc || is_told || is_secret_beside(kind, value)))
            .then_some(value);
    }
    let value = word(mention, linked.unwrap_or(rest));
    let line = first_line(glance(rest)).trim_end();
    let is_last = linked.is_none() && line.trim_end_matches([';', '\\', ' ']).len() <= value.len() + 1;
    let is_compound = name.contains(['_', '.', '-']) || mention.is_variable();
    let is_directive = ["requirepass", "masterauth", "bindpw", "rootpw"].contains(&name);
    if last == "ENV" && linked.is_none() && mention.is_variable() {
        return Some(line.trim_end_matches([' ', '\\']));
    }
    let is_secret = is_netrc
        || (is_last && is_set && is_compound && !code::is_member(value))
        || (is_last
            && mention.starts_line()
            && (is_directive
                || (name == "password"
                    && !values::is_words(value)
                    && value.len() > 3
                    && !value.contains(['(', '[', '*', '&']))))
        || (is_last && mention.starts_line() && kind > Kind::Possible && values::is_password_like(value))
        || is_secret_beside(kind, value) && kind > Kind::Possible;
    is_secret.then_some(value)
}

/// After `machine HOST login USER`, on one line or several.
fn is_in_netrc(Mention { name, before, .. }: &Mention) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(GLANCE))..];
    let words = near.lines().rev().flat_map(|line| unindented(without_prefix(line)).split_whitespace().rev());
    let keywords = || words.skip(1).step_by(2).take(2).collect::<Vec<_>>();
    unindented(name) == "password" && matches!(keywords()[..], ["login", "machine"] | ["machine", ..])
}

fn word<'a>(mention: &Mention, rest: &'a str) -> &'a str {
    let word = first_word(rest);
    let closes = |(at, c): &(usize, char)| {
        "\"'`".contains(*c)
            && mention.ahead.contains(*c)
            && !word[at + 1..].starts_with(char::is_alphanumeric)
    };
    word[..word.char_indices().find(closes).map_or(word.len(), |(at, _)| at)]
        .trim_end_matches([',', ';', '.', ')', '`'])
}

fn is_flag_value(value: &str) -> bool {
    let is_metavariable = values::is_words(value) && !value.contains(char::is_lowercase);
    !value.starts_with(['-', '<', '[', '|', '\\', '(', '&'])
        && !AFTER_FLAGS.contains(&value)
        && !is_metavariable
}
