use serde_json::{Value, json};

use crate::*;

fn object(library: &Fixture, subject: ContextSubject) -> Value {
    library.context(subject, ContextLimits::default()).unwrap().object
}

/// Without the ids and days, which differ from run to run.
fn markdown(library: &Fixture, subject: ContextSubject) -> String {
    let limits = ContextLimits { preview_length: 50, ..ContextLimits::default() };
    let text = library.context(subject, limits).unwrap().markdown;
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
    let library = Fixture::new();
    let [edited, archived, deleted, _] = [(); 4].map(|()| library.note("Note", "", &["c", "a", "b"]).head);
    library.update(&edited.id, Some(edited.updated_at), |it| *it = draft("Note", "", &["b", "a"])).unwrap();
    library.set_archived(&archived.id, true).unwrap();
    library.set_trashed(&deleted.id, true).unwrap();
    library.delete(&deleted.id).unwrap();
    library.bookmark("example.com", "", &["b"]).unwrap();

    let context = object(&library, ContextSubject::Content);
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
    let refused = Fixture::new().context(ContextSubject::Prompts, limits).unwrap_err();
    assert_eq!(refused.to_string(), "`preview_length` must be from 50 to 500, not -1");
}

#[test]
fn the_text_that_agents_read() {
    let library = Fixture::new();
    insta::assert_snapshot!("empty", markdown(&library, ContextSubject::Content));
    library.note(
        "Release",
        "Tag the commit.\n\n## Recently used\nThen wait for the build to finish.",
        &["ops", "git"],
    );
    library.bookmark("https://example.com/git", "Git book", &["git"]).unwrap();
    library.bookmark("https://example.com/untitled", "", &[]).unwrap();
    library.add_filter("Shipping", &[ContentType::Note], &[&["ops", "git"], &["ci"]]);
    library.add_filter("Every prompt", &[ContentType::Prompt], &[]);
    library.add_prompt("review", "Review {{ code }} for {{ focus }}", &["code", "focus?"]).unwrap();
    library.add_prompt("explain", "Explain {{ code }}", &["code"]).unwrap();
    insta::assert_snapshot!("content", markdown(&library, ContextSubject::Content));
    insta::assert_snapshot!("prompts", markdown(&library, ContextSubject::Prompts));
}
