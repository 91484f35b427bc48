use scry_db::{Db, Error, columns};
use scry_home::Settings;
use serde::Serialize;

const MAX_PROBLEMS: usize = 5;

/// What has been read from transcripts, and what could not be.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ImportStatus {
    /// The folders that Scry follows. Empty while reading is off.
    pub following: Vec<String>,
    pub files: i64,
    pub sessions: i64,
    pub turns: i64,
    /// MCP calls in the transcripts, and how many of them a relay saw too.
    pub mcp_calls: i64,
    pub wire_calls: i64,
    pub unreadable_lines: i64,
    /// Reasons to doubt that the figures are complete.
    pub problems: Vec<String>,
}

pub fn status(db: &Db) -> Result<ImportStatus, Error> {
    let sql = "SELECT (SELECT count(*) FROM transcripts), count(DISTINCT session_id), count(*),
            (SELECT count(call_id) FROM tool_uses),
            (SELECT count(*) FROM tool_uses JOIN calls ON calls.id = call_id WHERE source = 'wire'),
            (SELECT coalesce(sum(unreadable), 0) FROM transcripts)
        FROM turns WHERE source = 'transcript' AND shown";
    let (files, sessions, turns, mcp_calls, wire_calls, unreadable_lines) =
        db.query_row(sql, [], |row| row.try_into())?;
    let following =
        Settings::load(db.data())?.transcript_dirs.iter().map(|dir| dir.display().to_string()).collect();
    Ok(ImportStatus {
        following,
        files,
        sessions,
        turns,
        mcp_calls,
        wire_calls,
        unreadable_lines,
        problems: problems(db)?,
    })
}

/// Why transcripts that Scry follows may be missing from the store. A stray bad line is not among them.
pub fn problems(db: &Db) -> Result<Vec<String>, Error> {
    if !Settings::load(db.data()).is_ok_and(|settings| !settings.transcript_dirs.is_empty()) {
        return Ok(Vec::new());
    }
    let sql = "SELECT message FROM transcript_problems ORDER BY path";
    let mut problems: Vec<String> = columns::all(db, sql, [], |row| row.get(0))?;
    if problems.len() > MAX_PROBLEMS {
        let more = problems.drain(MAX_PROBLEMS - 1..).count();
        problems.push(format!("{more} more transcripts or folders cannot be read"));
    }
    // Either much of a file is unreadable, or no file has any line of a kind that Scry looks for.
    let sql = "SELECT path FROM transcripts WHERE unreadable > min(entries, 3 + entries / 10)
               OR (other_lines > 0 AND NOT EXISTS (SELECT 1 FROM transcripts WHERE entries > 0)) ORDER BY modified DESC";
    let mut paths: Vec<String> = columns::all(db, sql, [], |row| row.get(0))?;
    paths.retain(|path| std::path::Path::new(path).exists());
    if let Some(example) = paths.first() {
        let which = if paths.len() == 1 {
            example.clone()
        } else {
            format!("{} transcripts, such as {example}", paths.len())
        };
        problems.push(format!("Scry does not understand the format of {which}; a newer Scry may"));
    }
    Ok(problems)
}
