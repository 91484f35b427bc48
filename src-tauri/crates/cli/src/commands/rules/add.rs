use std::path::PathBuf;

use scry_api::{
    filter,
    rules::{self, Action, RuleDraft},
};
use scry_home::DataDir;

use super::text;
use crate::{reading, terminal};

/// Add a rule. It holds for the next request, also on running connections
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("action").required(true),
    after_help = "Examples:\n  scry rules add --server shop --tool delete_all --hide\n  \
        scry rules add --server shop --tool open --note 'Give an absolute path.'\n  \
        scry rules add --server shop --when 'arg.limit>100' --hint 'Keep limit at 100 or less.'\n  \
        scry rules add --server shop --tool search --cap 4k --dry-run\n  \
        scry rules add --server shop --delay 2s --for 10m\n  \
        scry rules add --server shop --keep-alive --watch src"
)]
pub struct Args {
    /// The server's name in your config
    #[arg(long, value_name = "NAME")]
    server: String,
    /// Only this tool. Without it, all of the server's
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only the calls that this filter picks
    #[arg(long, value_name = "FILTER", allow_hyphen_values = true)]
    when: Option<String>,
    /// Leave the tool out of the list, and refuse its calls. This is no security boundary
    #[arg(long, group = "action", help_heading = ACTIONS)]
    hide: bool,
    /// Add this after the tool's description
    #[arg(long, value_name = "TEXT", group = "action", help_heading = ACTIONS)]
    note: Option<String>,
    /// Add this to a failed result
    #[arg(long, value_name = "TEXT", group = "action", help_heading = ACTIONS)]
    hint: Option<String>,
    /// Give a longer result in parts, which the model can read on in or search
    #[arg(long, value_name = "TOKENS", group = "action", help_heading = ACTIONS, value_parser = tokens)]
    #[arg(allow_negative_numbers = true)]
    cap: Option<u32>,
    /// Hold each response for this long, such as 500ms or 2s
    #[arg(long, value_name = "SPAN", group = "action", help_heading = ACTIONS, value_parser = span_ms)]
    delay: Option<i64>,
    /// Answer each call with this tool error, and never send it
    #[arg(long, value_name = "TEXT", group = "action", help_heading = ACTIONS)]
    fail: Option<String>,
    /// Keep the client's connection across a crash or `scry restart`
    #[arg(long, group = "action", help_heading = ACTIONS)]
    keep_alive: bool,
    /// With --delay or --fail, end after this long [default: 1h]
    #[arg(long = "for", value_name = "SPAN", value_parser = span_ms)]
    lasts: Option<i64>,
    /// With --keep-alive, also restart when this file or folder changes; may be repeated
    #[arg(long, value_name = "PATH")]
    watch: Vec<PathBuf>,
    /// Show the text that a model would get and what the rule would have done to past calls, and add nothing
    #[arg(long)]
    dry_run: bool,
}

const ACTIONS: &str = "Actions (give one)";

#[derive(Clone, Copy)]
pub struct Adding {
    pub dry_run: bool,
    pub json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir, json: bool) -> anyhow::Result<()> {
        anyhow::ensure!(self.keep_alive || self.watch.is_empty(), "--watch goes only with --keep-alive");
        if let Some(when) = &self.when {
            reading::select(when)?;
        }
        let action = match self {
            Self { hide: true, .. } => Action::Hide,
            Self { note: Some(text), .. } => Action::Note { text },
            Self { hint: Some(text), .. } => Action::Hint { text },
            Self { fail: Some(text), .. } => Action::Fail { text },
            Self { cap: Some(tokens), .. } => Action::Cap { tokens },
            Self { delay: Some(ms), .. } => Action::Delay { ms: ms.try_into().unwrap_or(u32::MAX) },
            Self { watch, .. } => {
                Action::KeepAlive { watch: watch.into_iter().map(absolute).collect::<Result<_, _>>()? }
            }
        };
        let Self { server, tool, when, lasts: for_ms, dry_run, .. } = self;
        add(data, RuleDraft { server, tool, when, action, for_ms, advice: None }, Adding { dry_run, json })
    }
}

pub fn add(data: &DataDir, draft: RuleDraft, Adding { dry_run, json }: Adding) -> anyhow::Result<()> {
    if dry_run {
        let preview = rules::preview(&super::context(data), draft)?;
        return Ok(if json { terminal::json(&preview) } else { text::preview(&preview) }?);
    }
    // A wrapped server runs the per-user copy, which must be one that knows rules.
    reading::refresh_relay();
    let (added, remarks) = rules::add_typed(data, draft)?;
    remarks.iter().for_each(terminal::warn);
    Ok(if json { terminal::json(&added) } else { text::added(&added) }?)
}

/// Without the `.` and `..` that it was typed with, where the folder before them exists.
fn absolute(path: PathBuf) -> anyhow::Result<PathBuf> {
    let whole = std::path::absolute(&path)
        .map_err(|cause| anyhow::anyhow!("cannot watch `{}`: {cause}", path.display()))?;
    let is_plain = whole.components().all(|part| part != std::path::Component::ParentDir);
    Ok(if is_plain { whole } else { dunce::canonicalize(&whole).unwrap_or(whole) })
}

fn tokens(text: &str) -> Result<u32, &'static str> {
    let tokens = filter::count(text).and_then(|tokens| tokens.try_into().ok());
    tokens.ok_or("give a number of tokens, such as 4000 or 4k")
}

fn span_ms(text: &str) -> Result<i64, &'static str> {
    filter::span(text)
        .map(|micros| micros / 1000)
        .ok_or("give a span with its unit, such as 500ms, 2s, 10m or 1h")
}
