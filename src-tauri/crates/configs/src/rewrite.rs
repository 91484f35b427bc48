//! Putting the relay into one entry's text, and taking it out again.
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

use crate::{
    edit::{self, Edit, line_break, space_after, space_before},
    entry,
    json::{self, Array, Object, ObjectProp, Value, quote, span},
    launch::Relay,
};

/// `text` is a stdio entry that is not wrapped.
pub fn wrap(text: &str, name: &str, relay: &Relay) -> String {
    let entry = json::reparse(text);
    let command = json::member(&entry, "command").expect("a stdio entry has a command");
    let program = &text[span(&command.value)];
    let space = space_between_items(text, command);
    let words: Vec<_> = relay.words(name).iter().map(|word| quote(word)).collect();
    let words = words.join(&format!(",{space}"));
    let all = format!("{words},{space}{program}");

    let args = match json::get(&entry, "args") {
        Some(Value::Array(args)) if !args.elements.is_empty() => {
            let lead = space_after(text, args.range.start + 1);
            let gap = line_break(lead).unwrap_or(space);
            Edit::insert(args.range.start + 1 + lead.len(), format!("{words},{gap}{program},{gap}"))
        }
        Some(Value::Array(args)) => {
            let inside = &text[args.range.start + 1..args.range.end - 1];
            Edit::insert(args.range.start + 1, if only_spaces(inside) { all + " " } else { all })
        }
        Some(null) => Edit::replace(span(null), format!("[ {all}]")),
        None => {
            let gap = line_break(space_before(text, command.range.start)).unwrap_or(space);
            Edit::insert(command.range.end, format!(",{gap}\"args\":{space}[{all}]"))
        }
    };
    edit::apply(text, &[Edit::replace(span(&command.value), quote(&relay.program)), args])
}

/// Takes out every relay, however many a person has stacked. Any other entry comes back as it is.
pub fn unwrap(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(inner) = unwrap_once(&text) {
        text = inner;
    }
    text
}

/// Points a wrapped entry at this user's relay, keeping its other options.
pub fn repoint(text: &str, relay: &Relay) -> String {
    let entry = json::reparse(text);
    let (command, _, args) = parts(&entry).expect("a wrapped entry has a command and arguments");
    let launch = entry::launch(&entry).expect("a wrapped entry has a launch");
    let data_dir = match launch.data_dir() {
        Some((at, old)) => {
            let option = launch.args[at].strip_suffix(old).unwrap_or_default();
            Edit::replace(span(&args.elements[at]), quote(&format!("{option}{}", relay.data_dir)))
        }
        None => {
            let space = space_between_items(text, command);
            let option = format!(",{space}\"--data-dir\",{space}{}", quote(&relay.data_dir));
            Edit::insert(span(&args.elements[0]).end, option)
        }
    };
    edit::apply(text, &[Edit::replace(span(&command.value), quote(&relay.program)), data_dir])
}

fn unwrap_once(text: &str) -> Option<String> {
    let entry = json::reparse(text);
    let at = entry::launch(&entry).ok()?.relayed_at()?;
    let (command, member, args) = parts(&entry)?;
    let program = span(&args.elements[at]);
    let mut edits = vec![Edit::replace(span(&command.value), &text[program.clone()])];

    let inside = args.range.start + 1..args.range.end - 1;
    let (lead, tail) = (&text[inside.start..span(&args.elements[0]).start], &text[program.end..inside.end]);
    let has_comments = |from, to| json::tokens(&text[..to], from).any(|(token, _)| json::is_comment(&token));
    if at + 1 < args.elements.len() || has_comments(inside.start, inside.end) {
        edits.extend(args.elements[..=at].iter().flat_map(|word| edit::remove_item(text, span(word))));
        return Some(edit::apply(text, &edits));
    }
    // Without the last `args`, an earlier one would come into force.
    let was_added = text.get(command.range.end..member.range.start).is_some_and(|gap| gap.trim() == ",")
        && !has_comments(member.range.start, member.range.end)
        && entry.properties.iter().filter(|other| other.name.as_str() == "args").count() == 1;
    edits.push(match (lead, tail) {
        ("", "") if was_added => Edit::remove(command.range.end..member.range.end),
        (" ", "") => Edit::replace(span(args), "null"),
        ("", tail) if only_spaces(tail) => Edit::replace(inside, tail.strip_prefix(' ').unwrap_or_default()),
        ("", tail) if !tail.contains(',') => Edit::replace(inside, tail),
        _ => Edit::remove(inside),
    });
    Some(edit::apply(text, &edits))
}

fn parts<'o, 't>(entry: &'o Object<'t>) -> Option<(&'o ObjectProp<'t>, &'o ObjectProp<'t>, &'o Array<'t>)> {
    let args = json::member(entry, "args")?;
    Some((json::member(entry, "command")?, args, args.value.as_array()?))
}

/// A file with no space after its colons gets none after its commas.
fn space_between_items(text: &str, member: &ObjectProp) -> &'static str {
    if space_before(text, span(&member.value).start).is_empty() { "" } else { " " }
}

fn only_spaces(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ')
}
