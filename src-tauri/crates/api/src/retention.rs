//! Limits on the store, pins, and deleting.

use chrono::{DateTime, TimeDelta, Utc};
pub use scry_home::Retention;
use scry_home::{DataDir, Settings, merge};
use scry_ingest::{Writer, deletion, index, retention};
pub use scry_ingest::{
    deletion::{Deleted, Deletion},
    retention::RetentionStatus,
};

use crate::{
    Context, Error, Result, context::connect, filter::require_server, indexing, lessons, view_state,
};

pub fn status(context: &Context) -> Result<RetentionStatus> {
    Ok(retention::status(context.writer()?)?)
}

/// How many calls an age limit would delete now.
pub fn count_older(context: &Context, days: u16) -> Result<u64> {
    Ok(deletion::count(context.db()?, &Deletion::Before(Utc::now() - TimeDelta::days(days.into())))?)
}

/// Saves those of the limits that differ from `shown`, and applies all at once.
pub fn set_limits(context: &Context, shown: Retention, limits: Retention) -> Result<Deleted> {
    Settings::update(context.data(), |settings| {
        settings.retention = Some(merge(&shown, limits, &settings.retention.unwrap_or(shown)));
    })?;
    Ok(retention::apply(&mut connect(context.data())?)?)
}

pub fn set_pinned(context: &Context, calls: &[i64], pinned: bool) -> Result<()> {
    Ok(retention::set_pinned(context.writer()?, calls, pinned)?)
}

/// The store, opened in a way that works on a full disk.
pub struct Deleter(Writer, DataDir);

impl Deleter {
    /// Indexes what still waits, which is meant too. If that fails, `warn` hears why, and the rest can still go.
    pub fn open(context: &Context, warn: impl FnOnce(Error)) -> Result<Self> {
        let mut writer = connect(context.data())?;
        index::before_deleting(&mut writer).unwrap_or_else(|error| warn(error.into()));
        Ok(Self(writer, context.data().clone()))
    }

    /// A misspelt name must not pass for a server with nothing to delete.
    pub fn server(&self, name: String) -> Result<Deletion> {
        require_server(&self.0, &name).map(|()| Deletion::Server(name))
    }

    /// How many calls [`Self::delete`] would delete.
    pub fn count(&self, deletion: &Deletion) -> Result<u64> {
        Ok(deletion::count(&self.0, deletion)?)
    }

    pub fn delete(&mut self, deletion: &Deletion) -> Result<Deleted> {
        let deleted = deletion::delete(&mut self.0, deletion)?;
        indexing::signal_change(&self.1);
        view_state::forget_screens(&self.1)?;
        lessons::forget_deleted(&Context::new(&self.1), &self.0)?;
        Ok(deleted)
    }

    /// Without a limit, applies those in the settings.
    pub fn prune(&mut self, older_than: Option<DateTime<Utc>>, max_bytes: Option<u64>) -> Result<Deleted> {
        let mut deleted = match older_than {
            Some(time) => self.delete(&Deletion::Before(time))?,
            None if max_bytes.is_none() => retention::apply(&mut self.0)?,
            None => Deleted::default(),
        };
        if let Some(bytes) = max_bytes {
            deleted += retention::shrink_to(&mut self.0, bytes)?;
        }
        indexing::signal_change(&self.1);
        Ok(deleted)
    }
}
