//! Secrets in plain text that are known by a name near them. Each [`Mention`] of a secret's name is offered to the
//! readers of the forms that it may be part of.

mod assignments;
mod blocks;
mod code;
mod pairs;
mod spaced;
mod tables;

use std::ops::Range;

use super::{
    lines::{self, GLANCE},
    names::{Kind, MAX_NAME, Names, is_name_char},
    values,
};
pub(super) use tables::{MAX_COLUMNS, is_column_name, is_secret_cell};

/// How often a text may be read as values before long ones are hidden unseen.
const MAX_READINGS: usize = 16;

/// A secret's name in a text.
struct Mention<'a> {
    name: &'a str,
    kind: Kind,
    /// All the text before it.
    before: &'a str,
    /// Its line up to it.
    ahead: &'a str,
    /// All the text after it.
    after: &'a str,
}

impl Mention<'_> {
    /// Whether it is the first word of its line, as a setting's name is.
    fn starts_line(&self) -> bool {
        let ahead = lines::unindented(lines::without_prefix(self.ahead)).trim_end_matches(['"', '\'', '*']);
        matches!(ahead, "" | "export " | "set " | "ENV " | "// " | "; ")
    }

    fn is_in_url(&self) -> bool {
        is_in_url(self.ahead, self.after)
    }

    fn is_variable(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }
}

pub(super) fn find(names: &Names, text: &str, secrets: &mut Vec<Range<usize>>) {
    let (mut name_end, mut secret_end, mut table_end, mut has_manifest) = (0, 0, 0, false);
    let mut read = 0;
    for hint in names.hints(text) {
        // Only near its end can a name inside a secret have its value outside. Skipping the rest keeps the time linear.
        if hint.end <= name_end || hint.start + GLANCE < secret_end {
            continue;
        }
        let word = word_around(text, hint);
        name_end = word.end;
        let Some(mention) = mention(names, text, word) else { continue };
        let beside =
            [assignments::read, spaced::read, pairs::read, code::read].map(|reader| reader(&mention));
        for value in beside.into_iter().flatten().chain(blocks::read(&mention)) {
            let place = lines::range_in(text, value);
            // Only values nested in one another can add up to so much, and reading on would take quadratic time.
            read += value.len();
            if read > MAX_READINGS * text.len() && value.len() > GLANCE
                || mention.kind.hides(mention.name, value)
            {
                secret_end = secret_end.max(place.end);
                secrets.push(place);
            }
        }
        if name_end > table_end {
            table_end = tables::find(names, text, &mention, secrets);
        }
        has_manifest |=
            mention.name == "Secret" && mention.ahead.trim_end_matches([' ', '"', '\'']).ends_with("kind:");
    }
    if has_manifest {
        blocks::find_in_manifests(text, secrets);
    }
}

fn word_around(text: &str, hint: Range<usize>) -> Range<usize> {
    let before = &text[text.ceil_char_boundary(hint.start.saturating_sub(MAX_NAME))..hint.start];
    let end = hint.end - usize::from(text[..hint.end].ends_with('='));
    let start = hint.start - (before.len() - before.trim_end_matches(is_name_char).len());
    // `%26` is an encoded `&`.
    let start = if text[..start].ends_with('%') && start + 2 <= hint.start && text.is_char_boundary(start + 2)
    {
        start + 2
    } else {
        start
    };
    let word = &text[start..text.len() - text[end..].trim_start_matches(is_name_char).len()];
    // A full stop ends the sentence, not the name.
    start..start + word.trim_end_matches('.').len()
}

fn mention<'a>(names: &Names, text: &'a str, word: Range<usize>) -> Option<Mention<'a>> {
    let (name, ahead, after) = (&text[word.clone()], lines::ahead(text, word.start), &text[word.end..]);
    let kind = if is_in_url(ahead, after) { names.kind_in_url(name) } else { names.kind(name) };
    // "API key" and "access token" are names too.
    let longer =
        ahead.strip_suffix(' ').filter(|ahead| ahead.ends_with(char::is_alphabetic)).and_then(|ahead| {
            let ahead = ahead.trim_end_matches(is_name_char);
            let (before, name) = text[..word.end].split_at(lines::range_in(text, ahead).end);
            let kind = names
                .kind(name)
                .filter(|it| kind.is_none() && *it > Kind::Vague && !names.is_kept(&text[word.clone()]))?;
            Some(Mention { name, kind, before, ahead, after })
        });
    let alone = name.eq_ignore_ascii_case("key")
        && names.may_qualify_key(
            ahead.trim_end().rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default(),
        );
    let alone = alone.then_some(Kind::Possible);
    longer
        .or_else(|| Some(Mention { name, kind: kind.or(alone)?, before: &text[..word.start], ahead, after }))
}

fn is_in_url(ahead: &str, after: &str) -> bool {
    after.starts_with('=') && (ahead.ends_with(['?', '&']) || ahead.ends_with("&amp;"))
}

/// Whether a value that merely stands next to a name of this kind looks like its secret.
pub(super) fn is_secret_beside(kind: Kind, value: &str) -> bool {
    let value = values::without_scheme(value);
    match kind {
        Kind::Password | Kind::Users => values::is_password_like(value),
        Kind::Secret => values::is_password_like(value) && value.len() >= 12,
        Kind::Vague | Kind::Query | Kind::Possible => values::is_generated(value),
    }
}
