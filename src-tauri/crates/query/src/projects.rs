use std::collections::HashSet;

use scry_db::{Db, Error, columns};
use scry_home::project::real;

/// The folders that have traffic, the latest first.
pub fn list(db: &Db) -> Result<Vec<String>, Error> {
    let sql = "SELECT project FROM (
            SELECT project, started_at FROM connections UNION ALL SELECT project, started_at FROM turns WHERE shown
        ) WHERE project IS NOT NULL GROUP BY project ORDER BY max(started_at) DESC";
    let recorded: Vec<String> = columns::all(db, sql, [], |row| row.get(0))?;
    let mut listed = HashSet::new();
    let folders = recorded.iter().map(|folder| real(folder.as_ref()).to_string_lossy().into_owned());
    Ok(folders.filter(|folder| listed.insert(folder.clone())).collect())
}
