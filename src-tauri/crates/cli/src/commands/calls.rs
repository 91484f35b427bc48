use std::process::ExitCode;

use scry_api::{
    Context, Selection,
    calls::{self, Call, Follow, Intervention, Page, Sort, Source},
};
use scry_home::DataDir;
use scry_wire::{Direction, Status};

use crate::{
    filter_words,
    json_list::JsonList,
    reading,
    table::{Column::*, Table},
    terminal, units,
};

/// The rows that set a table's widths at a time.
const ROWS_AT_ONCE: usize = 10_000;

/// List calls, newest first
#[derive(clap::Args)]
#[command(after_help = "\
Filter: terms are ANDed, `-` negates, quotes group, and other words search arguments and results.
  server: tool: agent: client: method: status: error: project: session: connection: transport:
  turn: agentid: from: source: id: cause: fault: http: body: changed: shape: repeat: is:pinned
  since: until: duration> size> tokens> arg.NAME: after: after.ok: after.running: rule: action: scry:

Example:
  scry calls 'server:github status:error duration>500ms since:2h -tool:echo \"rate limit\"'")]
pub struct Args {
    /// Which calls to list. Several words are one filter
    query: Vec<String>,
    /// How many to list; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,
    /// What to order by, largest first
    #[arg(long, value_enum, default_value_t = Order::Time)]
    sort: Order,
    /// Keep printing calls as they end, oldest first. With --json, one object a line
    #[arg(long, conflicts_with = "sort")]
    follow: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Time,
    Duration,
    Size,
    Tokens,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let query = filter_words::join(&self.query);
        let selection = reading::select(&query)?;
        let context = reading::context(data, &selection)?;
        if self.follow {
            return self.follow(context, &selection);
        }
        let sort = match self.sort {
            Order::Time => Sort::Time,
            Order::Duration => Sort::Duration,
            Order::Size => Sort::Size,
            Order::Tokens => Sort::Tokens,
        };
        let (mut list, mut table, mut rows) = (self.json.then(JsonList::new), table(), Vec::new());
        let (mut listed, mut has_transcripts) = (0, false);
        calls::each(&context, &selection, Page { sort, ..Page::newest(self.limit) }, |call| {
            listed += 1;
            has_transcripts |= call.source == Source::Transcript;
            match &mut list {
                Some(list) => list.push(&call)?,
                None => rows.push(row(&context, &call)?),
            }
            if rows.len() == ROWS_AT_ONCE {
                table.print(rows.drain(..))?;
            }
            anyhow::Ok(())
        })?;
        if let Some(list) = list {
            list.finish()?;
        } else if listed > 0 {
            table.print(rows)?;
            if has_transcripts {
                terminal::say(units::TRANSCRIPT_TIMING)?;
            }
        } else if query.is_empty() {
            terminal::say("No calls yet. Run `scry wrap` in a project, then restart its MCP client.")?;
        } else {
            terminal::say("No calls match.")?;
        }
        self.warn_if_cut(&context, &selection, listed)?;
        Ok(ExitCode::SUCCESS)
    }

    fn warn_if_cut(&self, context: &Context, selection: &Selection, listed: usize) -> anyhow::Result<()> {
        if self.limit > 0 && listed == self.limit as usize {
            let all = calls::count(context, selection)?.matching;
            if all > listed as i64 {
                reading::warn_of_limit(listed, Some(all), "call");
            }
        }
        Ok(())
    }

    fn follow(&self, mut context: Context, selection: &Selection) -> anyhow::Result<ExitCode> {
        let (mut follow, mut table, mut limit) = (Follow::start(&context)?, table(), self.limit);
        loop {
            follow.index(&mut context).unwrap_or_else(reading::warn_of_backlog);
            let calls = follow.ended(&mut context, selection, limit)?;
            if std::mem::take(&mut limit) > 0 {
                self.warn_if_cut(&context, selection, calls.len())?;
            }
            if self.json {
                calls.iter().try_for_each(|call| terminal::say(serde_json::to_string(call)?))?;
            } else {
                table.print(calls.iter().map(|call| row(&context, call)).collect::<Result<Vec<_>, _>>()?)?;
            }
            follow.wait()?;
        }
    }
}

fn table() -> Table<10> {
    Table::new([
        Right("ID"),
        Left("TIME"),
        Left("AGENT"),
        Left("SERVER"),
        Left("CALL"),
        Left("STATUS"),
        Right("DURATION"),
        Right("SIZE"),
        Right("TOKENS"),
        Sentence("ARGUMENTS OR ERROR"),
    ])
}

fn row(context: &Context, call: &Call) -> scry_api::Result<[String; 10]> {
    Ok([
        call.id.to_string(),
        units::time(call.started_at),
        units::or_unknown(&call.agent),
        call.server.clone(),
        title(call),
        match call.result_changes.as_deref() {
            Some(changes @ [_, ..]) => {
                format!(
                    "{} (changed: {})",
                    status(call),
                    Vec::from_iter(changes.iter().map(|it| it.word())).join(", ")
                )
            }
            _ => status(call),
        } + &marks(call),
        units::timing(call.duration_ms, call.source),
        call.result_bytes.map(units::size).unwrap_or_default(),
        call.result_tokens.map(|tokens| units::tokens(tokens as u64)).unwrap_or_default(),
        calls::why_failed(context, call)?.unwrap_or_else(|| call.preview.clone()),
    ])
}

/// What Scry did to it, such as ` [rule 3: cap]`.
pub fn marks(call: &Call) -> String {
    let Some(edit) = &call.edit else { return String::new() };
    let rules = edit.rules.iter().map(|rule| format!("rule {}: {}", rule.id, rule.action.word()));
    let by_scry = (edit.intervention == Some(Intervention::Answered)).then(|| "by Scry".to_owned());
    format!(" [{}]", Vec::from_iter(by_scry.into_iter().chain(rules)).join(", "))
}

/// The tool or method, with an arrow if the server asked the client.
pub fn title(call: &Call) -> String {
    let arrow = if call.direction == Direction::ServerToClient { "← " } else { "" };
    format!("{arrow}{}", call.tool.as_ref().unwrap_or(&call.method))
}

pub fn status(call: &Call) -> String {
    match (call.status, &call.error_type) {
        _ if call.timed_out() => "timed out".to_owned(),
        (Status::RpcError, Some(code)) if code != "rpc_error" => format!("rpc_error {code}"),
        (Status::Lost, Some(why)) if ["unreachable", "unauthorized", "restarted"].contains(&why.as_str()) => {
            why.clone()
        }
        (Status::Lost, Some(why)) if why == "http_error" => {
            format!("HTTP {}", call.http_status.unwrap_or_default())
        }
        (Status::Pending, _) if call.method == "subscriptions/listen" => "listening".to_owned(),
        (status, _) => units::word(status),
    }
}
