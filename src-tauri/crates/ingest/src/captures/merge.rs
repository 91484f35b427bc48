//! Adding a capture's line to the store. What this store recorded itself is never overwritten.

use rusqlite::{Connection, OptionalExtension, Params, ToSql, params};
use scry_db::{
    calls::{CallRow, Group},
    capture::{
        fields::{self, word},
        lines::Line,
        records::Record,
    },
    columns::time,
};
use scry_journal::Moment;
use scry_redact::{Lines, Redactor};
use scry_wire::{Direction, Link, Message, Role, describe::Request};

use super::Imported;
use crate::{
    Error,
    calls::{
        edits,
        frames::{self, FrameInfo},
        joins,
        matching::Changed,
        servers, timeouts, tokens,
    },
};

/// Each with the column of its time.
const CALLS: (&str, &str) = ("calls", "started_at");
const FRAMES: (&str, &str) = ("frames", "at");

/// What the lines so far mean for the next one.
#[derive(Default)]
pub(super) struct MergeState {
    /// The call that the next frames are stored with. `None` if it is this store's own, which has them.
    call: Option<i64>,
    has_new_frames: bool,
    /// Its line gave no tokens.
    is_uncounted: bool,
    log: Lines,
}

pub(super) struct Merge<'a> {
    pub db: &'a Connection,
    pub redactor: &'a Redactor,
    pub state: &'a mut MergeState,
    pub imported: &'a mut Imported,
}

