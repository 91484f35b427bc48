//! A turn of Scry's own model loop, which has a journal to itself.
//!
//! Its header names the agent and, as `session_hint`, the conversation. The turn's calls pass ordinary relays,
//! and name this journal's id as their `scry/turn`.

use serde::{Deserialize, Serialize};

/// The `transport` in such a journal's header.
pub const MODEL_TRANSPORT: &str = "model";

/// Its text is not redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TurnNote {
    Prompt {
        model: String,
        text: String,
    },
    Reply {
        /// Each block of thinking. A hidden one is empty.
        thoughts: Vec<String>,
        /// When the thinking ended (wall µs), and how long it took.
        thought_until: Option<i64>,
        thought_us: Option<i64>,
        text: String,
        usage: Option<Usage>,
    },
    /// A call has been answered.
    Result,
    /// A call that reached no server: it was declined, or else at fault.
    Unsent {
        server: Option<String>,
        tool: String,
        arguments: String,
        declined: bool,
        reason: String,
    },
    End {
        /// Why the answer is incomplete.
        shortfall: Option<String>,
    },
    /// From a newer Scry.
    #[serde(other)]
    Unknown,
}

/// Tokens, as the provider counted them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// Without the two cache counters.
    pub input: i64,
    pub output: i64,
    pub cache_creation: i64,
    pub cache_read: i64,
    /// Part of `output`.
    pub thinking: i64,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            input: self.input + more.input,
            output: self.output + more.output,
            cache_creation: self.cache_creation + more.cache_creation,
            cache_read: self.cache_read + more.cache_read,
            thinking: self.thinking + more.thinking,
        }
    }
}
