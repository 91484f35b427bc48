use proptest::{prelude::*, test_runner::RngSeed};
use scry_wire::{
    Frame, Message, Piece, Splitter,
    describe::{Answer, Request},
    json,
};
use serde_json::{Value, json};

fn split<'a>(limit: usize, chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<Piece> {
    let (mut splitter, mut pieces) = (Splitter::new(limit, None), Vec::new());
    for mut chunk in chunks {
        while !chunk.is_empty() {
            pieces.extend(splitter.next(&mut chunk));
            assert!(splitter.held() <= limit);
        }
    }
    pieces.extend(splitter.flush());
    pieces
}

fn outline(frame: &Value) -> Vec<Value> {
    let text = frame.to_string();
    let [Piece::Head(head), Piece::Tail { size, messages }] = &split(10, text.as_bytes().chunks(1))[..]
    else {
        panic!()
    };
    assert_eq!((head.as_slice(), *size), (&text.as_bytes()[..10], text.len() as u64));
    messages.iter().map(|message| serde_json::from_str(message).unwrap()).collect()
}

#[test]
fn a_frame_at_the_limit_is_whole_and_one_byte_more_is_cut() {
    let pieces = split(3, [&b"abc\nabcd\nz"[..]]);
    let tail = Piece::Tail { size: 4, messages: Vec::new() };
    assert_eq!(
        pieces,
        [Piece::Frame(b"abc".into()), Piece::Head(b"abc".into()), tail, Piece::Frame(b"z".into())]
    );
}

#[test]
fn an_oversize_frame_keeps_what_pairing_needs_and_no_payload() {
    let reply = json!({
        "result": {"content": [{"id": 1, "text": "\"id\":2}]\\"}], "structuredContent": {"id": 3}, "isError": true},
        "jsonrpc": "2.0", "id": "a\"b",
    });
    assert_eq!(outline(&reply), [json!({"result": {"isError": true}, "jsonrpc": "2.0", "id": "a\"b"})]);
    let request = json!({"method": "tools/call", "params": {"arguments": {"name": "secret"}, "name": "write", "_meta": {"progressToken": 4}}, "id": 9});
    let kept =
        json!({"method": "tools/call", "params": {"name": "write", "_meta": {"progressToken": 4}}, "id": 9});
    assert_eq!(
        outline(&json!([request, {"id": 2, "error": {"code": -1, "data": [1]}}])),
        [kept, json!({"id": 2, "error": {"code": -1}})]
    );
}

