use scry_rules::{Action, preview};
use serde_json::json;

use crate::connection::*;

#[test]
fn notes_follow_the_description_in_the_order_of_their_rules() {
    let mut shop = Connection::with([rule("a", note("Say \"é\".\n")), rule("", note("All."))]);
    let tools = shop.list(json!([
        {"name": "a", "description": "Adds."}, {"name": "b"}, {"name": "c", "description": null},
        {"name": "d", "description": ""}, {"name": "e", "description": "Eats."},
    ]));
    let described: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["description"]).collect();
    let previewed = preview::description("Eats.", "All.");
    assert_eq!(described, ["Adds.\n\nSay \"é\".\n\n\nAll.", "All.", "All.", "All.", &previewed]);
}

#[test]
fn a_note_and_a_cap_change_one_tool_together() {
    let mut shop = Connection::with([rule("a", note("Careful.")), rule("a", Action::Cap { tokens: 500 })]);
    let tools = shop.list(json!([{"outputSchema": {}, "name": "a"}, {"name": "b", "outputSchema": {}}]));
    assert_eq!(tools[0], json!({"name": "a", "description": "Careful."}));
    assert_eq!(tools[1], json!({"name": "b", "outputSchema": {}}));
    assert_eq!(shop.applied(), ["1:note", "2:cap"]);
}
