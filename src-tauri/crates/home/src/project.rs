//! What a project is, for every reader: a folder, by its real path.
//!
//! A call is recorded with the folder that its client named, which may be a link or end in a slash. It belongs to that
//! folder, and to each [root](is_root) above it. Any other folder holds only its own calls, because desktop clients
//! start their servers in `/` or the home folder, which contain everybody else's projects.

use std::{
    env, io,
    path::{Path, PathBuf},
};

/// A project as a user names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Project {
    Folder(String),
    /// The last folders of its path, in any case and with `*` as a wildcard.
    Named(String),
}

impl Project {
    /// With `is_literal`, a `*` in a whole path is no wildcard.
    pub fn typed(text: &str, is_literal: bool) -> Self {
        match text.starts_with('.').then(|| dunce::canonicalize(text).ok()).flatten() {
            Some(folder) => Self::Folder(folder.to_string_lossy().into_owned()),
            None if Path::new(text).has_root() && (is_literal || !text.contains('*')) => {
                Self::Folder(text.to_owned())
            }
            None => Self::Named(text.to_owned()),
        }
    }

    /// Whether a call recorded in `folder` belongs to it. This looks at the disk.
    pub fn contains(&self, folder: &str) -> bool {
        match self {
            _ if folder.is_empty() => false,
            Self::Folder(own) => holders(folder).contains(&real(own.as_ref())),
            Self::Named(name) => holders(folder).iter().any(|project| is_named(project, name)),
        }
    }
}

/// The project that this process was started in.
pub fn current() -> io::Result<PathBuf> {
    match env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(real(folder.as_ref())),
        None => Ok(around(&crate::appimage::working_dir()?).to_owned()),
    }
}

/// The nearest root at or above `folder`, or else `folder` itself.
fn around(folder: &Path) -> &Path {
    root(folder).unwrap_or(folder)
}

/// The nearest root at or above `folder`.
pub fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_root(folder))
}

/// Whether it is the home folder, or above it.
pub fn holds_home(folder: &Path) -> bool {
    env::home_dir().is_some_and(|home| real(&home).starts_with(real(folder)))
}

/// Whether it has a `.git` or a `.mcp.json`, and is neither the home folder nor above it.
fn is_root(folder: &Path) -> bool {
    folder.has_root()
        && [".git", ".mcp.json"].iter().any(|sign| folder.join(sign).exists())
        && !holds_home(folder)
}

/// Without links, as far as the path still exists. One from another system stays as it is.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(dunce::canonicalize(start).ok()?.join(path.strip_prefix(start).ok()?));
    let found = path.ancestors().take_while(|start| start.is_absolute()).find_map(resolved);
    found.as_deref().unwrap_or(path).components().collect()
}

/// The projects that hold a call recorded in `folder`, the innermost first.
fn holders(folder: &str) -> Vec<PathBuf> {
    let folder = real(folder.as_ref());
    folder.ancestors().filter(|above| *above == folder || is_root(above)).map(Path::to_owned).collect()
}

/// Whether the path ends in these folders, in any case and with `*` as a wildcard.
fn is_named(project: &Path, name: &str) -> bool {
    let plain = |text: &str| text.replace('\\', "/").trim_end_matches('/').to_ascii_lowercase();
    let (path, name) = (format!("/{}", plain(&project.to_string_lossy())), format!("/{}", plain(name)));
    let mut parts = name.rsplit('*');
    let before_last = parts.next().and_then(|last| path.strip_suffix(last));
    parts.fold(before_last, |rest, part| Some(&rest?[..rest?.rfind(part)?])).is_some()
}

/// Among the projects of the `recorded` folders, those that a user can mean: the one at this path, or else each of
/// this name.
pub fn meant(typed: &str, recorded: &[String]) -> Vec<String> {
    let mut known: Vec<PathBuf> = recorded.iter().flat_map(|folder| holders(folder)).collect();
    let at_path = std::path::absolute(typed).ok().map(|path| real(&path)).filter(|it| known.contains(it));
    known.retain(|project| at_path.as_ref().map_or_else(|| is_named(project, typed), |it| it == project));
    known.sort();
    known.dedup();
    known.iter().map(|project| project.to_string_lossy().into_owned()).collect()
}
