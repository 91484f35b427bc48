//! Finding a client's transcripts. This looks at names, sizes and times only, and opens no file.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use crate::Client;

/// In the order to read them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A whole session as one JSON value.
    Document,
    Session,
    /// What kind of sub-agent has this id, and who started it.
    AgentMeta(String),
    Agent,
    /// SQLite, with every session in it.
    Database,
}

/// What a client makes of a path.
pub enum Found {
    Transcript(Kind),
    /// Perhaps history, in a form that Scry does not know.
    Unknown,
    /// A folder of history in a form that Scry does not read.
    Unsupported,
    /// Neither it nor anything below it is history.
    Unrelated,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TranscriptFile {
    pub client: &'static Client,
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    /// Nanoseconds since the Unix epoch.
    pub modified: i64,
    created: i64,
}

/// The transcripts in a folder that is followed.
pub struct Listing<'a> {
    client: &'static Client,
    root: &'a Path,
    wants_all: bool,
    pub files: Vec<TranscriptFile>,
    /// The newest file that is no transcript, and its time.
    pub unknown: Option<PathBuf>,
    unknown_modified: i64,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

/// Deep enough for sub-agents that are grouped in folders of their own.
const MAX_DEPTH: usize = 6;
/// What a client writes this close to a transcript is a by-product of that.
const SAME_SESSION_NS: i64 = 3600 * 1_000_000_000;

impl<'a> Listing<'a> {
    pub fn new(client: &'static Client, root: &'a Path) -> Self {
        Self {
            client,
            root,
            wants_all: true,
            files: Vec::new(),
            unknown: None,
            unknown_modified: i64::MIN,
            unreadable: Vec::new(),
        }
    }

    /// Adds the transcript at `path`, or all those below it. What is missing is left out without complaint.
    pub fn add(&mut self, path: &Path) {
        // A database changes when its log does.
        let of_log = path.to_str().and_then(|path| path.strip_suffix("-wal")).map(Path::new);
        self.walk(of_log.unwrap_or(path), MAX_DEPTH, i64::MIN);
    }

    /// Adds those that were made `since` then, and perhaps some that were only written to. It enters no folder that
    /// has gained nothing, except those that only hold the folders that grow.
    pub fn add_new(&mut self, since: i64) {
        self.walk(self.root, MAX_DEPTH, since);
    }

    /// Whether there is any history, in whatever form. It stops at the first that it finds.
    pub fn finds_any(mut self) -> bool {
        self.wants_all = false;
        self.add(self.root);
        !self.files.is_empty() || self.unknown.is_some()
    }

    /// A file which shows that the layout has changed: there are only such, or the client has gone on to write them.
    pub fn sign_of_new_layout(&self) -> Option<&Path> {
        let has_changed = self.files.iter().map(|file| file.modified).max().is_none_or(|latest| {
            !self.client.has_other_files && self.unknown_modified.saturating_sub(latest) > SAME_SESSION_NS
        });
        self.unknown.as_deref().filter(|_| has_changed)
    }

    /// The files in the order to read them: sessions before their agents, and originals before their forks.
    pub fn in_order(&mut self) -> Vec<TranscriptFile> {
        let mut files = std::mem::take(&mut self.files);
        files.sort_by(|a, b| (&a.kind, a.created, &a.path).cmp(&(&b.kind, b.created, &b.path)));
        files.dedup_by(|a, b| a.path == b.path);
        files
    }

    fn walk(&mut self, path: &Path, depth: usize, since: i64) {
        let Ok(below) = path.strip_prefix(self.root) else { return };
        let found = if path == self.root { Found::Unknown } else { (self.client.find)(below) };
        if matches!(found, Found::Unrelated) || !(self.wants_all || self.files.is_empty()) {
            return;
        }
        let visited = fs::metadata(path).and_then(|entry| {
            let modified = nanos(entry.modified()?);
            let is_outer = entry.is_dir() && MAX_DEPTH - depth <= self.client.outer_folders;
            match found {
                _ if modified < since && !is_outer && !matches!(found, Found::Transcript(Kind::Database)) => {
                }
                Found::Unknown | Found::Transcript(_) if entry.is_dir() && depth > 0 => {
                    for entry in fs::read_dir(path)? {
                        self.walk(&entry?.path(), depth - 1, since);
                    }
                }
                Found::Transcript(kind) if entry.is_file() => {
                    let (size, created) = (entry.len(), entry.created().map_or(modified, nanos));
                    let file = TranscriptFile {
                        client: self.client,
                        path: path.into(),
                        kind,
                        size,
                        modified,
                        created,
                    };
                    self.files.push(file.with_log());
                }
                // Such as a file manager's notes.
                _ if file_name(path).starts_with('.') => {}
                _ if path.extension().is_some_and(|it| it == "tmp" || it == "lock") => {}
                _ if modified > self.unknown_modified => {
                    (self.unknown, self.unknown_modified) = (Some(path.to_owned()), modified)
                }
                _ => {}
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

impl TranscriptFile {
    fn with_log(mut self) -> Self {
        if self.kind == Kind::Database
            && let Ok(log) = fs::metadata(self.path.with_extension("db-wal"))
        {
            self.size += log.len();
            self.modified = self.modified.max(log.modified().map_or(0, nanos));
        }
        self
    }
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Claude Code and Qwen Code keep `<session>.jsonl`, and `agent-<id>.jsonl` beside an `agent-<id>.meta.json`.
pub(crate) fn session_or_agent(path: &Path) -> Found {
    let name = file_name(path);
    match name.strip_prefix("agent-") {
        Some(rest) if rest.ends_with(".jsonl") => Some(Kind::Agent),
        Some(rest) => rest.strip_suffix(".meta.json").map(|id| Kind::AgentMeta(id.to_owned())),
        None => name.ends_with(".jsonl").then_some(Kind::Session),
    }
    .map_or(Found::Unknown, Found::Transcript)
}

/// A path or an id as those two write it in a file's name, unless it is very long.
pub(crate) fn plain(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// Since the Unix epoch.
pub fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
