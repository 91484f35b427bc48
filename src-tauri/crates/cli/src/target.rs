//! `TARGET`: the server that a command starts or reaches.

use anyhow::Context;
use scry_api::launch::{self, CommandTarget, Launch, ServerKey, ServerSpec};
use scry_home::DataDir;

use crate::remote::RemoteArgs;

/// Optional as it stands. A command that needs one calls [`TargetArgs::launch`], which says so if it is absent.
#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("target"))]
pub struct TargetArgs {
    /// A server of this folder's configs or your own, found as Claude Code finds it
    #[arg(long, value_name = "NAME", group = "target", conflicts_with = "RemoteArgs")]
    pub server: Option<String>,
    /// A remote server, in place of --server
    #[arg(long, group = "target")]
    url: Option<String>,
    /// A server's command and its arguments, in place of --server or --url
    #[arg(last = true, value_name = "COMMAND", group = "target", conflicts_with = "RemoteArgs")]
    command: Vec<String>,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl TargetArgs {
    pub fn is_given(&self) -> bool {
        self.server.is_some() || self.is_outside_configs()
    }

    /// Whether it is a URL or a command.
    pub fn is_outside_configs(&self) -> bool {
        self.url.is_some() || !self.command.is_empty()
    }

    /// It reads the configs, and starts nothing.
    pub fn find(&self, data: &DataDir) -> anyhow::Result<ServerSpec> {
        anyhow::ensure!(
            self.is_given(),
            "name a server: `--server NAME`, `--url URL` or `-- COMMAND [ARG…]`"
        );
        let folder = Some(std::env::current_dir().context("cannot tell which folder this is")?);
        if let Some(url) = &self.url {
            let (remote, fault) = self.remote.read(url);
            fault.map_or(Ok(()), Err)?;
            return Ok(ServerSpec::at(remote, folder));
        }
        Ok(match self.server.clone().filter(|_| self.command.is_empty()) {
            Some(name) => ServerKey { name, project: folder }.find(data)?,
            None => {
                CommandTarget { command: self.command.clone(), cwd: folder, ..Default::default() }.spec()?
            }
        })
    }

    pub fn launch(&self, data: &DataDir) -> anyhow::Result<Launch> {
        Ok(launch::from_terminal(data, &self.find(data)?)?)
    }
}
