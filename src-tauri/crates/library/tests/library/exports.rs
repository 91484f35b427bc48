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

fn exported(library: &Fixture) -> PathBuf {
    let dir = library.dir.path().join("out");
    library.export(&dir).unwrap();
    dir
}

fn notes_in(dir: &std::path::Path) -> Vec<PathBuf> {
    fs::read_dir(dir.join("notes")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_export_imports_back_whole() {
    let library = Fixture::new();
    let long = "長".repeat(500);
    for title in AWKWARD.iter().chain([&long.as_str(), &"Same"]) {
        library.note(title, "\n---\ntitle: no\n---\r\n\0\u{feff} end \n\n", &["a,b", "#c", "007", "null"]);
    }
    library.rewrite("CON", |fields| fields.description = "two\r\n---\nlines\u{85}\u{2028}.".into());
    library.note("Empty", "", &[]);
    let first = library.bookmark("https://example.com/#a", "", &[]).unwrap().head.id;
    library.set_archived(&first, true).unwrap();
    library.set_trashed(&first, true).unwrap();
    library
        .set_archived(&library.bookmark("https://example.com/#a", "Again", &[]).unwrap().head.id, true)
        .unwrap();
    library
        .mark_used(&library.add_prompt("обзор", "$1 {{ a }}{{ b }}\n", &["b?", "a"]).unwrap().head.id)
        .unwrap();
    library.rewrite("обзор", |fields| fields.arguments[0].description = Some("null".into()));
    for name in ["z", "y", "x"] {
        library
            .import(&library.file(&format!("{name}.md"), "---\ndate: 2020-01-01\n---\nOf one time"))
            .unwrap();
    }
    let ids = [("a", &[ContentType::Note][..]), ("b", &[])]
        .map(|(name, types)| library.add_filter(name, types, &[&["x", "y"], &["z"]]).id);
    library.reorder_filters(&[ids[1].clone(), ids[0].clone()]).unwrap();

    let (dir, copy) = (exported(&library), Fixture::new());
    let report = copy.import(&dir).unwrap();
    assert_eq!((&report.problems, &report.warnings), (&vec![], &vec![]));
    assert_eq!(copy.everything(), library.everything());
    assert_eq!(copy.filters().unwrap(), library.filters().unwrap());
    for library in [&library, &copy] {
        let again = library.import(&dir).unwrap();
        assert_eq!((again.filters_added, tally(again)), (0, [0, 0, report.added, 0]));
    }
}

#[test]
fn a_later_export_updates_a_copy_and_an_earlier_one_undoes_nothing() {
    let (library, copy) = (Fixture::new(), Fixture::new());
    library.note("Plan", "one", &[]);
    let earlier = library.dir.path().join("earlier");
    library.export(&earlier).unwrap();
    copy.import(&earlier).unwrap();
    library.rewrite("Plan", |fields| fields.content = "two".into());
    assert_eq!(tally(copy.import(&exported(&library)).unwrap()), [0, 1, 0, 0]);
    for library in [&library, &copy] {
        assert_eq!(tally(library.import(&earlier).unwrap()), [0, 0, 1, 0]);
    }
    assert_eq!(copy.everything(), library.everything());

    copy.rewrite("Plan", |fields| fields.content = "mine".into());
    library.rewrite("Plan", |fields| fields.content = "three".into());
    assert_eq!(tally(copy.import(&exported(&library)).unwrap()), [0, 0, 0, 1]);
    assert_eq!(copy.titled("Plan").fields.content, "mine");
}

#[test]
fn exporting_again_drops_outdated_files_and_nothing_that_only_the_folder_holds() {
    let library = Fixture::new();
    library.note("Old name", "text", &[]);
    let gone = library.note("Gone", "", &[]).head.id;
    let dir = exported(&library);
    library.rewrite("Old name", |fields| fields.title = "New name".into());
    library.set_trashed(&gone, true).and_then(|_| library.delete(&gone)).unwrap();
    let [file] = notes_in(&exported(&library)).try_into().unwrap();
    assert!(matches!(Fixture::new().export(&dir), Err(Error::WouldLose { .. })));

    fs::write(&file, (fs::read_to_string(&file).unwrap() + "\nby hand").replace('\n', "\r\n")).unwrap();
    assert!(matches!(library.export(&dir), Err(Error::WouldLose { file: named }) if named == file));
    assert_eq!(tally(library.import(&dir).unwrap()), [0, 1, 0, 0]);
    assert_eq!(library.titled("New name").fields.content, "text\nby hand");
    let own = library.file("out/notes/own.md", "Not Scry's");
    assert!(notes_in(&exported(&library)).contains(&own));
}

#[test]
fn an_edited_copy_of_an_exported_file_does_not_replace_its_item() {
    let library = Fixture::new();
    let before = library.note("Plan", "text", &[]);
    let dir = exported(&library);
    library.file("out/notes/a copy.md", fs::read_to_string(&notes_in(&dir)[0]).unwrap() + " and more");
    let report = library.import(&dir).unwrap();
    assert!(report.problems[0].file.ends_with("a copy.md"), "{report:?}");
    assert_eq!(library.everything(), [before]);
}
