//! The start of a text.

use unicode_segmentation::UnicodeSegmentation;

use super::is_unspaced;

/// More than the longest preview, so that it shows whether that ends inside a word or a character.
const OPENING_LENGTH: usize = 520;

/// As much of `content` as any preview needs.
pub fn opening(content: &str) -> &str {
    let content = content.trim();
    content.char_indices().nth(OPENING_LENGTH).map_or(content, |(end, _)| &content[..end])
}

/// At most `length` code points, ending with a whole word. A first word that is longer is cut between two
/// characters as a reader sees them, so never inside an emoji or before an accent.
pub fn preview(text: &str, length: usize) -> &str {
    let text = text.trim_start();
    let Some((limit, _)) = text.char_indices().nth(length) else { return text.trim_end() };
    let (mut word_end, mut character_end, mut after_unspaced) = (None, 0, false);
    for (start, character) in text.grapheme_indices(true).take_while(|(start, _)| *start <= limit) {
        let unspaced = character.starts_with(is_unspaced);
        if start > 0 && (unspaced || after_unspaced || character.starts_with(char::is_whitespace)) {
            word_end = Some(start);
        }
        (character_end, after_unspaced) = (start, unspaced);
    }
    text[..word_end.unwrap_or(character_end)].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_ends_with_a_whole_word_or_else_a_whole_character() {
        for (text, length, expected) in [
            ("one two", 7, "one two"),
            ("one two three", 7, "one two"),
            ("one two three", 6, "one"),
            ("\n one\r\n\r\ntwo", 6, "one"),
            ("don't re-enter", 11, "don't"),
            ("unbroken", 3, "unb"),
            ("API 日本語の文章", 7, "API 日本語"),
            ("e\u{301}e\u{301}", 3, "e\u{301}"),
            ("👨‍👩‍👧👨‍👩‍👧", 8, "👨‍👩‍👧"),
            ("🇫🇷🇩🇪", 3, "🇫🇷"),
        ] {
            assert_eq!(preview(text, length), expected);
        }
    }
}
