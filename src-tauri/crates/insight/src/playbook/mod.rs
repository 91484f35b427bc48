//! The tools playbook: what an agent should know of a project's tools, learned from its recorded calls.
//!
//! `lines` turns lessons into lines, `fit` chooses those that the budget allows, and `wording` writes them. `facts`
//! finds the details that only the object has. Whatever a server may have written passes through `untrusted`, and an
//! error's text through `echo`.

mod context;
pub(crate) mod echo;
mod facts;
mod fit;
mod lines;
mod options;
mod preview;
pub(crate) mod retries;
#[cfg(test)]
mod tests;
pub mod untrusted;
pub mod wording;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use chrono::{DateTime, Local};
pub use context::ToolsContext;
use facts::{Subject, Traffic};
pub use options::{ToolsInclude, ToolsOptions, ToolsRange, ToolsRanges};
pub use preview::{
    LeftOut, LeftOutReason, PlaybookAgent, PlaybookSection, PlaybookServer, Statement, StatementKind,
    ToolsPlaybook,
};
use scry_db::Db;
use scry_query::{connections, definitions};

use crate::{
    earlier::Earlier,
    history::{self, ToolCall},
    lessons::{self, Decided},
};

#[derive(Debug, thiserror::Error)]
pub enum ToolsError {
    #[error("`{name}` must be from {min} to {max}, and {given} is not")]
    OutOfRange { name: &'static str, min: u32, max: u32, given: u32 },
    #[error(transparent)]
    Filter(#[from] scry_filter::BadFilter),
    #[error(transparent)]
    Db(#[from] scry_db::Error),
}

pub fn tools_playbook(
    db: &Db,
    options: &ToolsOptions,
    decided: &[Decided],
    now: DateTime<Local>,
) -> Result<ToolsPlaybook, ToolsError> {
    options.check()?;
    let meant = |typed: &Vec<String>| typed.iter().map(|name| connections::server_meant(db, name)).collect();
    let options =
        &ToolsOptions { servers: options.servers.as_ref().map(meant).transpose()?, ..options.clone() };
    let _snapshot = scry_db::columns::snapshot(db).map_err(scry_db::Error::from)?;
    let selection = options.selection(now)?;
    let history = history::of(db, &selection, history::MAX_CALLS)?;
    let period = options.terms(history.start()) + history.by_server_terms;
    let mut lessons = lessons::learn(db, &selection, &history, &Earlier::of(db, &history)?, decided)?;
    lessons.retain(|lesson| options.has_server(&lesson.server));
    lessons.iter_mut().for_each(|lesson| lesson.narrow(&period));

    let traffic = Traffic { db, options, calls: &history.calls, period };
    let subjects = traffic.subjects();
    let folder = options.project.as_deref().and_then(|project| Path::new(project).file_name()?.to_str());
    let mut context = ToolsContext {
        project: folder.and_then(untrusted::label).map(str::to_owned),
        agent: options.agent.as_deref().map(|agent| untrusted::label(agent).unwrap_or("…").to_owned()),
        days: options.days,
        calls: history.calls.iter().filter(|call| options.has_server(&call.server)).count() as u32,
        latest_only: history.cut,
        stale: options.stale,
        notice: wording::NOTICE,
        lessons: Vec::new(),
        lines: Vec::new(),
        lines_left_out: 0,
        tools: Vec::new(),
        tools_left_out: 0,
        facts_left_out: 0,
        query: format!("method:tools/call {}{}", traffic.period, server_terms(options, &subjects)),
    };
    let (lines, mut left_out) = lines::of(&traffic, &subjects, &lessons);
    left_out.extend(fit::lines(&mut context, &traffic, lines));
    let chosen = subjects.iter().filter(|subject| options.has_server(subject.server));
    let eligible =
        chosen.clone().filter(|it| it.has_plain_name() && it.calls.len() >= options.min_calls as usize);
    let eligible = Vec::from_iter(eligible.take(options.max_tools as usize));
    context.tools_left_out = (chosen.count() - eligible.len()) as u32;
    fit::details(&mut context, &traffic, &eligible)?;
    let servers = servers(&traffic, &subjects, &context)?;
    Ok(ToolsPlaybook::new(context, options.budget, servers, agents(&history.calls), left_out, lessons))
}

/// The terms that narrow a filter to the chosen servers, each after a space.
fn server_terms(options: &ToolsOptions, subjects: &[Subject]) -> String {
    if let Some([only]) = options.servers.as_deref() {
        return format!(" {}", scry_filter::term("server", only));
    }
    let others = subjects.iter().map(|subject| subject.server).filter(|server| !options.has_server(server));
    BTreeSet::from_iter(others)
        .into_iter()
        .map(|server| format!(" -{}", scry_filter::term("server", server)))
        .collect()
}

/// Every server with calls or listed tools, the busiest first.
fn servers(
    traffic: &Traffic,
    subjects: &[Subject],
    context: &ToolsContext,
) -> Result<Vec<PlaybookServer>, ToolsError> {
    let project = traffic.options.project.as_deref();
    let listing = definitions::servers_with_tools(traffic.db, project)?;
    let mut used: BTreeMap<&str, Vec<&Subject>> =
        listing.iter().map(|name| (name.as_str(), Vec::new())).collect();
    subjects.iter().for_each(|subject| used.entry(subject.server).or_default().push(subject));
    let mut servers = Vec::new();
    for (name, used) in used {
        let mut unused = definitions::listed_tools(traffic.db, name, project)?;
        for subject in &used {
            unused.remove(subject.tool);
        }
        let included = traffic.options.has_server(name);
        servers.push(PlaybookServer {
            name: name.to_owned(),
            included,
            calls: used.iter().map(|subject| subject.calls.len() as u32).sum(),
            tools: (used.len() + unused.len()) as u32,
            tools_shown: BTreeSet::from_iter(
                context.lines.iter().filter(|it| it.server == name).map(|it| &it.tool),
            )
            .len() as u32,
        });
    }
    servers.sort_by_key(|server| Reverse(server.calls));
    Ok(servers)
}

fn agents(calls: &[ToolCall]) -> Vec<PlaybookAgent> {
    let groups = facts::groups(calls, |call| call.agent.as_deref());
    groups
        .into_iter()
        .map(|(name, calls)| PlaybookAgent { name: name.to_owned(), calls: calls.len() as u32 })
        .collect()
}
