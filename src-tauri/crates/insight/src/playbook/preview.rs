//! A finished playbook, with what the window shows around it.

use scry_checks::tokens;
use serde::Serialize;

use super::{ToolsContext, lines::Line, wording};
use crate::lessons::Lesson;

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
    /// Dropped and expired ones too. Their queries are complete.
    pub lessons: Vec<Lesson>,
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
    /// The id of its lesson.
    pub lesson: Option<String>,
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
    Lesson,
    Heavy,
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

/// A line that is not in the playbook.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct LeftOut {
    pub reason: LeftOutReason,
    pub server: String,
    /// `None` if it is about every tool of the server.
    pub tool: Option<String>,
    pub statement: String,
    pub calls: u32,
    pub query: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutReason {
    Budget,
    ToolLimit,
    FewCalls,
    /// It quotes values, which a file gets only from an accepted lesson or when asked.
    NotAccepted,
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
        lessons: Vec<Lesson>,
    ) -> Self {
        let (markdown, sections) = wording::write(&context);
        let json = serde_json::to_string_pretty(&context).expect("its keys are strings");
        let [tokens, json_tokens] = [&markdown, &json].map(|text| tokens::count(text) as u32);
        Self {
            markdown,
            json,
            tokens,
            json_tokens,
            budget,
            sections,
            servers,
            agents,
            left_out,
            lessons,
            context,
        }
    }
}

impl LeftOut {
    pub(super) fn line(reason: LeftOutReason, line: &Line) -> Self {
        let Line { server, tool, text: statement, calls, query, .. } = line.clone();
        Self { reason, server, tool, statement, calls, query }
    }
}
