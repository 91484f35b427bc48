//! What `scry replay` prints, and how it exits.

use std::{io, process::ExitCode};

use anyhow::bail;
use scry_api::replay::{Comparison, DifferenceKind, FreshValue, Replay, Step, Verdict};
use serde::Serialize;

use crate::{
    session::{self, ShownResult},
    terminal, units,
};

/// `--json` has them all.
const FRESH_SHOWN: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    call_id: Option<i64>,
    line: Option<u32>,
    server: &'a str,
    method: &'a str,
    tool: &'a Option<String>,
    verdict: Verdict,
    /// Why it was not sent, got no answer, or was not compared in full.
    reason: &'a Option<String>,
    #[serde(flatten)]
    comparison: &'a Comparison,
    fresh: &'a [FreshValue],
    stderr: &'a [String],
    replay: Option<ShownResult>,
}

impl<'a> Entry<'a> {
    fn of(replay: &'a Replay) -> io::Result<Self> {
        Ok(Self {
            call_id: replay.call_id,
            line: replay.line,
            server: &replay.server,
            method: &replay.method,
            tool: &replay.tool,
            verdict: replay.judged.verdict,
            reason: &replay.judged.reason,
            comparison: &replay.judged.comparison,
            fresh: &replay.fresh,
            stderr: &replay.stderr,
            replay: replay.outcome.clone().map(ShownResult::of).transpose()?,
        })
    }
}

/// Such as `call 7  search`.
pub fn name(replay: &Replay) -> String {
    let title = terminal::one_line(&replay.title);
    replay.call_id.map_or(title.clone(), |id| format!("call {id}  {title}"))
}

pub fn differences(Comparison { changes, more }: &Comparison) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes {
        lines.push(change.path.clone());
        lines.extend(change.lines.iter().map(|line| {
            let sign = line.side.map_or(' ', |side| if side == DifferenceKind::Added { '+' } else { '-' });
            format!("  {sign} {}", line.text)
        }));
    }
    lines.extend((*more > 0).then(|| format!("and {more} more")));
    lines
}

pub fn fresh_values(values: &[FreshValue], most: usize) -> Vec<String> {
    let line = |it: &FreshValue| {
        terminal::one_line(&format!("fresh {}: {} → {}", units::word(it.kind), it.recorded, it.replayed))
    };
    let more = values.len().checked_sub(most).filter(|more| *more > 0);
    values.iter().take(most).map(line).chain(more.map(|more| format!("and {more} more fresh"))).collect()
}

fn print(replay: &Replay) -> io::Result<()> {
    let reason = replay.judged.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
    terminal::say(format_args!("{:<10}  {}{reason}", units::word(replay.judged.verdict), name(replay)))?;
    let stderr = replay.stderr.iter().map(|line| format!("stderr: {line}"));
    let lines =
        differences(&replay.judged.comparison).into_iter().chain(fresh_values(&replay.fresh, FRESH_SHOWN));
    lines.chain(stderr).try_for_each(|line| terminal::say(format_args!("  {line}")))
}

pub struct Report {
    pub replays: Vec<Replay>,
    /// Then all is printed at the end. Otherwise each is as it comes.
    json: bool,
    printed: io::Result<()>,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { replays: Vec::new(), json, printed: Ok(()) }
    }

    pub fn add(&mut self, step: Step) {
        match step {
            Step::Starting { server, command } => {
                terminal::warn(format_args!("starting `{server}`: {command}"))
            }
            Step::NotStarted(failure) => session::warn_of_start(&failure),
            Step::Replayed(replay) => {
                if !self.json && self.printed.is_ok() {
                    self.printed = print(&replay);
                }
                self.replays.push(*replay);
            }
        }
    }

    /// A reader that has left, as `head` does, must not turn a failure into a pass.
    pub fn finish(&mut self) -> io::Result<()> {
        let printed = std::mem::replace(&mut self.printed, Ok(())).and_then(|()| self.print_end());
        printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }

    fn print_end(&self) -> io::Result<()> {
        use Verdict::*;
        if self.json {
            return terminal::json(&self.replays.iter().map(Entry::of).collect::<io::Result<Vec<_>>>()?);
        }
        let [same, changed, failed] = [Same, Changed, Failed].map(|verdict| self.count(verdict));
        let others = self.replays.len() as u64 - same - changed - failed;
        match self.replays.len() {
            0 | 1 => Ok(()),
            _ => terminal::say(format_args!(
                "\n{same} same, {changed} changed, {failed} failed, {others} not compared"
            )),
        }
    }

    fn count(&self, verdict: Verdict) -> u64 {
        self.replays.iter().filter(|replay| replay.judged.verdict == verdict).count() as u64
    }

    /// `leaving_out` says how to leave a call out.
    pub fn exit_code(&self, is_accepted: bool, leaving_out: &str) -> anyhow::Result<ExitCode> {
        use Verdict::*;
        let [changed, failed, uncompared, skipped, unapproved] =
            [Changed, Failed, Uncompared, Skipped, Unapproved].map(|verdict| self.count(verdict));
        if failed > 0 || (changed > 0 && !is_accepted) {
            return Ok(ExitCode::FAILURE);
        }
        // A regression test must not pass on calls that it did not compare.
        if unapproved > 0 {
            let calls = units::count(unapproved, "call");
            bail!("{calls} not sent, because the tool is not marked read-only. Add --yes to send anyway");
        }
        if skipped + uncompared > 0 {
            let calls = units::count(skipped + uncompared, "call");
            bail!("{calls} could not be compared. To leave one out, {leaving_out}");
        }
        if self.replays.is_empty() {
            bail!("the query finds no call that can be replayed. `scry calls QUERY` shows what it finds");
        }
        Ok(ExitCode::SUCCESS)
    }
}
