//! The report for a terminal.

use std::io;

use scry_api::checks::{Report, Reported, Severity, rules::RULES};
use scry_wire::describe::shorten;

use crate::{
    table::{Column::*, Table},
    terminal::say,
};

const MESSAGES_PER_RULE: usize = 5;
const FRAME_WIDTH: usize = 160;
/// A frame is one line. More are a server's last words on stderr.
const FRAME_LINES: usize = 20;

pub fn report(report: &Report) -> io::Result<()> {
    if report.checked_at.is_none() {
        return say(
            "No traffic is recorded. Run `scry wrap` in a project, or check a server: scry check -- COMMAND",
        );
    }
    let findings: Vec<_> = report.unmuted().collect();
    for group in findings.chunk_by(|a, b| (&a.rule, &a.server) == (&b.rule, &b.server)) {
        rule(group, report.server.is_none())?;
    }
    let versions = match report.protocol_versions.as_slice() {
        [] => String::new(),
        versions => format!(" (protocol {})", versions.join(", ")),
    };
    say(format_args!(
        "{}{versions}: {}",
        report.server.as_deref().unwrap_or("Recorded traffic"),
        report.summary()
    ))
}

fn rule(findings: &[&Reported], name_server: bool) -> io::Result<()> {
    let first = findings[0];
    let server = if name_server { format!(" in {}", first.server) } else { String::new() };
    say(format_args!("{}[{}]{server}: {}", first.severity.word(), first.rule, first.title))?;
    for finding in findings.iter().take(MESSAGES_PER_RULE) {
        let blame =
            if first.severity == Severity::Info { String::new() } else { format!(" ({})", finding.blame()) };
        say(format_args!("  {}{blame}", finding.message))?;
    }
    if findings.len() > MESSAGES_PER_RULE {
        say(format_args!("  and {} more, which --json lists", findings.len() - MESSAGES_PER_RULE))?;
    }
    let frame = first.frame.iter().filter(|_| first.severity != Severity::Info);
    for line in frame.flat_map(|frame| frame.lines()).take(FRAME_LINES) {
        say(format_args!("  | {}", shorten(line, FRAME_WIDTH)))?;
    }
    if let Some(call) = first.call_id {
        say(format_args!("  call: scry show {call}"))?;
    }
    say(format_args!("  fix:  {}\n  spec: {}\n", first.fix, first.spec))
}

pub fn rules() -> io::Result<()> {
    let rows = RULES.iter().map(|rule| {
        let versions = format!("{} to {}", rule.revisions.start().name(), rule.revisions.end().name());
        [rule.id.into(), rule.severity.word().into(), rule.side.word().into(), versions, rule.title.into()]
    });
    Table::new([Left("RULE"), Left("SEVERITY"), Left("FAULT"), Left("PROTOCOL"), Left("FINDS")]).print(rows)
}
