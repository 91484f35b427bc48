//! Any chunking gives the stream's lines, a cut frame keeps its id, and redaction leaves JSON valid.
#![no_main]

use std::sync::LazyLock;

use scry_redact::Redactor;
use scry_wire::{Frame, Piece, Splitter};
use serde_json::Value;

static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::default);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [limit, chunk, stream @ ..] = input else { return };
    let limit = usize::from(*limit) + 1;
    let pieces = split(stream, limit, usize::from(*chunk) + 1);
    assert_eq!(pieces, split(stream, limit, usize::MAX));

    let mut pieces = pieces.into_iter();
    for line in stream.split_inclusive(|byte| *byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        if line.len() <= limit {
            assert_eq!(pieces.next(), Some(Piece::Frame(line.into())));
            check_redaction(line);
            continue;
        }
        assert_eq!(pieces.next(), Some(Piece::Head(line[..limit].into())));
        let Some(Piece::Tail { size, messages }) = pieces.next() else { panic!("a head without a tail") };
        assert_eq!(size, line.len() as u64);
        check_outline(line, &messages);
    }
    assert_eq!(pieces.next(), None);
});

/// Inside an oversize frame, the splitter is saved and restored after each chunk, as by a checkpoint.
fn split(stream: &[u8], limit: usize, chunk: usize) -> Vec<Piece> {
    let (mut splitter, mut pieces) = (Splitter::new(limit, None), Vec::new());
    for mut rest in stream.chunks(chunk) {
        while !rest.is_empty() {
            pieces.extend(splitter.next(&mut rest));
            assert!(splitter.held() <= limit);
        }
        if let Some(oversize) = splitter.oversize() {
            let saved = serde_json::to_string(oversize).unwrap();
            splitter = Splitter::new(limit, Some(serde_json::from_str(&saved).unwrap()));
        }
    }
    pieces.extend(splitter.flush());
    pieces
}

fn check_outline(line: &[u8], messages: &[String]) {
    let outlines: Vec<Value> = messages.iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    // An outline drops a token of 512 bytes or more.
    if let (..512, Ok(whole @ Value::Object(_))) = (line.len(), serde_json::from_slice(line)) {
        assert_eq!(outlines.len(), 1);
        for key in ["id", "method"].into_iter().filter(|key| whole[key].is_string() || whole[key].is_i64()) {
            assert_eq!(outlines[0][key], whole[key]);
        }
    }
}

fn check_redaction(line: &[u8]) {
    let text = scry_wire::json::lossy(line);
    let redacted = REDACTOR.frame(&text);
    if !matches!(Frame::parse(&text), Frame::Noise) && serde_json::from_str::<Value>(&text).is_ok() {
        assert!(serde_json::from_str::<Value>(&redacted).is_ok(), "{text} became {redacted}");
    }
}
