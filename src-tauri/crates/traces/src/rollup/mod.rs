//! A packed copy of what charts, counts and pages need of each call, which reads a hundred times as fast as rows do.
//!
//! Calls are packed in blocks by id. Their names become numbers in [`labels`], and [`packing`] stores each column
//! in as few bytes as it needs. Nothing is summed or sampled, so a [`Scan`] gives exactly what the rows would, for
//! any time zone and range. Triggers drop the block of a call that changes, and [`seal`] packs it again.

mod hits;
mod labels;
mod packing;
mod plan;
mod scan;

use std::{collections::HashSet, ops::RangeInclusive};

use rusqlite::{Connection, Row, TransactionBehavior, params};

use crate::{Error, columns};
pub(crate) use labels::{Legend, Subject};
use labels::{Numbering, TABLES};
pub(crate) use scan::Scan;

/// The triggers repeat this.
const BLOCK_BITS: u32 = 10;
/// Bounds the time under the index lock.
const BLOCKS_PER_BATCH: usize = 128;

/// One call. `caller`, `subject` and `outcome` are places in a [`Legend`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Point {
    pub id: i64,
    pub at: i64,
    /// Negative if the call has none.
    pub duration: i64,
    pub caller: usize,
    pub subject: usize,
    pub outcome: usize,
}

impl Point {
    /// What [`Self::read`] needs of `calls`.
    fn columns() -> String {
        let labels = TABLES.iter().flat_map(|table| table.columns).map(|(of_call, _)| *of_call);
        format!("id, started_at, coalesce(duration_us, -1), {}", labels.collect::<Vec<_>>().join(", "))
    }

    fn read(row: &Row, numbering: &mut Numbering) -> rusqlite::Result<Self> {
        let [caller, subject, outcome] = numbering.of(row, 3)?;
        Ok(Self { id: row.get(0)?, at: row.get(1)?, duration: row.get(2)?, caller, subject, outcome })
    }
}

fn ids_of(block: i64) -> RangeInclusive<i64> {
    block << BLOCK_BITS..=((block + 1) << BLOCK_BITS) - 1
}

/// How many blocks have had all their ids handed out.
fn full_blocks(db: &Connection) -> rusqlite::Result<i64> {
    let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'calls'), 0) + 1";
    db.prepare_cached(sql)?.query_row([], |row| Ok(row.get::<_, i64>(0)? >> BLOCK_BITS))
}

/// Packs some of the blocks that are missing, the latest first, and says whether more are.
pub(crate) fn seal(db: &mut Connection) -> Result<bool, Error> {
    let stored: HashSet<i64> = HashSet::from_iter(columns::all(
        db,
        "SELECT number FROM blocks INDEXED BY blocks_listed",
        [],
        |row| row.get(0),
    )?);
    let missing: Vec<i64> = (0..full_blocks(db)?).rev().filter(|number| !stored.contains(number)).collect();
    if missing.is_empty() {
        return Ok(false);
    }
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let sql = format!("SELECT {} FROM calls WHERE id BETWEEN ? AND ?", Point::columns());
    let mut store = |table: usize, row: &Row, first: usize| TABLES[table].store(&transaction, row, first);
    let mut numbering = Numbering::new(&mut store);
    for &number in missing.iter().take(BLOCKS_PER_BATCH) {
        let points = columns::all(&transaction, &sql, ids_of(number).into_inner(), |row| {
            Point::read(row, &mut numbering)
        })?;
        let times = || points.iter().map(|point| point.at);
        transaction.prepare_cached("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?, ?)")?.execute(
            params![
                number,
                points.len() as i64,
                times().min().unwrap_or(0),
                times().max().unwrap_or(0),
                packing::pack(&points),
            ],
        )?;
    }
    transaction.commit()?;
    Ok(missing.len() > BLOCKS_PER_BATCH)
}

/// Deletes the labels that no block uses, so that deleted calls leave no names or causes behind.
/// The caller holds a write transaction.
pub(crate) fn sweep(db: &Connection) -> rusqlite::Result<()> {
    let mut used: [Vec<bool>; 3] = Default::default();
    for (used, table) in used.iter_mut().zip(TABLES) {
        *used = vec![false; table.len(db)?];
    }
    let (mut blocks, mut points) = (db.prepare("SELECT packed FROM blocks")?, Vec::new());
    let mut rows = blocks.query([])?;
    while let Some(row) = rows.next()? {
        packing::unpack(row.get_ref(0)?.as_blob()?, &mut points)?;
        for point in &points {
            for (used, label) in used.iter_mut().zip([point.caller, point.subject, point.outcome]) {
                if let Some(used) = used.get_mut(label) {
                    *used = true;
                }
            }
        }
    }
    for (used, table) in used.iter().zip(TABLES) {
        let mut delete = db.prepare(&format!("DELETE FROM {} WHERE id = ?", table.name))?;
        for label in (0..used.len()).filter(|label| !used[*label]) {
            delete.execute([label as i64])?;
        }
    }
    Ok(())
}

/// Fails as a corrupt database does if a block cannot be unpacked.
pub(crate) fn verify(db: &Connection) -> rusqlite::Result<()> {
    let mut points = Vec::new();
    let unpack = |row: &Row| packing::unpack(row.get_ref(0)?.as_blob()?, &mut points);
    columns::all(db, "SELECT packed FROM blocks", [], unpack).map(drop)
}
