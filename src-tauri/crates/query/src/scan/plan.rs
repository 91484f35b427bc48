//! How a selection is answered from blocks: which to read, and how to tell which of their calls match.

use std::ops::RangeInclusive;

use rusqlite::Connection;
use scry_db::{
    Where,
    blocks::{BLOCK_BITS, Point, TABLES, Table, full_blocks, ids_of},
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
    labels: [Vec<bool>; 3],
    times: RangeInclusive<i64>,
    durations: RangeInclusive<i64>,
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
        let [callers, subjects, outcomes] =
            TABLES.map(|table| sql::over(&rest.take_on(table.fields), Table::column));
        let clauses = [selection.narrow_callers(callers), subjects, outcomes];
        let (times, durations) = (rest.take_range(Field::StartedAt), rest.take_range(Field::Duration));
        if !rest.clauses.is_empty() {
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
        let mut labels: [Vec<bool>; 3] = Default::default();
        for ((meets, table), clause) in labels.iter_mut().zip(TABLES).zip(&clauses) {
            *meets = table.meeting(db, clause)?;
        }
        let (times, last_call) =
            (times.unwrap_or(i64::MIN..=i64::MAX), selection.scope.last_call.unwrap_or(i64::MAX));
        let possible = labels.iter().all(|meets| meets.contains(&true));
        blocks.retain(|block| {
            let in_time = block.last_at >= *times.start() && block.first_at <= *times.end();
            possible && in_time && block.calls > 0 && *ids_of(block.number).start() <= last_call
        });
        let end = (full + 1) << BLOCK_BITS;
        Ok(Some(Self {
            only_bounds: searches.is_empty() && durations.is_none() && clauses.iter().all(Where::is_empty),
            searches: searches
                .iter()
                .map(|(words, negated)| Hits::new(db, words, *negated, end))
                .collect::<Result<_, _>>()?,
            // A call without a duration meets no comparison.
            durations: durations.map_or(i64::MIN..=i64::MAX, |range| 0.max(*range.start())..=*range.end()),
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
        let meets = |table: usize, label: usize| self.labels[table].get(label) == Some(&true);
        meets(0, point.caller)
            && meets(1, point.subject)
            && meets(2, point.outcome)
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
