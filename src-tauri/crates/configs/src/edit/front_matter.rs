//! Changing the words that start a server in an agent's front matter. Those that stay keep their spelling.
//!
//! An `args` that has to be added is a list of dashes, which cannot be empty. So `args: []` and no `args` are
//! each restored from the text alone.

use super::{Edit, apply, line_end, newline, space_after};
use crate::format::{Array, Object, Value, front_matter, json, quote, span};

/// The edits that turn the `old` words of the server at `table` and `name` into the `new`.
///
/// `None` unless the opposite change gives back the same text.
pub fn relaunch(text: &str, table: &str, name: &str, old: &[String], new: &[String]) -> Option<Vec<Edit>> {
    let edits = change(text, table, name, old, new)?;
    // A relay that a person has written in may be spelled in any way.
    let is_exact = new.len() <= old.len() || !new.ends_with(old) || {
        let after = apply(text, &edits);
        apply(&after, &change(&after, table, name, new, old)?) == text
    };
    is_exact.then_some(edits)
}

fn change(text: &str, table: &str, name: &str, old: &[String], new: &[String]) -> Option<Vec<Edit>> {
    let root = front_matter::parse(text).ok()?;
    let entry = find(json::get(&root, table)?, name)?;
    let (command, member) = (json::member(entry, "command")?, json::member(entry, "args"));
    let args = member.map(|member| member.value.as_array().ok_or(())).transpose().ok()?;
    let written = std::iter::once(&command.value).chain(args.iter().flat_map(|args| &args.elements));
    let written: Vec<_> = written.map(|word| Some(span(word.as_string_lit()?))).collect::<Option<_>>()?;
    if written.len() != old.len() || written.iter().any(|word| text[word.clone()].contains('\n')) {
        return None;
    }

    let kept = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let spell = |at: usize| match new.len() - at {
        from_end if from_end <= kept => text[written[old.len() - from_end].clone()].to_owned(),
        _ => quote(&new[at]),
    };
    let staying = kept.min(old.len() - 1).min(new.len() - 1);
    let added: Vec<_> = (1..new.len() - staying).map(spell).collect();
    let list = match member.zip(args) {
        None => {
            let indent = line_before(text, command.range.start).replace('-', " ");
            let items = String::from_iter(added.iter().map(|word| format!("{indent}  - {word}")));
            Edit::insert(line_end(text, command.range.end), format!("{indent}args:{items}"))
        }
        Some((member, args)) if new.len() == 1 && !is_bracketed(text, args) => {
            let start = member.range.start - line_before(text, member.range.start).len();
            Edit::remove(start..line_end(text, args.range.end))
        }
        Some((_, args)) => replace_leading(text, args, &added, staying),
    };
    Some(vec![Edit::replace(written[0].clone(), spell(0)), list])
}

/// Puts `added` in place of all but the last `staying` items.
fn replace_leading(text: &str, list: &Array, added: &[String], staying: usize) -> Edit {
    let items: Vec<_> = list.elements.iter().map(span).collect();
    let start = items.first().map_or(list.range.start + 1, |first| first.start);
    let gap = match is_bracketed(text, list) {
        true if space_after(text, list.range.start + 1).contains('\n') => {
            format!(",{}", line_before(text, start))
        }
        true => ", ".into(),
        false => line_before(text, start),
    };
    match items.len() - staying {
        0 if staying > 0 => Edit::insert(start, added.join(&gap) + &gap),
        0 => Edit::insert(start, added.join(&gap)),
        gone if added.is_empty() && staying > 0 => {
            // A comment above the first item that stays is the user's.
            let end = items[gone - 1].end;
            let exact = text[end..].starts_with(&gap).then_some(end + gap.len());
            Edit::remove(start..exact.unwrap_or(items[gone].start))
        }
        gone => Edit::replace(start..items[gone - 1].end, added.join(&gap)),
    }
}

fn is_bracketed(text: &str, list: &Array) -> bool {
    text[list.range.start..].starts_with('[')
}

/// The line break before `at`, and all that follows it up to there.
fn line_before(text: &str, at: usize) -> String {
    format!("{}{}", newline(text), &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at])
}

/// Servers are a map, or a list whose items are maps of one.
fn find<'o, 't>(servers: &'o Value<'t>, name: &str) -> Option<&'o Object<'t>> {
    match servers {
        Value::Array(items) => items.elements.iter().find_map(|item| find(item, name)),
        servers => json::get(servers.as_object()?, name)?.as_object(),
    }
}
