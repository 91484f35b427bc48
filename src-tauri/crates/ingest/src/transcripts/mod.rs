//! Importing transcripts, in bounded batches and only where the user has asked for it.
//!
//! A [`Backlog`] is the files that have changed. [`entries`] stores their turns and messages, [`tools`] their
//! tool calls, and [`consent`] turns all this on and off.

mod consent;
mod entries;
mod tools;

use std::{
    collections::VecDeque,
    fs, io,
    path::{Path, PathBuf},
};

pub use consent::{default_transcript_dir, follow_transcripts};
pub(super) use entries::{ANSWER, GLIMPSE};
use entries::{Entries, Place};
use rusqlite::{
    Connection, OptionalExtension, TransactionBehavior, params,
    types::{FromSql, FromSqlResult, ValueRef},
};
use scry_db::columns::AsJson;
use scry_home::DataDir;
use scry_journal::wall_us;
use scry_redact::Redactor;
use scry_transcripts::{
    AgentFacts, Bookmark, Line, Tail,
    layout::{Kind, Listing, TranscriptFile},
};
use serde::{Deserialize, Serialize};
pub(super) use tools::{ERROR_CHARS, PREVIEW_CHARS};

use super::Indexed;
use crate::{Changed, Error};

/// A batch rewrites index pages all over, whatever its size, so small ones make a long import much slower.
const BATCH_BYTES: u64 = 64 << 20;
/// What opening a file is reckoned to cost, so that a batch of many small ones ends too.
const FILE_BYTES: u64 = 8 << 10;
/// A transcript that has been quiet this long will not get the results that it lacks.
const QUIET_NS: i64 = 24 * 3600 * 1_000_000_000;

/// How far an import has come, in bytes of transcript.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
pub struct ImportProgress {
    pub done: u64,
    pub total: u64,
}

