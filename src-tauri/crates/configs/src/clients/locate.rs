//! Turning a location into paths on this machine.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use scry_home::Os;

use super::{Location, Root, table::XDG};

/// Whose locations are searched. `SCRY_PLATFORM` lets one system test those of another.
pub fn searched_os() -> Os {
    match env::var("SCRY_PLATFORM").as_deref() {
        Ok("linux") => Os::Linux,
        Ok("macos") => Os::Mac,
        Ok("windows") => Os::Windows,
        _ => Os::CURRENT,
    }
}

/// What a location comes to.
#[derive(Default)]
pub struct Located {
    /// Not all of them exist.
    pub files: Vec<PathBuf>,
    /// The folders that were searched, each with the pattern that it was searched for.
    pub searched: Vec<(PathBuf, &'static str)>,
}

impl Location {
    /// A project's location is found only with a `project`, and any other only without.
    pub fn locate(&self, home: &Path, project: Option<&Path>) -> Located {
        let mut located = Located::default();
        if self.systems.contains(&searched_os()) && self.is_in_project() == project.is_some() {
            located.enter(&self.root, home, project);
            located.descend(self.path);
        }
        located
    }

    pub fn is_in_project(&self) -> bool {
        matches!(self.root, Root::Project)
    }

    /// If `file` ends as this location does wherever its root is, how many segments agree.
    pub fn ends(&self, file: &Path) -> Option<usize> {
        let above = match self.root {
            Root::Variable(_, Root::Home, above) => above,
            _ => "",
        };
        let wanted: Vec<_> = segments(above).chain(segments(self.path)).collect();
        let mut names = file.iter().rev().map(|name| name.to_string_lossy());
        let agree =
            wanted.iter().rev().all(|pattern| names.next().is_some_and(|name| matches(pattern, &name)));
        (agree && !wanted.is_empty()).then_some(wanted.len())
    }
}

impl Located {
    fn enter(&mut self, root: &Root, home: &Path, project: Option<&Path>) {
        const ON_MAC: Root = Root::Below(&Root::Home, "Library/Application Support");
        const ON_WINDOWS: Root = Root::Variable("APPDATA", &Root::Home, "AppData/Roaming");
        let top = if Os::CURRENT == Os::Windows { r"C:\" } else { "/" };
        match *root {
            Root::Home => self.files.push(home.into()),
            Root::Project => self.files.extend(project.map(PathBuf::from)),
            Root::System => self.files.push(variable("SCRY_SYSTEM_ROOT").unwrap_or(top.into())),
            Root::Apps => match searched_os() {
                Os::Linux => self.enter(&XDG, home, project),
                Os::Mac => self.enter(&ON_MAC, home, project),
                Os::Windows => self.enter(&ON_WINDOWS, home, project),
            },
            Root::Extra(name) => self.files.extend(variable(name)),
            Root::Variable(name, ..) if variable(name).is_some() => self.files.extend(variable(name)),
            Root::Variable(_, above, path) | Root::Below(above, path) => {
                self.enter(above, home, project);
                self.descend(path);
            }
        }
    }

    fn descend(&mut self, path: &'static str) {
        for pattern in segments(path) {
            for dir in std::mem::take(&mut self.files) {
                if !pattern.contains('*') {
                    self.files.extend(pattern.split('|').map(|name| dir.join(name)));
                    continue;
                }
                let entries = fs::read_dir(&dir).into_iter().flatten().flatten();
                let mut found: Vec<_> = entries
                    .filter(|entry| matches(pattern, &entry.file_name().to_string_lossy()))
                    .map(|entry| entry.path())
                    .collect();
                found.sort();
                self.files.extend(found);
                self.searched.push((dir, pattern));
            }
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// Whether a file's name fits one segment of a location's path.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern.split('|').any(|choice| match choice.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => choice == name,
    })
}
