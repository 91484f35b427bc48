//! What an agent gets from `get_context`, and the block in a project's AGENTS.md.

use std::{ops::RangeInclusive, path::PathBuf};

use chrono::Local;
use scry_api::Error;
use scry_checks::tokens;
use scry_playbook::{
    ContextLimits, ContextSubject, Library,
    block::{BlockPlan, BlockPreview, Playbook},
    tools::{self, ToolsOptions, ToolsPlaybook, ToolsRange, ToolsRanges},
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

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct LibraryContext {
    markdown: String,
    /// What a file gets instead.
    file_markdown: String,
    json: String,
    tokens: u32,
    json_tokens: u32,
    /// Each heading, with the tokens of the text from there to the next.
    sections: Vec<(String, u32)>,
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
    fn plan(&self) -> Result<BlockPlan, Error> {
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
        Ok(BlockPlan::new(&project.join(name), self.playbook, &self.markdown)?)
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
    app.cancellable(ticket, move |context| {
        Ok(tools::tools_playbook(context.traces()?, &options, Local::now())?)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn library_context(
    app: State<'_, App>,
    subject: ContextSubject,
    limits: ContextLimits,
) -> Result<LibraryContext, Error> {
    app.blocking(move |data| {
        let library = Library::open(data)?;
        let (context, file_markdown) =
            (library.context(subject, limits)?, library.context_for_file(subject, limits)?);
        let (markdown, json) = (context.markdown, format!("{:#}", context.object));
        let count = |text: &str| tokens::count(text) as u32;
        let (mut sections, mut length, mut counted) = (Vec::new(), 0, 0);
        // Each is a difference of counts from the start, so that they add up to the whole.
        for (index, section) in markdown.split_inclusive("\n## ").enumerate() {
            length += section.len();
            let heading = if index == 0 { "Intro" } else { section.lines().next().unwrap_or_default() };
            let before = std::mem::replace(&mut counted, count(&markdown[..length]));
            sections.push((heading.to_owned(), counted.saturating_sub(before)));
        }
        Ok(LibraryContext {
            tokens: counted,
            json_tokens: count(&json),
            markdown,
            file_markdown,
            json,
            sections,
        })
    })
    .await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_block(app: State<'_, App>, request: BlockRequest) -> Result<BlockPreview, Error> {
    app.blocking(move |_| Ok(request.plan()?.preview)).await
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn write_block(
    app: State<'_, App>,
    request: BlockRequest,
    fingerprint: String,
) -> Result<(), Error> {
    app.blocking(move |data| Ok(request.plan()?.shown_as(&fingerprint)?.apply(data)?)).await
}
