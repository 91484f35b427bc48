//! What only the window sends or is sent.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use scry_api::{
    Context, Error, Scope,
    block::Playbook,
    checks::{self, Report},
    contexts::{ContextLimits, ContextSubject},
    filter::select,
    playbook::{ToolsOptions, ToolsRange, ToolsRanges},
    story::{StoryFault, StoryReport, StorySummary},
};
use scry_home::DataDir;
use scry_servers::{ToolSummary, game, library, traces};
use serde::{Deserialize, Serialize};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct AppInfo {
    version: String,
    data_dir: String,
    log_file: String,
    home_dir: Option<String>,
}

impl AppInfo {
    pub fn of(data: &DataDir) -> Self {
        let text = |path: &Path| path.display().to_string();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            data_dir: text(data.root()),
            log_file: text(&data.log()),
            home_dir: scry_home::user_home().ok().as_deref().map(text),
        }
    }
}

#[derive(Serialize, specta::Type)]
pub struct BuiltInServer {
    /// What follows `scry serve`.
    name: &'static str,
    about: &'static str,
    tools: Vec<ToolSummary>,
}

impl BuiltInServer {
    pub fn all() -> Vec<Self> {
        let server = |name, about, tools| Self { name, about, tools };
        vec![
            server("content", "Your notes and bookmarks", library::tools(ContextSubject::Content)),
            server("prompts", "Your prompt templates", library::tools(ContextSubject::Prompts)),
            server("traces", "The project’s recorded calls and tools playbook", traces::tools()),
            server("game", "A role-playing game that an agent narrates", game::tools()),
        ]
    }
}

#[derive(Serialize, specta::Type)]
pub struct ServerChecks {
    probed: Option<Report>,
    recorded: Report,
}

impl ServerChecks {
    pub fn of(context: &Context, server: &str, scope: Scope) -> Result<Self, Error> {
        let probed = checks::last_probe(context, server, scope.project.as_deref())?;
        Ok(Self { probed, recorded: checks::recorded(context, Some(server), &select("", scope)?)? })
    }
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum LoadedStory {
    Loaded { story: StorySummary, report: StoryReport },
    Faulty { faults: Vec<StoryFault> },
}

impl From<Result<(StorySummary, StoryReport), Vec<StoryFault>>> for LoadedStory {
    fn from(loaded: Result<(StorySummary, StoryReport), Vec<StoryFault>>) -> Self {
        loaded.map_or_else(|faults| Self::Faulty { faults }, |(story, report)| Self::Loaded { story, report })
    }
}

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct PlaybookDefaults {
    tools: ToolsOptions,
    ranges: ToolsRanges,
    tag_limit: ToolsRange,
    recent_limit: ToolsRange,
    preview_length: ToolsRange,
}

impl Default for PlaybookDefaults {
    fn default() -> Self {
        let usual = ContextLimits::default();
        let range = |range: RangeInclusive<i64>, default: i64| ToolsRange {
            min: *range.start() as u32,
            max: *range.end() as u32,
            default: default as u32,
        };
        Self {
            tools: ToolsOptions::default(),
            ranges: ToolsOptions::RANGES,
            tag_limit: range(ContextLimits::TAGS, usual.tag_limit),
            recent_limit: range(ContextLimits::RECENT, usual.recent_limit),
            preview_length: range(ContextLimits::PREVIEW, usual.preview_length),
        }
    }
}

/// The only files that the window may write a block to.
#[derive(Clone, Copy, Deserialize, specta::Type)]
pub enum AgentFile {
    #[serde(rename = "AGENTS.md")]
    Agents,
    #[serde(rename = "CLAUDE.md")]
    Claude,
}

#[derive(Deserialize, specta::Type)]
pub struct BlockRequest {
    project: PathBuf,
    file: AgentFile,
    pub playbook: Playbook,
    pub markdown: String,
}

impl BlockRequest {
    pub fn file(&self) -> Result<PathBuf, Error> {
        let name = match self.file {
            AgentFile::Agents => "AGENTS.md",
            AgentFile::Claude => "CLAUDE.md",
        };
        // The user opened this folder, by whatever link.
        let project = if self.project.is_symlink() {
            self.project.canonicalize().map_err(Error::refused)?
        } else {
            self.project.clone()
        };
        Ok(project.join(name))
    }
}
