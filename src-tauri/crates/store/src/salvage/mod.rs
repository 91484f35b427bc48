//! Copying every row that can still be read from a damaged database into a new one.
//!
//! SQLite gives up on a table at its first bad page, and cannot reach the pages below a bad interior one. Its own
//! recovery extension is not part of the library. So [`pages`] and [`nodes`] read the file itself. Each table's tree is
//! followed from its root. A page that no tree reaches goes to the damaged table that its records fit, as
//! [`tables`] decides. Indexes are made anew, and full-text tables are left empty.

mod nodes;
mod pages;
mod tables;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
};

use rusqlite::{Connection, config::DbConfig, types::Value};

use crate::{Schema, columns::all};
use nodes::{Node, Record};
pub(crate) use pages::{PAGE, Pages};
use tables::Table;

/// What a walk of one tree could not read.
#[derive(Default)]
struct Damage {
    pages: usize,
    records: usize,
    /// Pages below a damaged one have been found.
    has_adopted: bool,
}

impl Damage {
    fn is_none(&self) -> bool {
        self.pages + self.records == 0
    }

    /// An interior page holds no rows, except in a table without rowids.
    fn cost_rows(&self, table: &Table) -> bool {
        self.records > 0 || self.pages > usize::from(self.has_adopted && table.has_rowid)
    }
}

struct Reader<'a> {
    pages: &'a Pages,
    /// The pages that are free, or whose tree is known.
    placed: HashSet<u32>,
}

/// Fills the empty `db`, and brings it to the current schema. Returns the tables that may have lost rows.
pub(crate) fn copy(pages: &Pages, db: &Connection, schema: &Schema) -> rusqlite::Result<BTreeSet<String>> {
    let mut reader = Reader { pages, placed: pages.free() };
    let objects = reader.objects(db)?;
    let known = 1..=schema.migrations.len();
    let version = match pages.version().map(|version| version as usize).filter(|it| known.contains(it)) {
        Some(version) => version,
        None => closest_version(schema, &objects)?,
    };
    let (earlier, later) = schema.migrations.split_at(version);
    earlier.iter().try_for_each(|sql| db.execute_batch(sql))?;
    // What a trigger once added is among the rows.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    let incomplete = reader.copy_rows(db, objects)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, true)?;
    later.iter().try_for_each(|sql| db.execute_batch(sql))?;
    Ok(incomplete)
}

/// A row of `sqlite_schema`.
struct Object {
    root: u32,
    sql: Option<String>,
}

type Objects = HashMap<String, Object>;

/// The version that has the most definitions in common with the file, and of those the fewest others.
fn closest_version(schema: &Schema, objects: &Objects) -> rusqlite::Result<usize> {
    let (db, mut best) = (Connection::open_in_memory()?, (0, Reverse(0), schema.migrations.len()));
    for (sql, version) in schema.migrations.iter().zip(1..) {
        db.execute_batch(sql)?;
        let made: Vec<(String, Option<String>)> =
            all(&db, "SELECT name, sql FROM sqlite_schema", [], |row| row.try_into())?;
        let shared =
            made.iter().filter(|(name, sql)| objects.get(name).is_some_and(|it| it.sql == *sql)).count();
        best = best.max((shared, Reverse(made.len() - shared), version));
    }
    Ok(best.2)
}

impl Reader<'_> {
    fn objects(&mut self, db: &Connection) -> rusqlite::Result<Objects> {
        let (table, mut objects) = (Table::describe(db, "sqlite_schema".into(), true)?, Objects::new());
        let mut add = |record: Record| {
            if let (Some(0), [_, Value::Text(name), _, Value::Integer(root), sql]) =
                (table.lacking(&record), &record.values[..])
            {
                let sql = if let Value::Text(sql) = sql { Some(sql.clone()) } else { None };
                objects.entry(name.clone()).or_insert(Object { root: *root as u32, sql });
            }
        };
        let mut is_whole = true;
        let bad_pages = self.walk(1, |node, pages| {
            for record in node.records(pages) {
                is_whole &= record.map(&mut add).is_some();
            }
            Ok(())
        })?;
        if bad_pages > 0 || !is_whole {
            self.unplaced_records().flatten().for_each(add);
        }
        Ok(objects)
    }

    fn copy_rows(&mut self, db: &Connection, mut objects: Objects) -> rusqlite::Result<BTreeSet<String>> {
        let (mut damaged, mut rootless, has_schema) = (Vec::new(), Vec::new(), !objects.is_empty());
        for mut table in Table::list(db)? {
            let mut damage = Damage::default();
            let Some(Object { root, .. }) = objects.remove(&table.name) else {
                rootless.push(table);
                continue;
            };
            damage.pages = self.walk(root, |node, pages| {
                for record in node.records(pages) {
                    match record.filter(|record| table.lacking(record).is_some()) {
                        Some(record) => table.insert(db, record)?,
                        None => damage.records += 1,
                    }
                }
                Ok(())
            })?;
            if damage.is_none() { table.clear(db)? } else { damaged.push((table, damage)) }
        }
        if damaged.is_empty() && rootless.is_empty() {
            return Ok(BTreeSet::new());
        }
        for other in objects.values() {
            self.walk(other.root, |_, _| Ok(()))?;
        }
        // The trees that the schema no longer names are whole, unless one of them has a damaged page too.
        let is_unreadable = |page| Node::read(self.pages, page).is_none();
        let is_torn = !has_schema || self.unplaced().flat_map(|node| node.children()).any(is_unreadable);
        damaged.extend(
            rootless
                .into_iter()
                .map(|table| (table, Damage { records: is_torn.into(), ..Damage::default() })),
        );
        for records in self.unplaced_records() {
            let fitting = damaged.iter_mut().filter_map(|entry| {
                let lacking: Option<usize> = records.iter().map(|record| entry.0.lacking(record)).sum();
                Some((lacking?, entry))
            });
            if let Some((_, (table, damage))) = fitting.min_by_key(|(lacking, _)| *lacking) {
                damage.has_adopted = true;
                records.into_iter().try_for_each(|record| table.insert(db, record))?;
            }
        }
        damaged.retain(|(table, damage)| damage.cost_rows(table));
        Ok(damaged.into_iter().map(|(table, _)| table.name).collect())
    }

    /// Visits a tree's pages in the order of their keys, and returns how many could not be read.
    fn walk(
        &mut self,
        root: u32,
        mut visit: impl FnMut(&Node, &Pages) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<usize> {
        let (mut waiting, mut seen, mut bad) = (vec![root], HashSet::new(), 0);
        while let Some(number) = waiting.pop() {
            let node = seen.insert(number).then(|| Node::read(self.pages, number)).flatten();
            match node.filter(|node| number == root || !node.is_empty()) {
                Some(node) => {
                    visit(&node, self.pages)?;
                    waiting.extend(node.children().into_iter().rev());
                }
                None => bad += 1,
            }
        }
        self.placed.extend(seen);
        Ok(bad)
    }

    /// The pages that no walk has reached.
    fn unplaced(&self) -> impl Iterator<Item = Node> {
        (1..=self.pages.count)
            .filter(|number| !self.placed.contains(number) && !self.pages.is_pointer_map(*number))
            .filter_map(|number| Node::read(self.pages, number))
    }

    fn unplaced_records(&self) -> impl Iterator<Item = Vec<Record>> {
        self.unplaced()
            .map(|node| Vec::from_iter(node.records(self.pages).into_iter().flatten()))
            .filter(|records| !records.is_empty())
    }
}
