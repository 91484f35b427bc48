//! Signing in to a remote server by OAuth, and out of it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use scry_configs::{ConfigScope, ConfiguredServer, Definition, Machine};
use scry_home::DataDir;
use scry_host::{Environment, Launcher, ServerSpec, Session, SessionOptions};
pub use scry_remote::Account;
use scry_remote::SignInEvent;
use scry_vault::Place;

use crate::{Error, Result, launch, session::block_on};

const TRIAL_SECONDS: u32 = 30;

/// An entry has a sign-in of its own. Any other spec stands for its URL.
pub fn account(data: &DataDir, spec: &ServerSpec, tell: fn(SignInEvent)) -> Result<Account> {
    let Some(remote) = launch::from_terminal(data, spec)?.remote else {
        return Err(Error::refused(format_args!("`{}` is a stdio server, and has no sign-in", spec.name)));
    };
    Account::new(&remote, spec.sign_in_name.as_deref(), Some(data), tell).map_err(Error::refused)
}

/// Waits for the user. Says whether the tokens went into the system's keyring, and not into the file.
pub fn login(account: &Account) -> Result<bool> {
    Ok(matches!(block_on(account.sign_in())?.map_err(Error::refused)?, Some(Place::Keyring)))
}

/// False if there was no sign-in.
pub fn logout(account: &Account) -> Result<bool> {
    block_on(account.sign_out())?.map_err(Error::refused)
}

/// Connects through the bridge as the entry would once it is wrapped, which keeps the sign-in. It writes no config.
pub fn try_entry(
    data: &DataDir,
    launcher: &dyn Launcher,
    file: &Path,
    name: &str,
    project: Option<PathBuf>,
) -> Result<()> {
    let project = scry_configs::project_of(file).map(PathBuf::from).or(project);
    let entries = scry_configs::all_servers(&Machine::current(data)?, project.as_slice()).servers;
    let is_meant = |entry: &&ConfiguredServer| {
        // One file holds the local scopes of all projects.
        let is_here = entry.scope != ConfigScope::Local
            || entry.project.as_ref().zip(project.as_ref()).is_some_and(|(own, it)| is_same_path(own, it));
        let is_remote = matches!(entry.definition, Definition::Remote(_));
        entry.name == name && is_remote && is_here && is_same_path(&entry.file, file)
    };
    let unknown =
        || Error::refused("no client is known to read this file. Try it with `scry tools --url URL`");
    let spec = ServerSpec::of(entries.iter().find(is_meant).ok_or_else(unknown)?, project.as_deref())?;
    let launch = spec.launch(data, &Environment::of_login_shell())?;
    block_on(async {
        match Session::start(launcher, &launch, SessionOptions::unattended(TRIAL_SECONDS), Arc::new(drop))
            .await
        {
            Err(scry_host::Error::Opening { reason, .. }) => return Err(Error::refused(reason)),
            started => started?.stop().await,
        }
        Ok(())
    })?
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    dunce::canonicalize(one).is_ok_and(|one| dunce::canonicalize(other).is_ok_and(|other| one == other))
}
