//! Cutting large arguments and results short, which makes room and loses no call.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{
    body::{self, Body},
    columns,
};

use crate::{
    Error, Writer,
    calls::frames::without_last_word,
    deletion::{UNPROTECTED, erasure},
    search,
};

/// As stored. What is kept of a payload is smaller, so none is cut twice.
const LARGE_BYTES: u32 = 40_000;
pub const KEPT_BYTES: usize = 32 << 10;
const BATCH_PAYLOADS: usize = 64;

#[derive(Clone, Copy)]
enum Payload {
    Frame(i64),
    /// Several calls may share it.
    Result(i64),
}

/// Cuts the oldest large payloads that take up `bytes`, or all there are. Returns the calls that they belong to.
pub(super) fn cut_oldest(writer: &mut Writer, bytes: u64) -> Result<BTreeSet<i64>, Error> {
    let (payloads, mut calls) = (oldest_large(writer, bytes)?, BTreeSet::new());
    for payloads in payloads.chunks(BATCH_PAYLOADS) {
        writer.in_batches(BATCH_PAYLOADS, |db, most| {
            let mut done = 0;
            for payload in payloads {
                let changed = if done < most { cut(db, *payload)? } else { break };
                done += usize::from(!changed.is_empty());
                calls.extend(changed);
            }
            Ok(done)
        })?;
    }
    Ok(calls)
}

fn oldest_large(db: &Connection, bytes: u64) -> rusqlite::Result<Vec<Payload>> {
    let sql = format!(
        "WITH protected AS MATERIALIZED (SELECT id FROM calls WHERE NOT ({UNPROTECTED}))
         SELECT id, FALSE, octet_length(own), at FROM frames
         WHERE octet_length(own) > {LARGE_BYTES} AND result_id IS NULL AND call_id IS NOT NULL AND call_id NOT IN protected
         UNION ALL SELECT id, TRUE, octet_length(body), (SELECT max(at) FROM frames WHERE result_id = results.id)
         FROM results WHERE octet_length(body) > {LARGE_BYTES}
            AND NOT EXISTS (SELECT 1 FROM frames WHERE result_id = results.id AND call_id IN protected)
         ORDER BY 4"
    );
    let large = columns::all(db, &sql, [], |row| {
        let (id, is_result, stored, _): (_, _, u32, Option<i64>) = row.try_into()?;
        Ok((if is_result { Payload::Result(id) } else { Payload::Frame(id) }, u64::from(stored)))
    })?;
    let within = large.into_iter().scan(0, |taken, (payload, stored)| {
        let is_needed = *taken <= bytes;
        *taken += stored;
        is_needed.then_some(payload)
    });
    Ok(within.collect())
}

/// Returns the calls that have changed: none if the payload has been cut or deleted already.
fn cut(db: &Connection, payload: Payload) -> rusqlite::Result<Vec<i64>> {
    let (table, column, id, link) = match payload {
        Payload::Frame(id) => ("frames", "own", id, "id"),
        Payload::Result(id) => ("results", "body", id, "result_id"),
    };
    let sql = format!("SELECT {column} FROM {table} WHERE id = ? AND octet_length({column}) > {LARGE_BYTES}");
    let Some(Body::<String>(text)) = db.prepare_cached(&sql)?.query_row([id], |row| row.get(0)).optional()?
    else {
        return Ok(Vec::new());
    };
    let head = without_last_word(&text[..text.floor_char_boundary(KEPT_BYTES)]);
    db.prepare_cached(&format!("UPDATE {table} SET {column} = ? WHERE id = ?"))?
        .execute(params![Body(head), id])?;
    if let Payload::Result(id) = payload {
        body::end_frames_with_result(db, id)?;
    }
    let sql =
        format!("UPDATE frames SET cut = TRUE WHERE {link} = ? AND call_id IS NOT NULL RETURNING call_id");
    let calls: Vec<i64> = columns::all(db, &sql, [id], |row| row.get(0))?;
    for call in &calls {
        db.prepare_cached("UPDATE calls SET cut = TRUE WHERE id = ?")?.execute([call])?;
        search::rewrite(db, *call)?;
    }
    erasure::owe(db)?;
    Ok(calls)
}
