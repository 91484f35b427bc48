#![cfg(unix)]

use std::{
    fs::{self, Permissions},
    io::{ErrorKind, Write},
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use scry_home::files::{AtomicFile, resolve, write_private};

fn written(path: &Path, text: &str) -> AtomicFile {
    let mut file = AtomicFile::new(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_write_that_is_given_up_or_refused_leaves_the_old_file_alone() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("new/file");
    write_private(&path, b"old").unwrap();
    drop(written(&path, "half"));
    let refused = written(&path, "other").finish().unwrap().create_new().unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::AlreadyExists);
    assert_eq!((fs::read(&path).unwrap(), mode(&path)), (b"old".into(), 0o600));
    assert_eq!(fs::read_dir(dir.path().join("new")).unwrap().count(), 1);
}

#[test]
fn a_file_keeps_its_mode_unless_it_has_another_name() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let file = written(&path, "new");
    assert!(file.keep_identity());
    file.finish().unwrap().replace().unwrap();
    assert_eq!((fs::read(&path).unwrap(), mode(&path)), (b"new".into(), 0o640));
    fs::hard_link(&path, dir.path().join("twin")).unwrap();
    assert!(!written(&path, "newer").keep_identity());
}

#[test]
fn a_link_is_written_through_only_on_request() {
    let dir = tempfile::tempdir().unwrap();
    let (link, real) = (dir.path().join("link"), dir.path().join("real"));
    symlink("real", &link).unwrap();
    write_private(&resolve(&link), b"through").unwrap();
    assert!(link.is_symlink());
    write_private(&link, b"over").unwrap();
    assert_eq!((link.is_symlink(), fs::read(real).unwrap()), (false, b"through".into()));
}
