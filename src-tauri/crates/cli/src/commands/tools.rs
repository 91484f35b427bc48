use std::process::ExitCode;

use scry_api::session::{Item, ToolList};
use scry_home::DataDir;
use scry_wire::json::{self, Json, Object};

use crate::{
    session::{self, SessionArgs},
    table::{Column::*, Table},
    target::TargetArgs,
    terminal,
};

/// Start a server and list its tools
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry tools --server github\n  scry tools --json -- node build/server.js")]
pub struct Args {
    /// Print each tool's whole definition, as a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let (launch, options) = (self.target.launch(data)?, self.session.options(data)?);
        let listed = scry_api::session::tools(&launch, options, session::listener())?;
        let Ok(ToolList { tools, definitions, failure }) = listed.inspect_err(session::warn_of_start) else {
            return Ok(ExitCode::FAILURE);
        };
        if let Some(failure) = &failure {
            terminal::warn(failure);
            if tools.is_empty() {
                return Ok(ExitCode::FAILURE);
            }
            terminal::warn("the list may be incomplete");
        }
        if self.json {
            terminal::say(json::pretty(&definitions))?;
        } else if tools.is_empty() {
            terminal::say(format_args!("`{}` has no tools.", launch.server))?;
        } else {
            let row = |tool: &Item| {
                let about = tool.description.clone().unwrap_or_default();
                [tool.id.clone(), if tool.read_only { "yes" } else { "" }.into(), arguments(tool), about]
            };
            let columns = [Left("TOOL"), Left("READ-ONLY"), Left("ARGUMENTS"), Left("DESCRIPTION")];
            Table::new(columns).print(tools.iter().map(row))?;
        }
        Ok(if failure.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// `path, limit?`
fn arguments(tool: &Item) -> String {
    let schema = Object::parse(&tool.definition).unwrap_or_default().object("inputSchema");
    let required = schema.get("required").map(Json::items).unwrap_or_default();
    let is_required = |name| required.iter().any(|item| item.string().is_some_and(|item| item == name));
    let properties = schema.object("properties");
    let names =
        properties.members().map(|(name, _)| format!("{name}{}", if is_required(name) { "" } else { "?" }));
    names.collect::<Vec<_>>().join(", ")
}
