//! Hiding a config's secrets from whoever looks at the screen. The file keeps them.

use std::ops::Range;

use scry_redact::{MASK, Redactor, SECRET_MAPS, credentials};

use crate::{
    Syntax,
    clients::Placeholders,
    edit::{self, Edit},
    entry::URL_KEYS,
    format::{Format, Object, Value, front_matter, json, quote, span, toml},
};

/// Edits that mask the secrets in the `shown` parts of a file.
pub fn secrets(
    text: &str,
    format: Format,
    shown: &[Range<usize>],
    redactor: &Redactor,
) -> Result<Vec<Edit>, Syntax> {
    let parsed = if format == Format::FrontMatter { front_matter::parse(text) } else { format.parse(text) };
    let root = match parsed {
        Err(syntax) if syntax.is_empty => return Ok(Vec::new()),
        parsed => parsed?,
    };
    let mut masks = Masks { text, format, shown, redactor, edits: Vec::new() };
    masks.comments(0..root.range.start, false);
    masks.object(&root, false);
    masks.comments(root.range.end..text.len(), false);
    if format == Format::Toml {
        toml::comments(text).for_each(|comment| masks.toml_comment(comment));
    }
    masks.edits.sort_by_key(|edit| edit.range.start);
    if format == Format::FrontMatter {
        masks.around_front_matter();
    }
    Ok(masks.edits)
}

/// A JSON text with its secrets masked.
pub fn whole(text: &str, redactor: &Redactor) -> Option<String> {
    let all = 0..text.len();
    Some(edit::apply(text, &secrets(text, Format::Json, std::slice::from_ref(&all), redactor).ok()?))
}

/// A command line.
pub fn words(redactor: &Redactor, words: &[String]) -> Vec<String> {
    redactor.config_words(words, only_placeholders)
}

/// Whether `word` only tells the bridge which variable holds a secret.
fn names_variable(flag: &str, word: &str) -> bool {
    let variable = word.rsplit('=').next().unwrap_or(word);
    matches!(flag, "--header-env" | "--bearer-env" | "--oauth-client-secret-env")
        && variable.starts_with("SCRY_")
}

struct Masks<'a> {
    text: &'a str,
    format: Format,
    shown: &'a [Range<usize>],
    redactor: &'a Redactor,
    edits: Vec<Edit>,
}

