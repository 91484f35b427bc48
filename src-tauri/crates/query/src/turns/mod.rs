//! Turns in brief. [`super::turn`] has one in full.

mod listing;
mod title;

use chrono::{DateTime, Utc};
pub use listing::{ListedTurn, TurnList, TurnPage, TurnSort, list};
use rusqlite::OptionalExtension;
use scry_db::{
    Call, Db, Error, Evidence, TurnSource, Where,
    columns::{self, Word, time},
};
use serde::Serialize;

/// Parents that point at each other must not loop.
const MAX_NESTING: usize = 32;

// A turn's figures, in a query of `turns`.
const ENDED_AT: &str = "iif(source = 'wire',
    (SELECT coalesce(max(started_at + coalesce(duration_us, 0)), turns.started_at) FROM calls WHERE turn_id = turns.id),
    ended_at)";
const AGENTS: &str = "iif(source = 'wire',
    (SELECT count(DISTINCT coalesce(agent_id, agent, '')) FROM calls WHERE turn_id = turns.id),
    (SELECT count(DISTINCT agent_id) + 1 FROM steps WHERE turn_id = turns.id))";
const CALLS: &str = "(SELECT count(*) FROM calls WHERE turn_id = turns.id)";

/// One prompt and all the work that it caused, sub-agents' included.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnSummary {
    pub id: i64,
    pub source: TurnSource,
    pub session_id: Option<String>,
    pub client: Option<String>,
    pub project: Option<String>,
    /// The prompt as a person wrote it, or else the tools that it used most.
    pub title: String,
    /// The prompt's start.
    pub prompt: Option<String>,
    /// What opened the turn if no person did, such as `task-notification`.
    pub origin: Option<String>,
    pub started_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
    pub agent_count: u32,
    pub mcp_calls: u32,
    pub mcp_errors: u32,
    /// The filter for its MCP calls.
    pub query: String,
    /// These three are known only of the model loop's turns.
    pub agent: Option<String>,
    pub model: Option<String>,
    /// Why its answer is incomplete.
    pub shortfall: Option<String>,
}

/// Visits the latest `limit` turns, or all for 0, oldest first. `session` is the start of an id. Says whether there
/// are earlier ones.
pub fn each_id<E: From<Error>>(
    db: &Db,
    session: Option<&str>,
    limit: u32,
    visit: impl FnMut(i64) -> Result<(), E>,
) -> Result<bool, E> {
    let _snapshot = columns::snapshot(db).map_err(Error::from)?;
    let clause = Where::default()
        .and("shown AND (?1 IS NULL OR instr(session_id, ?1) = 1)", session.map(str::to_owned));
    let from = format!("FROM turns WHERE {}", clause.sql());
    let all: u32 = db
        .query_row(&format!("SELECT count(*) {from}"), clause.params(), |row| row.get(0))
        .map_err(Error::from)?;
    let skipped = if limit == 0 { 0 } else { all.saturating_sub(limit) };
    clause.each_id(
        db,
        &format!("SELECT id {from} ORDER BY started_at, id LIMIT -1 OFFSET {skipped}"),
        visit,
    )?;
    Ok(skipped > 0)
}

/// The agents from the main one down to the call's own.
pub fn lineage(db: &Db, call: &Call) -> Result<Vec<String>, Error> {
    // A match may tell a sub-agent's type and not which one it was.
    if call.evidence != Some(Evidence::Transcript)
        && (call.evidence, call.agent_id.is_some()) != (Some(Evidence::Match), true)
    {
        return Ok(call.agent.iter().cloned().collect());
    }
    let (mut lineage, mut next) = (Vec::new(), call.agent_id.clone());
    while let Some(id) = next.take().filter(|_| lineage.len() < MAX_NESTING) {
        let mut find = db.prepare_cached("SELECT type, parent_id FROM agents WHERE id = ?")?;
        let (kind, parent): (Option<String>, _) =
            find.query_row([id], |row| row.try_into()).optional()?.unwrap_or_default();
        lineage.push(kind.unwrap_or_else(|| "unknown".to_owned()));
        next = parent;
    }
    lineage.push("main".to_owned());
    lineage.reverse();
    Ok(lineage)
}

pub fn summary(db: &Db, id: i64) -> Result<TurnSummary, Error> {
    let sql = format!(
        "SELECT source, session_id, client, project, prompt, origin, started_at, {ENDED_AT}, {AGENTS}, {CALLS}, {},
                agent, model, shortfall
         FROM turns WHERE id = ?",
        errors(),
    );
    let read = |row: &rusqlite::Row| {
        let (mut session_id, mut project) = (row.get(1)?, row.get(3)?);
        db.mask_keys([&mut session_id, &mut project]);
        Ok(TurnSummary {
            id,
            source: row.get::<_, Word<_>>(0)?.0,
            session_id,
            client: row.get(2)?,
            project,
            title: String::new(),
            prompt: row.get(4)?,
            origin: row.get(5)?,
            started_at: time(row.get(6)?),
            ended_at: time(row.get(7)?),
            agent_count: row.get(8)?,
            mcp_calls: row.get(9)?,
            mcp_errors: row.get(10)?,
            query: scry_filter::term("turn", &id.to_string()),
            agent: row.get(11)?,
            model: row.get(12)?,
            shortfall: row.get(13)?,
        })
    };
    let turn = db.prepare_cached(&sql)?.query_row([id], read).optional()?;
    let turn = turn.ok_or(Error::NotFound { what: "turn", id })?;
    Ok(TurnSummary { title: title::of(db, &turn)?, ..turn })
}

fn errors() -> String {
    format!("(SELECT count(*) FROM calls WHERE turn_id = turns.id AND {})", columns::failed())
}
