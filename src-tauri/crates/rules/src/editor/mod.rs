//! One connection's rules, as a state machine with no I/O and no clock.
//!
//! [`requests`] takes the client's messages and [`answers`] the server's, with [`lists`] for lists of tools.
//! [`pending`] knows what is under way, [`history`] what `after:` asks for, and [`listeners`] how the client is told
//! that a list has changed.

mod answers;
mod history;
mod listeners;
mod lists;
mod pending;
mod requests;

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Instant,
};

use history::History;
use listeners::{List, Listeners};
use lists::Listed;
use pending::Pending;
use scry_journal::Edit;
use scry_wire::{AppliedRule, Body, Direction, Frame, Id, Message, json::Json};

use crate::{
    ActionKind, Line, Problem, Rule, Step, Time,
    actions::{cap::Kept, delay::Held},
    splice::{Source, Splice},
    when::{CallFacts, When},
};

/// A driver holds no more of one line for the editor. A longer one passes as it is.
pub const MAX_LINE: usize = 32 << 20;

pub struct Editor {
    server: String,
    rules: Vec<Arc<Active>>,
    /// Lines have passed that it has not seen.
    missed_start: bool,
    /// As it names itself.
    client: Option<String>,
    pending: Pending,
    history: History,
    listed: Listed,
    listeners: Listeners,
    kept: Kept,
    held: Held,
    reported: HashSet<Problem>,
}

struct Active {
    rule: Rule,
    when: When,
}

/// The work on one line.
struct Turn {
    step: Step,
    now: Time,
    in_batch: bool,
    /// Scry's own answers to it.
    replies: Vec<Vec<u8>>,
}

impl Active {
    fn kind(&self) -> ActionKind {
        self.rule.action.kind()
    }

    fn picks(&self, call: &CallFacts) -> Option<bool> {
        match &self.rule.tool {
            Some(tool) if tool != call.tool => Some(false),
            _ => self.when.picks(call),
        }
    }
}

impl Editor {
    pub fn new(server: impl Into<String>) -> Self {
        Self {
            server: server.into(),
            rules: Vec::new(),
            missed_start: false,
            client: None,
            pending: Pending::default(),
            history: History::default(),
            listed: Listed::default(),
            listeners: Listeners::default(),
            kept: Kept::new(),
            held: Held::default(),
            reported: HashSet::new(),
        }
    }

    /// Those for other servers are ignored. Answers that a removed rule was delaying go at once.
    pub fn set_rules(&mut self, rules: &[Rule], now: Time) -> Step {
        let mut step = Step::default();
        let old = std::mem::take(&mut self.rules);
        for rule in rules.iter().filter(|rule| rule.server == self.server) {
            match (old.iter().find(|known| known.rule == *rule), rule.check().and_then(|()| When::of(rule))) {
                (Some(known), _) => self.rules.push(known.clone()),
                (None, Ok(when)) => self.rules.push(Arc::new(Active { rule: rule.clone(), when })),
                (None, Err(cause)) => step.problems.push(Problem::of(rule.id, cause.to_string())),
            }
        }
        let lacks = |rules: &[Arc<Active>], rule: &Arc<Active>| !rules.iter().any(|it| Arc::ptr_eq(it, rule));
        let removed = old.iter().filter(|rule| lacks(&self.rules, rule));
        let changed = removed.chain(self.rules.iter().filter(|rule| lacks(&old, rule)));
        let changed: Vec<_> =
            changed.filter(|it| it.kind().changes_lists()).map(|it| it.rule.applied()).collect();
        if !changed.is_empty() {
            self.listeners.tell(List::Tools, &changed, &mut step);
        }
        let is_gone = |id| self.rules.iter().all(|it| it.rule.id != id);
        step.to_client.extend(self.held.take(|held| held.due <= now.steady || is_gone(held.rule)));
        self.conclude(step)
    }

    /// `line` has no newline.
    pub fn client_line(&mut self, line: &[u8], now: Time) -> Step {
        self.guarded(|editor| editor.edit(line, now, Self::client_message))
    }

    pub fn server_line(&mut self, line: &[u8], now: Time) -> Step {
        self.guarded(|editor| editor.edit(line, now, Self::server_message))
    }

    /// A line over [`MAX_LINE`] has passed. `outlines` are its messages, as a `Splitter` gives them.
    pub fn too_large(&mut self, from: Direction, outlines: &[String]) -> Step {
        let mut step = Step::default();
        for message in outlines.iter().filter_map(|outline| Message::parse(outline)) {
            let matters = match (from, message.method(), message.id) {
                (Direction::ClientToServer, method, _) => method == Some("tools/call"),
                (Direction::ServerToClient, None, Some(id)) => self.pending.take(&Id::of(id)).is_some(),
                _ => false,
            };
            if matters && self.rules.iter().any(|rule| rule.kind() != ActionKind::KeepAlive) {
                let message = "a message of more than 32 MiB passed unchanged".to_owned();
                step.problems.push(Problem { rule: None, message });
            }
        }
        self.conclude(step)
    }

    /// Whether it would pass every line, so that a driver need not give it any until the rules change.
    pub fn is_idle(&self, now: Time) -> bool {
        self.rules.iter().all(|it| it.rule.has_ended(now.wall))
            && self.held.next_due().is_none()
            && self.kept.is_unused()
            && !self.listed.has_reader
            && !self.listeners.has_work()
    }

    /// Lines have passed that it was not given, so a client that `has_listed` the tools may hold any list.
    pub fn missed_lines(&mut self, has_listed: bool) {
        self.missed_start = true;
        self.pending = Pending::default();
        self.history.forget_order();
        self.listed.forget(has_listed);
    }

