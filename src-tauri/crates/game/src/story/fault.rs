//! What is wrong with a story file, and where.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type, thiserror::Error)]
#[error("line {line}{}{place}: {message}", if place.is_empty() { "" } else { ", " })]
pub struct StoryFault {
    pub line: u32,
    /// "scene `gate`, choice 2". Empty for the file as a whole.
    pub place: String,
    pub message: String,
}

/// Every fault that was found, in the file's order.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct StoryFaults(pub Vec<StoryFault>);

#[derive(Debug, Clone)]
pub(super) struct Place {
    pub line: u32,
    pub name: String,
}

impl Place {
    pub fn fault(&self, message: impl Into<String>) -> StoryFault {
        StoryFault { line: self.line, place: self.name.clone(), message: message.into() }
    }
}

impl From<StoryFault> for StoryFaults {
    fn from(fault: StoryFault) -> Self {
        Self(vec![fault])
    }
}

/// "there is no scene called `gaet`. Did you mean `gate`?"
pub(super) fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let typed = name.to_lowercase();
    let distances = known.map(|known| (strsim::osa_distance(&typed, &known.to_lowercase()), known));
    match distances.min().filter(|(distance, _)| *distance <= 2 && *distance < typed.chars().count()) {
        Some((_, near)) => format!("there is no {kind} called `{name}`. Did you mean `{near}`?"),
        None => format!("there is no {kind} called `{name}`"),
    }
}

/// What a chat, a web page or a word processor has left at a syntax error, where TOML's own message would mislead.
pub(super) fn pasting_slip(line: &str, at_fault: &str) -> Option<&'static str> {
    if line.starts_with("```") {
        Some("this is a Markdown code fence. Remove it, and the one at the end")
    } else if at_fault.starts_with(['“', '”', '‘', '’']) {
        Some("a text starts with a curly quote. Put it between straight ones (\")")
    } else if line.split('"').step_by(2).any(|outside| outside.contains('\u{a0}')) {
        Some("this line has a no-break space outside its quotes. Type a plain space in its place")
    } else {
        None
    }
}
