use std::{sync::mpsc::channel, time::Duration};

use crate::*;

#[test]
fn a_stale_edit_is_refused_with_the_current_version() {
    let library = Fixture::new();
    let first = library.note("Plan", "one", &[]).head;
    let second =
        library.update(&first.id, Some(first.updated_at), |it| *it = draft("Plan", "two", &[])).unwrap();
    assert!(second.head.updated_at > first.updated_at);

    let refused = library.update(&first.id, Some(first.updated_at), |it| *it = draft("Plan", "three", &[]));
    assert!(matches!(refused, Err(Error::Stale(current)) if *current == second));
    assert_eq!(library.get(&first.id).unwrap(), second);
}

#[test]
fn of_many_edits_of_one_version_exactly_one_is_saved() {
    let library = Fixture::new();
    let (head, data) = (library.note("Plan", "", &[]).head, DataDir::at(library.dir.path().join("data")));
    let edit = |n: u8| {
        Library::open(&data)?
            .update(&head.id, Some(head.updated_at), |it| *it = draft("Plan", &n.to_string(), &[]))
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        [1, 2, 3, 4].map(|n| scope.spawn(move || edit(n))).map(|thread| thread.join().unwrap()).into()
    });
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Stale(_)))).count(), 3);
    assert_eq!(outcomes.into_iter().flatten().collect::<Vec<_>>(), [library.get(&head.id).unwrap()]);
}

#[test]
fn using_or_archiving_an_item_does_not_make_an_open_edit_stale() {
    let library = Fixture::new();
    let head = library.note("Plan", "one", &[]).head;
    library.mark_used(&head.id).unwrap();
    library.set_archived(&head.id, true).unwrap();
    let edited =
        library.update(&head.id, Some(head.updated_at), |it| *it = draft("Plan", "two", &[])).unwrap();
    assert_eq!(edited.head.state, ItemState::Archived);
}

#[test]
fn the_trash_restores_to_where_an_item_was_and_alone_deletes() {
    let library = Fixture::new();
    let id = library.note("Old", "words", &["a", "b"]).head.id;
    assert!(matches!(library.delete(&id), Err(Error::NotTrashed)));
    library.set_archived(&id, true).unwrap();
    library.set_trashed(&id, true).unwrap();
    assert_eq!(library.in_state(ItemState::Trashed), ["Old"]);
    assert!(matches!(library.edit(&id, |item| Ok(item.fields.clone())), Err(Error::Trashed(_))));
    assert_eq!(library.set_trashed(&id, false).unwrap().head.state, ItemState::Archived);

    library.set_trashed(&id, true).unwrap();
    assert!(matches!(library.empty_trash(0), Err(Error::TrashChanged(1))));
    assert_eq!(library.empty_trash(1).unwrap(), [id.as_str()]);
    assert!(matches!(library.get(&id), Err(Error::NotFound { .. })));
    assert_eq!(library.tags(&[], ItemState::Trashed, 10).unwrap(), []);
    library.note("New", "", &[]);
    assert_eq!(library.search("words"), [""; 0]);
}

#[test]
fn a_url_or_name_is_taken_until_its_item_is_trashed() {
    let library = Fixture::new();
    let first = library.bookmark("https://example.com", "First", &[]).unwrap().head.id;
    let message = library.bookmark("HTTPS://EXAMPLE.com/", "Again", &[]).unwrap_err().to_string();
    assert_eq!(message, format!("the active bookmark `https://example.com` already exists (id {first})"));
    library.set_trashed(&first, true).unwrap();
    library.bookmark("example.com", "Second", &[]).unwrap();
    assert!(matches!(library.set_trashed(&first, false), Err(Error::Duplicate(_))));

    library.add_prompt("Review", "Look", &[]).unwrap();
    assert!(matches!(library.add_prompt("review", "Look", &[]), Err(Error::Duplicate(_))));
    assert_eq!(library.prompt("REVIEW").unwrap().fields.name, "Review");
}

#[test]
fn a_note_without_a_title_takes_its_first_line() {
    let library = Fixture::new();
    assert_eq!(library.note(" ", "\n## Release steps\nTag it.", &[]).fields.title, "Release steps");
    assert!(matches!(library.create(ContentType::Note, ItemDraft::default()), Err(Error::Invalid { .. })));
}

#[test]
fn a_watcher_hears_of_a_write_and_can_then_read_it() {
    let library = Fixture::new();
    let data = DataDir::at(library.dir.path().join("data"));
    let (reader, (sender, heard)) = (Library::open(&data).unwrap(), channel());
    let _watch = db::Topic::Items.watch(&data, move || _ = sender.send(reader.counts().unwrap()[1].active));
    library.note("Plan", "", &[]);
    assert_eq!(heard.recv_timeout(Duration::from_secs(30)), Ok(1));
}