#[test]
fn log_lines_are_noise_even_when_they_are_json() {
    for line in [
        "ready",
        "[info] ready",
        "[1,2]",
        r#"{"level":"info","method":"GET"}"#,
        r#"{"id":1,"result":"#,
        r#"{"id":1}"#,
        r#"{"level":"warn","id":1,"error":"cache miss"}"#,
    ] {
        assert!(matches!(Frame::parse(line), Frame::Noise), "{line}");
    }
    assert!(matches!(Frame::parse("\u{feff} {\"id\":1,\"result\":null}\r"), Frame::Single(_)));
    assert!(matches!(Frame::parse(r#"[{"id":1,"method":"a"}, 3]"#), Frame::Batch(items) if items.len() == 2));
}

#[test]
fn a_request_is_described_by_its_arguments() {
    let text = r#"{"id":1,"method":"tools/call","params":{"name":"find","arguments":{"q":"a\nb","n":9007199254740993,"in":[]}}}"#;
    let request = Request::of(&Message::parse(text).unwrap()).unwrap();
    assert_eq!(request.tool.as_deref(), Some("find"));
    assert_eq!(request.preview(), r#"q: "a b", n: 9007199254740993, in: []"#);
    assert_eq!(request.argument_types(&request), r#"{"q":"string","n":"number","in":"array"}"#);
    let text = r#"{"id":1,"method":"resources/read","params":{"uri":"a://b","_meta":{}}}"#;
    let request = Request::of(&Message::parse(text).unwrap()).unwrap();
    assert_eq!(
        (request.target.as_deref(), request.arguments_json().as_str()),
        (Some("a://b"), r#"{"uri":"a://b"}"#)
    );
}

#[test]
fn a_result_is_described_by_what_it_holds() {
    let (text, image) = (json!({"type": "text", "text": "no\nluck"}), json!({"type": "image"}));
    for (result, kind, error) in [
        (json!({"content": [text, text]}), "text", None),
        (json!({"content": [image, text], "isError": true}), "mixed", Some("no luck")),
        (json!({"content": [], "structuredContent": 1}), "structured", None),
        (json!({}), "empty", None),
        (
            json!({"taskId": "t", "status": "failed", "statusMessage": "disk full"}),
            "object",
            Some("disk full"),
        ),
        (json!({"tools": []}), "object", None),
        (json!({"taskId": "t", "status": "completed", "result": {"content": [image]}}), "image", None),
    ] {
        let frame = json!({"id": 1, "result": result}).to_string();
        let answer = Answer::of(&frame).unwrap();
        assert_eq!((answer.result_type().as_deref(), answer.error_message().as_deref()), (Some(kind), error));
    }
}

fn searched(frame: &str) -> String {
    let mut words = String::new();
    scry_wire::words::collect(frame, &mut words);
    words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[test]
fn searched_words_are_decoded_and_leave_out_images_and_the_protocol() {
    let text = json!({"log": "one\ntwo", "type": "complete"}).to_string();
    let content = json!([{"type": "text", "text": text}, {"type": "image", "data": "A".repeat(300)}]);
    let frame = json!({"jsonrpc": "2.0", "id": 7, "result": {"content": content, "isError": false, "n": 42}});
    assert_eq!(searched(&frame.to_string()), "log one two type complete data n 42");
    let meta =
        json!({"progressToken": 3, "io.modelcontextprotocol/protocolVersion": "2026-07-28", "trace": "abc"});
    let params = json!({"name": "say", "arguments": {"loud": true}, "_meta": meta});
    assert_eq!(searched(&json!({"method": "tools/call", "params": params}).to_string()), "say loud true abc");
}

#[test]
fn searched_words_stand_apart_from_colour_codes_and_unspaced_scripts_and_survive_a_cut() {
    assert_eq!(searched("\x1b[31mfailed\x1b[0m \u{9519}\u{8bef}timeout"), "failed timeout");
    assert_eq!(searched(r#"{"result":{"text":"one\ntwo"#), "result text one two");
    assert_eq!(searched(r#"[info] opened "C:\new""#), "info opened C new ew");
}

#[test]
fn pretty_json_keeps_every_value_as_it_was_written() {
    let pretty = json::pretty(r#"{"a" :[ ],"b":[1.50,"x,{\""],"c":{"cut":"of"#);
    assert_eq!(
        pretty,
        "{\n  \"a\": [],\n  \"b\": [\n    1.50,\n    \"x,{\\\"\"\n  ],\n  \"c\": {\n    \"cut\": \"of"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_chunking_gives_the_same_pieces(
        pieces in prop::collection::vec(prop::sample::select(vec![
            &b"\n"[..], b"{", b"}", b"[", b"]", b"\"", b"\\", b":", b",", b"\"id\":", b"\"result\":", b"1", b"\xc3", b" ",
        ]), 0..80),
        size in 1..9_usize,
    ) {
        let bytes = pieces.concat();
        prop_assert_eq!(split(12, bytes.chunks(size)), split(12, [&bytes[..]]));
    }
}

#[test]
fn a_batch_has_at_most_ten_thousand_items() {
    let batch = |items: usize| format!(r#"[{{"id":1,"method":"a"}}{}]"#, ",0".repeat(items - 1));
    assert!(matches!(Frame::parse(&batch(10_000)), Frame::Batch(items) if items.len() == 10_000));
    assert!(matches!(Frame::parse(&batch(10_001)), Frame::Noise));
    assert!(matches!(Frame::parse(&format!("{} 1", batch(2))), Frame::Noise));
}

#[test]
fn a_very_wide_result_keeps_its_id_and_its_first_members() {
    let reply = format!(r#"{{"result":{{"isError":true{}}},"id":7}}"#, r#","":0"#.repeat(50_000));
    let Frame::Single(message) = Frame::parse(&reply) else { panic!() };
    let scry_wire::Body::Result(result) = &message.body else { panic!() };
    assert_eq!((message.id.unwrap().text(), result.members().count()), ("7", 10_000));
    assert!(result.is_true("isError"));
}
