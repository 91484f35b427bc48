//! Moving journals into the database, each frame exactly once.
//!
//! A batch reads a connection's records from its checkpoint. [`streams`] cuts them into frames, and [`frames`]
//! redacts, pairs and stores those. Rows and checkpoint are one transaction, and segments are deleted only after it.
//! [`model`] reads the journals of Scry's own turns.

mod definitions;
mod exchanges;
mod frames;
mod gaps;
mod inspection;
mod model;
mod server_secrets;
mod streams;

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{
    ConnectionState,
    columns::{self, AsJson, Word},
};
use scry_journal::{ConnectionFiles, Event, Header, Moment, Position, ReadError, Record, Stream};
use scry_redact::Redactor;
use serde::{Deserialize, Serialize};

use self::{
    frames::{Conversation, Frames, Server},
    streams::{Line, StreamReader, StreamState},
};
pub(crate) use self::{
    gaps::{Gap, adopt_gap_notes},
    server_secrets::remember_secrets,
};
use crate::{Error, Writer, calls::servers, index::Indexed, writer::begin};

/// A batch ends after this many frames or bytes of them, which bounds memory and the time under the lock.
const BATCH_FRAMES: u64 = 10_000;
const BATCH_BYTES: u64 = 16 << 20;
const SIGTERM: i32 = 15;

/// Fields may be added with defaults. A relay outlives an upgrade, so its checkpoint does too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Checkpoint {
    /// The first record that no batch has seen.
    next: Position,
    last: Moment,
    streams: [StreamState; 3],
    stop_requested: bool,
    restarting: bool,
    conversation: Conversation,
}

struct Batch<'a> {
    db: &'a Connection,
    id: i64,
    journal_id: &'a str,
    state: ConnectionState,
    next: Position,
    last: Moment,
    stop_requested: bool,
    restarting: bool,
    streams: [StreamReader; 3],
    frames: Frames<'a>,
    /// The checkpoint as it was loaded.
    before: String,
    /// Without a checkpoint, the time of the last frame that is stored.
    stored_until: Option<i64>,
}

/// Indexes one batch, and says whether traffic from before `started` is still waiting.
pub(crate) fn index(
    db: &Writer,
    redactor: &Redactor,
    files: &ConnectionFiles,
    started: i64,
    indexed: &mut Indexed,
) -> Result<bool, Error> {
    let header = match files.header() {
        Ok(None) if !files.writer_gone() => return Ok(false),
        // The records after a garbled header are still worth having.
        Err(ReadError::Damaged { .. }) => {
            Some(Header { connection: files.id.clone(), ..Header::new("unknown") })
        }
        header => header?,
    };
    let header = header.map(|header| with_project(db, header)).transpose()?;
    let informed =
        header.as_ref().map(|header| redactor.knowing(&server_secrets::of_server(header, redactor)));
    let informed = informed.as_ref().unwrap_or(redactor);
    let transaction = begin(db)?;
    let (mut keep_from, mut caught_up, mut live) = (None, true, false);
    if let Some(turn) = header.as_ref().filter(|header| header.transport == scry_journal::MODEL_TRANSPORT) {
        keep_from = Some(model::index(&transaction, informed, turn, files)?);
    } else if let Some(id) = find_or_add(&transaction, redactor, &files.id, header)? {
        let mut batch = Batch::resume(&transaction, informed, id, &files.id)?;
        caught_up = batch.read(files)?;
        if caught_up && files.writer_gone() {
            let is_usual = batch.is_ended_by_force();
            batch.end_unseen(if is_usual { ConnectionState::Stopped } else { ConnectionState::Killed })?;
        }
        // A server that writes faster than this reads must not keep a reading command waiting for ever.
        live = !files.writer_gone() && (started..=scry_journal::wall_us()).contains(&batch.last.wall_us);
        keep_from = Some(batch.first_needed());
        batch.save(indexed)?;
    }
    if files.writer_gone() {
        model::end_unseen(&transaction, &files.id)?;
    }
    transaction.commit()?;
    let removed = match keep_from {
        Some(position) if !(caught_up && files.writer_gone()) => files.remove_before(position),
        _ => files.remove_all(),
    };
    removed.map_err(scry_home::Error::io("delete the indexed journal of connection", &files.id))?;
    Ok(!caught_up && !live)
}

