//! Why a run failed, and what to do about it. No I/O.

mod missing_variable;
mod remote;

use std::{borrow::Cow, sync::LazyLock};

use chrono::{DateTime, TimeDelta, Utc};
use regex::Regex;
use scry_db::{Call, Cause, ConnectionState, OWN_NAME};
use scry_query::connections::Connection;
use scry_wire::{
    StartCause, Status,
    describe::shorten,
    json::{Json, Object},
};
use serde::Serialize;

const MAX_QUOTE: usize = 200;
/// Claude Code gives a server this long to start.
pub(super) const PATIENCE: TimeDelta = TimeDelta::seconds(30);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct Diagnosis {
    pub cause: Cause,
    /// It may quote the server.
    pub message: String,
    pub fix: String,
}

pub(super) struct Symptoms<'a> {
    pub run: &'a Connection,
    /// The client's first calls.
    pub opening: &'a [Call],
    /// Of the last `initialize` or `server/discover` among them: the revision asked for, and the answer.
    pub asked_version: Option<String>,
    pub greeting_answer: Option<String>,
    /// Whether the client sent any notification, as it does once it has accepted the greeting.
    pub client_notified: bool,
    /// The client's last call.
    pub last: Option<&'a Call>,
    /// A line on stdout that was not JSON-RPC.
    pub noise: Option<String>,
    pub now: DateTime<Utc>,
}

/// The first that applies wins, so a cause comes before its symptoms.
const RULES: &[Rule] = &[unset_variable, not_started, version_mismatch, crash, stdout_noise, no_answer];
const REMOTE_RULES: &[Rule] =
    &[unset_variable, remote::not_started, remote::http_fault, version_mismatch, no_answer];

type Rule = fn(&Symptoms) -> Option<Diagnosis>;

pub(super) fn diagnose(symptoms: &Symptoms) -> Option<Diagnosis> {
    let rules = if symptoms.is_remote() { REMOTE_RULES } else { RULES };
    rules.iter().find_map(|rule| rule(symptoms))
}

pub(super) fn is_greeting(call: &Call) -> bool {
    matches!(call.method.as_str(), "initialize" | "server/discover")
}

impl Symptoms<'_> {
    fn is_remote(&self) -> bool {
        self.run.transport != "stdio"
    }

    fn answered(&self) -> bool {
        self.run.served || self.opening.iter().any(|call| call.result_bytes.is_some())
    }

    /// A client that meets a dying server may close stdin first, which makes the run look stopped.
    fn died_at_start(&self) -> bool {
        let died = match self.run.state {
            ConnectionState::Crashed | ConnectionState::Exited => true,
            ConnectionState::Stopped => self.run.exit_code.is_some_and(|code| (1..128).contains(&code)),
            _ => false,
        };
        died && !self.answered()
    }

    fn stderr(&self) -> impl Iterator<Item = &str> {
        latest_lines(&self.run.stderr_tail)
    }

    /// The client tired of waiting for discovery, as during a sign-in, and fell back to an era that it did not need.
    fn was_discovered_after(&self, fallback: &Call) -> bool {
        self.opening.iter().filter(|call| call.method == "server/discover" && call.id != fallback.id).any(
            |call| {
                let waited = (fallback.started_at - call.started_at).as_seconds_f64() * 1000.0;
                call.result_bytes.is_some() && call.error_type.is_none() && call.duration_ms > Some(waited)
            },
        )
    }

    /// Other clients probe in a process of their own, and start a second one if that fails.
    fn is_only_a_probe(&self) -> bool {
        self.run.client.as_deref() != Some(OWN_NAME)
            && self.opening.iter().all(|call| call.method == "server/discover")
    }
}

/// The latest first, without stack frames.
fn latest_lines(stderr: &str) -> impl Iterator<Item = &str> {
    stderr.lines().rev().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "))
}

/// A runtime's last line is often its version, so one that names an error comes first.
pub(super) fn last_words(stderr: &str) -> Option<&str> {
    let names_error = |line: &&str| ["error", "panic"].iter().any(|word| line.to_lowercase().contains(word));
    latest_lines(stderr).find(names_error).or(latest_lines(stderr).next())
}

