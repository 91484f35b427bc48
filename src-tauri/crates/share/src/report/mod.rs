//! A bug report in Markdown, for a server's author.

mod case;
mod homes;
mod markdown;
mod reproduce;
mod sections;
mod shell;
mod small_capture;

use std::io::Write;

use scry_db::{Db, columns, edit::BY_SERVER};
use scry_query::{Selection, calls};
use scry_wire::Status;

use self::{
    case::Case,
    homes::Homes,
    markdown::{code, count, table},
};
use crate::Error;

/// A GitHub issue holds 65,536 characters, and the reporter has something to say too.
const MAX_BYTES: usize = 60_000;
const FULL_CALLS: usize = 3;
const LISTED_KINDS: usize = 12;
const FOOT: &str =
    "*Written by Scry. Secrets that it recognised are `[REDACTED]`, and the home folder is `~`.*";

/// Calls with the same server, tool and cause.
struct Kind {
    latest: i64,
    calls: u32,
    /// 2 for a server's failures, 1 for other work, 0 for handshakes and lists.
    weight: u8,
}

/// Gives the number of calls that it tells of in full.
pub fn write(db: &Db, selection: &Selection, out: &mut dyn Write) -> Result<u64, Error> {
    crate::require_valid_rules(db)?;
    let kinds = kinds(db, selection)?;
    let total = kinds.iter().map(|kind| kind.calls as usize).sum();
    let mut chosen = Vec::new();
    if total <= FULL_CALLS && kinds.iter().all(|kind| kind.weight == kinds[0].weight) {
        chosen.extend(calls::page(db, selection, calls::Page::newest(0))?.iter().rev().map(|call| call.id));
    } else {
        let gravest = kinds.iter().take_while(|kind| kind.weight == kinds[0].weight);
        chosen.extend(gravest.take(FULL_CALLS).map(|kind| kind.latest));
    }
    let mut parts = match total {
        0 => return Err(Error::BadInput("no call matches, so there is nothing to report".into())),
        1 => Vec::new(),
        _ => overview(db, &kinds, total, chosen.len())?,
    };
    let (level, left) = (if total == 1 { 2 } else { 3 }, MAX_BYTES - parts.concat().len() - 200);
    for id in &chosen {
        parts.push(sections::write(&Case::read(db, *id)?, level, left / chosen.len()));
    }
    writeln!(out, "{}\n\n{FOOT}", parts.join("\n\n")).map_err(Error::Output)?;
    Ok(chosen.len() as u64)
}

/// Failures first, and the most frequent first.
fn kinds(db: &Db, selection: &Selection) -> Result<Vec<Kind>, Error> {
    let (matching, failures) = (selection.matching(), Status::FAILURES.map(crate::word).join("', '"));
    // With one `max`, the bare `id` is that of its row.
    let sql = format!(
        "SELECT id, count(*), iif(status IN ('{failures}') AND {BY_SERVER}, 2, {}), max(started_at) FROM calls WHERE {}
         GROUP BY server, method, tool, status, intervention, {} ORDER BY 3 DESC, 2 DESC, 4 DESC",
        case::work_sql(),
        matching.sql(),
        columns::CAUSE,
    );
    let read =
        |row: &rusqlite::Row| Ok(Kind { latest: row.get(0)?, calls: row.get(1)?, weight: row.get(2)? });
    Ok(columns::all(db, &sql, matching.params(), read)?)
}

fn overview(db: &Db, kinds: &[Kind], total: usize, full: usize) -> Result<Vec<String>, Error> {
    let mut rows = Vec::new();
    for kind in kinds.iter().take(LISTED_KINDS) {
        let call = calls::get(db, kind.latest)?;
        let homes = Homes::around(call.project.as_deref());
        let shown = |text: &String| code(&homes.hide(text));
        rows.push([
            kind.calls.to_string(),
            shown(&call.server),
            shown(call.tool.as_ref().unwrap_or(&call.method)),
            sections::outcome(&call).to_owned(),
            call.error_message.as_ref().map(shown).unwrap_or_default(),
        ]);
    }
    let failed: u32 = kinds.iter().filter(|kind| kind.weight == 2).map(|kind| kind.calls).sum();
    let mut parts = vec![
        format!("## {}, of which {failed} failed", count(total, "call")),
        table(["Calls", "Server", "Call", "Outcome", "Latest message"], rows),
    ];
    if kinds.len() > LISTED_KINDS {
        parts.push(format!("*Cut: the first {LISTED_KINDS} of {} rows.*", kinds.len()));
    }
    if full < total {
        let rows =
            if full == 1 { "the first row".to_owned() } else { format!("each of the first {full} rows") };
        parts.push(format!("The latest call of {rows} follows in full."));
    }
    Ok(parts)
}
