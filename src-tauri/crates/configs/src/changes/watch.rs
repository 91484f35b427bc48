//! What has to be watched, to notice a change in any config that exists or could come to exist.

use std::path::{Path, PathBuf};

use scry_home::{DataDir, watch::Target};

use crate::{ConfigScope, Machine, clients::matches, discovery::locations};

/// `opened` is watched beside the known projects.
pub fn watch_targets(data: &DataDir, opened: Option<&Path>) -> Vec<Target> {
    let mut targets = vec![Target::file(data.settings()), Target::file(data.seen_servers())];
    // Without a home there are no configs, and the review says so.
    let Ok(machine) = Machine::current(data).map(|machine| machine.with_project(opened)) else {
        return targets;
    };
    targets.extend(machine.settings.wrapped_files.iter().map(Target::file));
    for project in machine.settings.projects.iter().filter(|project| project.is_dir()).map(Some).chain([None])
    {
        let scopes = [ConfigScope::User, ConfigScope::Project];
        targets.extend(targets_in(&machine, &scopes, project.map(PathBuf::as_path)));
    }
    targets
}

/// Only the configs in one project's folder, whether it is a known project or not.
pub fn project_watch_targets(data: &DataDir, project: &Path) -> Vec<Target> {
    let targets = |machine| targets_in(&machine, &[ConfigScope::Project], Some(project));
    Machine::current(data).map(targets).unwrap_or_default()
}

fn targets_in(machine: &Machine, scopes: &[ConfigScope], project: Option<&Path>) -> Vec<Target> {
    let mut targets = Vec::new();
    for (_, location) in locations().filter(|(_, it)| scopes.contains(&it.scope)) {
        let located = location.locate(&machine.home, project);
        targets.extend(located.files.into_iter().map(Target::file));
        targets.extend(located.searched.into_iter().map(|(folder, pattern)| {
            Target::folder(folder)
                .only(move |path| matches(pattern, &path.file_name().unwrap_or_default().to_string_lossy()))
        }));
    }
    targets
}
