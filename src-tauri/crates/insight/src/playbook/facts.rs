//! From a tool's calls to the facts about it, which only the playbook's object has.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use scry_db::{Db, Error, functions::shape};
use scry_filter::term;
use scry_query::calls;
use scry_wire::{Status, json::Object};

use super::{
    ToolsOptions,
    context::{About, Fact, ToolFacts},
    echo, retries, untrusted,
};
use crate::history::{self, ToolCall};

const FAILURES: usize = 3;
const SEQUENCES: usize = 2;
const NAMED_ARGUMENTS: usize = 12;
const EXAMPLE_CHARS: usize = 160;
/// A tool is slow if a fifth of its calls take longer.
const SLOW_MS: u64 = 1000;
const HEAVY_TOKENS: u64 = 2000;

/// The calls that a playbook is made from.
pub(super) struct Traffic<'a> {
    pub db: &'a Db,
    pub options: &'a ToolsOptions,
    pub calls: &'a [ToolCall],
    /// The filter terms that find them.
    pub period: String,
}

/// One tool, with its calls, oldest first.
pub(super) struct Subject<'a> {
    pub server: &'a str,
    pub tool: &'a str,
    pub calls: Vec<&'a ToolCall>,
    /// The calls that came right after one of these.
    followers: Vec<&'a ToolCall>,
}

impl Subject<'_> {
    pub fn has_plain_name(&self) -> bool {
        is_plain(self.server, self.tool)
    }
}

fn is_plain(server: &str, tool: &str) -> bool {
    untrusted::label(server).and(untrusted::tool(tool)).is_some()
}

/// The items that have a key, grouped by it, the largest group first.
pub(super) fn groups<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    mut key: impl FnMut(&T) -> Option<K>,
) -> Vec<(K, Vec<T>)> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    for item in items {
        if let Some(key) = key(&item) {
            groups.entry(key).or_default().push(item);
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, items)| Reverse(items.len()));
    groups
}

fn tool_of(call: &ToolCall) -> (&str, &str) {
    (&call.server, &call.tool)
}

