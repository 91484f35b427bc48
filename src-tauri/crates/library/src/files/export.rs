//! The library as a Markdown file for each item, and one JSON file for the filters.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use chrono::{DateTime, Utc};
use scry_home::files::{self, AtomicFile};
use scry_store::columns::all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Incoming, Origin, digest, markdown, merge, sources};
use crate::{
    ContentType, Error, FilterDraft, Library, LibraryItem, SavedFilter,
    library::rows,
    links::{self, Written},
    text,
};

pub const FILTERS_FILE: &str = "scry-filters.json";
/// How each item's file starts. The value is a digest of the fields, which shows whether the file was edited.
pub const OPENING: &str = "---\nscry:";
const SLUG_BYTES: usize = 80;

/// What an export wrote.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
pub struct LibraryExport {
    pub notes: u32,
    pub bookmarks: u32,
    pub prompts: u32,
    pub filters: u32,
}

#[derive(Serialize, Deserialize)]
struct FilterEntry {
    id: String,
    #[serde(flatten)]
    fields: FilterDraft,
    updated_at: DateTime<Utc>,
}

pub fn read_filters(text: &str) -> Result<Vec<SavedFilter>, String> {
    let entries: Vec<FilterEntry> =
        serde_json::from_str(text).map_err(|cause| format!("it is not a list of filters: {cause}"))?;
    let filter = |FilterEntry { id, fields, updated_at }| {
        let id = uuid::Uuid::try_parse(&id).map_err(|_| format!("the filter id `{id:.40}` is not a UUID"))?;
        Ok(SavedFilter::new(id.to_string(), fields.checked().map_err(|error| error.to_string())?, updated_at))
    };
    entries.into_iter().map(filter).collect()
}

impl Library {
    /// Writes every item, the archive and the trash too. An earlier export in `dir` is brought up to date,
    /// unless that would lose something that only it holds. Other files are left alone.
    pub fn export(&self, dir: &Path) -> Result<LibraryExport, Error> {
        links::check(dir, Written::Folder)?;
        ContentType::ALL
            .iter()
            .try_for_each(|kind| links::check_within(dir, &dir.join(format!("{kind}s"))))?;
        self.read(|| {
            let mut outdated = self.earlier_export(dir)?;
            let (mut report, mut written) = (LibraryExport::default(), BTreeSet::new());
            for key in all(&self.db, "SELECT key FROM items ORDER BY key", [], |row| row.get::<_, i64>(0))? {
                let Some(item) = rows::find(&self.db, "key = ?", [key])? else { continue };
                let [short, full] = [8, usize::MAX].map(|id_length| dir.join(file_name(&item, id_length)));
                let is_taken = written.contains(&short) || (!outdated.contains(&short) && short.exists());
                let file = if is_taken { full } else { short };
                write(&file, &document(&item, key))?;
                outdated.remove(&file);
                written.insert(file);
                *match item.head.kind {
                    ContentType::Note => &mut report.notes,
                    ContentType::Bookmark => &mut report.bookmarks,
                    ContentType::Prompt => &mut report.prompts,
                } += 1;
            }
            let entry = |SavedFilter { id, fields, updated_at, .. }| FilterEntry { id, fields, updated_at };
            let filters: Vec<_> = self.filters()?.into_iter().map(entry).collect();
            write(&dir.join(FILTERS_FILE), &format!("{:#}\n", json!(filters)))?;
            report.filters = filters.len() as u32;
            for file in outdated {
                fs::remove_file(&file).map_err(scry_home::Error::io("remove", &file))?;
            }
            Ok(report)
        })
    }

    /// The item files that an earlier export left in `dir`, if the library can stand in for them all.
    fn earlier_export(&self, dir: &Path) -> Result<BTreeSet<PathBuf>, Error> {
        let folders =
            ContentType::ALL.into_iter().filter_map(|kind| fs::read_dir(dir.join(format!("{kind}s"))).ok());
        let mut files = BTreeSet::new();
        for file in folders.flatten().flatten().map(|entry| entry.path()) {
            let Ok(source) = sources::load(&file, file.clone(), None) else { continue };
            if let Ok(Incoming { item, origin: Origin::Export { digest, .. }, .. }) =
                markdown::read(&source, &mut Vec::new())
            {
                if !self.supersedes(&item, &digest)? {
                    return Err(Error::WouldLose { file });
                }
                files.insert(file);
            }
        }
        Ok(files)
    }

    fn supersedes(&self, in_file: &LibraryItem, as_exported: &str) -> Result<bool, Error> {
        let (id, present) = (&in_file.head.id, digest(&in_file.fields));
        if merge::last_digest(&self.db, &merge::export_key(id))?.as_ref() == Some(&present) {
            return Ok(true);
        }
        Ok(match rows::by_id(&self.db, id)? {
            Some(own) if own.fields == in_file.fields => true,
            _ if present != as_exported => false,
            Some(own) => own.head.updated_at >= in_file.head.updated_at,
            // It was deleted here, or else it is another library's.
            None => self.db.prepare_cached("SELECT 1 FROM item_changes WHERE id = ?")?.exists([id])?,
        })
    }
}

/// Safe on every file system, whatever the title: the id at its end also keeps it from being `con` or `nul`.
fn file_name(LibraryItem { head, fields }: &LibraryItem, id_length: usize) -> PathBuf {
    let label = if fields.name.is_empty() { fields.label() } else { &fields.name };
    let words = text::words::words(text::opening(label)).split_whitespace().collect::<Vec<_>>().join("-");
    let slug = words[..words.floor_char_boundary(SLUG_BYTES)].trim_end_matches('-');
    let name = format!("{slug}-{}.md", &head.id[..id_length.min(head.id.len())]);
    Path::new(&format!("{}s", head.kind)).join(name.trim_start_matches('-'))
}

fn document(LibraryItem { head, fields }: &LibraryItem, order: i64) -> String {
    let entries = [
        ("id", json!(head.id)),
        ("type", json!(head.kind)),
        ("name", json!(fields.name)),
        ("url", json!(fields.url)),
        ("title", json!(fields.title)),
        ("description", json!(fields.description)),
        ("tags", json!(fields.tags)),
        ("arguments", json!(fields.arguments)),
        ("created_at", json!(head.created_at)),
        ("updated_at", json!(head.updated_at)),
        ("last_used_at", json!(head.last_used_at)),
        ("archived_at", json!(head.archived_at)),
        ("trashed_at", json!(head.trashed_at)),
        ("order", json!(order)),
    ];
    let mut text = format!("{OPENING} \"{}\"\n", digest(fields));
    for (key, value) in
        entries.iter().filter(|(_, value)| ![Value::Null, json!(""), json!([])].contains(value))
    {
        text += &format!("{key}: {}\n", as_yaml(value));
    }
    text + "---\n" + &fields.content
}

/// JSON is YAML, once the characters that YAML forbids or takes for line ends are escaped.
fn as_yaml(value: &Value) -> String {
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    value.to_string().chars().map(escaped).collect()
}

/// A file is replaced whole, and only if it differs. Syncing each of many thousands would take minutes.
fn write(file: &Path, text: &str) -> Result<(), scry_home::Error> {
    if fs::read(file).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    let replace = || {
        files::create_private_dir(file.parent().unwrap_or(file))?;
        let mut new = AtomicFile::new(file)?;
        new.write_all(text.as_bytes())?;
        new.finish_unsynced().replace()
    };
    replace().map_err(scry_home::Error::io("write", file))
}
