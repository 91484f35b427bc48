use scry_rules::{Action, Line, READER, preview};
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

    for (mut result, before) in [(json!({}), ""), (json!({"content": []}), ""), (said("50 rows"), "50 rows")]
    {
        result["structuredContent"] = data.clone();
        let first = shop.call("read", json!({}), result);
        assert!(first.get("structuredContent").is_none() && tokens(&first) <= 200);
        assert_eq!(joined(&blocks(&shop.read_on(first))), format!("{before}{data}"));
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
            shop.editor.missed_lines()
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
