use scry_api::{
    filter,
    playbook::{self, LeftOutReason, ToolsInclude, ToolsOptions, ToolsRanges},
    reports,
};
use scry_home::DataDir;

use super::{Block, Output};
use crate::{project::Project, reading, terminal, units};

const RANGES: ToolsRanges = ToolsOptions::RANGES;

/// What agents should know of this project's tools, learned from its recorded calls
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry playbook tools --agent reviewer --budget 600 --write AGENTS.md")]
pub struct Args {
    #[command(flatten)]
    project: Project,
    /// Only this agent's calls
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only this server; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// How many days to look back
    #[arg(long, value_name = "N", default_value_t = RANGES.days.default)]
    days: u32,
    /// The most tokens that it may take
    #[arg(long, value_name = "TOKENS", default_value_t = RANGES.budget.default)]
    budget: u32,
    /// The most tools to describe
    #[arg(long, value_name = "N", default_value_t = RANGES.max_tools.default)]
    max_tools: u32,
    /// Leave out tools with fewer calls
    #[arg(long, value_name = "N", default_value_t = RANGES.min_calls.default)]
    min_calls: u32,
    /// The most sets of argument types that the JSON gives for each tool
    #[arg(long, value_name = "N", default_value_t = RANGES.shapes_per_tool.default)]
    shapes_per_tool: u32,
    /// Also show these. A file gets neither unless you ask; printed, it has the error text
    #[arg(long, value_name = "DETAIL", value_delimiter = ',')]
    include: Vec<Detail>,
    /// Leave these out
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    without: Vec<Part>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Detail {
    ErrorText,
    Values,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Part {
    Shapes,
    Failures,
    Costs,
    Sequences,
    ErrorText,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<()> {
        let context = reading::context(data, &reports::last_days(self.days)?)?;
        self.server.iter().try_for_each(|server| filter::recorded_server(&context, server).map(drop))?;
        let has = |part| !self.without.contains(&part);
        let error_text = self.output.write.is_none() || self.include.contains(&Detail::ErrorText);
        let options = ToolsOptions {
            project: self.project.folder()?,
            agent: self.agent,
            days: self.days,
            budget: self.budget,
            max_tools: self.max_tools,
            min_calls: self.min_calls,
            shapes_per_tool: self.shapes_per_tool,
            servers: Some(self.server).filter(|servers| !servers.is_empty()),
            include: ToolsInclude {
                shapes: has(Part::Shapes),
                failures: has(Part::Failures),
                costs: has(Part::Costs),
                sequences: has(Part::Sequences),
                error_text: error_text && has(Part::ErrorText),
                values: self.include.contains(&Detail::Values),
            },
            file: self.output.write.is_some(),
            stale: false,
        };
        let playbook = playbook::tools(&context, &options)?;
        if playbook.servers.iter().all(|server| server.calls == 0) {
            let place = options.project.map_or(String::new(), |project| format!(" in {project}"));
            terminal::warn(format_args!(
                "no agent's tool calls match{place}. `scry wrap` starts recording, and Scry's own calls do not count"
            ));
        }
        let held_back = playbook.left_out.iter().filter(|it| it.reason == LeftOutReason::NotAccepted).count();
        if held_back > 0 {
            terminal::warn(format_args!(
                "this leaves out {} with values from arguments. `scry lessons accept ID` or `--include values` lets one in",
                units::count(held_back as u64, "lesson")
            ));
        }
        self.output.deliver(data, Block::Tools, &playbook.markdown, &playbook.context)
    }
}
