use scry_rules::{Action, Line, MIN_CAP, READER, preview};
use serde_json::{Value, json};

use crate::connection::*;

pub fn capped(tokens: u32) -> Connection {
    Connection::with([rule("read", Action::Cap { tokens })])
}

#[test]
fn the_parts_are_within_the_cap_and_join_to_the_original() {
    let (mut shop, text) = (capped(300), lines(200));
    let first = shop.call("read", json!({}), json!({"content": [block(&text)], "_meta": {"own": 1}}));
    assert_eq!(first["_meta"]["own"], 1);
    let arguments = first["_meta"]["scry/more"]["arguments"].to_string();
    assert!(
        first["content"][1]["text"].as_str().unwrap().contains(&format!("call {READER} with {arguments}."))
    );
    let parts = shop.read_on(first);
    assert_eq!(joined(&blocks(&parts)), text);
    let (last, others) = parts.split_last().unwrap();
    assert!(others.iter().all(|part| (240..=300).contains(&tokens(part))) && tokens(last) <= 300);
    assert!(blocks(&parts).iter().all(|block| block["text"].as_str().unwrap().ends_with("\r\n")));
    assert_eq!((last.get("_meta"), last["content"].as_array().unwrap().len()), (None, 1));
    assert_eq!(shop.sent.len(), 1);
}

#[test]
fn a_result_at_the_cap_passes_and_so_does_another_tools() {
    let result = said(&lines(20));
    let exactly = tokens(&result) as u32;
    assert_eq!(capped(exactly).call("read", json!({}), result.clone()), result);
    assert_ne!(capped(exactly - 1).call("read", json!({}), result.clone()), result);
    assert_eq!(capped(10).call("other", json!({}), result.clone()), result);
}

#[test]
fn blocks_keep_their_kind_and_what_has_no_text_comes_first() {
    let image = json!({"type": "image", "data": "QUJD".repeat(999), "mimeType": "image/png"});
    let resource = json!({"type": "resource", "resource": {"uri": "a:b", "text": lines(60)}});
    let link = json!({"type": "resource_link", "uri": "https://example.com/".repeat(9), "name": "far"});
    let content = [block("Start"), resource, image.clone(), link.clone(), block(&lines(30)), block("End")];
    let mut shop = capped(250);
    let first = shop.call("read", json!({}), json!({"content": content}));
    assert_eq!(first["content"][2], image);
    let all = blocks(&shop.read_on(first));
    assert_eq!(joined(&all), joined(&content));
    assert_eq!(all.iter().filter(|it| **it == link || **it == image).count(), 2);
    let resources: Vec<_> = all.iter().filter(|it| it["resource"]["uri"] == "a:b").cloned().collect();
    assert_eq!(joined(&resources), lines(60));
}

#[test]
fn structured_data_is_left_out_and_can_be_read_unless_the_text_repeats_it() {
    let (mut shop, text) = (capped(200), lines(50));
    let data = json!({"rows": text, "count": 50});
    for (text, data) in [(text.clone(), json!({"result": text})), (format!("{data:#}"), data.clone())] {
        let first =
            shop.call("read", json!({}), json!({"structuredContent": data, "content": [block(&text)]}));
        assert!(first.get("structuredContent").is_none() && !first.to_string().contains("structured"));
    }
    let first = shop.call("read", json!({}), json!({"content": [block(&text)], "structuredContent": data}));
    let footer = first["content"][1]["text"].as_str().unwrap();
    let handle = footer.rsplit(' ').next().unwrap().trim_end_matches(".]");
    let start = shop.call(READER, json!({"handle": handle}), Value::Null);
    assert_eq!(joined(&blocks(&shop.read_on(start))), data.to_string());

    let content = json!([{"type": "image", "data": "QUJD".repeat(999), "mimeType": "image/png"}]);
    let picture = json!({"content": content, "structuredContent": {"content": content}});
    assert_eq!(shop.call("read", json!({}), picture.clone()), picture);
}

