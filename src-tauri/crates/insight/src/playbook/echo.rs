//! Tells a server's own words in an error from those that it echoed from the arguments, a page or a file.
//!
//! Echoed text follows what a call asked for. So words count as the server's own only if it also said them to a
//! call that asked for something else, and if they are not in both calls' arguments.

use std::collections::{BTreeSet, HashSet};

use scry_db::{Db, Error};
use scry_wire::Status;
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

use super::{facts::groups, untrusted};
use crate::history::{self, ToolCall};

const GAP: &str = "…";
const MAX_CHARS: usize = 140;
/// Of each kind of call that an error's text is compared with, this many of the latest are read.
const COMPARED: usize = 20;
const INVALID_PARAMS: i32 = -32602;
/// The last word of an argument's name that says which thing to read.
const ADDRESS_NAMES: &[&str] = &[
    "doc", "document", "file", "filename", "filepath", "id", "link", "page", "path", "resource", "source",
    "uri", "url",
];
/// Before a colon, these announce somebody else's text.
const QUOTING_WORDS: &[&str] = &[
    "body",
    "contains",
    "content",
    "contents",
    "output",
    "reads",
    "replied",
    "responded",
    "response",
    "returned",
    "said",
    "says",
    "stderr",
    "stdout",
    "text",
];

/// What a call asked for.
#[derive(Default)]
struct Asked {
    /// URLs, paths and ids.
    addresses: BTreeSet<String>,
    /// Every string, and every id.
    texts: BTreeSet<String>,
    numbers: BTreeSet<String>,
    words: BTreeSet<String>,
}

struct Failure {
    pub message: String,
    pub code: Option<i32>,
    pub asked: Asked,
}

impl Asked {
    pub fn parse(arguments: &str) -> Option<Self> {
        let mut asked = Self::default();
        asked.add("", &serde_json::from_str(arguments).ok()?);
        Some(asked)
    }

    fn add(&mut self, name: &str, value: &Value) {
        let text = match value {
            Value::String(text) if !text.is_empty() => text.to_lowercase(),
            Value::Number(number) => number.to_string(),
            Value::Array(values) => return values.iter().for_each(|value| self.add(name, value)),
            Value::Object(members) => {
                for (name, value) in members {
                    if untrusted::argument(name).is_none() {
                        self.words.extend(words(name));
                    }
                    self.add(name, value);
                }
                return;
            }
            _ => return,
        };
        self.words.extend(words(&text));
        let noun = last_word(name);
        let is_address =
            ADDRESS_NAMES.iter().any(|known| noun == *known || noun.strip_suffix('s') == Some(known));
        if is_address && !(value.is_number() && noun == "page") {
            self.addresses.insert(address(&text));
            self.texts.insert(address(&text));
        } else if value.is_number() {
            self.numbers.insert(text);
        } else {
            // A command or a query names its files and pages among other words.
            let parts = text.split(|c: char| c.is_whitespace() || "\"'`()<>,;|".contains(c));
            let addresses = parts.map(address).filter(|part| part.contains(['/', '\\', '.']));
            self.addresses.extend(addresses);
            self.texts.insert(text);
        }
    }

    fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.numbers.is_empty()
    }

    /// Whether the two calls cannot have read the same thing. They may share an address that every success
    /// names too, such as a repository. A page that has worked once may have changed since.
    fn differs_from(&self, other: &Self, worked: &[Self]) -> bool {
        let has_worked = |address: &String| {
            !worked.is_empty() && worked.iter().all(|call| call.addresses.contains(address))
        };
        let (ours, theirs) = match self.texts.is_empty() && other.texts.is_empty() {
            true => (&self.numbers, &other.numbers),
            false => (&self.texts, &other.texts),
        };
        let differ =
            ours.is_empty() != theirs.is_empty() || !(ours.is_subset(theirs) || theirs.is_subset(ours));
        differ && self.addresses.intersection(&other.addresses).all(has_worked)
    }
}

/// Of a name in any of the usual cases: `file_path`, `filePath`, `pageURL`.
fn last_word(name: &str) -> String {
    let stem = name.trim_end_matches(char::is_lowercase).trim_end_matches(char::is_uppercase);
    name[stem.len()..].to_lowercase()
}

/// One page or file has many spellings.
fn address(text: &str) -> String {
    let page = text.split(['?', '#']).next().unwrap_or_default();
    page.rsplit("://").next().unwrap_or_default().trim_matches(['.', '/']).to_owned()
}

/// In lower case, and split at every mark. In a script without spaces each character is one.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(str::unicode_words).map(str::to_lowercase)
}

