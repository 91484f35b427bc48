//! The earlier calls that `after:` and `after.ok:` ask about, as far as one connection shows them.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use scry_wire::Caller;

/// As in the store, a call longer ago than this is nobody's previous one.
const RECENT: Duration = Duration::from_secs(5 * 60);
/// Of agents, and of tools that have succeeded.
const MAX_KNOWN: usize = 10_000;

#[derive(Default)]
pub(super) struct History {
    /// By session and agent.
    latest: HashMap<[Option<String>; 3], Latest>,
    /// Each with its session.
    succeeded: HashSet<(Option<String>, String)>,
}

struct Latest {
    tool: String,
    at: Instant,
    previous: Option<String>,
}

impl History {
    /// Notes a call, and gives the tool that its agent called before. A call that is sent again with the input that
    /// the server asked for is still the same call.
    pub fn called(&mut self, caller: Caller, tool: &str, is_retry: bool, now: Instant) -> Option<String> {
        let agent = [caller.session, caller.agent, caller.agent_id];
        let previous = match self.latest.remove(&agent) {
            Some(latest) if is_retry && latest.tool == tool => latest.previous,
            latest => latest.filter(|latest| now - latest.at <= RECENT).map(|latest| latest.tool),
        };
        if self.latest.len() >= MAX_KNOWN {
            self.latest.clear();
        }
        self.latest.insert(agent, Latest { tool: tool.into(), at: now, previous: previous.clone() });
        previous
    }

    pub fn knows_order(&self) -> bool {
        !self.latest.is_empty()
    }

    pub fn forget_order(&mut self) {
        self.latest.clear();
    }

    pub fn succeed(&mut self, session: Option<String>, tool: String) {
        if self.succeeded.len() < MAX_KNOWN {
            self.succeeded.insert((session, tool));
        }
    }

    pub fn succeeded(&self, session: &Option<String>) -> impl Iterator<Item = &str> {
        self.succeeded.iter().filter(move |(of, _)| of == session).map(|(_, tool)| tool.as_str())
    }
}