pub(super) fn how_it_ended(run: &Connection) -> String {
    match (run.exit_code, run.signal) {
        (Some(code), _) => format!("exited with code {code}"),
        (_, Some(signal)) => format!("was ended by signal {signal}"),
        _ => "ended".into(),
    }
}

/// Without a terminal's colours.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(text, "")
}

fn found(cause: Cause, message: String, fix: impl Into<String>) -> Option<Diagnosis> {
    Some(Diagnosis { cause, message, fix: fix.into() })
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern")
}

/// Text from the server, as code that cannot end its own quotation.
fn quote(text: &str) -> String {
    format!("`{}`", shorten(plain(text).trim(), MAX_QUOTE).replace('`', "'"))
}

fn unset_variable(symptoms: &Symptoms) -> Option<Diagnosis> {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)\}"));
    let fix = |name: &str| {
        format!("Set `{name}` under `env` in the server's entry, or export it before you start the client.")
    };
    // What follows `-c` is a script, whose shell expands its own variables.
    let mut words =
        symptoms.run.command.iter().take_while(|word| !matches!(word.as_str(), "-c" | "-lc" | "-e"));
    if let Some(name) = words.find_map(|word| Some(PLACEHOLDER.captures(word)?.get(1)?.as_str())) {
        let message = format!("`{name}` was not set, so its placeholder was passed on as it is written.");
        return found(Cause::UnsetVariable, message, fix(name));
    }
    let stderr: Vec<_> = symptoms.stderr().filter(|_| symptoms.died_at_start()).collect();
    let (name, line) = missing_variable::find(&stderr)?;
    found(
        Cause::UnsetVariable,
        format!("The server needs the variable `{name}`. It said: {}", quote(line)),
        fix(name),
    )
}

fn not_started(symptoms: &Symptoms) -> Option<Diagnosis> {
    const FIND: &str = "Install it, correct its spelling, or give its full path. A client started from the desktop \
        does not have your shell's PATH.";
    let program = quote(symptoms.run.command.first()?);
    let Some(cause) = symptoms.run.start_cause else {
        // A shell or a launcher that cannot find what it should run.
        let says_so = |line: &&str| line.ends_with("not found") || line.contains("npm error 404");
        let line = symptoms.stderr().filter(says_so).last().filter(|_| symptoms.died_at_start())?;
        let is_sure = symptoms.run.exit_code == Some(127) || line.contains("npm error");
        let message = format!("{program} could not find what it should run: {}", quote(line));
        return found(Cause::CommandNotFound, message, FIND).filter(|_| is_sure);
    };
    if cause == StartCause::NoInterpreter {
        let message = format!("{program} names an interpreter that was not found.");
        found(Cause::CommandNotFound, message, "Correct the script's `#!` line, or install the interpreter.")
    } else if cause == StartCause::NotFound {
        found(Cause::CommandNotFound, format!("The command {program} was not found."), FIND)
    } else {
        let fix = "Make it executable with `chmod +x`, or put its interpreter first, as in `node server.js`.";
        found(Cause::NotExecutable, format!("{program} cannot be run."), fix)
    }
}

