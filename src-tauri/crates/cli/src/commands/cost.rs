use std::{io, process::ExitCode};

use scry_api::{
    filter,
    reports::{self, Cost, Subject},
};
use scry_home::DataDir;

use crate::{
    filter_words, reading,
    table::{Column::*, Table},
    terminal, units,
};

/// Estimate the tokens that each tool's definition and results put into context
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry cost --server github --days 30")]
pub struct Args {
    /// Only these calls, as for `scry calls`
    query: Vec<String>,
    /// Only this server
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// How many days of calls to count [default: 7, unless the filter has a time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let (query, days) = (filter_words::join(&self.query), self.days.map(u32::from));
        let context = reading::context(data, &reports::period(&reading::select(&query)?, days)?)?;
        let server = self.server.map(|typed| filter::recorded_server(&context, &typed)).transpose()?;
        let subject = Subject::new(&context, &query, days, server.as_deref(), None)?;
        reading::warn_of_uncounted(&context, &subject)?;
        let costs = match server {
            Some(server) => vec![reports::cost(&context, &server, &subject.selection)?],
            None if query.is_empty() => reports::costs(&context, &subject.selection)?,
            None => reports::called_servers(&context, &subject.selection)?
                .iter()
                .map(|server| reports::cost(&context, server, &subject.selection))
                .collect::<Result<_, _>>()?,
        };
        if self.json {
            terminal::json(&costs)?;
        } else if let Some(first) = costs.first() {
            costs.iter().try_for_each(print)?;
            let calls = match subject.days {
                0 => "those that the filter picks".to_owned(),
                days => format!("of the last {}", units::count(days.into(), "day")),
            };
            terminal::say(format_args!(
                "Definitions are counted by the {} tokenizer, and results are estimated. Calls are {calls}.\n\
                 A client that loads tools on demand pays less for definitions.",
                first.tokenizer,
            ))?;
        } else if !query.is_empty() {
            terminal::say("No calls match.")?;
        } else {
            terminal::say(
                "No server has listed its tools yet. Run `scry wrap` in a project, then restart its MCP client.",
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(cost: &Cost) -> io::Result<()> {
    let Cost { server, definition_tokens, unused_tokens, instruction_tokens, result_tokens, .. } = cost;
    terminal::say(format_args!(
        "{server}: {definition_tokens} tokens of definitions ({unused_tokens} never used), \
         {instruction_tokens} of instructions, {result_tokens} of results\n"
    ))?;
    let columns = [Left("TOOL"), Right("DEFINITION"), Right("CALLS"), Right("RESULTS"), Left("LAST USED")];
    Table::new(columns).print(cost.tools.iter().map(|tool| {
        [
            tool.name.clone(),
            tool.definition_tokens.map_or("-".to_owned(), |tokens| tokens.to_string()),
            tool.calls.to_string(),
            tool.result_tokens.to_string(),
            tool.last_used.map_or("never".to_owned(), units::time),
        ]
    }))?;
    terminal::say("")?;
    let columns = [
        Left("AGENT"),
        Left("CLIENT"),
        Right("CONTEXTS"),
        Right("DEFINITIONS"),
        Right("CALLS"),
        Right("RESULTS"),
    ];
    Table::new(columns).print(cost.agents.iter().map(|agent| {
        [
            agent.agent.as_deref().unwrap_or("unknown").to_owned(),
            agent.client.clone().unwrap_or_default(),
            agent.contexts.to_string(),
            agent.definition_tokens.to_string(),
            agent.calls.to_string(),
            agent.result_tokens.to_string(),
        ]
    }))?;
    if cost.agents.is_empty() { Ok(()) } else { terminal::say("") }
}
