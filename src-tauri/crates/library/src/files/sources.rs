//! Finding the files under a path, and telling what each is.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use chrono::{DateTime, SubsecRound, Utc};
use scry_home::text::decode;
use walkdir::{DirEntry, WalkDir};

use super::{FileRemark, Found, bookmarks, export, markdown};
use crate::{Error, item::now};

/// Browsers put each site's icon in their export.
const FILE_BYTES: u64 = 256 << 20;
/// For Markdown: room for the longest note as UTF-16.
const NOTE_FILE_BYTES: u64 = 10 << 20;
const MARKDOWN: &[&str] = &["md", "markdown", "mdown", "mkd", "mdx"];

/// A file as text.
pub struct Source {
    /// As the user would name it.
    pub file: PathBuf,
    pub canonical: PathBuf,
    pub text: String,
    pub modified: DateTime<Utc>,
    /// Its path inside a folder of Claude Code's commands, if it is in one.
    pub command: Option<PathBuf>,
}

pub fn read(path: &Path) -> Result<Found, Error> {
    let root = fs::canonicalize(path).map_err(scry_home::Error::io("open", path))?;
    let mut found = Found::default();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_wanted(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => {
                let inside = entry.path().strip_prefix(path).unwrap_or(entry.path());
                let canonical = if entry.depth() == 0 { root.clone() } else { root.join(inside) };
                let command = command_path(&std::path::absolute(entry.path()).unwrap_or(canonical.clone()))
                    .or_else(|| (entry.depth() > 0 && root.ends_with("commands")).then(|| inside.to_owned()));
                if let Err(problem) = read_file(&entry, canonical, command, &mut found) {
                    found.report.problems.push(FileRemark::new(entry.path(), problem));
                }
            }
            Err(error) => {
                let cause = error
                    .io_error()
                    .map_or("it links to a folder that holds it".to_owned(), io::Error::to_string);
                found.report.problems.push(FileRemark::new(error.path().unwrap_or(path), cause));
            }
        }
    }
    Ok(found)
}

/// Of what is hidden, only `.claude/commands`.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.path().parent().is_some_and(|parent| parent.ends_with(".claude")) {
        return name == "commands";
    }
    name == ".claude" || !(name.starts_with('.') || name == "node_modules")
}

fn command_path(file: &Path) -> Option<PathBuf> {
    let commands = file.ancestors().find(|folder| folder.ends_with(".claude/commands"))?;
    file.strip_prefix(commands).ok().map(Path::to_owned)
}

fn read_file(
    entry: &DirEntry,
    canonical: PathBuf,
    command: Option<PathBuf>,
    found: &mut Found,
) -> Result<(), String> {
    let (file, was_named) = (entry.path(), entry.depth() == 0);
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_markdown = MARKDOWN.contains(&extension.as_str());
    let is_filters = entry.file_name() == export::FILTERS_FILE;
    if !(was_named || is_markdown || is_filters || matches!(extension.as_str(), "html" | "htm")) {
        found.report.other_files += 1;
        return Ok(());
    }
    let source = load(file, canonical, command)?;
    if is_filters {
        found.filters.extend(export::read_filters(&source.text)?);
    } else if !is_markdown && bookmarks::is_export(&source.text) {
        bookmarks::read(&source, found);
    } else if is_markdown || extension == "txt" {
        let incoming =
            markdown::read(&source, &mut found.report.warnings).map_err(|error| error.to_string())?;
        found.items.push(incoming);
    } else if was_named {
        return Err("it is neither Markdown nor a browser's bookmarks, exported as HTML".to_owned());
    } else {
        found.report.other_files += 1;
    }
    Ok(())
}

pub fn load(file: &Path, canonical: PathBuf, command: Option<PathBuf>) -> Result<Source, String> {
    let metadata = fs::metadata(file).map_err(|cause| cause.to_string())?;
    if !metadata.is_file() {
        return Err("it is not a regular file".to_owned());
    }
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let most = if MARKDOWN.contains(&extension.as_str()) { NOTE_FILE_BYTES } else { FILE_BYTES };
    if metadata.len() > most {
        return Err(format!("it is larger than {} MiB", most >> 20));
    }
    let bytes = fs::read(file).map_err(|cause| cause.to_string())?;
    let text = match str::from_utf8(&bytes) {
        // A note may hold any character, even a zero, and its export keeps them all.
        Ok(exported) if exported.starts_with(export::OPENING) => exported.into(),
        _ => decode(&bytes).map_err(|cause| cause.to_string())?.into_owned(),
    };
    let modified =
        metadata.modified().map_or(now(), |at| DateTime::<Utc>::from(at).trunc_subsecs(3).min(now()));
    Ok(Source { file: file.to_owned(), canonical, text, modified, command })
}
