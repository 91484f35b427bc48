//! Starting an agent's servers, without the model's key.

use std::{env, ffi::OsString, process::Command, sync::Arc};

use scry_home::DataDir;
use scry_host::{Launch, Launcher, ServerSpec, Session, SessionOptions};

use crate::{Error, Model, ModelSettings, key::USUAL_VARIABLES};

const TIMEOUT_SECONDS: u32 = 120;

/// A server for an agent to start.
#[derive(Clone, PartialEq)]
pub struct ToolServer {
    pub launch: Launch,
    /// The variables that its own entry sets.
    declared: Vec<String>,
}

impl ToolServer {
    pub fn new(launch: Launch) -> Self {
        Self { launch, declared: Vec::new() }
    }

    /// An entry that sets a variable keeps it, even if it is a model's key.
    pub fn of(spec: &ServerSpec, launch: Launch) -> Self {
        Self { launch, declared: spec.env.iter().map(|(name, _)| name.clone()).collect() }
    }

    pub(crate) async fn start(
        &self,
        model: &Model,
        agent: &str,
        launcher: &dyn Launcher,
    ) -> Result<Session, Error> {
        let mut launch = self.launch.clone();
        launch.env.insert("SCRY_AGENT".into(), agent.into());
        // Only the bridge knows the tokens of a sign-in.
        launch.args.extend(launch.remote.is_some().then(|| "--mask-secrets".into()));
        let options = SessionOptions::unattended(TIMEOUT_SECONDS);
        let launcher = KeylessLauncher { launcher, names: self.withheld(model) };
        Session::start(&launcher, &launch, options, Arc::new(drop)).await.map_err(|error| match error {
            scry_host::Error::Opening { server, reason, .. } => {
                let secrets = super::secrets::of([&launch].into_iter(), &model.redactor);
                Error::NotStarted { server, reason: model.redactor.knowing(&secrets).text(&reason).into() }
            }
            error => error.into(),
        })
    }

    /// The providers' variables, the one in the settings, and any other that holds the key.
    fn withheld(&self, model: &Model) -> Vec<OsString> {
        // A remote server sees no variables, and the bridge needs those that hold its headers.
        if self.launch.remote.is_some() {
            return Vec::new();
        }
        let added = self.launch.env.iter().map(|(name, value)| (name.into(), value.into()));
        let key = model.key.as_ref().filter(|key| key.is_secret());
        let copies = env::vars_os()
            .chain(added)
            .filter(|(_, value)| key.is_some_and(|key| value.to_string_lossy().contains(&key.secret)));
        let names = key_variables(Some(&model.settings)).chain(copies.map(|(name, _)| name));
        names.filter(|name| self.declared.iter().all(|declared| name != declared.as_str())).collect()
    }
}

/// A launcher whose servers do not inherit the model's key.
pub struct KeylessLauncher<'a> {
    launcher: &'a dyn Launcher,
    names: Vec<OsString>,
}

impl<'a> KeylessLauncher<'a> {
    /// For a server that is started apart from its agent. It reads the settings.
    pub fn new(launcher: &'a dyn Launcher, data: &DataDir) -> Self {
        let settings =
            ModelSettings::load(data).inspect_err(|error| tracing::warn!(%error, "no key variable is known"));
        Self { launcher, names: key_variables(settings.ok().flatten().as_ref()).collect() }
    }
}

fn key_variables(settings: Option<&ModelSettings>) -> impl Iterator<Item = OsString> {
    let named = settings.and_then(|settings| settings.key_variable.as_deref());
    USUAL_VARIABLES.iter().map(|(_, name)| *name).chain(named).map(Into::into)
}

impl Launcher for KeylessLauncher<'_> {
    fn command(&self, launch: &Launch) -> Command {
        let mut command = self.launcher.command(launch);
        for name in &self.names {
            command.env_remove(name);
        }
        command
    }
}
