//! Adding, removing and renaming the members of an entry, in JSON or TOML.

use std::ops::Range;

use super::{Edit, line_break, line_end, space_before};
use crate::{
    edit,
    format::{Notation, Object, ObjectProp, Value, json, span},
};

/// Whether the members stand between braces, with commas. Otherwise they are lines of TOML.
fn is_braced(text: &str, object: &Object) -> bool {
    text[object.range.start..].starts_with('{')
}

/// Whether this is a TOML table that only a header or dotted keys open.
fn is_spread(parent: &Object, member: &ObjectProp) -> bool {
    member.value.as_object().is_some_and(|inner| inner.range == parent.range)
}

fn is_header(text: &str, member: &ObjectProp) -> bool {
    let line = &text[json::line_start(text, member.range.start)..];
    line.trim_start().starts_with('[') && text[span(&member.name).end..].trim_start().starts_with(']')
}

/// A file with no space after its colons gets none after its commas.
pub fn space_between_items(text: &str, member: &ObjectProp) -> &'static str {
    if space_before(text, span(&member.value).start).is_empty() { "" } else { " " }
}

/// Adds a member right after `previous`, written as that is.
pub fn insert_after(
    text: &str,
    notation: &Notation,
    object: &Object,
    previous: &ObjectProp,
    key: &str,
    value: &str,
) -> Edit {
    let (start, space) = (previous.range.start, space_between_items(text, previous));
    let member = notation.member(key, space, value);
    if !is_braced(text, object) {
        // The indentation, and any dotted keys that lead to the table.
        let lead = &text[json::line_start(text, start)..start];
        return Edit::insert(
            line_end(text, previous.range.end),
            format!("{}{lead}{member}", edit::newline(text)),
        );
    }
    let dotted = match text[..start].ends_with('.') {
        true => text[..start].rsplit(['{', ',', '\n']).next().unwrap_or_default().trim_start(),
        false => "",
    };
    let gap = line_break(space_before(text, start)).unwrap_or(space);
    Edit::insert(previous.range.end, format!(",{gap}{dotted}{member}"))
}

/// If `member` stands as [`insert_after`] would put it after `previous`, what to remove to undo that.
pub fn as_inserted(
    text: &str,
    object: &Object,
    previous: &ObjectProp,
    member: &ObjectProp,
) -> Option<Range<usize>> {
    if is_braced(text, object) {
        let gap = text.get(previous.range.end..member.range.start)?.trim().strip_prefix(',')?;
        let is_plain = gap.is_empty() || (gap.ends_with('.') && !gap.contains([',', '=', ':', '/', '#']));
        return is_plain.then_some(previous.range.end..member.range.end);
    }
    let (from, to) = (line_end(text, previous.range.end), line_end(text, member.range.end));
    let is_next_line = text.get(from..member.range.start)?.matches('\n').count() == 1;
    (is_next_line && to == member.range.end).then_some(from..to)
}

/// Removes a member. Comments around it stay.
pub fn remove(text: &str, object: &Object, member: &ObjectProp) -> Vec<Edit> {
    if let (true, Value::Object(inner)) = (is_spread(object, member), &member.value) {
        let mut edits: Vec<_> = inner.properties.iter().flat_map(|leaf| remove(text, inner, leaf)).collect();
        if is_header(text, member) {
            let end = member.range.end + text[member.range.end..].find(']').map_or(0, |at| at + 1);
            let mut header = remove_line(text, member.range.start..end);
            let above = &text[..header.range.start];
            header.range.start -=
                ["\r\n", "\n"].iter().find(|end| above.ends_with(**end)).map_or(0, |end| end.len());
            edits.push(header);
        }
        return edits;
    }
    if !is_braced(text, object) {
        return vec![remove_line(text, span(member))];
    }
    let previous = object.properties.iter().rfind(|other| other.range.end <= member.range.start);
    if let Some(inserted) = previous.and_then(|previous| as_inserted(text, object, previous, member)) {
        return vec![Edit::remove(inserted)];
    }
    let mut edits = edit::remove_item(text, span(member));
    if edit::comma_after(text, member.range.end).is_none() {
        edits.extend(
            previous.and_then(|previous| edit::comma_after(text, previous.range.end)).map(Edit::remove),
        );
    }
    edits
}

