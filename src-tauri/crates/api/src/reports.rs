//! Reports on agents' tool calls, and what they cost in tokens.

use scry_db::{OWN_NAME, not_own};
use scry_filter::term;
use scry_insight::cost;
pub use scry_insight::cost::Cost;
pub use scry_query::reports::{Pattern, Performance, ToolUsage};
use scry_query::{calls, definitions, reports};

use crate::{Context, Result, Selection, filter};

/// The calls that a report is about.
pub struct Subject {
    pub selection: Selection,
    terms: String,
    days: u32,
}

/// The tool calls that a report's figures leave out.
pub struct Uncounted {
    pub older: u64,
    /// Those that Scry made itself.
    pub own: u64,
}

impl Subject {
    /// The last `days`, or all time for 0, of a server and a project as the user typed them.
    pub fn new(context: &Context, days: u32, server: Option<&str>, project: Option<&str>) -> Result<Self> {
        let server = server.map(|typed| filter::server_meant(context, typed)).transpose()?;
        let project = project.map(|typed| filter::project_meant(context, typed)).transpose()?;
        let terms = [server.map(|name| term("server", &name)), project.map(|name| term("project", &name))];
        let terms = Vec::from_iter(terms.into_iter().flatten()).join(" ");
        Ok(Self { selection: last_days(days)?.narrowed(&terms)?, terms, days })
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

pub fn cost(context: &Context, server: &str, selection: &Selection) -> Result<Cost> {
    Ok(cost::of(context.db()?, server, selection)?)
}

/// Of each server that has listed its tools.
pub fn costs(context: &Context, selection: &Selection) -> Result<Vec<Cost>> {
    let servers = definitions::servers_with_tools(context.db()?, None)?;
    servers.iter().map(|server| cost(context, server, selection)).collect()
}
