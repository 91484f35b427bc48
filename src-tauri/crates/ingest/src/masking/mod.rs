//! Keeping what is stored under today's redaction rules.
//!
//! When the rules change, every row with text from traffic is masked again in place before anything is read. So
//! no reader, filter, chart or export needs rules of its own. What a row held before goes to `originals`, from
//! where it comes back if the rule is removed, until the user erases it. `tables` lists the columns, and
//! `rows` masks them. Folders and sessions are the exception: see `keys`.

mod keys;
mod originals;
mod rows;
mod tables;

use std::collections::BTreeSet;

use keys::HiddenKeys;
pub(crate) use originals::sweep;
use rows::{Logs, Masker};
use rusqlite::{Connection, OptionalExtension};
use scry_db::{Db, columns::AsJson};
use scry_home::{DataDir, RedactionRules, Settings};
use scry_redact::{RULES_VERSION, Redactor};
use serde::{Deserialize, Serialize};
use tables::TABLES;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Error, Writer,
    deletion::{self, erasure},
    search,
};

/// The work of one transaction, which bounds the time under the index lock: bytes of text, and what a row adds.
/// On a nearly full disk it has fewer parts.
const BATCH_PARTS: usize = 64;
const PART_BYTES: usize = 256 << 10;
const ROW_BYTES: usize = 1024;

/// Stored text that the rules hide, and that is still in the file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Hidden {
    pub calls: u32,
    /// Lines of stderr, prompts, command lines, tool definitions and the like.
    pub other_records: u32,
}

/// What the stored text should be under.
struct Rules {
    /// `None` if the settings cannot be read.
    written: Option<RedactionRules>,
    /// A pattern may be the secret itself, so only this is stored.
    digest: u64,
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
        let written = Settings::load(data).ok().map(|settings| settings.redaction);
        let digest = xxh3_64(serde_json::json!([RULES_VERSION, written]).to_string().as_bytes());
        Self { written, digest }
    }

    /// Also says whether all of the user's rules can be read. If not, what they hid before must stay hidden.
    fn compile(&self) -> (Redactor, bool) {
        let Some(rules) = &self.written else { return (Redactor::default(), false) };
        let (redactor, bad) = Redactor::of_valid(&rules.keys, &rules.patterns, &rules.keep);
        (redactor, bad.is_empty())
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
        let (redactor, restores) = rules.compile();
        let mut masker = Masker {
            db,
            redactor: &redactor,
            restores,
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

/// Returns once all stored text is under the rules in the settings. Processes that wait for this share the work.
/// `report` hears how much is done, from 0 to 1.
pub fn apply(writer: &mut Writer, mut report: impl FnMut(f64)) -> Result<(), Error> {
    let mut parts = BATCH_PARTS;
    while let Some(share) = progress(writer)? {
        tracing::debug!(share, "applying the redaction rules");
        report(share);
        let _lock = writer.take_turn()?;
        let rules = Rules::load(writer.data());
        writer.shrinking(&mut parts, &mut |db, parts| {
            State::load(db, &rules)?.advance(db, &rules, parts * PART_BYTES).map(|()| parts)
        })?;
    }
    Ok(())
}

/// How much of the stored text is under the current rules, from 0 to 1, unless all of it is.
pub fn progress(db: &Db) -> Result<Option<f64>, Error> {
    let state = State::load(db, &Rules::load(db.data()))?;
    Ok((!state.is_done()).then(|| state.share_done(db)).transpose()?)
}

/// What [`erase`] would erase. It fails while a rule cannot be read, since the count would fall short.
pub fn hidden(db: &Db) -> Result<Hidden, Error> {
    count(db, &HiddenKeys::find(db)?)
}

/// Leaves nothing in the file of the text that the rules hide, if that is still what the user was `shown`.
pub fn erase(writer: &mut Writer, shown: Hidden) -> Result<(), Error> {
    apply(writer, |_| {})?;
    let keys = HiddenKeys::find(writer)?;
    if count(writer, &keys)? != shown {
        return Err(Error::HiddenChanged);
    }
    let _lock = deletion::lock(writer.data())?;
    keys.erase(writer)?;
    let sql = "DELETE FROM originals WHERE id IN (SELECT id FROM originals LIMIT ?)";
    writer.in_batches(2000, |db, most| erasure::owe(db).and_then(|()| db.execute(sql, [most as i64])))?;
    erasure::run(writer)
}

fn count(db: &Connection, keys: &HiddenKeys) -> Result<Hidden, Error> {
    let sql = "WITH masked AS (SELECT DISTINCT table_name, row_id FROM originals),
        records (call) AS (
            SELECT iif(table_name = 'calls', row_id, NULL) FROM masked WHERE table_name NOT IN ('frames', 'results')
            UNION ALL SELECT call_id FROM masked JOIN frames ON frames.id = row_id WHERE table_name = 'frames'
            UNION ALL SELECT call_id FROM masked JOIN frames ON result_id = row_id WHERE table_name = 'results')
        SELECT count(DISTINCT call), count(*) - count(call) FROM records";
    let (calls, others): (u32, u32) = db.query_row(sql, [], |row| row.try_into())?;
    Ok(Hidden { calls, other_records: others + keys.count() })
}
