use scry_rules::{Action, READER};
use serde_json::{Value, json};

use crate::{cap::capped, connection::*};

fn handle(first: &Value) -> Value {
    first["_meta"]["scry/more"]["arguments"]["handle"].clone()
}

fn error(shop: &mut Connection, arguments: Value) -> String {
    let result = shop.call(READER, arguments, Value::Null);
    assert_eq!(result["isError"], true);
    result["content"][0]["text"].as_str().unwrap().into()
}

#[test]
fn it_is_listed_once_and_takes_no_name_of_the_servers() {
    let mut shop = capped(200);
    let page = json!({"tools": [{"name": "read"}, {"name": "scry_read_more_2"}], "nextCursor": "2"});
    assert_eq!(shop.ask("tools/list", json!({}), page.clone())["result"], page);
    let last = shop.ask("tools/list", json!({"cursor": "2"}), json!({"tools": [{"name": READER}]}));
    assert_eq!(names(&last["result"]["tools"]), [READER, "scry_read_more_3"]);
    let first = shop.call("read", json!({}), said(&lines(50)));
    assert_eq!(first["_meta"]["scry/more"]["tool"], "scry_read_more_3");
    assert_eq!(shop.call(READER, json!({"handle": handle(&first)}), said("its own")), said("its own"));
    assert_eq!(joined(&blocks(&shop.read_on(first))), lines(50));
}

#[test]
fn it_reads_on_after_the_rule_is_gone_and_no_rule_touches_its_calls() {
    let mut shop = capped(200);
    let first = shop.call("read", json!({}), said(&lines(50)));
    shop.set([rule("", Action::Hide), rule("", fail("No."))]);
    assert_eq!(joined(&blocks(&shop.read_on(first))), lines(50));
    assert_eq!(shop.applied(), ["1:read_on"]);
    shop.set([]);
    assert!(!shop.editor.is_idle(shop.now));
    assert_eq!(shop.list(json!([])), json!([]));
}

#[test]
fn for_a_client_whose_list_lacks_it_the_capped_tool_stands_in() {
    let mut shop = Connection::with([]);
    shop.list(json!([{"name": "read"}]));
    shop.set([rule("read", Action::Cap { tokens: 250 })]);
    let first = shop.call("read", json!({}), said(&lines(50)));
    assert!(
        first["content"][1]["text"].as_str().unwrap().contains(r#"call read with only {"scry_read_more":"#)
    );
    let (arguments, sent) = (&first["_meta"]["scry/more"]["arguments"], shop.sent.len());
    for inner in [arguments.clone(), arguments.to_string().into()] {
        let second = shop.call("read", json!({READER: inner}), said("ran again"));
        assert!(tokens(&second) <= 250);
        assert!(lines(50).starts_with(&joined(&blocks(&[first.clone(), second]))));
    }
    assert_eq!(shop.sent.len(), sent);
}

#[test]
fn a_search_gives_every_matching_line_within_the_cap_with_offsets_to_read_from() {
    let (mut shop, text) = (capped(200), lines(300));
    let handle = handle(&shop.call("read", json!({}), said(&text)));
    let first = shop.call(READER, json!({"handle": handle, "search": "7: THÉ"}), Value::Null);
    let pages = shop.read_on(first);
    assert!(pages.len() > 2 && pages.iter().all(|page| tokens(page) <= 200));
    let found = joined(&blocks(&pages));
    let found: Vec<_> = found.lines().filter_map(|line| line.split_once(": ")).collect();
    let expected: Vec<_> = text.lines().filter(|line| line.contains("7: thé")).collect();
    assert_eq!(Vec::from_iter(found.iter().map(|(_, line)| *line)), expected);
    let from = shop.call(READER, json!({"handle": handle, "offset": found[20].0}), Value::Null);
    assert!(from["content"][0]["text"].as_str().unwrap().starts_with("Line 207:"));
    assert_eq!(shop.call(READER, json!({"handle": handle, "search": ".*"}), Value::Null), said("No match."));
}

#[test]
fn a_search_of_one_long_line_misses_no_match() {
    let mut shop = capped(300);
    let text: String =
        (0..200).map(|number| format!("{}needle{number:03};", "hay ".repeat(number % 70))).collect();
    let handle = handle(&shop.call("read", json!({}), said(&text)));
    let first = shop.call(READER, json!({"handle": handle, "search": "needle"}), Value::Null);
    assert_eq!(joined(&blocks(&shop.read_on(first))).matches("needle").count(), 200);
}

#[test]
fn a_handle_that_is_foreign_or_evicted_gets_an_error_that_says_which() {
    let (mut shop, long) = (capped(20), said(&lines(3)));
    let foreign = handle(&capped(20).call("read", json!({}), long.clone()));
    assert!(error(&mut shop, json!({"handle": foreign})).contains("No result has that handle"));
    let [oldest, used] = [(); 2].map(|()| handle(&shop.call("read", json!({}), long.clone())));
    assert!(error(&mut shop, json!({"handle": foreign})).contains("No result has that handle"));
    assert!(error(&mut shop, json!({})).contains("Give the handle"));
    for offset in [json!(-1), json!(1.5), json!(1e30), json!("far")] {
        assert!(error(&mut shop, json!({"handle": used, "offset": offset})).contains("offset"));
    }
    for _ in 0..260 {
        shop.call("read", json!({}), long.clone());
        assert_eq!(shop.call(READER, json!({"handle": used}), Value::Null).get("isError"), None);
    }
    assert!(error(&mut shop, json!({"handle": oldest})).contains("no longer kept"));
}
