//! Masking one stored row as the indexer would have, had it known today's rules.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{
    Connection, OptionalExtension, params,
    types::{FromSql, Value},
};
use scry_checks::{Report, drift};
use scry_db::{
    body::{self, Body, FRAME_TEXT},
    capture::fields,
    columns,
};
use scry_redact::{Lines, Redactor};
use scry_wire::{
    CallId, Message,
    describe::{Answer, Request},
    json::Object,
};

use super::{
    originals::{self, Cell},
    tables::{Kind, Shape, Table},
};

/// The streams that are in the middle of a secret of several lines, by connection and role.
pub(super) type Logs = BTreeMap<String, Lines>;

pub(super) struct Masker<'a> {
    pub db: &'a Connection,
    pub redactor: &'a Redactor,
    /// Whether to start from the originals, so that what no rule hides any more comes back.
    pub restores: bool,
    pub logs: Logs,
    /// Those whose words have changed.
    pub changed_calls: BTreeSet<CallId>,
}

/// The listed columns of a row, on their way to being masked.
struct Row<'a> {
    table: &'a Table,
    id: i64,
    values: Vec<Value>,
    /// How much text has been read.
    bytes: usize,
    was_masked: bool,
}

impl Row<'_> {
    fn value(&mut self, column: &str) -> &mut Value {
        let at = self.table.columns.iter().position(|(name, _)| *name == column);
        &mut self.values[at.expect("the column is listed")]
    }

    fn number(&mut self, column: &str) -> Option<i64> {
        i64::column_result((&*self.value(column)).into()).ok()
    }

    /// `None` also for a body that is damaged, which no reader can show either.
    fn text(&mut self, column: &str) -> Option<String> {
        let Body(text) = Body::<String>::column_result((&*self.value(column)).into()).ok()?;
        self.bytes += text.len();
        Some(text)
    }

    /// Compressed if the column's value was.
    fn set_text(&mut self, column: &str, text: String) {
        let value = self.value(column);
        let compressed = matches!(value, Value::Blob(_)).then(|| body::compress(&text)).flatten();
        *value = compressed.map_or(Value::Text(text), Value::Blob);
    }

    fn mask(&mut self, column: &str, mask: impl FnOnce(&str) -> Option<String>) {
        let Some(text) = self.text(column) else { return };
        if let Some(masked) = mask(&text).filter(|masked| *masked != text) {
            self.set_text(column, masked);
        }
    }
}

