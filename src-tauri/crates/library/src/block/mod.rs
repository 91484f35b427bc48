//! The marked blocks that Scry keeps in AGENTS.md or CLAUDE.md, one for each playbook.
//!
//! [`BlockPlan::new`] reads the file and writes nothing. [`BlockPlan::apply`] then writes what the plan's
//! [`BlockPreview`] showed, and every byte outside the block stays as it was.

mod markers;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use chrono::{DateTime, Utc};
pub use markers::{MarkerFault, Playbook};
use scry_diff::Diff;
use scry_home::{DataDir, Digest, FileError, TextFile};
use serde::Serialize;

use crate::links::{self, OutsideLink, Written};

/// Files that a comment in Markdown would break.
const NOT_MARKDOWN: &[&str] = &["json", "jsonc", "toml", "yaml", "yml"];

#[derive(Debug, thiserror::Error)]
pub enum BlockError {
    #[error("{} was left alone: {fault}", path.display())]
    Markers { path: PathBuf, fault: MarkerFault },
    #[error("{} is not a Markdown file. Name one such as AGENTS.md", .0.display())]
    NotMarkdown(PathBuf),
    #[error("{} is a link to a file that does not exist. Create that file first", .0.display())]
    BrokenLink(PathBuf),
    #[error(transparent)]
    Link(#[from] OutsideLink),
    #[error(transparent)]
    File(#[from] FileError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum BlockState {
    NoFile,
    NoBlock,
    Outdated,
    UpToDate,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct BlockPreview {
    pub file: String,
    /// The file that is really written, if `file` is a link.
    pub linked_to: Option<String>,
    pub state: BlockState,
    pub modified: Option<DateTime<Utc>>,
    /// The whole file, before and after.
    pub old_text: String,
    pub new_text: String,
    pub diff: Diff,
    /// Equal for two plans that make the same change.
    pub fingerprint: String,
}

pub struct BlockPlan {
    pub preview: BlockPreview,
    path: PathBuf,
    file: Option<TextFile>,
}

impl BlockPlan {
    pub fn new(path: &Path, playbook: Playbook, markdown: &str) -> Result<Self, BlockError> {
        links::check(path, Written::File)?;
        let file = read(path)?;
        let old = file.as_ref().map_or("", |file| &file.text);
        let block =
            markers::find(old, playbook).map_err(|fault| BlockError::Markers { path: path.into(), fault })?;
        let text = markers::place(old, block.clone(), playbook, markdown);
        let state = match (&file, block) {
            (None, _) => BlockState::NoFile,
            (_, None) => BlockState::NoBlock,
            _ if text == old => BlockState::UpToDate,
            _ => BlockState::Outdated,
        };
        let name = path.display().to_string();
        let linked_to = fs::read_link(path).ok().map(|target| target.display().to_string());
        let mut digest = Digest::default();
        for part in [&name, linked_to.as_deref().unwrap_or_default(), old, &text] {
            digest.add(part);
        }
        let (old_text, new_text) = (old.to_owned(), text);
        let preview = BlockPreview {
            diff: Diff::between(&name, &old_text, &new_text),
            file: name,
            linked_to,
            state,
            modified: fs::metadata(path).and_then(|file| file.modified()).ok().map(DateTime::from),
            old_text,
            new_text,
            fingerprint: digest.finish(),
        };
        Ok(Self { preview, path: path.into(), file })
    }

    /// Saves a backup and writes, unless the file is up to date or has changed since it was read. With `shown`, it
    /// refuses unless this is the plan whose preview, with that fingerprint, the user saw.
    pub fn apply(&self, data: &DataDir, shown: Option<&str>) -> Result<(), BlockError> {
        match &self.file {
            _ if shown.is_some_and(|shown| shown != self.preview.fingerprint) => Err(self.changed()),
            _ if self.preview.state == BlockState::UpToDate => Ok(()),
            Some(file) => {
                file.check_replaceable()?;
                file.back_up(data)?;
                Ok(file.replace(&self.preview.new_text)?)
            }
            None => fs::File::create_new(&self.path)
                .and_then(|mut file| file.write_all(self.preview.new_text.as_bytes()))
                .map_err(|cause| match cause.kind() {
                    io::ErrorKind::AlreadyExists => self.changed(),
                    _ => FileError::Io { action: "create", path: self.path.clone(), cause }.into(),
                }),
        }
    }

    fn changed(&self) -> BlockError {
        FileError::ChangedMeanwhile { path: self.path.clone() }.into()
    }
}

fn read(path: &Path) -> Result<Option<TextFile>, BlockError> {
    let not_markdown = || BlockError::NotMarkdown(path.into());
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if target
        .extension()
        .is_some_and(|ours| NOT_MARKDOWN.iter().any(|other| ours.eq_ignore_ascii_case(other)))
    {
        return Err(not_markdown());
    }
    match TextFile::read(path) {
        Ok(file) => Ok(Some(file)),
        Err(FileError::NotFound { .. }) if path.is_symlink() => Err(BlockError::BrokenLink(path.into())),
        Err(FileError::NotFound { .. }) => Ok(None),
        Err(FileError::NotAFile { .. }) => Err(not_markdown()),
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_since_the_plan_is_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let (path, data) = (dir.path().join("AGENTS.md"), DataDir::at(dir.path().join("data")));
        for edit in ["created meanwhile", "edited meanwhile"] {
            let plan = BlockPlan::new(&path, Playbook::Tools, "new").unwrap();
            fs::write(&path, edit).unwrap();
            let planned_again = BlockPlan::new(&path, Playbook::Tools, "new")
                .unwrap()
                .apply(&data, Some(&plan.preview.fingerprint));
            for refused in [plan.apply(&data, None), planned_again] {
                assert!(matches!(refused, Err(BlockError::File(FileError::ChangedMeanwhile { .. }))));
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), edit);
        }
    }
}
