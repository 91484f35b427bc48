//! Text in any script: tags, names, previews and the words that search matches.

mod preview;
pub mod words;

pub use preview::{opening, preview};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::Error;

const MOST_TAGS: usize = 100;
pub const TAG_LENGTH: usize = 100;
const TITLE_LENGTH: usize = 80;

/// With single spaces for line ends, control characters and runs of white space.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

pub fn unless_blank(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// One spelling for all that differ only in case, width or how accents are encoded.
pub fn lowercase(text: &str) -> String {
    // The capital dotted I would otherwise become an i with a second dot.
    text.nfkc().collect::<String>().replace('İ', "i").to_lowercase().nfc().collect()
}

/// `#Machine Learning` is `machine-learning`.
pub fn tag(typed: &str) -> String {
    let lower = lowercase(&typed.replace(['\u{200b}', '\u{feff}'], ""));
    one_line(&lower).trim_start_matches(['#', ' ']).replace(' ', "-")
}

/// In the order given, without repeats or blanks.
pub fn tags(typed: &[String]) -> Result<Vec<String>, Error> {
    let mut tags = Vec::new();
    for tag in typed.iter().map(|typed| tag(typed)) {
        if tag.chars().count() > TAG_LENGTH {
            return Err(Error::invalid(
                "tags",
                format!("has one longer than {TAG_LENGTH} characters: `{tag:.40}…`"),
            ));
        }
        if !tag.is_empty() && !tags.contains(&tag) {
            tags.push(tag);
        }
        if tags.len() > MOST_TAGS {
            return Err(Error::invalid("tags", format!("has more than {MOST_TAGS}")));
        }
    }
    Ok(tags)
}

/// What labels are ordered by.
pub fn sort_key(label: &str) -> String {
    words::folded(opening(label))
}

/// Whether a prompt's name may hold `c`.
pub fn fits_name(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || matches!(c, '-' | '_' | '.')
}

/// The start of the first line that says anything.
pub fn title_from(content: &str) -> Option<String> {
    let mut lines = content.lines().map(|line| one_line(line.trim_start().trim_start_matches('#')));
    lines.find(|line| !line.is_empty()).map(|line| preview(&line, TITLE_LENGTH).to_owned())
}

/// Whether `c` is of a script that is written without spaces between words.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{2e80}'..='\u{9fff}' // Han, kana, and their punctuation
        | '\u{f900}'..='\u{faff}'
        | '\u{ff00}'..='\u{ff0f}'
        | '\u{ff61}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_has_one_spelling() {
        for (typed, expected) in [
            (" #Machine  Learning ", "machine-learning"),
            ("C#", "c#"),
            ("CAFE\u{301}", "café"),
            ("РУСТ", "руст"),
            ("ΟΔΟΣ", "οδος"),
            ("İstanbul", "istanbul"),
            ("ＡＰＩ\u{3000}設計", "api-設計"),
            ("हिन्दी", "हिन्दी"),
            ("a\u{1b}[31m", "a-[31m"),
        ] {
            assert_eq!(tag(typed), expected);
            assert_eq!(tag(expected), expected);
        }
    }
}
