//! `rules.json`. A rule that cannot be read leaves the others working, and a save keeps it, as it keeps unknown keys.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use scry_home::{DataDir, files, text};
use scry_wire::handshake::CLIENT_NAME;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{BadRule, Problem, Rule};

const VERSION: u32 = 1;
const MAX_RULES: usize = 1000;
const MAX_BYTES: u64 = 32 << 20;
/// Unknown keys are kept and ignored, but to ignore one of these would apply a rule to more calls than was meant.
const MISSPELT: [(&str, &str); 3] = [("tools", "tool"), ("filter", "when"), ("if", "when")];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Home(#[from] scry_home::Error),
    #[error("{} is not a file of rules: {cause}. Correct it, or delete it", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} is from a newer Scry (format {version}). Update Scry", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error(transparent)]
    Bad(#[from] BadRule),
    #[error("there is no rule {0}")]
    NoSuchRule(u32),
    #[error("there can be at most 1,000 rules")]
    TooMany,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RuleFile {
    /// In the order in which they apply. Faults that have ended are among them.
    pub rules: Vec<Rule>,
    pub unreadable: Vec<UnreadableRule>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct UnreadableRule {
    pub id: Option<u32>,
    pub server: Option<String>,
    pub cause: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    version: u32,
    #[serde(default)]
    next_id: u32,
    rules: Vec<Value>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

pub fn path(data: &DataDir) -> PathBuf {
    data.root().join("rules.json")
}

pub fn load(data: &DataDir) -> Result<RuleFile, Error> {
    Ok(Stored::read(&path(data))?.sort())
}

/// The rules in the bytes of an exported file. `path` is for errors.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<RuleFile, Error> {
    Ok(Stored::parse(path, bytes)?.sort())
}

/// A file to export.
pub fn to_text(rules: &[Rule]) -> String {
    format!("{:#}\n", json!({ "version": VERSION, "rules": rules }))
}

/// The rules for one connection, and what keeps others from being among them. Scry's own client gets none: checks,
/// replays and the workbench judge the server.
pub fn for_connection(data: &DataDir, server: &str, agent: Option<&str>) -> (Vec<Rule>, Vec<Problem>) {
    if agent == Some(CLIENT_NAME) {
        return Default::default();
    }
    match load(data) {
        Ok(RuleFile { mut rules, mut unreadable }) => {
            rules.retain(|rule| rule.server == server);
            unreadable.retain(|rule| rule.server.as_deref().is_none_or(|name| name == server));
            let problem = |rule: UnreadableRule| Problem { rule: rule.id, message: rule.cause };
            (rules, unreadable.into_iter().map(problem).collect())
        }
        Err(error) => (Vec::new(), vec![Problem { rule: None, message: error.to_string() }]),
    }
}

/// Adds all or none, and returns them with their ids.
pub fn add(data: &DataDir, rules: Vec<Rule>) -> Result<Vec<Rule>, Error> {
    restore(data, rules.into_iter().map(|rule| Rule { id: 0, ..rule }).collect())
}

/// Undoes [`remove`]: each rule gets its id and its place back. One that is there already is left as it is.
pub fn restore(data: &DataDir, mut rules: Vec<Rule>) -> Result<Vec<Rule>, Error> {
    rules.iter().try_for_each(Rule::check)?;
    update(data, |stored| {
        for rule in &mut rules {
            if rule.id == 0 {
                rule.id = stored.next_id;
            }
            if stored.rules.iter().all(|known| id_of(known) != Some(rule.id)) {
                stored.next_id = stored.next_id.max(rule.id.checked_add(1).ok_or(Error::TooMany)?);
                let place = stored.rules.iter().position(|known| id_of(known) > Some(rule.id));
                stored.rules.insert(place.unwrap_or(stored.rules.len()), json!(rule));
            }
            if stored.rules.len() > MAX_RULES {
                return Err(Error::TooMany);
            }
        }
        Ok(rules)
    })
}

/// Removes all or none, and returns those among them that could be read.
pub fn remove(data: &DataDir, ids: &[u32]) -> Result<Vec<Rule>, Error> {
    update(data, |stored| {
        if let Some(id) = ids.iter().find(|id| stored.rules.iter().all(|rule| id_of(rule) != Some(**id))) {
            return Err(Error::NoSuchRule(*id));
        }
        let removed = stored.rules.extract_if(.., |rule| id_of(rule).is_some_and(|id| ids.contains(&id)));
        Ok(removed.filter_map(|rule| read_rule(&rule).ok()).collect())
    })
}

/// Also those that cannot be read. Returns the others.
pub fn remove_all(data: &DataDir) -> Result<Vec<Rule>, Error> {
    update(data, |stored| Ok(stored.rules.drain(..).filter_map(|rule| read_rule(&rule).ok()).collect()))
}

fn update<T>(data: &DataDir, change: impl FnOnce(&mut Stored) -> Result<T, Error>) -> Result<T, Error> {
    data.create()?;
    let path = path(data);
    let _lock = files::lock(&data.lock_file("rules")).map_err(scry_home::Error::io("lock", &path))?;
    let mut stored = Stored::read(&path)?;
    let highest = stored.rules.iter().filter_map(id_of).max().unwrap_or(0);
    stored.next_id = stored.next_id.max(highest.saturating_add(1));
    let changed = change(&mut stored)?;
    // People keep their settings with their dotfiles, behind a link.
    files::write_private(&files::resolve(&path), format!("{:#}\n", json!(stored)).as_bytes())
        .map_err(scry_home::Error::io("write", &path))?;
    Ok(changed)
}

impl Stored {
    fn read(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let is_absent = |cause: &io::Error| {
            matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
        };
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Err(cause) if !is_absent(&cause) => Err(scry_home::Error::io("read", path)(cause).into()),
            _ => Self::parse(path, &bytes),
        }
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Format {
            version: u32,
        }
        let damaged = |cause: &dyn ToString| Error::Damaged { path: path.into(), cause: cause.to_string() };
        if bytes.len() as u64 > MAX_BYTES {
            return Err(damaged(&"it is larger than 32 MiB"));
        }
        let text = text::decode(bytes).map_err(|cause| damaged(&cause))?;
        if text.trim().is_empty() {
            return Ok(Self { version: VERSION, next_id: 0, rules: Vec::new(), unknown: Map::new() });
        }
        match serde_json::from_str(&text).map_err(|cause| damaged(&cause))? {
            Format { version } if version > VERSION => Err(Error::Newer { path: path.into(), version }),
            _ => serde_json::from_str(&text).map_err(|cause| damaged(&cause)),
        }
    }

    fn sort(self) -> RuleFile {
        let mut file = RuleFile::default();
        for stored in &self.rules {
            let cause = match read_rule(stored) {
                _ if file.rules.len() == MAX_RULES => Error::TooMany.to_string(),
                Ok(rule) if rule.id != 0 && file.rules.iter().any(|known| known.id == rule.id) => {
                    "an earlier rule has the same id".to_owned()
                }
                Ok(rule) => {
                    file.rules.push(rule);
                    continue;
                }
                Err(cause) => cause,
            };
            let server = stored["server"].as_str().map(String::from);
            file.unreadable.push(UnreadableRule { id: id_of(stored), server, cause });
        }
        file
    }
}

fn read_rule(stored: &Value) -> Result<Rule, String> {
    if let Some((key, meant)) = MISSPELT.iter().find(|(key, _)| stored.get(key).is_some()) {
        return Err(format!("`{key}` is not a key of a rule. Did you mean `{meant}`?"));
    }
    let rule = Rule::deserialize(stored).map_err(|cause| cause.to_string())?;
    rule.check().map_err(|cause| cause.to_string())?;
    Ok(rule)
}

fn id_of(stored: &Value) -> Option<u32> {
    stored["id"].as_u64()?.try_into().ok()
}