impl Masks<'_> {
    fn is_shown(&self, range: &Range<usize>) -> bool {
        let next = self.shown.partition_point(|shown| shown.end <= range.start);
        self.shown.get(next).is_some_and(|shown| shown.start < range.end)
    }

    fn object(&mut self, object: &Object, all_secret: bool) {
        let mut done = object.range.start;
        for member in &object.properties {
            self.comments(done..span(&member.value).start, all_secret);
            done = member.range.end;
            let key = member.name.as_str();
            self.value(key, &member.value, all_secret || SECRET_MAPS.contains(&key));
        }
        self.comments(done..object.range.end, all_secret);
    }

    fn value(&mut self, key: &str, value: &Value, all_secret: bool) {
        if !self.is_shown(&span(value)) {
            return;
        }
        match value {
            Value::Object(object) => self.object(object, all_secret),
            Value::Array(array) => {
                let word = |item: &Value| item.as_string_lit().map(|word| word.value.to_string());
                let words: Vec<_> =
                    array.elements.iter().map(|item| word(item).unwrap_or_default()).collect();
                let (mut done, mut flag) = (array.range.start, "");
                for ((item, word), masked) in
                    array.elements.iter().zip(&words).zip(self::words(self.redactor, &words))
                {
                    self.comments(done..span(item).start, all_secret);
                    done = span(item).end;
                    match item {
                        _ if names_variable(flag, word) => {}
                        Value::StringLit(_) if !all_secret && masked != *word => self.put(item, &masked),
                        _ => self.value(key, item, all_secret),
                    }
                    flag = word.as_str();
                }
                self.comments(done..array.range.end, all_secret);
            }
            Value::StringLit(string) if all_secret && !only_placeholders(&string.value) => {
                self.put(value, MASK)
            }
            Value::StringLit(string) if !all_secret => {
                let masked = self.named(key, &string.value);
                if masked != string.value {
                    self.put(value, &masked);
                }
            }
            Value::NumberLit(_) if all_secret => self.edits.push(Edit::replace(span(value), MASK)),
            _ => {}
        }
    }

    fn put(&mut self, value: &Value, masked: &str) {
        self.edits.push(Edit::replace(span(value), quote(masked)));
    }

    /// `value` as the redactor leaves it when it stands under `key`.
    fn named(&self, key: &str, value: &str) -> String {
        if self.redactor.hides(key, value) {
            MASK.to_owned()
        } else if URL_KEYS.contains(&key) {
            self.redactor.url(value)
        } else {
            self.redactor.words(&[value.to_owned()]).concat()
        }
    }

    /// People comment old keys out rather than delete them.
    fn comments(&mut self, gap: Range<usize>, all_secret: bool) {
        if self.format != Format::Json || !self.is_shown(&gap) {
            return;
        }
        for range in json::comments(self.text, gap) {
            let mut start = range.start;
            for line in self.text[range].split('\n') {
                let masked = self.comment_line(line, all_secret);
                if masked != line {
                    self.edits.push(Edit::replace(start..start + line.len(), masked));
                }
                start += line.len() + 1;
            }
        }
    }

    /// The text beside the servers, and the comments among them, where any value may be an old key.
    fn around_front_matter(&mut self) {
        let (servers, mut start) = (front_matter::servers(self.text), 0);
        let values = self.edits.len();
        for whole in self.text.split_inclusive('\n') {
            let (line, at) = (whole.trim_end(), start);
            start += whole.len();
            if !self.is_shown(&(at..start)) {
                continue;
            }
            if servers.get(at..start) != Some(whole) {
                self.edits.push(Edit::replace(at..at + line.len(), self.redactor.text(line)));
                continue;
            }
            let is_masked =
                |place: usize| self.edits[..values].iter().any(|edit| edit.range.contains(&place));
            let starts_comment = |hash: &usize| *hash == 0 || line[..*hash].ends_with([' ', '\t']);
            let hashes = line.match_indices('#').map(|(hash, _)| hash).filter(starts_comment);
            if let Some(hash) = hashes.into_iter().find(|hash| !is_masked(at + hash)) {
                let comment = &line[hash..];
                let holds_value = comment.contains([':', '=']) || comment.starts_with("# -");
                let shown =
                    if holds_value { format!("# {MASK}") } else { self.redactor.text(comment).into() };
                self.edits.push(Edit::replace(at + hash..at + line.len(), shown));
            }
        }
        self.edits.sort_by_key(|edit| edit.range.start);
    }

    /// A line that was commented out gives no sign of its table, so any value of a variable or header is hidden.
    fn toml_comment(&mut self, comment: Range<usize>) {
        let line = &self.text[comment.clone()];
        let is_secret = |key: &str| {
            let key = key.trim_matches(['#', ' ', '\t', '"']);
            key.starts_with(char::is_uppercase)
                || SECRET_MAPS.iter().any(|map| key.split('.').next() == Some(map))
        };
        let masked = match line.split_once('=') {
            Some((key, value)) if is_secret(key) && value.contains(['"', '\'']) => {
                format!("{key}= {}", quote(MASK))
            }
            _ => self.comment_line(line, false),
        };
        if masked != line {
            self.edits.push(Edit::replace(comment, masked));
        }
    }

    fn comment_line(&self, line: &str, all_secret: bool) -> String {
        let mut parts: Vec<String> = line.split('"').map(String::from).collect();
        let quoted: Vec<_> = parts.iter().skip(1).step_by(2).cloned().collect();
        for (index, masked) in words(self.redactor, &quoted).into_iter().enumerate() {
            let at = 2 * index + 1;
            let key = (index > 0 && parts[at - 1].trim() == ":").then(|| quoted[index - 1].as_str());
            let is_variable = |key: &str| !key.contains(|c: char| c.is_lowercase());
            parts[at] = match key {
                Some(key) if (all_secret || is_variable(key)) && !only_placeholders(&masked) => MASK.into(),
                Some(key) => self.named(key, &quoted[index]),
                None => masked,
            };
        }
        self.redactor.text(&parts.join("\"")).into_owned()
    }
}

/// Whether a value only says where its secret comes from, in any client's syntax.
fn only_placeholders(value: &str) -> bool {
    credentials::is_variable(&Placeholders::Bare.standardize(value))
}
