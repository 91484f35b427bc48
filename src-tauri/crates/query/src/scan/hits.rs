//! The calls that a search finds, looked up from the newest back only as far as a scan goes.

use rusqlite::{Connection, OptionalExtension, params};
use scry_filter::Words;

use crate::sql;

/// A word that begins more words than this is left to the index. Each costs about 0.3 ms in a store of a million calls.
const MAX_SPELLINGS: usize = 300;
const FIRST_STRIDE: i64 = 8192;

pub(super) struct Hits {
    query: String,
    pub negated: bool,
    bits: Vec<u64>,
    known_from: i64,
    stride: i64,
}

impl Hits {
    /// `end` is above every id.
    pub fn new(db: &Connection, search: &Words, negated: bool, end: i64) -> rusqlite::Result<Self> {
        let spelled_out = spellings(db, search)?;
        Ok(Self {
            // The index merges every match of a prefix before it gives one, so asking twice would double the work.
            stride: if spelled_out.is_some() { FIRST_STRIDE } else { end },
            query: spelled_out.unwrap_or_else(|| sql::phrase(search)),
            negated,
            bits: vec![0; end as usize / 64 + 1],
            known_from: end,
        })
    }

    /// Looks up all the ids from `id` on.
    pub fn reach(&mut self, db: &Connection, id: i64) -> rusqlite::Result<()> {
        if id >= self.known_from {
            return Ok(());
        }
        let from = id.min(self.known_from.saturating_sub(self.stride)).max(0);
        let mut find =
            db.prepare_cached("SELECT rowid FROM search WHERE search MATCH ? AND rowid >= ? AND rowid < ?")?;
        let mut rows = find.query(params![self.query, from, self.known_from])?;
        while let Some(row) = rows.next()? {
            let id: i64 = row.get(0)?;
            self.bits[id as usize / 64] |= 1 << (id % 64);
        }
        (self.known_from, self.stride) = (from, self.stride.saturating_mul(4));
        Ok(())
    }

    pub fn allows(&self, id: i64) -> bool {
        self.bits.get(id as usize / 64).is_some_and(|bits| bits >> (id % 64) & 1 == 1) != self.negated
    }

    /// The ids must be those of one block.
    pub fn allows_any(&self, ids: std::ops::RangeInclusive<i64>) -> bool {
        let words = self.bits.get(*ids.start() as usize / 64..=*ids.end() as usize / 64).unwrap_or_default();
        self.negated || words.iter().any(|bits| *bits != 0)
    }
}

/// A query for the whole words that the search's last word begins, if they are few. The index can read those in part.
fn spellings(db: &Connection, search: &Words) -> rusqlite::Result<Option<String>> {
    if !search.prefix {
        return Ok(Some(sql::phrase(search)));
    }
    // Only here is it plain how the index folds and splits the text.
    let text = search.text.to_ascii_lowercase();
    if !text.is_ascii() {
        return Ok(None);
    }
    let mut before =
        Vec::from_iter(text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    let Some(start) = before.pop() else { return Ok(None) };
    let phrase = |last: &str| format!("\"{} {last}\"", before.join(" "));
    let mut next = db.prepare_cached("SELECT term FROM search_words WHERE term >= ? LIMIT 1")?;
    let (mut words, mut from) = (vec![phrase(start)], format!("{start}\u{1}"));
    while let Some(word) = next.query_row([&from], |row| row.get::<_, String>(0)).optional()? {
        if !word.starts_with(start) {
            break;
        }
        if words.len() > MAX_SPELLINGS {
            return Ok(None);
        }
        words.push(phrase(&word));
        from = word + "\u{1}";
    }
    Ok(Some(words.join(" OR ")))
}
