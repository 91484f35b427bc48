use chrono::Local;
use scry_filter::{Filter, Term};
use scry_query::narrowing::{self, FilterEdit, Likeness};
use scry_recorder::{Store, failure, text};
use serde_json::json;

fn terms(text: &str) -> Vec<Term> {
    Filter::terms(text, &Local::now()).unwrap()
}

#[test]
fn added_terms_replace_their_opposites_and_earlier_moments() {
    let (early, late) = ("since:2026-03-10T08:00:00+01:00", "since:2026-03-10T09:00:00Z");
    for (kept, added, expected) in [
        ("server:a slow", "server:a tool:b", "server:a slow tool:b"),
        ("-server:\"a\" slow", "server:\"a\"", "slow server:\"a\""),
        (&format!("since:2h {early} until:2026-03-11T00:00:00Z"), late, &*format!("since:2h {late}")),
    ] {
        assert_eq!(narrowing::joined(&terms(kept), &terms(added)), expected);
    }
    assert_eq!(
        narrowing::inside_words(&terms("server:db \"rate limit\" -x")),
        "server:db body:\"rate limit\" -x"
    );
}

#[test]
fn an_edit_picks_the_calls_that_it_names() {
    let store = Store::new();
    let mut server = store.record("my \"big\" server");
    server.call("any*", json!({}), 1, failure("Error: no row 17 in \"orders\" (status: 404)"));
    server.call("anyhow", json!({}), 1, failure("Error: no row 18 in \"orders\" (status: 404)"));
    (0..120).for_each(|_| server.call("list", json!({}), 1, text("fine")));
    let (db, all) = (store.indexed(), store.calls(""));
    let count = |edit| store.calls(&narrowing::terms_of(&db, edit).unwrap()).len();
    let like = |by, hide| FilterEdit::Like { call: 1, by, hide };
    assert_eq!([count(like(Likeness::Tool, false)), count(like(Likeness::Tool, true))], [1, 121]);
    assert_eq!([count(like(Likeness::Server, false)), count(like(Likeness::Agent, false))], [122, 122]);
    assert_eq!(count(like(Likeness::Cause, false)), 2);
    assert_eq!(count(FilterEdit::Phrase { text: "row 17\n in \"orders\" (status: 404)".into() }), 1);
    for last in [4, 110] {
        assert_eq!(
            count(FilterEdit::Calls { ids: (3..=last).collect(), within: String::new() }),
            last as usize - 2
        );
    }
    assert_eq!(count(FilterEdit::Period { first: all[0].started_at, last: all[121].started_at }), 122);
}
