//! Counting a call's tokens from its stored reply: one that was cut, or that an earlier Scry stored or exported.

use std::sync::LazyLock;

use rusqlite::{Connection, OptionalExtension};
use scry_db::{body, columns, exchange};
use scry_wire::{CallId, Status, describe::Answer, tokens};

use crate::{Error, Writer};

/// These bound the time under the index lock.
const BATCH_CALLS: usize = 16_384;
const BATCH_BYTES: u64 = 64 << 20;
/// For a reply that is lost or damaged.
const BYTES_PER_TOKEN: u64 = 4;

/// The calls that have tokens. The index `calls_without_tokens` repeats this.
static COUNTED: LazyLock<String> = LazyLock::new(|| {
    format!("{} AND method IN ('{}')", columns::status_in(&Status::ANSWERS), tokens::METHODS.join("', '"))
});

/// Counts some of the calls that wait, the latest first, and says whether there were any. The caller holds the index
/// lock.
pub(crate) fn count_waiting(writer: &Writer) -> Result<bool, Error> {
    let sql = format!(
        "SELECT id FROM calls INDEXED BY calls_without_tokens WHERE result_tokens IS NULL AND {}
         ORDER BY id DESC LIMIT {BATCH_CALLS}",
        *COUNTED
    );
    let waiting: Vec<CallId> = columns::all(writer, &sql, [], |row| row.get(0))?;
    if !waiting.is_empty() {
        writer.shrinking(&mut waiting.len(), &mut |db, most| {
            let mut bytes = 0;
            for call in &waiting[..most] {
                bytes += if bytes < BATCH_BYTES { count(db, *call)? } else { break };
            }
            Ok(most)
        })?;
    }
    Ok(!waiting.is_empty())
}

/// Returns how much text it read.
pub(crate) fn count(db: &Connection, call: CallId) -> rusqlite::Result<u64> {
    let sql = format!(
        "UPDATE calls SET result_tokens = delivered_tokens WHERE id = ? AND delivered_tokens IS NOT NULL AND {}",
        *COUNTED
    );
    if db.prepare_cached(&sql)?.execute([call])? > 0 {
        return Ok(0);
    }
    let sql = format!(
        "SELECT coalesce(result_bytes, 0), (SELECT cut FROM frames WHERE call_id = calls.id AND role IN ({}) ORDER BY id DESC)
         FROM calls WHERE id = ? AND {}",
        exchange::ANSWERS,
        *COUNTED
    );
    let found: Option<(i64, Option<bool>)> =
        db.prepare_cached(&sql)?.query_row([call], |row| row.try_into()).optional()?;
    let Some((size, is_cut)) = found else { return Ok(0) };
    let reply = match exchange::last_frame(db, call, exchange::ANSWERS) {
        Err(error) if body::is_unreadable(&error) => None,
        reply => reply?,
    };
    let counted = match &reply {
        Some(start) if is_cut == Some(true) => Some(tokens::of_start(start, size as u64)),
        reply => reply.as_deref().and_then(Answer::of).as_ref().map(tokens::of_answer),
    };
    let counted = counted.unwrap_or(size as u64 / BYTES_PER_TOKEN) as i64;
    db.prepare_cached("UPDATE calls SET result_tokens = ? WHERE id = ?")?.execute([counted, call])?;
    Ok(reply.map_or(0, |reply| reply.len() as u64))
}