/// The relay takes its working directory for the project if the client names none, but an entry can set that.
fn with_project(writer: &Writer, mut header: Header) -> Result<Header, Error> {
    let is_assumed = header.project == header.cwd && header.session_hint.is_none() && header.agent.is_none();
    if let Some(folder) = header.cwd.as_ref().filter(|_| is_assumed)
        && !writer
            .prepare_cached("SELECT 1 FROM connections WHERE journal_id = ?")?
            .exists([&header.connection])?
    {
        let project = (writer.hooks.project_of_run)(writer.data(), &header.server, folder.as_ref());
        header.project = project.map(|project| project.to_string_lossy().into_owned());
    }
    Ok(header)
}

/// Ends the connections that were running and now have no journal at all, as when it is deleted by hand.
pub(crate) fn end_vanished(
    db: &Connection,
    redactor: &Redactor,
    listed: &[ConnectionFiles],
) -> Result<(), Error> {
    let sql = "SELECT id, journal_id FROM connections WHERE state = 'running'";
    for (id, journal_id) in columns::all(db, sql, [], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
        if !listed.iter().any(|files| files.id == journal_id) {
            let transaction = begin(db)?;
            let mut batch = Batch::resume(&transaction, redactor, id, &journal_id)?;
            batch.end_unseen(ConnectionState::Killed)?;
            batch.save(&mut Indexed::default())?;
            transaction.commit()?;
        }
    }
    Ok(())
}

fn find_or_add(
    db: &Connection,
    redactor: &Redactor,
    journal_id: &str,
    header: Option<Header>,
) -> Result<Option<i64>, Error> {
    let mut find = db.prepare_cached("SELECT id FROM connections WHERE journal_id = ?")?;
    let found = find.query_row([journal_id], |row| row.get(0)).optional()?;
    let (None, Some(header)) = (found, header) else { return Ok(found) };
    // Without `--name`, the name comes from the command.
    let server = redactor.text(&header.server);
    db.execute(
        "INSERT INTO connections (journal_id, server, transport, command, cwd, project, session_hint, agent, started_at,
             relay_pid, continues, continues_first, restart_cause, client, client_version)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?11, ?, ?, (SELECT client FROM connections WHERE journal_id = ?11),
             (SELECT client_version FROM connections WHERE journal_id = ?11))",
        params![
            journal_id,
            server,
            header.transport,
            AsJson(redactor.knowing(&header.secrets).words(&header.command)),
            header.cwd,
            header.project,
            header.session_hint,
            header.agent.as_ref().map(|agent| redactor.text(agent)),
            header.started_at,
            header.pid,
            header.continues.as_ref().map(|earlier| &earlier.connection),
            header.continues.as_ref().map(|earlier| &earlier.first),
            header.continues.as_ref().map(|earlier| Word(earlier.cause)),
        ],
    )?;
    let id = db.last_insert_rowid();
    tracing::debug!(connection = id, journal = journal_id, "a new connection");
    servers::list(db, &server)?;
    Ok(Some(id))
}

/// A new connection has no checkpoint, and a damaged one is as good as none. Gives the time of the last stored frame.
fn go_on_without_checkpoint(db: &Connection, id: i64, journal_id: &str) -> Result<Option<i64>, Error> {
    let sql = "SELECT server, (SELECT max(at) FROM (
            SELECT at FROM frames WHERE call_id IS NULL AND connection_id = ?1 UNION ALL
            SELECT at FROM frames WHERE call_id IN (SELECT id FROM calls WHERE connection_id = ?1)))
        FROM connections WHERE id = ?1";
    let (server, until): (String, Option<i64>) =
        db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
    let Some(since) = until else { return Ok(None) };
    // Nothing says any more which reply is theirs.
    let sql = "UPDATE calls SET status = 'lost', error_type = 'recording_gap' WHERE connection_id = ? AND status = 'pending'";
    if db.execute(sql, [id])? > 0 {
        let cause = "the record of the calls that were running was damaged";
        Gap { journal_id, server: Some(&server), since, until, cause }.save(db)?;
    }
    Ok(until)
}

