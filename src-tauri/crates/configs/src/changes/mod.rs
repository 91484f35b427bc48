//! Noticing servers that are new, and wrapped entries that a client has overwritten.

pub mod watch;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use scry_home::{DataDir, Digest, files};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Machine,
    discovery::{read_all, sources},
    entry::Kind,
    system::resolve,
    wrap::apply::lock_configs,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct ConfigChange {
    pub kind: ConfigChangeKind,
    pub file: String,
    /// As in [`crate::ServerRow`].
    pub id: String,
    pub server: String,
    pub client: Option<String>,
    /// The project that the server is limited to.
    pub project: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ConfigChangeKind {
    New,
    /// It was wrapped, and something other than Scry took the relay out.
    Overwritten,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Review {
    pub changes: Vec<ConfigChange>,
    /// Differs whenever any entry does, but not when a client merely saves its file.
    pub fingerprint: String,
}

/// What the user has been shown.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Seen {
    /// The projects that have been reviewed, and `""` for the user's own configs. At first, nothing is new.
    reviewed: BTreeSet<String>,
    /// By file and entry, whether it was wrapped. An entry that is gone stays, as a file may be in mid-write.
    entries: BTreeMap<String, BTreeMap<String, bool>>,
}

impl Seen {
    /// The caller holds the configs' lock.
    fn update<T>(data: &DataDir, change: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        let path = data.seen_servers();
        let before: Self =
            fs::read(&path).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default();
        let mut seen = before.clone();
        let result = change(&mut seen);
        if seen != before {
            let text = serde_json::json!(seen).to_string();
            files::write_private(&path, text.as_bytes()).map_err(scry_home::Error::io("write", &path))?;
        }
        Ok(result)
    }
}

/// Records what Scry itself has done to a file's entries. The caller holds the configs' lock.
pub(crate) fn record(
    data: &DataDir,
    file: &Path,
    entries: impl Iterator<Item = (String, bool)>,
) -> Result<(), Error> {
    Seen::update(data, |seen| seen.entries.entry(file.display().to_string()).or_default().extend(entries))
}

/// Compares the editable configs of the user and the known projects with what the user has seen.
///
/// `opened` counts as a known project, and the changes in `dismissed` count as seen from now on.
pub fn review_configs(
    data: &DataDir,
    opened: Option<&Path>,
    dismissed: &[ConfigChange],
) -> Result<Review, Error> {
    // Under the lock, an unwrap that is half done cannot pass for a client's doing.
    let _lock = lock_configs(data)?;
    let machine = Machine::current(data)?.with_project(opened);
    let projects = &machine.settings.projects;
    let mut sources = sources(&machine, projects);
    sources.retain(|source| source.read_only_reason().is_none());

    let (mut digest, mut current, mut copied) = (Digest::default(), Vec::new(), BTreeSet::new());
    for (source, entries) in read_all(sources) {
        digest.add(source.path.as_os_str().as_encoded_bytes());
        for entry in entries.map_err(|error| digest.add(error.to_string())).unwrap_or_default() {
            digest.add(&entry.id);
            digest.add(entry.value.to_string());
            match machine.copied_from(&entry) {
                Some(file) => _ = copied.insert((file, entry.name)),
                None if matches!(entry.kind, Kind::Invalid(_)) => {}
                None => current.push((source.clone(), entry)),
            }
        }
    }

    let owner = |project: Option<&PathBuf>| {
        project.map(|path| resolve(path).display().to_string()).unwrap_or_default()
    };
    let changes = Seen::update(data, |seen| {
        let mut changes = Vec::new();
        for (source, entry) in current {
            let file = source.path.display().to_string();
            let is_wrapped =
                entry.is_wrapped() || copied.contains(&(source.path.clone(), entry.name.clone()));
            let known = seen.entries.entry(file.clone()).or_default();
            let kind = match known.get(&entry.id) {
                _ if is_wrapped => None,
                Some(true) => Some(ConfigChangeKind::Overwritten),
                None if seen.reviewed.contains(&owner(source.project.as_ref())) => {
                    Some(ConfigChangeKind::New)
                }
                _ => None,
            };
            let change = kind.map(|kind| ConfigChange {
                kind,
                file,
                id: entry.id.clone(),
                server: entry.name.clone(),
                client: source.client.name.map(String::from),
                project: entry.project.map(PathBuf::from).or(source.project),
            });
            match change.filter(|change| !dismissed.contains(change)) {
                Some(change) => changes.push(change),
                None => _ = known.insert(entry.id, is_wrapped),
            }
        }
        seen.reviewed.extend(projects.iter().map(Some).chain([None]).map(owner));
        changes
    })?;
    Ok(Review { changes, fingerprint: digest.finish() })
}