/// What the server itself said in the commonest cause among `failures`, if that is the cause of most.
pub fn of_most(db: &Db, all: &[ToolCall], failures: &[&ToolCall]) -> Result<Option<String>, Error> {
    match groups(failures.iter().copied(), |call| call.cause.as_ref()).first() {
        Some((_, alike)) if alike.len() * 2 > failures.len() => of_cause(db, all, alike),
        _ => Ok(None),
    }
}

/// What the server itself said in `failures`, which are among `all` calls and have one cause.
pub fn of_cause(db: &Db, all: &[ToolCall], failures: &[&ToolCall]) -> Result<Option<String>, Error> {
    let Some(last) = failures.last() else { return Ok(None) };
    let asked = |call: &ToolCall| Ok(history::arguments(db, call.id)?.as_deref().and_then(Asked::parse));
    let read = |call: &ToolCall| {
        let code = scry_query::calls::get(db, call.id)?.error_type.and_then(|code| code.parse().ok());
        Ok(call.message.clone().zip(asked(call)?).map(|(message, asked)| Failure { message, code, asked }))
    };
    let ids: HashSet<_> = failures.iter().map(|call| call.id).collect();
    let is_own = |call: &&ToolCall| call.tool_number == last.tool_number;
    let others = all
        .iter()
        .filter(|call| call.cause.is_some() && call.server == last.server && !ids.contains(&call.id));
    let mut compared = latest(others.clone().filter(is_own), read)?;
    compared.extend(latest(others.filter(|call| !is_own(call)), read)?);
    let worked = latest(all.iter().filter(is_own).filter(|call| call.status == Status::Ok), asked)?;
    let text = own_words(&latest(failures.iter().copied(), read)?, &compared, &worked);
    Ok(text.map(|text| untrusted::cut(&text, MAX_CHARS)))
}

/// What `read` makes of the latest of `calls`, the latest first.
fn latest<'a, T>(
    calls: impl DoubleEndedIterator<Item = &'a ToolCall>,
    read: impl Fn(&ToolCall) -> Result<Option<T>, Error>,
) -> Result<Vec<T>, Error> {
    calls.rev().take(COMPARED).filter_map(|call| read(call).transpose()).collect()
}

/// The message of the first of `alike`, the failures of one cause, with `…` for all that may be an echo.
/// `others` are more failures of the server, and `worked` successes of the tool. `None` if too little is left.
fn own_words(alike: &[Failure], others: &[Failure], worked: &[Asked]) -> Option<String> {
    let (latest, earlier) = alike.split_first()?;
    let tokens: Vec<_> = latest.message.split_whitespace().collect();
    let in_all =
        |token: &&str| earlier.iter().all(|other| other.message.split_whitespace().any(|it| it == *token));
    let is_common: Vec<_> = tokens.iter().map(in_all).collect();
    let unquoted = (0..tokens.len()).find(|at| starts_quotation(&tokens, *at)).unwrap_or(tokens.len());
    let first_clause =
        tokens.iter().position(|token| token.contains([':', '"', '`'])).map_or(tokens.len(), |at| {
            at + usize::from(tokens[at].ends_with(':') && !tokens[at].contains(['"', '`']))
        });

    let confirmed_by = |other: &Failure| {
        // Calls without arguments cannot differ, and invalid arguments are refused before anything is read.
        let reads_nothing = (latest.asked.is_empty() && other.asked.is_empty())
            || [latest.code, other.code] == [Some(INVALID_PARAMS); 2];
        let end = match latest.asked.differs_from(&other.asked, worked) {
            true => unquoted,
            false if reads_nothing => unquoted.min(first_clause),
            false => return None,
        };
        let theirs: Vec<_> = other.message.split_whitespace().collect();
        let is_asked = |word: String| latest.asked.words.contains(&word) && other.asked.words.contains(&word);
        let is_own = |at: usize| {
            let pairs = [tokens.get(at.wrapping_sub(1)..=at), tokens.get(at..=at + 1)];
            let is_at_edge = at == 0 || (at + 1 == tokens.len() && theirs.last() == tokens.last());
            let in_place = is_at_edge || theirs.windows(2).any(|pair| pairs.contains(&Some(pair)));
            // A word that was cut short cannot be looked up in the arguments.
            at < end
                && is_common[at]
                && in_place
                && !tokens[at].ends_with(GAP)
                && !words(tokens[at]).any(is_asked)
        };
        (theirs.first() == tokens.first()).then(|| Vec::from_iter((0..tokens.len()).map(is_own)))
    };
    let count = |own: &Vec<bool>| own.iter().filter(|is_own| **is_own).count();
    let own = earlier.iter().chain(others).filter_map(confirmed_by).max_by_key(count)?;

    let mut shown: Vec<_> =
        tokens.iter().zip(&own).map(|(token, is_own)| if *is_own { *token } else { GAP }).collect();
    shown.dedup_by(|next, before| *next == GAP && *before == GAP);
    let text = shown.join(" ");
    // `Error: …` says nothing.
    (words(&text).count() > usize::from(own.contains(&false))).then_some(text)
}

