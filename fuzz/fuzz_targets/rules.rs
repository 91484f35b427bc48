//! No line breaks the editor, an edited line is still JSON, what no rule picks passes, and a capped result's parts
//! join to its text.
#![no_main]

use scry_rules::{Action, Editor, Line, READER, Rule, Step, Time};
use scry_wire::json::{self, Json};
use serde_json::{Value, json};

/// What the first byte of a line can put around the rest, so that inputs reach the rules.
const SHAPES: [(&str, &str); 12] = [
    ("", ""),
    (r#"{"id":1,"method":"tools/call","params":{"name":"a""#, "}}"),
    (r#"[{"id":4,"method":"tools/call","params":{"name":"x"}}"#, "]"),
    (r#"{"id":2,"result":{"tools":[{"name":"x"},{"name":"a""#, "}]}}"),
    (r#"{"id":2,"result":{"tools":[{"outputSchema":{},"name":"a","description":"#, "}]}}"),
    (r#"{"id":1,"result":{"isError":true,"content":["#, "]}}"),
    (r#"{"id":1,"result":{"content":[{"text":""#, r#""}],"_meta":{}}}"#),
    (r#"{"id":1,"result":{"structuredContent":"#, "}}"),
    (r#"{"id":1,"error":{"code":1,"message":"#, "}}"),
    (r#"[{"id":1,"result":{"content":[{"resource":{"text":"a b c d e f g h i j k"}},{"uri":"u"}]"#, "}}]"),
    (r#"{"id":3,"result":{"capabilities":{"tools":{"#, "}}}}"),
    (r#"{"id":1,"result":{"resultType":"task","taskId":"t","result":{"isError":true"#, "}}}"),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [cap, stream @ ..] = input else { return };
    let cap = u32::from(*cap) + 1;
    let (mut ruled, mut untouched) = (editor(cap, "a", "x"), editor(cap, "\u{e000}a", "\u{e000}x"));
    let now = Time::now();
    for line in stream.split(|byte| *byte == b'\n') {
        let [shape, middle @ ..] = line else { continue };
        let (start, end) = SHAPES[usize::from(*shape) % SHAPES.len()];
        let line = [start.as_bytes(), middle, end.as_bytes()].concat();
        for request in [
            json!({"id": 1, "method": "tools/call", "params": {"name": "a"}}),
            json!({"id": 2, "method": "tools/list"}),
            json!({"id": 3, "method": "initialize"}),
        ] {
            let _ = ruled.client_line(request.to_string().as_bytes(), now);
        }
        check(ruled.client_line(&line, now));
        check(ruled.server_line(&line, now));
        check(ruled.finish());
        let _ = untouched.client_line(br#"{"id":1,"method":"tools/call","params":{"name":"a"}}"#, now);
        assert_eq!(untouched.server_line(&line, now).line, Line::Pass);
    }
    read_to_the_end(cap, &json::lossy(stream));
});

fn editor(cap: u32, tool: &str, hidden: &str) -> Editor {
    let (text, now) = (|| "\"é\n".to_owned(), Time::now());
    let actions = [
        (hidden, Action::Hide),
        (tool, Action::Note { text: text() }),
        (tool, Action::Hint { text: text() }),
        (tool, Action::Cap { tokens: cap }),
        (if cap % 2 == 0 { tool } else { hidden }, Action::Delay { ms: 1 }),
    ];
    let rule = |((tool, action), id): ((&str, Action), u32)| Rule {
        id,
        tool: Some(tool.into()),
        ..Rule::new("s", action, now.wall)
    };
    let mut editor = Editor::new("s");
    assert_eq!(editor.set_rules(&Vec::from_iter(actions.into_iter().zip(1..).map(rule)), now).problems, []);
    editor
}

fn check(step: Step) {
    let replaced = if let Line::Replace(line) = step.line { Some(line) } else { None };
    for line in replaced.iter().chain(&step.to_client) {
        let text = json::lossy(line);
        assert!(
            Json::parse(text.trim_start_matches('\u{feff}').trim()).is_some() && !text.contains('\n'),
            "{text}"
        );
    }
    for edit in &step.edits {
        let is_inside = |at| edit.message.as_ref().is_some_and(|message| message.get(at).is_some());
        assert!(edit.quotes.iter().all(|quote| is_inside(quote.at.clone())));
    }
}

fn read_to_the_end(cap: u32, text: &str) {
    let (mut editor, now) = (editor(cap | 1, "a", "x"), Time::now());
    let call = |editor: &mut Editor, tool: &str, arguments: &Value| {
        let request =
            json!({"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        editor.client_line(request.to_string().as_bytes(), now)
    };
    let _ = call(&mut editor, "a", &json!({}));
    let blocks = Vec::from_iter(text.split_inclusive('\n').map(|text| json!({"type": "text", "text": text})));
    let answer = json!({"id": 1, "result": {"content": blocks}}).to_string();
    let Line::Replace(mut line) = editor.server_line(answer.as_bytes(), now).line else { return };
    let (mut joined, mut handle) = (String::new(), Value::Null);
    loop {
        let part = serde_json::from_slice::<Value>(&line).unwrap()["result"].take();
        let (blocks, more) = (part["content"].as_array().unwrap(), part["_meta"].get("scry/more"));
        let own = &blocks[..blocks.len() - usize::from(more.is_some())];
        joined.extend(own.iter().map(|block| block["text"].as_str().unwrap()));
        let Some(more) = more else { break };
        handle = more["arguments"]["handle"].clone();
        line = call(&mut editor, READER, &more["arguments"]).to_client.remove(0);
    }
    assert_eq!(joined, text);
    let wanted: String = text.chars().rev().take(cap as usize % 3 + 1).collect();
    check(call(&mut editor, READER, &json!({"handle": handle, "search": wanted, "offset": cap % 7})));
}
