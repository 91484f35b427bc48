//! What `scry replay` prints, and how it exits.

use std::{fmt::Display, io, process::ExitCode};

use anyhow::bail;
use scry_host::{Comparison, DifferenceKind, Outcome};
use scry_traces::Call;
use scry_wire::Status;
use serde::Serialize;

use crate::{attending::ShownOutcome, commands::calls, terminal, units};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Same,
    Changed,
    Skipped,
    /// Not sent, for want of `--yes`.
    Unapproved,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    call_id: i64,
    server: String,
    tool: Option<String>,
    verdict: Verdict,
    /// Why it was not sent, or got no answer.
    reason: Option<String>,
    #[serde(flatten)]
    comparison: Comparison,
    replay: Option<ShownOutcome>,
    #[serde(skip)]
    title: String,
    #[serde(skip)]
    pub status: Option<Status>,
}

impl Entry {
    pub fn skipped(call: &Call, reason: impl Display) -> Self {
        Self {
            call_id: call.id,
            server: call.server.clone(),
            tool: call.tool.clone(),
            verdict: Verdict::Skipped,
            reason: Some(reason.to_string()),
            comparison: Comparison::default(),
            replay: None,
            title: calls::title(call),
            status: None,
        }
    }

    pub fn unapproved(call: &Call, reason: impl Display) -> Self {
        Self { verdict: Verdict::Unapproved, ..Self::skipped(call, reason) }
    }

    pub fn sent(call: &Call, comparison: Comparison, outcome: Outcome) -> io::Result<Self> {
        Ok(Self {
            verdict: if comparison.changes.is_empty() { Verdict::Same } else { Verdict::Changed },
            reason: outcome.message.clone(),
            status: Some(outcome.status),
            comparison,
            replay: Some(ShownOutcome::of(outcome)?),
            ..Self::skipped(call, "")
        })
    }

    fn print(&self) -> io::Result<()> {
        let reason = self.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        terminal::say(format_args!(
            "{:<10}  call {}  {}{reason}",
            units::word(self.verdict),
            self.call_id,
            self.title
        ))?;
        for change in &self.comparison.changes {
            terminal::say(format_args!("  {}", change.path))?;
            for line in &change.lines {
                let sign =
                    line.side.map_or(' ', |side| if side == DifferenceKind::Added { '+' } else { '-' });
                terminal::say(format_args!("    {sign} {}", line.text))?;
            }
        }
        match self.comparison.more {
            0 => Ok(()),
            more => terminal::say(format_args!("  and {more} more")),
        }
    }
}

#[derive(Default)]
pub struct Report {
    /// Kept for the end with `--json`. Otherwise each is printed as it comes.
    entries: Option<Vec<Entry>>,
    verdicts: Vec<Verdict>,
    failed_start: bool,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { entries: json.then(Vec::new), ..Self::default() }
    }

    pub fn add(&mut self, entry: Entry) -> io::Result<()> {
        self.verdicts.push(entry.verdict);
        match &mut self.entries {
            Some(entries) => entries.push(entry),
            None => entry.print()?,
        }
        Ok(())
    }

    pub fn note_failed_start(&mut self) {
        self.failed_start = true;
    }

    pub fn finish(self) -> anyhow::Result<ExitCode> {
        let count = |verdict| self.verdicts.iter().filter(|known| **known == verdict).count();
        let [same, changed, skipped, unapproved] =
            [Verdict::Same, Verdict::Changed, Verdict::Skipped, Verdict::Unapproved].map(count);
        match &self.entries {
            Some(entries) => terminal::json(entries)?,
            None if self.verdicts.len() > 1 => {
                terminal::say(format_args!(
                    "\n{same} same, {changed} changed, {} not sent",
                    skipped + unapproved
                ))?;
            }
            None => {}
        }
        if changed > 0 || self.failed_start {
            return Ok(ExitCode::FAILURE);
        }
        // A regression test must not pass by sending nothing.
        if unapproved > 0 {
            let calls = units::count(unapproved as u64, "call");
            bail!("{calls} not sent, because the tool is not marked read-only. Add --yes to send anyway");
        }
        if same == 0 {
            bail!("the query finds no call that can be replayed. `scry calls QUERY` shows what it finds");
        }
        Ok(ExitCode::SUCCESS)
    }
}
