use anyhow::Context;
use scry_api::{
    agent::{AgentOptions, ToolChoice},
    model::{Api, Overrides},
};

#[derive(clap::Args)]
#[command(
    after_help = "A tool that is not marked read-only runs only if --allow or --allow-writes lets it.\n\
    The model is the one in Settings, unless these options say otherwise.\n\nExamples:\n  \
    scry serve agent --server github --server files --read-only\n  \
    scry serve agent --server github --allow github/create_issue\n  \
    scry serve agent --endpoint http://localhost:11434/v1 --model qwen3 -- node server.js"
)]
pub struct Args {
    /// A server of this folder's configs or your own, whose tools the model gets; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Offer only this tool, given as TOOL or SERVER/TOOL; may be repeated [default: all]
    #[arg(long, value_name = "TOOL")]
    tool: Vec<String>,
    /// Offer only the tools that are marked read-only
    #[arg(long)]
    read_only: bool,
    /// Let this tool run although it is not marked read-only, given as TOOL or SERVER/TOOL; may be repeated
    #[arg(long, value_name = "TOOL", conflicts_with = "read_only")]
    allow: Vec<String>,
    /// Let every tool that is offered run, also those that change things
    #[arg(long, conflicts_with = "read_only")]
    allow_writes: bool,
    /// The start of the system prompt
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// The agent that its calls are recorded under
    #[arg(long, value_name = "NAME", default_value = "query", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    agent: String,
    /// Which API the endpoint speaks
    #[arg(long, value_name = "API", help_heading = "Model")]
    api: Option<ApiArg>,
    /// The API's base address, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL", help_heading = "Model")]
    endpoint: Option<String>,
    /// The model's name
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    model: Option<String>,
    /// The variable that holds the endpoint's key
    #[arg(long, value_name = "VARIABLE", help_heading = "Model")]
    key_env: Option<String>,
    /// How many replies one query may take [default: 20]
    #[arg(long, value_name = "N", help_heading = "Model")]
    max_turns: Option<u32>,
    /// How many tokens one reply may have
    #[arg(long, value_name = "N", help_heading = "Model")]
    max_tokens: Option<u32>,
    /// One more server, by its command and arguments
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ApiArg {
    /// Chat completions, as Ollama, llama.cpp and Gemini offer them, or OpenAI's Responses API
    Openai,
    /// Anthropic's messages
    Anthropic,
}

impl Args {
    pub fn options(self) -> anyhow::Result<AgentOptions> {
        Ok(AgentOptions {
            project: std::env::current_dir().context("cannot tell which folder this is")?,
            name: self.agent,
            instructions: self.instructions.unwrap_or_default(),
            overrides: Overrides {
                api: self.api.map(|api| match api {
                    ApiArg::Openai => Api::OpenAi,
                    ApiArg::Anthropic => Api::Anthropic,
                }),
                endpoint: self.endpoint,
                name: self.model,
                key_variable: self.key_env,
                max_turns: self.max_turns,
                max_tokens: self.max_tokens,
            },
            servers: self.server,
            command: self.command,
            tools: ToolChoice {
                only: self.tool,
                read_only: self.read_only,
                allowed: self.allow,
                allows_all: self.allow_writes,
            },
        })
    }
}
