//! The per-user copy of `scry` that wrapped entries start.
//!
//! It lives outside the data directory and outside the installation, so that clearing the data,
//! moving the app or unmounting an AppImage breaks no server.

use std::{
    env::consts::EXE_SUFFIX,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{
    DataDir, Error, Os, Settings,
    files::{self, AtomicFile, Finished},
    user_home,
};

/// Where the copy belongs. Clients drop `XDG_*` from a server's environment, so only `HOME` counts.
pub fn path() -> Result<PathBuf, Error> {
    Ok(user_home()?.join(".local").join("lib").join("scry").join(format!("scry{EXE_SUFFIX}")))
}

/// Makes sure that the copy exists and is the running Scry or a later version.
pub fn install() -> Result<(), Error> {
    let running = running()?;
    copy(&if is_named(&running, "scry-app") { scry_beside(&running) } else { running }, &path()?, VERSION)
}

/// As [`install`], but only where a copy exists or wrapped files need one. A debug build is slow and may be
/// half done, so unasked it only takes the place of a copy that could not start at all.
pub fn refresh() -> Result<(), Error> {
    let (Ok(target), Ok(running)) = (path(), running()) else { return Ok(()) };
    // Other programs link this crate too, and must never become the user's relay.
    if !is_named(&running, "scry") && !is_named(&running, "scry-app") {
        return Ok(());
    }
    if cfg!(debug_assertions) && fs::metadata(&target).is_ok_and(|file| can_start(&file)) {
        return Ok(());
    }
    let wrapped_files = || {
        let settings = DataDir::locate(None).and_then(|data| Settings::load(&data));
        settings.is_ok_and(|settings| !settings.wrapped_files.is_empty())
    };
    if target.exists() || stamp_path(&target).exists() || wrapped_files() { install() } else { Ok(()) }
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Says which build the copy is, so that comparing needs neither to read nor to run it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    version: semver::Version,
    built: SystemTime,
    bytes: u64,
    /// When the source came onto this disk. A package may give all its builds one modification time.
    arrived: Option<(i64, i64)>,
}

#[cfg(unix)]
fn arrival(file: &fs::Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((file.ctime(), file.ctime_nsec()))
}

#[cfg(not(unix))]
fn arrival(_: &fs::Metadata) -> Option<(i64, i64)> {
    None
}

/// Where the running program was started from, which an upgrade may since have replaced.
pub fn running() -> Result<PathBuf, Error> {
    let path = std::env::current_exe().map_err(Error::io("find", "the running program"))?;
    // Linux marks the path like this when an upgrade has replaced the file.
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(path))
}

fn is_named(program: &Path, name: &str) -> bool {
    program.file_stem().is_some_and(|stem| stem == name)
}

fn scry_beside(app: &Path) -> PathBuf {
    app.with_file_name(format!("scry{EXE_SUFFIX}"))
}

fn stamp_path(target: &Path) -> PathBuf {
    target.with_file_name("version.json")
}

fn copy(source: &Path, target: &Path, version: &str) -> Result<(), Error> {
    let metadata = fs::metadata(source).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::NoScry { path: source.into() },
        _ => Error::io("read", source)(cause),
    })?;
    let ours = Stamp {
        version: version.parse().expect("Cargo versions are semver"),
        built: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH).max(SystemTime::UNIX_EPOCH),
        bytes: metadata.len(),
        arrived: arrival(&metadata),
    };
    if dunce::canonicalize(target).is_ok_and(|target| target == source) || is_current(target, &ours) {
        return Ok(());
    }
    let replace = || {
        let dir = target.parent().unwrap_or(Path::new("."));
        files::create_private_dir(dir)?;
        let _lock = files::lock(&dir.join("install.lock"))?;
        if is_current(target, &ours) {
            return Ok(());
        }
        let fresh = AtomicFile::new(target)?;
        io::copy(&mut File::open(source)?, &mut fresh.as_file())?;
        #[cfg(unix)]
        fresh.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        let fresh = fresh.finish()?;
        check_starts(fresh.path())?;
        swap(Os::CURRENT, fresh, target)?;
        tracing::info!("installed {} as the relay", source.display());
        files::write_private(&stamp_path(target), &serde_json::to_vec(&ours)?)
    };
    replace().map_err(Error::io("install the relay at", target))
}

/// Whether `target` is whole, and is `ours` or a later version. Times do not order the builds of one version:
/// a package that was installed today may have been built long ago.
fn is_current(target: &Path, ours: &Stamp) -> bool {
    let stamp =
        fs::read(stamp_path(target)).ok().and_then(|json| serde_json::from_slice::<Stamp>(&json).ok());
    let (Some(theirs), Ok(file)) = (stamp, fs::metadata(target)) else { return false };
    can_start(&file) && file.len() == theirs.bytes && (theirs == *ours || theirs.version > ours.version)
}

fn can_start(file: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(file) & 0o100 == 0 {
        return false;
    }
    file.len() > 0
}

