//! Whatever no rule touches passes byte for byte, however it was written.

use proptest::{prelude::*, test_runner::RngSeed};
use scry_rules::{Action, Line};
use serde_json::json;

use crate::connection::*;

/// Every action, each for a tool of its own name.
fn shop() -> Connection {
    Connection::with([
        rule("hide", Action::Hide),
        rule("note", note("Note.")),
        rule("hint", hint("Hint.")),
        rule("cap", Action::Cap { tokens: 200 }),
        rule("delay", Action::Delay { ms: 1 }),
        rule("fail", fail("No.")),
    ])
}

fn gap() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["", "", " ", "\t", " \r "][..])
}

/// JSON that a parser and a printer would not give back as it is.
fn value() -> impl Strategy<Value = String> {
    let leaves = [
        "1.0",
        "-0",
        "1E400",
        "123456789012345678901234567890",
        "null",
        r#""\u00e9\/\ud800""#,
        r#""é,]}\"""#,
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        (prop::collection::vec(inner, 0..3), gap(), any::<bool>()).prop_map(|(items, gap, is_array)| {
            match is_array {
                true => format!("[{gap}{}]", items.join(&format!(",{gap}"))),
                false => format!(
                    "{{{}{gap}}}",
                    Vec::from_iter(items.iter().map(|it| format!(r#""name"{gap}:{it}"#))).join(",")
                ),
            }
        })
    })
}

fn answer(shop: &mut Connection, method: &str, tool: &str, line: &str) -> String {
    shop.client(json!({"id": 1, "method": method, "params": {"name": tool}}));
    match shop.editor.server_line(line.as_bytes(), shop.now).line {
        Line::Replace(bytes) => String::from_utf8(bytes).unwrap(),
        Line::Pass => line.into(),
        Line::Drop => String::from_utf8(shop.editor.finish().to_client.remove(0)).unwrap(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_line_that_no_rule_touches_passes(noise in any::<Vec<u8>>(), a in value(), b in value(), gap in gap()) {
        let mut shop = shop();
        let request = |method| format!(r#"{{"jsonrpc":"2.0","id":{a},"method":"{method}","params":{gap}{{"name":"b","arguments":{b}}}}}"#);
        let answer = format!(r#"{{"jsonrpc":"2.0","id":{a},"result":{{"isError":true,"content":{b}}}}}{gap}"#);
        for line in [noise, b.clone().into(), request("tools/call").into(), format!("[{},{b}]", request("ping")).into(), answer.into()] {
            prop_assert_eq!(shop.editor.client_line(&line, shop.now), Default::default());
            prop_assert_eq!(shop.editor.server_line(&line, shop.now), Default::default());
        }
    }

    #[test]
    fn a_list_changes_only_where_a_rule_says(
        tools in prop::collection::vec((prop::sample::select(&["hide", "note", "cap", "other"][..]), value()), 0..6),
        extra in value(),
        gap in gap(),
    ) {
        let list = |is_edited: bool| {
            let tools = tools.iter().filter(|(name, _)| !(is_edited && *name == "hide")).map(|(name, value)| {
                let note = if is_edited && *name == "note" { r"\n\nNote." } else { "" };
                let schema = if is_edited && *name == "cap" { String::new() } else { format!(r#",{gap}"outputSchema":{value}"#) };
                format!(r#"{{"x":{gap}{value},"description":"\u0041{note}"{schema}{gap},"name":"{name}"}}"#)
            });
            let tools = Vec::from_iter(tools).join(&format!("{gap},{gap}"));
            format!(r#"{gap}{{"result":{{"y":{extra},"tools":[{gap}{tools}{gap}],"nextCursor":"2"}},"id":1}}{gap}"#)
        };
        prop_assert_eq!(answer(&mut shop(), "tools/list", "", &list(false)), list(true));
    }

    #[test]
    fn a_hint_is_only_inserted_and_a_delay_changes_nothing(a in value(), b in value(), gap in gap()) {
        let result = |hint: &str| format!(r#"{{"id":1,"result":{{"content":[{gap}{a}{gap}{hint}],{gap}"isError":true,"x":{b}}}}}"#);
        let hinted = result(r#",{"type":"text","text":"Hint."}"#);
        prop_assert_eq!(answer(&mut shop(), "tools/call", "hint", &result("")), hinted);
        prop_assert_eq!(answer(&mut shop(), "tools/call", "delay", &result("")), result(""));
    }

    #[test]
    fn a_cap_keeps_what_is_around_the_text(a in value(), b in value(), gap in gap()) {
        let before = format!(r#"{{"id":1,{gap}"result":{{"x":{a},"content":[{{"type":"image","y":{b}}},{gap}{{"text":"word "#);
        let (middle, after) = (format!(r#"",{gap}"z":{a}}}"#), format!(r#"],"w":{b},"_meta":{{"v":{a}"#));
        let got = answer(&mut shop(), "tools/call", "cap", &format!("{before}{}{middle}{after}}}}}}}", "word ".repeat(300)));
        prop_assert!(got.starts_with(&before) && got.contains(&middle) && got.contains(&format!(r#"{after},"scry/more""#)), "{}", got);
    }

    #[test]
    fn any_text_is_read_to_its_end_within_the_cap(
        texts in prop::collection::vec(("[a-zA-Z0-9 \n\r\"\\\\é茶🫖\u{301}\u{0}.]{0,12}", 1..120_usize), 1..5),
        cap in prop_oneof![1..100_u32, 100..600_u32],
    ) {
        let content: Vec<_> = texts.iter().map(|(text, times)| block(&text.repeat(if cap < 100 { 2 + cap as usize / 10 } else { *times }))).collect();
        let mut shop = crate::cap::capped(cap);
        let first = shop.call("read", json!({}), json!({"content": content}));
        let parts = shop.read_on(first);
        prop_assert_eq!(joined(&blocks(&parts)), joined(&content));
        prop_assert!(cap < scry_rules::MIN_CAP || parts.iter().all(|part| tokens(part) <= cap.into()));
    }
}
