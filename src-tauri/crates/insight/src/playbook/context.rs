//! The playbook as an object: its lessons, and counts and facts for each tool. The field names are a public contract.

use std::collections::BTreeMap;

use serde::Serialize;

use super::lines::Line;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolsContext {
    pub(super) project: Option<String>,
    pub(super) agent: Option<String>,
    pub(super) days: u32,
    pub(super) calls: u32,
    /// The period has more calls than were read.
    pub(super) latest_only: bool,
    /// Indexing fails, so the latest calls are missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) stale: bool,
    pub(super) notice: &'static str,
    pub(super) lessons: Vec<LessonFacts>,
    /// The most used first.
    pub(super) tools: Vec<ToolFacts>,
    pub(super) tools_left_out: u32,
    pub(super) facts_left_out: u32,
    #[serde(skip)]
    pub(super) query: String,
    /// Of the Markdown.
    #[serde(skip)]
    pub(super) lines: Vec<Line>,
    #[serde(skip)]
    pub(super) lines_left_out: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(super) struct LessonFacts {
    pub id: String,
    pub server: String,
    pub tool: Option<String>,
    pub text: String,
    pub when: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolFacts {
    pub server: String,
    pub tool: String,
    pub calls: u32,
    pub failed: u32,
    pub median_ms: Option<u64>,
    pub facts: Vec<Fact>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(super) struct Fact {
    #[serde(flatten)]
    pub about: About,
    /// How many calls it is true of.
    pub calls: u32,
}

impl Fact {
    pub fn new(about: About, calls: usize) -> Self {
        Self { about, calls: calls as u32 }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum About {
    Shape {
        /// From name to type.
        arguments: BTreeMap<String, String>,
        /// How many more there were, which are too many or whose names are not plain.
        #[serde(skip_serializing_if = "is_zero")]
        unnamed: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        example: Option<String>,
    },
    Failure {
        status: scry_wire::Status,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        timed_out: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        code: Option<i32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        server_text: Option<String>,
        /// How many of the failures were compared with the next success.
        compared: u32,
        fixes: Vec<Fix>,
    },
    Slow {
        over_ms: u64,
        longest_ms: u64,
    },
    Heavy {
        average_tokens: u64,
    },
    Sequence {
        next_server: String,
        next_tool: String,
    },
}

/// One way in which the next success differed. Without changes it was a plain retry.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(super) struct Fix {
    pub calls: u32,
    pub changes: Vec<ArgumentChange>,
    /// How many more changes there were.
    #[serde(skip_serializing_if = "is_zero")]
    pub unnamed: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(super) struct ArgumentChange {
    pub argument: String,
    /// Its type in the failed call, and in the next success. Null where it was not sent.
    pub from: Option<&'static str>,
    pub to: Option<&'static str>,
    /// The latest such pair of calls, when values are asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<[Option<String>; 2]>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
