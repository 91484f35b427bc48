//! What a journal says, apart from how it is laid out.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    hash::{BuildHasher, RandomState},
    time::{SystemTime, UNIX_EPOCH},
};

use scry_redact::Fingerprints;
use serde::{Deserialize, Serialize};

/// Opens every segment. Fields may be added freely: readers ignore the ones they do not know.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Header {
    /// Unique, and sorts by start time. Letters, digits, `-` and `_` only, as it names files.
    pub connection: String,
    pub server: String,
    pub transport: String,
    /// Not redacted.
    pub command: Vec<String>,
    pub cwd: Option<String>,
    pub project: Option<String>,
    /// The client's session when it started the server. It goes stale after `/clear`.
    pub session_hint: Option<String>,
    pub agent: Option<String>,
    /// The writer's process.
    pub pid: u32,
    /// Microseconds since the Unix epoch.
    pub started_at: i64,
    /// Lets the indexer find the secrets of the server's environment in what the server says.
    #[serde(skip_serializing_if = "Fingerprints::is_empty")]
    pub secrets: Fingerprints,
    /// Set if keep-alive started this server in place of another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<crate::Continues>,
}

/// In which a client names its session. One client may run in another's shell, so Copilot CLI's comes first: only
/// that one is taken at its word.
pub const SESSION_VARIABLES: [&str; 3] =
    ["COPILOT_AGENT_SESSION_ID", "QWEN_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ID"];

impl Header {
    /// A stdio connection that starts now, with a fresh id.
    pub fn new(server: impl Into<String>) -> Self {
        let (started_at, pid) = (wall_us(), std::process::id());
        // Containers that share a data directory repeat pids, so the suffix is random.
        let suffix = RandomState::new().hash_one(pid) & 0xff_ffff;
        Self {
            connection: format!("{:014x}{suffix:06x}", started_at.max(0)),
            server: server.into(),
            transport: "stdio".into(),
            pid,
            started_at,
            ..Self::default()
        }
    }

    /// The same client's next connection, which starts now.
    pub fn continued(&self, cause: scry_wire::RestartCause) -> Self {
        let Self { connection, started_at, .. } = Self::new("");
        let first = self.continues.as_ref().map_or(&self.connection, |earlier| &earlier.first).clone();
        let continues = Some(crate::Continues { connection: self.connection.clone(), first, cause });
        Self { connection, started_at, continues, ..self.clone() }
    }

    /// [`Self::new`] with what the client has told this process: the project, the session and the agent.
    pub fn started_by_client(server: impl Into<String>) -> Self {
        let text = |word: OsString| word.to_string_lossy().into_owned();
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(text);
        let cwd = env::current_dir().ok().map(|dir| text(dir.into()));
        Self {
            project: variable("CLAUDE_PROJECT_DIR").or_else(|| cwd.clone()),
            cwd,
            session_hint: SESSION_VARIABLES.into_iter().find_map(variable),
            agent: variable("SCRY_AGENT"),
            ..Self::new(server)
        }
    }
}

/// Microseconds since the Unix epoch.
pub fn wall_us() -> i64 {
    epoch_us(SystemTime::now())
}

pub(crate) fn epoch_us(time: SystemTime) -> i64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_micros() as i64,
        Err(before) => -(before.duration().as_micros() as i64),
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// Microseconds since the Unix epoch. This clock can jump.
    pub wall_us: i64,
    /// Nanoseconds since the connection started, for durations.
    pub mono_ns: u64,
}

/// Who wrote the bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Client,
    Server,
    Stderr,
}

impl Stream {
    pub const ALL: [Self; 3] = [Self::Client, Self::Server, Self::Stderr];
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub at: Moment,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    /// One read's worth of a stream, cut anywhere. Stored as raw bytes; the rest are JSON.
    #[serde(skip)]
    Data { stream: Stream, bytes: Vec<u8> },
    /// Traffic from `since` (wall µs) until this record was relayed but not recorded.
    Gap {
        since: i64,
        cause: String,
        lost_bytes: u64,
        /// The streams whose next bytes continue a line that began earlier.
        mid_line: Vec<Stream>,
    },
    /// The server never ran. Nothing follows.
    StartFailed {
        message: String,
        exit_code: i32,
        /// Version 0.1.0 wrote none: see [`scry_wire::StartCause::from_message`].
        #[serde(default)]
        cause: Option<scry_wire::StartCause>,
    },
    /// The client asked the server to stop: by this signal, or else by closing stdin or leaving.
    StopRequested { signal: Option<i32> },
    /// The server ended and its output is drained. Nothing follows.
    Exit { code: Option<i32>, signal: Option<i32> },
    /// A step of an HTTP exchange.
    Http(Http),
    /// A step of the model loop, in a journal that has no server.
    Turn(super::TurnNote),
    /// Rules changed what the client got.
    Edit(super::Edit),
    /// A rule could not be read or applied, so traffic passed as it was. `request` is as in [`super::Edit`].
    RuleFailed { rule: Option<String>, request: Option<String>, cause: String },
    /// The server's process runs.
    Spawned { pid: u32 },
    /// Scry is about to stop the server in order to start it again, so the exit that follows is no crash.
    Restarting { cause: scry_wire::RestartCause },
    /// Keep-alive starts no further server, after this many in a row have failed. It comes before the last exit.
    GaveUp { attempts: u32 },
}

/// Every record of an exchange repeats `exchange`, `method`, `own_ids` and, once it is known, `status`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Http {
    /// Numbered from 1 within the connection.
    pub exchange: u64,
    pub method: String,
    /// Its JSON-RPC ids and progress tokens mean nothing outside it, as when many clients share no session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_ids: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// A few that hold no secret, in lower case: the response's if there is a status, else the request's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The data records that come next are one whole line of this stream, which belongs to the exchange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<Stream>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ended: bool,
    /// The client hung up before the response had ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub client_left: bool,
    /// Why it ended early. Not redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The bridge has given up on it. A line that this record marks is the bridge's error, not the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<scry_wire::BridgeFailure>,
}

/// A place in one connection's journal. The default is the start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub segment: u64,
    pub offset: u64,
}
