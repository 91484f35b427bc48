//! The tools playbook: how a project's tools really behave, worked out from its recorded calls.
//!
//! [`tools_playbook`] groups the calls by tool, `facts` finds each tool's facts, `fit` chooses those that the
//! budget allows, and `wording` writes them. Whatever a server may have written passes through `untrusted`,
//! and an error's text through `echo`.

mod context;
mod echo;
mod facts;
mod fit;
mod options;
mod preview;
mod retries;
#[cfg(test)]
mod tests;
pub mod untrusted;
pub mod wording;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use chrono::{DateTime, Local, SecondsFormat};
pub use context::ToolsContext;
use facts::{Subject, Traffic};
pub use options::{ToolsInclude, ToolsOptions, ToolsRange, ToolsRanges};
pub use preview::{
    LeftOut, LeftOutReason, PlaybookAgent, PlaybookSection, PlaybookServer, Statement, StatementKind,
    ToolsPlaybook,
};
use scry_db::{Db, not_own};
use scry_query::{Scope, Selection, connections, definitions};

use crate::history::{self, ToolCall};

/// Of a busier period the latest calls are used, and the playbook says so.
const MAX_CALLS: usize = 50_000;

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
    now: DateTime<Local>,
) -> Result<ToolsPlaybook, ToolsError> {
    options.check()?;
    let meant = |typed: &Vec<String>| typed.iter().map(|name| connections::server_meant(db, name)).collect();
    let options =
        &ToolsOptions { servers: options.servers.as_ref().map(meant).transpose()?, ..options.clone() };
    let agent = options.agent.as_deref();
    let agent =
        agent.map(|agent| scry_filter::term_or_unknown("agent", (agent != "unknown").then_some(agent)));
    let terms = |since: &str| {
        Vec::from_iter(agent.iter().cloned().chain([scry_filter::term("since", since), not_own()])).join(" ")
    };
    let mut period = terms(&format!("{}d", options.days));
    let scope = Scope { project: options.project.clone(), ..Scope::default() };
    let history = history::of(db, &Selection::new(&period, scope, now)?, MAX_CALLS)?;
    if history.cut {
        period = terms(&history.calls[0].started_at.to_rfc3339_opts(SecondsFormat::Micros, true));
    }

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
        tools: Vec::new(),
        tools_left_out: 0,
        facts_left_out: 0,
        query: format!("method:tools/call {}{}", traffic.period, server_terms(options, &subjects)),
    };
    let (eligible, mut left_out) = shortlist(&traffic, &subjects);
    context.tools_left_out = left_out.len() as u32;
    left_out.extend(fit::fill(&mut context, &traffic, &eligible)?);
    let servers = servers(&traffic, &subjects, &context, &mut left_out)?;
    Ok(ToolsPlaybook::new(context, options.budget, servers, agents(&history.calls), left_out))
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

/// The tools that the options allow, the most used first, and the others with the reason.
fn shortlist<'a>(traffic: &Traffic, subjects: &'a [Subject<'a>]) -> (Vec<&'a Subject<'a>>, Vec<LeftOut>) {
    let (mut eligible, mut left_out) = (Vec::new(), Vec::new());
    let options = traffic.options;
    for subject in subjects.iter().filter(|subject| options.has_server(subject.server)) {
        let reason = if !subject.has_plain_name() {
            LeftOutReason::OddName
        } else if subject.calls.len() < options.min_calls as usize {
            LeftOutReason::FewCalls
        } else if eligible.len() == options.max_tools as usize {
            LeftOutReason::ToolLimit
        } else {
            eligible.push(subject);
            continue;
        };
        left_out.push(LeftOut::tool(reason, subject));
    }
    (eligible, left_out)
}

/// Every server with calls or listed tools, the busiest first. Its tools that were never called join `left_out`.
fn servers(
    traffic: &Traffic,
    subjects: &[Subject],
    context: &ToolsContext,
    left_out: &mut Vec<LeftOut>,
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
            tools_shown: context.tools.iter().filter(|tool| tool.server == name).count() as u32,
        });
        left_out.extend(unused.into_iter().filter(|_| included).map(|tool| LeftOut::unused(name, tool)));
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
