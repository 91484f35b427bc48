use std::{fs, path::PathBuf};

use crate::*;

const AWKWARD: &[&str] = &[
    "../../up",
    "CON",
    "a: b # c",
    "null",
    "---",
    "\"quoted\" \\ 'and' \u{feff}\u{fffe}",
    "Same",
    "same",
    "🙂",
    "???",
];

fn exported(shelf: &Shelf) -> PathBuf {
    let dir = shelf.dir.path().join("out");
    shelf.export(&dir).unwrap();
    dir
}

fn notes_in(dir: &std::path::Path) -> Vec<PathBuf> {
    fs::read_dir(dir.join("notes")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_export_imports_back_whole() {
    let shelf = Shelf::new();
    let long = "長".repeat(500);
    for title in AWKWARD.iter().chain([&long.as_str(), &"Same"]) {
        shelf.note(title, "\n---\ntitle: no\n---\r\n\0\u{feff} end \n\n", &["a,b", "#c", "007", "null"]);
    }
    shelf.rewrite("CON", |fields| fields.description = "two\r\n---\nlines\u{85}\u{2028}.".into());
    shelf.note("Empty", "", &[]);
    let first = shelf.bookmark("https://example.com/#a", "", &[]).unwrap().head.id;
    shelf.set_archived(&first, true).unwrap();
    shelf.set_trashed(&first, true).unwrap();
    shelf
        .set_archived(&shelf.bookmark("https://example.com/#a", "Again", &[]).unwrap().head.id, true)
        .unwrap();
    shelf
        .mark_used(&shelf.add_prompt("обзор", "$1 {{ a }}{{ b }}\n", &["b?", "a"]).unwrap().head.id)
        .unwrap();
    shelf.rewrite("обзор", |fields| fields.arguments[0].description = Some("null".into()));
    for name in ["z", "y", "x"] {
        shelf.import(&shelf.file(&format!("{name}.md"), "---\ndate: 2020-01-01\n---\nOf one time")).unwrap();
    }
    let ids = [("a", &[ContentType::Note][..]), ("b", &[])]
        .map(|(name, types)| shelf.add_filter(name, types, &[&["x", "y"], &["z"]]).id);
    shelf.reorder_filters(&[ids[1].clone(), ids[0].clone()]).unwrap();

    let (dir, copy) = (exported(&shelf), Shelf::new());
    let report = copy.import(&dir).unwrap();
    assert_eq!((&report.problems, &report.warnings), (&vec![], &vec![]));
    assert_eq!(copy.everything(), shelf.everything());
    assert_eq!(copy.filters().unwrap(), shelf.filters().unwrap());
    for library in [&shelf, &copy] {
        let again = library.import(&dir).unwrap();
        assert_eq!((again.filters_added, tally(again)), (0, [0, 0, report.added, 0]));
    }
}

#[test]
fn a_later_export_updates_a_copy_and_an_earlier_one_undoes_nothing() {
    let (shelf, copy) = (Shelf::new(), Shelf::new());
    shelf.note("Plan", "one", &[]);
    let earlier = shelf.dir.path().join("earlier");
    shelf.export(&earlier).unwrap();
    copy.import(&earlier).unwrap();
    shelf.rewrite("Plan", |fields| fields.content = "two".into());
    assert_eq!(tally(copy.import(&exported(&shelf)).unwrap()), [0, 1, 0, 0]);
    for library in [&shelf, &copy] {
        assert_eq!(tally(library.import(&earlier).unwrap()), [0, 0, 1, 0]);
    }
    assert_eq!(copy.everything(), shelf.everything());

    copy.rewrite("Plan", |fields| fields.content = "mine".into());
    shelf.rewrite("Plan", |fields| fields.content = "three".into());
    assert_eq!(tally(copy.import(&exported(&shelf)).unwrap()), [0, 0, 0, 1]);
    assert_eq!(copy.titled("Plan").fields.content, "mine");
}

#[test]
fn exporting_again_drops_outdated_files_and_nothing_that_only_the_folder_holds() {
    let shelf = Shelf::new();
    shelf.note("Old name", "text", &[]);
    let gone = shelf.note("Gone", "", &[]).head.id;
    let dir = exported(&shelf);
    shelf.rewrite("Old name", |fields| fields.title = "New name".into());
    shelf.set_trashed(&gone, true).and_then(|_| shelf.delete(&gone)).unwrap();
    let [file] = notes_in(&exported(&shelf)).try_into().unwrap();
    assert!(matches!(Shelf::new().export(&dir), Err(Error::WouldLose { .. })));

    fs::write(&file, (fs::read_to_string(&file).unwrap() + "\nby hand").replace('\n', "\r\n")).unwrap();
    assert!(matches!(shelf.export(&dir), Err(Error::WouldLose { file: named }) if named == file));
    assert_eq!(tally(shelf.import(&dir).unwrap()), [0, 1, 0, 0]);
    assert_eq!(shelf.titled("New name").fields.content, "text\nby hand");
    let own = shelf.file("out/notes/own.md", "Not Scry's");
    assert!(notes_in(&exported(&shelf)).contains(&own));
}

#[test]
fn an_edited_copy_of_an_exported_file_does_not_replace_its_item() {
    let shelf = Shelf::new();
    let before = shelf.note("Plan", "text", &[]);
    let dir = exported(&shelf);
    shelf.file("out/notes/a copy.md", fs::read_to_string(&notes_in(&dir)[0]).unwrap() + " and more");
    let report = shelf.import(&dir).unwrap();
    assert!(report.problems[0].file.ends_with("a copy.md"), "{report:?}");
    assert_eq!(shelf.everything(), [before]);
}
