//! What git knows of a file or a folder, without running anything that the repository names.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use scry_home::TextFile;

use super::programs;

/// Whether writing to `file` would show in `git status` as a change to a tracked file.
///
/// Inside a repository that git cannot read, the answer is yes: that is the cautious one both
/// for editing a shared file and for believing an approval.
pub fn tracks(file: &Path) -> bool {
    // A tracked file may have been deleted, along with its folder.
    let resolved = |part: &Path| {
        let missing = file.strip_prefix(part).ok()?;
        Some(dunce::canonicalize(part).ok()?.iter().chain(missing).collect::<PathBuf>())
    };
    let Some(file) = file.ancestors().find_map(resolved) else { return false };
    let answers = checkouts(&file).map(|root| lists(root, &file));
    let mut answers = answers.inspect(|listed| tracing::debug!(file = %file.display(), ?listed, "asked git"));
    // An outer repository can track files within an inner one.
    answers.next().is_some_and(|nearest| nearest != Some(false)) || answers.any(|outer| outer == Some(true))
}

/// The top of the checkout that holds `folder`.
pub fn checkout(folder: &Path) -> Option<&Path> {
    checkouts(folder).next()
}

/// The same, but for a worktree that of the main checkout, or the bare repository that it belongs to.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let root = checkout(folder)?;
    let follow = |base: &Path, file: &str| {
        let text = TextFile::read(&base.join(file)).ok()?.text;
        dunce::canonicalize(base.join(text.trim_start_matches("gitdir:").trim())).ok()
    };
    // Without the link back, any folder could pass for a worktree of a project that the user trusts.
    let own = follow(root, ".git").filter(|own| follow(own, "gitdir") == Some(root.join(".git")));
    let common = own.and_then(|own| follow(&own, "commondir").filter(|common| own.starts_with(common)));
    Some(match common {
        Some(common) if common.ends_with(".git") => common.parent()?.into(),
        Some(bare) => bare,
        None => root.into(),
    })
}

fn checkouts(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|dir| dir.join(".git").exists())
}

/// `None` if git is missing or refuses.
fn lists(root: &Path, file: &Path) -> Option<bool> {
    let mut command = Command::new(programs::find("git")?);
    scry_home::appimage::leave(&mut command);
    // Inside a git hook these point at another repository or index.
    for (variable, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(variable);
    }
    command
        // A partial clone would fetch missing objects, through a program of its choosing.
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")])
        // Empty, not `false`: before version 2.35 git took any word as the name of a hook.
        .args(["-c", "core.fsmonitor=", "--literal-pathspecs", "-C"])
        .arg(root)
        .args(["ls-files", "--"])
        .arg(file.strip_prefix(root).ok()?)
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, scry_home::CREATE_NO_WINDOW);
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(!output.stdout.is_empty())
}
