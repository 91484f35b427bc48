//! Filtering and sorting all the turns of a scope.

use std::collections::HashSet;

use chrono::{DateTime, TimeDelta, Utc};
use scry_db::{Db, Error, TurnSource, Where, columns};
use scry_filter::{Clause, Field, Filter, Test, Words};
use serde::{Deserialize, Serialize};

use super::{AGENTS, CALLS, ENDED_AT, TurnSummary, errors, summary};
use crate::{Selection, sql};

/// No client says that a turn is over, so one that may go on counts as live for this long after it last grew.
const QUIET: TimeDelta = TimeDelta::seconds(30);
/// A turn has these itself, whether or not it made a call.
const OWN_FIELDS: [Field; 4] = [Field::Turn, Field::Session, Field::Client, Field::Project];
/// Each message once. An early line of one may hold a provisional count.
const TOKENS: &str = "(SELECT sum(tokens) FROM (
    SELECT max(input_tokens + output_tokens + cache_creation_tokens + cache_read_tokens) AS tokens
    FROM steps WHERE turn_id = turns.id GROUP BY agent_id, message))";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum TurnSort {
    Time,
    Duration,
    Calls,
    Errors,
    Tokens,
    Agents,
}

#[derive(Debug, Clone, Copy, Deserialize, specta::Type)]
pub struct TurnPage {
    pub sort: TurnSort,
    pub descending: bool,
    pub limit: u32,
}

#[derive(Debug, Serialize, specta::Type)]
pub struct TurnList {
    pub turns: Vec<ListedTurn>,
    pub matching: u32,
    /// In the scope, whatever the filter.
    pub total: u32,
}

#[derive(Debug, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ListedTurn {
    #[serde(flatten)]
    pub summary: TurnSummary,
    /// The agent of a turn that is known only from its calls, if it has one and that has a name.
    pub caller: Option<String>,
    /// The model's input and output, cached input too.
    pub tokens: Option<i64>,
    /// One of its calls is under way, or Scry's own model is at work on it.
    pub running: bool,
    /// It has just grown and nothing shows that it is over, so it counts as live until then.
    pub live_until: Option<DateTime<Utc>>,
}

/// The turns that a selection picks. Its terms on calls must all hold for one call of a turn, and a negated term for
/// none. A plain word may also be in the turn's prompt, session, client or agent.
pub fn list(db: &Db, selection: &Selection, page: TurnPage) -> Result<TurnList, Error> {
    let _snapshot = columns::snapshot(db)?;
    let mut filter = selection.filter.clone();
    filter.take_range(Field::StartedAt);
    let own = sql::over(&filter.take_on(&OWN_FIELDS), |field| match field {
        Field::Turn => "id",
        other => scry_db::calls::expression(other),
    });
    let key = match page.sort {
        TurnSort::Time => "started_at".to_owned(),
        TurnSort::Duration => format!("{ENDED_AT} - started_at"),
        TurnSort::Calls => CALLS.to_owned(),
        TurnSort::Errors => errors(),
        TurnSort::Tokens => TOKENS.to_owned(),
        TurnSort::Agents => AGENTS.to_owned(),
    };
    let way = if page.descending { "DESC" } else { "ASC" };
    let order = format!("ORDER BY {key} {way} NULLS LAST, started_at DESC, id {way}");
    let mut ids: Vec<i64> = select(db, "id FROM turns", &in_scope(selection, own), &order)?;

    let is_of_one_call = |clause: &mut Clause| !clause.negated && text_of(&clause.test).is_none();
    let of_one_call = Filter { clauses: filter.clauses.extract_if(.., is_of_one_call).collect() };
    if !of_one_call.clauses.is_empty() {
        let found = with_a_call(db, &of_one_call)?;
        ids.retain(|id| found.contains(id));
    }
    for Clause { negated, test } in filter.clauses {
        let mut found = text_of(&test).map(|text| with_text(db, text)).transpose()?.unwrap_or_default();
        found.extend(with_a_call(db, &Filter { clauses: vec![Clause { negated: false, test }] })?);
        ids.retain(|id| found.contains(id) != negated);
    }

    let all = in_scope(&selection.whole_scope(), Where::default());
    let sql = format!("SELECT count(*) FROM turns WHERE {}", all.sql());
    let shown = ids.iter().take(page.limit as usize);
    Ok(TurnList {
        turns: shown.map(|id| listed(db, *id, selection.now.to_utc())).collect::<Result<_, _>>()?,
        matching: ids.len() as u32,
        total: db.query_row(&sql, all.params(), |row| row.get(0))?,
    })
}

