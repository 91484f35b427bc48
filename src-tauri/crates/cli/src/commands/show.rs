use std::process::ExitCode;

use anyhow::Context as _;
use scry_api::{
    Context, Selection,
    calls::{self, Call, CallDetail, CallReport, Frame, Intervention, OutputLine, Source},
};
use scry_home::DataDir;
use scry_wire::{Direction, Role, Status, json};
use serde::Serialize;
use serde_json::value::RawValue;

use super::calls::{marks, status, title};
use crate::{
    reading,
    table::{Column::*, Table},
    terminal, units,
};

/// Show one call with its arguments, result and messages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry show 42 --json")]
pub struct Args {
    /// An id from `scry calls`
    call_id: i64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    #[serde(flatten)]
    call: &'a Call,
    lineage: &'a [String],
    arguments: Option<Payload<'a>>,
    argument_types: Payload<'a>,
    result: Option<Payload<'a>>,
    error: Option<Payload<'a>>,
    delivered: Option<ShownDelivery<'a>>,
    received: Option<&'a scry_api::received::Received>,
    frames: Vec<ShownFrame<'a>>,
    stderr: &'a [OutputLine],
    stderr_cut: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownDelivery<'a> {
    result: Option<Payload<'a>>,
    error: Option<Payload<'a>>,
    approximate: bool,
    read_on_by: &'a [i64],
}

#[derive(Serialize)]
struct ShownFrame<'a> {
    #[serde(flatten)]
    frame: &'a Frame,
    text: String,
}

