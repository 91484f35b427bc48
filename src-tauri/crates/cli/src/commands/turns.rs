use std::{io, process::ExitCode};

use scry_api::{
    Selection,
    calls::Source,
    turns::{self, Thinking, ToolStatus, Turn, TurnSource},
};
use scry_home::DataDir;
use scry_wire::describe::shorten;

use crate::{
    json_list::JsonList,
    reading,
    table::{Column::*, Table},
    terminal, units,
};

/// Summarise each turn: its answer, servers, tools, thinking and tokens. Oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry turns --limit 1 --format json")]
pub struct Args {
    /// Only this session's turns. The start of its id will do
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only the latest N; 0 for all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: u32,
    /// How to print them
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = reading::context(data, &Selection::all())?;
        let (mut list, mut listed) = ((self.json || self.format == Format::Json).then(JsonList::new), 0);
        let is_cut = turns::each(&context, self.session.as_deref(), self.limit, |turn| {
            listed += 1;
            anyhow::Ok(list.as_mut().map_or_else(|| print(&turn), |list| list.push(&turn))?)
        })?;
        if is_cut {
            reading::warn_of_limit(listed, None, "turn");
        }
        if let Some(list) = list {
            list.finish()?;
        } else if listed > 0 {
            return Ok(ExitCode::SUCCESS);
        } else if let Some(session) = &self.session {
            terminal::say(format_args!("No turns in a session `{session}`."))?;
        } else {
            terminal::say(
                "No turns yet. `scry import claude-code` reads them from Claude Code's transcripts.",
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(turn: &Turn) -> io::Result<()> {
    let summary = &turn.summary;
    let title = shorten(&summary.title, 100);
    terminal::say(format_args!("== Turn {}, {}: {title}\n", summary.id, units::time(summary.started_at)))?;
    if !turn.content.is_empty() {
        terminal::say(format_args!("{}\n", turn.content))?;
    }
    if let Some(shortfall) = &summary.shortfall {
        terminal::say(format_args!("[{shortfall}]\n"))?;
    }
    let tools = &turn.metadata.tools;
    let serverless = if summary.source == TurnSource::Model { "none" } else { "built-in" };
    let columns =
        [Left("AGENT"), Left("SERVER"), Left("TOOL"), Left("STATUS"), Right("TIME"), Left("DETAIL")];
    Table::new(columns).print(tools.iter().map(|tool| {
        [
            units::or_unknown(&tool.agent),
            tool.server_name.clone().unwrap_or_else(|| serverless.to_owned()),
            tool.tool_name.clone(),
            units::word(tool.status),
            units::timing(tool.execution_time, tool.source),
            tool.error
                .clone()
                .filter(|_| tool.status == ToolStatus::Error)
                .unwrap_or_else(|| tool.preview.clone()),
        ]
    }))?;
    if tools.iter().any(|tool| tool.source == Source::Transcript && tool.execution_time.is_some()) {
        terminal::say(units::TRANSCRIPT_TIMING)?;
    }
    terminal::say(format_args!("---\nSession ID: {}", units::or_unknown(&turn.session.session_id)))?;
    if let Some(model) = &summary.model {
        terminal::say(format_args!("Model: {model}"))?;
    }
    for server in &turn.metadata.mcp_servers {
        let calls = units::count(server.calls_count.into(), "call");
        terminal::say(format_args!("Server {}: {calls}, {} failed", server.name, server.error_count))?;
    }
    if let Some(usage) = turn.usage {
        terminal::say(format_args!(
            "Messages: {}\nThinking: {}",
            turn.session.message_count,
            thinking(turn.metadata.thinking)
        ))?;
        terminal::say(format_args!(
            "Tokens - Input: {}, Output: {}, Cache write: {}, Cache read: {}",
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_creation_input_tokens,
            usage.cache_read_input_tokens,
        ))?;
    }
    terminal::say("")
}

fn thinking(thinking: Thinking) -> String {
    let (blocks, characters) =
        (units::count(thinking.thinking_count.into(), "block"), thinking.thinking_length);
    match thinking.hidden_count {
        _ if !thinking.has_thinking => "none".to_owned(),
        0 => format!("{blocks}, {characters} characters"),
        hidden if hidden == thinking.thinking_count => format!("{blocks}, hidden"),
        hidden => format!("{blocks}, {hidden} of them hidden; {characters} characters shown"),
    }
}
