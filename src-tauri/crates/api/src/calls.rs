//! Listing, following and reading calls.

pub use scry_db::{Call, CallEdit, CallProgress, Intervention, Source};
use scry_ingest::{index, transcripts::Transcripts};
use scry_insight::failure;
pub use scry_insight::failure::Crash;
use scry_query::{calls, detail, follow::Follower, frames};
pub use scry_query::{
    calls::{Counts, Page, Sort},
    delivered::Delivered,
    detail::{CallDetail, PROGRESS_UPDATES, ProgressUpdate},
    frames::{Frame, OutputLine},
};
use serde::Serialize;

use crate::{Context, Error, Result, Selection, indexing::Changes};

/// A call as a row of a table shows it.
#[derive(Serialize, specta::Type)]
pub struct ListedCall {
    #[serde(flatten)]
    pub call: Call,
    /// Why it failed, on one line.
    pub failure: Option<String>,
}

#[derive(Serialize, specta::Type)]
pub struct CallReport {
    #[serde(flatten)]
    pub detail: CallDetail,
    pub failure: Option<String>,
    /// If the server died during the call or just after it.
    pub crash: Option<Crash>,
}

pub fn rows(context: &Context, selection: &Selection, page: Page) -> Result<Vec<ListedCall>> {
    let row = |call| Ok(ListedCall { failure: why_failed(context, &call)?, call });
    calls::page(context.db()?, selection, page)?.into_iter().map(row).collect()
}

/// A call's place in a listing, if it is among the first 100,000.
pub fn position(context: &Context, selection: &Selection, order: Page, id: i64) -> Result<Option<u32>> {
    for limit in [1000, 100_000] {
        let (mut seen, mut found) = (0, None);
        calls::each_id(context.db()?, selection, Page { offset: 0, limit, ..order }, |other| {
            found = found.or((other == id).then_some(seen));
            seen += 1;
            Result::<()>::Ok(())
        })?;
        if found.is_some() || seen < limit {
            return Ok(found);
        }
    }
    Ok(None)
}

pub fn why_failed(context: &Context, call: &Call) -> Result<Option<String>> {
    Ok(failure::message(context.db()?, call)?)
}

pub fn report(context: &Context, id: i64) -> Result<CallReport> {
    let detail = detail(context, id)?;
    let crash = failure::crash(context.db()?, &detail.call)?;
    Ok(CallReport { failure: why_failed(context, &detail.call)?, crash, detail })
}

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
