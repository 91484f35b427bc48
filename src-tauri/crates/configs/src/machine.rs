use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use scry_home::{DataDir, PrivateCopy, Settings, stable_copy};
use scry_wire::Redactor;

use crate::{Error, discovery::source::Source, entry::launch::Relay};

/// This user's side of a plan: their relay, their settings and where their clients keep things.
pub struct Machine {
    pub(crate) data: DataDir,
    pub(crate) settings: Settings,
    redactor: OnceLock<Redactor>,
    pub(crate) home: PathBuf,
    user_sources: OnceLock<Vec<Source>>,
    claude_config_dir: Option<PathBuf>,
}

impl Machine {
    /// Reads the environment and the settings. Nothing is created.
    pub fn current(data: &DataDir) -> Result<Self, Error> {
        // Broken settings must not keep anybody from unwrapping; wrapping reports them when it saves.
        let settings = Settings::load(data).unwrap_or_default();
        let claude_config_dir = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
        Ok(Self {
            data: data.clone(),
            redactor: OnceLock::new(),
            settings,
            user_sources: OnceLock::new(),
            home: scry_home::user_home()?,
            claude_config_dir: claude_config_dir.and_then(|dir| std::path::absolute(dir).ok()),
        })
    }

    /// Built on first use, since a private copy that starts has nothing to show.
    pub(crate) fn redactor(&self) -> &Redactor {
        self.redactor
            .get_or_init(|| scry_home::redactor(&self.data).unwrap_or_else(|_| Redactor::hiding_everything()))
    }

    /// Counts `project` among the known ones, without saving that.
    pub(crate) fn with_project(mut self, project: Option<&Path>) -> Self {
        self.settings.projects.extend(project.map(PathBuf::from));
        self
    }

    pub(crate) fn relay(&self) -> Result<Relay, Error> {
        let word = |path: &Path| {
            path.to_str().map(String::from).ok_or_else(|| Error::NotUnicode { path: path.into() })
        };
        Ok(Relay::new(word(&stable_copy::path()?)?, word(self.data.root())?))
    }

    /// Where the user's own configs would be. Not all exist.
    pub(crate) fn user_sources(&self) -> &[Source] {
        self.user_sources.get_or_init(|| Source::candidates(&self.home, None))
    }

    pub(crate) fn private_copies<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a PrivateCopy> {
        self.settings.private_copies.iter().filter(move |copy| copy.file == file)
    }

    /// What the shared entry was when it was copied from `file` into `state`, unless the data was cleared since.
    pub(crate) fn copied(&self, file: &Path, state: &Path, server: &str) -> Option<&str> {
        let is_it = |copy: &&PrivateCopy| copy.file == file && copy.kept_in == state && copy.server == server;
        self.settings.private_copies.iter().find(is_it).map(|copy| copy.fingerprint.as_str())
    }

    /// The `.claude.json` that the environment names.
    pub(crate) fn claude_state(&self) -> PathBuf {
        self.claude_config_dir.as_ref().unwrap_or(&self.home).join(".claude.json")
    }

    /// Every `.claude.json` that may hold private copies from `file`, the one in use first.
    pub(crate) fn claude_states(&self, file: &Path) -> Vec<PathBuf> {
        let mut states: Vec<_> = self.private_copies(file).map(|copy| copy.kept_in.clone()).collect();
        states.retain(|state| state.exists());
        // An app started from the desktop does not inherit the shell's CLAUDE_CONFIG_DIR.
        let is_sure = self.claude_config_dir.is_some() || states.contains(&self.claude_state());
        states.insert(if is_sure { 0 } else { states.len() }, self.claude_state());
        let mut seen = std::collections::HashSet::new();
        states.retain(|state| seen.insert(state.clone()));
        states
    }

    /// The user-level settings that belong with a `.claude.json`.
    pub(crate) fn claude_settings(&self, state: &Path) -> PathBuf {
        let dir = state.parent().unwrap_or(&self.home);
        let is_default = dir == self.home && self.claude_config_dir.as_ref() != Some(&self.home);
        if is_default { dir.join(".claude") } else { dir.into() }.join("settings.json")
    }
}
