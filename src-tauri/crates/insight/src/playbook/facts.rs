//! From a tool's calls to the facts about it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use scry_db::{Db, Error, functions::shape};
use scry_query::calls;
use scry_wire::{Status, json::Object};

use super::{
    ToolsOptions,
    context::{About, Fact, ToolFacts},
    echo::{self, Asked},
    retries, untrusted,
};
use crate::history::{self, ToolCall};

const FAILURES: usize = 3;
const SEQUENCES: usize = 2;
const NAMED_ARGUMENTS: usize = 12;
const ERROR_CHARS: usize = 140;
/// Of each kind of call that an error's text is compared with, this many of the latest are read.
const COMPARED: usize = 20;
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
    pub query: String,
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

/// A term for exactly `value`, or for its start if it is longer than a term may be.
fn term(key: &str, value: &str) -> String {
    let start = &value[..value.floor_char_boundary(1000)];
    if start == value {
        return scry_filter::term(key, value);
    }
    // In quotes the star would be no wildcard.
    format!("{key}:{}*", start.replace(|c: char| c.is_whitespace() || ",\"“".contains(c), "*"))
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
            Subject { server, tool, calls, followers, query: self.query(server, tool, "") }
        };
        let mut subjects =
            Vec::from_iter(groups(calls, |call| Some(call.tool_number)).into_iter().map(subject));
        subjects.sort_by_key(|subject| (Reverse(subject.calls.len()), subject.server, subject.tool));
        subjects
    }

    fn query(&self, server: &str, tool: &str, more: &str) -> String {
        let terms = [&term("server", server), &term("tool", tool), more, &self.period];
        Vec::from_iter(terms.into_iter().filter(|term| !term.is_empty())).join(" ")
    }

    fn fact(&self, subject: &Subject, about: About, calls: usize, terms: &str) -> Fact {
        Fact { about, calls: calls as u32, query: self.query(subject.server, subject.tool, terms) }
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
            query: subject.query.clone(),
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
            facts.extend(self.slow(subject).into_iter().chain(self.heavy(subject)?));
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
        let describe = |(shape, calls): (String, Vec<&&ToolCall>)| {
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
            let terms = format!("status:ok {}", term("shape", &shape));
            Ok(self.fact(subject, About::Shape { arguments, unnamed, example }, calls.len(), &terms))
        };
        shapes.into_iter().take(self.options.shapes_per_tool as usize).map(describe).collect()
    }

    fn failures(&self, subject: &Subject) -> Result<Vec<Fact>, Error> {
        let causes =
            groups(subject.calls.iter().copied(), |call| Some(call.cause.as_ref()?.to_ascii_lowercase()));
        let describe = |(cause, calls): (String, Vec<&ToolCall>)| {
            let latest = calls::get(self.db, calls[calls.len() - 1].id)?;
            let timed_out = latest.timed_out();
            let text = if self.options.include.error_text { self.own_words(subject, &calls)? } else { None };
            let (compared, fixes) = retries::compare(self, &calls)?;
            let about = About::Failure {
                status: latest.status,
                timed_out,
                code: latest.error_type.and_then(|code| code.parse().ok()),
                server_text: text.map(|text| untrusted::cut(&text, ERROR_CHARS)),
                compared,
                fixes,
            };
            Ok(self.fact(subject, about, calls.len(), &term("cause", &cause)))
        };
        causes.into_iter().take(FAILURES).map(describe).collect()
    }

    /// What the server itself said in `failures`, which have one cause.
    fn own_words(&self, subject: &Subject, failures: &[&ToolCall]) -> Result<Option<String>, Error> {
        let asked = |call: &ToolCall| {
            Ok::<_, Error>(history::arguments(self.db, call.id)?.as_deref().and_then(Asked::parse))
        };
        let read = |call: &ToolCall| {
            let stored = calls::get(self.db, call.id)?;
            let code = stored.error_type.and_then(|code| code.parse().ok());
            Ok(stored.error_message.zip(asked(call)?).map(|(message, asked)| echo::Failure {
                message,
                code,
                asked,
            }))
        };
        let ids: HashSet<_> = failures.iter().map(|call| call.id).collect();
        let is_other = |call: &&ToolCall| call.cause.is_some() && !ids.contains(&call.id);
        let mut others = latest(subject.calls.iter().copied().filter(is_other), read)?;
        let of_other_tools = self
            .calls
            .iter()
            .filter(is_other)
            .filter(|call| call.server == subject.server && call.tool != subject.tool);
        others.extend(latest(of_other_tools, read)?);
        let worked = latest(subject.calls.iter().copied().filter(|call| call.status == Status::Ok), asked)?;
        Ok(echo::own_words(&latest(failures.iter().copied(), read)?, &others, &worked))
    }

    fn slow(&self, subject: &Subject) -> Option<Fact> {
        let timed = subject.calls.iter().filter_map(|call| call.duration_us);
        let slow = timed.clone().filter(|micros| *micros > SLOW_MS as i64 * 1000).count();
        let about = About::Slow { over_ms: SLOW_MS, longest_ms: millis(timed.clone().max()?) };
        let terms = format!(
            "duration>{SLOW_MS}ms source:wire status:{}",
            Status::ANSWERS.map(Status::word).join(",")
        );
        (slow * 5 >= timed.count()).then(|| self.fact(subject, about, slow, &terms))
    }

    fn heavy(&self, subject: &Subject) -> Result<Option<Fact>, Error> {
        let results: Vec<_> =
            subject.calls.iter().copied().filter(|call| call.status == Status::Ok).collect();
        let count = results.len() as u64;
        // A token is at least a byte, so most tools need no result read.
        if results.iter().map(|call| call.result_bytes).sum::<u64>() <= HEAVY_TOKENS * count {
            return Ok(None);
        }
        let average = history::result_tokens(self.db, results)? / count;
        let about = About::Heavy { average_tokens: (average + 50) / 100 * 100 };
        Ok((average >= HEAVY_TOKENS).then(|| self.fact(subject, about, count as usize, "status:ok")))
    }

    /// A sequence is common if it was seen twice, and after a fifth of the tool's calls.
    fn sequences(&self, subject: &Subject) -> Vec<Fact> {
        let after = term("after", &format!("{}/{}", subject.server, subject.tool));
        let next = groups(subject.followers.iter().copied(), |call| Some(tool_of(call))).into_iter();
        next.filter(|(next, _)| *next != (subject.server, subject.tool))
            .filter(|((server, tool), _)| self.options.has_server(server) && is_plain(server, tool))
            .filter(|(_, calls)| calls.len() >= 2 && calls.len() * 5 >= subject.calls.len())
            .take(SEQUENCES)
            .map(|((server, tool), calls)| Fact {
                about: About::Sequence { next_server: server.to_owned(), next_tool: tool.to_owned() },
                calls: calls.len() as u32,
                query: self.query(server, tool, &after),
            })
            .collect()
    }
}

/// What `read` makes of the latest of `calls`, the latest first.
fn latest<'a, T>(
    calls: impl DoubleEndedIterator<Item = &'a ToolCall>,
    read: impl Fn(&ToolCall) -> Result<Option<T>, Error>,
) -> Result<Vec<T>, Error> {
    calls.rev().take(COMPARED).filter_map(|call| read(call).transpose()).collect()
}

fn millis(micros: i64) -> u64 {
    (micros.max(0) as u64 + 500) / 1000
}
