//! Importing transcripts, in bounded batches and only where the user has asked for it.
//!
//! `listing` finds the files that have changed. `entries` stores their turns and messages, `tools` their tool calls,
//! and `consent` turns all this on and off.

mod consent;
mod entries;
mod listing;
mod tools;

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
};

pub use consent::{default_dir, follow, forget, stop_following};
use entries::{Entries, ReadPosition};
pub use listing::Transcripts;
pub(crate) use listing::erased_path;
use listing::{Scan, is_quiet, note_problem, stored_path};
use rusqlite::{
    Connection,
    types::{FromSql, FromSqlResult, ValueRef},
};
use scry_db::{
    Db,
    columns::{self, AsJson},
};
use scry_home::text;
use scry_journal::Header;
use scry_redact::Redactor;
use scry_transcripts::{
    AgentFacts, Bookmark, Line, Tail,
    layout::{Kind, TranscriptFile},
};
use serde::{Deserialize, Serialize};

use crate::{Error, Writer, calls::attribution, index::Indexed, writer::begin};

/// A batch rewrites index pages all over, whatever its size, so small ones make a long import much slower.
const BATCH_BYTES: u64 = 64 << 20;
/// What opening a file is reckoned to cost, so that a batch of many small ones ends too.
const FILE_BYTES: u64 = 8 << 10;

/// How far an import has come, in bytes of transcript.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
pub struct ImportProgress {
    pub done: u64,
    pub total: u64,
}

pub(crate) struct Backlog {
    /// Each with the bytes that it still has to give.
    files: VecDeque<(TranscriptFile, u64)>,
    /// The consent under which they were listed.
    dirs: Vec<PathBuf>,
    /// To be noted once they are all read.
    scan: Option<Scan>,
    /// The projects whose configs have been asked for their servers' names.
    asked: HashSet<Option<String>>,
    pub progress: ImportProgress,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct FileState {
    bookmark: Bookmark,
    place: ReadPosition,
    entries: i64,
    other_lines: i64,
    unreadable: i64,
}

/// A file whose state cannot be read is read again from its start, which adds nothing twice.
impl FromSql for FileState {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Ok(AsJson::column_result(value).map(|AsJson(state)| state).unwrap_or_default())
    }
}

impl Backlog {
    /// `headers` are those of the journals that are being indexed.
    pub fn list(db: &Db, dirs: &[PathBuf], which: &Transcripts, headers: &[Header]) -> Result<Self, Error> {
        let scan = (!dirs.is_empty() && !matches!(which, Transcripts::At(_))).then(Scan::begin);
        let files = listing::changed(db, dirs, which, headers)?;
        let progress = ImportProgress { done: 0, total: files.iter().map(|(_, unread)| unread).sum() };
        Ok(Self { files: files.into(), dirs: dirs.to_vec(), scan, asked: HashSet::new(), progress })
    }

    /// Imports one batch, and says whether more is waiting. `dirs` is the consent as it stands now.
    pub fn import(
        &mut self,
        writer: &Writer,
        redactor: &Redactor,
        dirs: &[PathBuf],
        indexed: &mut Indexed,
    ) -> Result<bool, Error> {
        if self.dirs != dirs {
            self.files.retain(|(file, _)| dirs.iter().any(|dir| file.path.starts_with(dir)));
        }
        if !self.files.is_empty()
            && let Some(project) = self.store_batch(writer, redactor, indexed)?
        {
            learn_server_names(writer, redactor, project.as_deref())?;
            self.asked.insert(project);
        }
        if self.files.is_empty() {
            self.progress.done = self.progress.total;
            self.scan.take().inspect(|scan| scan.note(writer.data()));
        }
        Ok(!self.files.is_empty())
    }

    /// It ends early at a server whose name is in doubt, and then returns the project to ask about.
    fn store_batch(
        &mut self,
        db: &Connection,
        redactor: &Redactor,
        indexed: &mut Indexed,
    ) -> Result<Option<Option<String>>, Error> {
        // A batch need not be synced: one that is lost is read again. The next turn has a new connection.
        db.execute_batch("PRAGMA synchronous = NORMAL")?;
        let transaction = begin(db)?;
        let mut entries = Entries::new(&transaction, redactor, &self.asked)?;
        let mut budget = BATCH_BYTES;
        while let Some((file, unread)) = self.files.front_mut().filter(|_| budget > 0 && !entries.must_stop())
        {
            let (read, ended) = import_file(&transaction, &mut entries, file, budget, indexed)?;
            budget = budget.saturating_sub(read + FILE_BYTES);
            let counted = if ended { *unread } else { read.min(*unread) };
            *unread -= counted;
            self.progress.done += counted;
            if ended {
                self.files.pop_front();
            }
        }
        let doubtful_project = entries.doubtful_project.take();
        indexed.calls += entries.finish()?;
        transaction.commit()?;
        Ok(doubtful_project)
    }
}