#[test]
fn long_data_is_no_part_of_the_text_and_is_read_whole_by_its_own_lead() {
    let data = json!({"rows": lines(20), "count": 20});
    let texts = [said("20 rows"), said(&lines(2)), said(&lines(12)), said(&lines(30))];
    for mut result in [json!({}), json!({"content": null}), json!({"content": []})].into_iter().chain(texts) {
        result["structuredContent"] = data.clone();
        let text = result["content"].as_array().map_or(String::new(), |blocks| joined(blocks));
        for cap in [50, 200] {
            let mut shop = capped(cap);
            let first = shop.call("read", json!({}), result.clone());
            assert!(first.get("structuredContent").is_none());
            let lead = &first["_meta"]["scry/data"];
            let start = shop.call(lead["tool"].as_str().unwrap(), lead["arguments"].clone(), Value::Null);
            let (of_text, of_data) = (shop.read_on(first), shop.read_on(start));
            assert_eq!(
                (joined(&blocks(&of_text)), joined(&blocks(&of_data))),
                (text.clone(), data.to_string())
            );
            assert!(of_text.iter().chain(&of_data).all(|part| tokens(part) <= cap.into()), "{of_text:?}");
            assert!(shop.edits.iter().all(|edit| edit.kept == shop.edits[0].kept));
        }
    }

    // A model goes by the last block alone.
    let mut shop = capped(200);
    let first =
        shop.call("read", json!({}), json!({"content": [block("20 rows")], "structuredContent": data}));
    let last = first["content"][1]["text"].as_str().unwrap().strip_prefix("Structured data:\n").unwrap();
    let (start, footer) = last.split_once("\n[Cut by Scry").unwrap();
    let arguments = &footer[footer.find('{').unwrap()..=footer.find('}').unwrap()];
    let next = shop.call(READER, serde_json::from_str(arguments).unwrap(), Value::Null);
    assert_eq!(start.to_owned() + &joined(&blocks(&shop.read_on(next))), data.to_string());
    assert_eq!(shop.edits[0].quotes[0].bytes, 0..start.len());
}

#[test]
fn a_client_that_has_listed_nothing_holds_no_schema() {
    let result = json!({"content": [block(&lines(50))], "structuredContent": {"text": lines(50)}});
    let mut late = Connection::with([]);
    late.editor.missed_lines(false);
    late.set([rule("read", Action::Cap { tokens: 200 })]);
    for mut shop in [capped(200), late] {
        assert!(tokens(&shop.call("read", json!({}), result.clone())) <= 200 && shop.problems.is_empty());
    }
}

#[test]
fn the_least_cap_holds_for_a_stand_in_and_a_search_too() {
    let mut shop = Connection::with([]);
    shop.list(json!([{"name": "read"}]));
    shop.set([rule("read", Action::Cap { tokens: MIN_CAP })]);
    let first = shop.call("read", json!({}), said(&lines(20)));
    let mut arguments = first["_meta"]["scry/more"]["arguments"].clone();
    let next = shop.call("read", json!({READER: arguments}), Value::Null);
    arguments["search"] = "kettle".into();
    let found = shop.call(READER, arguments, Value::Null);
    for part in [first, next, found] {
        assert!(tokens(&part) <= MIN_CAP.into() && part["content"][1].is_object(), "{part}");
    }
}

#[test]
fn a_client_that_may_hold_the_schema_gets_the_whole_result_until_it_lists_again() {
    let tools = json!([{"name": "read", "outputSchema": {"type": "object"}}]);
    let result = json!({"content": [block(&lines(50))], "structuredContent": {}});
    for saw_the_list in [true, false] {
        let mut shop = Connection::with([]);
        if saw_the_list {
            drop(shop.list(tools.clone()))
        } else {
            shop.editor.missed_lines(true)
        }
        shop.set([rule("read", Action::Cap { tokens: 200 })]);
        assert_eq!(shop.call("read", json!({}), result.clone()), result);
        assert!(shop.problems[0].message.contains("outputSchema"));
        assert_eq!(shop.list(tools.clone())[0], json!({"name": "read"}));
        assert!(tokens(&shop.call("read", json!({}), result.clone())) <= 200);
    }
}

