use chrono::{DateTime, TimeDelta, Utc};
use rusqlite::{Connection, OptionalExtension};
use scry_db::{StepKind, TurnSource};
use serde::Serialize;

use super::{
    ToolUse,
    steps::{self, Row},
};
use crate::turns::TurnSummary;

/// One agent's own share of a turn, without its sub-agents'.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnAgent {
    /// `main`, a sub-agent's type, the name that it gave itself, or `None` if unknown.
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub description: Option<String>,
    /// The name and id of the agent that started it. The main agent has a name but no id.
    pub parent: Option<String>,
    pub parent_id: Option<String>,
    /// The tool-use id of the call that started it.
    pub spawned_by: Option<String>,
    pub depth: u32,
    pub started_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
    pub usage: Option<TokenUsage>,
    pub thinking: Thinking,
    /// Its tool calls, as indexes into the turn's.
    pub tools: Vec<u32>,
    /// The filter for its MCP calls.
    pub query: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    /// Without the two cache counters.
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_creation_input_tokens: i64,
    pub cache_read_input_tokens: i64,
    /// The model's replies.
    pub api_messages: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Thinking {
    pub has_thinking: bool,
    /// Hidden blocks count too.
    pub thinking_count: u32,
    /// Characters of the thinking that is not hidden.
    pub thinking_length: i64,
    pub hidden_count: u32,
    /// As the API reported them; 0 if it did not.
    pub thinking_tokens: i64,
    pub duration_ms: Option<f64>,
}

impl TokenUsage {
    pub(super) fn of<'a>(source: TurnSource, rows: impl Iterator<Item = &'a Row>) -> Option<Self> {
        let sum = steps::messages(rows).into_iter().flatten().fold(Self::default(), |sum, message| Self {
            input_tokens: sum.input_tokens + message.input,
            output_tokens: sum.output_tokens + message.output,
            cache_creation_input_tokens: sum.cache_creation_input_tokens + message.cache_creation,
            cache_read_input_tokens: sum.cache_read_input_tokens + message.cache_read,
            api_messages: sum.api_messages + 1,
        });
        (source == TurnSource::Transcript || sum.api_messages > 0).then_some(sum)
    }
}

impl Thinking {
    pub(super) fn of<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Self {
        let thoughts: Vec<_> =
            rows.clone().map(|row| &row.step).filter(|step| step.kind == StepKind::Thinking).collect();
        Self {
            has_thinking: !thoughts.is_empty(),
            thinking_count: thoughts.len() as u32,
            thinking_length: thoughts.iter().map(|step| step.chars).sum(),
            hidden_count: thoughts.iter().filter(|step| step.text.is_none()).count() as u32,
            thinking_tokens: steps::messages(rows).into_iter().filter_map(|usage| usage?.thinking).sum(),
            duration_ms: thoughts.iter().filter_map(|step| step.duration_ms).reduce(|sum, ms| sum + ms),
        }
    }
}

/// The turn's agents as a tree, depth first. Fills in the agent of each built-in tool.
pub(super) fn of(
    db: &Connection,
    turn: &TurnSummary,
    rows: &[Row],
    tools: &mut [ToolUse],
) -> rusqlite::Result<Vec<TurnAgent>> {
    let has_main = turn.source != TurnSource::Wire;
    // On the wire an agent may have a name and no id.
    let identity = |tool: &ToolUse| {
        (tool.agent_id.clone(), tool.agent.clone().filter(|_| !has_main && tool.agent_id.is_none()))
    };
    let mut identities = Vec::from_iter(has_main.then_some((None, None)));
    for found in rows.iter().map(|row| (row.step.agent_id.clone(), None)).chain(tools.iter().map(identity)) {
        if !identities.contains(&found) {
            identities.push(found);
        }
    }
    let mut agents = Vec::new();
    for who in identities {
        let own_tools: Vec<usize> =
            (0..tools.len()).filter(|index| identity(&tools[*index]) == who).collect();
        let own_rows = rows.iter().filter(|row| row.step.agent_id == who.0);
        let ends = |tool: &ToolUse| {
            [
                tool.started_at,
                tool.started_at
                    + TimeDelta::microseconds((tool.execution_time.unwrap_or(0.0) * 1000.0) as i64),
            ]
        };
        let times = own_rows
            .clone()
            .map(|row| row.step.at)
            .chain(own_tools.iter().flat_map(|index| ends(&tools[*index])));
        let mut agent = TurnAgent {
            agent: if has_main {
                turn.agent.clone().or(Some("main".to_owned()))
            } else {
                own_tools.iter().find_map(|index| tools[*index].agent.clone())
            },
            description: None,
            parent: None,
            parent_id: None,
            spawned_by: None,
            depth: 0,
            started_at: times.clone().min().unwrap_or(turn.started_at),
            ended_at: times.max().unwrap_or(turn.started_at),
            usage: TokenUsage::of(turn.source, own_rows.clone()),
            thinking: Thinking::of(own_rows),
            tools: own_tools.iter().map(|index| *index as u32).collect(),
            query: query(turn, &who),
            agent_id: who.0,
        };
        if let Some(id) = agent.agent_id.as_ref().filter(|_| has_main) {
            let sql = "SELECT a.type, a.description, iif(a.parent_id IS NULL, 'main', p.type), a.parent_id, a.spawned_by
                       FROM agents a LEFT JOIN agents p ON p.id = a.parent_id WHERE a.id = ?";
            let facts = db.prepare_cached(sql)?.query_row([id], |row| row.try_into()).optional()?;
            (agent.agent, agent.description, agent.parent, agent.parent_id, agent.spawned_by) =
                facts.unwrap_or_default();
        }
        for index in own_tools {
            tools[index].agent = tools[index].agent.take().or_else(|| agent.agent.clone());
        }
        agents.push(agent);
    }
    Ok(if has_main { as_tree(agents) } else { agents })
}

fn query(turn: &TurnSummary, (id, name): &(Option<String>, Option<String>)) -> String {
    let term = |key, value: &Option<String>| scry_filter::term_or_unknown(key, value.as_deref());
    let by_name =
        (id.is_none() && turn.source == TurnSource::Wire).then(|| format!(" {}", term("agent", name)));
    format!("{} {}{}", turn.query, term("agentid", id), by_name.unwrap_or_default())
}

/// The first agent is the main one. An agent whose parent did no work in this turn goes under it.
fn as_tree(mut rest: Vec<TurnAgent>) -> Vec<TurnAgent> {
    let mut tree = Vec::with_capacity(rest.len());
    let mut stack = vec![rest.remove(0)];
    while let Some(agent) =
        stack.pop().or_else(|| (!rest.is_empty()).then(|| TurnAgent { depth: 1, ..rest.remove(0) }))
    {
        let children: Vec<_> = rest.extract_if(.., |child| child.parent_id == agent.agent_id).collect();
        stack.extend(children.into_iter().rev().map(|child| TurnAgent { depth: agent.depth + 1, ..child }));
        tree.push(agent);
    }
    tree
}
