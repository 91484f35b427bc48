use std::{io, process::ExitCode};

use scry_api::{
    calls::Source,
    received::{self, ChangedTool},
    registry::{self, Registered, Registry},
    reports::{self, Basis, FailureCause, Pattern, Performance, Subject, ToolTokens, ToolUsage},
};
use scry_home::DataDir;
use serde::Serialize;

use crate::{
    filter_words, reading,
    table::{Column::*, Table},
    terminal, units,
};

/// Report on tool calls and servers
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry analytics mcp-performance --server github --days 30\n  scry analytics mcp-tokens agent:reviewer since:today"
)]
pub struct Args {
    /// Which report
    report: Report,
    /// Only these calls, as for `scry calls`
    query: Vec<String>,
    /// How many days to look back; 0 for all [default: 7, unless the filter has a time]
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Only this server
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Only this project: its path, or its folder's name
    #[arg(long, value_name = "DIR")]
    project: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Report {
    /// Which agent used which tool of which server
    #[value(name = "mcp-usage")]
    Usage,
    /// Each tool's times and success rate
    #[value(name = "mcp-performance")]
    Performance,
    /// Each agent's servers
    #[value(name = "mcp-patterns")]
    Patterns,
    /// The tools whose results take the most tokens
    #[value(name = "mcp-tokens")]
    Tokens,
    /// Why calls failed, by the sessions that each cause hit
    #[value(name = "mcp-failures")]
    Failures,
    /// The tools whose results a client changed before the model got them
    #[value(name = "mcp-changed-results")]
    ChangedResults,
    /// The servers that are configured or have been seen
    #[value(name = "mcp-discovery")]
    Discovery,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let query = filter_words::join(&self.query);
        let context = reading::context(data, &reports::period(&reading::select(&query)?, self.days)?)?;
        let subject =
            Subject::new(&context, &query, self.days, self.server.as_deref(), self.project.as_deref())?;
        if !matches!(self.report, Report::Discovery) {
            reading::warn_of_uncounted(&context, &subject)?;
        }
        let Subject { selection, days, .. } = &subject;
        match self.report {
            Report::Usage => self.print(*days, &reports::usage(&context, selection)?, usage),
            Report::Performance => {
                self.print(*days, &reports::performance(&context, selection)?, performance)
            }
            Report::Patterns => self.print(*days, &reports::patterns(&context, selection)?, patterns),
            Report::Tokens => {
                let mut tools = reports::tokens(&context, selection)?.tools;
                tools.iter_mut().for_each(|tool| tool.totals.query = subject.query(&tool.totals.query));
                self.print(*days, &tools, tokens)
            }
            Report::Failures => {
                let mut causes = reports::causes(&context, &selection.without_own(), usize::MAX)?.causes;
                causes.iter_mut().for_each(|cause| cause.query = subject.query(&cause.query));
                self.print(*days, &causes, failures)
            }
            Report::ChangedResults => {
                let mut tools = received::by_tool(&context, &selection.without_own())?;
                tools.iter_mut().for_each(|tool| tool.query = subject.query(&tool.query));
                match tools.is_empty() && !self.json {
                    true => terminal::say(
                        "No result is known to have been changed. Scry learns that from a client's history: `scry import all`.",
                    ),
                    false => self.print(*days, &tools, changed_results),
                }
            }
            Report::Discovery => {
                let Registry { mut servers, problems } =
                    registry::list(&context, selection, self.server.as_deref())?;
                problems.iter().for_each(terminal::warn);
                if !query.is_empty() {
                    let called = reports::called_servers(&context, selection)?;
                    servers.retain(|server| called.contains(&server.name));
                }
                self.print(*days, &servers, discovery)
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }

    fn print<T: Serialize>(
        &self,
        days: u32,
        rows: &Vec<T>,
        table: fn(&[T]) -> io::Result<()>,
    ) -> io::Result<()> {
        match days {
            _ if self.json => terminal::json(rows),
            _ if !rows.is_empty() => table(rows),
            _ if self.server.is_some() || self.project.is_some() || !self.query.is_empty() => terminal::say(
                "Nothing matches. `scry analytics mcp-discovery` lists the servers, and `--days 0` looks further back.",
            ),
            0 if matches!(self.report, Report::Failures) => terminal::say("No call has failed."),
            0 => terminal::say(
                "Nothing to report. `scry wrap` records new calls, and `scry import claude-code` reads past ones.",
            ),
            days => terminal::say(format_args!(
                "Nothing in the last {}. `--days 0` looks at everything.",
                units::count(days.into(), "day")
            )),
        }
    }
}

fn usage(rows: &[ToolUsage]) -> io::Result<()> {
    let columns = [
        Left("CLIENT"),
        Left("AGENT"),
        Left("SERVER"),
        Left("TOOL"),
        Right("CALLS"),
        Right("MEAN"),
        Right("SUCCESS"),
    ];
    Table::new(columns).print(rows.iter().map(|row| {
        [
            units::or_unknown(&row.client),
            units::or_unknown(&row.agent),
            row.server.clone(),
            units::or_unknown(&row.tool),
            row.calls.to_string(),
            mean(row.avg_ms, row.transcript_avg_ms),
            percent(row.success_rate),
        ]
    }))?;
    footnote(rows.iter().map(|row| (row.avg_ms, row.transcript_avg_ms)))
}

fn performance(rows: &[Performance]) -> io::Result<()> {
    let columns = [
        Left("SERVER"),
        Left("TOOL"),
        Right("CALLS"),
        Right("MIN"),
        Right("MEAN"),
        Right("P50"),
        Right("P90"),
        Right("P99"),
        Right("MAX"),
        Right("SUCCESS"),
    ];
    let wire = |ms| units::timing(ms, Source::Wire);
    Table::new(columns).print(rows.iter().map(|row| {
        [
            row.server.clone(),
            units::or_unknown(&row.tool),
            row.calls.to_string(),
            wire(row.min_ms),
            mean(row.avg_ms, row.transcript_avg_ms),
            wire(row.p50_ms),
            wire(row.p90_ms),
            wire(row.p99_ms),
            wire(row.max_ms),
            percent(row.success_rate),
        ]
    }))?;
    footnote(rows.iter().map(|row| (row.avg_ms, row.transcript_avg_ms)))
}

fn patterns(rows: &[Pattern]) -> io::Result<()> {
    // A line for each server, the agent's favourite first.
    let lines = rows.iter().flat_map(|row| {
        let mut servers: Vec<_> = row.servers.iter().collect();
        servers.sort_by_key(|(_, calls)| std::cmp::Reverse(**calls));
        let total: u32 = row.servers.values().sum();
        let mut agent =
            [units::or_unknown(&row.client), units::or_unknown(&row.agent), row.unique_servers.to_string()];
        servers.into_iter().map(move |(server, calls)| {
            let [client, agent, unique] = std::mem::take(&mut agent);
            [
                client,
                agent,
                unique,
                server.clone(),
                calls.to_string(),
                percent(Some(f64::from(*calls) * 100.0 / f64::from(total))),
            ]
        })
    });
    Table::new([
        Left("CLIENT"),
        Left("AGENT"),
        Right("SERVERS"),
        Left("SERVER"),
        Right("CALLS"),
        Right("SHARE"),
    ])
    .print(lines)
}

fn tokens(rows: &[ToolTokens]) -> io::Result<()> {
    let columns = [
        Left("SERVER"),
        Left("TOOL"),
        Right("CALLS"),
        Right("MEDIAN"),
        Right("MAX"),
        Right("RESULTS"),
        Right("RE-READ"),
        Left("RE-READS ARE"),
    ];
    Table::new(columns).print(rows.iter().map(
        |ToolTokens { server, tool, totals, median_tokens, max_tokens, .. }| {
            [
                server.clone(),
                tool.clone(),
                totals.calls.to_string(),
                units::tokens(*median_tokens),
                units::tokens(*max_tokens),
                units::tokens(totals.result_tokens),
                units::tokens(totals.reread_tokens),
                units::word(totals.basis.rereads),
            ]
        },
    ))?;
    terminal::say(
        "\nTokens are estimated from each result's text. A model re-reads a result with every later request.",
    )?;
    if rows.iter().any(|row| row.totals.basis.rereads != Basis::Measured) {
        terminal::say("Where no transcript shows those requests, the agent's later calls stand for them.")?;
    }
    Ok(())
}

fn failures(rows: &[FailureCause]) -> io::Result<()> {
    let columns = [Right("SESSIONS"), Right("CALLS"), Right("LAST ID"), Left("SERVER"), Sentence("CAUSE")];
    Table::new(columns).print(rows.iter().map(|row| {
        let [sessions, calls] = [row.sessions, row.calls].map(|count| count.to_string());
        [sessions, calls, row.last_call.to_string(), row.server.clone(), row.cause.clone()]
    }))
}

fn changed_results(rows: &[ChangedTool]) -> io::Result<()> {
    let columns = [
        Left("SERVER"),
        Left("TOOL"),
        Right("CHANGED"),
        Right("CUT"),
        Right("FILE"),
        Right("IMAGES"),
        Right("STRUCTURED"),
        Right("TEXT"),
    ];
    Table::new(columns).print(rows.iter().map(|row| {
        let [cut, file, images, structured, text] = [row.cut, row.file, row.images, row.structured, row.text]
            .map(|calls| if calls == 0 { String::new() } else { calls.to_string() });
        let changed = format!("{} of {}", row.changed, row.compared);
        [row.server.clone(), row.tool.clone(), changed, cut, file, images, structured, text]
    }))
}

fn discovery(rows: &[Registered]) -> io::Result<()> {
    let columns = [
        Left("NAME"),
        Left("CLIENT"),
        Left("SCOPE"),
        Left("TRANSPORT"),
        Left("WRAPPED"),
        Left("CAPABILITIES"),
        Left("LAST SEEN"),
        Left("COMMAND OR ENDPOINT"),
    ];
    Table::new(columns).print(rows.iter().map(|row| {
        let capabilities =
            row.capabilities.iter().filter_map(|all| all.as_object()).flat_map(|all| all.keys());
        [
            row.name.clone(),
            units::or_unknown(&row.client),
            row.scope.map_or("no config".to_owned(), units::word),
            units::or_unknown(&row.transport),
            match (row.wrapped, row.disabled, row.editable || row.scope.is_none()) {
                (true, ..) => "yes",
                (_, true, _) => "no, disabled",
                (.., false) => "no, by hand",
                _ => "no",
            }
            .to_owned(),
            capabilities.cloned().collect::<Vec<_>>().join(","),
            row.last_seen.map_or("never".to_owned(), units::time),
            row.command.as_ref().map(|words| words.join(" ")).or(row.endpoint.clone()).unwrap_or_default(),
        ]
    }))
}

fn mean(wire: Option<f64>, transcript: Option<f64>) -> String {
    units::timing(wire.or(transcript), if wire.is_some() { Source::Wire } else { Source::Transcript })
}

fn footnote(mut means: impl Iterator<Item = (Option<f64>, Option<f64>)>) -> io::Result<()> {
    if means.any(|means| matches!(means, (None, Some(_)))) {
        terminal::say(units::TRANSCRIPT_TIMING)
    } else {
        Ok(())
    }
}

fn percent(share: Option<f64>) -> String {
    share.map_or(String::new(), |share| format!("{share:.1}%"))
}
