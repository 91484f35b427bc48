//! What a report says of one call.

use std::env::consts::{ARCH, OS};

use chrono::SecondsFormat;
use scry_db::{Call, ConnectionState, Source};
use scry_query::{connections::Connection, frames::OutputLine};
use scry_wire::{Direction, Status, json};

use super::{
    case::{Case, Stderr},
    markdown::{self, Keep, code, code_of, count, folded, table},
    reproduce,
};

const LISTED_CALLS: usize = 10;
const LISTED_FINDINGS: usize = 5;

struct Page<'a> {
    case: &'a Case,
    /// The most bytes of a result. Other blocks get a part of that.
    room: usize,
    parts: Vec<String>,
}

/// The title is at `level`. Blocks are cut until it all fits in `limit` bytes.
pub fn write(case: &Case, level: usize, limit: usize) -> String {
    let commands = reproduce::section(case, limit * 2 / 5);
    let mut room = limit / 4;
    loop {
        let mut page = Page { case, room, parts: Vec::new() };
        let heading = |title: &str| format!("{} {title}", "#".repeat(level + 1));
        page.parts.push(format!("{} {}", "#".repeat(level), page.title()));
        page.summary();
        page.exchange(heading);
        page.findings(heading("Protocol checks"));
        page.earlier(heading("Calls before it"));
        page.server(heading("The server"));
        page.parts.push(heading("To reproduce"));
        page.parts.extend(commands.iter().cloned());
        let text = page.parts.join("\n\n");
        if text.len() <= limit || room == 0 {
            return text;
        }
        room = room * 2 / 3;
    }
}

pub fn outcome(call: &Call) -> &'static str {
    match call.status {
        Status::Ok => "ok",
        Status::ToolError => "tool error",
        Status::RpcError => "JSON-RPC error",
        Status::Cancelled => "cancelled",
        Status::Pending => "still waiting",
        Status::Lost if call.timed_out() => "timed out",
        Status::Lost => "no response",
        Status::Closed => "closed",
    }
}

