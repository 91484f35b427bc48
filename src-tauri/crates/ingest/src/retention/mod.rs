//! RetentionStatus the store within an age and a size. Every run of the indexer ends with this.

mod clock;
mod payloads;

use std::num::NonZeroU32;

use rusqlite::OptionalExtension;
use scry_db::{
    RetentionNotice,
    columns::{AsJson, Word, time},
};
use scry_home::{Retention, Settings};
use scry_journal::wall_us;
use serde::Serialize;

use self::clock::DAY_US;
pub use self::payloads::KEPT_BYTES;
use crate::{
    Error, Writer,
    batches::{file_size, is_no_room},
    deletion::{self, Deleted, Deletion, UNPROTECTED, erasure},
    masking,
};

/// The share of the size limit from which the user is warned.
const WARN_FROM: f64 = 0.8;
/// How long the warning of a limit that the user never chose stands before anything is taken.
const GRACE_US: i64 = 7 * DAY_US;
/// A store that outgrows its limit is cut to this share of it, so that the work is not needed again at once.
const TRIM_TO: f64 = 0.9;
/// Erasing rewrites the search index, and an age takes calls all day. Past this size it is done once a day.
const QUICK_TO_ERASE: u64 = 100_000_000;

/// What the store holds, and the limits that apply to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct RetentionStatus {
    pub limits: Retention,
    pub defaults: Retention,
    pub bytes: u64,
    pub pinned_calls: u32,
}

pub fn status(writer: &Writer) -> Result<RetentionStatus, Error> {
    let pinned_calls =
        writer.query_row("SELECT count(*) FROM calls WHERE mark IS NOT NULL", [], |row| row.get(0))?;
    let limits = Settings::load(writer.data())?.retention.unwrap_or(default_limits(writer)?);
    Ok(RetentionStatus { limits, defaults: Retention::DEFAULT, bytes: writer.size()?, pinned_calls })
}

/// Retention leaves a pinned call alone.
pub fn set_pinned(writer: &Writer, calls: &[i64], pinned: bool) -> Result<(), Error> {
    deletion::require_calls(writer, calls)?;
    let sql = "UPDATE calls SET mark = iif(?, 'pinned', NULL) WHERE id IN (SELECT value FROM json_each(?))";
    writer.edit(sql, (pinned, AsJson(calls))).map(drop)
}

/// Takes what is past the limits. It costs a few reads when nothing is.
pub fn apply(writer: &mut Writer) -> Result<Deleted, Error> {
    let chosen = Settings::load(writer.data())?.retention;
    let (limits, size) = (chosen.unwrap_or(default_limits(writer)?), file_size(writer)?);
    // Neither limit waits for the other to work.
    let (aged, trimmed) =
        (apply_age(writer, limits.days), apply_size(writer, limits.megabytes, chosen.is_some()));
    let mut deleted = aged?;
    deleted += trimmed?;
    Ok(Deleted { freed_bytes: size.saturating_sub(file_size(writer)?), ..deleted })
}

/// The time before which calls are too old, if there is an age limit.
pub(crate) fn age_cutoff(writer: &Writer, days: Option<NonZeroU32>) -> Result<Option<i64>, Error> {
    // The clock is followed without a limit too, or one that is set later would take the time since for a leap.
    let now = clock::steady(writer, wall_us())?;
    let cutoff = days.map(|days| now.saturating_sub(i64::from(days.get()).saturating_mul(DAY_US)));
    Ok(cutoff.filter(|cutoff| *cutoff > 0))
}

/// Cuts large payloads, then deletes the oldest traces, until the store is no larger or holds only what is pinned
/// or running.
pub fn shrink_to(writer: &mut Writer, bytes: u64) -> Result<Deleted, Error> {
    let (_lock, size) = (deletion::lock(writer.data())?, file_size(writer)?);
    let mut deleted = Deleted::default();
    // A search index that has yet to be filled counts towards the size too. Each round makes room for more of it.
    loop {
        let is_filled = match masking::apply(writer, |_| {}) {
            Err(Error::Db(scry_db::Error::Database(cause))) if is_no_room(&cause) => false,
            applied => applied.map(|()| true)?,
        };
        let taken = trim(writer, bytes, 1.0, |_, _| Ok(()))?;
        deleted += taken;
        if is_filled || taken == Deleted::default() {
            break;
        }
    }
    if file_size(writer)? > writer.size()? {
        erasure::run(writer)?;
    }
    Ok(Deleted { freed_bytes: size.saturating_sub(file_size(writer)?), ..deleted })
}

