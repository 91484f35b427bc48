//! Keeping what is stored under today's redaction rules.
//!
//! When the rules change, every row with text from traffic is masked again in place before anything is read. So
//! no reader, filter, chart or export needs rules of its own. What a row held before goes to [`originals`], from
//! where it comes back if the rule is removed, until the user erases it. [`tables`] lists the columns, and
//! [`rows`] masks them.

mod originals;
mod rows;
mod tables;

use std::collections::BTreeSet;

pub use originals::Hidden;
pub(crate) use originals::sweep;
use rows::{Logs, Masker};
use rusqlite::{Connection, OptionalExtension};
use scry_db::columns::AsJson;
use scry_home::{DataDir, Settings};
use scry_redact::{RULES_VERSION, Redactor};
use serde::{Deserialize, Serialize};
use tables::TABLES;

use crate::{Error, Writer, index, search};

/// The work of one transaction, which bounds the time under the index lock: bytes of text, and what a row adds.
/// On a nearly full disk it has fewer parts.
const BATCH_PARTS: usize = 64;
const PART_BYTES: usize = 256 << 10;
const ROW_BYTES: usize = 1024;

/// What the stored text should be under.
struct Rules {
    redactor: Redactor,
    /// A pattern may be the secret itself, so only this is stored.
    digest: u64,
    /// Some of the user's rules cannot be read. What they hid before must stay hidden.
    is_partial: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    rules: u64,
    /// A place in [`TABLES`], or just past them for the search index.
    stage: usize,
    last_row: i64,
    logs: Logs,
    /// The search index has every call.
    is_searchable: bool,
}

impl Rules {
    fn load(data: &DataDir) -> Self {
        let rules = Settings::load(data).ok().map(|settings| settings.redaction);
        let written = serde_json::json!([RULES_VERSION, rules]).to_string();
        let valid = rules.map(|rules| Redactor::of_valid(&rules.keys, &rules.patterns, &rules.keep));
        Self {
            digest: xxhash_rust::xxh3::xxh3_64(written.as_bytes()),
            is_partial: valid.as_ref().is_none_or(|(_, bad)| !bad.is_empty()),
            redactor: valid.unwrap_or_default().0,
        }
    }
}

impl State {
    /// Where the work for `rules` stands.
    fn load(db: &Connection, rules: &Rules) -> rusqlite::Result<Self> {
        let saved =
            db.prepare_cached("SELECT state FROM masking")?.query_row([], |row| row.get(0)).optional()?;
        // A state that cannot be read only has the work done again.
        let saved: Self =
            saved.and_then(|state: String| serde_json::from_str(&state).ok()).unwrap_or_default();
        Ok(if saved.rules == rules.digest {
            saved
        } else {
            Self { rules: rules.digest, is_searchable: saved.is_searchable, ..Self::default() }
        })
    }

    /// The table that each stage goes through.
    fn stages(&self) -> impl Iterator<Item = &'static str> {
        TABLES.iter().map(|table| table.name).chain((!self.is_searchable).then_some("calls"))
    }

    fn is_done(&self) -> bool {
        self.stages().nth(self.stage).is_none()
    }

    /// From 0 to 1, by rows.
    fn share_done(&self, db: &Connection) -> rusqlite::Result<f64> {
        let (mut done, mut all) = (0, 1);
        for (stage, table) in self.stages().enumerate() {
            let edge = |edge| format!("(SELECT coalesce({edge}(rowid), 0) FROM {table})");
            let sql = format!("SELECT {}, {}", edge("min"), edge("max"));
            let (first, last): (i64, i64) = db.query_row(&sql, [], |row| row.try_into())?;
            all += last - first;
            done += match stage.cmp(&self.stage) {
                std::cmp::Ordering::Less => last - first,
                std::cmp::Ordering::Equal => self.last_row.clamp(first, last) - first,
                std::cmp::Ordering::Greater => 0,
            };
        }
        Ok(done as f64 / all as f64)
    }

    fn advance(&mut self, db: &Connection, rules: &Rules, most_bytes: usize) -> rusqlite::Result<()> {
        let mut masker = Masker {
            db,
            redactor: &rules.redactor,
            restores: !rules.is_partial,
            logs: std::mem::take(&mut self.logs),
            changed_calls: BTreeSet::new(),
        };
        let mut bytes = 0;
        while bytes < most_bytes && !self.is_done() {
            let next = match TABLES.get(self.stage) {
                Some(table) => masker.mask_next(table, self.last_row)?,
                None => index_next(db, self.last_row)?,
            };
            match next {
                Some((row, read)) => (self.last_row, bytes) = (row, bytes + ROW_BYTES + read),
                None => (self.stage, self.last_row) = (self.stage + 1, 0),
            }
        }
        if self.is_searchable {
            masker.changed_calls.iter().try_for_each(|call| search::rewrite(db, *call))?;
        }
        self.logs = masker.logs;
        self.is_searchable |= self.is_done();
        db.prepare_cached("INSERT OR REPLACE INTO masking VALUES (1, ?)")?.execute([AsJson(&*self)]).map(drop)
    }
}

/// Makes the first call after `last` searchable. Gives its id and its size.
fn index_next(db: &Connection, last: i64) -> rusqlite::Result<Option<(i64, usize)>> {
    let sql =
        "SELECT id, request_bytes + coalesce(result_bytes, 0) FROM calls WHERE id > ? ORDER BY id LIMIT 1";
    let next: Option<(i64, i64)> =
        db.prepare_cached(sql)?.query_row([last], |row| row.try_into()).optional()?;
    next.map(|(call, bytes)| search::rewrite(db, call).map(|()| (call, bytes as usize))).transpose()
}

impl Writer {
    /// Returns once all stored text is under the rules in the settings. Processes that wait for this share the work.
    pub(crate) fn apply_rules(&mut self, mut report: impl FnMut(f64)) -> Result<(), Error> {
        if State::load(&self.db, &Rules::load(&self.data))?.is_done() {
            return Ok(());
        }
        let mut parts = BATCH_PARTS;
        loop {
            let lock = index::lock(&self.data)?;
            self.reconnect()?;
            let Some(share) = self.apply_rules_batch(&mut parts)? else { return Ok(()) };
            drop(lock);
            report(share);
        }
    }

    /// The share that is done, unless all is. The caller holds the index lock.
    fn apply_rules_batch(&mut self, parts: &mut usize) -> Result<Option<f64>, Error> {
        let (rules, mut state) = (Rules::load(&self.data), State::default());
        self.shrinking(parts, &mut |db, parts| {
            state = State::load(db, &rules)?;
            if !state.is_done() {
                state.advance(db, &rules, parts * PART_BYTES)?;
            }
            Ok(parts)
        })?;
        Ok((!state.is_done()).then(|| state.share_done(&self.db)).transpose()?)
    }

    /// How much of the stored text is under the current rules, from 0 to 1, unless all of it is.
    pub fn masking_progress(data: &DataDir) -> Result<Option<f64>, Error> {
        let traces = Self::open_to_delete(data)?;
        let state = State::load(&traces.db, &Rules::load(data))?;
        Ok((!state.is_done()).then(|| state.share_done(&traces.db)).transpose()?)
    }
}
