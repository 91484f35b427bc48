//! Importing a capture. The whole file is checked before any of it is stored, and [`merge`] adds only what the
//! store lacks, so an import that was interrupted can be run again.

mod merge;

use std::{fs::File, io::Seek, path::Path};

use chrono::{DateTime, Utc};
use merge::{Merge, MergeState};
use scry_db::capture::{BadCapture, lines::Lines};
use serde::Serialize;

use crate::{Error, Writer, blocks, deletion, ids, retention, writer::begin};

/// A batch ends after this many lines or bytes, so that live traffic gets its turn at the lock.
const BATCH_LINES: u64 = 10_000;
const BATCH_BYTES: usize = 16 << 20;

/// What an import added. The field names are a public contract.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub calls: u64,
    /// The calls that the store had already.
    pub known_calls: u64,
    pub connections: u64,
    pub turns: u64,
    /// When the capture's first and last calls started.
    pub first_at: Option<DateTime<Utc>>,
    pub last_at: Option<DateTime<Utc>>,
    /// Whether some of them are older than Scry keeps, and will soon be deleted.
    pub past_retention: bool,
    /// What is wrong with the line at which a partial import stopped.
    pub stopped_at: Option<String>,
}

impl Writer {
    /// Whether the call came from a capture, so that its sender chose every word of it.
    pub fn is_imported(&self, call: i64) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM calls WHERE id = ? AND origin_id IS NOT NULL";
        Ok(self.db.prepare_cached(sql)?.exists([call])?)
    }
}

/// A bad line refuses the whole capture, unless `partial` asks for the lines before it.
pub fn import(writer: &mut Writer, path: &Path, partial: bool) -> Result<Imported, Error> {
    let file = File::open(path).map_err(scry_home::Error::io("open", path))?;
    let from_start = || {
        (&file).rewind().map_err(scry_home::Error::io("read from the start of", path))?;
        Ok::<_, Error>(Lines::new(path, &file))
    };
    let (mut imported, mut left) = (Imported::default(), 0);
    let mut lines = from_start()?;
    loop {
        match lines.read() {
            Ok(Some(_)) => left += 1,
            Ok(None) => break,
            Err(bad @ BadCapture::Line { .. }) if partial => {
                imported.stopped_at = Some(bad.to_string());
                break;
            }
            Err(error) => return Err(error.into()),
        }
    }
    deletion::finish(writer)?;
    let (mut lines, mut state) = (from_start()?, MergeState::default());
    let redactor = scry_home::redactor(writer.data())?;
    while left > 0 {
        let _lock = writer.take_turn()?;
        ids::keep_rising(writer)?;
        let transaction = begin(writer)?;
        let mut merge =
            Merge { db: &transaction, redactor: &redactor, state: &mut state, imported: &mut imported };
        let (until, mut bytes) = (left - BATCH_LINES.min(left), 0);
        while left > until && bytes < BATCH_BYTES {
            left -= 1;
            if let Some(line) = lines.read()? {
                bytes += line.bytes;
                merge.add(line)?;
            }
        }
        merge.index_words()?;
        transaction.commit()?;
        ids::keep_rising(writer)?;
        blocks::seal(&mut writer.db)?;
    }
    let cutoff = retention::age_cutoff(writer, retention::status(writer)?.limits.days)?;
    imported.past_retention =
        imported.first_at.zip(cutoff).is_some_and(|(first, cutoff)| first.timestamp_micros() < cutoff);
    Ok(imported)
}
