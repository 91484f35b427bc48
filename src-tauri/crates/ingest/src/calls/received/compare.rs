//! How the result that a model was given differs from the one that its server sent.
//!
//! Clients wrap, quote, indent and join a result in their own ways, so the two are compared as words in any order.
//! Whatever the client has added then counts for nothing.

use std::collections::HashMap;

use scry_db::ResultChange;
use scry_redact::MASK;
use serde_json::Value;

/// Unless the client says that it has shortened a result, this share of it may be missing: colour codes, invisible
/// characters, numbers that are spelled anew.
const TOLERANCE: f64 = 0.1;

/// What the model was given.
pub(super) struct Received<'a> {
    pub text: &'a str,
    /// How many images and sounds.
    pub media: usize,
    /// What the client's own notice in it says.
    pub notice: Option<ResultChange>,
}

/// `sent` is the `result` of a `tools/call`.
pub(super) fn changes(sent: &Value, received: &Received) -> Vec<ResultChange> {
    let blocks = sent["content"].as_array().map_or(&[][..], Vec::as_slice);
    let texts =
        blocks.iter().filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()));
    let texts = Vec::from_iter(texts);
    let structured = Some(&sent["structuredContent"]).filter(|part| !part.is_null());
    let media = blocks.iter().filter(|block| block["type"] == "image" || block["type"] == "audio").count();
    let lost_media = (received.media < media).then_some(ResultChange::Images);
    if structured.is_none() && texts.iter().all(|text| received.text.contains(text)) {
        return Vec::from_iter(lost_media);
    }

    let given = Words::of_text(received.text);
    let (mut text, mut values) = (Words::default(), Words::default());
    for block in texts {
        // The structured part is often there a second time as text, and then either copy will do.
        match structured.and_then(|_| serde_json::from_str::<Value>(block).ok()) {
            Some(copy) => text.add_values(&copy),
            None => text.add_text(block),
        }
    }
    structured.into_iter().for_each(|part| values.add_values(part));
    // A secret may have been recognised on one side only.
    let tolerance = if received.text.contains(MASK) { 5.0 * TOLERANCE } else { TOLERANCE };
    let (text_missing, values_missing) = (text.missing_from(&given), values.missing_from(&given));
    let (lacks_text, lacks_values) = (text_missing > tolerance, values_missing > tolerance);
    let is_mostly_sent = given.missing_from(&text) < 0.5;

    let shortened = match received.notice {
        // The server's own text may look like a notice.
        Some(notice) if text_missing > 0.0 || lacks_values => Some(notice),
        _ if lacks_text
            && is_mostly_sent
            && !given.0.is_empty()
            && (structured.is_none() || lacks_values) =>
        {
            Some(ResultChange::Cut)
        }
        _ => None,
    };
    // Of a shortened result nobody can say which part it began as.
    let lost = |lacks: bool, change| (lacks && shortened.is_none()).then_some(change);
    [
        shortened,
        lost_media,
        lost(lacks_values, ResultChange::Structured),
        lost(lacks_text, ResultChange::Text),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// How often each word occurs.
#[derive(Default)]
struct Words(HashMap<String, usize>);

impl Words {
    fn of_text(text: &str) -> Self {
        let mut words = Self::default();
        words.add_text(text);
        words
    }

    fn add_text(&mut self, text: &str) {
        let plain = without_escapes(&text.replace(MASK, " "));
        for word in
            plain.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
        {
            match self.0.get_mut(word) {
                Some(count) => *count += 1,
                None => drop(self.0.insert(word.to_owned(), 1)),
            }
        }
    }

    /// Keys are left out: `{"content": TEXT}` says no more than its text does.
    fn add_values(&mut self, value: &Value) {
        match value {
            Value::Object(members) => members.values().for_each(|member| self.add_values(member)),
            Value::Array(items) => items.iter().for_each(|item| self.add_values(item)),
            Value::String(text) => self.add_text(text),
            Value::Number(number) => self.add_text(number.to_string().trim_end_matches(".0")),
            Value::Bool(flag) => self.add_text(&flag.to_string()),
            Value::Null => {}
        }
    }

    /// The share of these, by their length, that `other` does not have.
    fn missing_from(&self, other: &Self) -> f64 {
        let (mut all, mut missing) = (0, 0);
        for (word, count) in &self.0 {
            all += count * word.len();
            missing += count.saturating_sub(other.0.get(word).copied().unwrap_or(0)) * word.len();
        }
        missing as f64 / all.max(1) as f64
    }
}

/// The same for a text however often it has been quoted as JSON, and without a terminal's colours.
fn without_escapes(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let code = piece.strip_prefix('u').and_then(|rest| u32::from_str_radix(rest.get(..4)?, 16).ok());
        plain.push(code.and_then(char::from_u32).unwrap_or(' '));
        plain += if code.is_some() {
            &piece[5..]
        } else {
            piece.strip_prefix(['b', 'f', 'n', 'r', 't']).unwrap_or(piece)
        };
    }
    let mut pieces = plain.split("\u{1b}[");
    let start = pieces.next().unwrap_or_default();
    let after_code = |piece| str::trim_start_matches(piece, |it: char| it.is_ascii_digit() || it == ';');
    pieces.map(after_code).fold(start.to_owned(), |all, rest| all + rest.strip_prefix('m').unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use scry_db::ResultChange::*;
    use serde_json::json;

    use super::*;

    fn result(text: &str, structured: Value) -> Value {
        json!({"content": [{"type": "text", "text": text}], "structuredContent": structured})
    }

    fn of(sent: &Value, text: &str, notice: Option<ResultChange>) -> Vec<ResultChange> {
        changes(sent, &Received { text, media: 0, notice })
    }

    #[test]
    fn wrapping_quoting_and_redaction_are_no_change() {
        let letter = "Dear\n\"Zoë\",\tsee C:\\new\\users and \u{1b}[31mred\u{1b}[0m \\\nnext";
        let quoted = json!({"error": [letter]}).to_string();
        for (sent, given) in [
            (letter, format!("<context>\n{letter}\n</context>\nA reminder.")),
            (letter, quoted.replace('ë', "\\u00eb")),
            (letter, json!(quoted).to_string()),
            ("\u{1b}[1;32mok\u{1b}[0m", "ok".into()),
            ("the key is [REDACTED]", "the key is hunter2".into()),
            ("the key of the shop is hunter2", "the key of the shop is [REDACTED]".into()),
            ("", "(no output)".into()),
        ] {
            assert_eq!(of(&result(sent, Value::Null), &given, None), [], "{given}");
        }
    }

    #[test]
    fn a_structured_part_that_repeats_the_text_may_go_or_stand_for_it() {
        let copy = result("{\"price\": 1.0, \"name\": \"lamp\"}", json!({"price": 1.0, "name": "lamp"}));
        assert_eq!(of(&copy, r#"{"name":"lamp","price":1}"#, None), []);
        let file = result("one\ntwo", json!({"content": "one\ntwo"}));
        assert_eq!([of(&file, "one\ntwo", None), of(&file, r#"{"content":"one\ntwo"}"#, None)], [[], []]);

        let both = result("Counted the shelves.", json!({"left": [4, 17]}));
        assert_eq!(of(&both, "Counted the shelves.", None), [Structured]);
        assert_eq!(of(&both, r#"{"left":[4,17]}"#, None), [Text]);
        assert_eq!(of(&both, "Blocked by a hook", None), [Structured, Text]);
    }

    #[test]
    fn a_notice_counts_only_if_something_is_missing_and_a_large_loss_needs_none() {
        let rows = String::from_iter((0..1000).map(|row| format!("row {row}\n")));
        let sent = result(&rows, Value::Null);
        assert_eq!(of(&sent, &rows.replace("row 500\n", "…3 tokens truncated…"), Some(Cut)), [Cut]);
        assert_eq!(of(&sent, "Saved to a.txt", Some(File)), [File]);
        assert_eq!(of(&sent, &format!("{rows}Saved to a.txt"), Some(File)), []);
        assert_eq!(of(&sent, &rows[..2000], None), [Cut]);
        assert_eq!(of(&sent, "", None), [Text]);
    }

    #[test]
    fn images_are_counted() {
        let sent = json!({"content": [{"type": "image", "data": "AA=="}, {"type": "audio", "data": "AA=="}]});
        let with = |media| changes(&sent, &Received { text: "[image]", media, notice: None });
        assert_eq!([with(1), with(2)], [vec![Images], vec![]]);
    }
}
