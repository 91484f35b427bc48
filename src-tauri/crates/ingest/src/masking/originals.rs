//! What columns held before a later rule masked them.

use rusqlite::{
    Connection, OptionalExtension, params,
    types::{Value, ValueRef},
};
use scry_db::columns;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::tables::TABLES;
use crate::{Error, Writer};

/// Stored text that the rules hide, and that is still in the file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Hidden {
    pub calls: u32,
    /// Lines of stderr, prompts, command lines, tool definitions and the like.
    pub other_records: u32,
}

/// One column of one row.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub table: &'static str,
    pub row: i64,
    pub column: &'static str,
}

pub(super) struct Original {
    pub column: String,
    pub value: Value,
    replaced_by: i64,
}

impl Original {
    /// False once something else has written to the column.
    pub fn is_behind(&self, current: &Value) -> bool {
        self.replaced_by == digest(current.into())
    }
}

pub(super) fn of_row(db: &Connection, table: &str, row: i64) -> rusqlite::Result<Vec<Original>> {
    let sql = "SELECT column_name, value, replaced_by FROM originals WHERE table_name = ? AND row_id = ?";
    columns::all(db, sql, params![table, row], |row| {
        let (column, value, replaced_by) = row.try_into()?;
        Ok(Original { column, value, replaced_by })
    })
}

impl Cell {
    pub fn keep(self, db: &Connection, original: &Value, masked: &Value) -> rusqlite::Result<()> {
        let sql = "INSERT OR REPLACE INTO originals (table_name, row_id, column_name, replaced_by, value)
                   VALUES (?, ?, ?, ?, ?)";
        let values = params![self.table, self.row, self.column, digest(masked.into()), original];
        db.prepare_cached(sql)?.execute(values).map(drop)
    }

    pub fn forget(self, db: &Connection) -> rusqlite::Result<()> {
        let sql = "DELETE FROM originals WHERE table_name = ? AND row_id = ? AND column_name = ?";
        db.prepare_cached(sql)?.execute(params![self.table, self.row, self.column]).map(drop)
    }
}

/// Deletes the originals of what has been deleted or overwritten. The caller holds a write transaction.
pub(crate) fn sweep(db: &Connection) -> rusqlite::Result<()> {
    for table in TABLES {
        let sql = "SELECT row_id, column_name, replaced_by FROM originals WHERE table_name = ?";
        let kept: Vec<(i64, String, i64)> = columns::all(db, sql, [table.name], |row| row.try_into())?;
        for (row, name, replaced_by) in kept {
            let Some((column, _)) = table.columns.iter().find(|(column, _)| *column == name) else {
                continue;
            };
            let mut find =
                db.prepare_cached(&format!("SELECT {column} FROM {} WHERE rowid = ?", table.name))?;
            if find.query_row([row], |row| row.get_ref(0).map(digest)).optional()? != Some(replaced_by) {
                Cell { table: table.name, row, column }.forget(db)?;
            }
        }
    }
    Ok(())
}

fn digest(value: ValueRef) -> i64 {
    match value {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => xxh3_64(bytes) as i64,
        ValueRef::Integer(number) => number,
        ValueRef::Real(_) | ValueRef::Null => 0,
    }
}

impl Writer {
    /// What [`Self::erase_hidden`] would erase.
    pub fn hidden(&self) -> Result<Hidden, Error> {
        let sql = "WITH masked AS (SELECT DISTINCT table_name, row_id FROM originals),
            records (call) AS (
                SELECT iif(table_name = 'calls', row_id, NULL) FROM masked WHERE table_name NOT IN ('frames', 'results')
                UNION ALL SELECT call_id FROM masked JOIN frames ON frames.id = row_id WHERE table_name = 'frames'
                UNION ALL SELECT call_id FROM masked JOIN frames ON result_id = row_id WHERE table_name = 'results')
            SELECT count(DISTINCT call), count(*) - count(call) FROM records";
        let (calls, other_records) = self.db.query_row(sql, [], |row| row.try_into())?;
        Ok(Hidden { calls, other_records })
    }

    /// Leaves nothing in the file of the text that the rules hide, if that is still what the user was `shown`.
    pub fn erase_hidden(&mut self, shown: Hidden) -> Result<(), Error> {
        self.apply_rules(|_| {})?;
        if self.hidden()? != shown {
            return Err(Error::HiddenChanged);
        }
        let sql = "DELETE FROM originals WHERE id IN (SELECT id FROM originals LIMIT ?)";
        let _lock = self.wait_to_delete()?;
        self.in_batches(2000, |db, most| {
            crate::erase::owe_erasure(db).and_then(|()| db.execute(sql, [most as i64]))
        })?;
        self.erase_deleted_bytes()
    }
}
