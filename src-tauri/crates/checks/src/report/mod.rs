//! Findings as a person or a CI system reads them.

mod excerpts;
mod junit;
mod markdown;

use chrono::{DateTime, Utc};
pub use excerpts::Excerpts;
use serde::{Deserialize, Serialize};

use crate::{Finding, Rule, Severity, Side};

/// Past this many, one finding of each rule stands for the rest.
const MAX_FINDINGS: usize = 1000;

/// The field names are a public contract.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// `None` if it covers every server.
    pub server: Option<String>,
    /// The versions that the server was seen to speak.
    pub protocol_versions: Vec<String>,
    /// When the probe ran, or the last recorded connection began. `None` if there was nothing to check.
    pub checked_at: Option<DateTime<Utc>>,
    /// The worst first, and the muted last.
    pub findings: Vec<Reported>,
}

/// A finding with its rule spelled out, and its repeats counted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Reported {
    pub rule: String,
    pub severity: Severity,
    pub title: String,
    pub message: String,
    pub fix: String,
    pub spec: String,
    pub side: Side,
    pub server: String,
    pub count: i64,
    pub muted: bool,
    pub last_seen: DateTime<Utc>,
    /// An offending frame, redacted, or a part of a long one. `None` if the fault is that nothing was sent.
    pub frame: Option<String>,
    pub frame_cut: bool,
    /// A recorded call that shows it.
    pub call_id: Option<i64>,
}

impl Reported {
    pub fn new(finding: Finding, server: &str, at: DateTime<Utc>, frame: Option<&Excerpts>) -> Self {
        let Finding { rule, side, message } = finding;
        Self {
            frame: frame.map(|frame| frame.for_message(&message).to_owned()),
            frame_cut: frame.is_some_and(|frame| frame.is_cut),
            rule: rule.id.to_owned(),
            severity: rule.severity,
            title: rule.title.to_owned(),
            message,
            fix: rule.fix.to_owned(),
            spec: rule.spec.to_owned(),
            side,
            server: server.to_owned(),
            count: 1,
            muted: false,
            last_seen: at,
            call_id: None,
        }
    }

    /// Who is at fault, and how often.
    pub fn blame(&self) -> String {
        let times = if self.count > 1 { format!(", {} times", self.count) } else { String::new() };
        format!("{}'s fault{times}", self.side.word())
    }
}

impl Report {
    /// A finding that it has already is counted as a repeat.
    pub fn add(&mut self, new: Reported) {
        let is_full = self.findings.len() >= MAX_FINDINGS;
        match self
            .findings
            .iter_mut()
            .find(|old| old.rule == new.rule && (is_full || old.message == new.message))
        {
            Some(old) => old.count += new.count,
            None => self.findings.push(new),
        }
    }

    pub fn merge(&mut self, findings: Vec<Reported>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    pub fn count(&self, rule: &Rule) -> i64 {
        self.findings.iter().filter(|found| found.rule == rule.id).map(|found| found.count).sum()
    }

    /// Marks what `is_muted(server, rule)` picks, and nothing else, and puts the findings in order.
    pub fn mute(&mut self, is_muted: impl Fn(&str, &str) -> bool) {
        for finding in &mut self.findings {
            finding.muted = is_muted(&finding.server, &finding.rule);
        }
        self.findings.sort_by_cached_key(|found| {
            (found.muted, found.severity, found.server.clone(), found.rule.clone())
        });
    }

    pub fn unmuted(&self) -> impl Iterator<Item = &Reported> {
        self.findings.iter().filter(|finding| !finding.muted)
    }

    pub fn has_errors(&self) -> bool {
        self.unmuted().any(|finding| finding.severity == Severity::Error)
    }

    /// `1 error, 2 warnings, 0 notes`.
    pub fn summary(&self) -> String {
        let part = |(severity, noun): (Severity, &str)| {
            let count = self.unmuted().filter(|finding| finding.severity == severity).count();
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let counts = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
        let muted = self.findings.len() - self.unmuted().count();
        counts.map(part).join(", ") + &if muted > 0 { format!(", {muted} muted") } else { String::new() }
    }
}
