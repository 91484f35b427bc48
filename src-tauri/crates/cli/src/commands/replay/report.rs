//! What `scry replay` prints, and how it exits.

use std::{io, process::ExitCode};

use anyhow::bail;
use scry_api::replay::{Comparison, DifferenceKind, Judged, Replay, Verdict};
use serde::Serialize;

use crate::{commands::calls, session::ShownResult, terminal, units};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    call_id: i64,
    server: String,
    tool: Option<String>,
    verdict: Verdict,
    /// Why it was not sent, got no answer, or was not compared in full.
    reason: Option<String>,
    #[serde(flatten)]
    comparison: Comparison,
    replay: Option<ShownResult>,
}

impl Entry {
    fn print(&self, title: &str) -> io::Result<()> {
        let reason = self.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        terminal::say(format_args!(
            "{:<10}  call {}  {title}{reason}",
            units::word(self.verdict),
            self.call_id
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
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { entries: json.then(Vec::new), ..Self::default() }
    }

    pub fn add(&mut self, Replay { call, judged, outcome }: Replay) -> io::Result<()> {
        let (Judged { verdict, reason, comparison }, title) = (judged, calls::title(&call));
        let (call_id, replay) = (call.id, outcome.map(ShownResult::of).transpose()?);
        let entry =
            Entry { call_id, server: call.server, tool: call.tool, verdict, reason, comparison, replay };
        self.verdicts.push(verdict);
        match &mut self.entries {
            Some(entries) => entries.push(entry),
            None => entry.print(&title)?,
        }
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<ExitCode> {
        use Verdict::*;
        let count = |verdict| self.verdicts.iter().filter(|known| **known == verdict).count() as u64;
        let [same, changed, failed, uncompared, skipped, unapproved] =
            [Same, Changed, Failed, Uncompared, Skipped, Unapproved].map(count);
        match &self.entries {
            Some(entries) => terminal::json(entries)?,
            None if self.verdicts.len() > 1 => {
                let others = uncompared + skipped + unapproved;
                terminal::say(format_args!(
                    "\n{same} same, {changed} changed, {failed} failed, {others} not compared"
                ))?;
            }
            None => {}
        }
        if changed + failed > 0 {
            return Ok(ExitCode::FAILURE);
        }
        // A regression test must not pass on calls that it did not compare.
        if unapproved > 0 {
            let calls = units::count(unapproved, "call");
            bail!("{calls} not sent, because the tool is not marked read-only. Add --yes to send anyway");
        }
        if skipped + uncompared > 0 {
            let calls = units::count(skipped + uncompared, "call");
            bail!("{calls} could not be compared. To leave one out of a query, add `-id:ID` to it");
        }
        if same == 0 {
            bail!("the query finds no call that can be replayed. `scry calls QUERY` shows what it finds");
        }
        Ok(ExitCode::SUCCESS)
    }
}
