//! Telling the user what the limits are about to take, and what they took.

use chrono::Utc;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{Deleted, payloads::KEPT_BYTES};
use crate::{
    Error, Notice, NoticeId, NoticeKind, Traces,
    columns::{self, Word, time},
};

const REMEDY: &str = "Change the limit in Settings, or under `retention` in settings.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum RetentionNotice {
    NearSize,
    Size,
    Age,
}

impl Traces {
    /// What has happened to the user's data without their asking, or is about to, in any project and at any time.
    pub fn keeping_notices(&self) -> Result<Vec<Notice>, Error> {
        // What was taken says more than the warning of it.
        let sql = "SELECT kind, bound, at, calls, shortened_calls FROM retention_notices WHERE NOT dismissed
                   AND (kind != 'near_size' OR NOT EXISTS (SELECT 1 FROM retention_notices WHERE kind = 'size' AND NOT dismissed))";
        let size = self.size()?;
        let mut notices = columns::all(&self.db, sql, [], |row| {
            let (Word(about), bound, at, calls, shortened) = row.try_into()?;
            let kind = if about == RetentionNotice::NearSize {
                NoticeKind::NearSizeLimit
            } else {
                NoticeKind::Pruned
            };
            let notice = Notice::standing(kind, None, message(about, bound, size, calls, shortened));
            Ok(Notice { id: Some(NoticeId::Retention(about)), at: time(at), ..notice })
        })?;
        notices.extend(scry_store::library_repair(&self.data).map(|(report, at)| Notice {
            at,
            id: Some(NoticeId::LibraryRepair),
            ..Notice::standing(NoticeKind::LibraryRepaired, None, report)
        }));
        Ok(notices)
    }

    pub(crate) fn dismiss_retention_notice(&self, about: RetentionNotice) -> Result<usize, Error> {
        let sql = "UPDATE retention_notices SET dismissed = TRUE WHERE kind = ?1 OR (?1, kind) = ('size', 'near_size')";
        self.edit(sql, [Word(about)])
    }

    /// Warns of the size limit, and returns since when. `None` withdraws the warning.
    pub(super) fn warn_of_size(&self, megabytes: Option<u32>) -> Result<i64, Error> {
        let sql = "SELECT bound, at FROM retention_notices WHERE kind = 'near_size'";
        let (warned_of, since) =
            self.db.query_row(sql, [], |row| <(u32, i64)>::try_from(row)).optional()?.unzip();
        if warned_of == megabytes {
            return Ok(since.unwrap_or_default());
        }
        let now = Utc::now().timestamp_micros();
        match megabytes {
            Some(megabytes) => self.edit(
                "INSERT OR REPLACE INTO retention_notices (kind, bound, at) VALUES ('near_size', ?, ?)",
                (megabytes, now),
            ),
            None => self.edit("DELETE FROM retention_notices WHERE kind = 'near_size'", []),
        }?;
        Ok(now)
    }

    /// An age takes something every day, so once its notice is dismissed only another age brings it back.
    pub(super) fn note_taken(&self, about: RetentionNotice, bound: u32, taken: Deleted) -> Result<(), Error> {
        let sql = "INSERT INTO retention_notices (kind, bound, at, calls, shortened_calls) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET bound = ?2, at = ?3, dismissed = dismissed AND kind = 'age' AND bound = ?2,
                    calls = ?4 + iif(dismissed, 0, calls), shortened_calls = ?5 + iif(dismissed, 0, shortened_calls)";
        let now = Utc::now().timestamp_micros();
        self.edit(sql, (Word(about), bound, now, taken.calls as i64, taken.shortened_calls as i64)).map(drop)
    }
}

fn message(about: RetentionNotice, bound: u32, size: u64, calls: u32, shortened: u32) -> String {
    let count = |number: u32, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let deleted = match calls {
        0 => "deleted the oldest output and turns, and no call".to_owned(),
        _ => format!("deleted the oldest {}", count(calls, "call")),
    };
    let cut = format!("cut the large payloads of {} to {} KiB", count(shortened, "call"), KEPT_BYTES >> 10);
    match about {
        RetentionNotice::NearSize => format!(
            "Traces take {:.0}% of the size limit of {bound} MB. Past it, Scry cuts large payloads short and then deletes the oldest calls. {REMEDY}",
            size as f64 / (f64::from(bound) * 1e4)
        ),
        RetentionNotice::Size => {
            let taken = match (shortened, calls) {
                (0, _) => deleted,
                (_, 0) => cut,
                _ => format!("{cut} and {deleted}"),
            };
            format!("Traces reached the size limit of {bound} MB, so Scry {taken}. {REMEDY}")
        }
        RetentionNotice::Age => {
            format!("Under the age limit of {}, Scry {deleted}. {REMEDY}", count(bound, "day"))
        }
    }
}
