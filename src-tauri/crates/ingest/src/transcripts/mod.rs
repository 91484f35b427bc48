//! Importing transcripts, in bounded batches and only where the user has asked for it.
//!
//! `listing` finds the files that have changed. `entries` stores their messages in their `turns`, and `tools` their tool
//! calls. `consent` turns all this on and off for each client, and `forgetting` undoes it.

mod consent;
mod entries;
mod forgetting;
mod listing;
mod parts;
mod tools;
mod turns;

use std::{
    collections::{HashSet, VecDeque},
    io,
    path::Path,
    thread,
};

pub use consent::{Followed, default_dir, follow, followed, has_history, stop_following};
use entries::{Entries, ReadPosition, Source};
pub use forgetting::forget;
pub use listing::Transcripts;
pub(crate) use listing::erased_path;
use listing::{Scan, is_quiet, note_problem, quiet_since, stored_path};
use rusqlite::{
    Connection, OptionalExtension,
    types::{FromSql, FromSqlResult, ValueRef},
};
use scry_db::{
    Db,
    columns::{self, AsJson},
};
use scry_journal::Header;
use scry_redact::Redactor;
pub use scry_transcripts::{CLIENTS, Client};
use scry_transcripts::{
    Cursor, Progress, Record, Sink,
    ahead::{Piece, read_ahead},
    layout::{Kind, TranscriptFile},
};
use serde::{Deserialize, Serialize};

