//! What a repair of `traces.db` needs beyond [`scry_store::damage`]: making the rows that are left agree, and saying
//! what was lost.

use chrono::Utc;
use rusqlite::{Connection, types::FromSql};
use scry_db::{SCHEMA, body::Body};
use scry_home::DataDir;
use scry_store::damage::{self, Repair};

use crate::{Error, blocks, journals::Gap, search};

/// The columns that hold a [`Body`].
const BODIES: [(&str, &str); 3] = [("frames", "own"), ("results", "body"), ("definitions", "body")];

/// What the rows of a table are to the user. The other tables are made again from these, or from transcripts.
const WORDS: &[(&str, &str)] = &[
    ("frames", "messages and lines of stderr"),
    ("connections", "commands and exit codes of connections"),
    ("turns", "prompts of turns"),
    ("steps", "steps of turns"),
    ("tool_uses", "steps of turns"),
    ("agents", "names of sub-agents"),
    ("findings", "findings"),
    ("call_findings", "findings"),
    ("probes", "reports of checks"),
    ("definitions", "tool definitions"),
    ("gaps", "notes of missed traffic"),
    ("originals", "text that a later redaction rule hid"),
    ("unsent_calls", "spans that waited for the collector"),
    ("unsent_turns", "spans that waited for the collector"),
];

/// Checks the file, and rebuilds it if it is damaged. The caller holds the index lock.
pub(crate) fn run(data: &DataDir) -> Result<(), Error> {
    let values_are_sound = |db: &Connection| {
        blocks::verify(db)?;
        Ok(unreadable_bodies(db)?.is_empty())
    };
    Ok(damage::repair(&data.traces_db(), &SCHEMA, values_are_sound, mend)?)
}

/// Each as its table and its id.
fn unreadable_bodies(db: &Connection) -> rusqlite::Result<Vec<(&'static str, i64)>> {
    let mut unreadable = Vec::new();
    for (table, column) in BODIES {
        let mut query = db.prepare(&format!("SELECT id, {column} FROM {table}"))?;
        let mut rows = query.raw_query();
        while let Some(row) = rows.next()? {
            if Body::<String>::column_result(row.get_ref(1)?).is_err() {
                unreadable.push((table, row.get(0)?));
            }
        }
    }
    Ok(unreadable)
}

fn mend(db: &Connection, mut repair: Repair) -> rusqlite::Result<()> {
    for (table, id) in unreadable_bodies(db)? {
        db.execute(&format!("DELETE FROM {table} WHERE id = ?"), [id])?;
        repair.incomplete.insert(table.to_owned());
    }
    let sql = "SELECT count(DISTINCT call_id) FROM frames WHERE call_id IS NOT NULL AND call_id NOT IN (SELECT id FROM calls)";
    let lost: u32 = db.query_row(sql, [], |row| row.get(0))?;
    db.execute_batch(include_str!("mend.sql"))?;
    let partial = db.execute(
        "UPDATE calls SET cut = TRUE WHERE NOT cut AND (
            NOT EXISTS (SELECT 1 FROM frames WHERE call_id = calls.id AND role = 'request')
            OR result_bytes IS NOT NULL
                AND NOT EXISTS (SELECT 1 FROM frames WHERE call_id = calls.id AND role IN ('response', 'late', 'delivered')))",
        [],
    )?;
    search::start_over(db)?;

    let mut losses = Vec::new();
    if lost > 0 || repair.incomplete.contains("calls") {
        losses.push(format!(
            "Calls lost: {}{lost}.",
            if repair.incomplete.contains("frames") { "at least " } else { "" }
        ));
    }
    if partial > 0 {
        losses.push(format!("Calls that lost their arguments or result: {partial}."));
    }
    let (at, cause) = (Utc::now().timestamp_micros(), repair.report("the database", losses, WORDS));
    Gap { journal_id: "", server: None, since: at, until: Some(at), cause: &cause }.save(db)
}
