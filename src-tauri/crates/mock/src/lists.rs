//! A server's lists as they changed. Clients differ in how often they list, so a list is chosen by how far the
//! client has come through the calls, and not by how often it has asked.

use std::collections::HashMap;

use scry_db::capture::{Capture, CapturedCall};
use scry_wire::handshake::LISTS;

use crate::{
    recording::{is_work, outcome},
    reply::Outcome,
};

/// By method, oldest first.
pub struct Lists(HashMap<&'static str, Vec<Version>>);

struct Version {
    /// The position of the call from which it is in force, or 0.
    since: usize,
    /// Each with the cursor that asks for it.
    pages: Vec<(Option<String>, Outcome)>,
}

impl Lists {
    /// The capture's calls are in the order of their positions.
    pub fn of(capture: &Capture, server: &str) -> Self {
        let (mut since, mut last_work) = (HashMap::new(), None);
        for (at, call) in capture.calls.iter().enumerate() {
            if is_work(call) {
                last_work = Some((at + 1, call.connection));
            } else {
                let position = |(work, connection)| if connection == call.connection { work } else { at + 1 };
                since.insert(call.line, last_work.map_or(0, position));
            }
        }
        let page = |call: &&CapturedCall| {
            Some((call.params()?.string("cursor").map(String::from), outcome(call).ok()?))
        };
        let versions = |method| {
            let mut versions: Vec<Version> = Vec::new();
            for calls in capture.lists(server, method) {
                let pages = calls.iter().filter_map(page).collect();
                if versions.last().is_none_or(|last| last.pages != pages) {
                    versions.push(Version { since: since[&calls[0].line], pages });
                }
            }
            versions
        };
        Self(
            LISTS
                .iter()
                .map(|list| (list.0, versions(list.0)))
                .filter(|(_, found)| !found.is_empty())
                .collect(),
        )
    }

    pub fn has(&self, method: &str) -> bool {
        self.0.contains_key(method)
    }

    /// Which version is in force once the call at `position` has been answered.
    pub fn version(&self, method: &str, position: usize) -> usize {
        self.0.get(method).and_then(|all| all.iter().rposition(|it| it.since <= position)).unwrap_or(0)
    }

    /// A client that was turning pages while the list changed can finish the older one.
    pub fn page(&self, method: &str, position: usize, cursor: Option<&str>) -> Option<&Outcome> {
        let so_far = self.0.get(method)?[..=self.version(method, position)].iter().rev();
        so_far.flat_map(|version| &version.pages).find(|page| page.0.as_deref() == cursor).map(|page| &page.1)
    }
}