/// A store whose calls are from before there were any limits has none.
fn default_limits(writer: &Writer) -> Result<Retention, Error> {
    let is_newer =
        writer.prepare_cached("SELECT 1 FROM retention WHERE defaults_since IS NOT NULL")?.exists([])?;
    Ok(if is_newer { Retention::DEFAULT } else { Retention::UNLIMITED })
}

fn apply_age(writer: &mut Writer, days: Option<NonZeroU32>) -> Result<Deleted, Error> {
    let Some((cutoff, days)) = age_cutoff(writer, days)?.zip(days) else { return Ok(Deleted::default()) };
    let sql = format!(
        "SELECT EXISTS (SELECT 1 FROM calls WHERE started_at < ?1 AND {UNPROTECTED})
            OR EXISTS (SELECT 1 FROM turns WHERE started_at < ?1 AND ended_at < ?1 AND open_journal IS NULL
                AND NOT EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id))
            OR EXISTS (SELECT 1 FROM connections
                WHERE state IN ('stopped', 'exited', 'crashed', 'start_failed', 'killed', 'captured') AND started_at < ?1
                AND coalesce(ended_at, 0) < ?1 AND NOT EXISTS (SELECT 1 FROM calls WHERE connection_id = connections.id))"
    );
    if !writer.query_row(&sql, [cutoff], |row| row.get::<_, bool>(0))? {
        return Ok(Deleted::default());
    }
    let _lock = deletion::lock(writer.data())?;
    let erase_at = if writer.size()? > QUICK_TO_ERASE { wall_us() + DAY_US } else { 0 };
    let calls = delete_before(writer, cutoff, erase_at)?;
    let deleted = Deleted { calls: calls.unwrap_or(0), ..Deleted::default() };
    if calls.is_some() {
        note_taken(writer, RetentionNotice::Age, days.get(), deleted)?;
    }
    if erasure::is_due(writer)? {
        erasure::run(writer)?;
    }
    Ok(deleted)
}

fn apply_size(writer: &mut Writer, megabytes: Option<NonZeroU32>, is_chosen: bool) -> Result<Deleted, Error> {
    let size = writer.size()?;
    let share = |megabytes: u32| size as f64 / (f64::from(megabytes) * 1e6);
    let near = megabytes.map(NonZeroU32::get).filter(|megabytes| share(*megabytes) >= WARN_FROM);
    let warned_for = wall_us() - warn_of_size(writer, near)?;
    let Some(megabytes) = near.filter(|it| is_time_to_trim(share(*it), is_chosen, warned_for)) else {
        return Ok(Deleted::default());
    };
    let _lock = deletion::lock(writer.data())?;
    trim(writer, u64::from(megabytes) * 1_000_000, TRIM_TO, |writer, taken| {
        note_taken(writer, RetentionNotice::Size, megabytes, taken)
    })
}

/// `report` hears of each round. The caller holds the deletion lock.
fn trim(
    writer: &mut Writer,
    limit: u64,
    share: f64,
    report: impl Fn(&Writer, Deleted) -> Result<(), Error>,
) -> Result<Deleted, Error> {
    // Words of calls that are gone count towards the size, and must cost no further call.
    if writer.size()? > limit
        && writer.prepare("SELECT 1 FROM retention WHERE erase_at IS NOT NULL")?.exists([])?
    {
        erasure::run(writer)?;
    }
    let (goal, mut deleted) = (limit as f64 * share, Deleted::default());
    // Halfway between the two is near enough, and saves a long tail of small rounds.
    let enough = if writer.size()? > limit { (goal + limit as f64) / 2.0 } else { f64::MAX };
    let (mut boldness, mut has_payloads) = (1.0, true);
    while let size = writer.size()? as f64
        && size > enough
    {
        let mut taken = Deleted::default();
        if has_payloads {
            // A payload's words in the search index go with it, and may take as much room.
            taken.shortened_calls = payloads::cut_oldest(writer, (size - goal) as u64 / 2)?.len() as u64;
            has_payloads = taken.shortened_calls > 0;
        }
        if !has_payloads {
            // The oldest calls may be the largest, so a big cut is made in steps.
            let part = ((1.0 - goal / size).clamp(0.01, 0.3) * boldness).min(1.0);
            let Some(cutoff) = end_of_oldest(writer, part)? else { break };
            match delete_before(writer, cutoff, 0)? {
                Some(calls) => taken.calls = calls,
                None if part < 1.0 => {
                    boldness *= 4.0;
                    continue;
                }
                None => break,
            }
        }
        report(writer, taken)?;
        deleted += taken;
        erasure::run(writer)?;
    }
    Ok(deleted)
}

