//! How many tokens a model reads in a result, estimated in one pass with no vocabulary.
//!
//! A tokenizer first cuts text where letters, digits, marks and white space meet, and most pieces are then one token.
//! So each character is priced by what it follows. The prices were fitted to `o200k_base` on prose, code and data.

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
    NotAscii,
}

pub fn estimate(text: &str) -> u64 {
    use Class::*;
    let (mut hundredths, mut last, mut run, mut consonants) = (0_u64, Break, 0_usize, 0_usize);
    // A character's first byte says enough.
    for byte in text.bytes().filter(|byte| byte & 0xc0 != 0x80) {
        let class = match byte {
            b'a'..=b'z' => Lower,
            b'A'..=b'Z' => Upper,
            b'0'..=b'9' => Digit,
            b' ' | b'\t' => Space,
            b'\n' | b'\r' => Break,
            0x80.. => NotAscii,
            _ => Mark,
        };
        let is_vowel = matches!(byte | 0x20, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        consonants = if matches!(class, Lower | Upper) && !is_vowel { consonants + 1 } else { 0 };
        hundredths += match (last, class) {
            // Long words and those that cannot be spoken are seldom in a vocabulary.
            (Lower | Upper, Lower) if consonants >= 3 || run >= 6 => 15,
            (Lower | Upper, Lower) | (NotAscii, Lower | Upper) => 0,
            (Lower, Upper) => 165,
            (Upper, Upper) => 10,
            (Space, Upper) => 45,
            // A lone mark often joins the word after it.
            (Mark, Lower | Upper) if run == 1 => 55,
            (Digit, Lower | Upper) => 115,
            (_, Lower | Upper) => 95,
            // Digits go in threes, and take no space in front.
            (Digit, Digit) if !run.is_multiple_of(3) => 0,
            (Space, Digit) => 200,
            (Mark, Mark) => 8,
            (Mark | Break, Break) => 0,
            (_, Digit | Mark | Break) => 100,
            (Space, Space) if run % 64 == 1 => 100,
            (_, Space) => 0,
            (_, NotAscii) => match byte {
                // An accent splits its word.
                ..=0xcd => 170,
                // Other alphabets, and typographic marks.
                0xce..=0xe2 => 38,
                // Chinese, Japanese and Korean.
                0xe3..=0xef => 75,
                _ => 255,
            },
        };
        (run, last) = (if class == last { run + 1 } else { 1 }, class);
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
