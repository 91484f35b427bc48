//! Which of a project's servers the user has let Claude Code start.
//!
//! A local entry starts without a prompt, so copying an unapproved server would approve it.

use std::path::Path;

use serde_json::Value;

use super::scope_folder;
use crate::{
    format::{self, Object, json},
    system::git,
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
    /// Whether the user has accepted Claude Code's question about the folder.
    is_trusted: bool,
    /// What the settings that came with the repository approve.
    committed: Vec<Approvals>,
}

impl Approvals {
    /// From a project's record in `.claude.json`, of which the rest may be megabytes of history.
    pub fn of_record(record: Option<&Object>) -> Self {
        Self::read(|key| Some(json::get(record?, key)?.clone().into()))
    }

    fn read(get: impl Fn(&str) -> Option<Value>) -> Self {
        let names = |key| {
            let list = get(key).unwrap_or_default();
            Vec::from_iter(list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from))
        };
        Self {
            all: get("enableAllProjectMcpServers").and_then(|all| all.as_bool()),
            enabled: names("enabledMcpjsonServers"),
            disabled: [names("disabledMcpjsonServers"), names("disabledMcpServers")].concat(),
            is_trusted: get("hasTrustDialogAccepted") == Some(Value::Bool(true)),
            committed: Vec::new(),
        }
    }

    /// Adds what the user has said in another place, which has the last word.
    pub fn add(&mut self, more: Self) {
        self.all = more.all.or(self.all);
        self.enabled.extend(more.enabled);
        self.disabled.extend(more.disabled);
    }

    /// Adds the settings files, the most specific last. Any of them may refuse a server, but one
    /// that came with the repository speaks for its author, and cannot approve for this user.
    pub fn with_settings(mut self, user_settings: &Path, project: &Path) -> Self {
        let read = |path: &Path| {
            format::read_settings(path).ok().map(|file| Self::read(|key| file.get(key).cloned()))
        };
        self.add(read(user_settings).unwrap_or_default());
        let mut locals = vec![project.to_owned(), scope_folder(project)];
        locals.dedup();
        let locals = locals.into_iter().map(|folder| (folder.join(".claude/settings.local.json"), true));
        for (path, is_local) in [(project.join(".claude/settings.json"), false)].into_iter().chain(locals) {
            match read(&path) {
                Some(more) if is_local && !git::tracks(&path) => self.add(more),
                Some(more) => {
                    self.disabled.extend(more.disabled.clone());
                    self.committed.push(more);
                }
                None => {}
            }
        }
        self
    }

    /// Whether Claude Code would start the shared entry without asking, whatever it holds by now.
    pub fn starts_unasked(&self, server: &str) -> bool {
        match self.of(server) {
            Approval::Missing => {
                self.is_trusted && self.committed.iter().any(|file| file.of(server) == Approval::Given)
            }
            approval => approval == Approval::Given,
        }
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
