//! A note goes after a tool's description, as a paragraph of its own.

use scry_wire::json::Json;

use crate::splice::{Splice, is_string, member, members, quote};

pub const GAP: &str = "\n\n";

/// What is added to `description`.
pub fn addition(description: &str, notes: &[&str]) -> String {
    format!("{}{}", if description.is_empty() { "" } else { GAP }, notes.join(GAP))
}

/// Returns the member to add, if the tool has no description to change.
pub fn add(splice: &mut Splice, tool: Json, notes: &[&str]) -> Option<String> {
    let alone = || quote(&addition("", notes));
    match members(tool, "description").pop() {
        Some(old) if is_string(old) => {
            splice.extend_string(old, &addition(&old.text()[1..old.text().len() - 1], notes));
        }
        Some(other) => splice.replace(other.text(), alone()),
        None => return Some(member("description", &alone())),
    }
    None
}
