use std::{io::Read, process::ExitCode};

use anyhow::Context;
use chrono::Utc;
use scry_home::DataDir;
use scry_host::{ItemKind, Outcome, Request, parse_object};
use scry_wire::{
    Status,
    json::{self, Json, Object},
};

use crate::{
    attending::{self, SessionArgs, ShownOutcome},
    target::TargetArgs,
    terminal,
};

/// Start a server and call one of its tools; exits 1 if the call fails
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry call search_code --args '{\"q\": \"timeout\"}' --server github")]
pub struct Args {
    /// A name from `scry tools`
    tool: String,
    /// The arguments, as a JSON object; `-` reads them from stdin
    #[arg(long, value_name = "JSON", default_value = "{}")]
    args: String,
    /// Members to add to the request's `_meta`, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}")]
    meta: String,
    /// Print secrets in the answer instead of masking them. The record is redacted either way
    #[arg(long)]
    reveal: bool,
    /// Print JSON: `status`, `durationMs`, and the `result` or `error` as the server sent it, or else a `message`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let arguments = parse_object("--args", &given_or_stdin(self.args)?)?;
        let meta = parse_object("--meta", &self.meta)?;
        let (launch, options) = (self.target.launch(data)?, self.session.options(data, None)?);
        let redactor = Some(attending::redactor(data)?).filter(|_| !self.reveal);
        let since = Utc::now();
        let outcome = attending::block_on(async {
            let session = match attending::start(data, &launch, options).await? {
                Ok(session) => session,
                Err(message) => return Ok(Err(message)),
            };
            // Only the list says which tools must run as tasks. An unlisted tool is for the server to refuse.
            let runs_tasks =
                Object::parse(&session.greeting.capabilities).is_some_and(|declared| declared.has("tasks"));
            let tools =
                if runs_tasks { session.list_as_far_as_possible(ItemKind::Tool).await.0 } else { Vec::new() };
            let as_task = tools.iter().any(|tool| tool.id == self.tool && tool.needs_task);
            let request = Request { meta, ..Request::call(&self.tool, arguments, as_task) };
            let outcome = session.request(request).await.outcome(redactor.as_ref());
            session.stop().await;
            Ok(Ok(outcome))
        })?;
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(message) => {
                if self.json {
                    terminal::json(&ShownOutcome::unsent(message))?;
                }
                return Ok(ExitCode::FAILURE);
            }
        };
        let status = outcome.status;
        if self.json {
            terminal::json(&ShownOutcome::of(outcome)?)?
        } else {
            print_text(&outcome)?
        }
        if status == Status::Lost {
            attending::explain(data, &launch, since);
        }
        Ok(if status == Status::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Stdin keeps a secret argument out of the process list and the shell's history.
pub fn given_or_stdin(mut text: String) -> anyhow::Result<String> {
    if text == "-" {
        text.clear();
        std::io::stdin().read_to_string(&mut text).context("cannot read --args from stdin")?;
    }
    Ok(text)
}

fn print_text(outcome: &Outcome) -> std::io::Result<()> {
    if let Some(text) = &outcome.result {
        let result = Object::parse(text).unwrap_or_default();
        let blocks = result.get("content").map(Json::items).unwrap_or_default();
        blocks.iter().try_for_each(|block| terminal::say(describe(*block)))?;
        if blocks.is_empty() {
            terminal::say(json::pretty(result.get("structuredContent").map_or(text, Json::text)))?;
        }
    }
    match (outcome.status, &outcome.error, &outcome.message) {
        (Status::ToolError, ..) => terminal::warn("the tool reported a failure"),
        (.., Some(message)) => terminal::warn(message),
        (_, Some(error), _) => terminal::warn(format_args!("the server answered with an error: {error}")),
        _ => {}
    }
    Ok(())
}

fn describe(block: Json) -> String {
    let fields = block.object();
    match (fields.string("text"), fields.string("mimeType").filter(|_| fields.has("data"))) {
        (Some(text), _) => text.into(),
        (_, Some(media)) => format!("[{media}; --json has its data]"),
        _ => json::pretty(block.text()),
    }
}
