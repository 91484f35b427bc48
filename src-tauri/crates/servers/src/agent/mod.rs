//! What the user picks in their client: how the agent is set up, and a prompt that hands it a task.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CompleteRequestParams, CompleteResult, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
        ListPromptsResult, ListResourcesResult, PaginatedRequestParams, Prompt, PromptArgument,
        PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
        ResourceContents, Role, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use scry_serve::one_page;
use serde_json::{Value, json};

use super::Handler;
use crate::ModelSettings;

const SETUP: &str = "scry://agent/setup";
const JSON: &str = "application/json";
const PROMPT: &str = "delegate";

type Context = RequestContext<RoleServer>;
type Cursor = Option<PaginatedRequestParams>;

impl Handler {
    fn server_names(&self) -> Vec<&str> {
        self.given.servers.iter().map(|server| server.launch.server.as_str()).collect()
    }

    fn setup(&self) -> Value {
        let given = &self.given;
        let model = match given.overrides.settings(&given.data) {
            Ok(ModelSettings { api, name, max_turns, .. }) => {
                json!({ "api": api, "name": name, "maxTurns": max_turns.unwrap_or(ModelSettings::DEFAULT_TURNS) })
            }
            Err(error) => json!({ "problem": error.to_string() }),
        };
        json!({
            "agent": given.agent,
            "model": model,
            "servers": self.server_names(),
            "tools": if given.tools.only.is_empty() { json!("all") } else { json!(given.tools.only) },
            "readOnly": given.tools.read_only,
            "allowed": if given.tools.allows_all { json!("all") } else { json!(given.tools.allowed) },
        })
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let instructions = match self.server_names().join(", ") {
            names if names.is_empty() => "Call query to ask a language model. It has no tools.".into(),
            names => {
                format!("Call query to hand a task to a language model that uses these servers: {names}.")
            }
        };
        let offers = ServerCapabilities::builder().enable_resources().enable_prompts().enable_completions();
        scry_serve::info("agent", &instructions, offers.build())
    }

    async fn list_resources(&self, page: Cursor, _: Context) -> Result<ListResourcesResult, ErrorData> {
        one_page(page)?;
        let about = "The model, servers and tools that a query uses";
        let setup = Resource::new(SETUP, "Agent setup").with_description(about).with_mime_type(JSON);
        Ok(ListResourcesResult::with_all_items(vec![setup]))
    }

    async fn read_resource(
        &self,
        asked: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        match asked.uri.as_str() {
            SETUP => {
                let setup = ResourceContents::text(format!("{:#}", self.setup()), SETUP).with_mime_type(JSON);
                Ok(ReadResourceResult::new(vec![setup]).into())
            }
            _ => Err(ErrorData::resource_not_found(format!("The only resource is {SETUP}."), None)),
        }
    }

    async fn list_prompts(&self, page: Cursor, _: Context) -> Result<ListPromptsResult, ErrorData> {
        one_page(page)?;
        let arguments = vec![
            PromptArgument::new("task").with_description("What the agent should do").with_required(true),
            PromptArgument::new("server").with_description("The server that it should use"),
        ];
        let delegate = Prompt::new(
            PROMPT,
            Some("Hand a task to the agent, and see which tools it used"),
            Some(arguments),
        );
        Ok(ListPromptsResult::with_all_items(vec![delegate]))
    }

    async fn get_prompt(
        &self,
        asked: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let argument =
            |name| Some(asked.arguments.as_ref()?.get(name)?.as_str()?.trim()).filter(|it| !it.is_empty());
        let task = match (asked.name.as_str(), argument("task")) {
            (PROMPT, Some(task)) => task,
            (PROMPT, None) => return Err(ErrorData::invalid_params("`task` is required.", None)),
            _ => return Err(ErrorData::invalid_params(format!("The only prompt is `{PROMPT}`."), None)),
        };
        let using =
            argument("server").map(|server| format!("\nUse the tools of `{server}`.")).unwrap_or_default();
        let text = format!(
            "Call query with responseFormat \"json\" and the prompt below. Give me its answer, then the tools that it \
             used and any that failed.\n\n{task}{using}"
        );
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn complete(&self, asked: CompleteRequestParams, _: Context) -> Result<CompleteResult, ErrorData> {
        let fits = |name: &&str| asked.argument.name == "server" && name.starts_with(&asked.argument.value);
        scry_serve::completions(self.server_names().into_iter().filter(fits).map(Into::into).collect())
    }
}
