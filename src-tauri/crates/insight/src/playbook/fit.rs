//! Choosing what the token budget allows: first the lines of the Markdown, then the details that only the object has.

use std::collections::BTreeSet;

use scry_checks::tokens;
use scry_db::Error;
use serde::Serialize;

use super::{
    LeftOut, LeftOutReason, ToolsContext,
    facts::{Subject, Traffic},
    lines::Line,
    wording,
};

/// Puts into `context` what fits of `lines`, which come best first, and returns the rest.
pub(super) fn lines(context: &mut ToolsContext, traffic: &Traffic, lines: Vec<Line>) -> Vec<LeftOut> {
    let (options, mut left_out) = (traffic.options, Vec::new());
    let (mut tools, mut servers) = (BTreeSet::new(), BTreeSet::new());
    let mut spent = tokens::count(&wording::intro(context).join("\n"));
    for line in lines {
        let tool = (line.server.clone(), line.tool.clone());
        let heading =
            if servers.contains(&line.server) { String::new() } else { wording::server(&line.server) };
        let cost = tokens::count(&format!("{heading}\n{}", line.text));
        if !tools.contains(&tool) && tools.len() == options.max_tools as usize {
            left_out.push(LeftOut::line(LeftOutReason::ToolLimit, &line));
        } else if spent + cost > options.budget.into() {
            left_out.push(LeftOut::line(LeftOutReason::Budget, &line));
        } else {
            spent += cost;
            servers.insert(line.server.clone());
            tools.insert(tool);
            context.lines.push(line);
        }
    }
    // The whole is not quite the sum of its lines, and ends by saying what was left out.
    loop {
        context.lines_left_out = left_out.len() as u32;
        if tokens::count(&wording::markdown(context)) <= options.budget.into() {
            break;
        }
        let Some(last) = context.lines.pop() else { break };
        left_out.push(LeftOut::line(LeftOutReason::Budget, &last));
    }
    context.lessons = context.lines.iter().filter_map(|line| line.lesson.clone()).collect();
    left_out
}

/// Adds the counts of the most used tools and then their facts, while the object keeps to the budget too: some
/// clients give a model the object in place of the text.
pub(super) fn details(
    context: &mut ToolsContext,
    traffic: &Traffic,
    subjects: &[&Subject],
) -> Result<(), Error> {
    let mut left = u64::from(traffic.options.budget).saturating_sub(cost(context));
    let mut pay = |cost: u64| left.checked_sub(cost).map(|rest| left = rest).is_some();
    context.tools =
        subjects.iter().map(|subject| traffic.usage(subject)).take_while(|it| pay(cost(it))).collect();
    context.tools_left_out += (subjects.len() - context.tools.len()) as u32;
    context.facts_left_out = context.lines_left_out;
    let mut is_full = false;
    for (tool, subject) in context.tools.iter_mut().zip(subjects) {
        for fact in traffic.facts(subject)? {
            is_full = is_full || !pay(cost(&fact));
            if is_full {
                context.facts_left_out += 1;
            } else {
                tool.facts.push(fact);
            }
        }
    }
    Ok(())
}

fn cost(part: &impl Serialize) -> u64 {
    tokens::count(&serde_json::to_string(part).expect("its keys are strings")) + 1
}
