//! What columns held before a later rule masked them.

use rusqlite::{
    Connection, OptionalExtension, params,
    types::{Value, ValueRef},
};
use scry_db::columns;
use xxhash_rust::xxh3::xxh3_64;

use super::tables::TABLES;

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
    for table in TABLES.iter() {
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
