use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use scry_home::{DataDir, PrivateCopy, Settings, stable_copy};
use scry_redact::Redactor;

use crate::{
    Error,
    discovery::Source,
    display::mask,
    entry::{Entry, Relay},
};

/// This user's side of a plan: their relay, their settings and where their clients keep things.
pub struct Machine {
    pub(crate) data: DataDir,
    pub(crate) settings: Settings,
    /// The settings' private copies, by the file that they were made from.
    copies: HashMap<PathBuf, Vec<PrivateCopy>>,
    redactor: OnceLock<Redactor>,
    pub(crate) home: PathBuf,
    user_sources: OnceLock<Vec<Source>>,
    claude_config_dir: Option<PathBuf>,
}

impl Machine {
    /// Reads the environment and the settings. Nothing is created.
    pub fn current(data: &DataDir) -> Result<Self, Error> {
        // Broken settings must not keep anybody from unwrapping; wrapping reports them when it saves.
        let settings =
            Settings::load(data).inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        let mut copies = HashMap::<_, Vec<_>>::new();
        for copy in &settings.private_copies {
            copies.entry(copy.file.clone()).or_default().push(copy.clone());
        }
        let claude_config_dir = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
        Ok(Self {
            data: data.clone(),
            redactor: OnceLock::new(),
            settings,
            copies,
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

    /// A command line as it may be shown.
    pub fn mask_command(&self, words: &[String]) -> Vec<String> {
        mask::words(self.redactor(), words)
    }

    /// A URL as it may be shown.
    pub fn mask_url(&self, url: &str) -> String {
        self.redactor().url(url)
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

    pub(crate) fn private_copies(&self, file: &Path) -> &[PrivateCopy] {
        self.copies.get(file).map_or(&[], Vec::as_slice)
    }

    /// For a private copy in Claude Code's local scope, the `.mcp.json` that it was made from.
    pub(crate) fn copied_from(&self, entry: &Entry) -> Option<PathBuf> {
        let file = entry.copy_origin(entry.project.as_ref()?)?;
        let is_recorded = self.private_copies(&file).iter().any(|copy| copy.server == entry.name);
        (is_recorded || self.relay().is_ok_and(|relay| entry.launch().is_some_and(|it| relay.made_copy(it))))
            .then_some(file)
    }

    /// What the shared entry was when it was copied from `file` into `state`, unless the data was cleared since.
    pub(crate) fn copied(&self, file: &Path, state: &Path, server: &str) -> Option<&str> {
        let copy =
            self.private_copies(file).iter().find(|copy| copy.kept_in == state && copy.server == server)?;
        Some(&copy.fingerprint)
    }

    /// The `.claude.json` that the environment names.
    pub(crate) fn claude_state(&self) -> PathBuf {
        self.claude_config_dir.as_ref().unwrap_or(&self.home).join(".claude.json")
    }

    /// Every `.claude.json` that may hold private copies from `file`, the one in use first.
    pub(crate) fn claude_states(&self, file: &Path) -> Vec<PathBuf> {
        let mut states: Vec<_> = self.private_copies(file).iter().map(|copy| copy.kept_in.clone()).collect();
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
