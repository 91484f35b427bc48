//! Estimates of how much of a model's context a text takes.

use std::{
    sync::{
        LazyLock,
        mpsc::{Sender, channel},
    },
    thread,
};

use scry_wire::json::{self, Json, Object};
use serde::Deserialize;
use serde_json::value::RawValue;

/// OpenAI's published vocabulary. Other vendors' models count somewhat differently.
pub const TOKENIZER: &str = "o200k_base";

/// Of a longer text this much is counted, and the rest is taken to be like it.
const SAMPLE_BYTES: usize = 32 << 10;

type Question = (String, Sender<usize>);

/// The tokenizer builds a 1.2 MB cache on the stack of each thread that uses it, which is more than Windows
/// gives a main thread. So it has one of its own, started on first use: the relay never pays for it.
static COUNTER: LazyLock<Sender<Question>> = LazyLock::new(|| {
    let (counter, questions) = channel::<Question>();
    let answer = move || {
        let tokenizer = tiktoken::get_encoding(TOKENIZER).expect("the vocabulary is compiled in");
        for (text, asker) in questions {
            asker.send(tokenizer.count(&text)).expect("each asker waits for its count");
        }
    };
    thread::Builder::new().stack_size(8 << 20).spawn(answer).expect("the system starts a thread");
    counter
});

pub fn count(text: &str) -> u64 {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    if sample.is_empty() {
        return 0;
    }
    let (asker, answer) = channel();
    COUNTER.send((sample.to_owned(), asker)).expect("the tokenizer's thread never ends");
    answer.recv().expect("the tokenizer's thread never ends") as u64 * text.len() as u64 / sample.len() as u64
}

/// What clients give a model of a tool: its name, description and input schema.
pub fn of_definition(tool: &Object) -> u64 {
    let schema = tool.get("inputSchema").map_or(0, |schema| count(&compact(schema)));
    schema
        + ["name", "description"]
            .iter()
            .filter_map(|key| tool.string(key))
            .map(|text| count(&text))
            .sum::<u64>()
}

/// The text of a reply to a tool call, given its frame. Images and audio are priced by other measures, and left out.
pub fn of_reply(frame: &str) -> u64 {
    // A result can be megabytes, so it is gone through once and only the part that is counted is decoded.
    let Ok(Reply { result, error }) = serde_json::from_str(frame) else { return count(frame) };
    let Some(Answer { content, structured_content, message }) = result.or(error) else { return 0 };
    let text = |block: &Block| {
        let text = block.text.or(block.resource.as_ref().and_then(|resource| resource.text)).or(block.uri)?;
        let escaped = text.get().strip_prefix('"')?.strip_suffix('"')?;
        let sample = &escaped[..escaped.floor_char_boundary(SAMPLE_BYTES)];
        Some(count(&json::unescape(sample)) * escaped.len() as u64 / sample.len().max(1) as u64)
    };
    let otherwise = || Some(count(&compact(Json::parse(structured_content.or(message)?.get())?)));
    content.iter().flatten().filter_map(text).reduce(|a, b| a + b).or_else(otherwise).unwrap_or(0)
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Reply<'a> {
    result: Option<Answer<'a>>,
    error: Option<Answer<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a", rename_all = "camelCase")]
struct Answer<'a> {
    content: Option<Vec<Block<'a>>>,
    structured_content: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Block<'a> {
    text: Option<&'a RawValue>,
    uri: Option<&'a RawValue>,
    resource: Option<Box<Block<'a>>>,
}

fn compact(json: Json) -> String {
    serde_json::from_str::<serde_json::Value>(json.text())
        .map_or(json.text().to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_the_vocabularys_own() {
        assert_eq!(count("hello world"), 2);
        assert_eq!(count(&" hello".repeat(100_000)) / 1000, 100);
    }

    #[test]
    fn a_result_counts_its_text_once_and_no_image() {
        let result = r#"{"content": [{"type": "text", "text": "hello world"}, {"type": "image", "data": "QUJD"}],
            "structuredContent": {"greeting": "hello world"}}"#;
        assert_eq!(of_reply(&format!(r#"{{"id": 1, "result": {result}}}"#)), 2);
        let long =
            serde_json::json!({"result": {"content": [{"resource": {"text": "hello\n".repeat(50_000)}}]}});
        assert_eq!((of_reply(&long.to_string()) + 500) / 1000, 100);
        assert_eq!(of_reply(r#"{"error": {"code": 1, "message": "hello world"}}"#), count("\"hello world\""));
    }
}
