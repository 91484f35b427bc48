//! Estimates of how much of a model's context a text takes.

use std::{
    sync::{
        LazyLock,
        mpsc::{Sender, channel},
    },
    thread,
};

use scry_wire::json::{Json, Object};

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

    /// Indexing uses the estimate, and this crate has the vocabulary to hold it against.
    #[test]
    fn the_estimate_for_results_is_close_to_the_count() {
        let row = |n: u64| serde_json::json!({"orderId": n * 7919, "placed_at": "2026-03-01T09:30:00Z", "total": 12.5});
        let rows = serde_json::Value::from_iter((0..50).map(row));
        let texts = [include_str!("../../../../LICENSE"), include_str!("drift.rs")];
        for text in texts.map(str::to_owned).into_iter().chain([rows.to_string(), format!("{rows:#}")]) {
            let ratio = scry_wire::tokens::estimate(&text) as f64 / count(&text) as f64;
            assert!((0.88..1.12).contains(&ratio), "{ratio} for {text:.60}");
        }
    }
}
