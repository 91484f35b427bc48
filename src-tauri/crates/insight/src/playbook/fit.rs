//! Choosing what the token budget allows: much about the most used tools, and the counts of the others.

use std::collections::{BTreeSet, HashSet};

use scry_checks::tokens;
use scry_db::Error;

use super::{
    LeftOut, LeftOutReason, StatementKind, ToolsContext,
    context::{Fact, ToolFacts},
    facts::{Subject, Traffic},
    wording,
};

/// A tool by its rank, or one of its facts.
type Item = (usize, Option<usize>);

/// An item's turn is its tool's rank times this. A tool's own counts have the weight [`USAGE`].
fn weight(fact: &Fact, earlier: &[Fact]) -> usize {
    let first = match fact.about.kind() {
        StatementKind::Failure => 3,
        StatementKind::Shape | StatementKind::Slow | StatementKind::Heavy => 4,
        _ => 6,
    };
    first * (1 + 2 * earlier.iter().filter(|other| other.about.kind() == fact.about.kind()).count())
}
const USAGE: usize = 2;

/// Puts into `context` what fits of `subjects`, and returns the rest.
pub(super) fn fill(
    context: &mut ToolsContext,
    traffic: &Traffic,
    subjects: &[&Subject],
) -> Result<Vec<LeftOut>, Error> {
    let budget = u64::from(traffic.options.budget);
    let mut tools: Vec<_> = subjects.iter().map(|subject| traffic.usage(subject)).collect();
    let mut waiting: BTreeSet<(usize, Item)> =
        (0..tools.len()).map(|rank| ((rank + 1) * USAGE, (rank, None))).collect();
    let (mut taken, mut headed) = (Vec::<Item>::new(), HashSet::new());
    let mut spent = tokens::count(&wording::intro(context).join("\n"));
    let mut full = false;
    while let Some((_, (rank, fact))) = waiting.pop_first() {
        let (subject, tool) = (subjects[rank], &mut tools[rank]);
        let text = match fact {
            Some(fact) => format!("{}\n", wording::fact(tool, &tool.facts[fact])),
            None if headed.contains(subject.server) => wording::usage(tool).join("\n") + "\n\n",
            None => format!("{}\n\n{}\n\n", wording::server(subject.server), wording::usage(tool).join("\n")),
        };
        let cost = tokens::count(&text);
        // A tool never stands in for one that is used more.
        if spent + cost > budget || (full && fact.is_none()) {
            full |= fact.is_none();
            continue;
        }
        spent += cost;
        taken.push((rank, fact));
        if fact.is_none() {
            headed.insert(subject.server);
            tool.facts = traffic.facts(subject)?;
            let turn = |at: usize| (rank + 1) * weight(&tool.facts[at], &tool.facts[..at]);
            waiting.extend((0..tool.facts.len()).map(|at| (turn(at), (rank, Some(at)))));
        }
    }

    // The whole is not quite the sum of its lines, and ends by saying what was left out.
    let beyond_limits = context.tools_left_out;
    loop {
        let left_out = keep(context, &tools, subjects, &taken.iter().copied().collect());
        context.facts_left_out = left_out.iter().filter(|item| item.statement.is_some()).count() as u32;
        context.tools_left_out = beyond_limits + left_out.len() as u32 - context.facts_left_out;
        if tokens::count(&wording::markdown(context)) <= budget || taken.pop().is_none() {
            return Ok(left_out);
        }
    }
}

fn keep(
    context: &mut ToolsContext,
    tools: &[ToolFacts],
    subjects: &[&Subject],
    taken: &HashSet<Item>,
) -> Vec<LeftOut> {
    let mut left_out = Vec::new();
    context.tools.clear();
    for (rank, tool) in tools.iter().enumerate() {
        if !taken.contains(&(rank, None)) {
            left_out.push(LeftOut::tool(LeftOutReason::Budget, subjects[rank]));
            continue;
        }
        let mut kept = ToolFacts { facts: Vec::new(), ..tool.clone() };
        for (at, fact) in tool.facts.iter().enumerate() {
            if taken.contains(&(rank, Some(at))) {
                kept.facts.push(fact.clone());
            } else {
                left_out.push(LeftOut::fact(tool, fact));
            }
        }
        context.tools.push(kept);
    }
    left_out
}