impl Page<'_> {
    fn code(&self, text: &str) -> String {
        code(&self.case.homes.hide(text))
    }

    fn block(&self, language: &str, text: &str, share: usize, keep: Keep) -> String {
        markdown::block(language, &self.case.homes.hide(text), self.room / share, keep)
    }

    fn json(&self, text: &str, share: usize) -> String {
        self.block("json", &json::pretty(text), share, Keep::Start)
    }

    fn title(&self) -> String {
        let call = &self.case.detail.call;
        let subject = self.code(call.tool.as_ref().unwrap_or(&call.method));
        let way = if call.direction == Direction::ClientToServer { "on" } else { "from" };
        format!("{subject} {way} {}: {}", self.code(&call.server), outcome(call))
    }

    fn summary(&mut self) {
        let (call, connection) = (&self.case.detail.call, self.case.detail.connection.as_ref());
        if let Some(message) = call.error_message.as_deref().filter(|message| !message.trim().is_empty()) {
            self.parts.push(self.block("text", message, 8, Keep::Start));
        }
        let known = |parts: &[Option<&String>]| {
            let parts = Vec::from_iter(parts.iter().flatten().map(|part| self.code(part)));
            if parts.is_empty() { "unknown".to_owned() } else { parts.join(" ") }
        };
        let of = |field: fn(&Connection) -> &Option<String>| connection.and_then(|it| field(it).as_ref());
        let server = known(&[of(|it| &it.server_name).or(Some(&call.server)), of(|it| &it.server_version)]);
        let unversioned = if of(|it| &it.server_version).is_none() { ", version unknown" } else { "" };
        let http = call.http_status.map(|status| format!(", HTTP {status}")).unwrap_or_default();
        let took = call.duration_ms.map(|ms| format!(" ({})", span(ms))).unwrap_or_default();
        let system =
            if self.case.is_imported { "unknown: from a capture".into() } else { format!("{OS} {ARCH}") };
        let versions = [
            server + unversioned,
            known(&[call.client.as_ref(), of(|it| &it.client_version)]),
            known(&[of(|it| &it.protocol_version)]),
            known(&[call.transport.as_ref()]),
            system,
            env!("CARGO_PKG_VERSION").into(),
        ];
        self.parts.push(table(["Server", "Client", "Protocol", "Transport", "System", "Scry"], [versions]));
        let sent = call.started_at.to_rfc3339_opts(SecondsFormat::Millis, true);
        self.parts.push(format!("Sent at {sent}. Outcome: {}{http}{took}.", outcome(call)));
        if self.case.exchange.is_scrys_own() {
            self.parts.push("**A rule in Scry answered this call. The server never saw it.**".into());
        } else if let Some(edit) = &call.edit {
            let actions = Vec::from_iter(edit.rules.iter().map(|rule| rule.action.word())).join(", ");
            self.parts.push(format!(
                "Scry acted on the way to the client ({actions}). A response below is the server's own."
            ));
        }
        if call.source == Source::Transcript {
            self.parts.push(
                "This is from the client's transcript, so the result is what the model was shown.".into(),
            );
        }
    }

    fn exchange(&mut self, heading: impl Fn(&str) -> String) {
        let detail = &self.case.detail;
        let call = &detail.call;
        let subject = call.tool.as_ref().or(call.target.as_ref()).map(|name| format!(" {}", self.code(name)));
        self.parts.extend([
            heading("Request"),
            format!("{}{}", self.code(&call.method), subject.unwrap_or_default()),
            self.json(detail.arguments.as_deref().unwrap_or("{}"), 2),
            heading(if detail.error.is_some() { "Error" } else { "Result" }),
            match detail.result.as_ref().or(detail.error.as_ref()) {
                Some(answer) => self.json(answer, 1),
                None => "No response from the server was recorded.".to_owned(),
            },
        ]);
        if call.cut {
            self.parts.push("*Cut: the request or the response was too large to record whole.*".into());
        }
        if let Some(definition) = &self.case.definition {
            let when = if definition.is_from_connection { "as the client got it" } else { "as last listed" };
            self.parts
                .push(folded(&format!("The tool's definition, {when}"), &self.json(&definition.json, 2)));
        }
    }

    fn findings(&mut self, heading: String) {
        let findings = &self.case.findings;
        if findings.is_empty() {
            return;
        }
        let listed = findings.iter().take(LISTED_FINDINGS).map(|it| {
            // The message quotes the traffic. The rest is the rule's own text.
            let message = code_of(&self.case.homes.hide(&it.message), 240);
            format!("- [{}]({}) ({}): {message}", it.rule, it.spec, it.severity.word())
        });
        self.parts.extend([heading, Vec::from_iter(listed).join("\n")]);
        if findings.len() > LISTED_FINDINGS {
            self.parts.push(format!("*Cut: the first {LISTED_FINDINGS} of {}.*", findings.len()));
        }
    }

    fn earlier(&mut self, heading: String) {
        let Case { earlier, earlier_count, detail, .. } = self.case;
        let listed = &earlier[earlier.len().saturating_sub(LISTED_CALLS.min(1 + self.room / 200))..];
        let rows = listed.iter().map(|it| {
            let gap = (detail.call.started_at - it.call.started_at).num_milliseconds();
            let name = self.code(it.call.tool.as_ref().unwrap_or(&it.call.method));
            [
                span(gap as f64),
                name,
                self.code(&it.arguments()),
                if it.is_scrys_own() { "answered by Scry" } else { outcome(&it.call) }.to_owned(),
            ]
        });
        let table = table(["Earlier by", "Call", "Arguments", "Outcome"], rows);
        self.parts.extend([heading, if listed.is_empty() { "None was recorded.".to_owned() } else { table }]);
        if *earlier_count > listed.len() {
            self.parts.push(format!(
                "*Cut: the last {} of {}.*",
                listed.len(),
                count(*earlier_count, "call")
            ));
        }
    }

    fn server(&mut self, heading: String) {
        let detail = &self.case.detail;
        let Some(connection) = &detail.connection else { return };
        self.parts.extend([heading, ending(connection, &detail.call)]);
        if connection.gaps > 0 {
            self.parts.push("Scry missed some of this connection's traffic.".into());
        }
        for said in [&connection.start_error, &connection.http_error].into_iter().flatten() {
            self.parts.push(self.block("text", said, 8, Keep::Start));
        }
        let Stderr { until_response, is_cut, just_after } = &self.case.stderr;
        let text = |lines: &[OutputLine]| {
            let line = |it: &OutputLine| format!("{}{}", it.text, if it.cut { " [cut]" } else { "" });
            Vec::from_iter(lines.iter().map(line)).join("\n")
        };
        let (during, after) = (text(until_response), text(just_after));
        if !during.is_empty() {
            let block = self.block("text", &without_colours(&during), 1, Keep::End);
            self.parts.extend(["Its stderr around the call:".to_owned(), block]);
        }
        if *is_cut {
            self.parts
                .push(format!("*Cut: only the last {} were read.*", count(until_response.len(), "line")));
        }
        if !after.is_empty() {
            let block = self.block("text", &without_colours(&after), 4, Keep::Start);
            self.parts.extend(["The first lines of its stderr after the response:".to_owned(), block]);
        }
        let around = format!("{during}\n{after}");
        if around.len() == 1 && connection.transport == "stdio" {
            self.parts.push("It wrote nothing to stderr around the call.".into());
        }
        if connection.state == ConnectionState::Crashed && !around.contains(&connection.stderr_tail) {
            let block = self.block("text", &without_colours(&connection.stderr_tail), 4, Keep::End);
            self.parts.extend(["The last lines of its stderr:".to_owned(), block]);
        }
    }
}

fn ending(connection: &Connection, call: &Call) -> String {
    let how = match (connection.exit_code, connection.signal) {
        (Some(code), _) => format!("It exited with code {code}"),
        (_, Some(signal)) => format!("It was ended by signal {signal}"),
        _ => "The connection ended".to_owned(),
    };
    let after = connection.ended_at.map(|at| (at - call.started_at).num_milliseconds().max(0));
    let when = after.map(|ms| format!(", {} after the request", span(ms as f64))).unwrap_or_default();
    match connection.state {
        ConnectionState::Running | ConnectionState::Captured => "It was still running.".into(),
        ConnectionState::StartFailed => "It could not be started.".into(),
        ConnectionState::Killed => "How it ended was not recorded.".into(),
        ConnectionState::Exited | ConnectionState::Crashed => {
            format!("{how}{when}. The client had not asked it to stop.")
        }
        _ => "It ran until it was asked to stop.".into(),
    }
}

fn span(ms: f64) -> String {
    match ms {
        ..1.0 => "under 1 ms".into(),
        ..1000.0 => format!("{ms:.0} ms"),
        ..120_000.0 => format!("{:.1} s", ms / 1000.0),
        _ => format!("{:.0} min", ms / 60_000.0),
    }
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain + rest,
            None => plain + "\u{1b}[" + part,
        }
    })
}
