//! Every condition that is tried on a group of calls, with the calls that meet it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Sample,
    columns::{ByText, Calls, Column},
    condition::{Condition, FORMATS, Form, MARKS, Measure, Path},
    limits,
};
use crate::{earlier::Earlier, playbook::untrusted};

pub const MAX_WORKING_VALUES: usize = 5;
const MAX_PAIRED: usize = 16;

/// Each family has an equal part of the allowance for chance, which its conditions share.
/// So the many values of an argument do not drown out the few ways in which it can be missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Shape,
    Order,
    Bounds,
    Value,
    Text,
}

pub struct Candidate {
    pub condition: Condition,
    pub family: Family,
    pub calls: Calls,
    /// How many conditions it was chosen from.
    pub tries: f64,
    /// The errors give its limit.
    pub is_stated: bool,
}

struct Finder<'a> {
    samples: &'a [Sample<'a>],
    all: Calls,
    found: Vec<Candidate>,
}

/// For the calls of one tool, the simplest first.
pub fn of(samples: &[Sample], earlier: &Earlier) -> Vec<Candidate> {
    let mut finder = Finder::new(samples);
    let mut root = Column { present: finder.all.clone(), ..Column::default() };
    for (at, sample) in samples.iter().enumerate() {
        root.add_members(at as u32, sample.arguments, 0);
    }
    finder.inside(&root, &[]);
    finder.pairs(&root);
    finder.order(earlier);
    finder.found.sort_by_key(|candidate| candidate.family);
    finder.found
}

/// For calls of several tools that all have this argument: its formats that fail in more than one of them.
pub fn across_tools(samples: &[Sample], argument: &str) -> Vec<Candidate> {
    let mut finder = Finder::new(samples);
    let mut column = Column { present: finder.all.clone(), ..Column::default() };
    for (at, sample) in samples.iter().enumerate() {
        column.add_formats(at as u32, &sample.arguments.string(argument).unwrap_or_default());
    }
    finder.forms(&column, &vec![argument.to_owned()], &finder.worked(&finder.all));
    finder.found.retain(|candidate| {
        let failures = candidate.calls.0.iter().map(|call| &samples[*call as usize]).filter(|it| it.failed);
        BTreeSet::from_iter(failures.map(|sample| sample.call.tool_number)).len() >= 2
    });
    finder.found
}

