//! The enums that columns hold, each as the word that it has in JSON.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The call's tool-use id stands in that agent's transcript.
    Transcript,
    /// Only that agent's transcript has a call with the same server, tool and arguments at that time.
    Match,
    /// The agent named itself in the request's `_meta`.
    Meta,
    /// The server was started with `SCRY_AGENT`.
    Environment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Wire,
    Transcript,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionState {
    Running,
    /// It ended after the client asked it to.
    Stopped,
    /// It ended unasked, with status 0.
    Exited,
    /// It ended unasked, with another status or by a signal.
    Crashed,
    StartFailed,
    /// Scry stopped it in order to start it again under the same client.
    Restarted,
    /// The relay was killed, so nobody saw how the server ended.
    Killed,
    /// It is from a capture, and was still running when that was made.
    Captured,
}

/// Why a run failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    CommandNotFound,
    NotExecutable,
    UnsetVariable,
    StdoutNoise,
    CrashAtStart,
    NoAnswer,
    VersionMismatch,
    Crash,
    Unreachable,
    Unauthorized,
    SignInUnsupported,
    Forbidden,
    EndpointNotFound,
    SessionExpired,
    RateLimited,
    ServerError,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum TurnSource {
    /// Only a group of calls, with no prompt, answer or tokens.
    Wire,
    Transcript,
    /// Scry's own model loop.
    Model,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// The user's prompt, or a sub-agent's brief.
    Prompt,
    Thinking,
    Text,
    /// The client replaced the agent's conversation so far by a summary.
    Compaction,
    /// A tool use or its result, which counts only towards messages and tokens.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Tools,
    Instructions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum RetentionNotice {
    NearSize,
    Size,
    Age,
}
