use std::process::ExitCode;

use scry_api::sign_in::{self, Account};
use scry_home::DataDir;

use crate::{session::warn_of_sign_in, target::TargetArgs, terminal};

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
        let Ok(is_in_keyring) = sign_in::login(&account).inspect_err(|failure| terminal::warn(failure))
        else {
            return Ok(ExitCode::FAILURE);
        };
        let place =
            if is_in_keyring { "the system's keyring".into() } else { data.secrets().display().to_string() };
        terminal::say(format_args!("Signed in to {}. The tokens are in {place}.", account.place()))?;
        if self.target.server.is_none() {
            terminal::say(
                "An entry of this URL that is signed in keeps its account. To change that, use --server NAME.",
            )?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Logout {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let account = account(&self.target, data)?;
        let outcome = if sign_in::logout(&account)? { "Signed out of" } else { "There was no sign-in to" };
        terminal::say(format_args!("{outcome} {}.", account.place()))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn account(target: &TargetArgs, data: &DataDir) -> anyhow::Result<Account> {
    anyhow::ensure!(target.is_given(), "name a remote server: `--server NAME` or `--url URL`");
    Ok(sign_in::account(data, &target.find(data)?, warn_of_sign_in)?)
}
