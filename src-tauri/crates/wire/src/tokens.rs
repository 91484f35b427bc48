//! How many tokens a model reads in a result, estimated in one pass with no vocabulary.
//!
//! A tokenizer first cuts text where letters, digits, marks and white space meet, and most pieces are then one token.
//! So each character is priced by what it follows. The prices were fitted to `o200k_base` on prose, code and data.

use std::{array::from_fn, sync::LazyLock};

use Class::*;

use crate::{describe::Answer, json};

/// The methods whose results are given to a model.
pub const METHODS: [&str; 3] = ["tools/call", "resources/read", "prompts/get"];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Space,
    Break,
    Mark,
    Accented,
    /// Of another alphabet, or a typographic mark.
    Letter,
    /// Chinese, Japanese or Korean.
    Ideograph,
    Emoji,
}

const CLASSES: [Class; 10] = [Lower, Upper, Digit, Space, Break, Mark, Accented, Letter, Ideograph, Emoji];

/// What else a price depends on, as bits: the run of one class that the character follows.
const AFTER_ONE: usize = 1;
const AFTER_THREES: usize = 2;
const AFTER_INDENT: usize = 4;
const IN_RARE_WORD: usize = 8;

/// Looking prices up is several times as fast as branching on text.
struct Tables {
    /// By a character's first byte: its class, and whether it is a consonant.
    bytes: [(Class, bool); 256],
    prices: [[[u8; 16]; CLASSES.len()]; CLASSES.len()],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    bytes: from_fn(|byte| {
        let byte = byte as u8;
        (class(byte), byte.is_ascii_alphabetic() && !b"aeiouy".contains(&byte.to_ascii_lowercase()))
    }),
    prices: CLASSES.map(|last| CLASSES.map(|class| from_fn(|place| price(last, class, place)))),
});

fn class(byte: u8) -> Class {
    match byte {
        b'a'..=b'z' => Lower,
        b'A'..=b'Z' => Upper,
        b'0'..=b'9' => Digit,
        b' ' | b'\t' => Space,
        b'\n' | b'\r' => Break,
        0x80..=0xcd => Accented,
        0xce..=0xe2 => Letter,
        0xe3..=0xef => Ideograph,
        0xf0.. => Emoji,
        _ => Mark,
    }
}

/// In hundredths of a token.
fn price(last: Class, class: Class, place: usize) -> u8 {
    let is = |bit: usize| place & bit != 0;
    match (last, class) {
        (Lower | Upper, Lower) if is(IN_RARE_WORD) => 15,
        (Lower | Upper, Lower) | (Accented | Letter | Ideograph | Emoji, Lower | Upper) => 0,
        (Lower, Upper) => 165,
        (Upper, Upper) => 10,
        (Space, Upper) => 45,
        // A lone mark often joins the word after it.
        (Mark, Lower | Upper) if is(AFTER_ONE) => 55,
        (Digit, Lower | Upper) => 115,
        // Digits go in threes, and take no space in front.
        (Digit, Digit) if !is(AFTER_THREES) => 0,
        (Space, Digit) => 200,
        (Mark, Mark) => 8,
        (Mark | Break, Break) => 0,
        (_, Lower | Upper | Digit | Mark | Break) => 100,
        (Space, Space) if is(AFTER_INDENT) => 100,
        (_, Space) => 0,
        // An accent splits its word.
        (_, Accented) => 170,
        (_, Letter) => 38,
        (_, Ideograph) => 75,
        (_, Emoji) => 255,
    }
}

pub fn estimate(text: &str) -> u64 {
    let Tables { bytes, prices } = &*TABLES;
    let (mut hundredths, mut last, mut run, mut consonants) = (0, Break, 0_usize, 0);
    for byte in text.bytes().filter(|byte| byte & 0xc0 != 0x80) {
        let (class, is_consonant) = bytes[usize::from(byte)];
        consonants = (consonants + 1) * usize::from(is_consonant);
        // Long words, and those that cannot be spoken, are seldom in a vocabulary.
        let place = usize::from(run == 1) * AFTER_ONE
            + usize::from(run.is_multiple_of(3)) * AFTER_THREES
            + usize::from(run % 64 == 1) * AFTER_INDENT
            + usize::from((consonants >= 3) | (run >= 6)) * IN_RARE_WORD;
        hundredths += u64::from(prices[last as usize][class as usize][place]);
        (run, last) = (run * usize::from(class == last) + 1, class);
    }
    ((hundredths + 50) / 100).max(u64::from(!text.is_empty()))
}

/// Images and audio are priced by other measures, and left out.
pub fn of_answer(answer: &Answer) -> u64 {
    answer.texts().iter().map(|text| estimate(text)).sum()
}

/// Of a reply of `size` bytes, of which only the `start` was kept. The rest is taken to be like it.
pub fn of_start(start: &str, size: u64) -> u64 {
    let scaled = |tokens: u64| (tokens as f64 * (size as f64 / start.len().max(1) as f64).max(1.0)) as u64;
    if let Some(answer) = Answer::of(start) {
        return scaled(of_answer(&answer));
    }
    let (mut tokens, mut has_text) = (0, false);
    for word in json::words(start).filter(|word| !json::is_binary(word)) {
        if has_text && word == "structuredContent" {
            return tokens;
        }
        has_text |= word == "text";
        tokens += estimate(&word);
    }
    scaled(tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn of(reply: Value) -> u64 {
        of_answer(&Answer::of(&reply.to_string()).unwrap())
    }

    #[test]
    fn a_result_counts_its_text_once_and_no_encoded_data() {
        let (said, data) = ("the cat sat\non the mat", "QUJD".repeat(500));
        let (text, once) = (json!({"type": "text", "text": said}), estimate(said));
        let image = json!({"type": "image", "data": data});
        for result in [
            json!({"content": [text, image], "structuredContent": {"said": said}}),
            json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": said}}]}),
            json!({"contents": [{"uri": "a:b", "text": said}, {"uri": "a:c", "blob": data}]}),
            json!({"messages": [{"role": "user", "content": text}, {"role": "user", "content": image}]}),
            json!({"taskId": "1", "status": "completed", "result": {"content": [text]}}),
        ] {
            assert_eq!(of(json!({"result": result})), once, "{result}");
        }
        assert_eq!(of(json!({"error": {"code": 1, "message": said}})), once);
        assert_eq!(of(json!({"result": {"content": [image]}})), 0);
        assert_eq!(
            of(json!({"result": {"content": [], "structuredContent": {"a": 1}}})),
            estimate(r#"{"a":1}"#)
        );
    }

    #[test]
    fn the_start_of_a_reply_stands_for_the_whole() {
        let prose = "the cat sat on the mat ".repeat(4000);
        let share = |result: Value, kept: usize| {
            let reply = format!(r#"{{"result":{result}}}"#);
            (of_start(&reply[..kept], reply.len() as u64) as f64 / estimate(&prose) as f64 * 10.0).round()
        };
        assert_eq!(share(json!({"content": [{"text": prose}]}), 9000), 10.0);
        assert_eq!(share(json!({"content": [{"text": prose}], "structuredContent": [prose]}), 99_000), 10.0);
        assert_eq!(share(json!({"content": [{"data": "QUJD".repeat(30_000)}]}), 9000), 0.0);
    }
}