impl<'a> Batch<'a> {
    fn resume(
        db: &'a Connection,
        redactor: &'a Redactor,
        id: i64,
        journal_id: &'a str,
    ) -> Result<Self, Error> {
        let sql = "SELECT c.state, c.started_at, coalesce(k.state, '')
                   FROM connections c LEFT JOIN checkpoints k ON k.connection_id = c.id WHERE c.id = ?";
        let (Word(state), started_at, before): (_, i64, String) =
            db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
        let (saved, stored_until) = match serde_json::from_str::<Checkpoint>(&before) {
            Ok(saved) => (saved, None),
            Err(_) => (Checkpoint::default(), go_on_without_checkpoint(db, id, journal_id)?),
        };
        let Checkpoint { next, last, streams, stop_requested, restarting, conversation } = saved;
        let last = if last == Moment::default() { Moment { wall_us: started_at, mono_ns: 0 } } else { last };
        let streams =
            Stream::ALL.map(|stream| StreamReader::resume(stream, streams[stream as usize].clone()));
        let frames = Frames::new(db, redactor, id, conversation)?;
        Ok(Self {
            db,
            id,
            journal_id,
            state,
            next,
            last,
            stop_requested,
            restarting,
            streams,
            frames,
            before,
            stored_until,
        })
    }

    fn first_needed(&self) -> Position {
        self.streams.iter().filter_map(StreamReader::needs).fold(self.next, Position::min)
    }

    /// Reads until the batch is full or the journal ends, and says whether it ended.
    fn read(&mut self, files: &ConnectionFiles) -> Result<bool, Error> {
        let seen = self.next;
        if self.stored_until.is_some() || (seen == Position::default() && files.lacks_start()) {
            // What came before is in a checkpoint or a database that has since been lost.
            self.streams[Stream::Client as usize].join_late();
            self.streams[Stream::Server as usize].join_late();
        }
        let mut reader = files.read_from(self.first_needed());
        while let Some(item) = reader.next() {
            match item {
                Ok((_, Record { at, event: Event::Data { .. } | Event::Http(_) | Event::Edit(_) }))
                    if self.stored_until.is_some_and(|until| at.wall_us <= until) => {}
                Ok((position, record)) if position >= seen => self.record(position, record)?,
                Ok((position, Record { event: Event::Data { stream, bytes }, .. })) => {
                    self.streams[stream as usize].reread(position, &bytes);
                }
                Ok(_) => {}
                // Even before `seen` this is news: earlier damage ended every frame, so none reaches back over it.
                Err(ReadError::Damaged { .. }) => {
                    // Nothing says where the lines stand, and a cut one fails to parse anyway.
                    self.gap(self.last.wall_us, "part of the recording was damaged", &[])?;
                }
                Err(error) => return Err(error.into()),
            }
            self.next = self.next.max(reader.position());
            if self.frames.count >= BATCH_FRAMES || self.frames.bytes >= BATCH_BYTES {
                return Ok(false);
            }
        }
        self.next = self.next.max(reader.position());
        for stream in Stream::ALL {
            let (reader, is_paused) = (&self.streams[stream as usize], self.next.offset == 0);
            if reader.is_stale(scry_journal::wall_us(), self.last, is_paused) && !files.writer_gone() {
                self.flush(stream, Line::Continued)?;
            }
        }
        Ok(true)
    }

