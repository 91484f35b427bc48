//! `traces.db`: what the relays recorded, and the questions that can be asked of it.
//!
//! [`Traces::index`] moves journals into the database. Everything else on [`Traces`] reads, and is shared by
//! the window and the command line: [`Call`]s and [`Connection`]s, chosen with the [`filter`] language, and
//! the [`Overview`] and [`Timeline`] behind the charts.

mod body;
mod capture;
mod changes;
mod columns;
mod corruption;
mod erase;
mod error;
pub mod filter;
mod ids;
mod index;
mod masking;
mod outbox;
pub mod project;
mod query;
mod rollup;
mod search;

use std::cell::OnceCell;

use scry_home::DataDir;
use scry_store::Schema;
use scry_wire::Redactor;

pub use capture::{BadCapture, Captured};
pub use changes::{Changed, Changes};
pub use erase::{Deleted, Deletion, Keeping, RetentionNotice};
pub use error::Error;
pub use index::{ImportProgress, Imported, Indexed, default_transcript_dir, follow_transcripts};
pub use masking::Hidden;
pub use outbox::{Delivery, Outbox, Owed};
pub use query::*;
pub use rusqlite::InterruptHandle;

const SCHEMA: Schema = Schema {
    migrations: &[
        include_str!("../migrations/001-wire.sql"),
        include_str!("../migrations/002-checks.sql"),
        include_str!("../migrations/003-agents.sql"),
        include_str!("../migrations/004-http.sql"),
        include_str!("../migrations/005-scale.sql"),
        include_str!("../migrations/006-model-turns.sql"),
        include_str!("../migrations/007-sharing.sql"),
        include_str!("../migrations/008-keeping.sql"),
        include_str!("../migrations/009-masking.sql"),
        include_str!("../migrations/010-figures.sql"),
        include_str!("../migrations/011-deleting.sql"),
    ],
};

pub struct Traces {
    db: rusqlite::Connection,
    data: DataDir,
    /// For [`Self::mask_keys`], if the user has any.
    patterns: OnceCell<Option<Redactor>>,
}

impl Traces {
    /// Creates the data directory and the database if they are missing. A corrupt database is repaired.
    /// If the redaction rules have changed, this returns only once what is stored is under them.
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        Self::open_reporting(data, |_| {})
    }

    /// As [`Self::open`]. While stored text is masked, `report` hears how much is done, from 0 to 1.
    pub fn open_reporting(data: &DataDir, report: impl FnMut(f64)) -> Result<Self, Error> {
        let mut traces = Self::open_to_delete(data)?;
        traces.apply_rules(report)?;
        Ok(traces)
    }

    /// Masking needs room on the disk, and deleting is how room is made. Show no text from this.
    pub fn open_to_delete(data: &DataDir) -> Result<Self, Error> {
        data.create()?;
        if let Some(traces) = Self::connect_unsuspected(data)? {
            return Ok(traces);
        }
        // Another process may replace it while this one waits.
        let _lock = index::lock(data)?;
        Self::connect_repaired(data)
    }

    fn connect(data: &DataDir) -> Result<Self, Error> {
        // Wrapped servers index through the per-user copy of `scry`, which must know the new schema first.
        let db = scry_store::open(&data.traces_db(), &SCHEMA, scry_home::stable_copy::refresh)?;
        db.set_prepared_statement_cache_capacity(64);
        // Text that is overwritten or deleted would otherwise linger in its page, even once that is used again.
        db.pragma_update(None, "secure_delete", "ON")?;
        body::register(&db)?;
        query::causes::register(&db)?;
        query::habits::register(&db)?;
        query::sequences::register(&db)?;
        project::register(&db)?;
        Ok(Self { db, data: data.clone(), patterns: OnceCell::new() })
    }

    /// Lets another thread stop the query that is under way, which then fails with [`Error::Cancelled`].
    pub fn interrupter(&self) -> InterruptHandle {
        self.db.get_interrupt_handle()
    }
}