/// Asks the wire and the project's configs what their servers are really called.
fn learn_server_names(writer: &Writer, redactor: &Redactor, project: Option<&str>) -> Result<(), Error> {
    let mut names = (writer.hooks.server_names)(writer.data(), project.map(Path::new));
    let db = begin(writer)?;
    names.extend(columns::all(&db, "SELECT DISTINCT server FROM connections", [], |row| row.get(0))?);
    names.iter().try_for_each(|name| attribution::learn_server(&db, &redactor.text(name)))?;
    Ok(db.commit()?)
}

/// Reads about `budget` bytes at most. Returns how many it read, and whether that was the end.
fn import_file(
    db: &Connection,
    entries: &mut Entries,
    file: &TranscriptFile,
    budget: u64,
    indexed: &mut Indexed,
) -> Result<(u64, bool), Error> {
    let sql = "INSERT INTO transcripts (path) VALUES (?) ON CONFLICT DO UPDATE SET settled = FALSE RETURNING id, state";
    let (id, mut state): (i64, FileState) =
        db.prepare_cached(sql)?.query_row([stored_path(db, &file.path)?], |row| row.try_into())?;
    let outcome = match read_file(entries, file, id, &mut state, budget, &mut indexed.lines) {
        Err(FileError::Store(error)) => return Err(error),
        Err(FileError::Read(cause)) => Err(cause),
        Ok(read) => Ok(read),
    };
    // A file that cannot be read holds up no other, and is tried again next time. One that has gone is no problem.
    let failure = outcome.as_ref().err().filter(|cause| cause.kind() != io::ErrorKind::NotFound);
    let problem = failure.map(|cause| format!("cannot read {}: {cause}", file.path.display()));
    note_problem(db, &file.path, problem)?;
    let is_read = matches!(outcome, Ok((_, true)));
    let settled = is_read && is_quiet(file);
    if settled {
        entries.tools.give_up(id)?;
    }
    let sql = "UPDATE transcripts SET size = ?, modified = ?, settled = ?, entries = ?, other_lines = ?, unreadable = ?, state = ?
               WHERE id = ?";
    let (size, FileState { entries, other_lines, unreadable, .. }) =
        (if is_read { file.size as i64 } else { -1 }, &state);
    let values = (size, file.modified, settled, entries, other_lines, unreadable, AsJson(&state), id);
    db.prepare_cached(sql)?.execute(values)?;
    Ok(outcome.unwrap_or((0, true)))
}

/// The store's error stops the import. The other is this file's alone.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum FileError {
    Store(#[from] Error),
    Read(#[from] io::Error),
}

fn read_file(
    entries: &mut Entries,
    file: &TranscriptFile,
    id: i64,
    state: &mut FileState,
    budget: u64,
    lines: &mut u64,
) -> Result<(u64, bool), FileError> {
    if let Kind::AgentMeta(agent) = &file.kind {
        let bytes = fs::read(&file.path)?;
        let text = text::decode_lossy(&bytes);
        let facts = AgentFacts::parse(&text);
        state.unreadable = i64::from(facts.is_none() && !text.is_empty());
        facts.iter().try_for_each(|facts| entries.tools.describe_agent(agent, facts))?;
        return Ok((text.len() as u64, true));
    }
    let mut tail = Tail::open(&file.path, state.bookmark)?;
    let start = tail.offset();
    if start == 0 {
        *state = FileState::default();
    }
    let (mut offset, mut ended) = (start, false);
    while offset - start < budget && !entries.must_stop() {
        let Some(text) = tail.line()?.map(text::decode_lossy) else {
            ended = true;
            break;
        };
        match Line::parse(&text) {
            Line::Entry(entry) => {
                entries.add(id, &mut state.place, &entry)?;
                if entries.doubtful_project.is_some() {
                    break;
                }
                state.entries += 1;
                state.unreadable += i64::from(entry.usage_unreadable);
            }
            Line::Servers(names) => names.iter().for_each(|name| entries.tools.learn_server(name)),
            Line::Bookkeeping => state.other_lines += 1,
            Line::Unreadable => state.unreadable += 1,
        }
        (offset, *lines) = (tail.offset(), *lines + 1);
    }
    state.bookmark = tail.bookmark(offset)?;
    Ok((offset - start, ended))
}