fn in_scope(selection: &Selection, clause: Where) -> Where {
    let (since, until) = selection.filter.time_range();
    selection
        .narrow_callers(clause)
        .and("shown AND ended_at >= ?", since.unwrap_or(i64::MIN))
        .and("started_at < ?", until.unwrap_or(i64::MAX))
}

fn text_of(test: &Test) -> Option<&str> {
    if let Test::Words(Words { text, .. }) | Test::Body(text) = test { Some(text) } else { None }
}

fn select(db: &Db, what: &str, clause: &Where, end: &str) -> rusqlite::Result<Vec<i64>> {
    let sql = format!("SELECT {what} WHERE {} {end}", clause.sql());
    columns::all(db, &sql, clause.params(), |row| row.get(0))
}

fn with_a_call(db: &Db, filter: &Filter) -> rusqlite::Result<HashSet<i64>> {
    select(db, "DISTINCT turn_id FROM calls", &sql::of(filter), "AND +turn_id IS NOT NULL")
        .map(HashSet::from_iter)
}

fn with_text(db: &Db, text: &str) -> rusqlite::Result<HashSet<i64>> {
    let holds = "body_contains(concat_ws(' ', prompt, session_id, client, agent), ?)";
    select(db, "id FROM turns", &Where::default().and(holds, text.to_lowercase()), "").map(HashSet::from_iter)
}

fn listed(db: &Db, id: i64, now: DateTime<Utc>) -> Result<ListedTurn, Error> {
    let summary = summary(db, id)?;
    let sql = format!(
        "SELECT iif(source = 'wire', (SELECT agent FROM calls WHERE turn_id = turns.id), NULL), {TOKENS},
                open_journal IS NOT NULL OR EXISTS (
                    SELECT 1 FROM connections WHERE state = 'running' AND EXISTS (
                        SELECT 1 FROM calls WHERE turn_id = turns.id AND +connection_id = connections.id AND status = 'pending'))
         FROM turns WHERE id = ?"
    );
    let (caller, tokens, running): (Option<String>, _, _) =
        db.prepare_cached(&sql)?.query_row([id], |row| row.try_into())?;
    let is_recent = (now - summary.ended_at).abs() < QUIET;
    Ok(ListedTurn {
        caller: caller.filter(|_| summary.agent_count == 1),
        tokens,
        running,
        live_until: (is_recent && may_go_on(db, &summary)?).then(|| summary.ended_at + QUIET),
        summary,
    })
}

fn may_go_on(db: &Db, turn: &TurnSummary) -> rusqlite::Result<bool> {
    let sql = match turn.source {
        TurnSource::Model => return Ok(false),
        // Until its servers have ended, or its conversation has gone on to another turn.
        TurnSource::Wire => {
            "SELECT EXISTS (SELECT 1 FROM calls JOIN connections run ON run.id = connection_id
                            WHERE turn_id = turns.id AND run.state = 'running')
                AND NOT EXISTS (SELECT 1 FROM turns later
                                WHERE later.session_id = turns.session_id AND later.started_at > turns.ended_at)
             FROM turns WHERE id = ?"
        }
        // Until the main agent has had the last word.
        TurnSource::Transcript => {
            "SELECT (SELECT agent_id IS NULL AND kind = 'text' FROM steps WHERE turn_id = turns.id
                     ORDER BY at DESC, id DESC) IS NOT TRUE
                OR EXISTS (SELECT 1 FROM tool_uses WHERE turn_id = turns.id AND ended_at IS NULL)
             FROM turns WHERE id = ?"
        }
    };
    db.prepare_cached(sql)?.query_row([turn.id], |row| row.get(0))
}
