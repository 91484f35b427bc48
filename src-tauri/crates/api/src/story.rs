//! Story files for the game.

use std::path::Path;

pub use scry_game::story::{BUILT_IN, StoryFault, StoryReport, StorySummary};
use scry_game::story::{Story, StoryError, StoryFaults, StoryStore, read_story_file};

use crate::{Context, Result};

/// A file's faults are an answer, and no failure.
pub type Checked<T> = std::result::Result<T, Vec<StoryFault>>;

/// Plays every path through the story.
pub fn check(file: &Path) -> Result<Checked<StoryReport>> {
    checked(read_story_file(file).and_then(|text| Ok(Story::parse(&text)?.explore()?)))
}

/// Checks the file, and keeps it to be played.
pub fn load(context: &Context, file: &Path) -> Result<Checked<(StorySummary, StoryReport)>> {
    checked(StoryStore::new(context.data()).load(file))
}

pub fn list(context: &Context) -> Result<Vec<StorySummary>> {
    Ok(StoryStore::new(context.data()).list())
}

pub fn remove(context: &Context, title: &str) -> Result<()> {
    Ok(StoryStore::new(context.data()).remove(title)?)
}

fn checked<T>(result: Result<T, StoryError>) -> Result<Checked<T>> {
    match result {
        Err(StoryError::Faults(StoryFaults(faults))) => Ok(Err(faults)),
        result => Ok(Ok(result?)),
    }
}
