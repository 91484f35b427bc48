//! Which calls a rule is for, judged from what one connection shows.

use std::{cell::OnceCell, time::Duration};

use scry_filter::{Clause, Condition, Field, Filter, Test, Value};
use scry_wire::Status;

use crate::{ActionKind, BadRule, Rule};

/// A rule's filter, in the halves that can be tried before and after the answer.
#[derive(Debug, Default)]
pub(crate) struct When {
    call: Filter,
    answer: Filter,
    /// Lowercase text that the call's messages must hold, or if negated must not.
    bodies: Vec<(bool, String)>,
    /// It asks that something has not happened, which only an editor that saw the start can tell.
    needs_start: bool,
    /// It asks only what is known of a tool in a list.
    pub is_about_tool: bool,
}

/// A call about to be sent. In a list only the tool and the client are known.
#[derive(Default)]
pub(crate) struct CallFacts<'a> {
    pub server: &'a str,
    pub tool: &'a str,
    pub client: Option<Value<'a>>,
    pub arguments: Option<&'a str>,
    pub previous: Option<Value<'a>>,
    pub succeeded: Option<&'a [&'a str]>,
    pub running: Option<&'a [&'a str]>,
    pub missed_start: bool,
}

pub(crate) struct AnswerFacts<'a> {
    pub status: Status,
    pub error_type: Option<&'a str>,
    pub duration: Duration,
    pub request: &'a str,
    pub answer: &'a str,
    pub tokens: OnceCell<u64>,
}

impl When {
    pub fn of(rule: &Rule) -> Result<Self, BadRule> {
        let mut when = Self { is_about_tool: true, ..Self::default() };
        let Some(text) = &rule.when else { return Ok(when) };
        let (terms, kind) = (Filter::terms(text, &rule.created_at)?, rule.action.kind());
        for (term, clause) in terms.into_iter().zip(Filter::parse(text, &rule.created_at)?.clauses) {
            when.add(clause, kind, &rule.server)
                .map_err(|reason| BadRule::Term { term: term.text, reason })?;
        }
        Ok(when)
    }

    fn add(&mut self, clause: Clause, kind: ActionKind, server: &str) -> Result<(), &'static str> {
        use Field::*;
        let is_about_tool = matches!(clause.test, Test::Field(Server | Tool | Method | Client, _));
        self.is_about_tool &= is_about_tool;
        match &clause.test {
            Test::Words(_) => return Err("words are looked up in the store. Use `body:` or `arg.NAME:`"),
            Test::Field(Server, _) if !clause.negated && !holds(&clause, server) => {
                return Err("it leaves out the rule's own server");
            }
            Test::Field(Server | Tool | Method | Client, _) => self.call.clauses.push(clause),
            _ if kind == ActionKind::Note => {
                return Err(
                    "a description is listed before any call, so a note can ask only for `tool:` and `client:`",
                );
            }
            Test::Field(Previous | Succeeded | Running, any_of)
                if !any_of.iter().all(|it| is_of(it, server)) =>
            {
                return Err("a relay sees only its own server's calls. Name one as `server/tool`");
            }
            Test::Field(field @ (Previous | Succeeded | Running | Arguments), _) => {
                self.needs_start |= clause.negated && *field == Succeeded;
                self.call.clauses.push(clause);
            }
            Test::Body(_) | Test::Field(Status | ErrorType | Duration | Size | Tokens, _)
                if !kind.acts_on_answers() =>
            {
                return Err("that is known only from the answer, and this rule acts before the call is sent");
            }
            Test::Body(text) => self.bodies.push((clause.negated, text.clone())),
            Test::Field(Status | ErrorType | Duration | Size | Tokens, _) => self.answer.clauses.push(clause),
            Test::Field(..) => {
                return Err(
                    "that is not known while a call is under way. Use `tool:`, `arg.NAME:`, `after:` or `client:`",
                );
            }
        }
        Ok(())
    }

    pub fn reads_request(&self) -> bool {
        !self.bodies.is_empty()
    }

    pub fn reads_history(&self) -> bool {
        let reads =
            |clause: &Clause| matches!(clause.test, Test::Field(Field::Succeeded | Field::Running, _));
        self.call.clauses.iter().any(reads)
    }

    /// `None` if it depends on what is not known.
    pub fn picks(&self, call: &CallFacts) -> Option<bool> {
        let verdict = self.call.matches(|field| match field {
            Field::Server => Some(Value::Text(call.server)),
            Field::Tool => Some(Value::Text(call.tool)),
            Field::Method => Some(Value::Text("tools/call")),
            Field::Client => call.client,
            Field::Arguments => call.arguments.map(Value::Text),
            Field::Previous => call.previous,
            Field::Succeeded => call.succeeded.map(Value::Texts),
            Field::Running => call.running.map(Value::Texts),
            _ => None,
        });
        verdict.filter(|picked| !(*picked && self.needs_start && call.missed_start))
    }

    pub fn picks_answer(&self, facts: &AnswerFacts) -> bool {
        let number = |number: u128| Some(Value::Number(number.try_into().unwrap_or(i64::MAX)));
        let tokens = || {
            scry_wire::describe::Answer::of(facts.answer).map_or(0, |it| scry_wire::tokens::of_answer(&it))
        };
        let verdict = self.answer.matches(|field| match field {
            Field::Status => Some(Value::Text(facts.status.word())),
            Field::ErrorType => Some(facts.error_type.map_or(Value::Missing, Value::Text)),
            Field::Duration => number(facts.duration.as_micros()),
            Field::Size => number(facts.answer.len() as u128),
            Field::Tokens => number((*facts.tokens.get_or_init(tokens)).into()),
            _ => None,
        });
        let has = |text: &str| {
            let messages = [facts.request, facts.answer].map(scry_wire::json::unescape);
            messages.iter().any(|message| message.to_lowercase().contains(text))
        };
        verdict == Some(true) && self.bodies.iter().all(|(negated, text)| has(text) != *negated)
    }
}

fn holds(clause: &Clause, value: &str) -> bool {
    Filter { clauses: vec![clause.clone()] }.matches(|_| Some(Value::Text(value))) == Some(true)
}

/// Whether a `server/tool` can be one of this server's.
fn is_of(condition: &Condition, server: &str) -> bool {
    let own = format!("{server}/").to_ascii_lowercase();
    match condition {
        Condition::Exactly(name) | Condition::Is(name) => name.to_ascii_lowercase().starts_with(&own),
        Condition::Wildcard(pattern) => {
            let start = pattern.split('*').next().unwrap_or_default().to_ascii_lowercase();
            start.starts_with(&own) || own.starts_with(&start)
        }
        _ => true,
    }
}