    fn record(&mut self, position: Position, Record { at, event }: Record) -> Result<(), Error> {
        self.last = at;
        if self.state == ConnectionState::Killed {
            // Its journal had vanished, but the relay was alive.
            self.set_state(ConnectionState::Running, None, None)?;
        }
        match event {
            Event::Data { stream, bytes } => {
                for (line, piece) in self.streams[stream as usize].push(position, at, &bytes) {
                    self.frames.add(stream, at, line, piece)?;
                }
            }
            Event::Gap { since, cause, mid_line, .. } => self.gap(since, &cause, &mid_line)?,
            Event::StopRequested { signal } => {
                self.stop_requested = true;
                // Stdin has closed, so a last request without a newline is whole, and may yet be answered.
                if signal.is_none() {
                    self.flush(Stream::Client, Line::Whole)?;
                }
            }
            Event::StartFailed { message, exit_code, cause } => {
                let sql = "UPDATE connections SET start_error = ?, start_cause = ? WHERE id = ?";
                self.db
                    .execute(sql, params![self.frames.redactor.text(&message), cause.map(Word), self.id])?;
                self.end(ConnectionState::StartFailed, Some(exit_code), None)?;
            }
            Event::Exit { code, signal } => {
                let state = match code {
                    _ if self.restarting => ConnectionState::Restarted,
                    _ if self.stop_requested => ConnectionState::Stopped,
                    _ if self.is_ended_by_force()
                        && (signal == Some(SIGTERM) || code == Some(128 + SIGTERM)) =>
                    {
                        ConnectionState::Stopped
                    }
                    Some(0) => ConnectionState::Exited,
                    _ => ConnectionState::Crashed,
                };
                self.end(state, code, signal)?;
            }
            Event::Http(record) => self.frames.http(&record, at)?,
            Event::Turn(_) => {}
            Event::Edit(edit) => {
                let server = match self.state {
                    _ if self.restarting => Server::Restarting,
                    ConnectionState::Running => Server::Running,
                    _ => Server::Ended,
                };
                self.frames.edit(&edit, server, at)?;
            }
            Event::RuleFailed { rule, cause, .. } => self.frames.rule_failed(rule.as_deref(), &cause, at)?,
            Event::Spawned { pid } => {
                self.db.execute("UPDATE connections SET server_pid = ? WHERE id = ?", (pid, self.id))?;
            }
            Event::Restarting { .. } => self.restarting = true,
            Event::GaveUp { attempts } => {
                self.db
                    .execute("UPDATE connections SET gave_up_after = ? WHERE id = ?", (attempts, self.id))?;
            }
        }
        Ok(())
    }

    /// Copilot CLI sends TERM to the server itself, past the relay, and kills the relay. Either may come first.
    fn is_ended_by_force(&self) -> bool {
        self.frames.client() == Some(scry_wire::clients::COPILOT)
    }

    fn gap(&mut self, since: i64, cause: &str, mid_line: &[Stream]) -> Result<(), Error> {
        for stream in Stream::ALL {
            self.flush(stream, if mid_line.contains(&stream) { Line::Fragment } else { Line::Whole })?;
        }
        self.frames.gap(self.last);
        let server = Some(self.frames.server());
        Ok(Gap { journal_id: self.journal_id, server, since, until: Some(self.last.wall_us), cause }
            .save(self.db)?)
    }

    fn flush(&mut self, stream: Stream, next: Line) -> Result<(), Error> {
        let unfinished = self.streams[stream as usize].flush(next);
        unfinished.map_or(Ok(()), |(line, piece)| self.frames.add(stream, self.last, line, piece))
    }

    /// The relay is gone. If it did not say how the server ended, it was killed.
    fn end_unseen(&mut self, state: ConnectionState) -> Result<(), Error> {
        if self.state == ConnectionState::Running { self.end(state, None, None) } else { Ok(()) }
    }

    fn end(&mut self, state: ConnectionState, code: Option<i32>, signal: Option<i32>) -> Result<(), Error> {
        for stream in Stream::ALL {
            self.flush(stream, Line::Whole)?;
        }
        self.frames.close(self.last, state == ConnectionState::Restarted);
        self.set_state(state, code, signal)
    }

    fn set_state(
        &mut self,
        state: ConnectionState,
        code: Option<i32>,
        signal: Option<i32>,
    ) -> Result<(), Error> {
        self.state = state;
        let ended_at = (state != ConnectionState::Running).then_some(self.last.wall_us);
        let sql = "UPDATE connections SET state = ?, ended_at = ?, exit_code = ?, signal = ? WHERE id = ?";
        self.db.execute(sql, params![Word(state), ended_at, code, signal, self.id])?;
        Ok(())
    }

    fn save(self, indexed: &mut Indexed) -> Result<(), Error> {
        let checkpoint = Checkpoint {
            next: self.next,
            last: self.last,
            streams: self.streams.each_ref().map(StreamReader::save),
            stop_requested: self.stop_requested,
            restarting: self.restarting,
            conversation: self.frames.finish(indexed)?,
        };
        let state = serde_json::to_string(&checkpoint).map_err(Error::Checkpoint)?;
        // A batch with nothing new writes nothing, so it costs no sync.
        if state != self.before {
            self.db
                .prepare_cached("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)")?
                .execute(params![self.id, state])?;
        }
        Ok(())
    }
}
