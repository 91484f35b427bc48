//! One turn in full: its answer, its [`tools`], its [`agents`] and what they cost. The field names are a public contract.

mod agents;
mod steps;
mod tools;

pub use agents::{Thinking, TokenUsage, TurnAgent};
use scry_db::{Db, Error, StepKind, columns};
use serde::Serialize;
pub use steps::TurnStep;
pub use tools::{ServerUse, ToolStatus, ToolUse};

use crate::turns::{self, TurnSummary};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    #[serde(flatten)]
    pub summary: TurnSummary,
    /// The main agent's last message.
    pub content: String,
    pub metadata: TurnMetadata,
    pub session: TurnSession,
    /// `None` if neither a transcript nor the model's endpoint tells.
    pub usage: Option<TokenUsage>,
    /// Each parent before its children.
    pub agents: Vec<TurnAgent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnMetadata {
    pub mcp_servers: Vec<ServerUse>,
    /// Every tool call, built-in ones too, in order.
    pub tools: Vec<ToolUse>,
    pub thinking: Thinking,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnSession {
    pub session_id: Option<String>,
    /// Prompts, tool results and the model's replies in this turn.
    pub message_count: u32,
}

/// A turn with what the waterfall draws.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct TurnDetail {
    pub turn: Turn,
    /// Prompts, thinking and text, in order.
    pub steps: Vec<TurnStep>,
}

pub fn get(db: &Db, id: i64) -> Result<TurnDetail, Error> {
    let _snapshot = columns::snapshot(db)?;
    let summary = turns::summary(db, id)?;
    let rows = steps::load(db, id)?;
    let mut tools = tools::load(db, &summary)?;
    let agents = agents::of(db, &summary, &rows, &mut tools)?;
    let all = || rows.iter();
    let turn = Turn {
        content: steps::answer(&rows),
        metadata: TurnMetadata {
            mcp_servers: tools::by_server(&tools),
            tools,
            thinking: Thinking::of(all()),
        },
        session: TurnSession {
            session_id: summary.session_id.clone(),
            message_count: steps::messages(all()).len() as u32,
        },
        usage: TokenUsage::of(summary.source, all()),
        agents,
        summary,
    };
    Ok(TurnDetail {
        turn,
        steps: rows
            .into_iter()
            .map(|row| row.step)
            .filter(|step| !matches!(step.kind, StepKind::Other | StepKind::Compaction))
            .collect(),
    })
}
