//! From a condition to a lesson: its filter is tried on every call, and the sentence gives what that finds.

use std::cell::OnceCell;

use chrono::Utc;
use scry_db::{Db, Error, fault};
use scry_filter::{Field, Filter, Value};
use scry_wire::{Status, json::Object};

use super::{
    Decided, Lesson, LessonContrast, LessonState, Rule, chance::Tally, condition::Condition, expiry,
};
use crate::{
    earlier::Earlier,
    history::{self, History, ToolCall},
    playbook::{
        echo, untrusted,
        wording::{count, number},
    },
};

pub struct Server<'a> {
    pub db: &'a Db,
    pub history: &'a History,
    pub earlier: &'a Earlier,
    pub project: Option<&'a str>,
    pub tools: Vec<Tool<'a>>,
}

pub struct Tool<'a> {
    /// Oldest first.
    pub calls: Vec<&'a ToolCall>,
    /// Of those that worked or were refused.
    pub tally: Tally,
    arguments: OnceCell<Vec<Option<String>>>,
}

/// The others say nothing about what was sent.
fn is_judged(call: &ToolCall) -> bool {
    call.status == Status::Ok || call.is_refused()
}

fn tally<'a>(calls: impl IntoIterator<Item = &'a &'a ToolCall>) -> Tally {
    calls.into_iter().filter(|call| is_judged(call)).map(|call| (call.session, call.is_refused())).collect()
}

impl<'a> Tool<'a> {
    pub fn new(calls: Vec<&'a ToolCall>) -> Self {
        Self { tally: tally(&calls), calls, arguments: OnceCell::new() }
    }

    fn with_arguments(&self, db: &Db) -> Result<impl Iterator<Item = (&'a ToolCall, Option<&str>)>, Error> {
        if self.arguments.get().is_none() {
            let read =
                self.calls.iter().map(|call| history::arguments(db, call.id)).collect::<Result<_, _>>()?;
            self.arguments.get_or_init(|| read);
        }
        Ok(self.calls.iter().copied().zip(self.arguments.get().into_iter().flatten().map(Option::as_deref)))
    }

    /// The calls to learn from.
    pub fn parsed(&self, db: &Db) -> Result<Vec<(&'a ToolCall, Object<'_>)>, Error> {
        let judged = self.with_arguments(db)?.filter(|(call, _)| is_judged(call));
        Ok(judged.filter_map(|(call, arguments)| Some((call, Object::parse(arguments?)?))).collect())
    }
}

