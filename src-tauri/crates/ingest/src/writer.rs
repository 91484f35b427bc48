use std::{
    fs::File,
    path::{Path, PathBuf},
};

use rusqlite::{Connection, Transaction, TransactionBehavior};
use scry_db::Db;
use scry_home::{DataDir, Os, files};
use scry_store::damage;

use crate::{Error, masking, repair};

const CACHE_KIB: i64 = 24_000;

/// A connection to `traces.db` that repairs the file, and follows it when it is replaced.
pub struct Writer {
    pub(crate) db: Db,
    pub(crate) hooks: Hooks,
    has_had_turn: bool,
}

/// What a [`Writer`] needs from outside the data directory. No hook runs inside a transaction.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// Runs before a database that holds data is migrated. An error leaves that as it is.
    pub before_upgrade: fn() -> Result<(), scry_home::Error>,
    /// The names that the clients' configs give the servers of a project.
    pub server_names: fn(&DataDir, Option<&Path>) -> Vec<String>,
    /// The project of a server that ran in this folder, and whose client named none.
    pub project_of_run: fn(&DataDir, &str, &Path) -> Option<PathBuf>,
}

impl Hooks {
    pub const NONE: Self = Self {
        before_upgrade: || Ok(()),
        server_names: |_, _| Vec::new(),
        project_of_run: |_, _, folder| Some(folder.into()),
    };
}

impl Writer {
    /// Creates the data directory and the database if they are missing. A corrupt database is repaired.
    ///
    /// Show no text from it until [`masking::apply`] has run. That needs room on the disk, and deleting is how room
    /// is made, so it is a step of its own.
    pub fn connect(data: &DataDir, hooks: Hooks) -> Result<Self, Error> {
        data.create()?;
        if let Some(db) = connect_unsuspected(data, hooks)? {
            return Ok(Self { db, hooks, has_had_turn: false });
        }
        // Another process may replace it while this one waits.
        let _lock = lock(data, "index")?;
        Ok(Self { db: connect_repaired(data, hooks)?, hooks, has_had_turn: false })
    }

    /// Connected without hooks, and masked. This is for a store that no client uses, such as a test's.
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        let mut writer = Self::connect(data, Hooks::NONE)?;
        masking::apply(&mut writer, |_| {})?;
        Ok(writer)
    }

    /// Takes the index lock. While that was free, the database may have been repaired, deleted or upgraded.
    pub(crate) fn take_turn(&mut self) -> Result<File, Error> {
        let lock = lock(self.data(), "index")?;
        // A new connection reads the whole schema, which is a tenth of the work for a lone call.
        if std::mem::replace(&mut self.has_had_turn, true) || !self.is_current() {
            self.reconnect()?;
        }
        // A batch should write each page only once.
        self.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(lock)
    }

    fn is_current(&self) -> bool {
        let version = self.pragma_query_value(None, "user_version", |row| row.get(0));
        version.is_ok_and(|version: u32| version as usize == scry_db::SCHEMA.migrations.len())
            && !damage::is_suspected(&self.data().traces_db())
            && !damage::is_replaced(self)
    }

    /// Replaces the connection by one to the file that is there now. The caller holds the index lock.
    pub(crate) fn reconnect(&mut self) -> Result<(), Error> {
        // Windows cannot rename a file that is open.
        if Os::CURRENT == Os::Windows && damage::is_suspected(&self.data().traces_db()) {
            *self.db = Connection::open_in_memory()?;
        }
        self.db = connect_repaired(self.data(), self.hooks)?;
        Ok(())
    }

    /// One statement. It takes its turn with the indexers, since a batch can outlast SQLite's patience.
    pub(crate) fn edit(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize, Error> {
        let _lock = lock(self.data(), "index")?;
        if damage::is_replaced(self) {
            return Err(scry_db::Error::Corrupt.into());
        }
        Ok(self.execute(sql, values)?)
    }
}

/// For reading what has been written.
impl std::ops::Deref for Writer {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}

/// A write transaction. The caller holds the index lock.
pub(crate) fn begin(db: &Connection) -> rusqlite::Result<Transaction<'_>> {
    Transaction::new_unchecked(db, TransactionBehavior::Immediate)
}

pub(crate) fn lock(data: &DataDir, name: &str) -> Result<File, Error> {
    let path = data.lock_file(name);
    Ok(files::lock(&path).map_err(scry_home::Error::io("lock", path))?)
}

/// `None` if the file has to be checked first.
fn connect_unsuspected(data: &DataDir, hooks: Hooks) -> Result<Option<Db>, Error> {
    if damage::is_suspected(&data.traces_db()) {
        return Ok(None);
    }
    match Db::connect(data, hooks.before_upgrade) {
        Err(scry_db::Error::Corrupt) => Ok(None),
        connected => Ok(Some(connected?)),
    }
}

/// The caller holds the index lock.
fn connect_repaired(data: &DataDir, hooks: Hooks) -> Result<Db, Error> {
    if let Some(db) = connect_unsuspected(data, hooks)? {
        return Ok(db);
    }
    repair::run(data)?;
    Ok(Db::connect(data, hooks.before_upgrade)?)
}
