use std::process::ExitCode;

use anyhow::Context;
use scry_configs::Machine;
use scry_home::DataDir;
use scry_remote::Account;
use scry_vault::Place;

use crate::{
    attending::{block_on, tell_of_sign_in},
    target::TargetArgs,
    terminal,
};

/// Sign in to a remote server by OAuth, for every client that reaches it through Scry
///
/// Each entry has its own sign-in. One made with --url goes to the first entry of that URL that needs one.
#[derive(clap::Args)]
#[command(
    mut_arg("command", |command| command.hide(true)),
    after_help = "Example:\n  scry login --server tracker\n  scry login --url https://mcp.example.com/mcp"
)]
pub struct Login {
    #[command(flatten)]
    target: TargetArgs,
}

/// Forget the sign-in to a remote server, and revoke its tokens
///
/// With --url, every entry of that URL is signed out.
#[derive(clap::Args)]
#[command(
    mut_arg("command", |command| command.hide(true)),
    after_help = "Example:\n  scry logout --server tracker"
)]
pub struct Logout {
    #[command(flatten)]
    target: TargetArgs,
}

impl Login {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let account = account(&self.target, data)?;
        match block_on(async { Ok(account.sign_in().await) })? {
            Ok(place) => {
                let place = match place {
                    Some(Place::Keyring) => "the system's keyring".into(),
                    _ => data.secrets().display().to_string(),
                };
                terminal::say(format_args!("Signed in to {}. The tokens are in {place}.", account.place()))?;
                if self.target.server.is_none() {
                    terminal::say(
                        "An entry of this URL that is signed in keeps its account. To change that, use --server NAME.",
                    )?;
                }
                Ok(ExitCode::SUCCESS)
            }
            Err(failure) => {
                terminal::warn(failure);
                Ok(ExitCode::FAILURE)
            }
        }
    }
}

impl Logout {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let account = account(&self.target, data)?;
        let had_signed_in = block_on(async { Ok(account.sign_out().await?) })?;
        let outcome = if had_signed_in { "Signed out of" } else { "There was no sign-in to" };
        terminal::say(format_args!("{outcome} {}.", account.place()))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn account(target: &TargetArgs, data: &DataDir) -> anyhow::Result<Account> {
    anyhow::ensure!(target.is_given(), "name a remote server: `--server NAME` or `--url URL`");
    let launch = target.launch(data)?;
    let remote = launch
        .remote
        .with_context(|| format!("`{}` is a stdio server, and has no sign-in", launch.server))?;
    let here = std::env::current_dir().context("cannot tell which folder this is")?;
    let entry = match &target.server {
        Some(name) => {
            let servers = scry_configs::configured_servers(&Machine::current(data)?, Some(&here)).servers;
            servers.into_iter().find(|server| server.name == *name).and_then(|server| server.sign_in_name)
        }
        None => None,
    };
    Ok(Account::new(&remote, entry.as_deref(), Some(data), tell_of_sign_in)?)
}