    /// Learns who the client is and how it listens, from a line of its that has passed or will pass unchanged.
    pub fn recall(&mut self, client_line: &[u8]) {
        let source = Source::new(client_line);
        for (message, _) in messages(&source.text).0 {
            if let Body::Request { method, params } = &message.body {
                self.learn(method, params, message.id, true);
            }
        }
    }

    /// Tells the client that any of its lists may have changed, as after a restart.
    pub fn lists_changed(&mut self) -> Step {
        let (mut step, rules) = (Step::default(), self.applied(|kind| kind == ActionKind::KeepAlive));
        for list in List::ALL {
            self.listeners.tell(list, &rules, &mut step);
        }
        self.history = History::default();
        step
    }

    pub fn keeps_alive(&self) -> bool {
        self.rules.iter().any(|it| it.kind() == ActionKind::KeepAlive)
    }

    /// Says whether the driver will send this subscription again if it breaks off. Then, under keep-alive, the
    /// client is not told of the break, and hears that its lists have changed once the server is back.
    pub fn will_resubscribe(&mut self, subscription: &Id, will: bool) {
        self.listeners.will_repeat(subscription, will);
    }

    /// Whether it has broken off, and the client still counts on it.
    pub fn is_interrupted(&self, subscription: &Id) -> bool {
        self.listeners.is_interrupted(subscription)
    }

    /// When to call [`Self::release`].
    pub fn next_due(&self) -> Option<Instant> {
        self.held.next_due()
    }

    pub fn release(&mut self, now: Time) -> Step {
        Step { to_client: self.held.take(|held| held.due <= now.steady), ..Step::default() }
    }

    /// Gives every delayed answer now, since the connection is ending.
    pub fn finish(&mut self) -> Step {
        Step { to_client: self.held.take(|_| true), ..Step::default() }
    }

    /// A fault of Scry's own must not cost the client its message or its server.
    fn guarded(&mut self, edit: impl FnOnce(&mut Self) -> Step) -> Step {
        let step = catch_unwind(AssertUnwindSafe(|| edit(self))).unwrap_or_else(|_| {
            let message = "a message passed unchanged, since Scry failed in editing it".to_owned();
            Step { problems: vec![Problem { rule: None, message }], ..Step::default() }
        });
        self.conclude(step)
    }

    fn edit(
        &mut self,
        line: &[u8],
        now: Time,
        each: fn(&mut Self, &Source, &Message, &mut Turn) -> Line,
    ) -> Step {
        let source = Source::new(line);
        let (messages, items) = messages(&source.text);
        let mut turn = Turn { step: Step::default(), now, in_batch: items > 0, replies: Vec::new() };
        let (mut splice, mut dropped) = (Splice::new(&source), Vec::new());
        for (message, item) in &messages {
            match each(self, &source, message, &mut turn) {
                Line::Pass => {}
                Line::Replace(bytes) => splice.replace(message.text, bytes),
                Line::Drop => dropped.push(*item),
            }
        }
        let Turn { mut step, mut replies, .. } = turn;
        if dropped.len() == items.max(1) {
            step.line = Line::Drop;
        } else {
            let dropped: Vec<_> = dropped.into_iter().flatten().collect();
            if let Some(batch) = (!dropped.is_empty()).then(|| Json::parse(bare(&source.text))).flatten() {
                splice.rewrite(batch, &dropped, &[]);
            }
            if !splice.is_empty() {
                step.line = Line::Replace(splice.apply(&source.text).bytes);
            }
        }
        if items > 0 && !replies.is_empty() {
            replies = vec![batch_of(&replies.join(&b','))];
        }
        step.to_client.splice(0..0, replies);
        step
    }

    fn conclude(&mut self, mut step: Step) -> Step {
        step.problems.retain(|problem| self.reported.insert(problem.clone()));
        step
    }

    fn applied(&self, is_wanted: impl Fn(ActionKind) -> bool) -> Vec<AppliedRule> {
        self.rules.iter().filter(|it| is_wanted(it.kind())).map(|it| it.rule.applied()).collect()
    }

    /// What is known of a tool before any call.
    fn facts<'a>(&'a self, tool: &'a str) -> CallFacts<'a> {
        use scry_filter::Value;
        let client =
            self.client.as_deref().map(Value::Text).or((!self.missed_start).then_some(Value::Missing));
        CallFacts { server: &self.server, tool, client, ..CallFacts::default() }
    }
}

impl Turn {
    /// Records what `splice` has done to `message`, if anything.
    fn edited(&mut self, splice: &Splice, message: &Message, request: &str, edit: Edit) -> Line {
        if splice.is_empty() {
            return Line::Pass;
        }
        let written = splice.apply(message.text);
        let (request, message) = (Some(request.into()), Some(written.text()));
        self.step.edits.push(Edit { request, message, quotes: written.quotes, ..edit });
        Line::Replace(written.bytes)
    }
}

fn edit_by(rules: Vec<AppliedRule>) -> Edit {
    Edit { rules, ..Edit::default() }
}

/// A line's messages, each with its item if it is a batch, and how many items that has.
fn messages(text: &str) -> (Vec<(Message<'_>, Option<Json<'_>>)>, usize) {
    match Frame::parse(text) {
        Frame::Single(message) => (vec![(message, None)], 0),
        Frame::Batch(items) => (
            items.iter().filter_map(|item| Some((Message::parse(item.text())?, Some(*item)))).collect(),
            items.len(),
        ),
        Frame::Noise => (Vec::new(), 0),
    }
}

fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

fn batch_of(items: &[u8]) -> Vec<u8> {
    [b"[", items, b"]"].concat()
}
