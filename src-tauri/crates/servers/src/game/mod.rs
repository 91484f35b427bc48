//! `scry serve game`.
//!
//! | Part | Job |
//! |---|---|
//! | `tools` | The tools' definitions and arguments |
//! | `moves`, `wait` | What each tool does, as a [`GameReply`](crate::GameReply) |
//! | `facts`, `refusals` | The parts that replies share |
//! | `guide` | The next call at each point of a turn |
//! | `text`, `view` | A reply as English for the agent, and as HTML for the player |

mod facts;
mod guide;
mod moves;
mod refusals;
mod text;
mod tools;
mod view;
mod wait;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CompleteRequestParams, CompleteResult, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
        ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, PaginatedRequestParams, Prompt,
        PromptArgument, PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
        Role, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use scry_home::DataDir;
use scry_serve::{Server, Transport, one_page};

use crate::{JsonObject, SaveError, Saves, rules::words::quote};

const INSTRUCTIONS: &str = "A role-playing game in which you narrate and the user plays. Call createGame once. \
Each turn is then progressStory, promptUserActions, the player's selectAction, and updateGame for each \
consequence. Every response names the next call, and getGame tells you where a game stands. Never choose for \
the player. If they play in Scry's Game screen, call waitForAction after promptUserActions.";
const PROMPT: &str = "play";

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Saves(#[from] SaveError),
    #[error(transparent)]
    Serve(#[from] scry_serve::Error),
}

/// Runs the game server until its client leaves.
pub fn serve(transport: Transport, data: &DataDir) -> Result<(), ServeError> {
    let server = GameServer { saves: Saves::open(data)? };
    Ok(Server::new(server).tools(tools::toolbox()).run(transport, data)?)
}

pub fn tools() -> Vec<scry_serve::ToolSummary> {
    tools::toolbox().summaries()
}

struct GameServer {
    saves: Saves,
}

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

impl ServerHandler for GameServer {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities =
            ServerCapabilities::builder().enable_resources().enable_prompts().enable_completions().build();
        capabilities.extensions = Some([(view::EXTENSION.to_owned(), JsonObject::new())].into());
        scry_serve::info("game", INSTRUCTIONS, capabilities)
    }

    async fn list_resources(&self, page: Page, _: Context) -> Result<ListResourcesResult, ErrorData> {
        one_page(page).map(|()| ListResourcesResult::with_all_items(vec![view::app_resource()]))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        one_page(page).map(|()| ListResourceTemplatesResult::with_all_items(vec![view::card_template()]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri;
        let contents = match view::game_in(&uri) {
            Some(id) => self.saves.game(id).map_err(internal)?.map(|game| view::card(&game, &uri)),
            None => (uri == view::APP_URI).then(view::app),
        };
        let missing = || ErrorData::resource_not_found(format!("There is no {}.", quote(&uri, 120)), None);
        Ok(ReadResourceResult::new(vec![contents.ok_or_else(missing)?]).into())
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Result<ListPromptsResult, ErrorData> {
        let arguments = vec![
            PromptArgument::new("premise").with_description("What a new adventure is about"),
            PromptArgument::new("gameId").with_description("A saved game to go on with instead"),
        ];
        let prompt =
            Prompt::new(PROMPT, Some("Start an adventure, or go on with a saved one"), Some(arguments));
        one_page(page).map(|()| ListPromptsResult::with_all_items(vec![prompt]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != PROMPT {
            return Err(ErrorData::invalid_params(format!("The only prompt is `{PROMPT}`."), None));
        }
        let arguments = request.arguments.unwrap_or_default();
        let given = |name: &str| arguments.get(name)?.as_str().filter(|text| !text.trim().is_empty());
        let start = match (given("gameId"), given("premise")) {
            (Some(id), _) => format!("Go on with my game. Call getGame with the gameId {}.", quote(id, 64)),
            (None, Some(premise)) => format!("Begin a new game with createGame. The premise: {premise}"),
            (None, None) => "Invent a short adventure, and begin it with createGame.".to_owned(),
        };
        let text = format!(
            "Be my narrator, and leave every choice to me. Each response names your next call.\n\n{start}"
        );
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let mut ids = Vec::new();
        if request.argument.name == "gameId" {
            let typed = request.argument.value.to_lowercase();
            let games = self.saves.list().map_err(internal)?.into_iter();
            let found = games
                .filter(|game| game.id.starts_with(&typed) || game.title.to_lowercase().contains(&typed));
            ids.extend(found.map(|game| game.id));
        }
        scry_serve::completions(ids)
    }
}

fn internal(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
