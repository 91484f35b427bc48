//! The flags that choose whose calls an agent is told of.

use std::path::PathBuf;

use anyhow::Context;

#[derive(clap::Args)]
pub struct Project {
    /// The project's folder [default: the one that holds the current directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The calls of every project
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

impl Project {
    /// `None` for every project.
    pub fn folder(&self) -> anyhow::Result<Option<String>> {
        let folder = match &self.project {
            _ if self.all_projects => return Ok(None),
            Some(given) => {
                dunce::canonicalize(given).ok().filter(|folder| folder.is_dir()).with_context(|| {
                    format!("{} is not a folder. --project takes a project's path", given.display())
                })?
            }
            None => scry_home::project::current()
                .context("cannot tell the current directory. Name the project with --project")?,
        };
        Ok(Some(folder.to_string_lossy().into_owned()))
    }
}
