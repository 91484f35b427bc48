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
