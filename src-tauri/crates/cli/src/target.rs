//! `TARGET`: the server that a command starts.

use anyhow::Context;
use scry_home::DataDir;
use scry_host::{CommandTarget, Environment, Launch, Target};

/// Optional as it stands. A command that needs one calls [`TargetArgs::launch`], which says so if it is absent.
#[derive(clap::Args)]
#[group(id = "target", multiple = false)]
pub struct TargetArgs {
    /// A server of this folder's configs or your own, found as Claude Code finds it
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Or a server's command and its arguments
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl TargetArgs {
    pub fn target(&self) -> anyhow::Result<Option<Target>> {
        let folder = || std::env::current_dir().context("cannot tell which folder this is").map(Some);
        Ok(match (&self.server, self.command.is_empty()) {
            (Some(name), _) => Some(Target::Configured { name: name.clone(), project: folder()? }),
            (None, true) => None,
            (None, false) => Some(Target::Command(CommandTarget {
                command: self.command.clone(),
                cwd: folder()?,
                ..CommandTarget::default()
            })),
        })
    }

    pub fn launch(&self, data: &DataDir) -> anyhow::Result<Launch> {
        let target = self.target()?.context("name a server: `--server NAME`, or `-- COMMAND [ARG…]`")?;
        Ok(target.find(data)?.launch(data, &Environment::inherited())?)
    }
}
