use std::{sync::mpsc::channel, time::Duration};

use crate::*;

#[test]
fn a_stale_edit_is_refused_with_the_current_version() {
    let shelf = Shelf::new();
    let first = shelf.note("Plan", "one", &[]).head;
    let second = shelf.update(&first.id, first.updated_at, draft("Plan", "two", &[])).unwrap();
    assert!(second.head.updated_at > first.updated_at);

    let refused = shelf.update(&first.id, first.updated_at, draft("Plan", "three", &[]));
    assert!(matches!(refused, Err(Error::Stale(current)) if *current == second));
    assert_eq!(shelf.get(&first.id).unwrap(), second);
}

#[test]
fn of_many_edits_of_one_version_exactly_one_is_saved() {
    let shelf = Shelf::new();
    let (head, data) = (shelf.note("Plan", "", &[]).head, DataDir::at(shelf.dir.path().join("data")));
    let edit =
        |n: u8| Library::open(&data)?.update(&head.id, head.updated_at, draft("Plan", &n.to_string(), &[]));
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        [1, 2, 3, 4].map(|n| scope.spawn(move || edit(n))).map(|thread| thread.join().unwrap()).into()
    });
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Stale(_)))).count(), 3);
    assert_eq!(outcomes.into_iter().flatten().collect::<Vec<_>>(), [shelf.get(&head.id).unwrap()]);
}

#[test]
fn using_or_archiving_an_item_does_not_make_an_open_edit_stale() {
    let shelf = Shelf::new();
    let head = shelf.note("Plan", "one", &[]).head;
    shelf.mark_used(&head.id).unwrap();
    shelf.set_archived(&head.id, true).unwrap();
    let edited = shelf.update(&head.id, head.updated_at, draft("Plan", "two", &[])).unwrap();
    assert_eq!(edited.head.state, ItemState::Archived);
}

#[test]
fn the_trash_restores_to_where_an_item_was_and_alone_deletes() {
    let shelf = Shelf::new();
    let id = shelf.note("Old", "words", &["a", "b"]).head.id;
    assert!(matches!(shelf.delete(&id), Err(Error::NotTrashed)));
    shelf.set_archived(&id, true).unwrap();
    shelf.set_trashed(&id, true).unwrap();
    assert_eq!(shelf.in_state(ItemState::Trashed), ["Old"]);
    assert!(matches!(shelf.edit(&id, |item| Ok(item.fields.clone())), Err(Error::Trashed(_))));
    assert_eq!(shelf.set_trashed(&id, false).unwrap().head.state, ItemState::Archived);

    shelf.set_trashed(&id, true).unwrap();
    assert!(matches!(shelf.empty_trash(0), Err(Error::TrashChanged(1))));
    assert_eq!(shelf.empty_trash(1).unwrap(), [id.as_str()]);
    assert!(matches!(shelf.get(&id), Err(Error::NotFound { .. })));
    assert_eq!(shelf.tags(&[], ItemState::Trashed, 10).unwrap(), []);
    shelf.note("New", "", &[]);
    assert_eq!(shelf.search("words"), [""; 0]);
}

#[test]
fn a_url_or_name_is_taken_until_its_item_is_trashed() {
    let shelf = Shelf::new();
    let first = shelf.bookmark("https://example.com", "First", &[]).unwrap().head.id;
    let message = shelf.bookmark("HTTPS://EXAMPLE.com/", "Again", &[]).unwrap_err().to_string();
    assert_eq!(message, format!("the active bookmark `https://example.com` already exists (id {first})"));
    shelf.set_trashed(&first, true).unwrap();
    shelf.bookmark("example.com", "Second", &[]).unwrap();
    assert!(matches!(shelf.set_trashed(&first, false), Err(Error::Duplicate(_))));

    shelf.add_prompt("Review", "Look", &[]).unwrap();
    assert!(matches!(shelf.add_prompt("review", "Look", &[]), Err(Error::Duplicate(_))));
    assert_eq!(shelf.prompt("REVIEW").unwrap().fields.name, "Review");
}

#[test]
fn a_note_without_a_title_takes_its_first_line() {
    let shelf = Shelf::new();
    assert_eq!(shelf.note(" ", "\n## Release steps\nTag it.", &[]).fields.title, "Release steps");
    assert!(matches!(shelf.create(ContentType::Note, ItemDraft::default()), Err(Error::Invalid { .. })));
}

#[test]
fn a_watcher_hears_of_a_write_and_can_then_read_it() {
    let shelf = Shelf::new();
    let data = DataDir::at(shelf.dir.path().join("data"));
    let (reader, (sender, heard)) = (Library::open(&data).unwrap(), channel());
    let _watch = Library::watch(&data, move || _ = sender.send(reader.counts().unwrap()[1].active)).unwrap();
    shelf.note("Plan", "", &[]);
    assert_eq!(heard.recv_timeout(Duration::from_secs(30)), Ok(1));
}
