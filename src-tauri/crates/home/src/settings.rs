use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use scry_redact::{BadPattern, Redactor};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{DataDir, Error, files, merge_json, text};

/// `settings.json`. Every field is optional in the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub theme: Theme,
    pub redaction: RedactionRules,
    /// Folders that the user has opened or wrapped, the latest first.
    pub projects: Vec<PathBuf>,
    /// Config files with a wrapped server, in the file itself or as a private copy.
    pub wrapped_files: Vec<PathBuf>,
    pub private_copies: Vec<PrivateCopy>,
    /// The ids of the check rules that do not count, by server.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub muted_rules: BTreeMap<String, BTreeSet<String>>,
    /// The folders of Claude Code transcripts that the user has asked Scry to read and follow.
    pub transcript_dirs: Vec<PathBuf>,
    /// The same for each other client, by its name in `scry import`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub history_dirs: BTreeMap<String, Vec<PathBuf>>,
    /// The model loop reads this itself, so that a mistake in it stops nothing else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<serde_json::Value>,
    /// The same for the collector that spans are sent to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collector: Option<serde_json::Value>,
    /// Without it, the store's defaults apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

/// How much of the traces is kept. A limit that is left out or null is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
// A misspelt key would silently keep everything.
#[serde(deny_unknown_fields)]
pub struct Retention {
    pub days: Option<NonZeroU32>,
    pub megabytes: Option<NonZeroU32>,
}

impl Retention {
    pub const DEFAULT: Self = Self { days: None, megabytes: NonZeroU32::new(5000) };
    pub const UNLIMITED: Self = Self { days: None, megabytes: None };
}

/// A wrapped copy of a shared entry, kept in Claude Code's local scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PrivateCopy {
    /// The `.mcp.json` that it was copied from.
    pub file: PathBuf,
    pub server: String,
    /// The `.claude.json` that holds it.
    pub kept_in: PathBuf,
    /// A hash of the shared entry as it was copied. The entry itself may hold secrets.
    pub fingerprint: String,
}

/// What the user adds to the built-in redaction rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
// A misspelt key would silently let secrets through, so it is an error.
#[serde(deny_unknown_fields)]
pub struct RedactionRules {
    /// Names whose values are secret.
    #[serde(default)]
    pub keys: Vec<String>,
    /// Regular expressions that match secrets.
    #[serde(default)]
    pub patterns: Vec<String>,
    /// Names whose values are ordinary although a built-in rule would hide them.
    #[serde(default)]
    pub keep: Vec<String>,
}

impl RedactionRules {
    pub fn compile(&self) -> Result<Redactor, BadPattern> {
        Redactor::new(&self.keys, &self.patterns, &self.keep)
    }
}

/// The built-in rules with the user's. It fails unless every one of those can be read, because what a missing rule
/// was meant to hide would get through.
pub fn redactor(data: &DataDir) -> Result<Redactor, Error> {
    let rules = Settings::load(data)?.redaction;
    rules.compile().map_err(|cause| Error::BadPattern { path: data.settings(), cause })
}

impl Settings {
    /// A missing or empty file gives the defaults.
    pub fn load(data: &DataDir) -> Result<Self, Error> {
        let path = data.settings();
        parse(&path, &read(&path)?)
    }

    /// Loads, changes and saves under a lock, so that two processes lose neither change. Only what `change`
    /// changed is written over the file, so keys that this Scry does not know stay, at any depth.
    pub fn update(data: &DataDir, change: impl FnOnce(&mut Self)) -> Result<Self, Error> {
        Self::try_update(data, |settings| {
            change(settings);
            Ok(())
        })
    }

    /// The same for a change that may refuse. Then nothing is saved.
    pub fn try_update<E: From<Error>>(
        data: &DataDir,
        change: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<Self, E> {
        data.create()?;
        let path = data.settings();
        let _lock = files::lock(&data.lock_file("settings")).map_err(Error::io("lock", &path))?;
        let bytes = read(&path)?;
        let before: Self = parse(&path, &bytes)?;
        let mut settings = before.clone();
        change(&mut settings)?;
        if settings != before {
            // People keep their settings with their dotfiles, behind a link.
            let target = files::resolve(&path);
            let stored: Value = parse(&path, &bytes)?;
            let write = || {
                let (before, after) = (serde_json::to_value(&before)?, serde_json::to_value(&settings)?);
                let merged = merge_json(&before, &after, &stored);
                files::write_private(&target, format!("{merged:#}\n").as_bytes())
            };
            write().map_err(Error::io("write", &path))?;
        }
        Ok(settings)
    }

    pub fn is_muted(&self, server: &str, rule: &str) -> bool {
        self.muted_rules.get(server).is_some_and(|rules| rules.contains(rule))
    }

    /// Puts `project` first among the known projects.
    pub fn remember_project(&mut self, project: PathBuf) {
        self.projects.retain(|known| *known != project);
        self.projects.insert(0, project);
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.map_err(Error::io("read", path)),
    }
}

fn parse<T: DeserializeOwned + Default>(path: &Path, bytes: &[u8]) -> Result<T, Error> {
    match text::decode(bytes).map_err(|cause| Error::NotText { path: path.into(), cause })?.trim_ascii_end() {
        "" => Ok(T::default()),
        text => serde_json::from_str(text).map_err(|cause| Error::BadSettings { path: path.into(), cause }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data_with(text: &str) -> (tempfile::TempDir, DataDir) {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        fs::write(data.settings(), text).unwrap();
        (dir, data)
    }

    #[test]
    fn saving_keeps_keys_from_a_newer_version() {
        let (_dir, data) = data_with("\u{feff}{\r\n\"future\": {\"a\": 1}}\r\n");
        Settings::update(&data, |settings| settings.theme = Theme::Dark).unwrap();
        let settings = Settings::load(&data).unwrap();
        assert_eq!(settings.theme, Theme::Dark);
        assert_eq!(stored(&data)["future"]["a"], 1);
    }

    fn stored(data: &DataDir) -> Value {
        serde_json::from_slice(&fs::read(data.settings()).unwrap()).unwrap()
    }

    #[test]
    fn saving_keeps_unknown_keys_inside_a_list_that_changes() {
        let copy = |server| serde_json::json!({"file": "f", "server": server, "keptIn": "k", "fingerprint": "0", "future": 1});
        let (_dir, data) = data_with(&format!(r#"{{"privateCopies": [{}, {}]}}"#, copy("a"), copy("b")));
        Settings::update(&data, |settings| settings.private_copies.retain(|copy| copy.server == "b"))
            .unwrap();
        assert_eq!(stored(&data)["privateCopies"], serde_json::json!([copy("b")]));
    }

    #[cfg(unix)]
    #[test]
    fn a_linked_file_stays_linked() {
        let (dir, data) = data_with("{}");
        let real = dir.path().join("dotfiles.json");
        fs::rename(data.settings(), &real).unwrap();
        std::os::unix::fs::symlink(&real, data.settings()).unwrap();
        Settings::update(&data, |settings| settings.theme = Theme::Dark).unwrap();
        assert!(fs::read_to_string(real).unwrap().contains("dark"));
    }

    #[test]
    fn a_broken_file_is_named_with_its_line_and_left_alone() {
        let text = "{\n  \"redaction\": {\"pattern\": []}\n}";
        let (_dir, data) = data_with(text);
        let message =
            Settings::update(&data, |settings| settings.theme = Theme::Dark).unwrap_err().to_string();
        assert!(message.contains("unknown field `pattern`") && message.contains("line 2"), "{message}");
        assert_eq!(fs::read_to_string(data.settings()).unwrap(), text);
    }
}
