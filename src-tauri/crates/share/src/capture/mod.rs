//! Writing a capture from one snapshot of the store, a row at a time.

mod setup;

use std::io::Write;

use chrono::Utc;
use rusqlite::{Connection, Params, types::ValueRef};
use scry_db::{
    Db,
    capture::{VERSION, fields::Kind, records::Record},
};
use scry_query::{Selection, lead_up};
use scry_redact::Redactor;
use serde_json::json;

use crate::{Error, Export, Exported};

struct Writer<'a> {
    db: &'a Connection,
    redactor: Redactor,
    conversation: bool,
    out: &'a mut dyn Write,
    lines: u64,
}

/// The selected calls with all that they refer to. Without `conversation`, turns keep only their figures.
pub fn write(
    db: &Db,
    selection: &Selection,
    Export { conversation, lead_up, .. }: Export,
    out: &mut dyn Write,
) -> Result<Exported, Error> {
    let redactor = scry_home::redactor(db.data())?;
    // Ending it also drops the temporary tables.
    let _snapshot = db.unchecked_transaction()?;
    let lead_up_calls = pick(db, selection, lead_up)?;
    let setup = setup::pick(db)?;
    let mut writer = Writer { db, redactor, conversation, out, lines: 0 };
    writer.line(json!({
        "type": "capture",
        "version": VERSION,
        "scry": env!("CARGO_PKG_VERSION"),
        "exportedAt": Utc::now(),
        "conversation": conversation,
    }))?;
    writer.rows(Record::Connection, "id IN picked_connections", [])?;
    let of_connections = "journal_id IN (SELECT journal_id FROM connections WHERE id IN picked_connections)";
    writer.rows(Record::Gap, of_connections, [])?;
    writer.rows(Record::Turn, "id IN picked_turns", [])?;
    let of_turns = "id IN (SELECT agent_id FROM steps WHERE turn_id IN picked_turns)";
    writer.rows(Record::Agent, of_turns, [])?;
    writer.rows(Record::Step, "id IN (SELECT id FROM steps WHERE turn_id IN picked_turns)", [])?;
    for frame in setup {
        writer.rows(Record::Frame, "id = ?", [frame])?;
    }
    let calls = writer.calls()? - lead_up_calls;
    let (since, until) = selection.filter.time_range();
    let output = "id IN (SELECT id FROM frames WHERE call_id IS NULL AND connection_id IN picked_connections
                         AND role NOT IN ('request', 'response') AND at >= ? AND at < ?)";
    writer.rows(Record::Frame, output, [since.unwrap_or(i64::MIN), until.unwrap_or(i64::MAX)])?;
    writer.rows(Record::ToolUse, "id IN (SELECT id FROM tool_uses WHERE turn_id IN picked_turns)", [])?;
    let findings = "connection_id IN picked_connections AND (call_id IS NULL OR call_id IN picked_calls
                    OR id IN (SELECT finding_id FROM call_findings WHERE call_id IN picked_calls))";
    writer.rows(Record::Finding, findings, [])?;
    let links = "(SELECT link.*, connection_id, rule, side, message FROM call_findings link
                  JOIN findings ON id = finding_id) it WHERE call_id IN picked_calls";
    writer.select(Record::CallFinding, links, [])?;
    writer.line(json!({"type": "end", "lines": writer.lines + 1}))?;
    let sql =
        "SELECT count(DISTINCT turn_id) FROM steps WHERE ? AND turn_id IN picked_turns AND text IS NOT NULL";
    let conversations = db.query_row(sql, [conversation], |row| row.get::<_, u32>(0))?.into();
    Ok(Exported { calls, lead_up_calls, conversations, ..Exported::default() })
}

/// Fills the three `picked_` tables. A connection or a turn without calls is picked if the filter holds of a call
/// with nothing but its facts, so that a server that never started is in a capture of that server.
/// `lead_up_calls` has those that the filter did not choose, and their number is returned.
fn pick(db: &Connection, selection: &Selection, with_lead_up: bool) -> rusqlite::Result<u64> {
    let matching = selection.matching();
    let fill = |table: &str, rows: String| {
        db.execute(&format!("CREATE TEMP TABLE {table} (picked INTEGER PRIMARY KEY)"), [])?;
        db.execute(&format!("INSERT OR IGNORE INTO {table} {rows}"), matching.params())
    };
    fill("picked_calls", format!("SELECT id FROM calls WHERE {}", matching.sql()))?;
    db.execute("CREATE TEMP TABLE lead_up_calls (picked INTEGER PRIMARY KEY)", [])?;
    if with_lead_up {
        db.execute(&format!("INSERT INTO lead_up_calls {}", lead_up::of_all("picked_calls")), [])?;
    }
    let added = db.execute("INSERT INTO picked_calls SELECT picked FROM lead_up_calls", [])?;
    let holders = [
        ("connections", "connection_id", "it.server, it.transport", "TRUE"),
        ("turns", "turn_id", "it.session_id", "shown"),
    ];
    for (table, link, facts, is_shown) in holders {
        // Of two columns with one name, the first is the one that the filter sees.
        let rows = format!(
            "SELECT {link} FROM calls WHERE id IN picked_calls AND {link} IS NOT NULL
             UNION ALL SELECT {link} FROM (
                SELECT 0 AS id, it.id AS {link}, it.started_at, it.project, it.client, {facts}, none.*
                FROM {table} it LEFT JOIN calls none ON none.{link} = it.id WHERE none.id IS NULL AND {is_shown}
             ) calls WHERE {}",
            matching.sql()
        );
        fill(&format!("picked_{table}"), rows)?;
    }
    Ok(added as u64)
}

impl Writer<'_> {
    /// Each call, and after it its frames.
    fn calls(&mut self) -> Result<u64, Error> {
        let mut picked = self.db.prepare("SELECT picked FROM picked_calls ORDER BY 1")?;
        let mut count = 0;
        for id in picked.query_map([], |row| row.get::<_, i64>(0))? {
            let id = id?;
            self.rows(Record::Call, "id = ?", [id])?;
            self.rows(Record::Frame, "call_id = ?", [id])?;
            count += 1;
        }
        Ok(count)
    }

    fn rows(&mut self, record: Record, condition: &str, values: impl Params) -> Result<(), Error> {
        self.select(record, &format!("{} it WHERE {condition} ORDER BY id", record.table()), values)
    }

    fn select(&mut self, record: Record, from: &str, values: impl Params) -> Result<(), Error> {
        let columns: Vec<_> = record.fields().iter().map(|field| field.sql).collect();
        let mut query = self.db.prepare_cached(&format!("SELECT {} FROM {from}", columns.join(", ")))?;
        let mut rows = query.query(values)?;
        while let Some(row) = rows.next()? {
            let mut line = format!(r#"{{"type":"{}""#, record.name());
            for (at, field) in record.fields().iter().enumerate() {
                let value = row.get_ref(at)?;
                let is_left_out = matches!(field.kind, Kind::Conversation) && !self.conversation;
                if value != ValueRef::Null && !is_left_out {
                    let json = field.kind.write(value, &self.redactor).map_err(rusqlite::Error::from)?;
                    line.extend([",\"", field.name, "\":", &json]);
                }
            }
            self.line(line + "}")?;
        }
        Ok(())
    }

    fn line(&mut self, line: impl std::fmt::Display) -> Result<(), Error> {
        self.lines += 1;
        writeln!(self.out, "{line}").map_err(Error::Output)
    }
}