impl<'a> Traffic<'a> {
    /// The most used first.
    pub fn subjects(&self) -> Vec<Subject<'a>> {
        let calls = self.calls;
        let mut followers: HashMap<_, _> =
            groups(calls, |call| Some(calls[call.previous?].tool_number)).into_iter().collect();
        let subject = |(number, calls): (usize, Vec<&'a ToolCall>)| {
            let (server, tool) = tool_of(calls[0]);
            let followers = followers.remove(&number).unwrap_or_default();
            Subject { server, tool, calls, followers }
        };
        let mut subjects =
            Vec::from_iter(groups(calls, |call| Some(call.tool_number)).into_iter().map(subject));
        subjects.sort_by_key(|subject| (Reverse(subject.calls.len()), subject.server, subject.tool));
        subjects
    }

    pub fn query(&self, server: &str, tool: &str, more: &str) -> String {
        let terms = [&term("server", server), &term("tool", tool), more, &self.period];
        Vec::from_iter(terms.into_iter().filter(|term| !term.is_empty())).join(" ")
    }

    /// The counts alone, which read nothing more from the store.
    pub fn usage(&self, subject: &Subject) -> ToolFacts {
        let mut durations: Vec<_> = subject.calls.iter().filter_map(|call| call.duration_us).collect();
        durations.sort_unstable();
        ToolFacts {
            server: subject.server.to_owned(),
            tool: subject.tool.to_owned(),
            calls: subject.calls.len() as u32,
            failed: subject.calls.iter().filter(|call| call.status.is_error()).count() as u32,
            median_ms: durations.get(durations.len().saturating_sub(1) / 2).copied().map(millis),
            facts: Vec::new(),
        }
    }

    /// In the order in which they are written, and of each kind the most frequent first.
    pub fn facts(&self, subject: &Subject) -> Result<Vec<Fact>, Error> {
        let (include, mut facts) = (self.options.include, Vec::new());
        if include.shapes {
            facts.extend(self.shapes(subject)?);
        }
        if include.failures {
            facts.extend(self.failures(subject)?);
        }
        if include.costs {
            facts.extend(self.slow(subject).into_iter().chain(self.heavy(subject)));
        }
        if include.sequences {
            facts.extend(self.sequences(subject));
        }
        Ok(facts)
    }

    fn shapes(&self, subject: &Subject) -> Result<Vec<Fact>, Error> {
        let mut known = HashMap::new();
        let shapes = groups(&subject.calls, |call| {
            let types = (call.status == Status::Ok).then_some(&call.argument_types)?;
            Some(known.entry(types).or_insert_with(|| shape(types)).clone())
        });
        let describe = |(_, calls): (String, Vec<&&ToolCall>)| {
            let latest = calls[calls.len() - 1];
            let types = Object::parse(&latest.argument_types).unwrap_or_default();
            let named = types.members().filter_map(|(name, kind)| {
                Some((untrusted::argument(name)?.to_owned(), kind.string()?.into_owned()))
            });
            let arguments: BTreeMap<_, _> =
                BTreeMap::from_iter(named).into_iter().take(NAMED_ARGUMENTS).collect();
            let unnamed = (types.members().count() - arguments.len()) as u32;
            let wants_example = self.options.include.values && !arguments.is_empty();
            let example = if wants_example { history::arguments(self.db, latest.id)? } else { None };
            let example = example.map(|example| untrusted::cut(&example, EXAMPLE_CHARS));
            Ok(Fact::new(About::Shape { arguments, unnamed, example }, calls.len()))
        };
        shapes.into_iter().take(self.options.shapes_per_tool as usize).map(describe).collect()
    }

    fn failures(&self, subject: &Subject) -> Result<Vec<Fact>, Error> {
        let causes =
            groups(subject.calls.iter().copied(), |call| Some(call.cause.as_ref()?.to_ascii_lowercase()));
        let describe = |(_, calls): (String, Vec<&ToolCall>)| {
            let latest = calls::get(self.db, calls[calls.len() - 1].id)?;
            let timed_out = latest.timed_out();
            let server_text = if self.options.include.error_text {
                echo::of_cause(self.db, self.calls, &calls)?
            } else {
                None
            };
            let (compared, fixes) = retries::compare(self, &calls)?;
            let about = About::Failure {
                status: latest.status,
                timed_out,
                code: latest.error_type.and_then(|code| code.parse().ok()),
                server_text,
                compared,
                fixes,
            };
            Ok(Fact::new(about, calls.len()))
        };
        causes.into_iter().take(FAILURES).map(describe).collect()
    }

    fn slow(&self, subject: &Subject) -> Option<Fact> {
        let timed = subject.calls.iter().filter_map(|call| call.duration_us);
        let slow = timed.clone().filter(|micros| *micros > SLOW_MS as i64 * 1000).count();
        let about = About::Slow { over_ms: SLOW_MS, longest_ms: millis(timed.clone().max()?) };
        (slow * 5 >= timed.count()).then(|| Fact::new(about, slow))
    }

    fn heavy(&self, subject: &Subject) -> Option<Fact> {
        let results = subject.calls.iter().filter(|call| call.status == Status::Ok);
        let count = results.clone().count();
        let average = results.map(|call| call.result_tokens).sum::<u64>().checked_div(count as u64)?;
        let about = About::Heavy { average_tokens: (average + 50) / 100 * 100 };
        (average >= HEAVY_TOKENS).then(|| Fact::new(about, count))
    }

    /// A sequence is common if it was seen twice, and after a fifth of the tool's calls.
    fn sequences(&self, subject: &Subject) -> Vec<Fact> {
        let next = groups(subject.followers.iter().copied(), |call| Some(tool_of(call))).into_iter();
        next.filter(|(next, _)| *next != (subject.server, subject.tool))
            .filter(|((server, tool), _)| self.options.has_server(server) && is_plain(server, tool))
            .filter(|(_, calls)| calls.len() >= 2 && calls.len() * 5 >= subject.calls.len())
            .take(SEQUENCES)
            .map(|((server, tool), calls)| Fact {
                about: About::Sequence { next_server: server.to_owned(), next_tool: tool.to_owned() },
                calls: calls.len() as u32,
            })
            .collect()
    }
}

fn millis(micros: i64) -> u64 {
    (micros.max(0) as u64 + 500) / 1000
}
