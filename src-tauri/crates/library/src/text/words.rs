//! The words that search indexes and looks for. Both sides pass through [`words`], so nothing that a person
//! types reaches FTS5 as syntax.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::is_unspaced;

/// Of a longer query the rest is ignored.
const QUERY_BYTES: usize = 1000;

/// Lower case and without accents.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{fe0f}');
    let plain: String = text.nfkd().filter(|c| !is_accent(c)).nfc().collect();
    plain.to_lowercase().replace('ß', "ss").replace('ς', "σ").replace('ı', "i")
}

/// Where words are not set apart, each character is indexed by itself and a query is a phrase of them.
/// Korean is among these because its particles join the word.
fn stands_alone(c: char) -> bool {
    let is_emoji = matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}');
    is_emoji || ((is_unspaced(c) || matches!(c, '\u{ac00}'..='\u{d7a3}')) && is_in_word(c))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// The folded words of `text`, with spaces between them.
pub fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for c in folded(text).chars() {
        if stands_alone(c) {
            words.extend([' ', c, ' ']);
        } else {
            words.push(if is_in_word(c) { c } else { ' ' });
        }
    }
    words
}

/// An FTS5 query for items that have each term: a quoted phrase, or a word's beginning.
pub fn matching(query: &str) -> String {
    let query = &query[..query.floor_char_boundary(QUERY_BYTES)];
    let parts = query.split(['"', '“', '”']).enumerate();
    let terms = parts.flat_map(|(place, part)| match place % 2 {
        0 => part
            .split_whitespace()
            .map(|term| (term, term.ends_with(|c| is_in_word(c) || c == '*')))
            .collect(),
        _ => vec![(part, false)],
    });
    let phrases: Vec<_> = terms
        .map(|(term, is_start)| (words(term), if is_start { "*" } else { "" }))
        .filter(|(words, _)| !words.trim().is_empty())
        .map(|(words, star)| format!("\"{words}\"{star}"))
        .collect();
    // An empty phrase matches nothing.
    if phrases.is_empty() { "\"\"".to_owned() } else { phrases.join(" ") }
}
