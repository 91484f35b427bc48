//! `projects[path].mcpServers` in `.claude.json`, a large file that Claude Code keeps rewriting.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use super::Approvals;
use crate::{
    Error,
    edit::{self, Edit, Layout},
    encoding,
    entry::{self, Entry},
    file::ConfigFile,
    json::{self, Object, ObjectProp, Syntax, Value, quote, span},
};

const SERVERS: &str = "mcpServers";
/// How the key is written when Scry has to add it. The space tells unwrapping to take it out again.
const ADDED_SERVERS: &str = "\"mcpServers\" :";
/// The depths of a project's members and of its servers.
const IN_PROJECT: usize = 3;
const IN_SERVERS: usize = 4;

/// One project's local servers, and the edits planned to them.
pub struct LocalScope {
    pub file: ConfigFile,
    /// The entries as they were read.
    pub entries: Vec<Entry>,
    pub approvals: Approvals,
    project: Range<usize>,
    layout: Layout,
    original: String,
    servers: String,
}

impl LocalScope {
    /// `None` if Claude Code does not know the project.
    pub fn read(state: &Path, project: &Path) -> Result<Option<Self>, Error> {
        let file = match ConfigFile::read(state) {
            Err(Error::NotFound { .. }) => return Ok(None),
            file => file?,
        };
        let root = file.parse()?;
        let Some(record) = find_project(&root, project) else { return Ok(None) };
        let (entries, servers) = match json::get(record, SERVERS) {
            None => (Vec::new(), "{}".to_owned()),
            Some(Value::Object(servers)) => {
                (Entry::all(&file.text, servers), file.text[span(servers)].into())
            }
            Some(other) => {
                let syntax = Syntax::at(&file.text, span(other).start, "expected an object, { … }");
                return Err(Error::broken(state)(syntax));
            }
        };
        let (approvals, project, layout) =
            (Approvals::read(record), span(record), Layout::of(&file.text, &root));
        Ok(Some(Self { file, entries, approvals, project, layout, original: servers.clone(), servers }))
    }

    /// Adds or replaces an entry with one from another file, as plain JSON in this file's layout.
    pub fn copy_in(&mut self, name: &str, entry: &str) {
        self.set(name, &self.layout.render(&entry::strict(entry), IN_SERVERS));
    }

    pub fn set(&mut self, name: &str, entry: &str) {
        let servers = json::reparse(&self.servers);
        let edit = match json::get(&servers, name) {
            Some(old) => Edit::replace(span(old), entry),
            None => {
                let member = format!("{}{}{entry}", quote(&encoding::portable(name)), self.layout.colon());
                self.layout.append(&servers, &member, IN_SERVERS)
            }
        };
        self.servers = edit::apply(&self.servers, &[edit]);
    }

    pub fn remove(&mut self, name: &str) {
        let servers = json::reparse(&self.servers);
        let Some(member) = json::member(&servers, name) else { return };
        let edits = self.layout.remove(&self.servers, &servers, member, IN_SERVERS);
        self.servers = edit::apply(&self.servers, &edits);
    }

    /// The project's servers before and after. Unlike the file, they change only for a reason.
    pub fn before_and_after(&self) -> [&str; 2] {
        [&self.original, &self.servers]
    }

    /// What has been planned, as edits to the file.
    pub fn edits(&self) -> Vec<Edit> {
        if self.servers == self.original {
            return Vec::new();
        }
        let text = &self.file.text[self.project.clone()];
        let record = json::reparse(text);
        let edits = match json::member(&record, SERVERS) {
            Some(member) if self.servers == "{}" && text[span(member)].starts_with(ADDED_SERVERS) => {
                self.layout.remove(text, &record, member, IN_PROJECT)
            }
            Some(member) => vec![Edit::replace(span(&member.value), &self.servers)],
            None => {
                vec![self.layout.append(&record, &format!("{ADDED_SERVERS} {}", self.servers), IN_PROJECT)]
            }
        };
        edits.into_iter().map(|edit| edit.shifted(self.project.start)).collect()
    }
}

/// The projects with a wrapped local entry.
pub fn projects_with_relays(state: &Path) -> Vec<PathBuf> {
    let Ok(file) = ConfigFile::read(state) else { return Vec::new() };
    let Ok(root) = file.parse() else { return Vec::new() };
    let has_relay = |project: &&ObjectProp| {
        let servers = project.value.as_object().and_then(|record| json::get(record, SERVERS)?.as_object());
        servers.is_some_and(|servers| Entry::all(&file.text, servers).iter().any(Entry::is_wrapped))
    };
    projects(&root).into_iter().filter(has_relay).map(|project| project.name.as_str().into()).collect()
}

fn projects<'o, 't>(root: &'o Object<'t>) -> Vec<&'o ObjectProp<'t>> {
    json::get(root, "projects").and_then(Value::as_object).map(json::members).unwrap_or_default()
}

fn find_project<'o, 't>(root: &'o Object<'t>, project: &Path) -> Option<&'o Object<'t>> {
    let projects = projects(root);
    // Claude Code writes forward slashes on Windows too, and may have left both spellings.
    let spelled = project.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    // Only likely keys are resolved: the rest may be on mounts that no longer answer.
    let leads_there = |key: &Path| {
        key.is_absolute()
            && key.file_name() == project.file_name()
            && (key == project || dunce::canonicalize(key).is_ok_and(|key| key == project))
    };
    let exact = projects.iter().find(|key| key.name.as_str() == spelled);
    exact.or_else(|| projects.iter().find(|key| leads_there(key.name.as_str().as_ref())))?.value.as_object()
}
