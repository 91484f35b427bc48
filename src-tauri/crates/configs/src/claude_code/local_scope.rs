//! `projects[path].mcpServers` in `.claude.json`, a large file that Claude Code keeps rewriting.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use scry_home::TextFile;

use super::{Approvals, scope_folder};
use crate::{
    Error, Machine, Syntax,
    clients::CLAUDE_CODE,
    config_path,
    discovery::Source,
    edit::{self, Edit, Layout, tables},
    entry::Entry,
    format::{self, Object, ObjectProp, Value, json, quote, span},
    system::is_folder,
};

const PROJECTS: &str = "projects";
const SERVERS: &str = "mcpServers";
/// The depth of a project's servers.
const IN_SERVERS: usize = 4;

/// One `.claude.json`, as far as it concerns one `.mcp.json`.
pub struct StateFile {
    pub file: TextFile,
    /// First the scope that Claude Code reads for that file, then any other that holds copies from it.
    pub scopes: Vec<LocalScope>,
    pub approvals: Approvals,
}

/// One project's local servers, and the edits planned to them.
pub struct LocalScope {
    /// The entries as they were read.
    pub entries: Vec<Entry>,
    key: String,
    /// `None` while the file has no object for them.
    range: Option<Range<usize>>,
    layout: Layout,
    original: String,
    servers: String,
}

impl StateFile {
    /// Neither the file nor the project's record in it has to exist yet.
    pub fn read(path: &Path, shared: &Path) -> Result<Self, Error> {
        let file = format::read_or_blank(path, "{}\n")?;
        let root = format::parse(&file)?;
        let folder = shared.parent().unwrap_or(shared);
        let (key, layout) = (project_key(&root, folder), Layout::of(&file.text, &root));
        let record = json::descend(&root, &[PROJECTS, key.as_str()]);
        let mut scopes = vec![LocalScope::read(&file, &key, record, &layout)?];
        let mut approvals = Approvals::of_record(record);
        for other in projects(&root).into_iter().filter(|other| other.name.as_str() != key) {
            let (name, record) = (other.name.as_str(), other.value.as_object());
            // Earlier versions of Claude Code kept a record for each worktree and subfolder.
            if is_folder(name.as_ref(), folder) {
                approvals.add(Approvals::of_record(record));
            }
            if record.is_some_and(|record| json::descend(record, &[SERVERS]).is_some()) {
                let scope = LocalScope::read(&file, name, record, &layout)?;
                scopes.extend(Some(scope).filter(|scope| scope.copies_of(shared).next().is_some()));
            }
        }
        Ok(Self { file, scopes, approvals })
    }

    /// What has been planned, as edits to the file.
    pub fn edits(&self) -> Result<Vec<Edit>, Error> {
        let (text, mut edits, mut emptied) = (&self.file.text, Vec::new(), Vec::new());
        for scope in self.scopes.iter().filter(|scope| scope.servers != scope.original) {
            let keys = vec![PROJECTS.into(), scope.key.clone(), SERVERS.into()];
            match &scope.range {
                // The keys that Scry has to add are marked, and go again with the last copy.
                None => {
                    let members = scope.servers[1..scope.servers.len() - 1].trim();
                    let edit = tables::add_members(text, &keys, |_| members.into());
                    edits.push(edit.ok_or_else(|| Error::UnusualLayout { path: self.file.path.clone() })?);
                }
                Some(range) if scope.servers == "{}" && tables::was_added(&text[..range.start]) => {
                    emptied.push(keys)
                }
                // Only what differs, so that a plan for the user's own local entries does not outdate this one.
                Some(range) => {
                    edits.push(edit::between(&scope.original, &scope.servers).shifted(range.start))
                }
            }
        }
        Ok([edits, tables::remove_json(text, &emptied)].concat())
    }

    /// What the edits come to, whatever else is saved to the file meanwhile.
    pub fn meaning(&self) -> Vec<String> {
        let between = |scope: &LocalScope| {
            let edit = edit::between(&scope.original, &scope.servers);
            [scope.key.clone(), scope.original[edit.range].to_owned(), edit.text]
        };
        self.scopes.iter().flat_map(between).collect()
    }
}

impl LocalScope {
    fn read(file: &TextFile, key: &str, record: Option<&Object>, layout: &Layout) -> Result<Self, Error> {
        let (entries, range) = match record.and_then(|record| json::get(record, SERVERS)) {
            None => (Vec::new(), None),
            Some(Value::Object(servers)) => {
                (Entry::all(&file.text, servers, &CLAUDE_CODE), Some(span(servers)))
            }
            Some(other) => {
                let syntax = Syntax::at(&file.text, span(other).start, "expected an object, { … }");
                return Err(Error::broken(&file.path)(syntax));
            }
        };
        let servers = range.clone().map_or("{}", |range| &file.text[range]).to_owned();
        Ok(Self {
            entries,
            key: key.into(),
            range,
            layout: layout.clone(),
            original: servers.clone(),
            servers,
        })
    }

    /// The file that `entry` was made from, if it may be a private copy.
    pub fn origin_of(&self, entry: &Entry) -> Option<PathBuf> {
        entry.copy_origin(&self.key)
    }

    /// The entries that may be private copies from `file`.
    pub fn copies_of(&self, file: &Path) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| self.origin_of(entry).as_deref() == Some(file))
    }

    /// Adds or replaces an entry with one from another file, as plain JSON in this file's layout.
    pub fn copy_in(&mut self, name: &str, entry: &serde_json::Value) {
        self.set(name, &self.layout.render(entry, IN_SERVERS));
    }

    pub fn set(&mut self, name: &str, entry: &str) {
        let servers = json::reparse(&self.servers);
        let edit = match json::get(&servers, name) {
            Some(old) => Edit::replace(span(old), entry),
            None => {
                let member = format!("{}{}{entry}", quote(name), self.layout.colon());
                self.layout.append(&servers, &member, IN_SERVERS)
            }
        };
        self.servers = edit::apply(&self.servers, &[edit]);
    }

    pub fn remove(&mut self, name: &str) {
        let servers = json::reparse(&self.servers);
        let gone = servers.properties.iter().rposition(|member| member.name.as_str() == name);
        let edits = self.layout.remove(&self.servers, &servers, &gone.into_iter().collect(), IN_SERVERS);
        self.servers = edit::apply(&self.servers, &edits);
    }
}

/// The `.mcp.json` of each project that has private copies in the `.claude.json` at `state`.
pub fn files_with_copies(machine: &Machine, state: &Path) -> Vec<PathBuf> {
    let source = Source::of(machine, &config_path(state));
    let entries =
        source.location.holds_state().then(|| source.read().ok()).flatten().map(|(_, entries)| entries);
    entries.iter().flatten().filter_map(|entry| machine.copied_from(entry)).collect()
}

/// The key of the local scope that Claude Code reads in `folder`, whether `root` has it yet or not.
pub fn project_key(root: &Object, folder: &Path) -> String {
    let (folder, projects) = (scope_folder(folder), projects(root));
    // Claude Code writes forward slashes on Windows too, and may have left both spellings.
    let spelled = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let keys = || projects.iter().map(|project| project.name.as_str());
    let known =
        keys().find(|key| *key == spelled).or_else(|| keys().find(|key| is_folder(key.as_ref(), &folder)));
    known.map_or(spelled, String::from)
}

fn projects<'o, 't>(root: &'o Object<'t>) -> Vec<&'o ObjectProp<'t>> {
    json::get(root, PROJECTS).and_then(Value::as_object).map(json::members).unwrap_or_default()
}
