//! What a turn tells its caller, while it runs and when it has ended.

use scry_journal::Usage;
use scry_wire::Status;
use serde::Serialize;

/// Watches a turn, and approves its calls. `()` ignores every event and allows nothing.
pub trait Supervisor: Sync {
    fn on_event(&self, _event: Event) {}

    /// Asked before each tool that is not read-only. The error tells the model why not, and the turn goes on.
    fn approve(&self, _call: &ToolCall) -> impl Future<Output = Result<(), String>> + Send {
        async {
            Err("This tool is not marked read-only, and nobody has allowed it. Do not repeat it.".into())
        }
    }

    /// Asked after each tool. With `true` the turn ends there, as [`Ending::Stopped`].
    fn is_done(&self, _run: &ToolRun) -> bool {
        false
    }
}

impl Supervisor for () {}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The model is being asked for its reply of this number, counted from 1.
    Asking(u32),
    /// The next piece of what the model says.
    Text(String),
    Thinking(String),
    /// The endpoint is busy, and is asked again after this many seconds.
    Waiting(f64),
    /// The call is being sent.
    ToolStarted(ToolCall),
    /// Also for a call that was never sent.
    ToolEnded(ToolRun),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// Its place among the turn's calls.
    pub index: u32,
    /// `None` for a tool that the model made up.
    pub server: Option<String>,
    /// As its server names it.
    pub tool: String,
    /// JSON text, or what the model wrote in its place. Not redacted.
    pub arguments: String,
}

impl ToolCall {
    /// `SERVER/TOOL`, as `--tool` and `--allow` take it.
    pub fn path(&self) -> String {
        self.server.iter().map(|server| format!("{server}/")).collect::<String>() + &self.tool
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolRun {
    pub call: ToolCall,
    /// `cancelled` if it was declined, and `tool_error` if the model's call was at fault.
    pub status: Status,
    /// `None` if it was never sent.
    pub duration_ms: Option<f64>,
    /// The start of what the model was told, redacted.
    pub result: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Answered,
    /// By [`Supervisor::is_done`].
    Stopped,
    Cancelled,
    /// The model still wanted tools in its last allowed reply.
    TurnLimit,
    TokenLimit,
    /// The provider's filter ended the reply.
    Filtered,
}

impl Ending {
    /// Why the answer is incomplete, if it is.
    pub fn shortfall(self) -> Option<&'static str> {
        match self {
            Self::Answered | Self::Stopped => None,
            Self::Cancelled => Some("Cancelled."),
            Self::TurnLimit => Some("Stopped at the turn limit, while the model still wanted to call tools."),
            Self::TokenLimit => Some("The reply was cut off at the token limit."),
            Self::Filtered => Some("The provider's content filter ended the reply."),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// All that the model said in the turn, a paragraph for each block.
    pub text: String,
    pub ending: Ending,
    pub tools: Vec<ToolRun>,
    /// Each block of thinking. A hidden one is empty.
    pub thoughts: Vec<String>,
    /// The sum over the replies. `None` if the endpoint counts no tokens.
    pub usage: Option<Usage>,
}
