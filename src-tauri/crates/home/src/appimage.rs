//! Keeps an AppImage's set-up to the app itself.
//!
//! Its launcher moves into the mounted image and points `PATH`, `LD_LIBRARY_PATH`, `PYTHONHOME` and more at it.
//! The web view needs that, but no Python server could start with it, and the mount goes when the app does.

use std::{
    env,
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

/// The launcher sets these too, to values that do not name the mount.
const OF_THE_LAUNCHER: [&str; 6] =
    ["APPIMAGE", "ARGV0", "OWD", "GTK_THEME", "PYTHONDONTWRITEBYTECODE", "GST_REGISTRY_REUSE_PLUGIN_SCANNER"];

/// The image that this program runs from. A client that is an AppImage also sets `APPDIR`, which is not Scry's to undo.
static MOUNT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let mount = PathBuf::from(env::var_os("APPDIR")?);
    let programs = mount.join("usr/bin").canonicalize().ok()?;
    let is_ours = mount.join("AppRun").exists() && env::current_exe().ok()?.parent()? == programs;
    is_ours.then_some(mount)
});

pub fn is_running() -> bool {
    MOUNT.is_some()
}

/// A variable as the user had it.
pub fn variable(name: impl AsRef<OsStr>) -> Option<OsString> {
    let value = env::var_os(&name)?;
    match &*MOUNT {
        Some(mount) => without(mount, name.as_ref(), &value),
        None => Some(value),
    }
}

/// The folder in which the user started this program.
pub fn working_dir() -> io::Result<PathBuf> {
    // The runtime sets `OWD` only when it mounts the image. `PWD` is from the launcher's shell.
    let before = MOUNT.as_ref().and_then(|_| env::var_os("OWD").or_else(|| env::var_os("PWD")));
    before.map(PathBuf::from).map_or_else(env::current_dir, Ok)
}

/// Where a path that the user typed leads.
pub fn typed_path(path: PathBuf) -> PathBuf {
    match working_dir() {
        Ok(dir) if is_running() => dir.join(path),
        _ => path,
    }
}

/// Makes `command` start as it would outside the image. What it sets itself stays.
pub fn leave(command: &mut Command) -> &mut Command {
    let Some(mount) = &*MOUNT else { return command };
    for (name, value) in env::vars_os() {
        if command.get_envs().all(|(set, _)| set != name) {
            match without(mount, &name, &value) {
                Some(before) if before == value => continue,
                Some(before) => command.env(name, before),
                None => command.env_remove(name),
            };
        }
    }
    if let (None, Ok(dir)) = (command.get_current_dir(), working_dir()) {
        command.current_dir(dir);
    }
    command
}

/// `None` if the variable is only the image's.
fn without(mount: &Path, name: &OsStr, value: &OsStr) -> Option<OsString> {
    if OF_THE_LAUNCHER.iter().any(|own| name == *own) {
        return None;
    }
    if !env::split_paths(value).any(|path| path.starts_with(mount)) {
        return Some(value.into());
    }
    // Prepending to a variable that was not set leaves an empty entry, which would mean the current folder.
    let kept = env::split_paths(value).filter(|path| !path.starts_with(mount) && *path != Path::new(""));
    env::join_paths(kept).ok().filter(|joined| !joined.is_empty())
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn a_variable_loses_what_the_launcher_added_and_nothing_else() {
        for (name, value, expected) in [
            ("PATH", "/tmp/.mount_a/usr/bin/:/tmp/.mount_a/bin/:/opt/bin:/bin", Some("/opt/bin:/bin")),
            ("LD_LIBRARY_PATH", "/tmp/.mount_a/usr/lib/:", None),
            ("PYTHONPATH", "/tmp/.mount_a/usr/share/pyshared/:src", Some("src")),
            ("PYTHONHOME", "/tmp/.mount_a/usr/", None),
            ("GIO_MODULE_DIR", "/tmp/.mount_a//usr/lib/gio/modules", None),
            ("APPDIR", "/tmp/.mount_a", None),
            ("APPIMAGE", "/home/dev/Scry.AppImage", None),
            ("OTHER", "/tmp/.mount_ab/usr::", Some("/tmp/.mount_ab/usr::")),
            ("DATABASE_URL", "postgres://db:5432/shop", Some("postgres://db:5432/shop")),
            ("EMPTY", "", Some("")),
        ] {
            let left = super::without("/tmp/.mount_a".as_ref(), name.as_ref(), value.as_ref());
            assert_eq!(left, expected.map(Into::into), "{name}");
        }
    }
}
