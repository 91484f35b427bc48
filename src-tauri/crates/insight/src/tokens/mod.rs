//! Which tools' results take the most tokens, across servers, with what models [read again](rereads).

mod rereads;

use std::{cmp::Reverse, collections::BTreeMap};

use rereads::Readings;
use scry_db::{Db, Error, columns, not_own};
use scry_filter::{Condition, Field, term};
use scry_query::{Selection, groups::Groups, scan::Scan};
use serde::Serialize;

/// The field names here are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct TokenRanking {
    #[serde(flatten)]
    pub totals: TokenTotals,
    /// The costliest first, by both kinds of tokens, as are the tools.
    pub servers: Vec<ServerTokens>,
    pub tools: Vec<ToolTokens>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ServerTokens {
    pub server: String,
    #[serde(flatten)]
    pub totals: TokenTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolTokens {
    pub server: String,
    /// Or the method, for resources and prompts.
    pub tool: String,
    pub median_tokens: u64,
    pub max_tokens: u64,
    pub largest_call: i64,
    #[serde(flatten)]
    pub totals: TokenTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TokenTotals {
    /// Those whose result reached a model.
    pub calls: u32,
    /// Each result once.
    pub result_tokens: u64,
    /// Each result for every later request to the model that held it.
    pub reread_tokens: u64,
    pub basis: TokenBasis,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TokenBasis {
    /// Of a result's size in tokens, and so of the median and the maximum.
    pub result_tokens: Basis,
    /// Of how often results were read again.
    pub rereads: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Measured,
    Estimated,
    Mixed,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    calls: u32,
    /// The calls whose re-reads a transcript shows.
    measured: u32,
    result: u64,
    reread: u64,
}

/// Scry's own calls are left out.
pub fn ranking(db: &Db, selection: &Selection) -> Result<TokenRanking, Error> {
    let _snapshot = columns::snapshot(db)?;
    let (legend, scan) = Scan::new(db, &with_results(selection))?.with_details().labelled()?;
    let tools = Groups::new(&legend.subjects, |it| (&it.server, it.name(), it.tool.is_some()));
    let contexts = Groups::new(&legend.contexts, |context| context);
    let (mut calls, mut is_used) = (vec![Vec::new(); tools.keys.len()], vec![false; contexts.keys.len()]);
    scan.for_each(|call| {
        let context = contexts.of[call.context];
        is_used[context] = true;
        calls[tools.of[call.subject]].push((call.tokens as u64, call.id, call.at, context));
    })?;
    let wanted = contexts.keys.iter().zip(is_used).map(|(context, is_used)| is_used.then_some(*context));
    let readings = Readings::of_each(db, &Vec::from_iter(wanted))?;

    let (mut all, mut servers, mut ranked) = (Sums::default(), BTreeMap::<_, Sums>::new(), Vec::new());
    for ((server, name, is_tool), mut calls) in tools.keys.into_iter().zip(calls) {
        let Some(&(max_tokens, largest_call, ..)) = calls.iter().max() else { continue };
        let mut sums = Sums::default();
        for &(result, _, at, context) in &calls {
            let Readings { is_measured, .. } = readings[context];
            let reread = result.saturating_mul(readings[context].after_first(at));
            sums.add(Sums { calls: 1, measured: is_measured.into(), result, reread });
        }
        all.add(sums);
        servers.entry(server).or_default().add(sums);
        let middle = (calls.len() - 1) / 2;
        let terms =
            format!("{} {}", term("server", server), term(if is_tool { "tool" } else { "method" }, name));
        ranked.push(ToolTokens {
            server: server.clone(),
            tool: name.to_owned(),
            median_tokens: calls.select_nth_unstable(middle).1.0,
            max_tokens,
            largest_call,
            totals: sums.totals(&terms),
        });
    }
    let of_server = |(server, sums): (&String, Sums)| ServerTokens {
        server: server.clone(),
        totals: sums.totals(&term("server", server)),
    };
    let mut servers = Vec::from_iter(servers.into_iter().map(of_server));
    servers.sort_by_key(|server| Reverse(server.totals.in_all()));
    ranked.sort_by_cached_key(|tool| (Reverse(tool.totals.in_all()), tool.totals.query.clone()));
    Ok(TokenRanking { totals: all.totals(""), servers, tools: ranked })
}

fn with_results(selection: &Selection) -> Selection {
    selection.by_agents().with(Field::Tokens, Condition::Within(0..=i64::MAX))
}

impl TokenTotals {
    pub fn in_all(&self) -> u64 {
        self.result_tokens.saturating_add(self.reread_tokens)
    }
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.measured += other.measured;
        self.result = self.result.saturating_add(other.result);
        self.reread = self.reread.saturating_add(other.reread);
    }

    fn totals(self, terms: &str) -> TokenTotals {
        let rereads = match self.measured {
            0 => Basis::Estimated,
            measured if measured == self.calls => Basis::Measured,
            _ => Basis::Mixed,
        };
        TokenTotals {
            calls: self.calls,
            result_tokens: self.result,
            reread_tokens: self.reread,
            basis: TokenBasis { result_tokens: Basis::Estimated, rereads },
            query: format!("{terms} tokens>=0 {}", not_own()).trim_start().to_owned(),
        }
    }
}
