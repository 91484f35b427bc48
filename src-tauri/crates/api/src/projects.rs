//! The folders that Scry knows, and whether anything is being recorded.

use std::path::{Path, PathBuf};

use scry_home::Settings;
use scry_query::connections::{self, Recording};
use serde::Serialize;

use crate::{Context, Result};

#[derive(Serialize, specta::Type)]
pub struct Project {
    pub path: String,
    pub name: String,
    /// Whether Scry has wrapped a config in this folder.
    pub wrapped: bool,
}

#[derive(Serialize, specta::Type)]
pub struct RecordingState {
    #[serde(flatten)]
    pub store: Recording,
    /// Whether Scry has wrapped any config.
    pub wrapped: bool,
}

/// The folders that were opened, wrapped or recorded, after the one that the user has `launched` Scry on.
pub fn list(context: &Context, launched: Option<PathBuf>) -> Vec<Project> {
    // Broken settings or a broken store have their own notices, and should not empty this list.
    let settings = Settings::load(context.data()).unwrap_or_default();
    let recorded = context.db().and_then(|db| Ok(scry_query::projects::list(db)?)).unwrap_or_default();
    let opened = launched.into_iter().chain(settings.projects).filter(|folder| folder.is_dir());
    let mut projects: Vec<Project> = Vec::new();
    for folder in opened.chain(recorded.into_iter().map(PathBuf::from)) {
        let path = folder.display().to_string();
        if projects.iter().all(|known| known.path != path) {
            projects.push(Project {
                path,
                name: folder.file_name().map_or(&*folder, Path::new).display().to_string(),
                wrapped: settings.wrapped_files.iter().any(|file| file.starts_with(&folder)),
            });
        }
    }
    projects
}

pub fn recording(context: &Context) -> Result<RecordingState> {
    let wrapped = Settings::load(context.data()).is_ok_and(|settings| !settings.wrapped_files.is_empty());
    Ok(RecordingState { store: connections::recording(context.db()?)?, wrapped })
}
