//! The tools as a client sees them. A field's doc comment is its description.

use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use scry_serve::{Answer, Failure, Spec, Toolbox};
use serde::Deserialize;
use serde_json::Value;

use super::{GameServer, text, view};
use crate::{GameReply, GameTool, GameTool::*, RefusalCode};

/// With time for the answer to arrive within 30 seconds.
pub(super) const LONGEST_WAIT: u8 = 25;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Creation {
    /// The opening state, as an object or as JSON text. Any fields will do. These have a place in the player's view: `title`, `characters` (each with `name`, `hp` and so on), `world.location`, `inventory`, `story.chapter`.
    #[schemars(extend("type" = ["object", "string"]))]
    pub initial_state_in_json: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Passage {
    /// The id that createGame returned.
    pub game_id: String,
    /// What happens, as the player should read it.
    #[schemars(length(min = 1, max = 20_000))]
    pub progress: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offer {
    /// The id that createGame returned.
    pub game_id: String,
    /// Two to four different things that the player can do.
    #[schemars(length(min = 2, max = 4), inner(length(min = 1, max = 500)))]
    pub options: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Choice {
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
pub(super) struct Update {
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
pub(super) struct Named {
    /// The id that createGame returned.
    pub game_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wait {
    /// The id that createGame returned.
    pub game_id: String,
    /// How long to wait at most. The default is 25.
    #[schemars(range(max = LONGEST_WAIT))]
    pub timeout_seconds: Option<u8>,
}

fn description(tool: GameTool) -> &'static str {
    match tool {
        CreateGame => {
            "Step 1 of 5. Starts and saves a new game, and returns its gameId. Call progressStory next."
        }
        ProgressStory => {
            "Step 2 of 5. Tells the player what happens: the opening scene, or the result of their \
             choice. Call promptUserActions next."
        }
        PromptUserActions => {
            "Step 3 of 5. Shows the player the passage, the changes since their last choice, and 2 to 4 \
             options as buttons. Then wait for the player."
        }
        SelectAction => {
            "Step 4 of 5. Records the option that the player chose. Their button calls it; call it \
             yourself only when they have told you their choice."
        }
        UpdateGame => {
            "Step 5 of 5, optional and repeatable. Sets one field of the state, and can end the game. \
             Call progressStory after the last update."
        }
        GetGame => {
            "Shows a game's whole state, its last ten choices and the right next call. Use it to resume \
             a game or when unsure."
        }
        SelectRestart => {
            "After the game is over, starts a new game from the same opening state and returns its \
             gameId. The player's button calls it."
        }
        WaitForAction => {
            "Waits for a player who chooses elsewhere, such as in Scry's Game screen. Returns within 30 \
             seconds with their choice, or tells you to call again."
        }
    }
}

fn spec(tool: GameTool) -> Spec {
    let kind = match tool {
        GetGame | WaitForAction => Spec::reads,
        UpdateGame => Spec::changes,
        _ => Spec::adds,
    };
    let spec = kind(tool.name(), description(tool)).output::<GameReply>();
    if matches!(tool, PromptUserActions | GetGame) { spec.meta(view::app_link()) } else { spec }
}

pub(super) fn toolbox() -> Toolbox<GameServer> {
    Toolbox::<GameServer>::new()
        .tool(spec(CreateGame), |server, given| answer(&server.create(given)))
        .tool(spec(ProgressStory), |server, given| answer(&server.narrate(given)))
        .tool(spec(PromptUserActions), |server, given| answer(&server.prompt(given)))
        .tool(spec(SelectAction), |server, given| answer(&server.select(given)))
        .tool(spec(UpdateGame), |server, given| answer(&server.update(given)))
        .tool(spec(GetGame), |server, given| answer(&server.inspect(given)))
        .tool(spec(SelectRestart), |server, given| answer(&server.restart(given)))
        .async_tool(spec(WaitForAction), |server, given, _| async { answer(&server.wait(given).await?) })
        .reword_bad_arguments(|server, name, arguments, failure| {
            let Some(tool) = GameTool::named(name) else { return Err(failure) };
            let id = arguments.get("gameId").and_then(Value::as_str);
            let refusal = RefusalCode::BadArgument.because(failure.message.replace('\n', " "));
            answer(&server.refuse(tool, id, refusal))
        })
}

fn answer(reply: &GameReply) -> Result<Answer, Failure> {
    let mut content = Vec::from_iter(view::embedded(reply));
    content.push(ContentBlock::text(text::render(reply)));
    let mut result =
        if reply.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = Some(serde_json::to_value(reply)?);
    Ok(result.into())
}
