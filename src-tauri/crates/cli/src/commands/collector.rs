use std::{collections::BTreeMap, process::ExitCode};

use anyhow::Context as _;
use scry_api::{
    Context,
    export::{self, CollectorChange, CollectorState, Header},
};
use scry_home::DataDir;

use crate::{reading, terminal, units};

/// Keep sending each new call to an OpenTelemetry collector. Alone, it says how that is going
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry collector on http://localhost:4318\n  scry collector")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Send every call from now on, or change where and how
    #[command(
        after_help = "Example:\n  scry collector on https://otel.example.com --header-env Authorization=OTEL_AUTH"
    )]
    On {
        /// The collector's OTLP/HTTP address. Without a path, /v1/traces is added
        #[arg(value_name = "URL")]
        endpoint: String,
        /// Send arguments, results and error messages too
        #[arg(long)]
        payloads: bool,
        #[command(flatten)]
        sender: Sender,
    },
    /// Stop, and forget the address, the headers and what was waiting
    #[command(after_help = "Example:\n  scry collector off")]
    Off,
    /// Send all that is waiting now, turns that may not be over included
    #[command(after_help = "Example:\n  scry collector send")]
    Send,
}

/// How Scry introduces itself to a collector.
#[derive(clap::Args)]
pub struct Sender {
    /// A header for the collector
    #[arg(long, value_name = "NAME=VALUE")]
    header: Vec<String>,
    /// The same with the value that a variable has now, which keeps it out of the shell's history
    #[arg(long, value_name = "NAME=VARIABLE")]
    header_env: Vec<String>,
    /// A resource attribute for the collector, such as service.name=shop
    #[arg(long, value_name = "KEY=VALUE")]
    attribute: Vec<String>,
}

impl Sender {
    /// `None` if none was given.
    pub fn headers(&self) -> anyhow::Result<Option<Vec<Header>>> {
        let mut headers =
            self.header.iter().map(|text| Header::parse(text)).collect::<Result<Vec<_>, _>>()?;
        for text in &self.header_env {
            let Header { name, value: variable } = Header::parse(text)?;
            let value = std::env::var(variable).ok().filter(|value| !value.trim().is_empty());
            let value = value.with_context(|| format!("the variable for the header `{name}` is not set"))?;
            headers.push(Header { name, value: value.trim().to_owned() });
        }
        Ok(Some(headers).filter(|headers| !headers.is_empty()))
    }

    pub fn attributes(&self) -> anyhow::Result<Option<BTreeMap<String, String>>> {
        let pair = |text: &String| {
            let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) = pair.with_context(|| format!("write the attribute `{text}` as KEY=VALUE"))?;
            anyhow::Ok((key.to_owned(), value.to_owned()))
        };
        (!self.attribute.is_empty()).then(|| self.attribute.iter().map(pair).collect()).transpose()
    }
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let reports = matches!(self.action, None | Some(Action::Send));
        let mut context = Context::new(data);
        if reports {
            context.open(|_| {})?;
            context.catch_up().unwrap_or_else(reading::warn_of_backlog);
        }
        match self.action {
            Some(Action::On { endpoint, payloads, sender }) => {
                let (headers, attributes) = (sender.headers()?, sender.attributes()?);
                export::start_collector(
                    &context,
                    CollectorChange { endpoint, payloads, headers, attributes },
                )?;
            }
            Some(Action::Off) => export::stop_collector(&context)?,
            Some(Action::Send) => export::send_everything(&context)?,
            None => {}
        }
        let state = export::collector_state(&context)?;
        if self.json {
            terminal::json(&state)?
        } else {
            describe(&state)?
        }
        Ok(ExitCode::from(u8::from(reports && state.delivery.last_error.is_some())))
    }
}

fn describe(
    CollectorState { collector, waiting_calls, waiting_turns, delivery }: &CollectorState,
) -> std::io::Result<()> {
    let Some(collector) = collector else {
        return terminal::say("Nothing is sent to a collector. `scry collector on URL` starts that.");
    };
    let payloads = if collector.payloads { "with" } else { "without" };
    terminal::say(format_args!(
        "Calls since {} go to {}, {payloads} their arguments and results.",
        units::time(collector.since),
        collector.endpoint
    ))?;
    if !collector.headers.is_empty() {
        terminal::say(format_args!("Headers: {}", collector.headers.join(", ")))?;
    }
    terminal::say(format_args!(
        "Sent {}{}. Waiting: {} and {}.",
        units::count(delivery.sent_spans, "span"),
        delivery.last_sent_at.map(|at| format!(", last at {}", units::time(at))).unwrap_or_default(),
        units::count((*waiting_calls).into(), "call"),
        units::count((*waiting_turns).into(), "turn"),
    ))?;
    if let Some(reason) = &delivery.rejection {
        terminal::say(format_args!("Dropped {}: {reason}", units::count(delivery.rejected_spans, "span")))?;
    }
    delivery
        .last_error
        .iter()
        .try_for_each(|error| terminal::say(format_args!("The last attempt failed: {error}")))
}
