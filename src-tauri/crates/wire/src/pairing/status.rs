//! How a call ended, and which endings are failures.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The error type of a [`Status::Lost`] call whose sender tired of waiting.
pub const TIMEOUT: &str = "timeout";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// A result with `isError`.
    ToolError,
    RpcError,
    /// Its sender no longer wanted it, for another reason than a timeout.
    Cancelled,
    Pending,
    /// It timed out, or the connection ended first.
    Lost,
    /// An ended subscription or a refused discovery probe: no failure.
    Closed,
}

impl Status {
    /// What `status:error` finds, and what a success rate counts against.
    pub const FAILURES: [Self; 3] = [Self::ToolError, Self::RpcError, Self::Lost];
    /// A reply ended the call, so its duration is the time that the work took.
    pub const ANSWERS: [Self; 3] = [Self::Ok, Self::ToolError, Self::RpcError];

    pub fn is_error(self) -> bool {
        Self::FAILURES.contains(&self)
    }

    pub fn is_answer(self) -> bool {
        Self::ANSWERS.contains(&self)
    }

    /// As JSON, the store and filters spell it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::ToolError => "tool_error",
            Self::RpcError => "rpc_error",
            Self::Cancelled => "cancelled",
            Self::Pending => "pending",
            Self::Lost => "lost",
            Self::Closed => "closed",
        }
    }
}

/// Whether a client's reason for giving up a call is that time ran out. The protocol has no code for that.
pub fn is_timeout(reason: &str) -> bool {
    // A quoted name is a tool's or a server's, and may be any word.
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(^|\s)'[^'\s]*'|"[^"\s]*"|`[^`\s]*`"#));
    static OUT_OF_TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"timeout|timed[ _-]?out|\btime[ -]out|\btime limit|deadline[ _]?(has )?(exceeded|elapsed|expired)",
            r"|(no (answer|reply|response)|did not (answer|observe|reply|respond)).* (after|for|in|within) \d",
        ))
    });
    static BY_USER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bby (the )?user\b|\buser[ _-](abort|cancel|interrupt|requested|stop)"));
    let reason = reason.to_lowercase();
    let words = QUOTED.replace_all(&reason, " ");
    OUT_OF_TIME.is_match(&words) && !BY_USER.is_match(&words)
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern")
}