#[test]
fn the_lowest_cap_holds_and_a_long_failure_keeps_its_hint_in_sight() {
    let caps = [900, 200].map(|tokens| rule("", Action::Cap { tokens }));
    let mut shop = Connection::with(caps.into_iter().chain([rule("", hint("Ask for less."))]));
    let first = shop.call("read", json!({}), failed(&lines(50)));
    assert_eq!((&first["isError"], &first["content"][1]), (&json!(true), &block("Ask for less.")));
    assert!(tokens(&first) <= 200);
    assert_eq!(shop.applied(), ["2:cap", "3:hint"]);
}

#[test]
fn no_cut_parts_what_is_drawn_as_one_character() {
    let mut shop = capped(200);
    let first = shop.call("read", json!({}), said(&"👩‍🔬e\u{301}".repeat(100)));
    for block in blocks(&shop.read_on(first)) {
        assert!(block["text"].as_str().unwrap().starts_with(['👩', 'e']), "{block}");
    }
}

#[test]
fn half_a_surrogate_pair_survives() {
    let mut shop = capped(100);
    shop.client(json!({"id": 1, "method": "tools/call", "params": {"name": "read"}}));
    let text = r"\ud83d \ud83d\ude00 \\ud83d ".repeat(99);
    let answer = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"content":[{{"text":"{text}"}}]}}}}"#);
    let Line::Replace(first) = shop.editor.server_line(answer.as_bytes(), shop.now).line else { panic!() };
    assert!(String::from_utf8(first).unwrap().contains(r#""text":"\ud83d 😀 \\ud83d \ud83d"#));
}

#[test]
fn the_record_is_told_each_place_that_quotes_the_result() {
    let (mut shop, texts) = (capped(200), [lines(9), lines(40)]);
    let result = json!({"content": [block(&texts[0]), block(""), block(&texts[1])]});
    let first = shop.call("read", json!({}), result.clone());
    let handle = first["_meta"]["scry/more"]["arguments"]["handle"].clone();
    shop.read_on(first);
    shop.call(READER, json!({"handle": handle, "search": "kettle"}), Value::Null);
    for edit in &shop.edits {
        assert_eq!(edit.kept.as_deref(), handle.as_str());
        let mut rest = edit.message.clone().unwrap();
        assert!(!edit.quotes.is_empty());
        for quote in edit.quotes.iter().rev() {
            let whole = result.pointer(&quote.pointer).unwrap().as_str().unwrap();
            let quoted: String = rest.drain(quote.at.clone()).collect();
            assert_eq!(
                (&*scry_wire::json::unescape(&quoted), quote.of),
                (&whole[quote.bytes.clone()], whole.len())
            );
        }
        // A block that was not cut is redacted as the original is.
        assert!(!rest.replace(&json!(texts[0]).to_string(), "").contains('茶'), "{rest}");
    }
}

#[test]
fn a_preview_is_what_the_client_gets() {
    let result = said(&lines(90));
    let got = capped(300).call("read", json!({}), result.clone());
    let handle = got["_meta"]["scry/more"]["arguments"]["handle"].as_str().unwrap();
    let previewed = preview::capped(&result.to_string(), 300).unwrap();
    assert_eq!(previewed.result, got.to_string().replace(handle, "r123456789-1"));
    assert_eq!(previewed.tokens, tokens(&got));
    assert_eq!(preview::capped(&result.to_string(), 9000), None);
}

#[test]
fn a_result_too_large_to_keep_passes_whole() {
    let mut shop = capped(100);
    shop.client(json!({"id": 1, "method": "tools/call", "params": {"name": "read"}}));
    let text = "a".repeat(33 << 20);
    let answer = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"content":[{{"text":"{text}"}}]}}}}"#);
    let step = shop.editor.server_line(answer.as_bytes(), shop.now);
    assert!(step.line == Line::Pass && step.problems[0].message.contains("too large to keep"));
}
