//! A table of the new database: which records can be its rows, and how one is stored.

use rusqlite::{Connection, params_from_iter, types::Value};

use super::nodes::Record;
use crate::columns::all;

pub(super) struct Table {
    pub name: String,
    /// In the order of a record.
    columns: Vec<Column>,
    pub has_rowid: bool,
    /// The column that is the rowid, for which a record holds a null.
    alias: Option<usize>,
    /// Whether the rows that a migration put there have been removed.
    is_cleared: bool,
}

struct Column {
    name: String,
    kind: String,
    is_required: bool,
    has_default: bool,
    is_key: bool,
}

impl Table {
    /// The ordinary tables, `sqlite_sequence` first, so that the others' rows can only raise it.
    pub fn list(db: &Connection) -> rusqlite::Result<Vec<Self>> {
        let sql = "SELECT name, NOT wr FROM pragma_table_list
                   WHERE schema = 'main' AND type = 'table' AND name != 'sqlite_schema'
                   ORDER BY name != 'sqlite_sequence', name";
        all(db, sql, [], |row| Self::describe(db, row.get(0)?, row.get(1)?))
    }

    pub fn describe(db: &Connection, name: String, has_rowid: bool) -> rusqlite::Result<Self> {
        // Without a rowid the key's columns come first. Those of `sqlite_sequence` have no declared type.
        let sql = "SELECT name, iif(type = '', iif(name = 'seq', 'INTEGER', 'TEXT'), type), \"notnull\" OR type = '',
                          dflt_value IS NOT NULL, pk > 0
                   FROM pragma_table_info(?1) ORDER BY iif(?2 OR pk = 0, 1000 + cid, pk)";
        let columns = all(db, sql, (&name, has_rowid), |row| {
            let (name, kind, is_required, has_default, is_key) = row.try_into()?;
            Ok(Column { name, kind, is_required, has_default, is_key })
        })?;
        let alias = match Vec::from_iter((0..columns.len()).filter(|at| columns[*at].is_key))[..] {
            [key] if has_rowid && columns[key].kind == "INTEGER" => Some(key),
            _ => None,
        };
        Ok(Self { name, columns, has_rowid, alias, is_cleared: false })
    }

    /// How many columns the record lacks, as one from before they were added does. `None` if it is not this table's.
    pub fn lacking(&self, record: &Record) -> Option<usize> {
        let (present, added) = self.columns.split_at_checked(record.values.len())?;
        let holds = |(at, (column, value)): (usize, (&Column, &Value))| match (value, column.kind.as_str()) {
            _ if self.alias == Some(at) => *value == Value::Null,
            (Value::Null, _) => !column.is_required,
            (_, "ANY")
            | (Value::Integer(_), "INTEGER" | "INT" | "REAL")
            | (Value::Real(_), "REAL")
            | (Value::Text(_), "TEXT")
            | (Value::Blob(_), "BLOB") => true,
            _ => false,
        };
        let fits = record.rowid.is_some() == self.has_rowid
            && !present.is_empty()
            && present.iter().zip(&record.values).enumerate().all(holds)
            && added.iter().all(|column| !column.is_key && (column.has_default || !column.is_required));
        fits.then_some(added.len())
    }

    pub fn insert(&mut self, db: &Connection, Record { rowid, mut values }: Record) -> rusqlite::Result<()> {
        self.clear(db)?;
        let mut names =
            Vec::from_iter(self.columns[..values.len()].iter().map(|column| column.name.as_str()));
        match (rowid, self.alias) {
            (Some(rowid), Some(alias)) => values[alias] = Value::Integer(rowid),
            (Some(rowid), None) => {
                names.push("rowid");
                values.push(Value::Integer(rowid));
            }
            (None, _) => {}
        }
        let (table, marks) = (&self.name, vec!["?"; names.len()].join(", "));
        let sql =
            format!("INSERT OR IGNORE INTO \"{table}\" (\"{}\") VALUES ({marks})", names.join("\", \""));
        db.prepare_cached(&sql)?.execute(params_from_iter(values)).map(drop)
    }

    /// A table of which nothing can be read keeps the rows that a new database starts with.
    pub fn clear(&mut self, db: &Connection) -> rusqlite::Result<()> {
        if !std::mem::replace(&mut self.is_cleared, true) {
            db.execute(&format!("DELETE FROM \"{}\"", self.name), [])?;
        }
        Ok(())
    }
}
