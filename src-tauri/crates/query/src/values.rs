//! The values that the store really holds, to complete a filter with.

use scry_db::{Db, Error, columns};
use scry_filter::{Completions, Field};

use crate::sql;

const MAX_VALUES: usize = 20;
/// Values come from this many of the latest calls, which keeps completion quick in any store.
const RECENT_CALLS: usize = 50_000;

/// Completions for the term at byte `cursor` of `filter`.
pub fn complete(db: &Db, filter: &str, cursor: usize) -> Result<Completions, Error> {
    scry_filter::complete(filter, cursor, |field, typed| {
        let column = if field == Field::Previous {
            "(server || '/' || tool)"
        } else {
            scry_db::calls::expression(field)
        };
        let sql = format!(
            "SELECT {column}, count(*) FROM calls
             WHERE id > (SELECT max(id) FROM calls) - {RECENT_CALLS} AND {column} LIKE '%' || ?1 || '%' ESCAPE '\\'
             GROUP BY 1 ORDER BY {column} LIKE ?1 || '%' ESCAPE '\\' DESC, 2 DESC, 1 LIMIT {MAX_VALUES}"
        );
        Ok(columns::all(db, &sql, [sql::like(typed)], |row| row.try_into())?)
    })
}
