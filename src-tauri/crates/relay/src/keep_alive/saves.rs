//! Which changes to watched files call for a restart.
//!
//! No system tells who wrote a file, and a server that restarts for its own writes never stops restarting. So they
//! are told by when they come.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
    time::{Duration, SystemTime},
};

/// A server that has been asked nothing has still started by then.
const START_LIMIT: Duration = Duration::from_secs(10);
const KEPT_STARTS: usize = 8;
/// A file that changes again this soon, or as soon as it did before, may be on a timer.
const SOON: Duration = Duration::from_secs(10);
const SAME_GAP: Duration = Duration::from_secs(2);
/// How many restarts in a row a file may cause by changes that look like the server's.
const MAX_FOR_SOURCE: u32 = 5;
const MAX_FOR_OTHER: u32 = 3;
const MAX_FILES: usize = 10_000;

pub struct Save {
    pub path: PathBuf,
    /// Code, or a file that the rule names.
    pub is_source: bool,
    pub at: SystemTime,
    /// Of a source's content. `None` if it is gone.
    pub digest: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Restart,
    Ignore,
    /// As `Ignore`, for the first time after restarts, so the user should hear of it.
    ServersOwn,
}

#[derive(Default)]
pub struct Saves {
    /// From the stop of one process to the first answer of the next.
    starts: VecDeque<(SystemTime, Option<SystemTime>)>,
    process: u32,
    files: HashMap<String, Known>,
}

struct Known {
    at: SystemTime,
    gap: Option<Duration>,
    digest: Option<String>,
    /// The last process that it ended, and how many in a row.
    process: Option<u32>,
    streak: u32,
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
    }

    /// `is_near_call` if the server is working on a call, or has just answered one.
    pub fn judge(&mut self, save: Save, is_near_call: bool) -> Verdict {
        let is_in_start = self
            .starts
            .iter()
            .any(|(from, to)| (*from..=to.unwrap_or(*from + START_LIMIT)).contains(&save.at));
        if is_in_start && save.digest.is_none() {
            return Verdict::Ignore;
        }
        if self.files.len() >= MAX_FILES {
            self.files.clear();
        }
        // A server may number its files.
        let name =
            save.path.to_string_lossy().replace(|c: char| !save.is_source && c.is_ascii_hexdigit(), "");
        let new = || Known { at: save.at, gap: None, digest: None, process: None, streak: 0 };
        let known = self.files.entry(name).or_insert_with(new);
        let gap = save.at.duration_since(known.at).unwrap_or_default();
        let is_regular = gap < SOON || known.gap.is_some_and(|before| before.abs_diff(gap) < SAME_GAP);
        let is_deleted = save.digest.is_none();
        let is_unchanged = known.digest == save.digest;
        (known.at, known.digest) = (save.at, save.digest);
        if gap >= SOON {
            known.gap = Some(gap);
        }
        let (is_suspect, most) = if save.is_source {
            (is_in_start || (is_deleted && is_regular), MAX_FOR_SOURCE)
        } else {
            (is_regular || is_near_call, MAX_FOR_OTHER)
        };
        if is_in_start && is_unchanged {
            // The command builds before it runs.
            return Verdict::Ignore;
        } else if !is_suspect {
            (known.process, known.streak) = (None, 0);
        }
        let is_new = known.process.replace(self.process) != Some(self.process);
        known.streak += u32::from(is_new);
        match known.streak {
            streak if streak <= most => Verdict::Restart,
            streak if streak == most + 1 && is_new => Verdict::ServersOwn,
            _ => Verdict::Ignore,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    /// How often a server restarts, if each process takes 2 s to start and `path` changes `after` seconds in.
    fn restarts(path: fn(u64) -> String, content: fn(u64) -> u64, after: u64, is_near_call: bool) -> usize {
        let mut saves = Saves::default();
        let restarts = |run: &u64| {
            let (start, path) = (run * (after + 2), PathBuf::from(path(*run)));
            saves.next_process();
            saves.start_began(time(start));
            saves.start_ended(time(start + 2));
            let is_source = path.extension().is_some_and(|it| it == "js");
            let digest = is_source.then(|| content(*run).to_string());
            saves.judge(Save { path, is_source, at: time(start + after), digest }, is_near_call)
                == Verdict::Restart
        };
        (0..20).take_while(restarts).count()
    }

    #[test]
    fn what_a_server_writes_causes_no_loop() {
        let (state, built) = (|_| "state.json".into(), |_| "dist/index.js".into());
        assert_eq!(restarts(state, |_| 0, 1, false), 0, "as it starts");
        assert_eq!(restarts(state, |_| 0, 3, false), 3, "soon after");
        assert_eq!(restarts(state, |_| 0, 60, false), 4, "on a timer");
        assert_eq!(restarts(state, |_| 0, 600, true), 3, "in each call");
        assert_eq!(restarts(|run| format!("out-{run}.txt"), |_| 0, 3, false), 3, "under a new name");
        assert_eq!(restarts(built, |_| 0, 1, false), 1, "built as it starts");
        assert_eq!(restarts(built, |run| run, 1, false), 5, "built with the time in it");
    }

    #[test]
    fn code_that_is_saved_again_and_again_always_counts() {
        assert_eq!(restarts(|_| "server.js".into(), |_| 0, 3, true), 20);
    }

    #[test]
    fn a_file_that_was_taken_for_the_servers_counts_again_after_a_quiet_time() {
        let mut saves = Saves::default();
        let verdicts = [1, 2, 3, 4, 5, 100].map(|at| {
            saves.next_process();
            saves.judge(
                Save { path: "config.json".into(), is_source: false, at: time(at), digest: None },
                false,
            )
        });
        assert_eq!(verdicts[2..], [Verdict::Restart, Verdict::ServersOwn, Verdict::Ignore, Verdict::Restart]);
    }
}
