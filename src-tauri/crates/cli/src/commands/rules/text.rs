//! Rules and their previews, for people.

use std::io;

use scry_api::{
    compare::Trend,
    rules::{Action, AddedRule, ListedRule, Rule, RuleDraft, RuleEffect, RulePreview},
};

use crate::{commands::advise::calls_command, terminal, units};

const INDENT: &str = "    ";

pub fn rule(listed: &ListedRule) -> io::Result<()> {
    let ListedRule { rule, summary, ended, effect, problems, remarks } = listed;
    terminal::say(format_args!("{:2}. {summary}{}", rule.id, end(rule, *ended)))?;
    rule.action.text().map_or(Ok(()), quoted)?;
    let lines = effect.iter().flat_map(effect_lines).chain(problems.iter().chain(remarks).cloned());
    Vec::from_iter(lines).iter().try_for_each(|line| indented(line))?;
    terminal::say("")
}

fn effect_lines(effect: &RuleEffect) -> Vec<String> {
    let mut lines = vec![effect.summary.clone()];
    let figures = [
        (effect.tokens_kept_out, "kept out"),
        (effect.tokens_read_back, "read back"),
        (effect.tokens_added, "added by Scry"),
    ];
    let figures = figures.iter().filter(|(tokens, _)| *tokens > 0);
    let figures = Vec::from_iter(figures.map(|(tokens, what)| format!("{} {what}", units::tokens(*tokens))));
    if !figures.is_empty() {
        lines.push(format!("Tokens, estimated: {}.", figures.join(", ")));
    }
    if let Some(failures) = effect.failures.as_ref().filter(|_| effect.calls > 0) {
        let (before, after) = (units::count(failures.before.calls.into(), "call"), failures.after.calls);
        lines.push(match failures.rate.before.zip(failures.rate.after) {
            Some((was, is)) if failures.rate.verdict != Trend::NotEnoughCalls => {
                format!("Failures: {was:.1}% of {before} before, {is:.1}% of {after} since.")
            }
            _ => format!("Failures: not enough calls to compare, with {before} before and {after} since."),
        });
    }
    lines.extend((effect.calls > 0).then(|| calls_command(&effect.query)));
    lines
}

pub fn preview(preview: &RulePreview) -> io::Result<()> {
    let lasts = preview.draft.to_rule(chrono::Utc::now());
    terminal::say(format_args!("{}{}", preview.summary, end(&lasts, false)))?;
    for text in &preview.texts {
        indented(&format!("{}:", text.place))?;
        for line in text.before.lines() {
            terminal::say(format_args!("{INDENT}| {line}"))?;
        }
        quoted(if text.before.is_empty() {
            &text.added
        } else {
            text.added.strip_prefix('\n').unwrap_or(&text.added)
        })?;
    }
    if let Some(past) = &preview.past {
        indented(&past.summary)?;
        if past.calls > 0 {
            indented(&calls_command(past.blocked_query.as_ref().unwrap_or(&past.query)))?;
        }
    }
    let existing = preview.existing.map(|id| format!("Rule {id} does this already."));
    preview.remarks.iter().chain(&existing).try_for_each(|remark| indented(remark))?;
    terminal::say("")
}

pub fn added(AddedRule { rule, summary, is_new }: &AddedRule) -> io::Result<()> {
    match is_new {
        true => terminal::say(format_args!("Added rule {}: {summary}{}", rule.id, end(rule, false))),
        false => terminal::say(format_args!("Rule {} does this already: {summary}", rule.id)),
    }?;
    rule.action.text().map_or(Ok(()), quoted)
}

/// Each line is marked, so that none can pass for Scry's own.
pub fn quoted(text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| terminal::say(format!("{INDENT}+ {line}").trim_end()))
}

/// What to type into a POSIX shell for this rule.
pub fn command(draft: &RuleDraft) -> String {
    let flag = |name: &str, value: &str| format!(" --{name}='{}'", value.replace('\'', r"'\''"));
    let name = draft.action.kind().word();
    let action = match &draft.action {
        Action::Hide => format!(" --{name}"),
        Action::Note { text } | Action::Hint { text } | Action::Fail { text } => flag(name, text),
        Action::Cap { tokens } => format!(" --{name} {tokens}"),
        Action::Delay { ms } => format!(" --{name} {ms}ms"),
        Action::KeepAlive { watch } => {
            format!(" --{name}")
                + &String::from_iter(watch.iter().map(|path| flag("watch", &path.to_string_lossy())))
        }
    };
    let chosen =
        [("server", Some(&draft.server)), ("tool", draft.tool.as_ref()), ("when", draft.when.as_ref())];
    let chosen = String::from_iter(chosen.into_iter().filter_map(|(name, value)| Some(flag(name, value?))));
    let lasts = draft.for_ms.map_or(String::new(), |ms| format!(" --for {}s", (ms + 999) / 1000));
    format!("scry rules add{chosen}{action}{lasts}")
}

fn end(rule: &Rule, ended: bool) -> String {
    let word = if ended { "ended at" } else { "until" };
    rule.until.map_or(String::new(), |until| format!(" ({word} {})", units::time(until)))
}

fn indented(line: &str) -> io::Result<()> {
    terminal::say(format_args!("{INDENT}{}", terminal::one_line(line)))
}
