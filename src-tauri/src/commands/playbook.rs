//! What an agent gets from `get_context`, and the block in a project's AGENTS.md.

use std::{ops::RangeInclusive, path::PathBuf};

use scry_api::playbook::{self, ToolsOptions, ToolsPlaybook, ToolsRange, ToolsRanges};
use scry_api::{
    Error,
    block::{self, BlockPreview, Playbook},
    contexts::{self, ContextLimits, ContextSubject, LibraryContext},
};
use serde::{Deserialize, Serialize};
use tauri::State;

use crate::{running::Ticket, state::App};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct PlaybookDefaults {
    tools: ToolsOptions,
    ranges: ToolsRanges,
    tag_limit: ToolsRange,
    recent_limit: ToolsRange,
    preview_length: ToolsRange,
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
    playbook: Playbook,
    markdown: String,
}

impl BlockRequest {
    fn file(&self) -> Result<PathBuf, Error> {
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

#[tauri::command]
#[specta::specta]
pub fn playbook_defaults() -> PlaybookDefaults {
    let usual = ContextLimits::default();
    let range = |range: RangeInclusive<i64>, default: i64| ToolsRange {
        min: *range.start() as u32,
        max: *range.end() as u32,
        default: default as u32,
    };
    PlaybookDefaults {
        tools: ToolsOptions::default(),
        ranges: ToolsOptions::RANGES,
        tag_limit: range(ContextLimits::TAGS, usual.tag_limit),
        recent_limit: range(ContextLimits::RECENT, usual.recent_limit),
        preview_length: range(ContextLimits::PREVIEW, usual.preview_length),
    }
}

#[tauri::command]
#[specta::specta]
pub async fn tools_playbook(
    app: State<'_, App>,
    options: ToolsOptions,
    ticket: Option<Ticket>,
) -> Result<ToolsPlaybook, Error> {
    app.cancellable(ticket, move |context| playbook::tools(context, &options)).await
}

#[tauri::command]
#[specta::specta]
pub async fn library_context(
    app: State<'_, App>,
    subject: ContextSubject,
    limits: ContextLimits,
) -> Result<LibraryContext, Error> {
    app.call(move |context| contexts::measure(context, subject, limits)).await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_block(app: State<'_, App>, request: BlockRequest) -> Result<BlockPreview, Error> {
    app.call(move |_| block::plan(&request.file()?, request.playbook, &request.markdown)).await
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn write_block(
    app: State<'_, App>,
    request: BlockRequest,
    fingerprint: String,
) -> Result<(), Error> {
    app.call(move |context| {
        block::write(context, &request.file()?, request.playbook, &request.markdown, Some(&fingerprint))
            .map(drop)
    })
    .await
}
