//! Reports on agents' tool calls, and what they cost in tokens.

use scry_db::{OWN_NAME, not_own};
use scry_filter::term;
use scry_insight::{cost, health, tokens};
pub use scry_insight::{
    cost::Cost,
    health::{Health, State},
    tokens::{Basis, TokenRanking, ToolTokens},
};
use scry_query::{calls, causes, definitions, reports};
pub use scry_query::{
    causes::{FailureCause, FailureCauses},
    reports::{Pattern, Performance, ToolUsage},
};

use crate::{Context, Result, Selection, filter};

const USUAL_DAYS: u32 = 7;
/// As many causes as a list has room for.
pub const LISTED_CAUSES: usize = 50;

/// The calls that a report is about.
pub struct Subject {
    pub selection: Selection,
    /// 0 if only the filter bounds the time.
    pub days: u32,
    /// All but those for the days.
    terms: String,
}

/// The tool calls that a report's figures leave out.
pub struct Uncounted {
    pub older: u64,
    /// Those that Scry made itself.
    pub own: u64,
}

impl Subject {
    /// What a filter picks in the last `days`, or in all time for 0, of a server and a project as the user typed them.
    /// Without `days` it is a week, unless the filter has a time of its own.
    pub fn new(
        context: &Context,
        query: &str,
        days: Option<u32>,
        server: Option<&str>,
        project: Option<&str>,
    ) -> Result<Self> {
        let days = days_meant(&Selection::of(query)?, days);
        let server = server.map(|typed| filter::server_meant(context, typed)).transpose()?;
        let project = project.map(|typed| filter::project_meant(context, typed)).transpose()?;
        let named = [server.map(|name| term("server", &name)), project.map(|name| term("project", &name))];
        let terms = Vec::from_iter(named.into_iter().flatten().chain([query.to_owned()])).join(" ");
        Ok(Self { selection: last_days(days)?.narrowed(&terms)?, terms, days })
    }

    /// The whole filter for those of its calls that a row's `terms` pick.
    pub fn query(&self, terms: &str) -> String {
        let since = if self.days == 0 { String::new() } else { format!("since:{}d", self.days) };
        let own = if terms.contains(&not_own()) { String::new() } else { not_own() };
        let parts = [&since, self.terms.trim(), terms, &own];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
    }

    pub fn uncounted(&self, context: &Context) -> Result<Uncounted> {
        let count = |selection: &Selection, more: &str| -> Result<u64> {
            let selection = selection.clone().narrowed(&format!("method:tools/call {more}"))?;
            Ok(calls::count(context.db()?, &selection)?.matching as u64)
        };
        let before = format!("{} {} until:{}d", self.terms, not_own(), self.days);
        Ok(Uncounted {
            older: if self.days == 0 { 0 } else { count(&Selection::all(), &before)? },
            own: count(&self.selection, &term("client", OWN_NAME))?,
        })
    }
}

/// The time that a report with this filter covers.
pub fn period(filtered: &Selection, days: Option<u32>) -> Result<Selection> {
    match days_meant(filtered, days) {
        0 => Ok(filtered.clone()),
        days => last_days(days),
    }
}

fn days_meant(filtered: &Selection, days: Option<u32>) -> u32 {
    days.unwrap_or(if filtered.filter.time_range() == (None, None) { USUAL_DAYS } else { 0 })
}

/// 0 stands for all time.
pub fn last_days(days: u32) -> Result<Selection> {
    Ok(if days == 0 { Selection::all() } else { Selection::of(&format!("since:{days}d"))? })
}

pub fn usage(context: &Context, selection: &Selection) -> Result<Vec<ToolUsage>> {
    Ok(reports::tool_usage(context.db()?, selection)?)
}

pub fn performance(context: &Context, selection: &Selection) -> Result<Vec<Performance>> {
    Ok(reports::performance(context.db()?, selection)?)
}

pub fn patterns(context: &Context, selection: &Selection) -> Result<Vec<Pattern>> {
    Ok(reports::patterns(context.db()?, selection)?)
}

/// The first `most`, by the sessions that they hit.
pub fn causes(context: &Context, selection: &Selection, most: usize) -> Result<FailureCauses> {
    Ok(causes::of(context.db()?, selection, most)?)
}

/// Every server's tools in one ranking.
pub fn tokens(context: &Context, selection: &Selection) -> Result<TokenRanking> {
    Ok(tokens::ranking(context.db()?, selection)?)
}

pub fn health(context: &Context, selection: &Selection) -> Result<Vec<Health>> {
    Ok(health::of(context.db()?, selection)?)
}

pub fn called_servers(context: &Context, selection: &Selection) -> Result<Vec<String>> {
    Ok(reports::called_servers(context.db()?, selection)?)
}

pub fn cost(context: &Context, server: &str, selection: &Selection) -> Result<Cost> {
    Ok(cost::of(context.db()?, server, selection)?)
}

/// Of each server that has listed its tools.
pub fn costs(context: &Context, selection: &Selection) -> Result<Vec<Cost>> {
    let servers = definitions::servers_with_tools(context.db()?, None)?;
    servers.iter().map(|server| cost(context, server, selection)).collect()
}