impl Masker<'_> {
    /// Masks the table's first row after `last`. Gives its id and how much text it has.
    pub fn mask_next(&mut self, table: &'static Table, last: i64) -> rusqlite::Result<Option<(i64, usize)>> {
        let names: Vec<_> = table.columns.iter().map(|(name, _)| *name).collect();
        let sql = format!(
            "SELECT rowid, {} FROM {} WHERE rowid > ? ORDER BY rowid LIMIT 1",
            names.join(", "),
            table.name
        );
        let read = |row: &rusqlite::Row| {
            Ok((row.get(0)?, (1..=names.len()).map(|at| row.get(at)).collect::<Result<Vec<Value>, _>>()?))
        };
        let Some((id, stored)) = self.db.prepare_cached(&sql)?.query_row([last], read).optional()? else {
            return Ok(None);
        };
        let kept = originals::of_row(self.db, table.name, id)?;
        let originals = Vec::from_iter(names.iter().zip(&stored).map(|(name, stored)| {
            let kept = kept.iter().find(|kept| kept.column == *name && kept.is_behind(stored));
            kept.map_or(stored, |kept| &kept.value)
        }));
        let values =
            if self.restores { originals.iter().copied().cloned().collect() } else { stored.clone() };
        let mut row = Row { table, id, values, bytes: 0, was_masked: !kept.is_empty() };
        self.mask(&mut row)?;
        if row.values != stored {
            self.note_calls(&mut row)?;
            for (at, masked) in
                row.values.into_iter().enumerate().filter(|(at, masked)| *masked != stored[*at])
            {
                self.store(Cell { table: table.name, row: id, column: names[at] }, masked, originals[at])?;
            }
        }
        Ok(Some((id, row.bytes)))
    }

    fn store(&self, cell: Cell, mut masked: Value, original: &Value) -> rusqlite::Result<()> {
        let sql = format!("UPDATE OR IGNORE {} SET {} = ? WHERE rowid = ?", cell.table, cell.column);
        let mut update = self.db.prepare_cached(&sql)?;
        if update.execute(params![masked, cell.row])? == 0 {
            // Two rows that must differ have become alike.
            let Value::Text(text) = &mut masked else { return Ok(()) };
            *text += &format!(" ({})", cell.row);
            update.execute(params![masked, cell.row])?;
        }
        if masked == *original { cell.forget(self.db) } else { cell.keep(self.db, original, &masked) }
    }

    fn note_calls(&mut self, row: &mut Row) -> rusqlite::Result<()> {
        match row.table.shape {
            Shape::Frame => self.changed_calls.extend(row.number("call_id")),
            Shape::Call => self.changed_calls.extend([row.id]),
            _ if row.table.name == "results" => {
                let sql = "SELECT call_id FROM frames WHERE result_id = ? AND call_id IS NOT NULL";
                self.changed_calls.extend(columns::all(self.db, sql, [row.id], |row| row.get::<_, i64>(0))?);
            }
            _ => {}
        }
        Ok(())
    }

    fn mask(&mut self, row: &mut Row) -> rusqlite::Result<()> {
        match row.table.shape {
            Shape::Frame => self.mask_frame(row),
            Shape::Call => self.summarise_call(row)?,
            Shape::Plain | Shape::Definition => {}
        }
        let body = (row.table.shape == Shape::Definition).then(|| row.value("body").clone());
        for (column, kind) in row.table.columns.iter().filter(|(_, kind)| *kind != Kind::Part) {
            row.mask(column, |text| self.masked(*kind, text));
        }
        // Otherwise the next list would count as a change.
        if body.is_some_and(|body| body != *row.value("body"))
            && let Some(body) = row.text("body")
        {
            let is_list = row.text("part").is_some_and(|part| part == "tools");
            let digest = if is_list { drift::tools_digest(&body) } else { drift::text_digest(&body) };
            *row.value("digest") = Value::Integer(digest as i64);
        }
        Ok(())
    }

    fn masked(&self, kind: Kind, text: &str) -> Option<String> {
        let redactor = self.redactor;
        match kind {
            Kind::Text => Some(redactor.damaged(text).into_owned()),
            Kind::Command => Some(fields::Kind::Command.redact(text.to_owned(), redactor)),
            Kind::Progress => Some(fields::Kind::Progress.redact(text.to_owned(), redactor)),
            Kind::Report => masked_report(text, redactor),
            Kind::Result => {
                let frame = format!(r#"{{"jsonrpc":"2.0","id":0,"result":{text}}}"#);
                let masked = redactor.frame(&frame);
                let result = Object::parse(&masked).and_then(|frame| frame.get("result"));
                Some(
                    result.map_or_else(|| redactor.damaged(text), |result| result.text().into()).into_owned(),
                )
            }
            Kind::Frame => Some(redactor.frame(text).into_owned()),
            Kind::Part => None,
        }
    }

    fn mask_frame(&mut self, row: &mut Row) {
        let (role, redactor) = (row.text("role").unwrap_or_default(), self.redactor);
        if let Some(at) = row.number("result_at") {
            return mask_around_result(row, at as usize, redactor);
        }
        if !matches!(role.as_str(), "stderr" | "noise") {
            return row.mask("own", |text| Some(redactor.frame(text).into_owned()));
        }
        let stream = format!("{} {role}", row.number("connection_id").unwrap_or_default());
        let mut lines = self.logs.remove(&stream).unwrap_or_default();
        row.mask("own", |text| Some(redactor.line(&mut lines, text).into_owned()));
        if lines != Lines::default() {
            self.logs.insert(stream, lines);
        }
    }

    /// A call's summaries are cut short, so a rule may miss in them what it finds in the frames.
    fn summarise_call(&self, row: &mut Row) -> rusqlite::Result<()> {
        let sql = "SELECT id, role = 'request' FROM frames WHERE call_id = ? AND role IN ('request', 'response', 'late', 'delivered')
                   AND (role != 'delivered' OR (SELECT intervention = 'answered' AND status != 'lost' FROM calls WHERE id = call_id))
                   AND (? OR EXISTS (SELECT 1 FROM originals WHERE table_name = 'frames' AND row_id = frames.id)
                     OR EXISTS (SELECT 1 FROM originals WHERE table_name = 'results' AND row_id = result_id))
                   ORDER BY id";
        let masked: Vec<(i64, bool)> =
            columns::all(self.db, sql, (row.id, row.was_masked), |row| row.try_into())?;
        if row.number("cut") == Some(1) {
            row.mask("preview", |text| self.masked(Kind::Text, text));
        }
        for (frame, is_request) in masked {
            let mut find =
                self.db.prepare_cached(&format!("SELECT {FRAME_TEXT} FROM frames WHERE id = ?"))?;
            let text = match find.query_row([frame], |row| row.get::<_, Body<String>>(0)) {
                Err(error) if body::is_unreadable(&error) => continue,
                text => text?.0,
            };
            if !is_request {
                row.mask("error_message", |_| Answer::of(&text)?.error_message());
            } else if let Some(request) = Message::parse(&text).as_ref().and_then(Request::of) {
                row.mask("method", |_| Some(request.method.clone()));
                row.mask("tool", |_| request.tool.clone());
                row.mask("target", |_| request.target.clone());
                row.mask("preview", |_| Some(request.preview()));
                row.mask("argument_types", |types| renamed(types, &request));
                *row.value("fingerprint") = Value::Integer(request.fingerprint() as i64);
            }
        }
        Ok(())
    }
}

