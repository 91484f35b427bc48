//! Keeping the [packed copy](scry_db::blocks) of calls up to date.

use std::collections::HashSet;

use rusqlite::{Connection, Row, TransactionBehavior, params};
use scry_db::{
    blocks::{Numbering, Point, TABLES, full_blocks, ids_of, packing},
    columns,
};

use crate::Error;

/// Bounds the time under the index lock.
const BLOCKS_PER_BATCH: usize = 128;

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
    let mut used: [Vec<bool>; TABLES.len()] = Default::default();
    for (used, table) in used.iter_mut().zip(TABLES) {
        *used = vec![false; table.end(db)?];
    }
    let (mut blocks, mut points) = (db.prepare("SELECT packed FROM blocks")?, Vec::new());
    let mut rows = blocks.query([])?;
    while let Some(row) = rows.next()? {
        packing::unpack(row.get_ref(0)?.as_blob()?, &mut points, true)?;
        for point in &points {
            for (used, label) in used.iter_mut().zip(point.labels()) {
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
    let unpack = |row: &Row| packing::unpack(row.get_ref(0)?.as_blob()?, &mut points, true);
    columns::all(db, "SELECT packed FROM blocks", [], unpack).map(drop)
}
