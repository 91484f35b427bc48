//! Estimates of the tokens that a server's definitions and results put into a model's context.
//!
//! Nothing is tokenised while indexing. Results are counted here, from a sample.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use scry_checks::tokens;
use scry_wire::json::{Json, Object};
use serde::Serialize;

use super::{Part, Selection, exchange, findings::of_server, not_own, own};
use crate::{
    Error, Traces,
    columns::{self, Word, time},
    filter::{self, sql::Where},
};

/// How many results of each tool and agent are tokenised. The rest are scaled by their size.
const SAMPLE: usize = 16;
/// With many tools and agents each gets fewer, so that there are about this many in all.
const SAMPLES_IN_ALL: usize = 256;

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
#[derive(Default)]
struct Usage {
    contexts: BTreeSet<String>,
    tools: BTreeMap<String, Results>,
}

#[derive(Default)]
pub(super) struct Results {
    calls: u64,
    bytes: u64,
    /// Priority, call and size. Larger results are likelier to be kept, because they decide the total.
    sample: BTreeSet<(u64, i64, u64)>,
}

/// An agent and its client.
type Caller = (Option<String>, Option<String>);

impl Traces {
    /// The servers in a project whose tools have been listed or called.
    pub fn servers_with_tools(&self, project: Option<&str>) -> Result<Vec<String>, Error> {
        let clause = of_server(None, project).and("part = ?", "tools".to_owned());
        let sql = format!("SELECT DISTINCT server FROM definitions WHERE {} ORDER BY 1", clause.sql());
        Ok(columns::all(&self.db, &sql, clause.params(), |row| row.get(0))?)
    }

    /// Only [`uses`] count.
    pub fn cost(&self, server: &str, selection: &Selection) -> Result<Cost, Error> {
        let project = selection.scope.project.as_deref();
        let latest = |part| self.latest(server, project, part)?.map(|id| self.definition(id)).transpose();
        let instruction_tokens = tokens::count(&latest(Part::Instructions)?.unwrap_or_default());
        let mut tools = BTreeMap::<String, ToolCost>::new();
        for (name, tool) in named_tools(&latest(Part::Tools)?.unwrap_or_default()) {
            tools.entry(name).or_default().definition_tokens = Some(tokens::of_definition(&tool));
        }
        let definition_tokens: u64 = tools.values().filter_map(|tool| tool.definition_tokens).sum();
        let mut agents = Vec::new();
        let usages = self.usage(server, selection)?;
        let each =
            SAMPLES_IN_ALL.div_ceil(usages.values().map(|usage| usage.tools.len()).sum::<usize>().max(1));
        for ((agent, client), usage) in usages {
            let mut used = Vec::new();
            for (name, results) in usage.tools {
                let (calls, result_tokens) = (results.calls, self.estimate(&results, each)?);
                let total = tools.entry(name.clone()).or_default();
                total.calls += calls;
                total.result_tokens += result_tokens;
                used.push(ToolShare { name, calls, result_tokens });
            }
            let contexts = usage.contexts.len() as u64;
            let names = [("agent", &agent), ("client", &client)];
            agents.push(AgentCost {
                query: names.map(|(key, name)| filter::term_or_unknown(key, name.as_deref())).join(" "),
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
            let (of_server, of_tool) = (filter::term("server", server), filter::term("tool", &name));
            let query = format!("{of_server} {of_tool} {} -status:cancelled", not_own());
            Ok(ToolCost { last_used: self.last_used(server, &name, project)?, query, name, ..tool })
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

    /// The version that any client last got, be it the workbench.
    pub(super) fn latest(
        &self,
        server: &str,
        project: Option<&str>,
        part: Part,
    ) -> Result<Option<i64>, Error> {
        let clause = of_server(Some(server), project);
        let sql = format!("SELECT id, part FROM definitions WHERE {} ORDER BY last_seen DESC", clause.sql());
        let versions: Vec<(i64, Word<Part>)> =
            columns::all(&self.db, &sql, clause.params(), |row| row.try_into())?;
        Ok(versions.into_iter().find(|(_, found)| found.0 == part).map(|(id, _)| id))
    }

    pub(super) fn last_used(
        &self,
        server: &str,
        tool: &str,
        project: Option<&str>,
    ) -> Result<Option<DateTime<Utc>>, Error> {
        let clause = uses(of_server(Some(server), project)).and_named("tool", tool);
        let sql =
            format!("SELECT started_at FROM calls WHERE {} ORDER BY started_at DESC LIMIT 1", clause.sql());
        Ok(columns::all(&self.db, &sql, clause.params(), |row| row.get(0))?.pop().map(time))
    }

    fn usage(&self, server: &str, selection: &Selection) -> Result<BTreeMap<Caller, Usage>, Error> {
        let clause = uses(selection.matching()).and("server = ?", server.to_owned());
        let sql = format!(
            "SELECT id, agent, client, tool, coalesce(result_bytes, 0), concat(coalesce(session_id, connection_id), '/', agent_id)
             FROM calls WHERE tool IS NOT NULL AND {}",
            clause.sql()
        );
        let mut query = self.db.prepare(&sql)?;
        let mut rows = query.query(clause.params())?;
        let mut usages = BTreeMap::<Caller, Usage>::new();
        while let Some(row) = rows.next()? {
            let (id, agent, client, tool, bytes, context): (i64, _, _, _, i64, _) = row.try_into()?;
            let usage = usages.entry((agent, client)).or_default();
            usage.contexts.insert(context);
            usage.tools.entry(tool).or_default().add(id, bytes as u64);
        }
        Ok(usages)
    }

    pub(super) fn estimate(&self, results: &Results, samples: usize) -> Result<u64, Error> {
        let (mut counted, mut bytes) = (0, 0);
        for (_, call, size) in results.sample.iter().rev().take(samples) {
            let Some(answer) = exchange::answer(&self.db, *call)? else { continue };
            // A cut result does not parse.
            counted += Object::parse(&answer.text)
                .map_or_else(|| tokens::count(&answer.text), |answer| tokens::of_result(&answer));
            bytes += size;
        }
        Ok((counted as f64 * results.bytes as f64 / bytes.max(1) as f64).round() as u64)
    }
}

impl Results {
    pub(super) fn add(&mut self, call: i64, bytes: u64) {
        self.calls += 1;
        self.bytes += bytes;
        // Spreads ids evenly, and the same way each time, so that the estimate does not flicker.
        let draw = ((call as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 44) + 1;
        self.sample.insert(((bytes << 20) / draw, call, bytes));
        if self.sample.len() > SAMPLE {
            self.sample.pop_first();
        }
    }
}

/// Narrows to the calls that are an agent's use of a tool. One that the user refused or stopped is none.
pub(super) fn uses(calls: Where) -> Where {
    own::left_out(calls).and("status != ?", "cancelled".to_owned())
}

pub(super) fn named_tools(list: &str) -> Vec<(String, Object<'_>)> {
    let tools = Json::parse(list).map(Json::items).unwrap_or_default().into_iter().map(Json::object);
    tools.filter_map(|tool| Some((tool.string("name")?.into_owned(), tool))).collect()
}
