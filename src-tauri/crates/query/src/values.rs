//! The values that the store really holds, to complete a filter with.

use std::collections::{BTreeMap, BTreeSet};

use scry_db::{Db, Error, columns, edit::AppliedRules, exchange::ARGUMENTS, sequences};
use scry_filter::{Completions, Field, Filter, Recorded};

use crate::sql;

const MAX_VALUES: usize = 20;
/// Values come from this many of the latest calls, which keeps completion quick in any store.
const RECENT_CALLS: usize = 50_000;
/// Of those, this many have their arguments read, unless they are larger than [`ARGUMENT_BYTES`].
const ARGUMENTS_READ: usize = 1000;
const ARGUMENT_BYTES: usize = 16 << 10;

/// Completions for the term at byte `cursor` of `filter`.
pub fn complete(db: &Db, filter: &str, cursor: usize) -> Result<Completions, Error> {
    scry_filter::complete(filter, cursor, &Recent(db))
}

struct Recent<'a>(&'a Db);

impl Recent<'_> {
    fn rules(&self, typed: &str) -> Result<Vec<(String, i64)>, Error> {
        let sql = format!(
            "SELECT rules, count(*) FROM (
                SELECT rules FROM calls WHERE rules IS NOT NULL ORDER BY started_at DESC LIMIT {RECENT_CALLS}
             ) GROUP BY 1"
        );
        let groups: Vec<(AppliedRules, i64)> = columns::all(self.0, &sql, [], |row| row.try_into())?;
        let mut counts = BTreeMap::<String, i64>::new();
        for (AppliedRules(rules), calls) in groups {
            let ids = rules.into_iter().map(|rule| rule.id).chain(["any".to_owned()]);
            for id in BTreeSet::from_iter(ids.filter(|id| !id.is_empty() && id.starts_with(typed))) {
                *counts.entry(id).or_default() += calls;
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, calls)| -calls);
        counts.truncate(MAX_VALUES);
        Ok(counts)
    }
}

impl Recorded for Recent<'_> {
    type Error = Error;

    fn values(&self, field: Field, typed: &str) -> Result<Vec<(String, i64)>, Error> {
        if field == Field::Rule {
            return self.rules(typed);
        }
        let column =
            if field == Field::Previous { sequences::NAME } else { scry_db::calls::expression(field) };
        let sql = format!(
            "SELECT {column}, count(*) FROM calls
             WHERE id > (SELECT max(id) FROM calls) - {RECENT_CALLS} AND {column} LIKE '%' || ?1 || '%' ESCAPE '\\'
             GROUP BY 1 ORDER BY {column} LIKE ?1 || '%' ESCAPE '\\' DESC, 2 DESC, 1 LIMIT {MAX_VALUES}"
        );
        Ok(columns::all(self.0, &sql, [sql::like(typed)], |row| row.try_into())?)
    }

    fn arguments(&self, filter: &Filter) -> Result<Vec<String>, Error> {
        let picked = sql::of(filter);
        let sql = format!(
            "SELECT coalesce({}, '') FROM calls NOT INDEXED
             WHERE id > (SELECT max(id) FROM calls) - {RECENT_CALLS} AND {} AND request_bytes <= {ARGUMENT_BYTES} AND {}
             ORDER BY id DESC LIMIT {ARGUMENTS_READ}",
            *ARGUMENTS,
            sequences::TOOL_CALLS,
            picked.sql()
        );
        Ok(columns::all(self.0, &sql, picked.params(), |row| row.get(0))?)
    }
}
