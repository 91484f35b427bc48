//! Why a call failed: what its message says first, with [`GAP`] in place of what differs from call to call.

use scry_wire::{
    Status, TIMEOUT,
    describe::shorten,
    json::{closing_quote, unescape},
};

pub const GAP: &str = "…";
pub const MAX_CHARS: usize = 200;
/// A longer value hides the sentence around it.
const VALUE_CHARS: usize = 40;
/// A shorter sentence, such as "Bad request.", only leads up to the next.
const SENTENCE_WORDS: usize = 5;
/// The members in which an error that is written as JSON says what went wrong.
const TELLING_KEYS: [&str; 9] =
    ["status", "code", "error", "message", "msg", "detail", "reason", "error_description", "errorMessage"];
const QUOTES: [char; 3] = ['"', '\'', '`'];
const OPENERS: [char; 4] = ['(', '[', '{', '<'];
const CLOSERS: [char; 4] = [')', ']', '}', '>'];
const STOPS: [char; 6] = ['.', ',', ':', ';', '!', '?'];
const LAST_STOPS: [char; 4] = ['.', ',', ':', ';'];

pub(crate) fn of(status: Status, error_type: Option<String>, message: Option<String>) -> String {
    let error_type = error_type.unwrap_or_default();
    let general = message.as_deref().map(generalise).filter(|text| text.contains(char::is_alphanumeric));
    match status {
        // Each client has its own words for it, and a late reply has the server's.
        _ if error_type == TIMEOUT => error_type,
        Status::RpcError => format!("{error_type} {}", general.unwrap_or_default()).trim_end().to_owned(),
        _ => general.unwrap_or_else(|| error_type.replace('_', " ")),
    }
}

/// What the messages of one cause have in its gaps, as long as all have the same.
#[derive(Default)]
pub struct SharedValues {
    values: Option<Vec<Option<String>>>,
    last_message: String,
}

impl SharedValues {
    /// Says whether any value is still shared.
    pub fn add(&mut self, message: String) -> bool {
        if self.values.is_none() || message != self.last_message {
            let theirs = Words::of(&message).values;
            let short = |value: &String| Some(value.clone()).filter(|it| it.chars().count() <= VALUE_CHARS);
            let ours = self.values.get_or_insert_with(|| theirs.iter().map(short).collect());
            for (at, value) in ours.iter_mut().enumerate() {
                value.take_if(|value| Some(&*value) != theirs.get(at));
            }
            self.last_message = message;
        }
        self.values.iter().flatten().any(Option::is_some)
    }

    pub fn fill(self, cause: &str) -> String {
        let mut values = self.values.into_iter().flatten();
        let (whole, cut) =
            cause.split_at(cause.char_indices().nth(MAX_CHARS - 1).map_or(cause.len(), |it| it.0));
        let mut filled = |word| (bare(word) == GAP).then(|| values.next()).flatten().flatten();
        let words = whole.split(' ').map(|word| filled(word).unwrap_or_else(|| word.to_owned()));
        Vec::from_iter(words).join(" ").trim_end_matches(LAST_STOPS).to_owned() + cut
    }
}

/// Without the marks around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|c| STOPS.contains(&c) || OPENERS.contains(&c) || CLOSERS.contains(&c))
}

/// An HTTP status or a JSON-RPC code is the cause, where any other number is a particular.
pub fn is_code(word: &str) -> bool {
    bare(word).parse::<i32>().is_ok_and(|code| matches!(code, 400..=431 | 500..=511 | -32768..=-32000))
}

/// Whether the word after this one names the cause, as in `API error: invalid_auth`.
pub fn leads_to_cause(word: &str) -> bool {
    let is_label =
        ["occurred", "code", "reason", "status"].iter().any(|it| bare(word).eq_ignore_ascii_case(it));
    word.ends_with(':') && (is_label || is_code(word) || announces_failure(word))
}

/// It says that something failed, and not why.
fn announces_failure(word: &str) -> bool {
    let word = bare(word).to_ascii_lowercase();
    word.starts_with("fail") || ["error", "errors", "exception"].iter().any(|end| word.ends_with(end))
}

fn generalise(message: &str) -> String {
    shorten(Words::of(message).list.join(" ").trim_end_matches(LAST_STOPS), MAX_CHARS)
}

/// The message less a web page or a stack trace, and with JSON reduced to what it tells.
fn prose(message: &str) -> String {
    let folded = message.to_ascii_lowercase();
    if let Some(page) = folded.find("<!doctype html").or_else(|| folded.find("<html")) {
        return format!("{} an HTML page", &message[..page]);
    }
    if folded.contains("traceback (most recent call last)")
        && let Some(name_end) = message.rfind("Error: ").or_else(|| message.rfind("Exception: "))
    {
        return message[message[..name_end].rfind(' ').unwrap_or(0)..].to_owned();
    }
    let opens_json = |at: &usize| message[at + 1..].trim_start().starts_with('"');
    let json = message.match_indices('{').map(|(at, _)| at).find(opens_json);
    match json.map(|at| (message[..at].trim_end_matches(['[', ' ']), told(&message[at..]))) {
        Some((before, told)) if !told.is_empty() => format!("{before} {}", told.join(": ")),
        _ => message.to_owned(),
    }
}

