use serde_json::{Value, json};

use crate::*;

fn object(shelf: &Shelf, subject: ContextSubject) -> Value {
    shelf.context(subject, ContextLimits::default()).unwrap().object
}

/// Without the ids and days, which differ from run to run.
fn markdown(shelf: &Shelf, subject: ContextSubject) -> String {
    let limits = ContextLimits { preview_length: 50, ..ContextLimits::default() };
    let text = shelf.context(subject, limits).unwrap().markdown;
    let stable = |word: &str| {
        let rest = word.trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == '-');
        match word.len() - rest.len() {
            36 => format!("ID{rest}"),
            10 => format!("DAY{rest}"),
            _ => word.to_owned(),
        }
    };
    text.split_inclusive([' ', '\n']).map(stable).collect()
}

#[test]
fn tag_counts_and_pairs_follow_every_kind_of_change() {
    let shelf = Shelf::new();
    let [edited, archived, deleted, _] = [(); 4].map(|()| shelf.note("Note", "", &["c", "a", "b"]).head);
    shelf.update(&edited.id, edited.updated_at, draft("Note", "", &["b", "a"])).unwrap();
    shelf.set_archived(&archived.id, true).unwrap();
    shelf.set_trashed(&deleted.id, true).unwrap();
    shelf.delete(&deleted.id).unwrap();
    shelf.bookmark("example.com", "", &["b"]).unwrap();

    let context = object(&shelf, ContextSubject::Content);
    let top_tags = json!([
        {"name": "b", "count": 3, "content_types": ["bookmark", "note"]},
        {"name": "a", "count": 2, "content_types": ["note"]},
        {"name": "c", "count": 1, "content_types": ["note"]},
    ]);
    assert_eq!(context["top_tags"], top_tags);
    let pairs = json!([{"tags": ["a", "b"], "count": 2}, {"tags": ["a", "c"], "count": 1}, {"tags": ["b", "c"], "count": 1}]);
    assert_eq!(context["tag_pairs"], pairs);
}

#[test]
fn a_limit_out_of_range_is_refused_with_the_range() {
    let limits = ContextLimits { preview_length: -1, ..ContextLimits::default() };
    let refused = Shelf::new().context(ContextSubject::Prompts, limits).unwrap_err();
    assert_eq!(refused.to_string(), "`preview_length` must be from 50 to 500, not -1");
}

#[test]
fn the_text_that_agents_read() {
    let shelf = Shelf::new();
    insta::assert_snapshot!("empty", markdown(&shelf, ContextSubject::Content));
    shelf.note(
        "Release",
        "Tag the commit.\n\n## Recently used\nThen wait for the build to finish.",
        &["ops", "git"],
    );
    shelf.bookmark("https://example.com/git", "Git book", &["git"]).unwrap();
    shelf.bookmark("https://example.com/untitled", "", &[]).unwrap();
    shelf.add_filter("Shipping", &[ContentType::Note], &[&["ops", "git"], &["ci"]]);
    shelf.add_filter("Every prompt", &[ContentType::Prompt], &[]);
    shelf.add_prompt("review", "Review {{ code }} for {{ focus }}", &["code", "focus?"]).unwrap();
    shelf.add_prompt("explain", "Explain {{ code }}", &["code"]).unwrap();
    insta::assert_snapshot!("content", markdown(&shelf, ContextSubject::Content));
    insta::assert_snapshot!("prompts", markdown(&shelf, ContextSubject::Prompts));
}