use crate::{Error, Writer, calls::servers, index::Indexed, writer::begin};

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
    dirs: Vec<Followed>,
    /// To be noted once they are all read.
    scan: Option<Scan>,
    /// The projects whose configs have been asked for their servers' names.
    asked: HashSet<Option<String>>,
    pub progress: ImportProgress,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct FileState {
    #[serde(flatten)]
    cursor: Cursor,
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
    pub fn list(db: &Db, dirs: &[Followed], which: &Transcripts, headers: &[Header]) -> Result<Self, Error> {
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
        dirs: &[Followed],
        indexed: &mut Indexed,
    ) -> Result<bool, Error> {
        if self.dirs != dirs {
            self.files.retain(|(file, _)| {
                dirs.iter().any(|it| it.client == file.client && file.path.starts_with(&it.dir))
            });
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
        // Once one statement's journal had outgrown memory, those of all the rest would go to a file.
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY")?;
        let transaction = begin(db)?;
        let mut entries = Entries::new(&transaction, redactor, &self.asked)?;
        let ahead = self.files_to_read_ahead(&transaction)?;
        thread::scope(|scope| {
            let (mut pieces, mut budget) = (read_ahead(scope, ahead), BATCH_BYTES);
            while let Some((file, unread)) =
                self.files.front_mut().filter(|_| budget > 0 && !entries.must_stop())
            {
                let piece = file.can_be_read_ahead().then(|| pieces.next()).flatten();
                let Progress { bytes: read, ended } =
                    import_file(&transaction, &mut entries, file, piece, budget, indexed)?;
                budget = budget.saturating_sub(read + FILE_BYTES);
                let counted = if ended { *unread } else { read.min(*unread) };
                *unread -= counted;
                self.progress.done += counted;
                if ended {
                    self.files.pop_front();
                }
            }
            Ok::<_, Error>(())
        })?;
        let doubtful_project = entries.doubtful_project.take();
        indexed.calls += entries.finish()?;
        transaction.commit()?;
        db.execute_batch("PRAGMA temp_store = DEFAULT")?;
        Ok(doubtful_project)
    }

    /// Those that the next batch is likely to reach, each with how far it has been read.
    fn files_to_read_ahead(&self, db: &Connection) -> rusqlite::Result<Vec<(TranscriptFile, Cursor)>> {
        let mut stored =
            db.prepare_cached("SELECT state FROM transcripts WHERE path = ? AND client_id = ?")?;
        let (mut files, mut bytes) = (Vec::new(), 0);
        for (file, unread) in &self.files {
            if file.can_be_read_ahead() {
                let key = (stored_path(db, &file.path)?, file.client.id);
                let state: Option<FileState> = stored.query_row(key, |row| row.get(0)).optional()?;
                files.push((file.clone(), state.unwrap_or_default().cursor));
            }
            bytes += unread + FILE_BYTES;
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(files)
    }
}

/// Asks the wire and the project's configs what their servers are really called.
fn learn_server_names(writer: &Writer, redactor: &Redactor, project: Option<&str>) -> Result<(), Error> {
    let mut names = (writer.hooks.server_names)(writer.data(), project.map(Path::new));
    let db = begin(writer)?;
    names.extend(columns::all(&db, "SELECT DISTINCT server FROM connections", [], |row| row.get(0))?);
    names.iter().try_for_each(|name| servers::learn(&db, &redactor.text(name)))?;
    Ok(db.commit()?)
}

/// Stores the piece that has been read ahead, or else reads about `budget` bytes at most.
fn import_file(
    db: &Connection,
    entries: &mut Entries,
    file: &TranscriptFile,
    piece: Option<Piece>,
    budget: u64,
    indexed: &mut Indexed,
) -> Result<Progress, Error> {
    let sql = "INSERT INTO transcripts (path, client_id) VALUES (?1, ?2)
               ON CONFLICT DO UPDATE SET settled = FALSE, state = iif(client_id = ?2, state, '{}'), client_id = ?2 RETURNING id, state";
    let (id, mut state): (i64, FileState) = db
        .prepare_cached(sql)?
        .query_row((stored_path(db, &file.path)?, file.client.id), |row| row.try_into())?;
    let (outcome, lines) = read_file(entries, file, piece, id, &mut state, budget)?;
    // A file that cannot be read holds up no other, and is tried again next time. One that has gone is no problem.
    let failure = outcome.as_ref().err().filter(|cause| cause.kind() != io::ErrorKind::NotFound);
    let problem = failure.map(|cause| match cause.kind() {
        io::ErrorKind::InvalidData => {
            format!(
                "Scry does not understand the format of {}'s {}: {cause}",
                file.client.name,
                file.path.display()
            )
        }
        _ => format!("cannot read {}: {cause}", file.path.display()),
    });
    note_problem(db, &file.path, problem)?;
    // The reader has passed what was not stored, so its place is not kept. Reading a line again adds nothing twice.
    let progress = match outcome {
        Ok(_) if entries.doubtful_project.is_some() => return Ok(Progress::default()),
        Ok(progress) => progress,
        Err(_) => return Ok(Progress { bytes: 0, ended: true }),
    };
    indexed.lines += lines;
    let settled = progress.ended && is_quiet(file);
    if settled || (progress.ended && file.kind == Kind::Database) {
        entries.tools.give_up(id, if settled { i64::MAX } else { quiet_since() / 1000 })?;
    }
    let sql = "UPDATE transcripts SET size = ?, modified = ?, settled = ?, entries = ?, other_lines = ?, unreadable = ?, state = ?
               WHERE id = ?";
    let (size, FileState { entries, other_lines, unreadable, .. }) =
        (if progress.ended { file.size as i64 } else { -1 }, &state);
    let values = (size, file.modified, settled, entries, other_lines, unreadable, AsJson(&state), id);
    db.prepare_cached(sql)?.execute(values)?;
    Ok(progress)
}

/// With how many lines it read. The store's error stops the import, and the other is this file's alone.
fn read_file(
    entries: &mut Entries,
    file: &TranscriptFile,
    piece: Option<Piece>,
    transcript: i64,
    state: &mut FileState,
    budget: u64,
) -> Result<(io::Result<Progress>, u64), Error> {
    let (source, mut cursor) =
        (Source { transcript, client: file.client }, std::mem::take(&mut state.cursor));
    let (mut stored, mut lines) = (Ok(()), 0);
    let sink: &mut Sink = &mut |records, bytes| {
        for record in records {
            match record {
                Record::Start => *state = FileState::default(),
                Record::Entry(_) => state.entries += 1,
                Record::Unreadable => state.unreadable += 1,
                Record::Agent(..) | Record::Servers(_) => {}
            }
            // It has the sessions of every project.
            if file.kind == Kind::Database {
                state.place.project = None;
            }
            if stored.is_ok() && entries.doubtful_project.is_none() {
                stored = entries.add(source, &mut state.place, record);
            }
        }
        state.other_lines += i64::from(records.is_empty());
        lines += u64::from(!matches!((records, &file.kind), ([Record::Start], _) | (_, Kind::AgentMeta(_))));
        stored.is_ok() && bytes < budget && !entries.must_stop()
    };
    let outcome = match piece {
        Some(piece) => piece.give(&mut cursor, sink),
        None => file.read(&mut cursor, sink),
    };
    state.cursor = cursor;
    stored.map(|()| (outcome, lines))
}
