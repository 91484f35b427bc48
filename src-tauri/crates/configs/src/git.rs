//! Asking git whether a file is tracked, without running anything that the repository names.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use crate::programs;

/// Inside a repository that git cannot read, the answer is yes: that is the cautious one both
/// for editing a shared file and for believing an approval.
pub fn tracks(file: &Path) -> bool {
    let Ok(file) = dunce::canonicalize(file) else { return false };
    let (Some(dir), Some(name)) = (file.parent(), file.file_name()) else { return false };
    let Some(root) = dir.ancestors().find(|dir| dir.join(".git").exists()) else { return false };
    let Some(git) = programs::find("git") else { return true };

    let mut command = Command::new(git);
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
        .args(["ls-files", "--error-unmatch", "--"])
        .arg(dir.strip_prefix(root).unwrap_or(dir).join(name))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, scry_home::CREATE_NO_WINDOW);
    const NOT_TRACKED: i32 = 1;
    !command.status().is_ok_and(|status| status.code() == Some(NOT_TRACKED))
}
