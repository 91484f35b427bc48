use crate::*;

#[test]
fn search_finds_words_in_any_script_case_or_accent() {
    let library = Fixture::new();
    library.note("Café", "Die Straße ist nass. rate limit exceeded 🚀", &["ops"]);
    library.note("East", "東京都のAPI設計について。데이터베이스를 설계 ภาษาไทย", &[]);
    library.note("Greek", "ΟΔΟΣ Привет हिन्दी limit the rate", &[]);
    library.bookmark("https://docs.example.com/tokio", "Link", &[]).unwrap();
    for (query, expected) in [
        ("CAFE strasse", &["Café"][..]),
        ("excee", &["Café"]),
        ("ops 🚀", &["Café"]),
        ("rate limit", &["Café", "Greek"]),
        ("\"rate limit\"", &["Café"]),
        ("京都", &["East"]),
        ("都京", &[]),
        ("api設", &["East"]),
        ("베이스", &["East"]),
        ("ไทย", &["East"]),
        ("οδός привет हिन्दी", &["Greek"]),
        ("example.com/tok", &["Link"]),
    ] {
        assert_eq!(library.search(query), expected, "{query}");
    }
}

#[test]
fn no_query_is_syntax() {
    let library = Fixture::new();
    library.note("Plan", "this or that", &[]);
    let long = "a ".repeat(50_000);
    for query in
        ["\"", "*", "(", "title:x", "x NEAR/2 y", "-", "^x", "'; DROP TABLE items", "\0", "{a}: b", &long]
    {
        assert_eq!(library.search(query), [""; 0], "{query:.20}");
    }
    assert_eq!(library.search("this OR \"that"), ["Plan"]);
}

#[test]
fn a_match_in_the_title_comes_first_and_an_edit_changes_what_matches() {
    let library = Fixture::new();
    let titled = library.note("Deploy", "steps", &[]).head;
    library.note("Other", "deploy", &[]);
    let found = library.list(&ItemQuery { text: "deploy".into(), limit: 1, ..ItemQuery::default() }).unwrap();
    assert_eq!((found.total, found.items[0].label.as_str()), (2, "Deploy"));
    library.update(&titled.id, Some(titled.updated_at), |it| *it = draft("Ship", "steps", &[])).unwrap();
    assert_eq!(library.search("deploy"), ["Other"]);
}

#[test]
fn tags_and_filters_choose_items() {
    let library = Fixture::new();
    library.note("a", "", &["Python", "tutorial"]);
    library.note("B", "", &["python"]);
    library.bookmark("example.com", "c", &["reference", "tutorial"]).unwrap();
    let tagged =
        |tag_match| ItemQuery { tags: strings(&["PYTHON", "tutorial"]), tag_match, ..ItemQuery::default() };
    assert_eq!(library.labels(tagged(TagMatch::All)), ["a"]);
    assert_eq!(library.labels(tagged(TagMatch::Any)), ["a", "B", "c"]);

    let filtered = |types, groups| {
        let filter = library.add_filter("Filter", types, groups);
        (
            library.labels(ItemQuery { filter_id: Some(filter.id), ..ItemQuery::default() }).join(" "),
            filter.description,
        )
    };
    let groups: &[&[&str]] = &[&["python", "tutorial"], &[], &["reference"]];
    assert_eq!(filtered(&[], groups), ("a c".into(), "(python AND tutorial) OR reference".into()));
    assert_eq!(filtered(&[ContentType::Note], &[]), ("a B".into(), "All items".into()));
}

#[test]
fn pages_follow_each_other() {
    let library = Fixture::new();
    ["a", "b", "c"].into_iter().for_each(|title| drop(library.note(title, "", &[])));
    assert_eq!(library.labels(ItemQuery { offset: 1, ..ItemQuery::default() }), ["b", "c"]);
    let newest = ItemQuery { sort_by: Some(SortBy::CreatedAt), offset: 1, ..ItemQuery::default() };
    assert_eq!(library.labels(newest), ["b", "a"]);
}

#[test]
fn filters_keep_the_order_that_they_are_given_and_refuse_a_stale_edit() {
    let library = Fixture::new();
    let [a, _, c] = ["a", "b", "c"].map(|name| library.add_filter(name, &[], &[]));
    let names =
        || library.filters().unwrap().into_iter().map(|filter| filter.fields.name).collect::<Vec<_>>();
    library.reorder_filters(&[c.id.clone(), "gone".into(), a.id.clone()]).unwrap();
    assert_eq!(names(), ["c", "b", "a"]);

    let renamed = FilterDraft { name: "d".into(), ..c.fields.clone() };
    let base = Some(EditBase { id: c.id, updated_at: c.updated_at });
    library.save_filter(base.clone(), renamed).unwrap();
    let refused = library.save_filter(base, c.fields);
    assert!(matches!(refused, Ok(FilterSave::Stale { current }) if current.fields.name == "d"));
    library.delete_filter(&a.id).unwrap();
    assert_eq!(names(), ["d", "b"]);
}
