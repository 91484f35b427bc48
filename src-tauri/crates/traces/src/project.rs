//! What a project is, for every reader: a folder, by its real path.
//!
//! A call is recorded with the folder that its client named, which may be a link or end in a slash. It belongs to that
//! folder, and to each [root](is_root) above it. Any other folder holds only its own calls, because desktop clients
//! start their servers in `/` or the home folder, which contain everybody else's projects.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    env, io,
    path::{Path, PathBuf},
};

use rusqlite::functions::FunctionFlags;

use crate::{Error, Traces, columns, filter::sql::Where};

/// The project that this process was started in.
pub fn current() -> io::Result<PathBuf> {
    match env::var_os("CLAUDE_PROJECT_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(real(folder.as_ref())),
        None => Ok(around(&env::current_dir()?).to_owned()),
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
fn real(path: &Path) -> PathBuf {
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

/// Narrows to a project, in any table with a `project`.
pub(crate) fn within(clause: Where, project: Option<&str>) -> Where {
    match project {
        Some(project) => clause.and(IN_FOLDER, project.to_owned()),
        None => clause,
    }
}

pub(crate) const IN_FOLDER: &str = "in_project(project, ?)";
pub(crate) const IN_NAMED: &str = "in_project_named(project, ?)";

/// Adds the SQL functions of [`IN_FOLDER`] and [`IN_NAMED`]. Each looks at the disk once for a folder.
pub(crate) fn register(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    type Test = fn(&[PathBuf], &str) -> bool;
    let tests: [(&str, Test); 2] = [
        ("in_project", |holders, folder| holders.contains(&real(folder.as_ref()))),
        ("in_project_named", |holders, name| holders.iter().any(|project| is_named(project, name))),
    ];
    for (name, test) in tests {
        let verdicts = RefCell::new(HashMap::<(String, String), bool>::new());
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DIRECTONLY;
        db.create_scalar_function(name, 2, flags, move |call| {
            let Some(recorded) = call.get::<Option<String>>(0)?.filter(|folder| !folder.is_empty()) else {
                return Ok(false);
            };
            let mut verdicts = verdicts.borrow_mut();
            let verdict = verdicts.entry((recorded, call.get(1)?));
            Ok(*verdict.or_insert_with_key(|(recorded, wanted)| test(&holders(recorded), wanted)))
        })?;
    }
    Ok(())
}

impl Traces {
    /// The folders that have traffic, the latest first.
    pub fn projects(&self) -> Result<Vec<String>, Error> {
        let sql = "SELECT project FROM (
                SELECT project, started_at FROM connections UNION ALL SELECT project, started_at FROM turns WHERE shown
            ) WHERE project IS NOT NULL GROUP BY project ORDER BY max(started_at) DESC";
        let recorded: Vec<String> = columns::all(&self.db, sql, [], |row| row.get(0))?;
        let mut listed = HashSet::new();
        let folders = recorded.iter().map(|folder| real(folder.as_ref()).to_string_lossy().into_owned());
        Ok(folders.filter(|folder| listed.insert(folder.clone())).collect())
    }

    /// The projects with traffic that a user can mean: the one at this path, or else each of this name.
    pub fn projects_meant(&self, typed: &str) -> Result<Vec<String>, Error> {
        let mut known: Vec<PathBuf> = self.projects()?.iter().flat_map(|folder| holders(folder)).collect();
        let at_path = std::path::absolute(typed).ok().map(|path| real(&path)).filter(|it| known.contains(it));
        known.retain(|project| at_path.as_ref().map_or_else(|| is_named(project, typed), |it| it == project));
        known.sort();
        known.dedup();
        Ok(known.iter().map(|project| project.to_string_lossy().into_owned()).collect())
    }
}
