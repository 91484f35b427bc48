//! Saying who made a call from the wire alone: by its own `_meta`, or by `SCRY_AGENT`.

use rusqlite::{Connection, params};
use scry_db::Evidence;
use scry_transcripts::{Claim, Client, Join};
use scry_wire::{Caller, describe::Request};

use super::drafts::Origin;

pub(crate) const MAIN: &str = "main";

#[derive(Debug, Clone, Default)]
pub(crate) struct Attribution {
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub session: Option<String>,
    pub turn: Option<i64>,
    pub tool_use_id: Option<String>,
    pub evidence: Option<Evidence>,
}

/// A call's session without any transcript, in a query of `calls`. Only Copilot CLI starts its servers anew for each
/// session, so that its hint never goes stale.
pub(crate) const HINTED_SESSION: &str =
    "(SELECT session_hint FROM connections WHERE id = connection_id AND connections.client = 'copilot-cli')";

impl Attribution {
    /// What a request says of itself. A conversation that it names gets a turn.
    ///
    /// A known client's ids are taken from the request as it was `sent`, since its transcripts have them so.
    pub fn claimed(
        db: &Connection,
        origin: &Origin,
        request: &Request,
        sent: &Request,
        at: i64,
    ) -> rusqlite::Result<Self> {
        let mut caller = Caller::of(&request.meta);
        let claim = match origin.client.as_deref().and_then(Client::by_wire_name).map(|client| client.join) {
            Some(Join::Thread(claim)) if caller.agent.is_none() => claim(&sent.meta),
            _ => None,
        };
        let (mut began, mut tool_use_id) = (at, None);
        if let Some(Claim { tool_use_id: id, session, agent_id, is_main, turn, turn_started_at }) = claim {
            let agent = (is_main && origin.agent.is_none()).then(|| MAIN.to_owned());
            caller = Caller { agent, agent_id, session: Some(session), turn };
            (began, tool_use_id) = (turn_started_at.map_or(at, |started| started.min(at)), id);
        }
        let turn = caller
            .session
            .as_ref()
            .map(|session| wire_turn(db, origin, session, caller.turn.as_deref(), (began, at)));
        let is_own_session = origin.client.as_deref() == Some(scry_wire::clients::COPILOT);
        let by_environment = origin.agent.as_ref().map(|_| Evidence::Environment);
        Ok(Self {
            evidence: caller.agent.as_ref().map(|_| Evidence::Meta).or(by_environment),
            agent: caller.agent.or_else(|| origin.agent.clone()),
            agent_id: caller.agent_id,
            session: caller.session.or_else(|| origin.session_hint.clone().filter(|_| is_own_session)),
            turn: turn.transpose()?,
            tool_use_id,
        })
    }
}

pub(crate) fn wire_turn(
    db: &Connection,
    origin: &Origin,
    session: &str,
    turn: Option<&str>,
    (from, to): (i64, i64),
) -> rusqlite::Result<i64> {
    let key = turn_key(origin.client.as_deref(), session, turn);
    db.prepare_cached(
        "INSERT INTO turns (key, source, session_id, client, project, started_at, ended_at, shown)
         VALUES (?, 'wire', ?, ?, ?, ?5, ?6, TRUE)
         ON CONFLICT DO UPDATE SET started_at = min(started_at, ?5), ended_at = max(ended_at, ?6) RETURNING id",
    )?
    .query_row(params![key, session, origin.client, origin.project, from, to], |row| row.get(0))
}

pub(crate) fn turn_key(client: Option<&str>, session: &str, turn: Option<&str>) -> String {
    serde_json::json!([client, session, turn]).to_string()
}

/// A turn that only the wire told of is nothing but its calls.
pub(crate) fn drop_if_empty(db: &Connection, turn: Option<i64>) -> rusqlite::Result<()> {
    let sql = "DELETE FROM turns WHERE id = ? AND source = 'wire' AND NOT EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id)";
    turn.iter().try_for_each(|turn| db.prepare_cached(sql)?.execute([turn]).map(drop))
}
