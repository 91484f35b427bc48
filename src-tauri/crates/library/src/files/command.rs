//! A Claude Code command as a template. Its placeholders become arguments, and all else stays plain text:
//! braces, `@file` references and the shell lines that the client would run.

use std::collections::BTreeMap;

use crate::PromptArgument;

/// Words that mean something else in a template.
const RESERVED: &[&str] = &[
    "and",
    "arguments",
    "caller",
    "else",
    "false",
    "if",
    "in",
    "is",
    "loop",
    "none",
    "not",
    "or",
    "self",
    "super",
    "true",
];

enum Placeholder {
    All,
    /// `$1`.
    Numbered(usize),
    /// `$ARGUMENTS[0]`.
    Indexed(usize),
}

/// The placeholder that `text` starts with, and its length. `$10` and `$1.50` are prices.
fn placeholder(text: &str) -> Option<(Placeholder, usize)> {
    let (digit, all) = (|byte: &u8| usize::from(byte - b'0'), "$ARGUMENTS".len());
    if let Some(rest) = text.strip_prefix("$ARGUMENTS") {
        return Some(match rest.as_bytes() {
            [b'[', index @ b'0'..=b'9', b']', ..] => (Placeholder::Indexed(digit(index)), all + 3),
            _ => (Placeholder::All, all),
        });
    }
    match text.as_bytes() {
        [b'$', _, b'0'..=b'9', ..] | [b'$', _, b'.' | b',', b'0'..=b'9', ..] => None,
        [b'$', number @ b'0'..=b'9', ..] => Some((Placeholder::Numbered(digit(number)), 2)),
        _ => None,
    }
}

/// `hint` is the command's `argument-hint`, such as `<issue> [priority]`.
pub fn to_template(body: &str, hint: &str) -> (String, Vec<PromptArgument>) {
    // The client once counted from `$1`, and now counts from `$0`.
    let has_zero = body.match_indices("$0").any(|(at, _)| placeholder(&body[at..]).is_some());
    let (mut template, mut arguments, mut rest) = (String::new(), BTreeMap::new(), body);
    while let Some(c) = rest.chars().next() {
        if let Some((found, length)) = placeholder(rest) {
            let place = match found {
                Placeholder::All => None,
                Placeholder::Numbered(number) => Some(if has_zero { number } else { number - 1 }),
                Placeholder::Indexed(index) => Some(index),
            };
            let argument = arguments.entry(place).or_insert_with(|| argument(place, hint));
            template += &format!("{{{{ {} }}}}", argument.name);
            rest = &rest[length..];
            continue;
        }
        rest = &rest[c.len_utf8()..];
        if c == '{' && (rest.starts_with(['{', '%', '#']) || placeholder(rest).is_some()) {
            template += "{{ '{' }}";
        } else {
            template.push(c);
        }
    }
    (template, arguments.into_values().collect())
}

fn argument(place: Option<usize>, hint: &str) -> PromptArgument {
    let Some(place) = place else {
        let description = crate::text::unless_blank(hint);
        return PromptArgument { name: "arguments".to_owned(), description, required: hint.starts_with('<') };
    };
    let hints: Vec<_> = hint.split_inclusive([']', '>']).map(str::trim).collect();
    let name_in = |hint: &str| {
        let word = hint
            .strip_prefix(['[', '<'])?
            .strip_suffix([']', '>'])?
            .to_ascii_lowercase()
            .replace(['-', ' '], "_");
        let is_name = word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        (is_name && !RESERVED.contains(&word.as_str())).then_some(word)
    };
    let own = hints.get(place).copied();
    let is_unique =
        |name: &String| hints.iter().filter(|hint| name_in(hint).as_ref() == Some(name)).count() == 1;
    PromptArgument {
        name: own.and_then(name_in).filter(is_unique).unwrap_or(format!("arg{}", place + 1)),
        description: own.map(str::to_owned),
        required: own.is_some_and(|hint| hint.starts_with('<')),
    }
}
