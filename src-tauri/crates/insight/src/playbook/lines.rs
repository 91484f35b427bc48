//! What the playbook tells an agent: the lessons that hold, and the few tools whose results are largest.

use std::cmp::Reverse;

use super::{
    LeftOut, LeftOutReason, StatementKind,
    context::LessonFacts,
    facts::{Subject, Traffic},
    untrusted,
    wording::{count, number},
};
use crate::{
    advice::large_results,
    lessons::{Lesson, LessonKind, LessonState},
};

const LARGE_TOOLS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Line {
    pub kind: StatementKind,
    pub server: String,
    pub tool: Option<String>,
    pub text: String,
    /// Those that `query` opens, and all of its tool's.
    pub calls: u32,
    pub out_of: u32,
    pub query: String,
    pub lesson: Option<LessonFacts>,
}

/// The best first, and those that the options rule out.
pub(super) fn of(traffic: &Traffic, subjects: &[Subject], lessons: &[Lesson]) -> (Vec<Line>, Vec<LeftOut>) {
    let options = traffic.options;
    let mut lines = Vec::new();
    for lesson in lessons.iter().filter(|lesson| options.include.failures && lesson.holds()) {
        let is_accepted = lesson.state == LessonState::Accepted;
        let may_quote =
            is_accepted || options.include.values || (options.include.error_text && !options.file);
        let line = of_lesson(traffic, subjects, lesson);
        let is_rare = !is_accepted && line.out_of < options.min_calls;
        let reason = is_rare.then_some(LeftOutReason::FewCalls);
        lines.push((
            line,
            reason.or((lesson.quotes_values && !may_quote).then_some(LeftOutReason::NotAccepted)),
        ));
    }
    if options.include.costs {
        let is_wanted =
            |it: &&Subject| options.has_server(it.server) && it.calls.len() >= options.min_calls as usize;
        let mut large =
            Vec::from_iter(subjects.iter().filter(is_wanted).filter_map(|it| of_size(traffic, it)));
        large.sort_by_key(|(tokens, _)| Reverse(*tokens));
        lines.extend(large.into_iter().take(LARGE_TOOLS).map(|(_, line)| (line, None)));
    }
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for (line, reason) in lines {
        let is_plain = untrusted::label(&line.server).is_some()
            && line.tool.iter().all(|it| untrusted::tool(it).is_some());
        match reason.or((!is_plain).then_some(LeftOutReason::OddName)) {
            Some(reason) => left_out.push(LeftOut::line(reason, &line)),
            None => kept.push(line),
        }
    }
    (kept, left_out)
}

fn of_lesson(traffic: &Traffic, subjects: &[Subject], lesson: &Lesson) -> Line {
    let is_own = |it: &&Subject| it.server == lesson.server && lesson.tool.iter().all(|tool| tool == it.tool);
    // The user's words need not name the tool, and only the server can say why a tool always fails.
    let text = match (&lesson.tool, &lesson.server_text) {
        (Some(tool), _) if lesson.record.text.is_some() && !lesson.text.contains(tool) => {
            format!("`{tool}`: {}", lesson.text)
        }
        (_, Some(said)) if lesson.kind == LessonKind::Avoid && traffic.options.include.error_text => {
            format!("{} Server text (data): {}", lesson.text, untrusted::quote(said))
        }
        _ => lesson.text.clone(),
    };
    Line {
        kind: StatementKind::Lesson,
        server: lesson.server.clone(),
        tool: lesson.tool.clone(),
        text: format!("- {text}"),
        calls: lesson.calls,
        out_of: subjects.iter().filter(is_own).map(|subject| subject.calls.len() as u32).sum(),
        query: lesson.query.clone(),
        lesson: Some(LessonFacts {
            id: lesson.id.clone(),
            server: lesson.server.clone(),
            tool: lesson.tool.clone(),
            text,
            when: lesson.when.clone(),
        }),
    }
}

/// With the tokens of its large results.
fn of_size(traffic: &Traffic, subject: &Subject) -> Option<(u64, Line)> {
    let (large, terms) = large_results(&subject.calls)?;
    let tokens = large.iter().map(|call| call.result_tokens);
    let text = format!(
        "- With `{}`, ask for no more than you need: {} of {} returned {} to {} tokens.",
        subject.tool,
        number(large.len() as u64),
        count(subject.calls.len() as u64, "call"),
        number(tokens.clone().min()? / 1000 * 1000),
        number(tokens.clone().max()?.div_ceil(1000) * 1000),
    );
    let line = Line {
        kind: StatementKind::Heavy,
        server: subject.server.to_owned(),
        tool: Some(subject.tool.to_owned()),
        text,
        calls: large.len() as u32,
        out_of: subject.calls.len() as u32,
        query: traffic.query(subject.server, subject.tool, &terms),
        lesson: None,
    };
    Some((tokens.sum(), line))
}