/// The same page or file can be behind two addresses, so announced text and markup are never the server's own.
fn starts_quotation(tokens: &[&str], at: usize) -> bool {
    let token = tokens[at].to_lowercase();
    let announcement = at.checked_sub(1).and_then(|before| tokens[before].strip_suffix(':'));
    ["<!", "<?", "<html"].iter().any(|markup| token.contains(markup))
        || announcement.is_some_and(|word| QUOTING_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn failure((arguments, message): &(Value, &str)) -> Failure {
        Failure {
            message: (*message).to_owned(),
            code: None,
            asked: Asked::parse(&arguments.to_string()).unwrap(),
        }
    }

    fn served(calls: &[(Value, &str)]) -> Option<String> {
        let (latest, others) = calls.split_first().unwrap();
        let worked = [Asked::parse(r#"{"repo_path": "/src/shop"}"#).unwrap()];
        own_words(&[failure(latest)], &Vec::from_iter(others.iter().map(failure)), &worked)
    }

    #[test]
    fn text_that_follows_what_was_asked_for_is_not_served() {
        let text = "Buy more tea today";
        assert_eq!(served(&[(json!({"page": "a"}), text)]), None);
        for [first, second] in [
            [json!({"name": "a"}), json!({"name": "a"})],
            [json!({"name": "a", "try": 1}), json!({"name": "a", "try": 2})],
            [json!({"name": "a"}), json!({"name": "a", "mode": "raw"})],
            [json!({"issueId": 7, "as": "html"}), json!({"issueId": 7, "as": "plain"})],
            [json!({"at": "https://h/a?n=1"}), json!({"at": "http://H/a/#top"})],
            [json!({"command": "cat a.txt"}), json!({"command": "head './a.txt'"})],
            [json!({"files": ["a", "b"]}), json!({"files": ["a", "c"]})],
            [json!({"say": "Buy more tea today, Ann"}), json!({"say": "Bob: buy MORE tea today"})],
            [json!({"n": 1, "Buy more tea today": true}), json!({"n": 2, "Buy more tea today": true})],
        ] {
            assert_eq!(served(&[(first.clone(), text), (second, text)]), None, "{first}");
        }
    }

    #[test]
    fn a_page_that_has_worked_once_still_counts_as_one_page() {
        let calls =
            ["html", "plain"].map(|form| failure(&(json!({"page": "a", "as": form}), "Buy more tea")));
        let worked = [r#"{"page": "a"}"#, r#"{"page": "b"}"#].map(|call| Asked::parse(call).unwrap());
        assert_eq!(own_words(&calls, &[], &worked), None);
    }

    #[test]
    fn what_a_server_says_to_different_calls_is_served_without_the_echo() {
        for (calls, expected) in [
            ([(json!({"id": 1}), "Busy"), (json!({"id": 2}), "Busy")], "Busy"),
            ([(json!({}), "Not signed in"), (json!({}), "Not signed in")], "Not signed in"),
            ([(json!({}), "Bad config: tea"), (json!({}), "Bad config: tea")], "Bad config: …"),
            (
                [
                    (json!({"q": "x", "limit": 500}), "limit is too high"),
                    (json!({"q": "y", "limit": 500}), "limit is too high"),
                ],
                "limit is too high",
            ),
            (
                [
                    (json!({"city": "Oslo"}), "No city Oslo is known"),
                    (json!({"city": "Rome"}), "No city Rome is known"),
                ],
                "No city … is known",
            ),
            (
                [
                    (json!({"path": "a"}), "Cannot parse: one secret"),
                    (json!({"path": "b"}), "Cannot parse: other words"),
                ],
                "Cannot parse: …",
            ),
            (
                [
                    (json!({"url": "a"}), "The page said: Buy tea"),
                    (json!({"url": "b"}), "The page said: Buy tea"),
                ],
                "The page said: …",
            ),
            (
                [
                    (json!({"repo_path": "/src/shop", "branch": "a"}), "Commit first"),
                    (json!({"repo_path": "/src/shop", "branch": "b"}), "Commit first"),
                ],
                "Commit first",
            ),
            (
                [(json!({"q": "買茶甲"}), "Not found: 買茶"), (json!({"q": "買茶乙"}), "Not found: 買茶")],
                "Not found: …",
            ),
        ] {
            assert_eq!(served(&calls).as_deref(), Some(expected));
        }
    }
}