impl<'a> Finder<'a> {
    fn new(samples: &'a [Sample<'a>]) -> Self {
        Self { samples, all: Calls(Vec::from_iter(0..samples.len() as u32)), found: Vec::new() }
    }

    fn add(&mut self, family: Family, calls: Calls, condition: Condition) {
        if calls.0.len() < self.samples.len() && self.sessions(&calls) >= 2 {
            self.found.push(Candidate { condition, family, calls, tries: 1.0, is_stated: false });
        }
    }

    /// Counts no further than 2.
    fn sessions(&self, calls: &Calls) -> usize {
        let mut sessions = calls.0.iter().map(|call| self.samples[*call as usize].call.session);
        sessions.next().map_or(0, |first| 1 + usize::from(sessions.any(|other| other != first)))
    }

    fn worked(&self, calls: &Calls) -> Calls {
        calls.that(|call| !self.samples[call as usize].failed)
    }

    /// Whether these calls are most of the successes that have the argument.
    fn is_usual(&self, calls: &Calls, successes: &Calls) -> bool {
        calls.0.len() * 2 > successes.0.len() && {
            let worked = self.worked(calls);
            worked.0.len() * 2 > successes.0.len() && self.sessions(&worked) >= 2
        }
    }

    fn inside(&mut self, outer: &Column, outer_path: &[String]) {
        for (name, column) in &outer.inner {
            let path = [outer_path, std::slice::from_ref(name)].concat();
            let successes = self.worked(&column.present);
            self.add(Family::Shape, column.present.clone(), Condition::Present(path.clone()));
            self.add(Family::Shape, column.empty.clone(), Condition::Empty(path.clone()));
            if self.sessions(&successes) >= 2 {
                self.add(
                    Family::Shape,
                    outer.present.less(&column.present),
                    Condition::Missing(path.clone()),
                );
            }
            let works = column.types.iter().find(|(_, calls)| self.is_usual(calls, &successes));
            for (sent, calls) in column.types.iter().filter(|_| column.types.len() > 1) {
                let works = works.map(|(name, _)| name.to_string()).filter(|works| works != sent);
                self.add(
                    Family::Shape,
                    calls.clone(),
                    Condition::Type { path: path.clone(), sent: sent.to_string(), works },
                );
            }
            self.forms(column, &path, &successes);
            self.values(column, &path, &successes);
            self.limit(&column.numbers, &path, Measure::High);
            self.limit(&column.numbers, &path, Measure::Low);
            self.limit(&column.characters, &path, Measure::Characters);
            self.limit(&column.items, &path, Measure::Items);
            self.inside(column, &path);
        }
    }

    fn forms(&mut self, column: &Column, path: &Path, successes: &Calls) {
        let formats = FORMATS.iter().zip(&column.formats).map(|((it, ..), calls)| (Form::Format(*it), calls));
        let marks = MARKS.iter().zip(&column.marks).map(|((mark, _), calls)| (Form::Mark(*mark), calls));
        let mut forms = Vec::from_iter(formats.chain(marks));
        for (texts, form) in [
            (&column.starts, Form::Start as fn(String) -> Form),
            (&column.extensions, Form::End),
            (&column.first_words, Form::FirstWord),
        ] {
            forms.extend(
                self.recurring(texts).into_iter().map(|(text, calls)| (form(text.to_owned()), calls)),
            );
        }
        for (form, calls) in forms {
            let family = if matches!(form, Form::Format(_)) { Family::Shape } else { Family::Text };
            if !matches!(form, Form::Mark(' ' | ',')) && self.is_usual(calls, successes) {
                self.add(family, column.present.less(calls), Condition::Lacks(path.clone(), form.clone()));
            }
            self.add(family, calls.clone(), Condition::Has(path.clone(), form));
        }
    }

    /// The plain texts that several sessions sent, in order.
    fn recurring<'t>(&self, texts: &'t ByText) -> BTreeMap<&'t str, &'t Calls> {
        let recurring = texts.iter().filter(|(_, calls)| self.sessions(calls) >= 2);
        recurring.filter_map(|(text, calls)| Some((untrusted::value(text)?, calls))).collect()
    }

    fn values(&mut self, column: &Column, path: &Path, successes: &Calls) {
        let recurring = self.recurring(&column.values);
        let works = recurring.iter().find(|(_, calls)| self.is_usual(calls, successes)).map(|(it, _)| *it);
        for (value, calls) in &recurring {
            let works = works.filter(|works| works != value).map(str::to_owned);
            self.add(
                Family::Value,
                (*calls).clone(),
                Condition::Value { path: path.clone(), value: value.to_string(), works },
            );
        }

        let has_worked = |calls: &Calls| calls.0.iter().any(|call| !self.samples[*call as usize].failed);
        let working =
            column.values.iter().filter(|(_, calls)| has_worked(calls)).take(MAX_WORKING_VALUES + 1);
        let working: BTreeMap<_, _> = working.map(|(text, calls)| (text.as_str(), calls)).collect();
        let is_listed = |call: &u32| working.values().any(|calls| calls.has(*call));
        // A list would not say that the numbers between them work too.
        let is_range = !column.numbers.is_empty() && working.len() > 1;
        if working.len() > MAX_WORKING_VALUES
            || is_range
            || working.keys().any(|value| untrusted::value(value).is_none())
            || !successes.0.iter().all(is_listed)
        {
            return;
        }
        // Where each call has a value of its own, every failure has "another value". So a value counts as known only
        // for a session if it has worked in another.
        let known = Vec::from_iter(working.values().filter(|calls| self.sessions(&self.worked(calls)) >= 2));
        if !known.is_empty() {
            let others = column.present.that(|call| !known.iter().any(|calls| calls.has(call)));
            let values = working.keys().map(|value| value.to_string()).collect();
            let condition =
                if known.len() * 2 > working.len() { Condition::NoneOf } else { Condition::MadeUp };
            self.add(Family::Value, others, condition(path.clone(), values));
        }
    }

    fn limit(&mut self, measured: &[(f64, u32)], path: &Path, measure: Measure) {
        let Some(cut) = limits::cut(self.samples, measured, measure) else { return };
        let before = self.found.len();
        // A few values also differ in length, and say more.
        let family =
            if measure == Measure::Characters && !cut.refused { Family::Text } else { Family::Bounds };
        let condition =
            Condition::Beyond { path: path.clone(), measure, limit: cut.limit, refused: cut.refused };
        self.add(family, cut.calls, condition);
        for added in &mut self.found[before..] {
            (added.tries, added.is_stated) = (cut.tries, cut.is_stated);
        }
    }

    fn pairs(&mut self, root: &Column) {
        let with_set = root.inner.iter().map(|(name, it)| (name, &it.present, it.present.less(&it.unset)));
        let optional = with_set.filter(|(.., set)| set.0.len() < self.samples.len() && set.0.len() >= 2);
        let optional = Vec::from_iter(optional.take(MAX_PAIRED));
        for (at, (one, one_present, one_set)) in optional.iter().enumerate() {
            for (other, other_present, other_set) in &optional[at + 1..] {
                for (set, calls) in [(false, one_present.and(other_present)), (true, one_set.and(other_set))]
                {
                    let (one, other) = (vec![one.to_string()], vec![other.to_string()]);
                    self.add(Family::Bounds, calls, Condition::Both { one, other, set });
                }
            }
        }
    }

    fn order(&mut self, earlier: &Earlier) {
        let Some(own) = self.samples.first().map(|sample| sample.call) else { return };
        let tool_of = |name| untrusted::tool(str::strip_prefix(name, &own.server)?.strip_prefix('/')?);
        let (mut after, mut during) = (BTreeMap::<&str, Calls>::new(), BTreeMap::<&str, Calls>::new());
        for (at, sample) in self.samples.iter().enumerate() {
            // In a session where everything fails, so does the call that comes first, and that is not the agent's doing.
            let called = earlier.succeeded(sample.call).chain(earlier.failed(sample.call));
            called.for_each(|name| after.entry(name).or_default().add(at as u32));
            earlier.running(sample.call).for_each(|name| during.entry(name).or_default().add(at as u32));
        }
        let successes = self.worked(&self.all);
        for (tool, calls) in after.iter().filter_map(|(name, calls)| Some((tool_of(*name)?, calls))) {
            if tool != own.tool && self.is_usual(calls, &successes) {
                self.add(Family::Order, self.all.less(calls), Condition::Before(tool.to_owned()));
            }
        }
        let mut any = BTreeSet::new();
        for (tool, calls) in during.iter().filter_map(|(name, calls)| Some((tool_of(*name)?, calls))) {
            any.extend(&calls.0);
            self.add(Family::Order, calls.clone(), Condition::During(Some(tool.to_owned())));
        }
        // Only an unquoted name takes a wildcard.
        if untrusted::tool(&own.server).is_some() {
            self.add(Family::Order, Calls(any.into_iter().collect()), Condition::During(None));
        }
    }
}