impl Merge<'_> {
    pub fn add(&mut self, mut line: Line) -> Result<(), Error> {
        line.redact(self.redactor);
        let (connection, turn) = (self.connection(line.text("connection"))?, self.turn(line.text("turn"))?);
        match line.record {
            Record::Connection => {
                // Nothing here will ever learn how it ended, unless a later capture tells.
                if line.text("state") == Some("running") {
                    line.set("state", "captured".to_owned());
                }
                self.imported.connections += u64::from(self.connection(line.text("key"))?.is_none());
                let columns = line.record.fields().iter().map(|field| field.sql);
                self.insert(&line, &[], &format!("{} WHERE state = 'captured'", replace(columns)))?;
                servers::list(self.db, line.text("server").unwrap_or_default())?;
            }
            Record::Gap => self.insert(&line, &[("dismissed", &true)], "NOTHING")?,
            Record::Turn => {
                self.imported.turns += u64::from(self.turn(line.text("key"))?.is_none());
                let grow = ", ended_at = max(ended_at, excluded.ended_at), shown = shown OR excluded.shown";
                self.insert(&line, &[], &(fill(["prompt", "model", "shortfall"]) + grow))?;
            }
            Record::Agent => {
                self.insert(&line, &[], &fill(["type", "description", "parent_id", "spawned_by"]))?;
            }
            Record::Step => self.insert(&line, &[("turn_id", &turn)], &fill(["text"]))?,
            Record::Call => self.add_call(&line, connection, turn)?,
            Record::Frame => self.add_frame(&line, connection)?,
            Record::ToolUse => {
                let call =
                    line.number("call").map(|id| self.call(&line, id, connection, turn)).transpose()?;
                let end = ", status = iif(status = 'pending', excluded.status, status)";
                self.insert(
                    &line,
                    &[("turn_id", &turn), ("call_id", &call.flatten()), ("transcript_id", &0)],
                    &format!(
                        "{}{end}, call_id = coalesce(excluded.call_id, call_id) WHERE transcript_id = 0",
                        fill(["ended_at", "error", "preview"])
                    ),
                )?;
            }
            Record::Finding | Record::CallFinding => self.add_finding(&line, connection)?,
        }
        Ok(())
    }

    /// Makes the latest call searchable, counts its tokens if need be, and finds it in the transcripts.
    pub fn index_words(&mut self) -> Result<(), Error> {
        match (self.state.call, std::mem::take(&mut self.state.has_new_frames)) {
            (Some(call), true) => {
                if self.state.is_uncounted {
                    tokens::count(self.db, call)?;
                }
                crate::search::rewrite(self.db, call)?;
                let (mut changed, row) = (Changed::default(), CallRow::load(self.db, call)?);
                row.kept.map_or(Ok(()), |kept| edits::link_parts(self.db, kept))?;
                changed.add_call(&row);
                changed.settle(self.db)
            }
            _ => Ok(()),
        }
    }

    fn add_call(&mut self, line: &Line, connection: Option<i64>, turn: Option<i64>) -> Result<(), Error> {
        self.index_words()?;
        self.state.is_uncounted = line.number("resultTokens").is_none();
        let (origin, started) = (line.number("id").unwrap_or_default(), line.number("startedAt").map(time));
        self.imported.first_at = self.imported.first_at.into_iter().chain(started).min();
        self.imported.last_at = self.imported.last_at.max(started);
        let known = self.call(line, origin, connection, turn)?;
        let links: [(_, &dyn ToSql); 4] =
            [("id", &known), ("origin_id", &origin), ("connection_id", &connection), ("turn_id", &turn)];
        let Some(id) = known else {
            self.insert(line, &links, "NOTHING")?;
            let (id, server) = (self.db.last_insert_rowid(), line.text("server").unwrap_or_default());
            servers::list(self.db, server)?;
            if let (Some(tool_use), Some(_)) = (line.text("toolUseId"), connection) {
                joins::of_wire_call(self.db, id, tool_use)?;
            }
            self.imported.calls += 1;
            self.state.call = Some(id);
            return Ok(());
        };
        self.imported.known_calls += 1;
        let sql = "SELECT id FROM calls WHERE id = ? AND origin_id IS NOT NULL AND connection_id IS ?";
        self.state.call = self.id(sql, params![id, connection])?;
        if self.state.call.is_some() {
            // This capture may be later than the one that the call came from.
            let ended = replace(Group::Outcome.columns())
                + " WHERE status = 'pending' AND excluded.status != 'pending'";
            self.insert(line, &links, &ended)?;
            self.insert(
                line,
                &links,
                &(fill(Group::Attribution.columns()) + " WHERE turn_id IS NULL OR agent IS NULL"),
            )?;
        }
        Ok(())
    }

    fn add_frame(&mut self, line: &Line, connection: Option<i64>) -> Result<(), Error> {
        let call = match (line.number("call"), self.state.call) {
            (Some(_), None) => return Ok(()),
            (named, call) => named.and(call),
        };
        let known = match connection {
            Some(_) => self.recorded(FRAMES, connection, line.number("id"), line.number("at"))?,
            None => self.id(
                "SELECT id FROM frames WHERE call_id = ? AND role = ?",
                params![call, line.value("role")],
            )?,
        };
        if let Some(known) = known {
            // An earlier capture may have brought it without its call, as a handshake or a definition.
            let sql = "UPDATE frames SET call_id = ?1 WHERE id = ?2 AND call_id IS NULL AND ?1 IS NOT NULL";
            self.state.has_new_frames |= self.db.prepare_cached(sql)?.execute(params![call, known])? > 0;
            return Ok(());
        }
        let (sent, role) = (line.text("text").unwrap_or_default(), line.text("role").and_then(word));
        let role = role.unwrap_or(Role::Noise);
        let text = match role {
            Role::Stderr | Role::Noise => self.redactor.line(&mut self.state.log, sent).into_owned(),
            _ => fields::frame(sent, self.redactor),
        };
        let direction = line.text("direction").and_then(word).unwrap_or(Direction::ServerToClient);
        let at = Moment { wall_us: line.number("at").unwrap_or_default(), mono_ns: 0 };
        let mut seen = FrameInfo::new(direction, at, line.number("size").unwrap_or_default() as u64);
        (seen.cut, seen.batched) = (line.number("cut") == Some(1), line.number("batched") == Some(1));
        frames::store(self.db, connection, Link { call, role }, seen, &text)?;
        let sql = "UPDATE frames SET origin_id = ? WHERE id = ?";
        self.db.prepare_cached(sql)?.execute(params![line.value("id"), self.db.last_insert_rowid()])?;
        self.state.has_new_frames |= call.is_some();
        if let (Role::Cancel, Some(call)) = (role, call) {
            timeouts::take_from_cancellation(self.db, call, sent)?;
        }
        // The preview is cut short, so a rule that matches the request may miss it.
        if role == Role::Request
            && text != sent
            && let Some(request) = Message::parse(&text).as_ref().and_then(Request::of)
        {
            let sql = "UPDATE calls SET preview = ?, fingerprint = ? WHERE id = ?";
            self.db.prepare_cached(sql)?.execute(params![
                request.preview(),
                request.fingerprint() as i64,
                call
            ])?;
        }
        Ok(())
    }

    fn add_finding(&self, line: &Line, connection: Option<i64>) -> rusqlite::Result<()> {
        let call = self.recorded(CALLS, connection, line.number("call"), None)?;
        // No frame has the id 0, and readers take a missing one as deleted.
        let frame = self.recorded(FRAMES, connection, line.number("frame"), None)?.unwrap_or(0);
        if line.record == Record::Finding {
            let later = replace(["count", "last_at", "call_id", "frame_id"])
                + " WHERE excluded.count > count OR (excluded.count = count AND frame_id = 0)";
            let links: [(_, &dyn ToSql); 3] =
                [("connection_id", &connection), ("call_id", &call), ("frame_id", &frame)];
            return self.insert(line, &links, &later);
        }
        let sql = "INSERT OR IGNORE INTO call_findings SELECT ?, id, ? FROM findings
                   WHERE connection_id = ? AND rule = ? AND side = ? AND message = ?";
        let values =
            params![call, frame, connection, line.value("rule"), line.value("side"), line.value("message")];
        self.db.prepare_cached(sql)?.execute(values).map(drop)
    }

    fn connection(&self, key: Option<&str>) -> rusqlite::Result<Option<i64>> {
        self.id("SELECT id FROM connections WHERE journal_id = ?", [key])
    }

    fn turn(&self, key: Option<&str>) -> rusqlite::Result<Option<i64>> {
        self.id("SELECT id FROM turns WHERE key = ?", [key])
    }

    /// A transcript's call is known by its tool use, which a relay may have seen too.
    fn call(
        &self,
        line: &Line,
        origin: i64,
        connection: Option<i64>,
        turn: Option<i64>,
    ) -> rusqlite::Result<Option<i64>> {
        match connection {
            Some(_) => {
                let started = (line.record == Record::Call).then(|| line.number("startedAt")).flatten();
                self.recorded(CALLS, connection, Some(origin), started)
            }
            None => self.id(
                "SELECT id FROM calls WHERE turn_id = ? AND tool_use_id = ?",
                params![turn, line.value("toolUseId")],
            ),
        }
    }

    /// The call or frame that had the id `origin` where it was recorded, which may be here.
    ///
    /// A store that was cleared while its connection ran gives an id twice, and so did older ones after a deletion. Then
    /// the time `at` tells the two apart, and a line that only refers to one means the later.
    fn recorded(
        &self,
        (table, time): (&str, &str),
        connection: Option<i64>,
        origin: Option<i64>,
        at: Option<i64>,
    ) -> rusqlite::Result<Option<i64>> {
        let sql = format!(
            "SELECT id FROM (SELECT id, {time} AS at FROM {table} WHERE connection_id = ?1 AND origin_id = ?2
             UNION ALL SELECT id, {time} FROM {table} WHERE id = ?2 AND connection_id = ?1 AND origin_id IS NULL)
             WHERE ?3 IS NULL OR max(at, 0) = ?3 ORDER BY at DESC"
        );
        self.id(&sql, [connection, origin, at])
    }

    fn id(&self, sql: &str, values: impl Params) -> rusqlite::Result<Option<i64>> {
        self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()
    }

    /// Stores the line's columns and `links`. `otherwise` follows `ON CONFLICT DO`.
    fn insert(&self, line: &Line, links: &[(&str, &dyn ToSql)], otherwise: &str) -> rusqlite::Result<()> {
        let own = line.record.fields().iter().zip(&line.values).filter(|(field, _)| field.is_column);
        let (columns, values): (Vec<_>, Vec<_>) =
            own.map(|(field, value)| (field.sql, value as &dyn ToSql)).chain(links.iter().copied()).unzip();
        let sql = format!(
            "INSERT INTO {} ({}) VALUES ({}) ON CONFLICT DO {otherwise}",
            line.record.table(),
            columns.join(", "),
            vec!["?"; columns.len()].join(", ")
        );
        self.db.prepare_cached(&sql)?.execute(values.as_slice()).map(drop)
    }
}

fn replace<'a>(columns: impl IntoIterator<Item = &'a str>) -> String {
    let sets = columns.into_iter().map(|column| format!("{column} = excluded.{column}"));
    format!("UPDATE SET {}", Vec::from_iter(sets).join(", "))
}

/// Sets those of the columns that are null.
fn fill<'a>(columns: impl IntoIterator<Item = &'a str>) -> String {
    let sets = columns.into_iter().map(|column| format!("{column} = coalesce({column}, excluded.{column})"));
    format!("UPDATE SET {}", Vec::from_iter(sets).join(", "))
}
