//! Which of a project's servers the user has let Claude Code start.
//!
//! A local entry starts without a prompt, so copying an unapproved server would approve it.

use std::path::Path;

use crate::{
    file::ConfigFile,
    git,
    json::{self, Object},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    Given,
    Missing,
    Refused,
}

#[derive(Debug, Clone, Default)]
pub struct Approvals {
    all: Option<bool>,
    enabled: Vec<String>,
    disabled: Vec<String>,
}

impl Approvals {
    /// From a project's record in `.claude.json`, or from a settings file.
    pub fn read(source: &Object) -> Self {
        let names = |key| {
            let items = json::get(source, key).and_then(|list| list.as_array()).map(|list| &list.elements);
            items.into_iter().flatten().filter_map(|name| Some(name.as_string_lit()?.value.to_string()))
        };
        Self {
            all: json::boolean(source, "enableAllProjectMcpServers"),
            enabled: names("enabledMcpjsonServers").collect(),
            disabled: names("disabledMcpjsonServers").chain(names("disabledMcpServers")).collect(),
        }
    }

    /// Adds the settings files, the most specific last. Any of them may refuse a server, but one
    /// that came with the repository speaks for its author, and cannot approve for this user.
    pub fn with_settings(mut self, user_settings: &Path, project: &Path) -> Self {
        let (shared, local) =
            (project.join(".claude/settings.json"), project.join(".claude/settings.local.json"));
        for (path, is_the_users) in [(user_settings, true), (&shared, false), (&local, !git::tracks(&local))]
        {
            let Ok(file) = ConfigFile::read(path) else { continue };
            let Ok(more) = file.parse().map(|root| Self::read(&root)) else { continue };
            self.disabled.extend(more.disabled);
            if is_the_users {
                self.all = more.all.or(self.all);
                self.enabled.extend(more.enabled);
            }
        }
        self
    }

    pub fn of(&self, server: &str) -> Approval {
        if self.disabled.iter().any(|name| name == server) {
            Approval::Refused
        } else if self.all == Some(true) || self.enabled.iter().any(|name| name == server) {
            Approval::Given
        } else {
            Approval::Missing
        }
    }
}