fn delete_before(writer: &mut Writer, cutoff: i64, erase_at: i64) -> Result<Option<u64>, Error> {
    deletion::delete_rows(writer, &Deletion::Before(time(cutoff)), writer.last_call()?, erase_at)
}

/// A time before which lies about that part of the calls, of the other output or of the turns, whichever is first.
fn end_of_oldest(writer: &Writer, part: f64) -> Result<Option<i64>, Error> {
    let kinds = [
        format!("started_at AS at FROM calls WHERE {UNPROTECTED}"),
        "at FROM frames INDEXED BY frames_without_call WHERE call_id IS NULL
         AND connection_id NOT IN (SELECT connection_id FROM calls WHERE mark IS NOT NULL AND connection_id)"
            .to_owned(),
        "ended_at AS at FROM turns WHERE open_journal IS NULL
         AND id NOT IN (SELECT turn_id FROM calls WHERE mark IS NOT NULL AND turn_id)"
            .to_owned(),
    ];
    let mut ends = Vec::new();
    for kind in kinds {
        let count: i64 =
            writer.query_row(&format!("SELECT count(*) FROM (SELECT {kind})"), [], |row| row.get(0))?;
        let sql = format!("SELECT max(at) + 1 FROM (SELECT {kind} ORDER BY 1 LIMIT ?)");
        let oldest = (count as f64 * part).ceil() as i64;
        ends.extend(writer.query_row(&sql, [oldest], |row| row.get::<_, Option<i64>>(0))?);
    }
    // Taking all of each kind means the latest of their ends.
    Ok(if part < 1.0 { ends.into_iter().min() } else { ends.into_iter().max() })
}

/// Warns of the size limit, and returns since when. `None` withdraws the warning.
fn warn_of_size(writer: &Writer, megabytes: Option<u32>) -> Result<i64, Error> {
    let sql = "SELECT bound, at FROM retention_notices WHERE kind = 'near_size'";
    let (warned_of, since) = writer.query_row(sql, [], |row| <(u32, i64)>::try_from(row)).optional()?.unzip();
    if warned_of == megabytes {
        return Ok(since.unwrap_or_default());
    }
    let now = wall_us();
    match megabytes {
        Some(megabytes) => writer.edit(
            "INSERT OR REPLACE INTO retention_notices (kind, bound, at) VALUES ('near_size', ?, ?)",
            (megabytes, now),
        ),
        None => writer.edit("DELETE FROM retention_notices WHERE kind = 'near_size'", []),
    }?;
    Ok(now)
}

/// An age takes something every day, so once its notice is dismissed only another age brings it back.
fn note_taken(writer: &Writer, about: RetentionNotice, bound: u32, taken: Deleted) -> Result<(), Error> {
    let sql = "INSERT INTO retention_notices (kind, bound, at, calls, shortened_calls) VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET bound = ?2, at = ?3, dismissed = dismissed AND kind = 'age' AND bound = ?2,
                calls = ?4 + iif(dismissed, 0, calls), shortened_calls = ?5 + iif(dismissed, 0, shortened_calls)";
    let now = wall_us();
    writer.edit(sql, (Word(about), bound, now, taken.calls as i64, taken.shortened_calls as i64)).map(drop)
}

/// The default limit waits until its warning has stood for a while, unless the store doubles it first.
fn is_time_to_trim(share: f64, is_chosen: bool, warned_for_us: i64) -> bool {
    share > if is_chosen || warned_for_us > GRACE_US { 1.0 } else { 2.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_that_the_user_never_chose_takes_nothing_in_the_week_after_its_warning() {
        assert!(is_time_to_trim(1.01, true, 0) && !is_time_to_trim(0.99, true, 30 * DAY_US));
        assert!(!is_time_to_trim(1.9, false, 6 * DAY_US) && is_time_to_trim(1.01, false, 8 * DAY_US));
        assert!(is_time_to_trim(2.1, false, 0));
    }
}