#[derive(Default)]
pub(super) struct Backlog {
    /// Each with the bytes that it still has to give.
    files: VecDeque<(TranscriptFile, u64)>,
    /// The consent under which they were listed.
    dirs: Vec<PathBuf>,
    pub progress: ImportProgress,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct FileState {
    bookmark: Bookmark,
    place: Place,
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
    /// Looks at names, sizes and times only. A file that has not changed is not opened.
    pub fn list(db: &Connection, dirs: &[PathBuf], changed: &Changed) -> Result<Self, Error> {
        let mut backlog = Self { dirs: dirs.to_vec(), ..Self::default() };
        for dir in dirs {
            let mut listing = Listing::default();
            match changed {
                Changed::Everything => {
                    listing.add(dir);
                    note_problem(db, dir, listing_problem(dir, &listing))?;
                }
                Changed::Paths(paths) => {
                    paths.iter().filter(|path| path.starts_with(dir)).for_each(|path| listing.add(path))
                }
            }
            for file in listing.in_order() {
                let sql = "SELECT size, modified, settled, state FROM transcripts WHERE path = ?";
                let known: Option<(i64, i64, bool, FileState)> = db
                    .prepare_cached(sql)?
                    .query_row([file.path.to_string_lossy()], |row| row.try_into())
                    .optional()?;
                let read = match known {
                    Some((size, modified, settled, _))
                        if (size, modified) == (file.size as i64, file.modified)
                            && (settled || !is_quiet(&file)) =>
                    {
                        continue;
                    }
                    known => known.map_or(0, |(.., state)| state.bookmark.offset),
                };
                let unread = file.size.checked_sub(read).unwrap_or(file.size);
                backlog.progress.total += unread;
                backlog.files.push_back((file, unread));
            }
        }
        Ok(backlog)
    }

    /// Imports one batch, and says whether more is waiting. `dirs` is the consent as it stands now.
    pub fn import(
        &mut self,
        db: &mut Connection,
        data: &DataDir,
        redactor: &Redactor,
        dirs: &[PathBuf],
        indexed: &mut Indexed,
    ) -> Result<bool, Error> {
        if self.dirs != dirs {
            self.files.retain(|(file, _)| dirs.iter().any(|dir| file.path.starts_with(dir)));
        }
        if self.files.is_empty() {
            self.progress.done = self.progress.total;
            return Ok(false);
        }
        // A batch should write each page only once. It need not be synced: one that is lost is read again.
        db.execute_batch("PRAGMA cache_size = -24000; PRAGMA synchronous = NORMAL")?;
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut entries = Entries::new(&transaction, data, redactor)?;
        let mut budget = BATCH_BYTES;
        while let Some((file, unread)) =
            self.files.front_mut().filter(|_| budget > 0 && !entries.tools.is_full())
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
        indexed.calls += entries.finish()?;
        transaction.commit()?;
        Ok(!self.files.is_empty())
    }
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
        db.prepare_cached(sql)?.query_row([file.path.to_string_lossy()], |row| row.try_into())?;
    let outcome = match &file.kind {
        Kind::AgentMeta(agent) => read_meta(entries, &file.path, agent, &mut state)?,
        Kind::Session | Kind::Agent => {
            read_lines(entries, &file.path, id, &mut state, budget, &mut indexed.lines)?
        }
    };
    // A file that cannot be read holds up no other, and is tried again next time. One that has gone is no problem.
    let failure = outcome.as_ref().err().filter(|cause| cause.kind() != io::ErrorKind::NotFound);
    note_problem(
        db,
        &file.path,
        failure.map(|cause| format!("cannot read {}: {cause}", file.path.display())),
    )?;
    let is_read = matches!(outcome, Ok((_, true)));
    let settled = is_read && is_quiet(file);
    if settled {
        entries.tools.give_up(id)?;
    }
    db.prepare_cached("UPDATE transcripts SET size = ?, modified = ?, settled = ?, entries = ?, other_lines = ?, unreadable = ?, state = ? WHERE id = ?")?
        .execute(params![
            if is_read { file.size as i64 } else { -1 },
            file.modified,
            settled,
            state.entries,
            state.other_lines,
            state.unreadable,
            AsJson(&state),
            id
        ])?;
    Ok(outcome.unwrap_or((0, true)))
}

/// The outer error is the store's and stops the import. The inner one is this file's.
type FileOutcome = Result<io::Result<(u64, bool)>, Error>;

fn read_meta(entries: &mut Entries, path: &Path, agent: &str, state: &mut FileState) -> FileOutcome {
    let text = match fs::read_to_string(path) {
        Ok(text) => text,
        Err(cause) => return Ok(Err(cause)),
    };
    let facts = AgentFacts::parse(&text);
    state.unreadable = i64::from(facts.is_none() && !text.is_empty());
    if let Some(facts) = facts {
        entries.tools.describe_agent(agent, &facts)?;
    }
    Ok(Ok((text.len() as u64, true)))
}

fn read_lines(
    entries: &mut Entries,
    path: &Path,
    id: i64,
    state: &mut FileState,
    budget: u64,
    lines: &mut u64,
) -> FileOutcome {
    let mut tail = match Tail::open(path, state.bookmark) {
        Ok(tail) => tail,
        Err(cause) => return Ok(Err(cause)),
    };
    let start = tail.offset();
    if start == 0 {
        *state = FileState::default();
    }
    let mut ended = false;
    while !ended && tail.offset() - start < budget && !entries.tools.is_full() {
        let bytes = match tail.line() {
            Ok(bytes) => bytes,
            Err(cause) => return Ok(Err(cause)),
        };
        ended = bytes.is_none();
        let Some(text) = bytes.map(scry_wire::json::lossy) else { continue };
        *lines += 1;
        match Line::parse(&text) {
            Line::Entry(entry) => {
                state.entries += 1;
                state.unreadable += i64::from(entry.usage_unreadable);
                entries.add(id, &mut state.place, &entry)?;
            }
            Line::Servers(names) => names.iter().for_each(|name| entries.tools.learn_server(name)),
            Line::Bookkeeping => state.other_lines += 1,
            Line::Unreadable => state.unreadable += 1,
        }
    }
    let read = tail.offset() - start;
    Ok(tail.finish().map(|bookmark| state.bookmark = bookmark).map(|()| (read, ended)))
}

fn is_quiet(file: &TranscriptFile) -> bool {
    wall_us() * 1000 - file.modified > QUIET_NS
}

fn listing_problem(dir: &Path, listing: &Listing) -> Option<String> {
    let shown = dir.display();
    if let Some((path, cause)) = listing.unreadable.first() {
        Some(format!("cannot read {}: {cause}", path.display()))
    } else if !dir.is_dir() {
        Some(format!(
            "there is no folder {shown}; either Claude Code has not run yet, or it keeps its transcripts elsewhere"
        ))
    } else {
        let unknown = listing.files.is_empty() && listing.others > 0;
        unknown.then(|| {
            format!(
                "{shown} holds no .jsonl transcripts, only files in a layout that Scry does not understand"
            )
        })
    }
}

fn note_problem(db: &Connection, path: &Path, problem: Option<String>) -> rusqlite::Result<()> {
    let path = path.to_string_lossy();
    let mut find = db.prepare_cached("SELECT message FROM transcript_problems WHERE path = ?")?;
    match problem {
        problem if find.query_row([&path], |row| row.get(0)).optional()? == problem => Ok(0),
        Some(message) => {
            db.execute("INSERT OR REPLACE INTO transcript_problems VALUES (?, ?)", params![path, message])
        }
        None => db.execute("DELETE FROM transcript_problems WHERE path = ?", [path]),
    }
    .map(drop)
}
