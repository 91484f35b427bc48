//! A finished playbook, with what the window shows around it.

use scry_checks::tokens;
use serde::Serialize;

use super::{
    ToolsContext,
    context::{Fact, ToolFacts},
    facts::Subject,
    wording,
};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolsPlaybook {
    /// The text of `get_context`.
    pub markdown: String,
    /// Its `structuredContent`, indented.
    pub json: String,
    /// Of the Markdown, and within the budget.
    pub tokens: u32,
    pub json_tokens: u32,
    pub budget: u32,
    /// The intro, then one for each server. Their tokens add up to `tokens`.
    pub sections: Vec<PlaybookSection>,
    /// All that could be chosen, the busiest first.
    pub servers: Vec<PlaybookServer>,
    /// The agents that made the calls, the busiest first.
    pub agents: Vec<PlaybookAgent>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    pub context: ToolsContext,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct PlaybookSection {
    /// `None` for the intro.
    pub server: Option<String>,
    pub tokens: u32,
    pub statements: Vec<Statement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub kind: StatementKind,
    pub tool: Option<String>,
    /// Its line of the Markdown, and that line's number from 1.
    pub text: String,
    pub line: u32,
    pub calls: u32,
    /// All calls of its tool.
    pub out_of: u32,
    /// The filter that finds its calls in the project. It has its own `since:`.
    pub query: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum StatementKind {
    Intro,
    Usage,
    Shape,
    Failure,
    Slow,
    Heavy,
    Sequence,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct PlaybookServer {
    pub name: String,
    pub included: bool,
    pub calls: u32,
    /// Those that it lists or that were called.
    pub tools: u32,
    pub tools_shown: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct PlaybookAgent {
    pub name: String,
    pub calls: u32,
}

/// A tool that is not in the playbook, or one statement about a tool that is.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct LeftOut {
    pub reason: LeftOutReason,
    pub server: String,
    pub tool: String,
    /// `None` for the whole tool.
    pub statement: Option<String>,
    pub calls: u32,
    /// `None` if it has no calls.
    pub query: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutReason {
    Budget,
    ToolLimit,
    FewCalls,
    /// Listed by its server, but not called in the period.
    NeverCalled,
    /// Its name or its server's is not a plain one, and could pass for an instruction.
    OddName,
}

impl ToolsPlaybook {
    pub(super) fn new(
        context: ToolsContext,
        budget: u32,
        servers: Vec<PlaybookServer>,
        agents: Vec<PlaybookAgent>,
        left_out: Vec<LeftOut>,
    ) -> Self {
        let (markdown, sections) = wording::write(&context);
        let json = serde_json::to_string_pretty(&context).expect("its keys are strings");
        let [tokens, json_tokens] = [&markdown, &json].map(|text| tokens::count(text) as u32);
        Self { markdown, json, tokens, json_tokens, budget, sections, servers, agents, left_out, context }
    }
}

impl LeftOut {
    pub(super) fn tool(reason: LeftOutReason, subject: &Subject) -> Self {
        let (calls, query) = (subject.calls.len() as u32, Some(subject.query.clone()));
        Self { reason, calls, query, ..Self::unused(subject.server, subject.tool.to_owned()) }
    }

    pub(super) fn fact(tool: &ToolFacts, fact: &Fact) -> Self {
        Self {
            reason: LeftOutReason::Budget,
            statement: Some(wording::fact(tool, fact)),
            calls: fact.calls,
            query: Some(fact.query.clone()),
            ..Self::unused(&tool.server, tool.tool.clone())
        }
    }

    pub(super) fn unused(server: &str, tool: String) -> Self {
        let reason = LeftOutReason::NeverCalled;
        Self { reason, server: server.to_owned(), tool, statement: None, calls: 0, query: None }
    }
}
