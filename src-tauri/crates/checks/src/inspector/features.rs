//! Capabilities, and the methods that need them.

use scry_wire::json::Object;
use serde::{Deserialize, Serialize};

use crate::Revision;

/// Each capability with its methods. Rows are only ever appended, because their positions are saved.
const FEATURES: &[(&str, &[&str])] = &[
    ("tools", &["tools/list", "tools/call"]),
    ("resources", &["resources/list", "resources/templates/list", "resources/read"]),
    ("resources.subscribe", &["resources/subscribe", "resources/unsubscribe"]),
    ("prompts", &["prompts/list", "prompts/get"]),
    ("logging", &["logging/setLevel", "notifications/message"]),
    ("completions", &["completion/complete"]),
    ("sampling", &["sampling/createMessage"]),
    ("elicitation", &["elicitation/create"]),
    ("roots", &["roots/list"]),
    ("extensions", &[]),
];

/// A part of a capability, with the method that needs it and the test for whether a message of that method does.
type Part = (&'static str, &'static str, fn(&Object) -> bool);

/// What the receiver must have declared. Rows are only ever appended here too.
const PARTS: &[Part] = &[
    ("elicitation.url", "elicitation/create", is_by_url),
    ("elicitation.form", "elicitation/create", |params| !is_by_url(params)),
    ("sampling.tools", "sampling/createMessage", |params| {
        params.get("tools").or(params.get("toolChoice")).is_some()
    }),
    ("tasks.requests.tools.call", "tools/call", is_task),
    ("tasks.requests.sampling.createMessage", "sampling/createMessage", is_task),
    ("tasks.requests.elicitation.create", "elicitation/create", is_task),
    ("tasks.list", "tasks/list", |_| true),
    ("tasks.cancel", "tasks/cancel", |_| true),
    // These are for the sender to declare.
    ("tools.listChanged", "notifications/tools/list_changed", |_| true),
    ("prompts.listChanged", "notifications/prompts/list_changed", |_| true),
    ("resources.listChanged", "notifications/resources/list_changed", |_| true),
    ("resources.subscribe", "notifications/resources/updated", |_| true),
    ("roots.listChanged", "notifications/roots/list_changed", |_| true),
];

fn is_by_url(params: &Object) -> bool {
    params.string("mode").as_deref() == Some("url")
}

fn is_task(params: &Object) -> bool {
    params.get("task").is_some()
}

/// The parts that one side has not declared. The default is for a side that has said nothing yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Lacks(u16);

impl Lacks {
    pub fn of(capabilities: &Object) -> Self {
        let has = |path: &str| {
            let (outer, last) = path.rsplit_once('.').unwrap_or_default();
            let holder = outer.split('.').fold(capabilities.clone(), |holder, step| holder.object(step));
            holder.get(last).is_some_and(|value| value.text() != "false")
        };
        // A client that names no mode has forms, as before there were modes.
        let lacks = |path| !has(path) && (path != "elicitation.form" || has("elicitation.url"));
        Self(PARTS.iter().enumerate().map(|(at, (path, ..))| u16::from(lacks(*path)) << at).sum())
    }

    /// The part that this message needs, if it is not declared.
    pub fn needed_by(
        self,
        method: &str,
        params: &Object,
        revision: Option<Revision>,
    ) -> Option<&'static str> {
        let is_needed = |(at, (path, of, needs)): &(usize, &Part)| {
            let exists = !path.starts_with("tasks.") || revision == Some(Revision::Nov2025);
            self.0 & (1 << at) != 0 && *of == method && exists && needs(params)
        };
        PARTS.iter().enumerate().find(is_needed).map(|(_, (path, ..))| *path)
    }
}

/// What one side has declared.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Features(u16);

impl Features {
    pub fn of(capabilities: &Object) -> Self {
        let declared = |name: &str| match name.split_once('.') {
            Some((outer, flag)) => capabilities.object(outer).is_true(flag),
            None if name == "extensions" => capabilities.object(name).members().next().is_some(),
            None => capabilities.get(name).is_some(),
        };
        Self(FEATURES.iter().enumerate().map(|(at, (name, _))| u16::from(declared(name)) << at).sum())
    }

    pub fn bits(self) -> u16 {
        self.0
    }

    pub fn has_extensions(self) -> bool {
        FEATURES.iter().position(|(name, _)| *name == "extensions").is_some_and(|at| self.0 & (1 << at) != 0)
    }

    /// The capability that `method` needs, if it is declared.
    pub fn offering(self, method: &str) -> Option<&'static str> {
        self.needed(method).filter(|(_, declared)| *declared).map(|(name, _)| name)
    }

    /// The capability that `method` needs, if it is not declared.
    pub fn lacking(self, method: &str, revision: Option<Revision>) -> Option<&'static str> {
        let (name, declared) = self.needed(method)?;
        // The first revision had completion, but no capability for it.
        (!declared && (name != "completions" || revision > Some(Revision::Nov2024))).then_some(name)
    }

    fn needed(self, method: &str) -> Option<(&'static str, bool)> {
        let at = FEATURES.iter().position(|(_, methods)| methods.contains(&method))?;
        Some((FEATURES[at].0, self.0 & (1 << at) != 0))
    }
}
