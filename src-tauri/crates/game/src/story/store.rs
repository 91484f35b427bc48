//! The stories that can be played, and the copies that saved games are played from.
//!
//! A game names its story by a hash of the text, and that text is kept in the data directory. So editing or
//! deleting a story file, or upgrading Scry, changes no game that has begun.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use scry_home::{
    DataDir, files,
    text::{self, NotText},
};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{Story, StoryFault, StoryFaults, StoryReport};

pub const BUILT_IN: &str = include_str!("../../stories/nobody-told-the-bees.toml");
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum StoryError {
    #[error(transparent)]
    Io(#[from] scry_home::Error),
    #[error("{} is over 1 MiB, which is too large for a story", .0.display())]
    TooLarge(PathBuf),
    #[error("this game's story is no longer in the data directory. Load the same file again to carry on")]
    Missing,
    #[error(transparent)]
    Faults(#[from] StoryFaults),
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct StorySummary {
    pub id: String,
    pub title: String,
    pub blurb: String,
    pub scenes: usize,
    pub endings: usize,
    pub built_in: bool,
}

#[derive(Clone)]
pub struct StoryStore {
    /// The text of every story that a game was begun with.
    played: PathBuf,
    /// The user's stories, one for each title.
    loaded: PathBuf,
}

/// A story file's text, with `\n` line ends. It is UTF-8 unless a byte-order mark says otherwise.
pub fn read_story_file(path: &Path) -> Result<String, StoryError> {
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(scry_home::Error::io("read", path))? as u64 > MAX_BYTES {
        return Err(StoryError::TooLarge(path.into()));
    }
    let text = text::decode(&bytes).map_err(|NotText { line }| {
        let message = "this is not UTF-8 text. Save the file as UTF-8".into();
        StoryFaults::from(StoryFault { line: line as u32, place: String::new(), message })
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

impl StoryStore {
    pub fn new(data: &DataDir) -> Self {
        let loaded = data.root().join("stories");
        Self { played: loaded.join("played"), loaded }
    }

    /// The built-in story, then the user's by title.
    pub fn list(&self) -> Vec<StorySummary> {
        let mut stories: Vec<_> =
            self.texts().filter_map(|text| Some(entry(&Story::parse(&text).ok()?, &text))).collect();
        stories.sort_by_key(|story| (!story.built_in, story.title.to_lowercase()));
        stories.dedup();
        stories
    }

    /// Checks a file and stores it, in place of an earlier story of the same title.
    pub fn load(&self, path: &Path) -> Result<(StorySummary, StoryReport), StoryError> {
        let text = read_story_file(path)?;
        let story = Story::parse(&text)?;
        let report = story.explore()?;
        let file = file_in(&self.loaded, &hash(&story.title));
        files::write_private(&file, text.as_bytes()).map_err(scry_home::Error::io("write", file))?;
        Ok((entry(&story, &text), report))
    }

    /// Games that were begun with it can still be finished.
    pub fn remove(&self, title: &str) -> Result<(), StoryError> {
        let path = file_in(&self.loaded, &hash(title));
        Ok(fs::remove_file(&path).map_err(scry_home::Error::io("remove", &path))?)
    }

    /// The story with this id, which is from now on kept for the games that name it.
    pub fn open(&self, id: &str) -> Result<Story, StoryError> {
        // The id comes from a game's state, which any agent can write.
        if !id.chars().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(StoryError::Missing);
        }
        let kept = file_in(&self.played, id);
        let text = match fs::read_to_string(&kept).ok().filter(|text| hash(text) == id) {
            Some(text) => text,
            None => {
                let text = self.texts().find(|text| hash(text) == id).ok_or(StoryError::Missing)?;
                files::write_private(&kept, text.as_bytes()).map_err(scry_home::Error::io("write", kept))?;
                text
            }
        };
        Ok(Story::parse(&text)?)
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        let loaded = fs::read_dir(&self.loaded).into_iter().flatten().flatten();
        let texts = loaded.map(|file| file.path()).filter(|path| path.is_file()).filter_map(|path| {
            read_story_file(&path).inspect_err(|error| tracing::warn!(%error, "left out a story")).ok()
        });
        std::iter::once(BUILT_IN.to_owned()).chain(texts)
    }
}

fn entry(story: &Story, text: &str) -> StorySummary {
    StorySummary {
        id: hash(text),
        title: story.title.clone(),
        blurb: story.blurb.clone(),
        scenes: story.scenes.len(),
        endings: story.scenes.iter().filter(|scene| scene.ending.is_some()).count(),
        built_in: text == BUILT_IN,
    }
}

fn hash(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn file_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.toml"))
}
