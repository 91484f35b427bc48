//! Values on the lines below their name: YAML's block scalars, lists and Kubernetes Secrets, sections, and
//! here-documents.

use std::ops::Range;

use super::{Mention, is_secret_beside};
use crate::{
    lines::{first_line, glance, quoted, range_in, unindented, without_prefix},
    names::Kind,
    values,
};

/// How many lines below a name are read as its members.
const MAX_MEMBERS: usize = 100;

/// A line's indentation and its text. `has_prefix` says whether the lines have their numbers or the like before them.
fn indented(line: &str, has_prefix: bool) -> (usize, &str) {
    let line = if has_prefix { without_prefix(line) } else { line };
    let content = unindented(line);
    (line.len() - content.len(), content.trim_end())
}

pub(super) fn read<'a>(mention: &Mention<'a>) -> Vec<&'a str> {
    let Mention { ahead, after, kind, .. } = *mention;
    let sign = first_line(glance(after)).trim_start_matches(['"', '\'']).trim();
    if sign == "]" && without_prefix(ahead).trim_start_matches(['+', '-']) == "[" {
        let lines = after.lines().skip(1).map(|line| indented(line, true).1);
        return members(kind, lines.take_while(|line| !line.starts_with('[')));
    }
    let Some(opener) = sign.strip_prefix([':', '=']).map(str::trim_start).filter(|_| mention.starts_line())
    else {
        return Vec::new();
    };
    let has_prefix = without_prefix(ahead).len() < ahead.len();
    let name_line = &ahead[ahead.len() - without_prefix(ahead).len()..];
    let depth = name_line.len() + (mention.name.len() - unindented(mention.name).len());
    let below = after.lines().skip(1).map(|line| (line, indented(line, has_prefix)));
    let whole = |lines: &mut dyn Iterator<Item = &'a str>| {
        let mut lines = lines.filter(|line| !line.is_empty()).map(|line| range_in(after, line));
        let first = lines.next();
        first.map(|first| &after[first.start..lines.last().unwrap_or(first).end]).into_iter().collect()
    };
    if let Some(end) = opener.strip_prefix("<<").map(|end| end.trim_matches(['-', '~', '"', '\''])) {
        return whole(&mut below.map(|(_, (_, text))| text).take_while(|text| *text != end));
    }
    let inside = below.take_while(|(_, (indent, text))| *indent > depth || text.is_empty());
    if matches!(opener, "|" | "|-" | "|+" | ">" | ">-" | ">+") {
        // The dashes of a key's first line are no indentation.
        let text = |(line, (_, text)): (&'a str, (usize, &'a str))| {
            line.find("-----").map_or(text, |at| line[at..].trim_end())
        };
        return whole(&mut inside.map(text));
    }
    if !matches!(opener, "" | "[") {
        return Vec::new();
    }
    members(kind, inside.map(|(_, (_, text))| text))
}

/// The secrets among the items or settings below a name. Under `secrets:` most are only their names.
fn members<'a>(kind: Kind, lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let value = |line: &'a str| {
        let (key, value) = line.split_once(": ").or_else(|| line.split_once(" = ")).unwrap_or(("", line));
        let value = quoted(value).unwrap_or(value);
        let key = key.to_ascii_lowercase();
        let is_reference = ["name", "id", "ref", "user", "host"].iter().any(|ending| key.ends_with(ending));
        let is_secret = is_secret_beside(kind.max(Kind::Secret), value)
            && !is_reference
            && !value.trim_end_matches('=').contains('=');
        (!value.ends_with(':') && (kind == Kind::Users || is_secret)).then_some(value)
    };
    lines.take(MAX_MEMBERS).filter(|_| kind > Kind::Possible).filter_map(value).collect()
}

/// Every value under `data` and `stringData` of a Kubernetes Secret, whose `kind` may come before or after them.
pub(super) fn find_in_manifests(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut found = Vec::new();
    // The depths of the document's `kind`, of the open `data`, and of the entries in that.
    let (mut kind, mut data, mut entries) = (None::<(usize, bool)>, None, None);
    for line in text.lines().chain(["---"]) {
        let (indent, content) = indented(line, true);
        if data.is_some_and(|data| indent > data) && !content.is_empty() {
            let is_entry = indent <= *entries.get_or_insert(indent);
            let value = if is_entry { content.split_once(':').unwrap_or_default().1.trim() } else { content };
            let value = quoted(value).unwrap_or(value);
            if !values::is_placeholder(value) && !matches!(value, "|" | "|-" | ">" | ">-") {
                found.push(range_in(text, value));
            }
            continue;
        }
        let named = content.strip_prefix("kind:").map(|kind| kind.trim_matches([' ', '"', '\'']));
        let is_outer = kind.is_none_or(|(depth, _)| indent <= depth);
        let is_item = without_prefix(line).trim_start().starts_with("- ");
        let starts_next = is_outer && kind.is_some() && (named.is_some() || is_item);
        if starts_next || (content.is_empty() && line.ends_with("---")) {
            let is_secret = kind.take().is_some_and(|(_, is_secret)| is_secret);
            secrets.extend(found.drain(..).filter(|_| is_secret));
        }
        if let Some(named) = named.filter(|_| is_outer) {
            kind = Some((indent, named == "Secret"));
        }
        if !content.is_empty() {
            (data, entries) = (matches!(content, "data:" | "stringData:").then_some(indent), None);
        }
    }
}
