use std::collections::BTreeMap;

use crate::*;

fn contents(library: &Library, id: &str) -> Vec<String> {
    let versions = library.versions(id).unwrap();
    versions.iter().map(|version| library.version(id, version.number).unwrap().content).collect()
}

#[test]
fn an_import_an_edit_and_a_restore_each_keep_what_they_overwrite() {
    let library = Fixture::new();
    for text in ["one", "two"] {
        library.import(&library.file("Plan.md", text)).unwrap();
    }
    library.rewrite("Plan", |fields| *fields = draft("Renamed", "three", &["new"]));
    let id = library.named("renamed").unwrap().head.id;
    library.set_archived(&id, true).unwrap();
    assert_eq!(contents(&library, &id), ["one", "two", "three"]);

    assert_eq!(library.restore_version(&id, 1).unwrap().fields, draft("Plan", "one", &[]));
    assert_eq!(contents(&library, &id), ["one", "two", "three", "one"]);
    assert!(matches!(library.restore_version(&id, 5), Err(Error::NotFound { what: "version", .. })));
}

#[test]
fn a_title_that_two_items_have_names_neither() {
    let library = Fixture::new();
    let ids = ["one", "two"].map(|text| library.note("Plan", text, &[]).head.id);
    let message = library.named("Plan").unwrap_err().to_string();
    assert!(ids.iter().all(|id| message.contains(id)), "{message}");
    assert_eq!(library.named(&ids[1]).unwrap().fields.content, "two");
}

#[test]
fn unsaved_edits_outlive_the_process_and_go_with_their_item() {
    let library = Fixture::new();
    let head = library.note("Plan", "one", &[]).head;
    let edit = |base| UnsavedEdit { kind: ContentType::Note, base, draft: draft("", "typed", &[]) };
    let base = EditBase { id: head.id.clone(), updated_at: head.updated_at };
    let edits =
        BTreeMap::from([(head.id.clone(), Some(edit(Some(base)))), ("new:1".into(), Some(edit(None)))]);
    library.set_unsaved_edits(&edits).unwrap();
    let reopened = Library::open(&DataDir::at(library.dir.path().join("data"))).unwrap();
    assert_eq!(reopened.unsaved_edits().unwrap().len(), 2);
    assert_eq!(library.search("typed"), [""; 0]);

    library.set_trashed(&head.id, true).and_then(|_| library.delete(&head.id)).unwrap();
    assert_eq!(reopened.unsaved_edits().unwrap(), [("new:1".to_owned(), edit(None))]);
    library.set_unsaved_edits(&BTreeMap::from([("new:1".into(), None)])).unwrap();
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
    library.update(&head.id, Some(head.updated_at), |it| *it = draft("Brewing", "Boil it.", &[])).unwrap();
    assert_eq!(library.versions(&head.id).unwrap()[0].updated_at, head.updated_at);
    assert_eq!(library.restore_version(&head.id, 1).unwrap().fields, fields);
}
