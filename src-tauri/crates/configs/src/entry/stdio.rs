//! Putting the relay into a stdio entry's text, and taking it out again.
//!
//! Unwrapping is the exact inverse of wrapping and needs nothing but the text, so it also works
//! after the data directory is gone. A server without arguments can be written in three ways, and
//! a space inside the brackets remembers which:
//!
//! | Before         | After                    |
//! |----------------|--------------------------|
//! | no `args`      | `["relay", …, "cmd"]`    |
//! | `"args": []`   | `["relay", …, "cmd" ]`   |
//! | `"args": null` | `[ "relay", …, "cmd"]`   |

use super::{Entry, Owner, Relay};
use crate::{
    edit::{
        self, Edit, line_break,
        members::{self, space_between_items},
        space_after,
    },
    entry,
    format::{Array, Notation, Object, ObjectProp, Value, json, quote, span},
};

/// `entry` is not wrapped, and `options` are the relay's words up to the `--`.
pub fn wrap(entry: &Entry, relay: &str, options: &[String]) -> Option<String> {
    let (text, root) = (&entry.text, entry.notation.entry(&entry.text)?);
    let (body, command) = command_of(entry, &root)?;
    let space = space_between_items(text, command);
    let words: Vec<_> = options.iter().map(String::as_str).chain(["--"]).map(quote).collect();
    let words = words.join(&format!(",{space}"));
    let prepend = |list: &Array, lines: &[&str]| {
        let lead = space_after(text, list.range.start + 1);
        let gap = line_break(lead).unwrap_or(space);
        Edit::insert(list.range.start + 1 + lead.len(), lines.join(&format!(",{gap}")) + "," + gap)
    };
    if let Value::Array(list) = &command.value {
        return Some(edit::apply(text, &[prepend(list, &[&quote(relay), &words])]));
    }

    let program = &text[span(&command.value)];
    let all = format!("{words},{space}{program}");
    let args = match json::get(body, "args") {
        Some(Value::Array(args)) if !args.elements.is_empty() => prepend(args, &[&words, program]),
        Some(Value::Array(args)) => {
            let inside = &text[args.range.start + 1..args.range.end - 1];
            Edit::insert(args.range.start + 1, if only_spaces(inside) { all + " " } else { all })
        }
        Some(null) => Edit::replace(span(null), format!("[ {all}]")),
        None => members::insert_after(text, &entry.notation, body, command, "args", &format!("[{all}]")),
    };
    Some(edit::apply(text, &[Edit::replace(span(&command.value), quote(relay)), args]))
}

/// Takes out the outermost relay.
pub fn unwrap(entry: &Entry) -> Option<String> {
    let (text, root) = (&entry.text, entry.notation.entry(&entry.text)?);
    let at = entry.launch()?.relayed_at()?;
    let (body, command) = command_of(entry, &root)?;
    let remove_all = |words: &[Value]| -> Vec<Edit> {
        words.iter().flat_map(|word| edit::remove_item(text, span(word))).collect()
    };
    if let Value::Array(list) = &command.value {
        return Some(edit::apply(text, &remove_all(&list.elements[..=at])));
    }

    let member = json::member(body, "args")?;
    let args = member.value.as_array()?;
    let program = span(&args.elements[at]);
    let mut edits = vec![Edit::replace(span(&command.value), &text[program.clone()])];
    if at + 1 < args.elements.len() || edit::has_comments(text, span(args), args.elements.iter().map(span)) {
        edits.extend(remove_all(&args.elements[..=at]));
        return Some(edit::apply(text, &edits));
    }
    let inside = args.range.start + 1..args.range.end - 1;
    let (lead, tail) = (&text[inside.start..span(&args.elements[0]).start], &text[program.end..inside.end]);
    // Without the last `args`, an earlier one would come into force.
    let added = members::as_inserted(text, body, command, member).filter(|_| {
        !text[member.range.start..args.range.start].contains('/')
            && body.properties.iter().filter(|other| other.name.as_str() == "args").count() == 1
    });
    let can_be_null = matches!(entry.notation, Notation::Json);
    edits.push(match (lead, tail, added) {
        ("", "", Some(added)) => Edit::remove(added),
        (" ", "", _) if can_be_null => Edit::replace(span(args), "null"),
        ("", tail, _) if only_spaces(tail) => {
            Edit::replace(inside, tail.strip_prefix(' ').unwrap_or_default())
        }
        ("", tail, _) if !tail.contains(',') => Edit::replace(inside, tail),
        _ => Edit::remove(inside),
    });
    Some(edit::apply(text, &edits))
}

/// Points a wrapped entry at this user's relay, keeping its other options.
pub fn repoint(entry: &Entry, relay: &Relay) -> Option<String> {
    let (text, root) = (&entry.text, entry.notation.entry(&entry.text)?);
    let (launch, command) = (entry.launch()?, command_of(entry, &root)?.1);
    let (program, args) = words_of(entry, &root)?;
    let mut edits = vec![Edit::replace(span(program), quote(&relay.program))];
    // With this user's relay, an entry that does not say whose it is would pass for a private copy.
    let is_unclaimed = entry.project.is_some() && launch.owner() == Owner::Unstated;
    let mut missing = if is_unclaimed { Owner::User.options() } else { Vec::new() };
    match launch.data_dir() {
        Some((at, old)) => {
            let option = launch.args[at].strip_suffix(old).unwrap_or_default();
            edits.push(Edit::replace(span(&args[at]), quote(&format!("{option}{}", relay.data_dir))));
        }
        None => missing.extend(["--data-dir".into(), relay.data_dir.clone()]),
    }
    let (space, subcommand) =
        (space_between_items(text, command), launch.args.iter().position(|word| word == "relay")?);
    let missing = String::from_iter(missing.iter().map(|word| format!(",{space}{}", quote(word))));
    edits.push(Edit::insert(span(&args[subcommand]).end, missing));
    Some(edit::apply(text, &edits))
}

/// Points the `scry serve` of an entry, behind any relays, at this user's program and data directory.
pub fn repoint_server(entry: &Entry, relay: &Relay) -> Option<String> {
    let root = entry.notation.entry(&entry.text)?;
    let (program, args) = words_of(entry, &root)?;
    let words: Vec<_> = [program].into_iter().chain(args).collect();
    let server = entry.launch()?.server();
    let (program, args) = words[words.len().checked_sub(1 + server.args.len())?..].split_first()?;
    let mut edits = vec![Edit::replace(span(*program), quote(&relay.program))];
    if let Some((at, old)) = server.data_dir() {
        let option = server.args[at].strip_suffix(old).unwrap_or_default();
        edits.push(Edit::replace(span(args[at]), quote(&format!("{option}{}", relay.data_dir))));
    }
    Some(edit::apply(&entry.text, &edits))
}

/// The program and the arguments of an entry that has some.
fn words_of<'o, 't>(entry: &Entry, root: &'o Object<'t>) -> Option<(&'o Value<'t>, &'o [Value<'t>])> {
    let (body, command) = command_of(entry, root)?;
    match &command.value {
        Value::Array(list) => list.elements.split_first(),
        program => Some((program, &json::get(body, "args")?.as_array()?.elements)),
    }
}

/// The entry's body, and its member for the program.
fn command_of<'o, 't>(entry: &Entry, root: &'o Object<'t>) -> Option<(&'o Object<'t>, &'o ObjectProp<'t>)> {
    let (base, key) = entry::nesting(&entry.value);
    let body = json::descend(root, base)?;
    Some((body, json::member(body, key)?))
}

fn only_spaces(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ')
}