/// The values of [`TELLING_KEYS`] in a JSON text, which may be cut short.
fn told(mut json: &str) -> Vec<String> {
    fn string<'a>(json: &mut &'a str) -> Option<&'a str> {
        let inside = json.strip_prefix('"')?;
        let end = closing_quote(inside.as_bytes(), 0).unwrap_or(inside.len());
        *json = inside.get(end + 1..).unwrap_or_default();
        Some(&inside[..end])
    }
    let mut values = Vec::new();
    while let Some(at) = json.find('"') {
        json = &json[at..];
        let is_telling = string(&mut json).is_some_and(|key| TELLING_KEYS.contains(&key));
        let Some(after) = json.trim_start().strip_prefix(':').filter(|_| is_telling) else { continue };
        json = after.trim_start().trim_start_matches(['[', ' ']);
        let value = match string(&mut json) {
            Some(text) => unescape(text).into_owned(),
            None => {
                json.split([',', '}', ' ']).next().filter(|it| is_code(it)).unwrap_or_default().to_owned()
            }
        };
        if !["", "error"].contains(&value.as_str()) && !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

#[derive(Default)]
struct Words {
    list: Vec<String>,
    /// What each gap stands for.
    values: Vec<String>,
    /// The clause so far says only that something failed.
    is_announcing: bool,
    is_complete: bool,
}

impl Words {
    fn of(message: &str) -> Self {
        let mut words = Self::default();
        words.read(&prose(message));
        words
    }

    fn read(&mut self, text: &str) {
        let mut rest = text.trim_start();
        while !rest.is_empty() && !self.is_complete && self.list.len() < MAX_CHARS {
            let quoted = quoted(rest);
            let from = quoted.map_or(0, |(_, end)| end);
            let end = rest[from..].find(char::is_whitespace).map_or(rest.len(), |at| from + at);
            let (word, after) = rest.split_at(end);
            match quoted {
                Some((inside, _)) if is_sentence(inside) => self.read(inside),
                Some(_) => self.push_gap(word),
                None if self.is_particular(word) => self.push_gap(word),
                None if bare(word).is_empty() && !word.ends_with(STOPS) => {}
                None => self.list.push(word.to_owned()),
            }
            rest = after.trim_start();
            // Line breaks have become spaces, so several spaces are a blank line or an indent.
            let is_abbreviation = ["e.g", "i.e"].contains(&bare(word));
            let ends = (word.ends_with(['.', ';', '!']) && !is_abbreviation) || after.len() - rest.len() > 1;
            self.is_announcing |= quoted.is_none() && announces_failure(word);
            self.is_complete |=
                ends && !word.ends_with(':') && !self.is_announcing && self.list.len() >= SENTENCE_WORDS;
            self.is_announcing &= !ends && !word.ends_with(':');
        }
    }

    fn is_particular(&self, word: &str) -> bool {
        let (name, last) = (bare(word), self.list.last().map(String::as_str));
        let is_value = word.contains(|c: char| c.is_ascii_digit() || "/\\@*=%…".contains(c));
        // Capitals and underscores are an error's code, as a rule.
        let is_identifier = name.contains(['_', '.', ':']) && name.contains(char::is_lowercase);
        let is_tool = last == Some("tool") && word.ends_with(':');
        let is_label = word.ends_with(':') && last.is_some_and(|last| last.ends_with(':'));
        let names_cause = !name.contains(['.', ':']) && (is_label || last.is_none_or(leads_to_cause));
        let is_exception = name.ends_with("Error") || name.ends_with("Exception");
        !is_code(word) && (is_value || is_tool || (is_identifier && !names_cause && !is_exception))
    }

    /// It keeps the marks that belong to the sentence.
    fn push_gap(&mut self, word: &str) {
        let body = word.trim_end_matches(STOPS);
        let opener = body.get(..1).filter(|_| body.starts_with(OPENERS) && !body.contains(CLOSERS));
        let closer = (body.ends_with(CLOSERS) && !body.contains(OPENERS)).then(|| &body[body.len() - 1..]);
        let stop = word[body.len()..].get(..1);
        let [opener, closer, stop] = [opener, closer, stop].map(Option::unwrap_or_default);
        // A list of values is one value.
        let listed = self.list.pop_if(|last| opener.is_empty() && last.trim_end_matches(',') == GAP);
        let earlier = listed.and_then(|_| self.values.pop());
        self.values.push(earlier.map_or_else(|| word.to_owned(), |earlier| format!("{earlier} {word}")));
        self.list.push(format!("{opener}{GAP}{closer}{stop}"));
    }
}

/// What the quotes at the start of `text` hold, and where they end. Those of a message that was cut may not.
fn quoted(text: &str) -> Option<(&str, usize)> {
    let opened = text.trim_start_matches(OPENERS);
    let opened = opened.strip_prefix('b').unwrap_or(opened);
    let quote = opened.chars().next().filter(|c| QUOTES.contains(c))?;
    let inside = &opened[1..];
    let ends_word = |(_, (at, _)): &(usize, (usize, &str))| {
        bare(inside[at + 1..].split(char::is_whitespace).next().unwrap_or_default()).is_empty()
    };
    let mut ends = inside.match_indices(quote).enumerate().filter(ends_word);
    // Quotes within come in pairs, and apostrophes do not.
    let end = ends.clone().find(|(within, _)| within % 2 == 0).or_else(|| ends.next()).map(|(_, (at, _))| at);
    Some(end.map_or((inside, text.len()), |at| (&inside[..at], text.len() - inside.len() + at + 1)))
}

/// Another program's message, rather than a value.
fn is_sentence(quoted: &str) -> bool {
    let is_plain = |word: &&str| word.len() > 1 && bare(word).chars().all(char::is_lowercase);
    let mut letters = quoted.chars();
    let is_capitalised =
        letters.next().is_some_and(char::is_uppercase) && letters.next().is_some_and(char::is_lowercase);
    is_capitalised && quoted.split_whitespace().filter(is_plain).count() >= 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particulars_go_and_what_went_wrong_stays() {
        for (message, cause) in [
            ("429 from upstream, next try in 30 s.", "429 from upstream, next try in … s"),
            ("ENOENT: no such file, open '/a/my file.txt'", "ENOENT: no such file, open …"),
            ("MCP error -32602: Tool \"x\" isn't known", "MCP error -32602: Tool … isn't known"),
            ("No user a@b.example in 7f3a, 9c", "No user … in …"),
            ("Error in tool brew: shelf shop.green_teas is empty", "Error in tool …: shelf … is empty"),
            ("[Errno 13] Cannot run 'echo a['b'] c': it's denied", "[Errno …] Cannot run …: it's denied"),
            ("An error occurred: token_revoked", "An error occurred: token_revoked"),
            ("Lookup failed: NO_ROUTE", "Lookup failed: NO_ROUTE"),
            (
                "Kettle returned \"The lid is not shut\" for 'Tea Pot'",
                "Kettle returned The lid is not shut for …",
            ),
        ] {
            assert_eq!(generalise(message), cause);
        }
    }

    #[test]
    fn it_ends_with_the_first_sentence_that_says_why() {
        for (message, cause) in [
            ("The shelf has no such tea. Ask for another", "The shelf has no such tea"),
            ("Sold out: green_tea at 3:4; job 17, retry", "Sold out: … at …"),
            ("Bad request. The cup is missing.  Trace: x", "Bad request. The cup is missing"),
            ("We failed to fill the cup. It has a hole. Sorry", "We failed to fill the cup. It has a hole"),
        ] {
            assert_eq!(generalise(message), cause);
        }
    }

    #[test]
    fn json_pages_and_stack_traces_give_what_they_tell() {
        for (message, cause) in [
            (
                r#"{"id":"7a","status":409,"code":"sold_out","message":"No \"mint\" left"}"#,
                "409: sold_out: No … left",
            ),
            (
                r#"Bad input: [ { "code": "too_big", "path": ["n"], "message": "At most 9"#,
                "Bad input: too_big: At most …",
            ),
            ("Got 502: <!DOCTYPE html> <html><title>x", "Got 502: an HTML page"),
            ("Traceback (most recent call last):   File \"a.py\", line 3 KeyError: 'cup'", "KeyError: …"),
        ] {
            assert_eq!(generalise(message), cause);
        }
        let cause = |message: &str| of(Status::ToolError, Some("tool_error".into()), Some(message.into()));
        assert_eq!([cause(r#"{"a": 1}"#), cause("/a/b")], ["tool error"; 2]);
    }

    #[test]
    fn a_value_is_quoted_if_every_message_has_it() {
        let messages = ["Cup 7 holds 250 ml, not 'a pot'.", "Cup 9 holds 250 ml, not 'a pot'."];
        let mut shared = SharedValues::default();
        assert!(messages.iter().all(|message| shared.add((*message).to_owned())));
        assert_eq!(shared.fill(&generalise(messages[0])), "Cup … holds 250 ml, not 'a pot'");
    }

    /// A filter takes `*` for any text, so a cause with one would open other calls than its own.
    #[test]
    fn any_text_has_a_short_cause_without_a_wildcard() {
        let parts = [
            "\"",
            "'",
            "`",
            "{",
            "[",
            ")",
            ": ",
            ".",
            " ",
            "  ",
            "\\",
            "*",
            "é",
            "茶",
            "b",
            "Aa bb cc dd ",
            "\"error\":",
        ];
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..5000 {
            let message: String = (0..random.usize(..40)).flat_map(|_| random.choice(parts)).collect();
            let cause = generalise(&message);
            assert!(cause.chars().count() <= MAX_CHARS && !cause.contains('*'), "{message}");
        }
    }
}
