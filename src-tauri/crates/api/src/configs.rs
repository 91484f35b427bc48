//! Finding clients' configs.

use std::path::{Path, PathBuf};

pub use scry_configs::ConfigListing;
use scry_configs::Machine;
use scry_home::Settings;
use serde::Serialize;

use crate::{Context, Result};

#[derive(Serialize, specta::Type)]
pub struct OpenedConfig {
    file: PathBuf,
    /// Set if the file is a project's `.mcp.json`.
    project: Option<PathBuf>,
}

/// Resolves a folder or file that the user picked, and remembers it if it is a project.
pub fn open(context: &Context, path: &Path) -> OpenedConfig {
    let file = scry_configs::config_path(path);
    let project = scry_configs::project_of(&file).map(PathBuf::from);
    // Broken settings have their own notice, and must not bar the way to unwrapping.
    if let Some(project) = project.clone()
        && let Err(error) = Settings::update(context.data(), |settings| settings.remember_project(project))
    {
        tracing::warn!("cannot remember a project: {error}");
    }
    OpenedConfig { file, project }
}

/// The configs of `project`, or of all projects, and those that the user has `added`.
pub fn list(context: &Context, project: Option<&Path>, added: &[PathBuf]) -> Result<ConfigListing> {
    Ok(scry_configs::list_configs(&Machine::current(context.data())?, project, added))
}