impl<'a> Server<'a> {
    /// The calls of the rule's tools that `terms` pick, oldest first.
    fn picked(&self, rule: &Rule, terms: &str) -> Result<Option<Vec<&'a ToolCall>>, Error> {
        let Ok(filter) = Filter::parse(terms, &Utc::now()) else { return Ok(None) };
        let mut picked = Vec::new();
        for tool in
            self.tools.iter().filter(|it| rule.tool.as_ref().is_none_or(|name| *name == it.calls[0].tool))
        {
            for (call, arguments) in tool.with_arguments(self.db)? {
                let earlier = match rule.condition {
                    Condition::Before(_) => Vec::from_iter(self.earlier.succeeded(call)),
                    Condition::During(_) => Vec::from_iter(self.earlier.running(call)),
                    _ => Vec::new(),
                };
                let value = |field| match field {
                    Field::Arguments => arguments.map(Value::Text),
                    Field::Succeeded | Field::Running => Some(Value::Texts(&earlier)),
                    _ => None,
                };
                picked.extend((filter.matches(value) == Some(true)).then_some(call));
            }
        }
        picked.sort_by_key(|call| (call.started_at, call.id));
        Ok(Some(picked))
    }

    /// `None` if the calls do not bear the rule out, unless the user has decided on it.
    pub fn lesson(&self, rule: Rule, decided: Option<&Decided>) -> Result<Option<Lesson>, Error> {
        let (when, terms) = (rule.when(), rule.condition.terms(&rule.server));
        let Some(picked) = self.picked(&rule, &terms.join(" "))? else { return Ok(None) };
        let met = Vec::from_iter(picked.iter().copied().filter(|call| is_judged(call)));
        let failures = Vec::from_iter(met.iter().copied().filter(|call| call.is_refused()));
        let counted = tally(&met);
        if decided.is_none() && !counted.mostly_fails() {
            return Ok(None);
        }
        let mut record = match (failures.last(), decided) {
            (Some(last), decided)
                if decided.is_none_or(|it| it.failed_at <= last.started_at.timestamp_micros()) =>
            {
                Decided {
                    id: decided.map_or_else(|| rule.id(), |decided| decided.id.clone()),
                    state: decided.map_or(LessonState::Proposed, |decided| decided.state),
                    text: decided.and_then(|decided| decided.text.clone()),
                    rule: rule.clone(),
                    project: self.db.query_row(
                        "SELECT project FROM calls WHERE id = ?",
                        [last.id],
                        |row| row.get(0),
                    )?,
                    failed_at: last.started_at.timestamp_micros(),
                    failed_tool: last.tool.clone(),
                }
            }
            (_, Some(decided)) => Decided { rule: rule.clone(), ..decided.clone() },
            (_, None) => return Ok(None),
        };
        let listed = (&*rule.server, &*record.failed_tool, self.project.or(record.project.as_deref()));
        let expired = match expiry::by_masking(&rule.condition).or_else(|| expiry::by_later_calls(&met)) {
            None => expiry::by_definition(self.db, listed, &rule.condition, record.failed_at)?,
            why => why,
        };
        let learned_text = sentence(&rule, failures.len(), met.len());
        let left_out = if met.len() < picked.len() {
            format!(
                " status:ok,tool_error,rpc_error -fault:{},{},{}",
                fault::TIMED_OUT,
                fault::CRASH,
                fault::OUTAGE
            )
        } else {
            String::new()
        };
        Ok(Some(Lesson {
            id: record.id.clone(),
            kind: rule.condition.kind(),
            text: record.text.clone().unwrap_or_else(|| learned_text.clone()),
            learned_text,
            server_text: echo::of_most(self.db, &self.history.calls, &failures)?,
            state: record.state,
            expired,
            calls: met.len() as u32,
            failed: failures.len() as u32,
            sessions: counted.failing_sessions() as u32,
            query: format!("{when}{left_out}"),
            when,
            contrast: self.contrast(&rule, &terms)?,
            rule: rule.draft(record.text.as_deref()),
            quotes_values: !record.rule.condition.values().is_empty(),
            met: met.iter().map(|call| call.id).collect(),
            failures: failures.iter().map(|call| call.id).collect(),
            server: rule.server,
            tool: rule.tool,
            record,
        }))
    }

    /// A filter cannot negate several terms at once, so this turns the last of them. Where that would not do, it
    /// takes all successes, of which few meet the condition.
    fn contrast(&self, rule: &Rule, terms: &[String]) -> Result<LessonContrast, Error> {
        let turned = |term: &String| term.strip_prefix('-').map_or_else(|| format!("-{term}"), str::to_owned);
        let terms = match &rule.condition {
            Condition::NoneOf(..) | Condition::MadeUp(..) => terms[..1].to_vec(),
            Condition::Both { set: true, .. } | Condition::Always => Vec::new(),
            _ => Vec::from_iter(terms.last().map(turned)),
        };
        let kept = self.picked(rule, &terms.join(" "))?.unwrap_or_default();
        Ok(LessonContrast {
            calls: kept.iter().filter(|call| call.status == Status::Ok).count() as u32,
            query: [vec![rule.subject()], terms, vec!["status:ok".to_owned()]].concat().join(" "),
        })
    }
}

fn sentence(rule: &Rule, failed: usize, calls: usize) -> String {
    let subject = rule.tool.as_deref().map_or("any tool of this server".to_owned(), untrusted::tool_named);
    let (action, which) = rule.condition.advice(rule.tool.as_deref());
    let advice = match rule.condition {
        Condition::Always => format!("Avoid {subject}"),
        _ => format!("With {subject}, {action}"),
    };
    if calls == 0 {
        return format!("{advice}.");
    }
    let these = format!("{} {which}", count(calls as u64, "call"));
    format!("{advice}: {} of {} failed.", number(failed as u64), these.trim_end())
}
