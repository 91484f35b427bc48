//! Which server is meant, and whether it may be started.
//!
//! What is typed in a terminal is its own consent. The window starts a server only as it was shown: see
//! [`Servers::as_shown`].

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use scry_configs::Machine;
use scry_home::DataDir;
pub use scry_host::{CommandTarget, Launch, Launcher, NewServer, ServerKey, ServerListing, ServerSpec};
use scry_host::{Environment, Error as HostError};
pub use scry_remote::{BadRemote, Bridge, OAuthOptions, Remote, Transport};
use serde::Serialize;

use crate::Result;

/// What the user typed for the variables that had no value, by name.
pub type Values = HashMap<String, String>;

#[derive(Debug, PartialEq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum AddResult {
    Added {
        key: ServerKey,
    },
    /// Nothing was added.
    NameTaken {
        name: String,
        by_config: bool,
    },
}

/// With this process's variables.
pub fn from_terminal(data: &DataDir, spec: &ServerSpec) -> Result<Launch> {
    Ok(spec.launch(data, &Environment::inherited())?)
}

/// The command as the user is shown it, with its secrets masked.
pub(crate) fn shown(data: &DataDir, spec: &ServerSpec) -> Result<String> {
    Ok(spec.shown(&Machine::current(data)?))
}

/// The servers that the window can start: those of today's configs, and those that were added by hand.
///
/// What was typed may be secret, so none of it is saved. Methods that take `data` read files, and may block.
#[derive(Clone, Default)]
pub struct Servers(Arc<Mutex<Typed>>);

#[derive(Default)]
struct Typed {
    added: Vec<ServerSpec>,
    /// Each for one entry as it stood, so that no other command is handed a secret meant for this one.
    values: Vec<(ServerSpec, Values)>,
}

impl Servers {
    pub fn list(&self, data: &DataDir, project: Option<&Path>) -> Result<ServerListing> {
        let added = self.typed().added.clone();
        Ok(scry_host::list_servers(data, project, &added)?)
    }

    /// For the form. A name that is in use is only taken over with `replace`.
    pub fn add_typed(&self, data: &DataDir, server: &NewServer, replace: bool) -> Result<AddResult> {
        let spec = server.spec()?;
        let is_added = self.typed().added.iter().any(|known| known.key() == spec.key());
        let is_configured = || {
            let listing = self.list(data, spec.project.as_deref());
            listing.map(|listing| listing.servers.iter().any(|known| known.key == spec.key()))
        };
        if !replace && (is_added || is_configured()?) {
            return Ok(AddResult::NameTaken { name: spec.name, by_config: !is_added });
        }
        Ok(AddResult::Added { key: self.add(spec) })
    }

    /// It takes the place of an added server of the same name and project, and hides a configured one.
    pub fn add(&self, spec: ServerSpec) -> ServerKey {
        let key = spec.key();
        self.remove(&key);
        self.typed().added.push(spec);
        key
    }

    pub(crate) fn remove(&self, key: &ServerKey) {
        self.typed().added.retain(|spec| spec.key() != *key);
    }

    /// How the server starts, if its command is still the one that the user was `shown`.
    pub fn as_shown(&self, data: &DataDir, key: ServerKey, shown: &str) -> Result<(ServerSpec, Launch)> {
        let spec = self.unchanged(data, key, shown)?;
        let launch = self.launch(data, &spec)?;
        Ok((spec, launch))
    }

    /// The same for a caller that can ask the user: the inner error names the variables that need `values`.
    pub(crate) fn as_shown_with(
        &self,
        data: &DataDir,
        (key, shown): (ServerKey, &str),
        values: Option<Values>,
    ) -> Result<Result<Launch, Vec<String>>> {
        let spec = self.unchanged(data, key, shown)?;
        // A bench would hide all that its server says, and give no reason.
        scry_home::redactor(data)?;
        if let Some(values) = values {
            self.set_values(spec.clone(), values);
        }
        match self.launch(data, &spec) {
            Err(HostError::Unresolved { names, .. }) => Ok(Err(names)),
            launch => Ok(Ok(launch?)),
        }
    }

