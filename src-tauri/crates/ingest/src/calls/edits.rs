//! What follows in the store from a rule's having touched a call.

use rusqlite::Connection;
use scry_db::{calls::CallRow, edit::BY_SERVER};

/// For a row that has just been written.
pub(crate) fn settle(db: &Connection, row: &CallRow) -> rusqlite::Result<()> {
    if row.intervention.is_some() {
        withdraw_findings(db, row.id)?;
    }
    row.kept.map_or(Ok(()), |kept| link_parts(db, kept))
}

/// Either may be stored first: across a restart they are in two journals, and they may be in two captures.
pub(crate) fn link_parts(db: &Connection, kept: i64) -> rusqlite::Result<()> {
    let sql = format!(
        "UPDATE calls SET continues = capped.id FROM (
            SELECT max(id) AS id FROM calls WHERE kept = ?1 AND ({BY_SERVER} OR intervention = 'delayed')
         ) capped WHERE kept = ?1 AND intervention = 'answered' AND continues IS NULL AND capped.id IS NOT NULL"
    );
    db.prepare_cached(&sql)?.execute([kept]).map(drop)
}

/// A request is checked as it passes, before the journal says that Scry has answered it.
fn withdraw_findings(db: &Connection, call: i64) -> rusqlite::Result<()> {
    const OWN: &str = "id IN (SELECT finding_id FROM call_findings WHERE call_id = ?1)";
    const OTHERS: &str = "FROM call_findings WHERE finding_id = findings.id AND call_id != ?1";
    if !db.prepare_cached("SELECT 1 FROM call_findings WHERE call_id = ?")?.exists([call])? {
        return Ok(());
    }
    for sql in [
        format!("DELETE FROM findings WHERE {OWN} AND (count <= 1 OR NOT EXISTS (SELECT 1 {OTHERS}))"),
        format!("UPDATE findings SET count = count - 1 WHERE {OWN}"),
        format!(
            "UPDATE findings SET (call_id, frame_id) = (SELECT max(call_id), frame_id {OTHERS}) WHERE {OWN} AND call_id = ?1"
        ),
        "DELETE FROM call_findings WHERE call_id = ?1".to_owned(),
    ] {
        db.prepare_cached(&sql)?.execute([call])?;
    }
    Ok(())
}
