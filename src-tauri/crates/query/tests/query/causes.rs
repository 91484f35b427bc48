//! Failures by cause.

use scry_query::{Selection, causes};
use scry_recorder::{Store, failure};
use serde_json::json;

#[test]
fn causes_are_ranked_by_sessions_quote_what_is_shared_and_open_exactly_their_calls() {
    let store = Store::new();
    let mut looping = store.record("shop");
    (0..9)
        .for_each(|cup| looping.call("pour", json!({}), 1, failure(&format!("Cup {cup} holds only 250 ml"))));
    for (tool, shelf) in [("find", "Teas"), ("find", "Pots"), ("list", "shop.cups")] {
        let message = format!("Shelf {shelf} is empty in this shop. Request 4{}f", shelf.len());
        store.record("shop").call(tool, json!({}), 1, failure(&message));
    }
    for id in ["a1", "b2"] {
        let message = json!({"request": id, "status": 409, "message": "The order is closed"});
        store.record("till").call("pay", json!({}), 1, failure(&message.to_string()));
    }
    let found = causes::of(&store.indexed(), &Selection::all(), 3).unwrap().causes;
    let rows = Vec::from_iter(found.iter().map(|it| (it.cause.as_str(), it.sessions, it.calls)));
    let shelf = ("Shelf … is empty in this shop", 3, 3);
    assert_eq!(rows, [shelf, ("409: The order is closed", 2, 2), ("Cup … holds only 250 ml", 1, 9)]);
    assert_eq!(found[0].tools, ["find", "list"]);
    for cause in &found {
        let calls = store.calls(&cause.query);
        assert_eq!((calls.len() as u32, calls.last().unwrap().id), (cause.calls, cause.last_call));
    }
    assert_eq!(store.calls(r#"cause:"409: The order is closed.""#).len(), 2);
    let first = causes::of(&store.indexed(), &Selection::of("-tool:pay").unwrap(), 1).unwrap();
    assert_eq!((first.causes.len(), first.more), (1, 1));
}
