//! Rules as a file for someone else. What such a file says is shown before any of it holds.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use chrono::Utc;
use scry_home::{DataDir, files};
use scry_rules::{Rule, file};
use serde::Serialize;

use super::{Known, RuleDraft, RulePreview, preview_with};
use crate::{Context, Error, ErrorCode, Result};

/// Far more than anyone can read through before saying yes.
const MAX_MIB: u64 = 4;

#[derive(Debug, Serialize, specta::Type)]
pub struct RulesExport {
    pub path: PathBuf,
    pub rules: u32,
}

/// The field names are a public contract.
#[derive(Debug, Serialize, specta::Type)]
pub struct RulesImport {
    pub rules: Vec<RulePreview>,
    /// Why each of the file's other rules cannot be added.
    pub skipped: Vec<String>,
}

/// All but the faults that have ended, and how many those are.
pub fn exported_text(data: &DataDir) -> Result<(String, u32)> {
    let rules = file::load(data)?.rules.into_iter().filter(|rule| !rule.has_ended(Utc::now()));
    let rules = Vec::from_iter(rules.map(|rule| Rule { advice: None, ..rule }));
    Ok((file::to_text(&rules), rules.len() as u32))
}

pub fn export(data: &DataDir, path: &Path) -> Result<RulesExport> {
    let target = files::resolve(path);
    if target.starts_with(files::resolve(data.root())) {
        return Err(Error::refused("an export cannot go into Scry's data directory. Choose another folder"));
    }
    let (text, rules) = exported_text(data)?;
    files::write_private(&target, text.as_bytes())
        .map_err(|cause| Error::refused(format_args!("cannot write {}: {cause}", path.display())))?;
    Ok(RulesExport { path: path.into(), rules })
}

/// Writes nothing. A planned fault would begin anew, and last as long as it was meant to.
pub fn preview_import(context: &Context, path: &Path) -> Result<RulesImport> {
    let file = file::parse(path, &read(path)?)?;
    if file.rules.is_empty() && file.unreadable.is_empty() {
        return Err(Error::refused(format_args!("{} has no rules", path.display())));
    }
    file::load(context.data())?;
    let named =
        |id: Option<u32>| id.map_or("A rule of the file".to_owned(), |id| format!("The file's rule {id}"));
    let unreadable =
        file.unreadable.iter().map(|rule| format!("{} cannot be read: {}", named(rule.id), rule.cause));
    let mut import = RulesImport { rules: Vec::new(), skipped: unreadable.collect() };
    let known = Known::read(context, file.rules.iter().map(|rule| rule.server.as_str()));
    for rule in &file.rules {
        // An id of advice would let the file's text pass for what Scry proposed.
        match preview_with(context, &known, RuleDraft { advice: None, ..RuleDraft::of(rule) }) {
            Ok(preview) => import.rules.push(preview),
            Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
            Err(error) => import.skipped.push(format!("{} cannot be added: {error}", named(Some(rule.id)))),
        }
    }
    Ok(import)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause| Error::refused(format_args!("cannot read {}: {cause}", path.display()));
    // A cloned project can link a file to a pipe or a device, and reading that never ends.
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() || metadata.len() > MAX_MIB << 20 {
        let path = path.display();
        return Err(Error::refused(format_args!("{path} is not an ordinary file of at most {MAX_MIB} MiB")));
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_MIB << 20).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(bytes)
}