/// A copy that cannot run, as on a home mounted `noexec`, would stop every wrapped server.
fn check_starts(program: &Path) -> io::Result<()> {
    let mut command = Command::new(program);
    crate::appimage::leave(&mut command)
        .arg("--version")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, crate::CREATE_NO_WINDOW);
    let mut tries = 0;
    loop {
        match command.status() {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => return Err(io::Error::other(format!("the copy does not run there ({status})"))),
            // A child that another thread forked holds the file open for writing until it execs.
            Err(cause) if cause.kind() == io::ErrorKind::ExecutableFileBusy && tries < 100 => tries += 1,
            Err(cause) => return Err(io::Error::other(format!("the copy does not run there ({cause})"))),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn swap(os: Os, fresh: Finished, target: &Path) -> io::Result<()> {
    if os == Os::Windows && target.exists() { swap_aside(fresh, target) } else { fresh.replace() }
}

/// Windows refuses to replace a running program, but lets it be renamed.
fn swap_aside(fresh: Finished, target: &Path) -> io::Result<()> {
    const ASIDE: &str = ".old-";
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let aside = target.with_file_name(format!("{ASIDE}{}", now.as_nanos()));
    files::once_closed(Os::Windows, || fs::rename(target, &aside))?;
    if let Err(failure) = fresh.replace() {
        files::once_closed(Os::Windows, || fs::rename(&aside, target))?;
        return Err(failure);
    }
    // Those still running cannot be removed yet; a later update collects them.
    for old in target.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        if old.file_name().to_string_lossy().starts_with(ASIDE) {
            let _ = fs::remove_file(old.path());
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    struct Scratch(tempfile::TempDir);

    impl Scratch {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        fn target(&self) -> PathBuf {
            self.0.path().join("lib/scry")
        }

        fn install(&self, body: &str, version: &str, built: u64) -> Result<(), Error> {
            let source = self.0.path().join("source");
            fs::write(&source, format!("#!/bin/sh\n{body}")).unwrap();
            let built = SystemTime::UNIX_EPOCH + Duration::from_secs(built);
            File::open(&source).unwrap().set_modified(built).unwrap();
            copy(&source, &self.target(), version)
        }

        fn installed(&self) -> String {
            fs::read_to_string(self.target()).unwrap().replace("#!/bin/sh\n", "")
        }
    }

    #[test]
    fn any_other_build_replaces_the_copy_unless_its_version_is_older() {
        let scratch = Scratch::new();
        for (body, version, built, expected) in [
            ("# a", "0.9.0", 50, "# a"),
            ("# b", "0.10.0", 10, "# b"),
            ("# c", "0.9.0", 99, "# b"),
            ("# d", "0.10.0", 5, "# d"),
            ("# e", "0.10.0", 11, "# e"),
            ("# f", "0.10.0", 11, "# f"),
        ] {
            scratch.install(body, version, built).unwrap();
            assert_eq!(scratch.installed(), expected);
        }
    }

    #[test]
    fn a_current_copy_is_not_written_again() {
        let scratch = Scratch::new();
        scratch.install("# a", "1.0.0", 1).unwrap();
        let first = File::open(scratch.target()).unwrap();
        copy(&scratch.0.path().join("source"), &scratch.target(), "1.0.0").unwrap();
        assert_eq!(first.metadata().unwrap().ino(), fs::metadata(scratch.target()).unwrap().ino());
    }

    #[test]
    fn a_damaged_copy_is_replaced_even_by_an_older_one() {
        let scratch = Scratch::new();
        scratch.install("# new", "2.0.0", 1).unwrap();
        fs::write(scratch.target(), "").unwrap();
        scratch.install("# old", "1.1.0", 1).unwrap();
        assert_eq!(scratch.installed(), "# old");
        fs::set_permissions(scratch.target(), fs::Permissions::from_mode(0o644)).unwrap();
        scratch.install("# older", "1.0.0", 1).unwrap();
        assert_eq!(scratch.installed(), "# older");
    }

    #[test]
    fn a_program_that_does_not_run_never_replaces_one_that_does() {
        let scratch = Scratch::new();
        scratch.install("# good", "1.0.0", 1).unwrap();
        let message = scratch.install("exit 3", "2.0.0", 2).unwrap_err().to_string();
        assert!(message.contains("does not run"), "{message}");
        assert_eq!(scratch.installed(), "# good");
    }

    #[test]
    fn an_app_without_scry_beside_it_says_which_file_is_missing() {
        let scratch = Scratch::new();
        let source = scry_beside(&scratch.0.path().join("scry-app"));
        let message = copy(&source, &scratch.target(), "1.0.0").unwrap_err().to_string();
        assert!(message.contains(source.to_str().unwrap()) && message.contains("missing"), "{message}");
    }

    #[test]
    fn a_copy_in_use_is_replaced_and_not_overwritten() {
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            let scratch = Scratch::new();
            scratch.install("# old", "1.0.0", 1).unwrap();
            let in_use = File::open(scratch.target()).unwrap();
            let fresh = AtomicFile::new(&scratch.target()).unwrap().finish_unsynced();
            fs::write(fresh.path(), "# new").unwrap();
            swap(os, fresh, &scratch.target()).unwrap();
            assert_eq!(scratch.installed(), "# new");
            assert!(io::read_to_string(in_use).unwrap().ends_with("# old"));
        }
    }
}
