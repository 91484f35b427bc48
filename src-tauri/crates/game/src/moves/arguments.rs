//! The tools' arguments. A field's doc comment is its description.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// With time for the answer to arrive within 30 seconds.
pub(super) const LONGEST_WAIT: u8 = 25;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Creation {
    /// The opening state, as an object or as JSON text. Any fields will do. These have a place in the player's view: `title`, `characters` (each with `name`, `hp` and so on), `world.location`, `inventory`, `story.chapter`.
    #[schemars(extend("type" = ["object", "string"]))]
    pub initial_state_in_json: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Passage {
    /// The id that createGame returned.
    pub game_id: String,
    /// What happens, as the player should read it.
    #[schemars(length(min = 1, max = 20_000))]
    pub progress: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    /// The id that createGame returned.
    pub game_id: String,
    /// Two to four different things that the player can do.
    #[schemars(length(min = 2, max = 4), inner(length(min = 1, max = 500)))]
    pub options: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// The id that createGame returned.
    pub game_id: String,
    /// The option's text, as it was offered.
    pub selected_option: String,
    /// The option's place, counting from 0.
    pub selected_index: u32,
    /// The turn in which the option was offered. With it, a late click cannot count for a later turn.
    #[schemars(range(min = 1))]
    pub turn: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    /// The id that createGame returned.
    pub game_id: String,
    /// The field to set, such as `characters[0].hp` or `world.location`. `inventory[]` adds to a list.
    pub field_selector: String,
    /// The field's new value, of any JSON type: the result, not the difference. Null takes a member out of a list.
    pub value: Value,
    /// True ends the game. Tell the last passage with progressStory first.
    pub is_game_over: Option<bool>,
    /// How the game ended, as the player should read it.
    #[schemars(length(max = 20_000))]
    pub game_over_reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    /// The id that createGame returned.
    pub game_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wait {
    /// The id that createGame returned.
    pub game_id: String,
    /// How long to wait at most. The default is 25.
    #[schemars(range(max = LONGEST_WAIT))]
    pub timeout_seconds: Option<u8>,
}