/// Argument types under the names that the arguments have now.
fn renamed(types: &str, request: &Request) -> Option<String> {
    let types = Object::parse(types)?;
    let members = request.arguments.iter().zip(types.members());
    let members =
        members.map(|((name, _), (_, kind))| format!("{}:{}", serde_json::json!(name), kind.text()));
    Some(format!("{{{}}}", Vec::from_iter(members).join(",")))
}

/// The rest of a frame whose result is in `results`.
fn mask_around_result(row: &mut Row, at: usize, redactor: &Redactor) {
    const STAND_IN: &str = "{}";
    let Some(mut frame) = row.text("own") else { return };
    frame.insert_str(frame.floor_char_boundary(at), STAND_IN);
    let masked = redactor.frame(&frame);
    if masked != frame
        && let Some(result) = Object::parse(&masked).and_then(|frame| frame.get("result"))
    {
        let at = result.text().as_ptr().addr() - masked.as_ptr().addr();
        row.set_text("own", [&masked[..at], &masked[at + result.text().len()..]].concat());
        *row.value("result_at") = Value::Integer(at as i64);
    }
}

/// `None` if nothing in it changes.
fn masked_report(text: &str, redactor: &Redactor) -> Option<String> {
    let stored: Report = serde_json::from_str(text).ok()?;
    let mut report = stored.clone();
    let of_findings = report.findings.iter_mut().flat_map(|finding| {
        [&mut finding.message, &mut finding.server].into_iter().chain(finding.frame.as_mut())
    });
    for text in of_findings.chain(report.server.as_mut()) {
        *text = fields::frame(text, redactor);
    }
    serde_json::to_string(&report).ok().filter(|_| report != stored)
}
