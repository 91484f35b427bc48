//! Where transcripts lie: `projects/<project>/<session>.jsonl`, and for each sub-agent
//! `<session>/subagents/agent-<id>.jsonl` beside an `agent-<id>.meta.json`.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

/// Deep enough for sub-agents that are grouped in folders of their own.
const MAX_DEPTH: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Session,
    /// What kind of sub-agent has this id, and who started it.
    AgentMeta(String),
    Agent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TranscriptFile {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
    created: i64,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<TranscriptFile>,
    /// Files that are no transcripts. If there are only these, the layout has changed.
    pub others: usize,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

/// The client's config directory: `CLAUDE_CONFIG_DIR`, else `.claude` in `home`.
pub fn config_dir(home: &Path) -> PathBuf {
    std::env::var_os("CLAUDE_CONFIG_DIR")
        .filter(|dir| !dir.is_empty())
        .map_or_else(|| home.join(".claude"), PathBuf::from)
}

pub fn projects_dir(config_dir: &Path) -> PathBuf {
    config_dir.join("projects")
}

/// Where the client writes the transcript of a session that began in `folder`, unless that path is very long.
pub fn session_file(projects: &Path, folder: &str, session: &str) -> PathBuf {
    let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    projects.join(plain(folder)).join(plain(session) + ".jsonl")
}

impl Listing {
    /// Adds the transcript at `path`, or all those below it. What is missing is left out without complaint.
    pub fn add(&mut self, path: &Path) {
        self.add_new(path, i64::MIN);
    }

    /// Adds those below `path` that were made `since` then, and perhaps some that were only written to. It enters no
    /// folder that has gained nothing.
    pub fn add_new(&mut self, path: &Path, since: i64) {
        self.walk(path, MAX_DEPTH, since);
    }

    /// The files in the order to read them: sessions before their agents, and originals before their forks.
    pub fn in_order(&mut self) -> Vec<TranscriptFile> {
        let mut files = std::mem::take(&mut self.files);
        files.sort_by(|a, b| (&a.kind, a.created, &a.path).cmp(&(&b.kind, b.created, &b.path)));
        files.dedup();
        files
    }

    fn walk(&mut self, path: &Path, depth: usize, since: i64) {
        let visited = fs::metadata(path).and_then(|found| {
            let modified = nanos(found.modified()?);
            if modified < since && depth < MAX_DEPTH {
                return Ok(());
            } else if found.is_dir() && depth > 0 {
                for entry in fs::read_dir(path)? {
                    self.walk(&entry?.path(), depth - 1, since);
                }
            } else if let Some(kind) = kind(path).filter(|_| found.is_file()) {
                let created = found.created().map_or(modified, nanos);
                self.files.push(TranscriptFile {
                    path: path.to_owned(),
                    kind,
                    size: found.len(),
                    modified,
                    created,
                });
            } else {
                self.others += 1;
            }
            Ok(())
        });
        match visited {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                self.unreadable.push((path.to_owned(), cause))
            }
            _ => {}
        }
    }
}

fn kind(path: &Path) -> Option<Kind> {
    let name = path.file_name()?.to_str()?;
    match name.strip_prefix("agent-") {
        Some(rest) if rest.ends_with(".jsonl") => Some(Kind::Agent),
        Some(rest) => rest.strip_suffix(".meta.json").map(|id| Kind::AgentMeta(id.to_owned())),
        None => name.ends_with(".jsonl").then_some(Kind::Session),
    }
}

/// Since the Unix epoch.
pub fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
