//! Which changes to watched files call for a restart.
//!
//! No system tells who wrote a file, and a server that restarts for its own writes never stops restarting. So they
//! are told by when they come.

#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use super::Moment;

/// A server that has been asked nothing has still started by then.
const START_LIMIT: Duration = Duration::from_secs(10);
const KEPT_STARTS: usize = 8;
/// A file that changes again this soon, or as soon as it did before, may be on a timer.
const SOON: Duration = Duration::from_secs(10);
const SAME_GAP: Duration = Duration::from_secs(2);
/// How many restarts in a row a file may cause by changes that look like the server's.
const MAX_FOR_BUILT: u32 = 5;
/// An editor that saves as one types may hit many starts in a row.
const MAX_FOR_EDITED: u32 = 30;
const MAX_FOR_OTHER: u32 = 3;
const MAX_FILES: usize = 10_000;

pub struct Save {
    pub path: PathBuf,
    /// Code, or a file that the rule names.
    pub is_source: bool,
    /// It was not there when the watch began.
    pub is_new: bool,
    pub at: SystemTime,
    /// Of a source's content. `None` if it is gone.
    pub digest: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// For code that is not what it was.
    Restart,
    /// Unless the process of another connection made the change.
    RestartIfUnclaimed,
    /// It may be on a timer. If it is not, [`Saves::next_due`] comes.
    Wait,
    /// `is_news` the first time, if the user may have expected a restart.
    ServersOwn { is_news: bool },
}

#[derive(Default)]
pub struct Saves {
    /// From the stop of one process to the first answer of the next.
    starts: VecDeque<(SystemTime, Option<SystemTime>)>,
    process: u32,
    files: HashMap<String, Known>,
    /// When each file that seems to be on a timer will have missed its turn.
    awaited: HashMap<String, SystemTime>,
}

#[derive(Default)]
struct Known {
    at: Option<SystemTime>,
    gap: Option<Duration>,
    digest: Option<String>,
    /// The last process that it ended, and how many in a row.
    process: Option<u32>,
    streak: u32,
    /// Code that has changed outside a start.
    is_edited: bool,
    /// Another file that has changed in a call.
    is_written: bool,
    is_told: bool,
}

impl Saves {
    pub fn start_began(&mut self, at: SystemTime) {
        self.start_ended(at);
        self.starts.truncate(KEPT_STARTS);
        self.starts.push_front((at, None));
    }

    pub fn start_ended(&mut self, at: SystemTime) {
        if let Some((_, end @ None)) = self.starts.front_mut() {
            *end = Some(at);
        }
    }

    pub fn next_process(&mut self) {
        self.process += 1;
        self.awaited.clear();
    }

    /// When a restart is due for a file that has stopped changing, and so was somebody's edit after all.
    pub fn next_due(&self) -> Option<SystemTime> {
        self.awaited.values().min().copied()
    }

    pub fn judge(&mut self, save: Save, moment: Moment) -> Verdict {
        let is_in_start = self
            .starts
            .iter()
            .any(|(from, to)| (*from..=to.unwrap_or(*from + START_LIMIT)).contains(&save.at));
        if is_in_start && save.digest.is_none() {
            return Verdict::ServersOwn { is_news: false };
        }
        if self.files.len() >= MAX_FILES {
            self.files.clear();
        }
        // A server may number its files.
        let name =
            save.path.to_string_lossy().replace(|c: char| !save.is_source && c.is_ascii_hexdigit(), "");
        self.awaited.remove(&name);
        let known = self.files.entry(name.clone()).or_default();
        let gap =
            known.at.replace(save.at).and_then(|at| save.at.duration_since(at).ok()).unwrap_or_default();
        let is_regular = gap < SOON || known.gap.is_some_and(|before| before.abs_diff(gap) < SAME_GAP);
        if gap >= SOON {
            known.gap = Some(gap);
        }
        if save.is_source {
            return known.judge_code(save.digest, is_in_start, is_regular, self.process);
        }
        let is_own = match moment {
            Moment::Idle => false,
            Moment::AfterCall => known.is_written,
            Moment::BeforeCall | Moment::InCall => known.is_written || save.is_new,
            Moment::AtAnswer => true,
        };
        known.is_written |= is_own || moment == Moment::InCall;
        if is_own {
            known.own()
        } else if known.count(is_regular || moment != Moment::Idle, self.process) <= MAX_FOR_OTHER {
            Verdict::RestartIfUnclaimed
        } else if moment == Moment::Idle {
            self.awaited.insert(name, save.at + gap.max(SOON) + SAME_GAP);
            Verdict::Wait
        } else {
            known.own()
        }
    }
}

impl Known {
    fn judge_code(
        &mut self,
        digest: Option<String>,
        is_in_start: bool,
        is_regular: bool,
        process: u32,
    ) -> Verdict {
        let (is_deleted, is_unchanged) = (digest.is_none(), self.digest == digest);
        self.digest = digest;
        if is_in_start && is_unchanged {
            // The command builds before it runs.
            return Verdict::ServersOwn { is_news: false };
        }
        self.is_edited |= !is_in_start && !is_deleted && !is_unchanged;
        let most = if self.is_edited { MAX_FOR_EDITED } else { MAX_FOR_BUILT };
        if self.count(is_in_start || (is_deleted && is_regular), process) > most {
            self.own()
        } else if is_unchanged && !is_deleted {
            Verdict::RestartIfUnclaimed
        } else {
            Verdict::Restart
        }
    }

    /// How many processes in a row it will have ended.
    fn count(&mut self, is_suspect: bool, process: u32) -> u32 {
        if !is_suspect {
            (self.process, self.streak) = (None, 0);
        }
        self.streak += u32::from(self.process.replace(process) != Some(process));
        self.streak
    }

    fn own(&mut self) -> Verdict {
        Verdict::ServersOwn { is_news: !std::mem::replace(&mut self.is_told, true) }
    }
}
