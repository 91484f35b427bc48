use scry_db::{Db, Error, columns};
use scry_home::Settings;
use scry_ingest::transcripts::{CLIENTS, Client};
use serde::Serialize;

const MAX_PROBLEMS: usize = 5;
/// More than a client notes of a session in which nothing is said.
const IDLE_LINES: u32 = 30;

/// What has been read from transcripts, and what could not be.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ImportStatus {
    /// The folders that Scry follows. Empty while reading is off.
    pub following: Vec<String>,
    pub files: i64,
    pub sessions: i64,
    pub turns: i64,
    /// MCP calls in the transcripts, and how many of them were recorded too.
    pub mcp_calls: i64,
    pub wire_calls: i64,
    pub unreadable_lines: i64,
    /// Reasons to doubt that the figures are complete.
    pub problems: Vec<String>,
}

impl ImportStatus {
    /// Of several clients together.
    pub fn total<'a>(each: impl IntoIterator<Item = &'a Self>) -> Self {
        each.into_iter().fold(Self::default(), |sum, more| Self {
            following: [sum.following, more.following.clone()].concat(),
            files: sum.files + more.files,
            sessions: sum.sessions + more.sessions,
            turns: sum.turns + more.turns,
            mcp_calls: sum.mcp_calls + more.mcp_calls,
            wire_calls: sum.wire_calls + more.wire_calls,
            unreadable_lines: sum.unreadable_lines + more.unreadable_lines,
            problems: [sum.problems, more.problems.clone()].concat(),
        })
    }
}

pub fn status(db: &Db, client: &Client) -> Result<ImportStatus, Error> {
    let sql = "WITH ours AS MATERIALIZED (SELECT id, session_id, shown FROM turns WHERE source = 'transcript' AND client = ?2)
        SELECT * FROM (SELECT count(*), coalesce(sum(unreadable), 0) FROM transcripts WHERE client_id = ?1),
            (SELECT count(DISTINCT session_id), count(*) FROM ours WHERE shown),
            (SELECT count(*), coalesce(sum(source = 'wire'), 0)
             FROM ours CROSS JOIN tool_uses u ON u.turn_id = ours.id CROSS JOIN calls ON calls.id = call_id)";
    let (files, unreadable_lines, sessions, turns, mcp_calls, wire_calls) =
        db.query_row(sql, [client.id, client.wire_name], |row| row.try_into())?;
    let settings = Settings::load(db.data())?;
    Ok(ImportStatus {
        following: client.followed_in(&settings).iter().map(|dir| dir.display().to_string()).collect(),
        files,
        sessions,
        turns,
        mcp_calls,
        wire_calls,
        unreadable_lines,
        problems: problems_of(db, &settings, client)?,
    })
}

/// Why transcripts that Scry follows may be missing from the store. A stray bad line is not among them.
pub fn problems(db: &Db) -> Result<Vec<String>, Error> {
    let settings = Settings::load(db.data()).unwrap_or_default();
    let each = CLIENTS.iter().map(|client| problems_of(db, &settings, client));
    Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
}

fn problems_of(db: &Db, settings: &Settings, client: &Client) -> Result<Vec<String>, Error> {
    let dirs = client.followed_in(settings);
    if dirs.is_empty() {
        return Ok(Vec::new());
    }
    let sql = "SELECT path, message FROM transcript_problems ORDER BY path";
    let noted: Vec<(String, String)> = columns::all(db, sql, [], |row| row.try_into())?;
    let is_ours = |path: &str| dirs.iter().any(|dir| std::path::Path::new(path).starts_with(dir));
    let mut problems =
        Vec::from_iter(noted.into_iter().filter(|(path, _)| is_ours(path)).map(|(_, message)| message));
    if problems.len() > MAX_PROBLEMS {
        let more = problems.drain(MAX_PROBLEMS - 1..).count();
        problems.push(format!("{more} more of {}'s files or folders cannot be read", client.name));
    }
    // Either much of a file is unreadable, or it has no line of a kind that Scry looks for and nor has any other.
    // A long one of that sort needs only to be newer than those that have, as after an upgrade of the client.
    let sql = "SELECT path FROM transcripts WHERE client_id = ?1 AND (unreadable > min(entries, 3 + entries / 10)
               OR (other_lines > ?2 AND NOT EXISTS (SELECT 1 FROM transcripts WHERE client_id = ?1 AND entries > 0))
               OR (entries = 0 AND other_lines > ?3
                   AND modified > (SELECT max(modified) FROM transcripts WHERE client_id = ?1 AND entries > 0)))
               ORDER BY modified DESC";
    let mut paths: Vec<String> =
        columns::all(db, sql, (client.id, client.opening_lines, IDLE_LINES), |row| row.get(0))?;
    paths.retain(|path| std::path::Path::new(path).exists());
    if let Some(example) = paths.first() {
        let which = match paths.len() {
            1 => example.clone(),
            count => format!("{count} transcripts, such as {example}"),
        };
        problems.push(format!(
            "Scry does not understand the format of {}'s {which}; a newer Scry may",
            client.name
        ));
    }
    Ok(problems)
}
