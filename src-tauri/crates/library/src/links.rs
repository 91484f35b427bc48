//! Keeps a write in the place that the user named. A cloned project chooses its own links.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use scry_home::project;

#[derive(Debug, thiserror::Error)]
#[error(
    "{} is a link to {}, which is not among the files of {}, so nothing was written. To write there, name that path",
    link.display(),
    target.display(),
    place.display()
)]
pub struct OutsideLink {
    link: PathBuf,
    target: PathBuf,
    place: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Written {
    File,
    Folder,
}

/// Refuses a path on which a link leaves its project or, where there is none, its folder. Links to folders that
/// are neither in a project nor under the working directory are the user's own, such as `/tmp` on macOS.
pub(crate) fn check(path: &Path, written: Written) -> Result<(), OutsideLink> {
    let working = env::current_dir().and_then(fs::canonicalize).ok();
    let working = working.filter(|folder| !project::holds_home(folder));
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for link in whole.ancestors().filter(|step| step.is_symlink()) {
        let Some(folder) = link.parent().and_then(|folder| fs::canonicalize(folder).ok()) else { continue };
        let is_bound = (written == Written::File && link == whole)
            || working.as_ref().is_some_and(|working| folder.starts_with(working));
        if let Some(place) = project::root(&folder).or(is_bound.then_some(folder.as_path())) {
            check_within(place, link)?;
        }
    }
    Ok(())
}

/// Refuses `link` if it leads out of `place`, or into git's own files, among which are programs.
pub(crate) fn check_within(place: &Path, link: &Path) -> Result<(), OutsideLink> {
    // Through a link to nothing, nothing can be opened and no folder is created.
    let (Ok(place), Ok(target)) = (fs::canonicalize(place), fs::canonicalize(link)) else { return Ok(()) };
    if target.strip_prefix(&place).is_ok_and(|inside| inside.iter().all(|step| step != ".git")) {
        return Ok(());
    }
    Err(OutsideLink { link: link.into(), target, place })
}
