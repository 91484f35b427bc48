//! One config file: whose it is, and the entries in it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use scry_home::TextFile;

use crate::{
    ConfigScope, Error, Machine, Syntax,
    clients::{ANY, CLIENTS, Client, EACH_PROJECT, Location, Table, plugins},
    config_path,
    edit::{self, Edit},
    entry::{Entry, EntryError, Kind, Launch},
    format::{Format, Notation, Object, front_matter, json, limits, yaml},
};

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub client: &'static Client,
    pub location: &'static Location,
    /// The project that the file is in.
    pub project: Option<PathBuf>,
}

/// Every location of every client.
pub fn locations() -> impl Iterator<Item = (&'static Client, &'static Location)> {
    CLIENTS.iter().flat_map(|client| client.locations.iter().map(move |location| (client, location)))
}

impl Source {
    /// Where the configs of `project` would be, or without one the user's own. Not all exist.
    pub fn candidates(home: &Path, project: Option<&Path>) -> Vec<Self> {
        let at = |(client, location): (&'static Client, &'static Location)| {
            let files = location.locate(home, project).files.into_iter().filter(|file| !file.is_dir());
            files.map(move |file| Self {
                path: config_path(&file),
                client,
                location,
                project: project.map(Into::into),
            })
        };
        locations().flat_map(at).filter(|source| !plugins::is_left_over(source)).collect()
    }

    /// `path` is as [`config_path`] gives it. Outside the user's own locations, its ending tells whose it is.
    pub fn of(machine: &Machine, path: &Path) -> Self {
        if let Some(source) = machine.user_sources().iter().find(|source| source.path == path) {
            return source.clone();
        }
        let endings = locations()
            .filter(|(_, location)| !matches!(location.scope, ConfigScope::Plugin | ConfigScope::Managed));
        let endings = endings.filter_map(|(client, location)| Some((location.ends(path)?, client, location)));
        let (depth, client, location) = endings
            .min_by_key(|(depth, ..)| std::cmp::Reverse(*depth))
            .unwrap_or((0, &ANY, &ANY.locations[0]));
        let project = path.ancestors().nth(depth).filter(|_| location.is_in_project());
        Self { path: path.into(), client, location, project: project.map(Into::into) }
    }

    /// Why Scry does not edit the file.
    pub fn read_only_reason(&self) -> Option<&'static str> {
        match self.location.scope {
            ConfigScope::Plugin => Some("It belongs to a plugin, whose next update discards any edit"),
            ConfigScope::Managed => Some("Your administrator manages it"),
            _ if Format::of(&self.path) == Format::Yaml => {
                Some("It is YAML, where an edit could disturb the rest")
            }
            _ => None,
        }
    }

    /// The edits that make `old` into `new` in front matter, if reading them back shows that they do just that.
    pub fn front_matter_edits(&self, text: &str, old: &Entry, new: &Entry) -> Option<Vec<Edit>> {
        let words = |entry: &Entry| entry.launch().filter(|_| !entry.is_remote()).map(Launch::words);
        let edits =
            edit::front_matter::relaunch(text, old.table.first()?, &old.name, &words(old)?, &words(new)?)?;
        let (before, after) = (self.entries(text).ok()?, self.entries(&edit::apply(text, &edits)).ok()?);
        let is_as_meant = |(before, after): (&Entry, &Entry)| match before.id == old.id {
            true => words(after) == words(new),
            false => after.value == before.value,
        };
        (before.len() == after.len() && before.iter().zip(&after).all(is_as_meant)).then_some(edits)
    }

    pub fn scope_of(&self, entry: &Entry) -> ConfigScope {
        if entry.project.is_some() { ConfigScope::Local } else { self.location.scope }
    }

    pub fn read(&self) -> Result<(TextFile, Vec<Entry>), Error> {
        let file = TextFile::read(&self.path)?;
        let entries = self.entries(&file.text)?;
        Ok((file, entries))
    }

    /// A file that is missing or has no table for servers has none. One in mid-edit is an error.
    pub fn entries_if_any(&self) -> Result<Vec<Entry>, Error> {
        match self.read() {
            Err(Error::NotFound { .. } | Error::NoServers { .. }) => Ok(Vec::new()),
            read => Ok(read?.1),
        }
    }

    pub fn entries(&self, text: &str) -> Result<Vec<Entry>, Error> {
        let (format, tables, broken) =
            (Format::of(&self.path), self.location.tables, || Error::broken(&self.path));
        let converted = match format {
            Format::Json | Format::Toml => None,
            Format::Yaml => Some(yaml::tables_as_json(text, tables)),
            Format::FrontMatter => Some(yaml::tables_as_json(&front_matter::servers(text), tables)),
        };
        let converted = converted.transpose().map_err(broken())?;
        let text = converted.as_deref().unwrap_or(text);
        let root = format.parse(text).map_err(broken())?;

        let mut entries = Vec::new();
        for table in tables {
            add_entries(text, format, &root, table, &mut entries).map_err(broken())?;
        }
        let (is_turned_off, mut ids) = (plugins::is_turned_off(self), HashSet::new());
        for entry in &mut entries {
            entry.disabled |= is_turned_off;
            if let Some(project) = &entry.project {
                entry.id = format!("{} ({project})", entry.id);
            } else if !ids.insert(entry.id.clone()) {
                entry.id = format!("{} ({})", entry.id, entry.table.join("."));
            }
        }
        if entries.is_empty() && json::descend(&root, tables[0].keys).is_none() {
            return Err(Error::NoServers { path: self.path.clone(), key: tables[0].keys.join(".") });
        }
        Ok(entries)
    }
}

fn add_entries(
    text: &str,
    format: Format,
    root: &Object,
    table: &Table,
    entries: &mut Vec<Entry>,
) -> Result<(), Syntax> {
    let mut found = vec![(Vec::<String>::new(), root)];
    for key in table.keys {
        let mut deeper = Vec::new();
        for (keys, object) in found {
            let members = json::members(object).into_iter();
            for member in members.filter(|member| [EACH_PROJECT, member.name.as_str()].contains(key)) {
                let keys = [&keys[..], &[member.name.as_str().to_owned()]].concat();
                deeper.extend(member.value.as_object().map(|inner| (keys, inner)));
            }
        }
        found = deeper;
    }

    let dialect = table.dialect;
    let excluded = dialect
        .excluded
        .split_last()
        .and_then(|(key, above)| json::strings(json::get(json::descend(root, above)?, key)?.as_array()?));
    let project_at = table.keys.iter().position(|key| *key == EACH_PROJECT);
    for (keys, servers) in found {
        for member in json::members(servers) {
            limits::check_server(format, text, member.range.start, entries.len())?;
            let notation = match format {
                Format::Toml => Notation::Toml([&keys[..], &[member.name.as_str().to_owned()]].concat()),
                _ => Notation::Json,
            };
            let mut entry = Entry::read(text, member, notation, dialect);
            if let Some(name) = dialect.named_by.and_then(|key| json::get(root, key)?.as_string_lit()) {
                (entry.name, entry.id) = (name.value.to_string(), name.value.to_string());
            }
            entry.disabled |= excluded.iter().flatten().any(|name| *name == entry.name);
            entry.project = project_at.map(|at| keys[at].clone());
            entry.table = keys.clone();
            if !(dialect.has_builtins
                && matches!(entry.kind, Kind::Invalid(EntryError::NoCommand | EntryError::NotAnObject)))
            {
                entries.push(entry);
            }
        }
    }
    Ok(())
}
