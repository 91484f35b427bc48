//! Telling the user what the limits are about to take, and what they took.

use scry_db::{
    Db, Error, RetentionNotice,
    columns::{self, Word, time},
};

use crate::notices::{Notice, NoticeId, NoticeKind};

const REMEDY: &str = "Change the limit in Settings, or under `retention` in settings.json";

/// They hold in any project and at any time.
pub fn notices(db: &Db) -> Result<Vec<Notice>, Error> {
    // What was taken says more than the warning of it.
    let sql = "SELECT kind, bound, at, calls, shortened_calls FROM retention_notices WHERE NOT dismissed
               AND (kind != 'near_size' OR NOT EXISTS (SELECT 1 FROM retention_notices WHERE kind = 'size' AND NOT dismissed))";
    let size = db.size()?;
    let notices = columns::all(db, sql, [], |row| {
        let (Word(about), bound, at, calls, shortened) = row.try_into()?;
        let kind =
            if about == RetentionNotice::NearSize { NoticeKind::NearSizeLimit } else { NoticeKind::Pruned };
        let notice = Notice::standing(kind, None, message(about, bound, size, calls, shortened));
        Ok(Notice { id: Some(NoticeId::Retention(about)), at: time(at), ..notice })
    })?;
    Ok(notices)
}

fn message(about: RetentionNotice, bound: u32, size: u64, calls: u32, shortened: u32) -> String {
    let count = |number: u32, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let deleted = match calls {
        0 => "deleted the oldest output and turns, and no call".to_owned(),
        _ => format!("deleted the oldest {}", count(calls, "call")),
    };
    let cut = format!(
        "cut the large payloads of {} to {} KiB",
        count(shortened, "call"),
        scry_ingest::retention::KEPT_BYTES >> 10
    );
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
