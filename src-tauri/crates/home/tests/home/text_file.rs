use std::fs;

use scry_home::{DataDir, FileError, TextFile};

#[test]
fn a_file_keeps_its_encoding_and_another_writers_change() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("AGENTS.md");
    fs::write(&path, b"\xff\xfea\0").unwrap();
    let file = TextFile::read(&path).unwrap();
    assert_eq!(file.text, "a");
    file.replace("b").unwrap();
    assert!(matches!(file.replace("c"), Err(FileError::ChangedMeanwhile { .. })));
    assert!(matches!(TextFile::blank(&path, "").replace("d"), Err(FileError::ChangedMeanwhile { .. })));
    assert_eq!(fs::read(&path).unwrap(), b"\xff\xfeb\0");
}

#[test]
fn a_file_with_two_names_changes_under_both() {
    let dir = tempfile::tempdir().unwrap();
    let (path, twin) = (dir.path().join("one"), dir.path().join("two"));
    fs::write(&path, "a long text").unwrap();
    fs::hard_link(&path, &twin).unwrap();
    TextFile::read(&path).unwrap().replace("short").unwrap();
    assert_eq!(fs::read_to_string(twin).unwrap(), "short");
}

#[test]
fn the_latest_five_backups_are_kept() {
    let dir = tempfile::tempdir().unwrap();
    let (data, path) = (DataDir::at(dir.path().join("data")), dir.path().join(".mcp.json"));
    let saved = ["1", "2", "3", "4", "5", "6"].map(|text| {
        fs::write(&path, text).unwrap();
        TextFile::read(&path).unwrap().back_up(&data).unwrap()
    });
    assert_eq!(saved.map(|backup| fs::read_to_string(backup).unwrap_or_default()).concat(), "23456");
}
