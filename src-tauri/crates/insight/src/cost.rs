//! Estimates of the tokens that a server's definitions and results put into a model's context.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use scry_checks::tokens;
use scry_db::{
    Db, Error, Part, Where,
    columns::{self, time},
    not_own, own,
};
use scry_filter::{Condition, Field};
use scry_query::{
    Selection,
    definitions::{self, named_tools},
    groups::Groups,
    scan::Scan,
};
use scry_wire::Status;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub server: String,
    pub tokenizer: String,
    /// What one context pays for all the tools.
    pub definition_tokens: u64,
    pub instruction_tokens: u64,
    /// The part of `definition_tokens` that is for tools which were never called.
    pub unused_tokens: u64,
    pub result_tokens: u64,
    /// The costliest first.
    pub tools: Vec<ToolCost>,
    pub agents: Vec<AgentCost>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolCost {
    pub name: String,
    /// `None` if the server does not list it.
    pub definition_tokens: Option<u64>,
    pub calls: u64,
    pub result_tokens: u64,
    /// At any time, whatever the selection's. `None` if it was never called.
    pub last_used: Option<DateTime<Utc>>,
    /// The terms that find its calls.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct AgentCost {
    pub agent: Option<String>,
    pub client: Option<String>,
    /// Its sessions or sub-agent runs that called this server. Each was given the definitions.
    pub contexts: u64,
    pub definition_tokens: u64,
    pub calls: u64,
    pub result_tokens: u64,
    pub tools: Vec<ToolShare>,
    /// The terms that narrow a tool's calls to this agent's.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolShare {
    pub name: String,
    pub calls: u64,
    pub result_tokens: u64,
}

/// One agent's calls.
struct Usage {
    contexts: u64,
    tools: BTreeMap<String, Results>,
}

#[derive(Default)]
struct Results {
    calls: u64,
    result_tokens: u64,
}

/// An agent and its client.
type Caller = (Option<String>, Option<String>);

/// Only [`uses`] count.
pub fn of(db: &Db, server: &str, selection: &Selection) -> Result<Cost, Error> {
    let project = selection.scope.project.as_deref();
    let latest = |part| {
        definitions::latest(db, server, project, part)?.map(|id| definitions::text(db, id)).transpose()
    };
    let instruction_tokens = tokens::count(&latest(Part::Instructions)?.unwrap_or_default());
    let mut tools = BTreeMap::<String, ToolCost>::new();
    for (name, tool) in named_tools(&latest(Part::Tools)?.unwrap_or_default()) {
        tools.entry(name).or_default().definition_tokens = Some(tokens::of_definition(&tool));
    }
    let definition_tokens: u64 = tools.values().filter_map(|tool| tool.definition_tokens).sum();
    let mut agents = Vec::new();
    for ((agent, client), usage) in usage(db, server, selection)? {
        let mut used = Vec::new();
        for (name, Results { calls, result_tokens }) in usage.tools {
            let total = tools.entry(name.clone()).or_default();
            total.calls += calls;
            total.result_tokens += result_tokens;
            used.push(ToolShare { name, calls, result_tokens });
        }
        let contexts = usage.contexts;
        let names = [("agent", &agent), ("client", &client)];
        agents.push(AgentCost {
            query: names.map(|(key, name)| scry_filter::term_or_unknown(key, name.as_deref())).join(" "),
            agent,
            client,
            contexts,
            definition_tokens: contexts * (definition_tokens + instruction_tokens),
            calls: used.iter().map(|tool| tool.calls).sum(),
            result_tokens: used.iter().map(|tool| tool.result_tokens).sum(),
            tools: used,
        });
    }
    let complete = |(name, tool): (String, ToolCost)| {
        let (of_server, of_tool) = (scry_filter::term("server", server), scry_filter::term("tool", &name));
        let query = format!(
            "{of_server} {of_tool} {} -status:cancelled{}",
            not_own(),
            scry_db::edit::by_server_terms(db)?
        );
        Ok(ToolCost { last_used: last_used(db, server, &name, project)?, query, name, ..tool })
    };
    let mut tools = tools.into_iter().map(complete).collect::<Result<Vec<_>, Error>>()?;
    tools.sort_by_key(|tool| std::cmp::Reverse(tool.result_tokens + tool.definition_tokens.unwrap_or(0)));
    agents.sort_by_key(|agent| std::cmp::Reverse(agent.result_tokens + agent.definition_tokens));
    let unused = tools.iter().filter(|tool| tool.last_used.is_none());
    Ok(Cost {
        server: server.to_owned(),
        tokenizer: tokens::TOKENIZER.to_owned(),
        definition_tokens,
        instruction_tokens,
        unused_tokens: unused.filter_map(|tool| tool.definition_tokens).sum(),
        result_tokens: tools.iter().map(|tool| tool.result_tokens).sum(),
        tools,
        agents,
    })
}

/// A call that the user refused or stopped is no use.
fn last_used(
    db: &Db,
    server: &str,
    tool: &str,
    project: Option<&str>,
) -> Result<Option<DateTime<Utc>>, Error> {
    let clause = own::left_out(Where::of_server(Some(server), project))
        .and(&format!("{} AND status != ?", scry_db::edit::BY_SERVER), "cancelled".to_owned())
        .and_tool(tool);
    let sql = format!("SELECT started_at FROM calls WHERE {} ORDER BY started_at DESC LIMIT 1", clause.sql());
    Ok(columns::all(db, &sql, clause.params(), |row| row.get(0))?.pop().map(time))
}

fn usage(db: &Db, server: &str, selection: &Selection) -> Result<BTreeMap<Caller, Usage>, Error> {
    let selection = selection.without_own().with(Field::Server, Condition::Exactly(server.to_owned()));
    let (legend, scan) = Scan::new(db, &selection)?.with_details().labelled()?;
    let callers = Groups::new(&legend.callers, |caller| (caller.agent.clone(), caller.client.clone()));
    let tools = Groups::new(&legend.subjects, |subject| subject.tool.as_ref());
    let contexts = Groups::new(&legend.contexts, |context| context);
    let mut used =
        Vec::from_iter(callers.keys.iter().map(|_| (BTreeSet::new(), BTreeMap::<usize, Results>::new())));
    scan.for_each(|call| {
        let tool = tools.of[call.subject];
        if tools.keys[tool].is_some() && legend.outcomes[call.outcome].status != Status::Cancelled {
            let (in_contexts, results) = &mut used[callers.of[call.caller]];
            in_contexts.insert(contexts.of[call.context]);
            let results = results.entry(tool).or_default();
            results.calls += 1;
            results.result_tokens += call.tokens.max(0) as u64;
        }
    })?;
    let usage = |(contexts, results): (BTreeSet<_>, BTreeMap<usize, _>)| Usage {
        contexts: contexts.len() as u64,
        tools: results
            .into_iter()
            .filter_map(|(tool, results)| Some((tools.keys[tool]?.clone(), results)))
            .collect(),
    };
    Ok(callers.keys.into_iter().zip(used.into_iter().map(usage)).filter(|(_, it)| it.contexts > 0).collect())
}