fn version_mismatch(symptoms: &Symptoms) -> Option<Diagnosis> {
    let greeting = symptoms.opening.iter().rfind(|call| is_greeting(call))?;
    let (asked, answer) =
        (symptoms.asked_version.as_deref()?, Object::parse(symptoms.greeting_answer.as_deref()?)?);
    let went_on = symptoms.opening.iter().any(|call| !is_greeting(call) && call.status == Status::Ok);
    let has_ended = symptoms.run.ended_at.is_some();
    let listed = answer.get("supportedVersions").or(answer.object("data").get("supported"));
    let versions =
        listed.map(Json::items).unwrap_or_default().into_iter().chain(answer.get("protocolVersion"));
    let versions: Vec<_> = versions.filter_map(Json::string).collect();
    let code = answer.get("code").and_then(Json::number);
    let about_version = answer.string("message").is_some_and(|text| text.to_lowercase().contains("version"));
    let mismatched = match greeting.status {
        _ if went_on || symptoms.was_discovered_after(greeting) => false,
        Status::Ok => {
            has_ended
                && !symptoms.client_notified
                && !versions.is_empty()
                && versions.iter().all(|v| v != asked)
        }
        Status::Closed => has_ended && (code == Some(-32022.0) || !symptoms.is_only_a_probe()),
        _ => about_version || code == Some(-32022.0) || code == Some(-32601.0),
    };
    let speaks = match versions.is_empty() {
        true => format!("refused `{}`", greeting.method),
        false => format!("speaks {}", quote(&versions.join(", "))),
    };
    found(
        Cause::VersionMismatch,
        format!("The client asked for protocol revision {}, and the server {speaks}.", quote(asked)),
        "Update the older of the two, or have the client ask for a revision that the server speaks.",
    )
    .filter(|_| mismatched)
}

fn crash(symptoms: &Symptoms) -> Option<Diagnosis> {
    let (run, at_start) = (symptoms.run, symptoms.died_at_start());
    let cut_off = symptoms.last.filter(|call| call.status == Status::Lost && !call.timed_out());
    let left_a_call = run.state == ConnectionState::Exited && cut_off.is_some();
    if !at_start && !left_a_call && run.state != ConnectionState::Crashed {
        return None;
    }
    let ended = how_it_ended(run);
    let words = last_words(&run.stderr_tail).or(symptoms.noise.as_deref());
    let said = words.map_or(String::new(), |words| format!(" It said: {}", quote(words)));
    if at_start {
        let fix = match run.exit_code {
            Some(0) => {
                "Check that the command starts an MCP server on stdio; some need a word such as `stdio` or `serve`."
            }
            _ => "Run the command in a terminal, in the same folder, and fix the error that it prints.",
        };
        return found(Cause::CrashAtStart, format!("The server {ended} before it answered.{said}"), fix);
    }
    match cut_off {
        Some(call) => found(
            Cause::Crash,
            format!("The server {ended} during {}.{said}", subject(call)),
            format!("Replay call {} to reproduce it, and read the server's stderr.", call.id),
        ),
        None => {
            found(Cause::Crash, format!("The server {ended}.{said}"), "Read its stderr, then start it again.")
        }
    }
}

fn stdout_noise(symptoms: &Symptoms) -> Option<Diagnosis> {
    found(
        Cause::StdoutNoise,
        format!(
            "The server wrote text that is not JSON-RPC to stdout: {}",
            quote(symptoms.noise.as_deref()?)
        ),
        "Log to stderr, with `console.error` or `print(…, file=sys.stderr)`. Some clients drop the connection at such a line.",
    )
}

fn no_answer(symptoms: &Symptoms) -> Option<Diagnosis> {
    let call = symptoms.last.filter(|call| call.result_bytes.is_none() || call.timed_out())?;
    let has_ended = symptoms.run.ended_at.is_some();
    let waited_long = symptoms.run.ended_at.unwrap_or(symptoms.now) - call.started_at > PATIENCE;
    if is_greeting(call) || (!symptoms.answered() && call.method != "subscriptions/listen") {
        let fix = if symptoms.is_remote() {
            "Check the URL and the transport, and that nothing in front of the server buffers its event stream."
        } else {
            "Check that it serves on stdio rather than HTTP, waits for no prompt or download, and ends and \
            flushes each reply with a newline."
        };
        return found(
            Cause::NoAnswer,
            format!("The server started but did not answer {}.", subject(call)),
            fix,
        )
        .filter(|_| (has_ended || waited_long) && !symptoms.is_only_a_probe());
    }
    let gave_up = call.timed_out() || (call.status == Status::Lost && waited_long);
    found(
        Cause::NoAnswer,
        format!("The client gave up waiting for {}.", subject(call)),
        "Raise the client's timeout, or have the server report progress while it works.",
    )
    .filter(|_| gave_up)
}

fn subject(call: &Call) -> String {
    quote(call.tool.as_ref().unwrap_or(&call.method))
}
