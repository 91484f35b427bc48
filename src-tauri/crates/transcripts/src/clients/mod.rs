//! The clients whose history Scry reads. Another one is a file here, and its place in [`CLIENTS`].

pub mod claude_code;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod opencode;
pub mod qwen;

use std::{
    io,
    path::{Path, PathBuf},
};

use scry_home::Settings;
use scry_wire::json::Object;

use crate::{
    Cursor, Progress, Sink, Spelling,
    layout::{Found, TranscriptFile},
};

pub static CLIENTS: [&Client; 6] = [
    &claude_code::CLIENT,
    &codex::CLIENT,
    &copilot::CLIENT,
    &gemini::CLIENT,
    &opencode::CLIENT,
    &qwen::CLIENT,
];

#[derive(Debug)]
pub struct Client {
    /// As in `scry import`.
    pub id: &'static str,
    pub name: &'static str,
    /// How the name starts that it gives itself on the wire. Its turns and calls go by this.
    pub wire_name: &'static str,
    /// Its own folder: below the first of these variables that is set, or else in the user's home.
    pub(crate) variables: &'static [(&'static str, &'static str)],
    pub(crate) in_home: &'static str,
    /// Where in that the transcripts lie. All but the first may be missing. The empty one is that folder itself.
    pub folders: &'static [&'static str],
    /// How many levels of folders below those stay as they are when a session begins.
    pub(crate) outer_folders: usize,
    /// It keeps all sorts of files among its transcripts, so that a strange one is no sign of a new format.
    pub(crate) has_other_files: bool,
    /// How many lines a session's transcript may have before anything is said in it.
    pub opening_lines: u32,
    /// Is given a path from one of `folders` on.
    pub find: fn(&Path) -> Found,
    /// From one of `folders` on, the transcript of the session that began in a project, if its name follows from those.
    pub session_file: fn(&str, &str) -> Option<PathBuf>,
    /// The folder of the sub-agents of a session's transcript, if it has one.
    pub agents_folder: fn(&Path) -> Option<PathBuf>,
    pub(crate) read: fn(&TranscriptFile, &mut Cursor, &mut Sink) -> io::Result<Progress>,
    /// `None` if its transcripts name a tool's server.
    pub spelling: Option<Spelling>,
    pub join: Join,
}

/// How a call on the wire is found in a transcript.
#[derive(Debug, Clone, Copy)]
pub enum Join {
    /// Every request has its tool use's id.
    Id,
    /// A request's `_meta` names its thread and turn, and as a rule its id. One without that is joined by content.
    Thread(fn(&Object) -> Option<Claim>),
    Content,
    /// By content, within the session that the server was told of as it started.
    ContentInSession,
}

/// What a client that has threads says of a request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claim {
    pub tool_use_id: Option<String>,
    pub session: String,
    /// A sub-agent's thread. `None` for the session's own.
    pub agent_id: Option<String>,
    /// The client says that a person leads this thread.
    pub is_main: bool,
    /// The thread's own turn, and when that began. A sub-agent's is not the user's.
    pub turn: Option<String>,
    pub turn_started_at: Option<i64>,
}

impl Client {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        CLIENTS.into_iter().find(|client| client.id == id)
    }

    pub fn by_wire_name(name: &str) -> Option<&'static Self> {
        CLIENTS.into_iter().find(|client| name.starts_with(client.wire_name))
    }

    /// By this process's environment. Nothing in it is looked at.
    pub fn default_dir(&self, home: &Path) -> PathBuf {
        let set = |(name, below): &(&str, &str)| {
            let dir = PathBuf::from(std::env::var_os(name).filter(|dir| !dir.is_empty())?);
            Some(if below.is_empty() { dir } else { dir.join(below) })
        };
        self.variables.iter().find_map(set).unwrap_or_else(|| home.join(self.in_home))
    }

    /// The folders that the user has asked Scry to read.
    pub fn followed_in<'a>(&self, settings: &'a Settings) -> &'a [PathBuf] {
        match *self == claude_code::CLIENT {
            true => &settings.transcript_dirs,
            false => settings.history_dirs.get(self.id).map_or(&[], Vec::as_slice),
        }
    }

    /// [`Self::default_dir`] in words.
    pub fn usual_dir(&self) -> String {
        let variable = |(name, below): &(&str, &str)| {
            format!("${name}{}{below}, else ", if below.is_empty() { "" } else { "/" })
        };
        format!("{}~/{}", String::from_iter(self.variables.iter().map(variable)), self.in_home)
    }

    pub fn has_threads(&self) -> bool {
        matches!(self.join, Join::Thread(_))
    }

    pub fn sends_ids(&self) -> bool {
        matches!(self.join, Join::Id | Join::Thread(_))
    }

    pub fn joins_by_content(&self) -> bool {
        !matches!(self.join, Join::Id)
    }
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Client {}
