//! What an error's text points at in its call.

use super::Sample;

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// As a word, or as part of a code such as `invalid_name`. `message` is in lower case, as in the next two.
pub fn names(message: &str, _: &Sample, name: &str) -> bool {
    let stands_alone = |(at, name): (usize, &str)| {
        !message[..at].ends_with(char::is_alphanumeric)
            && !message[at + name.len()..].starts_with(char::is_alphanumeric)
    };
    message.match_indices(&name.to_lowercase()).any(stands_alone)
}

pub fn quotes(message: &str, sample: &Sample, name: &str) -> bool {
    sample.arguments.string(name).is_some_and(|value| has_quoted(message, &value))
}

pub fn has_quoted(message: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    QUOTES.iter().any(|mark| message.contains(&format!("{mark}{text}{mark}")))
}

/// Every text between two like quotes. They are not paired, since an apostrophe would upset that.
pub fn quoted(message: &str) -> impl Iterator<Item = &str> {
    QUOTES.into_iter().flat_map(|mark| {
        let closed = message.split_inclusive(mark).skip(1);
        closed.filter_map(move |text| text.strip_suffix(mark))
    })
}