    /// So that the next start asks again.
    pub fn forget_values(&self, data: &DataDir, key: ServerKey) -> Result<()> {
        self.set_values(self.find(data, key)?, Values::new());
        Ok(())
    }

    pub(crate) fn find(&self, data: &DataDir, key: ServerKey) -> Result<ServerSpec, HostError> {
        let added = self.typed().added.iter().find(|spec| spec.key() == key).cloned();
        added.map_or_else(|| key.find(data), Ok)
    }

    /// A server that was added by hand under this name is meant in any project, unless a config has one.
    pub(crate) fn meant(&self, data: &DataDir, key: ServerKey) -> ServerKey {
        let is_unknown = matches!(self.find(data, key.clone()), Err(HostError::UnknownServer { .. }));
        self.typed()
            .added
            .iter()
            .find(|spec| is_unknown && spec.name == key.name)
            .map_or(key, ServerSpec::key)
    }

    /// With the login shell's variables.
    pub(crate) fn launch(&self, data: &DataDir, spec: &ServerSpec) -> Result<Launch, HostError> {
        let values = self.typed().values.iter().find(|(known, _)| known == spec).map(|(_, it)| it.clone());
        spec.launch(data, &Environment::of_login_shell().with_answers(values.unwrap_or_default()))
    }

    fn unchanged(&self, data: &DataDir, key: ServerKey, was_shown: &str) -> Result<ServerSpec> {
        let spec = self.find(data, key)?;
        if shown(data, &spec)? != was_shown {
            return Err(HostError::CommandChanged { server: spec.name }.into());
        }
        Ok(spec)
    }

    fn set_values(&self, spec: ServerSpec, values: Values) {
        let all = &mut self.typed().values;
        all.retain(|(known, _)| *known != spec);
        all.push((spec, values));
    }

    fn typed(&self) -> MutexGuard<'_, Typed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_use_is_taken_over_only_on_request() {
        let (folder, servers) = (tempfile::tempdir().unwrap(), Servers::default());
        let data = DataDir::at(folder.path().join("data"));
        std::fs::write(folder.path().join(".mcp.json"), r#"{"mcpServers": {"shop": {"command": "a"}}}"#)
            .unwrap();
        let add = |command: &str, replace| {
            let (name, folder) = ("shop".into(), folder.path().display().to_string());
            let typed = NewServer {
                name,
                command: command.into(),
                folder,
                variables: String::new(),
                headers: String::new(),
            };
            servers.add_typed(&data, &typed, replace).unwrap()
        };
        assert_eq!(add("b", false), AddResult::NameTaken { name: "shop".into(), by_config: true });
        let AddResult::Added { key } = add("b", true) else { panic!("it was not added") };
        assert_eq!(add("c", false), AddResult::NameTaken { name: "shop".into(), by_config: false });
        assert_eq!(shown(&data, &servers.find(&data, key).unwrap()).unwrap(), "b");
    }

    #[test]
    fn a_server_whose_command_has_changed_since_it_was_shown_is_refused() {
        let (folder, servers) = (tempfile::tempdir().unwrap(), Servers::default());
        let data = DataDir::at(folder.path().to_owned());
        let add = |script: &str| {
            let command = vec!["node".into(), script.into()];
            servers.add(
                CommandTarget { name: Some("shop".into()), command, ..Default::default() }.spec().unwrap(),
            )
        };
        let key = add("shop.js");
        let shown = shown(&data, &servers.find(&data, key.clone()).unwrap()).unwrap();
        assert!(servers.unchanged(&data, key.clone(), &shown).is_ok());
        add("bank.js");
        let refusal = servers.as_shown(&data, key, &shown).err().unwrap();
        assert!(refusal.message.contains("has changed since it was shown"), "{refusal}");
    }
}
