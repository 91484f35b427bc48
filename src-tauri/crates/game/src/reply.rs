//! What every tool returns as `structuredContent`. The Game screen and the MCP Apps view draw from it.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use specta::Type;
use specta_typescript::Unknown;

pub type JsonObject = Map<String, Value>;
type UnknownObject = std::collections::HashMap<String, Unknown>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct GameReply {
    pub status: GameStatus,
    pub tool: GameTool,
    /// Why the call was refused. A refused call has changed nothing.
    pub error: Option<RefusalCode>,
    /// What happened, or what was wrong.
    pub outcome: String,
    /// The game's id, or the one that was asked for if there is no such game.
    pub game_id: Option<String>,
    /// The game after the call. After `selectRestart` it is the new game.
    pub game: Option<GameView>,
    /// The facts that matter most at this step, a line each.
    pub key_state: Vec<String>,
    /// The latest of the five steps that was taken, from 1 (`createGame`) to 5 (`updateGame`).
    pub step: u8,
    /// The narrator's next call. There is none while it is the player's move, but to wait again.
    pub next: Option<GameCall>,
    /// While it is the player's move, the calls that they can make: one per option, or the restart.
    pub waiting_for: Vec<GameCall>,
    pub notes: Vec<String>,
    /// The last ten choices, oldest first. Only `getGame` gives them.
    pub history: Option<Vec<PastChoice>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub enum GameStatus {
    Success,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub enum GameTool {
    CreateGame,
    ProgressStory,
    PromptUserActions,
    SelectAction,
    UpdateGame,
    GetGame,
    SelectRestart,
    WaitForAction,
}

impl GameTool {
    pub const ALL: [Self; 8] = [
        Self::CreateGame,
        Self::ProgressStory,
        Self::PromptUserActions,
        Self::SelectAction,
        Self::UpdateGame,
        Self::GetGame,
        Self::SelectRestart,
        Self::WaitForAction,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::CreateGame => "createGame",
            Self::ProgressStory => "progressStory",
            Self::PromptUserActions => "promptUserActions",
            Self::SelectAction => "selectAction",
            Self::UpdateGame => "updateGame",
            Self::GetGame => "getGame",
            Self::SelectRestart => "selectRestart",
            Self::WaitForAction => "waitForAction",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub enum RefusalCode {
    BadArgument,
    BadSelector,
    TooLarge,
    UnknownGame,
    OutOfTurn,
    NotOffered,
    AlreadyChosen,
    GameOver,
    Storage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct GameCall {
    pub tool: GameTool,
    /// Arguments that the tool accepts as they are.
    #[specta(type = UnknownObject)]
    pub parameters: JsonObject,
    /// The parameters that hold only an example, for the narrator to replace.
    pub examples: Vec<String>,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct GameView {
    pub id: String,
    pub title: String,
    /// Grows with every move, so a reader can tell which of two views is newer.
    pub revision: u32,
    pub phase: GamePhase,
    /// The narrator's free-form state. The server keeps nothing of its own in it.
    #[specta(type = UnknownObject)]
    pub state: JsonObject,
    /// The turn in progress. A choice ends a turn and starts the next.
    pub turn: GameTurn,
    pub last_choice: Option<PastChoice>,
    pub ending: Option<GameEnding>,
    #[schemars(with = "String")]
    pub created_at: DateTime<Utc>,
    #[schemars(with = "String")]
    pub updated_at: DateTime<Utc>,
}

impl GameView {
    /// Whether the narrator has done its part of the turn, whose changes are shown from then on.
    pub fn is_told(&self) -> bool {
        matches!(self.phase, GamePhase::Waiting | GamePhase::Over)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub enum GamePhase {
    /// Nothing has been told yet. `progressStory` is next.
    Opening,
    /// The turn has a passage. `promptUserActions` is next; `updateGame` and `progressStory` may still add to it.
    Narrated,
    /// The player has options. `selectAction` is next.
    Waiting,
    /// The player has chosen. `updateGame` is next, or `progressStory` if nothing changes.
    Chosen,
    /// The choice has had consequences. `progressStory` is next, or another `updateGame`.
    Updated,
    /// Only `selectRestart` is left.
    Over,
}

/// One turn as the player reads it: passages, what changed since the last choice, options and the choice.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct GameTurn {
    /// Counts from 1.
    pub number: u32,
    pub passages: Vec<String>,
    /// Pending until the turn has options or the game is over; shown from then on.
    pub changes: Vec<StateChange>,
    pub options: Vec<String>,
    pub selected_index: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct StateChange {
    /// The field's selector in its usual spelling: `characters[0].hp`.
    pub field: String,
    /// `Mira's HP`
    pub label: String,
    /// `Mira`
    pub owner: Option<String>,
    /// `HP`
    pub name: String,
    /// Null also if the field did not exist.
    #[specta(type = Unknown)]
    pub initial_value: Value,
    #[specta(type = Unknown)]
    pub final_value: Value,
    /// The difference between two numbers: `-4`.
    pub amount: Option<f64>,
    /// The names of the items that a list gained.
    pub added: Vec<String>,
    /// The names of the items that a list lost.
    pub removed: Vec<String>,
    /// `Mira's HP: decreased by 4 (20 → 16)`
    pub description: String,
    #[schemars(with = "String")]
    pub timestamp: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct PastChoice {
    pub turn: u32,
    /// The start of the passage that the choice answered.
    pub situation: String,
    pub options: Vec<String>,
    pub selected_option: String,
    pub selected_index: u32,
    #[schemars(with = "String")]
    pub timestamp: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Type)]
#[serde(rename_all = "camelCase")]
pub struct GameEnding {
    pub reason: String,
    /// The game that `selectRestart` began from this one's opening state.
    pub restarted_as: Option<String>,
}