/// Removes the TOML line that holds `item`, or only its start if it ends in a comment.
fn remove_line(text: &str, item: Range<usize>) -> Edit {
    let (start, end) = (json::line_start(text, item.start), line_end(text, item.end));
    match text[item.end..end].find('#') {
        Some(comment) => Edit::remove(start..item.end + comment),
        None => {
            let above =
                text[..start].strip_suffix('\n').map(|above| above.strip_suffix('\r').unwrap_or(above));
            Edit::remove(above.map_or(start, str::len)..end)
        }
    }
}

/// An entry's text under a series of edits. A path names a member, from the object at `base`.
///
/// A method returns `None` if the member is missing, or an earlier edit has broken the text.
pub struct Editor<'a> {
    pub text: String,
    pub notation: &'a Notation,
    pub base: &'a [&'a str],
}

impl Editor<'_> {
    fn look<T>(&self, path: &[&str], see: impl FnOnce(&Object, &ObjectProp) -> T) -> Option<T> {
        let entry = self.notation.entry(&self.text)?;
        let (key, above) = path.split_last()?;
        let object = json::descend(&entry, &[self.base, above].concat())?;
        Some(see(object, json::member(object, key)?))
    }

    fn change(
        &mut self,
        path: &[&str],
        edits: impl FnOnce(&str, &Object, &ObjectProp) -> Vec<Edit>,
    ) -> Option<()> {
        let edits = self.look(path, |object, member| edits(&self.text, object, member))?;
        self.text = edit::apply(&self.text, &edits);
        Some(())
    }

    pub fn has(&self, path: &[&str]) -> bool {
        self.look(path, |_, _| ()).is_some()
    }

    /// A value as it is written.
    pub fn literal(&self, path: &[&str]) -> Option<String> {
        self.look(path, |_, member| self.text[span(&member.value)].to_owned())
    }

    /// The keys of an object, with any duplicates.
    pub fn keys(&self, path: &[&str]) -> Vec<String> {
        let keys = |_: &Object, member: &ObjectProp| {
            let members = member.value.as_object().into_iter().flat_map(|object| &object.properties);
            members.map(|member| member.name.as_str().to_owned()).collect()
        };
        self.look(path, keys).unwrap_or_default()
    }

    /// Whether the key is written only once. A dotted key is repeated for each member under it.
    pub fn can_rename(&self, path: &[&str]) -> bool {
        self.look(path, |object, member| !is_spread(object, member) || is_header(&self.text, member))
            == Some(true)
    }

    pub fn rename(&mut self, path: &[&str], key: &str) -> Option<()> {
        let key = self.notation.key(key);
        self.change(path, |_, _, member| vec![Edit::replace(span(&member.name), key)])
    }

    pub fn set(&mut self, path: &[&str], value: &str) -> Option<()> {
        self.change(path, |_, _, member| vec![Edit::replace(span(&member.value), value)])
    }

    pub fn insert_after(&mut self, path: &[&str], key: &str, value: &str) -> Option<()> {
        let notation = self.notation;
        self.change(path, |text, object, member| {
            vec![insert_after(text, notation, object, member, key, value)]
        })
    }

    /// Removes the member if it is there, with its duplicates.
    pub fn remove(&mut self, path: &[&str]) {
        let mut length = usize::MAX;
        while self.text.len() < length {
            length = self.text.len();
            self.change(path, remove);
        }
    }

    /// Adds members to the object `key`, which is put after `anchor` if it is missing or empty.
    pub fn extend(&mut self, key: &str, anchor: &str, members: &[(String, String)]) -> Option<()> {
        if members.is_empty() {
            return Some(());
        }
        let Some(mut last) = self.keys(&[key]).pop() else {
            self.remove(&[key]);
            return self.insert_after(&[anchor], key, &self.notation.object(members));
        };
        for (name, value) in members {
            self.insert_after(&[key, &last], name, value)?;
            last.clone_from(name);
        }
        Some(())
    }
}
