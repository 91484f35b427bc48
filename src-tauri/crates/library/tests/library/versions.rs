use std::collections::BTreeMap;

use crate::*;

fn contents(library: &Library, id: &str) -> Vec<String> {
    let versions = library.versions(id).unwrap();
    versions.iter().map(|version| library.version(id, version.number).unwrap().content).collect()
}

#[test]
fn an_import_an_edit_and_a_restore_each_keep_what_they_overwrite() {
    let shelf = Shelf::new();
    for text in ["one", "two"] {
        shelf.import(&shelf.file("Plan.md", text)).unwrap();
    }
    shelf.rewrite("Plan", |fields| *fields = draft("Renamed", "three", &["new"]));
    let id = shelf.named("renamed").unwrap().head.id;
    shelf.set_archived(&id, true).unwrap();
    assert_eq!(contents(&shelf, &id), ["one", "two", "three"]);

    assert_eq!(shelf.restore_version(&id, 1).unwrap().fields, draft("Plan", "one", &[]));
    assert_eq!(contents(&shelf, &id), ["one", "two", "three", "one"]);
    assert!(matches!(shelf.restore_version(&id, 5), Err(Error::NotFound { what: "version", .. })));
}

#[test]
fn a_title_that_two_items_have_names_neither() {
    let shelf = Shelf::new();
    let ids = ["one", "two"].map(|text| shelf.note("Plan", text, &[]).head.id);
    let message = shelf.named("Plan").unwrap_err().to_string();
    assert!(ids.iter().all(|id| message.contains(id)), "{message}");
    assert_eq!(shelf.named(&ids[1]).unwrap().fields.content, "two");
}

#[test]
fn unsaved_edits_outlive_the_process_and_go_with_their_item() {
    let shelf = Shelf::new();
    let head = shelf.note("Plan", "one", &[]).head;
    let edit = |base| UnsavedEdit { kind: ContentType::Note, base, draft: draft("", "typed", &[]) };
    let base = EditBase { id: head.id.clone(), updated_at: head.updated_at };
    let edits =
        BTreeMap::from([(head.id.clone(), Some(edit(Some(base)))), ("new:1".into(), Some(edit(None)))]);
    shelf.set_unsaved_edits(&edits).unwrap();
    let reopened = Library::open(&DataDir::at(shelf.dir.path().join("data"))).unwrap();
    assert_eq!(reopened.unsaved_edits().unwrap().len(), 2);
    assert_eq!(shelf.search("typed"), [""; 0]);

    shelf.set_trashed(&head.id, true).and_then(|_| shelf.delete(&head.id)).unwrap();
    assert_eq!(reopened.unsaved_edits().unwrap(), [("new:1".to_owned(), edit(None))]);
    shelf.set_unsaved_edits(&BTreeMap::from([("new:1".into(), None)])).unwrap();
    assert_eq!(reopened.unsaved_edits().unwrap(), []);
}

#[test]
fn a_library_of_format_3_keeps_versions_from_its_first_edit() {
    let dir = tempfile::tempdir().unwrap();
    let data = DataDir::at(dir.path());
    let released =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/data/traces-8/data/library.db");
    std::fs::copy(released, data.library_db()).unwrap();
    let format =
        rusqlite::Connection::open(data.library_db())
            .unwrap()
            .query_row("PRAGMA user_version", [], |row| row.get(0));
    assert_eq!(format, Ok(3));

    let library = Library::open(&data).unwrap();
    let LibraryItem { head, fields } = library.named("Brewing").unwrap();
    library.update(&head.id, head.updated_at, draft("Brewing", "Boil it.", &[])).unwrap();
    assert_eq!(library.versions(&head.id).unwrap()[0].updated_at, head.updated_at);
    assert_eq!(library.restore_version(&head.id, 1).unwrap().fields, fields);
}