/// JSON exactly as it was sent, or a string if it was cut and so is JSON no more.
#[derive(Serialize)]
#[serde(untagged)]
enum Payload<'a> {
    Whole(&'a RawValue),
    Cut(&'a str),
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = reading::context(data, &Selection::all())?;
        let report = calls::report(&context, self.call_id)
            .context("cannot show that call; `scry calls` lists their ids")?;
        if self.json {
            print_json(&context, &report.detail)?
        } else {
            print_text(&report)?
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_json(context: &Context, detail: &CallDetail) -> anyhow::Result<()> {
    let payload = |text| serde_json::from_str(text).map_or(Payload::Cut(text), Payload::Whole);
    let with_text = |frame| anyhow::Ok(ShownFrame { frame, text: calls::frame_text(context, frame.id)? });
    Ok(terminal::json(&Shown {
        call: &detail.call,
        lineage: &detail.lineage,
        arguments: detail.arguments.as_deref().map(payload),
        argument_types: payload(&detail.argument_types),
        result: detail.result.as_deref().map(payload),
        error: detail.error.as_deref().map(payload),
        delivered: detail.delivered.as_ref().map(|got| ShownDelivery {
            result: got.result.as_deref().map(payload),
            error: got.error.as_deref().map(payload),
            approximate: got.approximate,
            read_on_by: &got.read_on_by,
        }),
        received: detail.received.as_ref(),
        frames: detail.frames.iter().map(with_text).collect::<Result<_, _>>()?,
        stderr: &detail.stderr,
        stderr_cut: detail.stderr_cut,
    })?)
}

fn print_text(CallReport { detail, failure, crash }: &CallReport) -> std::io::Result<()> {
    let call = &detail.call;
    terminal::say(format_args!("{}  {}{}", title(call), status(call), marks(call)))?;
    let (edit, tokens) =
        (call.edit.as_ref(), |count: i64| format!("about {} tokens", units::tokens(count as u64)));
    let read_on_by = detail.delivered.iter().flat_map(|got| &got.read_on_by).map(i64::to_string);
    let facts = [
        ("Server", Some(call.server.clone())),
        ("Method", Some(call.method.clone())),
        ("Started", Some(units::time(call.started_at))),
        ("Duration", call.duration_ms.map(|ms| units::timing(Some(ms), call.source))),
        ("", (call.source == Source::Transcript).then(|| units::TRANSCRIPT_TIMING.to_owned())),
        ("Agent", Some(detail.lineage.join(" > ")).filter(|lineage| !lineage.is_empty())),
        ("Session", call.session_id.clone()),
        ("Client", call.client.clone()),
        ("Protocol", detail.connection.as_ref().and_then(|run| run.protocol_version.clone())),
        ("Transport", call.transport.clone()),
        ("HTTP", call.http_status.map(|status| status.to_string())),
        ("Failure", failure.clone().filter(|_| call.status == Status::Lost && crash.is_none())),
        ("Crash", crash.as_ref().map(|crash| crash.message.clone())),
        ("Project", call.project.clone()),
        ("Connection", call.connection_id.map(|id| id.to_string())),
        (
            "Scry",
            edit.and_then(|edit| edit.intervention).map(|how| {
                let did = if how == Intervention::Answered { "answered" } else { "delayed" };
                format!("{did} this call, so it is in none of the server's statistics")
            }),
        ),
        ("Kept out", edit.map(|edit| edit.tokens_kept_out).filter(|count| *count > 0).map(tokens)),
        ("Read back", edit.map(|edit| edit.tokens_read_back).filter(|count| *count > 0).map(tokens)),
        ("Continues", edit.and_then(|edit| edit.continues).map(|id| format!("call {id}"))),
        ("Read on in", Some(Vec::from_iter(read_on_by).join(", ")).filter(|ids| !ids.is_empty())),
        (
            "Model got",
            call.result_changes.as_deref().map(|changes| match changes {
                [] => "the same result".to_owned(),
                _ => format!(
                    "a changed result: {}",
                    Vec::from_iter(changes.iter().map(|it| it.phrase())).join(", ")
                ),
            }),
        ),
        ("Cut", call.cut.then(|| "it was too large, and only its start is stored".to_owned())),
    ];
    for (label, value) in facts.into_iter().filter_map(|(label, value)| Some((label, value?))) {
        terminal::say(format_args!("  {label:<11}{value}"))?;
    }
    for (head, text) in
        [("Arguments", &detail.arguments), ("Result", &detail.result), ("Error", &detail.error)]
    {
        if let Some(text) = text {
            terminal::say(format_args!("\n{head}\n{}", json::pretty(text)))?;
        }
    }
    if let Some(got) = &detail.delivered {
        let part = if got.approximate { ", as far as the stored original tells" } else { "" };
        let text = got.result.as_ref().or(got.error.as_ref()).map(|text| json::pretty(text));
        terminal::say(format_args!("\nWhat the client got from Scry{part}\n{}", text.unwrap_or_default()))?;
    }
    if let Some(received) = &detail.received {
        let part = if received.cut { ", only the start" } else { "" };
        terminal::say(format_args!("\nWhat the model got{part}\n{}", received.text))?;
    }
    let (stderr, is_cut) =
        crash.as_ref().map_or((&detail.stderr, detail.stderr_cut), |it| (&it.stderr, it.stderr_cut));
    if !stderr.is_empty() {
        let part = if is_cut { ", only the last lines" } else { "" };
        terminal::say(format_args!("\nStderr around this call{part}"))?;
        stderr.iter().try_for_each(|line| terminal::say(format_args!("  {}", line.text)))?;
    }
    terminal::say("")?;
    Table::new([Left("MESSAGE"), Left("FROM"), Right("AFTER"), Right("SIZE")]).print(
        detail.frames.iter().map(|frame| {
            [
                units::word(frame.role),
                match (frame.role, frame.direction) {
                    (Role::Delivered, _) => "Scry",
                    (_, Direction::ClientToServer) => "client",
                    (_, Direction::ServerToClient) => "server",
                }
                .to_owned(),
                units::duration((frame.at - call.started_at).as_seconds_f64() * 1000.0),
                units::size(frame.size),
            ]
        }),
    )
}
