//! How a selection is answered from blocks: which to read, and how to tell which of their calls match.

use std::ops::RangeInclusive;

use rusqlite::Connection;
use scry_db::{
    Where,
    blocks::{BLOCK_BITS, CONTEXTS, Point, TABLES, Table, full_blocks, ids_of},
    columns,
};
use scry_filter::Field;

use super::hits::Hits;
use crate::{Selection, sql};

/// With more blocks missing than this, as during an upgrade, the indexes on `calls` are quicker.
const MAX_MISSING: usize = 32;

#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    pub number: i64,
    pub calls: i64,
    pub first_at: i64,
    pub last_at: i64,
}

pub(super) struct Plan {
    /// Those that may hold a match, by number.
    pub blocks: Vec<Block>,
    /// The ids that are in no block.
    pub loose: Vec<RangeInclusive<i64>>,
    /// The selection less its searches, for those ids.
    pub rows: Where,
    pub searches: Vec<Hits>,
    /// The selection asks about [details](Point::size).
    pub needs_details: bool,
    /// For each table that the selection narrows, which of its labels it leaves.
    labels: Vec<(usize, Vec<bool>)>,
    times: RangeInclusive<i64>,
    durations: RangeInclusive<i64>,
    sizes: RangeInclusive<i64>,
    tokens: RangeInclusive<i64>,
    last_call: i64,
    /// Nothing but the time and the id can rule a call out.
    only_bounds: bool,
}

impl Plan {
    /// `None` if the selection has a term on something that blocks do not hold.
    pub fn of(db: &Connection, selection: &Selection) -> rusqlite::Result<Option<Self>> {
        let mut rest = selection.filter.clone();
        let searches = rest.take_words();
        let rows = selection.within_scope(&rest);
        // One run's calls are few, and have an index.
        let is_of_run = !rest.take_on(&[Field::Connection]).clauses.is_empty();
        let mut clauses = TABLES.map(|table| sql::over(&rest.take_on(table.fields), Table::column));
        clauses[0] = selection.narrow_callers(std::mem::take(&mut clauses[0]));
        clauses[2] = selection.narrow_outcomes(std::mem::take(&mut clauses[2]));
        let [times, durations, sizes, tokens] =
            [Field::StartedAt, Field::Duration, Field::Size, Field::Tokens].map(|it| rest.take_range(it));
        if is_of_run || !rest.clauses.is_empty() {
            return Ok(None);
        }
        let sql =
            "SELECT number, calls, first_at, last_at FROM blocks INDEXED BY blocks_listed ORDER BY number";
        let mut blocks = columns::all(db, sql, [], |row| {
            let (number, calls, first_at, last_at) = row.try_into()?;
            Ok(Block { number, calls, first_at, last_at })
        })?;
        let full = full_blocks(db)?;
        let is_missing = |number: &i64| blocks.binary_search_by_key(number, |block| block.number).is_err();
        let loose: Vec<_> = (0..=full).filter(is_missing).map(ids_of).collect();
        if loose.len() > MAX_MISSING {
            return Ok(None);
        }
        let mut labels = Vec::new();
        for (table, clause) in clauses.iter().enumerate().filter(|(_, clause)| !clause.is_empty()) {
            labels.push((table, TABLES[table].meeting(db, clause)?));
        }
        let (times, last_call) =
            (times.unwrap_or(i64::MIN..=i64::MAX), selection.scope.last_call.unwrap_or(i64::MAX));
        let possible = labels.iter().all(|(_, meets)| meets.contains(&true));
        blocks.retain(|block| {
            let in_time = block.last_at >= *times.start() && block.first_at <= *times.end();
            possible && in_time && block.calls > 0 && *ids_of(block.number).start() <= last_call
        });
        let end = (full + 1) << BLOCK_BITS;
        // A call without the value meets no comparison.
        let known = |range: Option<RangeInclusive<i64>>| {
            range.map_or(i64::MIN..=i64::MAX, |range| 0.max(*range.start())..=*range.end())
        };
        Ok(Some(Self {
            only_bounds: searches.is_empty()
                && [&durations, &sizes, &tokens] == [&None; 3]
                && labels.is_empty(),
            needs_details: sizes.is_some() || !clauses[CONTEXTS].is_empty(),
            searches: searches
                .iter()
                .map(|(words, negated)| Hits::new(db, words, *negated, end))
                .collect::<Result<_, _>>()?,
            durations: known(durations),
            sizes: known(sizes),
            tokens: known(tokens),
            blocks,
            loose,
            rows,
            labels,
            times,
            last_call,
        }))
    }

    /// Looks up the searches for these ids and all later ones, and says whether any of these may match.
    pub fn prepare(&mut self, db: &Connection, ids: RangeInclusive<i64>) -> rusqlite::Result<bool> {
        self.searches.iter_mut().try_for_each(|hits| hits.reach(db, *ids.start()))?;
        Ok(self.searches.iter().all(|hits| hits.allows_any(ids.clone())))
    }

    pub fn is_found(&self, id: i64) -> bool {
        self.searches.iter().all(|hits| hits.allows(id))
    }

    #[inline]
    pub fn matches(&self, point: &Point) -> bool {
        self.labels.iter().all(|(table, meets)| meets.get(point.labels()[*table]) == Some(&true))
            && self.sizes.contains(&point.size)
            && self.tokens.contains(&point.tokens)
            && self.times.contains(&point.at)
            && self.durations.contains(&point.duration)
            && point.id <= self.last_call
            && self.is_found(point.id)
    }

    /// Whether all of the block's calls match, so that it can be counted unread.
    pub fn covers(&self, block: &Block) -> bool {
        self.only_bounds
            && self.times.contains(&block.first_at)
            && self.times.contains(&block.last_at)
            && *ids_of(block.number).end() <= self.last_call
    }
}
