//! `traces.db`: its schema, and how values stand in it. `ingest` writes it and `query` reads it.
//!
//! [`calls`] describes a call's columns, [`body`] a frame's stored text, [`blocks`] the packed copy that charts read,
//! and [`capture`] the lines of an export. [`functions`] are those that SQL may call.

pub mod blocks;
pub mod body;
pub mod calls;
pub mod capture;
pub mod cause;
mod changes;
mod clause;
pub mod columns;
pub mod edit;
mod error;
pub mod exchange;
pub mod fault;
pub mod functions;
mod kinds;
pub mod own;
pub mod sequences;

use std::{
    cell::OnceCell,
    ops::{Deref, DerefMut},
};

pub use calls::{Call, CallProgress};
pub use changes::{ResultChange, ResultChanges};
pub use clause::Where;
pub use edit::{CallEdit, Intervention};
pub use error::Error;
pub use kinds::*;
pub use own::{OWN_NAME, not_own};
use rusqlite::Connection;
pub use rusqlite::InterruptHandle;
use scry_home::{DataDir, Settings};
use scry_redact::Redactor;
use scry_store::Schema;

pub const FILE_NAME: &str = "traces.db";

pub const SCHEMA: Schema = Schema {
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
        include_str!("../migrations/012-contexts.sql"),
        include_str!("../migrations/013-start-cause.sql"),
        include_str!("../migrations/014-indexing.sql"),
        include_str!("../migrations/015-tokens.sql"),
        include_str!("../migrations/016-clients.sql"),
        include_str!("../migrations/017-received.sql"),
        include_str!("../migrations/018-importing.sql"),
        include_str!("../migrations/019-rules.sql"),
    ],
};

/// A connection to `traces.db`.
pub struct Db {
    connection: Connection,
    data: DataDir,
    /// For [`Self::mask_keys`], if the user has any.
    patterns: OnceCell<Option<Redactor>>,
}

impl Db {
    /// Creates or migrates the file, with `before_upgrade` ahead of that. To read, take one from `ingest` instead,
    /// which first repairs the file and applies the redaction rules.
    pub fn connect(
        data: &DataDir,
        before_upgrade: fn() -> Result<(), scry_home::Error>,
    ) -> Result<Self, Error> {
        let connection = scry_store::open(&data.traces_db(), &SCHEMA, before_upgrade)?;
        connection.set_prepared_statement_cache_capacity(64);
        // Text that is overwritten or deleted would otherwise linger in its page, even once that is used again.
        connection.pragma_update(None, "secure_delete", "ON")?;
        functions::register(&connection)?;
        Ok(Self { connection, data: data.clone(), patterns: OnceCell::new() })
    }

    pub fn data(&self) -> &DataDir {
        &self.data
    }

    /// Folders and sessions are stored as they are, since rows are chosen by them. The user's patterns hide them
    /// on their way out. While those cannot be read, any of them may be what they hide.
    pub fn mask_keys<const N: usize>(&self, keys: [&mut Option<String>; N]) {
        let load = || key_redactor(&self.data).unwrap_or_else(|_| Some(Redactor::hiding_everything()));
        let Some(redactor) = self.patterns.get_or_init(load) else { return };
        for key in keys.into_iter().flatten() {
            *key = redactor.text(key).into_owned();
        }
    }

    /// The bytes that hold data.
    pub fn size(&self) -> Result<u64, Error> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.query_row(sql, [], |row| row.get::<_, i64>(0))? as u64)
    }

    /// The id of the call indexed last. A deletion does not lower it.
    pub fn last_call(&self) -> Result<i64, Error> {
        Ok(calls::last_id(self)?)
    }
}

/// What hides folders and sessions. `None` if the user has no pattern.
pub fn key_redactor(data: &DataDir) -> Result<Option<Redactor>, scry_home::Error> {
    let patterns = Settings::load(data)?.redaction.patterns;
    let redactor = (!patterns.is_empty()).then(|| Redactor::new(&[], &patterns, &[]));
    redactor.transpose().map_err(|cause| scry_home::Error::BadPattern { path: data.settings(), cause })
}

impl Deref for Db {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Db {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
