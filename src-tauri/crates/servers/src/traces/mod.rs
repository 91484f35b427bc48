//! `scry serve traces`: the tools playbook, reports and the recorded calls, for an agent to look into its own failures.

mod calls;
mod handler;
mod reports;

use std::io::{self, Write};

use schemars::JsonSchema;
use scry_api::{
    Context, Result, Scope, Selection, filter,
    playbook::{self, ToolsInclude, ToolsOptions, ToolsPlaybook, ToolsRanges},
};
use scry_home::DataDir;
use scry_serve::{Answer, Failure, Server, Spec, ToolSummary, Toolbox, Transport};
use serde::Deserialize;

const RANGES: ToolsRanges = ToolsOptions::RANGES;

struct TracesServer {
    data: DataDir,
    /// Without one, every project.
    project: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct GetContext {
    /// Only this agent's calls: `main` or a sub-agent's type.
    agent: Option<String>,
    /// Only these servers.
    servers: Option<Vec<String>>,
    /// How far to look back. Default 30.
    #[schemars(range(min = RANGES.days.min, max = RANGES.days.max))]
    days: Option<u32>,
    /// The most tokens that the text may take. Default 1500.
    #[schemars(range(min = RANGES.budget.min, max = RANGES.budget.max))]
    budget: Option<u32>,
    /// The most tools to describe. Default 30.
    #[schemars(range(min = RANGES.max_tools.min, max = RANGES.max_tools.max))]
    max_tools: Option<u32>,
    /// Leave out tools with fewer calls. Default 1.
    #[schemars(range(min = RANGES.min_calls.min, max = RANGES.min_calls.max))]
    min_calls: Option<u32>,
    /// Also show examples of argument values. Default false.
    values: Option<bool>,
}

/// Serves the calls of `project`, or of every project.
pub fn run(context: &Context, transport: Transport, project: Option<String>) -> Result<()> {
    Server::new(
        "traces",
        handler::INSTRUCTIONS,
        TracesServer { data: context.data().clone(), project },
        TracesServer::tools(),
    )
    .get("/mcp/context/tools", |server, asked| Ok(server.playbook(asked)?.context))
    .run(transport, context.data())
    .map_err(crate::not_served)
}

pub fn tools() -> Vec<ToolSummary> {
    TracesServer::tools().summaries()
}

impl TracesServer {
    fn tools() -> Toolbox<Self> {
        let context = "How this project's MCP tools have behaved: which are used, the argument shapes that \
            worked, frequent errors and what fixed them, slow or large results, and common sequences.";
        let search = "Finds recorded MCP calls, newest first, with a preview of their arguments and errors.";
        let get = "One recorded call: its arguments, its result or error, and the server's stderr around it.";
        let advice = "The few changes to how MCP tools are used or set up that are most worth making.";
        let failures = "Why MCP calls failed, grouped by cause, each with a call to read with get_call.";
        let health = "Whether each MCP server works now, with its failures, latency and result tokens.";
        Toolbox::default()
            .tool(Spec::reads("get_context", context), |server: &Self, asked| {
                let playbook = server.playbook(asked)?;
                Answer::structured(playbook.markdown, &playbook.context)
            })
            .tool(Spec::reads("search_calls", search), calls::search)
            .tool(Spec::reads("get_call", get), calls::get)
            .tool(Spec::reads("get_advice", advice), reports::advice)
            .tool(Spec::reads("get_failures", failures), reports::failures)
            .tool(Spec::reads("get_health", health), reports::health)
    }

    fn playbook(&self, asked: GetContext) -> Result<ToolsPlaybook> {
        let (usual, (context, stale)) = (ToolsOptions::default(), self.open()?);
        let options = ToolsOptions {
            project: self.project.clone(),
            agent: asked.agent,
            servers: asked.servers,
            stale,
            days: asked.days.unwrap_or(usual.days),
            budget: asked.budget.unwrap_or(usual.budget),
            max_tools: asked.max_tools.unwrap_or(usual.max_tools),
            min_calls: asked.min_calls.unwrap_or(usual.min_calls),
            include: ToolsInclude { values: asked.values.unwrap_or(usual.include.values), ..usual.include },
            ..usual
        };
        playbook::tools(&context, &options)
    }

    /// The store, with the call that failed a moment ago, and whether it is stale: if indexing fails, what was
    /// there is still read.
    fn open(&self) -> Result<(Context, bool)> {
        let mut context = Context::new(&self.data);
        context.open(|_| {})?;
        let indexed = context.catch_up().inspect_err(|error| {
            let _ = writeln!(io::stderr(), "scry: the latest calls are missing: {error}");
        });
        Ok((context, indexed.is_err()))
    }

    fn select(&self, query: &str) -> Result<Selection, Failure> {
        filter::select(query, Scope { project: self.project.clone(), ..Scope::default() })
            .map_err(Failure::new)
    }
}
