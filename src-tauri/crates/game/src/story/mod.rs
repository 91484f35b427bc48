//! Authored stories: reading and checking a story file, and playing it.
//!
//! A [`Story`] is scenes over a handful of counters. Playing is pure: the same seed and the same choices
//! give the same [`Page`], so a game can be picked up at any point by playing its choices again.

mod compile;
mod dice;
mod engine;
mod fault;
mod file;
mod page;
mod script;
mod search;
mod store;
#[cfg(test)]
mod tests;

pub use fault::{StoryFault, StoryFaults};
pub use page::Page;
pub use search::StoryReport;
pub use store::{BUILT_IN, StoryError, StoryStore, StorySummary, read_story_file};

use fault::Place;
use script::{Condition, Effect};

/// The game server takes this many options in a turn.
const OFFERED: std::ops::RangeInclusive<usize> = 2..=4;

#[derive(Debug)]
pub struct Story {
    pub title: String,
    pub blurb: String,
    hero: file::Hero,
    counters: Vec<Counter>,
    scenes: Vec<Scene>,
    start: SceneId,
    detours: Vec<Detour>,
}

type SceneId = usize;
type CounterId = usize;

/// A stat, an item, a flag or a foe's health: each is a number that stays between 0 and `max`.
#[derive(Debug)]
struct Counter {
    label: String,
    kind: CounterKind,
    start: i16,
    max: i16,
}

#[derive(Debug, PartialEq)]
enum CounterKind {
    /// A stat that is drawn as a bar.
    Meter,
    Score,
    Item {
        note: Option<String>,
    },
    Flag,
    Foe,
}

#[derive(Debug)]
struct Scene {
    at: Place,
    location: Option<String>,
    foe: Option<CounterId>,
    paragraphs: Vec<(Condition, String)>,
    effects: Vec<Effect>,
    detours: Vec<Detour>,
    choices: Vec<Choice>,
    ending: Option<String>,
}

#[derive(Debug)]
struct Detour {
    when: Condition,
    to: SceneId,
}

#[derive(Debug)]
struct Choice {
    at: Place,
    text: String,
    when: Condition,
    result: Resolution,
}

#[derive(Debug)]
enum Resolution {
    Certain(Branch),
    Check { stat: CounterId, target: i16, pass: Branch, fail: Branch },
}

#[derive(Debug)]
struct Branch {
    effects: Vec<Effect>,
    say: Option<String>,
    to: SceneId,
}

impl Resolution {
    fn outcomes(&self) -> Vec<&Branch> {
        match self {
            Self::Certain(outcome) => vec![outcome],
            Self::Check { pass, fail, .. } => vec![pass, fail],
        }
    }
}
