//! A page of tools: less the hidden ones, with notes, and ready for caps.

use std::collections::{HashMap, HashSet};

use scry_wire::{
    AppliedRule,
    json::{Json, Object},
};

use super::{Editor, listeners::List};
use crate::{
    ActionKind, READER,
    actions::{cap::reader, note},
    splice::{Splice, is_array, is_object, members},
};

const MAX_TOOLS: usize = 100_000;

/// What the client has been given.
pub(super) struct Listed {
    /// Whether each tool had an `outputSchema`.
    schemas: HashMap<String, bool>,
    /// The server's own tools that are named like the reader.
    taken: HashSet<String>,
    pub reader: String,
    pub has_reader: bool,
    pub has_list: bool,
    /// It was given a list that the editor did not see.
    has_unseen: bool,
}

impl Default for Listed {
    fn default() -> Self {
        let (schemas, taken) = Default::default();
        Self { schemas, taken, reader: READER.into(), has_reader: false, has_list: false, has_unseen: false }
    }
}

impl Listed {
    pub fn forget(&mut self, has_listed: bool) {
        self.schemas.clear();
        self.has_list |= has_listed;
        self.has_unseen = self.has_list;
    }

    pub fn may_have_schema(&self, tool: &str) -> bool {
        self.schemas.get(tool).copied().unwrap_or(self.has_unseen)
    }

    fn learn(&mut self, tool: &str) {
        if tool.starts_with(READER) && self.taken.len() < MAX_TOOLS {
            self.taken.insert(tool.into());
            if tool == self.reader {
                let mut names = (2..).map(|number| format!("{READER}_{number}"));
                self.reader = names.find(|name| !self.taken.contains(name)).unwrap_or_default();
            }
        }
    }
}

impl Editor {
    pub(super) fn edit_list(
        &mut self,
        splice: &mut Splice,
        result: &Object,
        is_first_page: bool,
    ) -> Vec<AppliedRule> {
        let Some(tools) = result.get("tools").filter(|tools| is_array(*tools)) else { return Vec::new() };
        let mut used = HashSet::new();
        let mut hidden = Vec::new();
        for tool in tools.items().into_iter().filter(|tool| is_object(*tool)) {
            let fields = tool.object();
            let Some(name) = fields.string("name") else { continue };
            self.listed.learn(&name);
            let facts = self.facts(&name);
            let picking = |kind, is_enough: fn(Option<bool>) -> bool| {
                let rules = self.rules.iter().filter(|it| it.kind() == kind && is_enough(it.picks(&facts)));
                rules.map(|it| &it.rule).collect::<Vec<_>>()
            };
            let hides = picking(ActionKind::Hide, |picked| picked == Some(true));
            if !hides.is_empty() {
                used.extend(hides.iter().map(|rule| rule.id));
                hidden.push(tool);
                continue;
            }
            let notes = picking(ActionKind::Note, |picked| picked == Some(true));
            let texts: Vec<_> = notes.iter().filter_map(|rule| rule.action.text()).collect();
            let added = (!texts.is_empty()).then(|| note::add(splice, tool, &texts)).flatten();
            used.extend(notes.iter().map(|rule| rule.id));
            // A part fits no schema, so a tool loses it if any of its calls may be capped.
            let caps = picking(ActionKind::Cap, |picked| picked != Some(false));
            let schemas = if caps.is_empty() { Vec::new() } else { members(tool, "outputSchema") };
            if !schemas.is_empty() {
                used.extend(caps.iter().map(|rule| rule.id));
            }
            if added.is_some() || !schemas.is_empty() {
                splice.rewrite(tool, &schemas, added.as_slice());
            }
            if self.listed.schemas.len() < MAX_TOOLS {
                self.listed
                    .schemas
                    .insert(name.into(), schemas.is_empty() && fields.get("outputSchema").is_some());
            }
        }
        // Only by the last page are all of the server's names known.
        let is_last_page = result.string("nextCursor").is_none();
        let caps: Vec<_> =
            self.rules.iter().filter(|it| it.kind() == ActionKind::Cap).map(|it| it.rule.id).collect();
        let reader = (is_last_page && !caps.is_empty()).then(|| reader::definition(&self.listed.reader));
        if is_first_page || is_last_page {
            (self.listed.has_list, self.listed.has_reader) = (true, reader.is_some());
        }
        if reader.is_some() {
            used.extend(caps);
        }
        if reader.is_some() || !hidden.is_empty() {
            splice.rewrite(tools, &hidden, reader.as_slice());
        }
        if !splice.is_empty() {
            self.limit_caching(splice, result);
        }
        self.rules.iter().filter(|it| used.contains(&it.rule.id)).map(|it| it.rule.applied()).collect()
    }

    /// An edited list is this user's, and must not outlast its rules in a client that cannot be told.
    fn limit_caching(&self, splice: &mut Splice, result: &Object) {
        if let Some(scope) = result.get("cacheScope").filter(|it| it.string().as_deref() == Some("public")) {
            splice.replace(scope.text(), r#""private""#);
        }
        let lasts =
            |ttl: &Json| ttl.number().is_some_and(|ms| ms > 0.0) && !self.listeners.hears(List::Tools);
        if let Some(ttl) = result.get("ttlMs").filter(lasts) {
            splice.replace(ttl.text(), "0");
        }
    }
}
