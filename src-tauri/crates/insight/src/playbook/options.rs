//! What goes into a tools playbook.

use chrono::{DateTime, Local};
use scry_filter::BadFilter;
use scry_query::{Scope, Selection};
use serde::{Deserialize, Serialize};

use super::ToolsError;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolsOptions {
    /// A folder. Without one, every project.
    pub project: Option<String>,
    /// `main`, a sub-agent's type, or `unknown`. Without one, every agent.
    pub agent: Option<String>,
    pub days: u32,
    /// The most tokens that the Markdown may take.
    pub budget: u32,
    pub max_tools: u32,
    /// A tool with fewer calls is left out.
    pub min_calls: u32,
    pub shapes_per_tool: u32,
    /// Without a list, every server.
    pub servers: Option<Vec<String>>,
    pub include: ToolsInclude,
    /// It is for a file, which gets the values in a lesson only if that is accepted or they are asked for.
    #[serde(default)]
    pub file: bool,
    /// Has the playbook say that the latest calls could not be indexed.
    #[serde(skip)]
    pub stale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolsInclude {
    /// The argument shapes that worked, in the object.
    pub shapes: bool,
    /// Lessons, and in the object frequent errors.
    pub failures: bool,
    /// Large results, and in the object slow tools.
    pub costs: bool,
    /// In the object.
    pub sequences: bool,
    /// What servers said in their errors. Off for a file, unless the user asks.
    pub error_text: bool,
    /// The values of arguments. Off for a file, unless the user asks.
    pub values: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
pub struct ToolsRange {
    pub min: u32,
    pub max: u32,
    pub default: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolsRanges {
    pub days: ToolsRange,
    pub budget: ToolsRange,
    pub max_tools: ToolsRange,
    pub min_calls: ToolsRange,
    pub shapes_per_tool: ToolsRange,
}

/// What `get_context` gives an agent.
impl Default for ToolsOptions {
    fn default() -> Self {
        let ranges = Self::RANGES;
        Self {
            project: None,
            agent: None,
            days: ranges.days.default,
            budget: ranges.budget.default,
            max_tools: ranges.max_tools.default,
            min_calls: ranges.min_calls.default,
            shapes_per_tool: ranges.shapes_per_tool.default,
            servers: None,
            include: ToolsInclude {
                shapes: true,
                failures: true,
                costs: true,
                sequences: true,
                error_text: true,
                values: false,
            },
            file: false,
            stale: false,
        }
    }
}

impl ToolsOptions {
    pub const RANGES: ToolsRanges = ToolsRanges {
        days: ToolsRange { min: 1, max: 3650, default: 30 },
        budget: ToolsRange { min: 100, max: 20_000, default: 1500 },
        max_tools: ToolsRange { min: 1, max: 200, default: 30 },
        min_calls: ToolsRange { min: 1, max: 1000, default: 1 },
        shapes_per_tool: ToolsRange { min: 1, max: 5, default: 2 },
    };

    /// The calls that it is made from, of every server.
    pub fn selection(&self, now: DateTime<Local>) -> Result<Selection, BadFilter> {
        let scope = Scope { project: self.project.clone(), ..Scope::default() };
        Selection::new(&self.terms(None), scope, now)
    }

    /// The terms for those calls in the project, or for those from `start` on.
    pub(super) fn terms(&self, start: Option<String>) -> String {
        let agent = self.agent.as_deref();
        let agent =
            agent.map(|agent| scry_filter::term_or_unknown("agent", (agent != "unknown").then_some(agent)));
        let since = scry_filter::term("since", &start.unwrap_or(format!("{}d", self.days)));
        Vec::from_iter(agent.into_iter().chain([since, scry_db::not_own()])).join(" ")
    }

    pub(super) fn has_server(&self, name: &str) -> bool {
        self.servers.as_ref().is_none_or(|servers| servers.iter().any(|server| server == name))
    }

    pub(super) fn check(&self) -> Result<(), ToolsError> {
        let ranges = Self::RANGES;
        for (name, given, ToolsRange { min, max, .. }) in [
            ("days", self.days, ranges.days),
            ("budget", self.budget, ranges.budget),
            ("max tools", self.max_tools, ranges.max_tools),
            ("min calls", self.min_calls, ranges.min_calls),
            ("shapes per tool", self.shapes_per_tool, ranges.shapes_per_tool),
        ] {
            if !(min..=max).contains(&given) {
                return Err(ToolsError::OutOfRange { name, min, max, given });
            }
        }
        Ok(())
    }
}
