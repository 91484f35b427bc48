//! Which folders the system is asked to watch.
//!
//! On macOS a process gets 21 at the default file limit, for all its watchers together. But there a whole tree counts
//! as one, and costs no more than its top folder does.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::Os;

/// Leaves room for the app's own three watchers, and for several servers' code.
const MAX_ON_MAC: usize = 4;

/// Covers `folders`, each with whether its watch is recursive. A watch does not reach into another `volume`.
pub fn roots<V: PartialEq>(
    os: Os,
    folders: &BTreeMap<PathBuf, bool>,
    volume: impl Fn(&Path) -> V,
) -> BTreeMap<PathBuf, bool> {
    if os != Os::Mac {
        return folders.clone();
    }
    let covers = |root: &Path, folder: &Path| folder.starts_with(root) && volume(root) == volume(folder);
    let mut roots = Vec::<&Path>::new();
    for folder in folders.keys() {
        if !roots.iter().rev().any(|root| covers(root, folder)) {
            roots.push(folder);
        }
    }
    while roots.len() > MAX_ON_MAC {
        let shared = roots.windows(2).filter_map(|pair| {
            let above = pair[0].ancestors().find(|above| pair[1].starts_with(above))?;
            pair.iter().all(|root| covers(above, root)).then_some(above)
        });
        let Some(nearest) = shared.max_by_key(|above| above.components().count()) else { break };
        roots.retain(|root| !covers(nearest, root));
        roots.insert(roots.partition_point(|root| *root < nearest), nearest);
    }
    roots.into_iter().map(|root| (root.to_owned(), true)).collect()
}

#[cfg(unix)]
pub fn volume(folder: &Path) -> Option<u64> {
    folder.metadata().ok().as_ref().map(std::os::unix::fs::MetadataExt::dev)
}

#[cfg(not(unix))]
pub fn volume(_: &Path) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(os: Os, folders: impl IntoIterator<Item = String>) -> Vec<String> {
        let folders = folders.into_iter().map(|folder| (folder.into(), false)).collect();
        let roots = roots(os, &folders, |folder| folder.starts_with("/u/shop/disk"));
        assert!(roots.values().all(|is_tree| *is_tree == (os == Os::Mac)));
        roots.keys().map(|root| root.display().to_string()).collect()
    }

    #[test]
    fn a_project_of_many_folders_is_one_watch_on_macos_for_each_volume() {
        let inside = (0..2000).map(|at| format!("/u/shop/src/{at}"));
        let folders = inside.chain(["/u/shop", "/u/shop/disk/a", "/u/shop2"].map(String::from));
        assert_eq!(on(Os::Mac, folders.clone()), ["/u/shop", "/u/shop/disk/a", "/u/shop2"]);
        assert_eq!([Os::Linux, Os::Windows].map(|os| on(os, folders.clone()).len()), [2003, 2003]);
    }

    #[test]
    fn scattered_folders_are_watched_from_the_nearest_that_they_share() {
        let projects = (0..50).map(|at| format!("/u/code/{at}/.cursor"));
        let folders = projects.chain(["/etc/codex", "/u/.claude"].map(String::from));
        assert_eq!(on(Os::Mac, folders), ["/etc/codex", "/u/.claude", "/u/code"]);
    }
}
