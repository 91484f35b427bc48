//! Listing, following and reading calls.

pub use scry_db::{Call, CallProgress, Source};
use scry_ingest::{index, transcripts::Transcripts};
use scry_query::{calls, detail, follow::Follower, frames};
pub use scry_query::{
    calls::{Counts, Page, Sort},
    detail::{CallDetail, PROGRESS_UPDATES, ProgressUpdate},
    frames::{Frame, OutputLine},
};

use crate::{Context, Error, Result, Selection, indexing::Changes};

pub fn page(context: &Context, selection: &Selection, page: Page) -> Result<Vec<Call>> {
    Ok(calls::page(context.db()?, selection, page)?)
}

/// Visits the calls of a page of any length, in flat memory.
pub fn each<E: From<Error> + From<scry_db::Error>>(
    context: &Context,
    selection: &Selection,
    page: Page,
    mut visit: impl FnMut(Call) -> Result<(), E>,
) -> Result<(), E> {
    let db = context.db()?;
    calls::each_id(db, selection, page, |id| visit(calls::get(db, id)?))
}

pub fn count(context: &Context, selection: &Selection) -> Result<Counts> {
    Ok(calls::count(context.db()?, selection)?)
}

pub fn detail(context: &Context, id: i64) -> Result<CallDetail> {
    Ok(detail::get(context.db()?, id)?)
}

pub fn progress(context: &Context, call: i64) -> Result<Vec<ProgressUpdate>> {
    Ok(detail::progress(context.db()?, call)?)
}

/// As it was sent, but for redaction.
pub fn frame_text(context: &Context, frame: i64) -> Result<String> {
    Ok(frames::text(context.db()?, frame)?)
}

/// Hands out each call of a selection once, when it has ended.
pub struct Follow {
    changes: Changes,
    changed: Transcripts,
    follower: Follower,
}

impl Follow {
    pub fn start(context: &Context) -> Result<Self> {
        Ok(Self {
            changes: Changes::watch(context.data()),
            changed: Transcripts::All,
            follower: Follower::default(),
        })
    }

    /// Indexes what has come. If that fails, what was there before can still be read.
    pub fn index(&self, context: &mut Context) -> Result<()> {
        Ok(index::run(context.writer_mut()?, &self.changed, |_| {}).map(drop)?)
    }

    /// The latest `limit` calls that have ended since this was last asked, or all for 0. Oldest first.
    pub fn ended(&mut self, context: &mut Context, selection: &Selection, limit: u32) -> Result<Vec<Call>> {
        let writer = context.writer_mut()?;
        match self.follower.ended(writer, selection, limit) {
            // Indexing repairs it.
            Err(scry_db::Error::Corrupt) => writer.index_readable()?,
            calls => return Ok(calls?),
        }
        Ok(self.follower.ended(writer, selection, limit)?)
    }

    /// Returns once there is something to index.
    pub fn wait(&mut self) -> Result<()> {
        self.changed = self.changes.wait(None);
        Ok(())
    }
}
