//! Reading the calls that a selection picks: from blocks where they serve, and from rows otherwise.

mod hits;
mod plan;

use plan::{Block, Plan};
use rusqlite::{Connection, Row, Transaction};
use scry_db::{
    Where,
    blocks::{Legend, Numbering, Point, ids_of, packing},
    columns,
};

use crate::Selection;

/// It sees the store as it was at one moment.
pub struct Scan<'a> {
    db: &'a Connection,
    plan: Option<Plan>,
    matching: Where,
    details: bool,
    unpacked: Vec<Point>,
    /// The calls that [`Self::labelled`] read from rows.
    loose: Vec<Point>,
    _snapshot: Option<Transaction<'a>>,
}

impl<'a> Scan<'a> {
    pub fn new(db: &'a Connection, selection: &Selection) -> rusqlite::Result<Self> {
        let _snapshot = columns::snapshot(db)?;
        let (plan, matching) = (Plan::of(db, selection)?, selection.matching());
        let details = plan.as_ref().is_some_and(|plan| plan.needs_details);
        Ok(Self { db, plan, matching, details, unpacked: Vec::new(), loose: Vec::new(), _snapshot })
    }

    /// Also gives each call's size and context.
    pub fn with_details(self) -> Self {
        Self { details: true, ..self }
    }

    /// Whether blocks can answer. Otherwise every row is read.
    pub fn is_packed(&self) -> bool {
        self.plan.is_some()
    }

    pub fn count(mut self) -> rusqlite::Result<i64> {
        let Some(plan) = &self.plan else {
            let sql = format!("SELECT count(*) FROM calls WHERE {}", self.matching.sql());
            return self.db.query_row(&sql, self.matching.params(), |row| row.get(0));
        };
        let (whole, partial): (Vec<Block>, Vec<Block>) =
            plan.blocks.iter().partition(|block| plan.covers(block));
        let mut count = whole.iter().map(|block| block.calls).sum();
        partial.iter().try_for_each(|block| self.read_block(block, |_| count += 1))?;
        self.read_rows("id", |_| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    /// The ids of the first `wanted` calls in order of time.
    pub fn first(mut self, descending: bool, wanted: usize) -> rusqlite::Result<Vec<i64>> {
        // The complement turns the order round and cannot overflow.
        let ranked = |value: i64| if descending { !value } else { value };
        let soonest = |block: &Block| ranked(if descending { block.last_at } else { block.first_at });
        let (mut blocks, mut found, mut bar) = (self.blocks(), Vec::new(), None);
        blocks.sort_by_key(soonest);
        self.read_rows("id, started_at", |row| {
            found.push((ranked(row.get(1)?), ranked(row.get(0)?)));
            Ok(())
        })?;
        for block in blocks {
            // Imported history has high ids and old times, so the bar is lowered whenever the finds have doubled.
            if wanted > 0 && found.len() >= if bar.is_some() { 2 * wanted } else { wanted } {
                bar = Some(found.select_nth_unstable(wanted - 1).1.0);
                found.truncate(wanted);
            }
            if bar.is_some_and(|bar| soonest(&block) > bar) {
                break;
            }
            self.read_block(&block, |point| found.push((ranked(point.at), ranked(point.id))))?;
        }
        found.sort_unstable();
        Ok(found.into_iter().take(wanted).map(|(_, id)| ranked(id)).collect())
    }

    /// What the numbers stand for in the calls that the returned scan visits.
    pub fn labelled(mut self) -> rusqlite::Result<(Legend, Labelled<'a>)> {
        let has_blocks = self.plan.as_ref().is_some_and(|plan| !plan.blocks.is_empty());
        let mut legend = if has_blocks { Legend::load(self.db, self.details)? } else { Legend::default() };
        let mut add = |table: usize, row: &Row, first: usize| legend.push(table, row, first);
        let (mut numbering, mut loose) = (Numbering::new(&mut add), Vec::new());
        self.read_rows(&Point::columns(), |row| {
            loose.push(Point::read(row, &mut numbering)?);
            Ok(())
        })?;
        if self.details {
            legend.join_restarts(self.db)?;
        }
        self.loose = loose;
        Ok((legend, Labelled(self)))
    }

    fn blocks(&self) -> Vec<Block> {
        self.plan.as_ref().map(|plan| plan.blocks.clone()).unwrap_or_default()
    }

    /// The matching calls that no block holds. The first of `columns` is the id.
    fn read_rows(
        &mut self,
        columns: &str,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let Some(plan) = &mut self.plan else {
            let mut query =
                self.db.prepare(&format!("SELECT {columns} FROM calls WHERE {}", self.matching.sql()))?;
            return query.query_map(self.matching.params(), visit)?.collect();
        };
        for ids in plan.loose.clone() {
            if !plan.prepare(self.db, ids.clone())? {
                continue;
            }
            let clause = plan.rows.clone().and("id >= ?", *ids.start()).and("id <= ?", *ids.end());
            let sql = format!("SELECT {columns} FROM calls NOT INDEXED WHERE {}", clause.sql());
            let mut query = self.db.prepare_cached(&sql)?;
            let mut rows = query.query(clause.params())?;
            while let Some(row) = rows.next()? {
                if plan.is_found(row.get(0)?) {
                    visit(row)?;
                }
            }
        }
        Ok(())
    }

    fn read_block(&mut self, block: &Block, visit: impl FnMut(&Point)) -> rusqlite::Result<()> {
        let Some(plan) = &mut self.plan else { return Ok(()) };
        if plan.prepare(self.db, ids_of(block.number))? {
            let mut query = self.db.prepare_cached("SELECT packed FROM blocks WHERE number = ?")?;
            query.query_row([block.number], |row| {
                packing::unpack(row.get_ref(0)?.as_blob()?, &mut self.unpacked, self.details)
            })?;
            self.unpacked.iter().filter(|point| plan.matches(point)).for_each(visit);
        }
        Ok(())
    }
}

/// A scan whose [`Legend`] is known.
pub struct Labelled<'a>(Scan<'a>);

impl Labelled<'_> {
    pub fn for_each(self, mut visit: impl FnMut(&Point)) -> rusqlite::Result<()> {
        let Self(mut scan) = self;
        for block in scan.blocks() {
            scan.read_block(&block, &mut visit)?;
        }
        scan.loose.iter().for_each(visit);
        Ok(())
    }
}
