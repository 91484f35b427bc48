mod agent;

use std::process::ExitCode;

use scry_api::{Context, contexts::ContextSubject};
use scry_home::DataDir;
use scry_servers::{DEFAULT_PORT, Transport, game, library, traces};

use crate::project::Project;

/// Run a built-in MCP server
#[derive(clap::Args)]
#[command(
    subcommand_value_name = "SERVER",
    subcommand_help_heading = "Servers",
    after_help = "Examples:\n  scry serve traces\n  scry serve content --http 3000"
)]
pub struct Args {
    #[command(subcommand)]
    server: BuiltIn,
    /// Speak on stdin and stdout [default]
    #[arg(long, global = true, conflicts_with = "http")]
    stdio: bool,
    /// Listen at http://127.0.0.1:PORT/mcp for clients with the token; 0 takes a free port [default: 3000]
    #[arg(long, global = true, value_name = "PORT")]
    http: Option<Option<u16>>,
}

#[derive(clap::Subcommand)]
enum BuiltIn {
    /// The library's notes and bookmarks
    #[command(after_help = "Example:\n  scry serve content --http 3000")]
    Content,
    /// The library's prompts
    #[command(after_help = "Example:\n  scry serve prompts")]
    Prompts,
    /// The tools playbook and the recorded calls of one project, read-only
    #[command(after_help = "Example:\n  scry serve traces --project ~/shop")]
    Traces(Project),
    /// A role-playing game that an agent narrates
    #[command(after_help = "Example:\n  scry serve game")]
    Game,
    /// A language model that uses your servers, as the tool `query`
    Agent(Box<agent::Args>),
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let transport =
            self.http.map_or(Transport::Stdio, |port| Transport::Http(port.unwrap_or(DEFAULT_PORT)));
        let context = &Context::new(data);
        match self.server {
            BuiltIn::Content => library::run(context, transport, ContextSubject::Content)?,
            BuiltIn::Prompts => library::run(context, transport, ContextSubject::Prompts)?,
            BuiltIn::Traces(project) => traces::run(context, transport, project.folder()?)?,
            BuiltIn::Game => game::run(context, transport)?,
            BuiltIn::Agent(args) => scry_servers::agent::run(context, transport, args.options()?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
