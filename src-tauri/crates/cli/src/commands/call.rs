use std::{io::Read, process::ExitCode};

use anyhow::Context;
use chrono::Utc;
use scry_api::session::{CallResult, ToolCall, parse_object};
use scry_home::DataDir;
use scry_wire::{
    Status,
    json::{self, Json, Object},
};

use crate::{
    session::{self, SessionArgs, ShownResult},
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
    /// Print secrets in the response instead of masking them. The record is redacted either way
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
        let call = ToolCall { tool: self.tool, arguments, meta, reveal: self.reveal };
        let (launch, options, since) = (self.target.launch(data)?, self.session.options(data)?, Utc::now());
        let outcome = match scry_api::session::call(&launch, options, session::listener(), call)? {
            Ok(outcome) => outcome,
            Err(failure) => {
                session::warn_of_start(&failure);
                if self.json {
                    let cause =
                        failure.explanation.map_or(String::new(), |it| format!(". {}", it.diagnosis.message));
                    terminal::json(&ShownResult::of(CallResult::unsent(failure.reason + &cause))?)?;
                }
                return Ok(ExitCode::FAILURE);
            }
        };
        let status = outcome.status;
        if self.json {
            terminal::json(&ShownResult::of(outcome)?)?
        } else {
            print_text(&outcome)?
        }
        if status == Status::Lost {
            scry_api::session::explain(&launch, since).inspect(session::warn_of_cause);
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

fn print_text(outcome: &CallResult) -> std::io::Result<()> {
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
