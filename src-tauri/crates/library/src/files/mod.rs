//! The library to and from plain files.
//!
//! [`sources`] finds and decodes files, and [`bookmarks`], [`markdown`] and [`command`] turn them into
//! [`Incoming`] items, which [`merge`] reconciles with the library. [`export`] writes what they read back.

mod bookmarks;
mod command;
mod export;
mod front_matter;
mod markdown;
mod merge;
mod sources;

use std::path::{Path, PathBuf};

pub use export::LibraryExport;
use serde::Serialize;

use crate::{Error, ItemDraft, Library, LibraryItem, SavedFilter};

/// What an import did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct LibraryImport {
    pub added: u32,
    pub updated: u32,
    /// Items that the library already had, as they are or as they were before an edit in Scry.
    pub unchanged: u32,
    pub filters_added: u32,
    /// Files of other kinds in the folder, such as images.
    pub other_files: u32,
    /// What was not imported.
    pub problems: Vec<FileRemark>,
    /// What was imported on a guess, or left out on purpose.
    pub warnings: Vec<FileRemark>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct FileRemark {
    pub file: String,
    pub message: String,
}

impl FileRemark {
    fn new(file: &Path, message: impl ToString) -> Self {
        Self { file: file.display().to_string(), message: message.to_string() }
    }
}

/// An item as a file has it. Its fields have been checked.
struct Incoming {
    item: LibraryItem,
    origin: Origin,
    file: PathBuf,
}

/// How to know the item again.
enum Origin {
    /// By its file's canonical path.
    File(PathBuf),
    /// By its URL.
    Browser,
    /// By its id. `digest` is of the fields as they were exported, and `order` is its place among the items.
    Export { digest: String, order: u64 },
}

/// All that was read, before anything is saved.
#[derive(Default)]
struct Found {
    items: Vec<Incoming>,
    filters: Vec<SavedFilter>,
    report: LibraryImport,
}

fn digest(fields: &ItemDraft) -> String {
    let ItemDraft { name, url, title, description, content, tags, arguments } = fields;
    let arguments: Vec<_> = arguments.iter().map(|it| (&it.name, &it.description, it.required)).collect();
    let parts = serde_json::json!([name, url, title, description, content, tags, arguments]);
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(parts.to_string().as_bytes()))
}

impl Library {
    /// Imports a file or a folder. It fails only if `path` cannot be opened or the library cannot be written.
    pub fn import(&self, path: &Path) -> Result<LibraryImport, Error> {
        let report = merge::save(self, sources::read(path)?)?;
        tracing::info!(report.added, report.updated, problems = report.problems.len(), "imported");
        Ok(report)
    }
}
