//! `scry serve agent`: the model loop as one tool, with its setup as a resource and a prompt that hands it a task.

mod envelope;

use std::sync::Arc;

use rmcp::{
    ErrorData,
    model::{ArgumentInfo, GetPromptResult, Prompt, PromptArgument, Reference, Resource, ResourceContents},
};
use schemars::JsonSchema;
use scry_api::{
    Context, Result,
    agent::{AgentOptions, CancellationToken, Ending, QueryAgent},
    model::ModelSettings,
};
use scry_serve::{
    Answer, Call, Failure, Handler, Page, Server, Spec, Toolbox, Transport, Values, invalid_params,
    not_found, one_page, only_prompt, user_message,
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

const SETUP: &str = "scry://agent/setup";
const JSON: &str = "application/json";
const PROMPT: &str = "delegate";
const DESCRIPTION: &str = "Gives a prompt to a language model that can call the tools of other MCP servers, and \
    returns its answer with a session id. Pass that id as sessionId to continue the conversation.";

struct AgentServer(Arc<QueryAgent>);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Query {
    /// The question or the task.
    #[schemars(length(min = 1))]
    prompt: String,
    /// The id that an earlier answer gave, to continue that conversation. Leave it out to start a new one.
    session_id: Option<String>,
    /// `text` (the default) is the answer with a short footer. `json` adds the servers, tools, thinking and tokens.
    response_format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Json,
}

pub fn run(context: &Context, transport: Transport, options: AgentOptions) -> Result<()> {
    let may_write = options.tools.allows_all || !options.tools.allowed.is_empty();
    let spec = if may_write { Spec::changes } else { Spec::adds };
    let tools = Toolbox::default().async_tool(spec("query", DESCRIPTION).open_world(), query);
    let agent = QueryAgent::new(context, options)?;
    let instructions = match agent.server_names().join(", ").as_str() {
        "" => "Call query to ask a language model. It has no tools.".into(),
        names => format!("Call query to hand a task to a language model that uses these servers: {names}."),
    };
    let server = Server::new("agent", &instructions, AgentServer(agent.into()), tools);
    server.run(transport, context.data()).map_err(crate::not_served)
}

async fn query(server: Arc<AgentServer>, query: Query, call: Call) -> Result<Answer, Failure> {
    let format = query.response_format.unwrap_or(Format::Text);
    // This future is dropped when the client cancels. The turn outlives it, to cancel the tool that it is in.
    let cancel = CancellationToken::new();
    let _cancels = cancel.clone().drop_guard();
    let (progress, mut steps) = mpsc::unbounded_channel();
    let session = query.session_id.map(|id| id.trim().to_owned());
    let turn = tokio::spawn(server.0.clone().query(query.prompt, session, progress, cancel));
    while let Some(step) = steps.recv().await {
        call.progress(step).await;
    }
    let answered = turn.await??;
    let mut answer = match format {
        Format::Text => Answer::text(envelope::text(&answered)),
        Format::Json => {
            let envelope = envelope::json(&answered);
            Answer::structured(format!("{envelope:#}"), &envelope)?
        }
    };
    answer.0.is_error = Some(answered.answer.ending == Ending::TurnLimit);
    Ok(answer)
}

impl Handler for AgentServer {
    fn resources(&self, cursor: Option<String>) -> Result<Page<Resource>, ErrorData> {
        let about = "The model, servers and tools that a query uses";
        one_page(
            cursor,
            vec![Resource::new(SETUP, "Agent setup").with_description(about).with_mime_type(JSON)],
        )
    }

    fn read(&self, uri: &str) -> Result<ResourceContents, ErrorData> {
        if uri != SETUP {
            return Err(not_found(format!("The only resource is {SETUP}.")));
        }
        let AgentOptions { name, tools, .. } = &self.0.options;
        let model = match self.0.settings() {
            Ok(ModelSettings { api, name, max_turns, .. }) => {
                json!({ "api": api, "name": name, "maxTurns": max_turns.unwrap_or(ModelSettings::DEFAULT_TURNS) })
            }
            Err(error) => json!({ "problem": error.message }),
        };
        let setup = json!({
            "agent": name,
            "model": model,
            "servers": self.0.server_names(),
            "tools": if tools.only.is_empty() { json!("all") } else { json!(tools.only) },
            "readOnly": tools.read_only,
            "allowed": if tools.allows_all { json!("all") } else { json!(tools.allowed) },
        });
        Ok(ResourceContents::text(format!("{setup:#}"), SETUP).with_mime_type(JSON))
    }

    fn prompts(&self, cursor: Option<String>) -> Result<Page<Prompt>, ErrorData> {
        let arguments = vec![
            PromptArgument::new("task").with_description("What the agent should do").with_required(true),
            PromptArgument::new("server").with_description("The server that it should use"),
        ];
        let about = "Hand a task to the agent, and see which tools it used";
        one_page(cursor, vec![Prompt::new(PROMPT, Some(about), Some(arguments))])
    }

    fn prompt(&self, name: &str, values: Values) -> Result<GetPromptResult, ErrorData> {
        only_prompt(PROMPT, name)?;
        let given = |name| values.get(name).map(|text| text.trim()).filter(|text| !text.is_empty());
        let task = given("task").ok_or_else(|| invalid_params("`task` is required."))?;
        let using =
            given("server").map(|server| format!("\nUse the tools of `{server}`.")).unwrap_or_default();
        let text = format!(
            "Call query with responseFormat \"json\" and the prompt below. Give me its answer, then the tools that it \
             used and any that failed.\n\n{task}{using}"
        );
        Ok(user_message(text))
    }

    fn complete(&self, _: Reference, typed: ArgumentInfo) -> Result<Vec<String>, ErrorData> {
        let fits = |name: &&str| typed.name == "server" && name.starts_with(&typed.value);
        Ok(self.0.server_names().into_iter().filter(fits).map(Into::into).collect())
    }
}
