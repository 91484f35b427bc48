//! `scry serve game`. `tools` defines the moves, and `text` and `view` show a reply to the agent and the player.

mod text;
mod tools;
mod view;

use rmcp::{
    ErrorData,
    model::{
        ArgumentInfo, GetPromptResult, Prompt, PromptArgument, Reference, Resource, ResourceContents,
        ResourceTemplate,
    },
};
use scry_api::{
    Context, Result,
    game::{self, Moves, SaveError, words::quote},
};
use scry_serve::{
    Handler, Page, Server, ToolSummary, Transport, Values, internal_error, not_found, one_page, only_prompt,
    user_message,
};

const INSTRUCTIONS: &str = "A role-playing game in which you narrate and the user plays. Call createGame once. \
Each turn is then progressStory, promptUserActions, the player's selectAction, and updateGame for each \
consequence. Every response names the next call, and getGame tells you where a game stands. Never choose for \
the player. If they play in Scry's Game screen, call waitForAction after promptUserActions.";
const PROMPT: &str = "play";

struct GameServer(Moves);

pub fn run(context: &Context, transport: Transport) -> Result<()> {
    let mut server = Server::new("game", INSTRUCTIONS, GameServer(game::moves(context)?), tools::toolbox());
    server.capabilities().extensions = Some([(view::EXTENSION.to_owned(), Default::default())].into());
    server.run(transport, context.data()).map_err(crate::not_served)
}

pub fn tools() -> Vec<ToolSummary> {
    tools::toolbox().summaries()
}

impl Handler for GameServer {
    fn resources(&self, cursor: Option<String>) -> Result<Page<Resource>, ErrorData> {
        one_page(cursor, vec![view::app_resource()])
    }

    fn resource_templates(&self) -> Vec<ResourceTemplate> {
        vec![view::card_template()]
    }

    fn read(&self, uri: &str) -> Result<ResourceContents, ErrorData> {
        match view::game_in(uri).map(|id| self.0.saves.game(id)) {
            Some(Ok(game)) => Ok(view::card(&game, uri)),
            None if uri == view::APP_URI => Ok(view::app()),
            None | Some(Err(SaveError::Unknown(_))) => {
                Err(not_found(format!("There is no {}.", quote(uri, 120))))
            }
            Some(Err(error)) => Err(internal_error(error)),
        }
    }

    fn prompts(&self, cursor: Option<String>) -> Result<Page<Prompt>, ErrorData> {
        let arguments = vec![
            PromptArgument::new("premise").with_description("What a new adventure is about"),
            PromptArgument::new("gameId").with_description("A saved game to go on with instead"),
        ];
        let about = "Start an adventure, or go on with a saved one";
        one_page(cursor, vec![Prompt::new(PROMPT, Some(about), Some(arguments))])
    }

    fn prompt(&self, name: &str, values: Values) -> Result<GetPromptResult, ErrorData> {
        only_prompt(PROMPT, name)?;
        let given = |name: &str| values.get(name).filter(|text| !text.trim().is_empty());
        let start = match (given("gameId"), given("premise")) {
            (Some(id), _) => format!("Go on with my game. Call getGame with the gameId {}.", quote(id, 64)),
            (None, Some(premise)) => format!("Begin a new game with createGame. The premise: {premise}"),
            (None, None) => "Invent a short adventure, and begin it with createGame.".to_owned(),
        };
        Ok(user_message(format!(
            "Be my narrator, and leave every choice to me. Each response names your next call.\n\n{start}"
        )))
    }

    fn complete(&self, _: Reference, typed: ArgumentInfo) -> Result<Vec<String>, ErrorData> {
        if typed.name != "gameId" {
            return Ok(Vec::new());
        }
        let (games, typed) = (self.0.saves.list().map_err(internal_error)?, typed.value.to_lowercase());
        let found = games
            .into_iter()
            .filter(|game| game.id.starts_with(&typed) || game.title.to_lowercase().contains(&typed));
        Ok(found.map(|game| game.id).collect())
    }
}
