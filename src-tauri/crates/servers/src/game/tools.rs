//! The tools as a client sees them.

use rmcp::model::{CallToolResult, ContentBlock};
use scry_api::game::{GameReply, GameTool, GameTool::*};
use scry_serve::{Answer, Failure, Spec, Toolbox};
use serde_json::Value;

use super::{GameServer, text, view};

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
    Toolbox::<GameServer>::default()
        .tool(spec(CreateGame), |server, given| answer(&server.0.create(given)))
        .tool(spec(ProgressStory), |server, given| answer(&server.0.narrate(given)))
        .tool(spec(PromptUserActions), |server, given| answer(&server.0.prompt(given)))
        .tool(spec(SelectAction), |server, given| answer(&server.0.select(given)))
        .tool(spec(UpdateGame), |server, given| answer(&server.0.update(given)))
        .tool(spec(GetGame), |server, given| answer(&server.0.inspect(given)))
        .tool(spec(SelectRestart), |server, given| answer(&server.0.restart(given)))
        .async_tool(
            spec(WaitForAction),
            |server, given, _| async move { answer(&server.0.wait(given).await?) },
        )
        .reword_bad_arguments(|server, name, arguments, failure| {
            let Some(tool) = GameTool::named(name) else { return Err(failure) };
            let id = arguments.get("gameId").and_then(Value::as_str);
            answer(&server.0.refuse_arguments(tool, id, failure.message.replace('\n', " ")))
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
