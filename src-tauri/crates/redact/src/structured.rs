//! Finds secrets in JSON token by token, so that it works on a cut frame and at any depth.

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use scry_wire::json::{closing_quote, is_binary, unescape};

use crate::{
    Redactor,
    commands::Command,
    hits::{Decoded, Hit},
    lines, named,
    names::Kind,
    protocol,
};

/// Under these keys stand the *definitions* of fields, which may well be called `password`.
const DEFINITIONS: &[&str] = &["properties", "patternProperties", "$defs", "definitions"];

/// What a definition says about a secret field. Its `default`, `const` and `examples` are values, and go.
#[rustfmt::skip]
const SCHEMA_KEYWORDS: &[&str] = &[
    "type", "title", "description", "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "minItems",
    "maxItems", "required", "enum", "$ref", "$comment", "contentEncoding", "x-mcp-header",
];

/// Even under a secret's name, these only say where a secret is kept.
const REFERRING_KEYS: &[&str] =
    &["secretName", "secretKeyRef", "secretRef", "valueFrom", "expirationSeconds"];

/// In `{"name": "API_KEY", "value": …}` or a browser tool's `{"selector": "#password", "text": …}`, one member
/// says what another holds.
const NAMING_KEYS: &[&str] =
    &["name", "key", "header", "selector", "element", "label", "field", "ParameterKey"];
const NAMED_KEYS: &[&str] = &["value", "text", "ParameterValue"];

/// These list the columns of the rows beside them.
const COLUMN_KEYS: &[&str] =
    &["columns", "cols", "fields", "header", "headers", "column_names", "columnNames"];

/// Levels below this share its state, which bounds memory.
const MAX_DEPTH: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Root {
    Frame,
    Value,
    /// A value among other text. It ends where it closes, or stops being JSON.
    Embedded,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Ordinary,
    /// The value of a secret name: every string and number in it is secret.
    Secret(Kind),
    /// The schema of a secret field.
    SecretSchema,
}

/// What one member of an object, or the first row of a table, says about the others.
#[derive(Clone, Default)]
struct Facts {
    /// Of [`NAMED_KEYS`].
    named: Option<Kind>,
    /// The members that are secret in this kind of object.
    secret_keys: &'static [&'static str],
    /// The secret columns of its rows, by position.
    columns: Vec<(usize, Kind)>,
}

#[derive(Default)]
struct Level<'a> {
    start: usize,
    within: Within,
    is_array: bool,
    is_protocol: bool,
    /// The member being read. In an array, the array's own.
    key: Cow<'a, str>,
    kind: Option<Kind>,
    /// How many members or items came before.
    index: usize,
    command: Command,
    facts: Facts,
    /// Whether a member has passed that [`Facts`] could have made secret.
    has_candidate: bool,
    /// In an array, the items with a secret's name, and whether any item cannot be a column's name.
    labels: Vec<(usize, Kind)>,
    has_data: bool,
}

struct Walk<'r, 'a> {
    redactor: &'r Redactor,
    root: Root,
    nesting: u8,
    level: Level<'a>,
    parents: Vec<Level<'a>>,
    too_deep: usize,
    hits: Vec<Hit>,
    /// Facts that came after a member that they concern, by their object's start. A second walk begins with them.
    late: BTreeMap<usize, Facts>,
}

/// The secrets, and how far it has read.
pub(crate) fn find(redactor: &Redactor, text: &str, root: Root, nesting: u8) -> (Vec<Hit>, usize) {
    let walk = |late| {
        let (level, parents, hits) = Default::default();
        let mut walk = Walk { redactor, root, nesting, level, parents, too_deep: 0, hits, late };
        let end = walk.read(text);
        (walk, end)
    };
    let (first, end) = walk(BTreeMap::new());
    (if first.late.is_empty() { first.hits } else { walk(first.late).0.hits }, end)
}

/// In each JSON object or list that stands in a plain text.
pub(crate) fn find_embedded(redactor: &Redactor, text: &str, nesting: u8, hits: &mut Vec<Hit>) {
    let mut done = 0;
    for at in memchr::memchr2_iter(b'{', b'[', text.as_bytes()) {
        let is_index = text[..at].ends_with(|c: char| c.is_alphanumeric() || c == ']');
        if at >= done && !is_index {
            let (found, length) = find(redactor, &text[at..], Root::Embedded, nesting);
            hits.extend(found.into_iter().map(|hit| hit.moved(at)));
            done = at + length;
        }
    }
}

fn is_among(keys: &[&str], key: &str) -> bool {
    keys.iter().any(|known| key.eq_ignore_ascii_case(known))
}

impl<'a> Walk<'_, 'a> {
    fn read(&mut self, text: &'a str) -> usize {
        let (bytes, is_embedded) = (text.as_bytes(), self.root == Root::Embedded);
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'"' => {
                    let end = closing_quote(bytes, at).unwrap_or(bytes.len());
                    let content = &text[at..end];
                    at = bytes.len().min(end + 1);
                    if is_embedded && content.contains('\n') {
                        return start + lines::first_line(content).len();
                    } else if bytes[at..].trim_ascii_start().starts_with(b":") {
                        self.key(content, start);
                    } else {
                        self.value(content, start..at, false);
                    }
                }
                // In broken JSON, digits may be part of a word.
                b'-' | b'0'..=b'9'
                    if matches!(bytes[..start].trim_ascii_end().last(), Some(b':' | b',' | b'[')) =>
                {
                    at += bytes[at..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                    self.value(&text[start..at], start..at, true);
                }
                b'{' | b'[' => self.open(byte == b'[', start),
                b'}' | b']' => {
                    self.close();
                    if is_embedded && self.parents.is_empty() {
                        break;
                    }
                }
                b',' => self.level.index += 1,
                _ if !is_embedded => {}
                b'\n' => {
                    at = text.len() - lines::without_prefix(&text[at..]).trim_start_matches(['+', '-']).len()
                }
                b' ' | b'\t' | b'\r' | b':' => {}
                _ => match ["true", "false", "null"].iter().find(|word| text[start..].starts_with(**word)) {
                    Some(word) => at = start + word.len(),
                    None => return start,
                },
            }
        }
        at
    }

    fn key(&mut self, content: &'a str, start: usize) {
        let key = unescape(content);
        if !protocol::is_key(&key) {
            self.search(content, &key, start + 1);
        }
        let level = &mut self.level;
        let is_named = is_among(NAMED_KEYS, &key);
        level.has_candidate |= is_named || matches!(&*key, "data" | "stringData" | "d" | "k");
        let by_name = self
            .redactor
            .names
            .kind_if_hinted(&key)
            .filter(|_| !(level.is_protocol && protocol::is_own(&key)));
        let by_fact = level.facts.secret_keys.contains(&&*key).then_some(Kind::Secret);
        let by_sibling = level.facts.named.filter(|_| is_named);
        level.kind = by_name.max(by_fact).max(by_sibling);
        level.key = key;
    }

    fn value(&mut self, content: &str, place: Range<usize>, is_number: bool) {
        let value = unescape(content);
        if self.level.is_protocol
            && !self.level.is_array
            && protocol::is_fixed(&self.level.key, &value, is_number)
        {
            return;
        }
        let is_secret = self.is_secret(&value);
        let in_command = self.learn(&value);
        // A pattern that happened to match inside an image would ruin it.
        let is_media =
            matches!(&*self.level.key, "data" | "blob") && is_binary(&value) && !value.starts_with("LS0t");
        if is_secret
            || (is_number && (in_command.is_some() || !self.redactor.find(&value, self.nesting).is_empty()))
        {
            self.hits.push(Hit::token(place));
        } else if !is_number && !is_media {
            let part = Decoded::place_in_string(content, in_command.map(Hit::from).into_iter().collect());
            self.hits.extend(part.map(|hit| hit.moved(place.start + 1)));
            self.search(content, &value, place.start + 1);
        }
    }

    fn search(&mut self, content: &str, value: &str, start: usize) {
        let hits = self.redactor.find(value, self.nesting);
        self.hits.extend(Decoded::place_in_string(content, hits).map(|hit| hit.moved(start)));
    }

    /// By where it stands.
    fn is_secret(&self, value: &str) -> bool {
        let level = &self.level;
        let inherited = match level.within {
            Within::Secret(Kind::Users) => Some(Kind::Users),
            Within::Secret(_) if REFERRING_KEYS.contains(&&*level.key) => None,
            Within::Secret(kind) => Some(kind),
            Within::SecretSchema if !SCHEMA_KEYWORDS.contains(&&*level.key) => Some(Kind::Secret),
            Within::SecretSchema | Within::Ordinary => None,
        };
        let table = self.parents.last().filter(|parent| level.is_array && parent.is_array);
        let column = table.and_then(|table| table.facts.columns.iter().find(|(at, _)| *at == level.index));
        // The second of a pair: `["Authorization", "…"]`.
        let label = level.labels.first().filter(|(at, _)| *at == 0 && level.index == 1);
        [inherited, level.kind].into_iter().flatten().any(|kind| kind.hides(&level.key, value))
            || column.is_some_and(|(_, kind)| named::is_secret_cell(*kind, value))
            || label.is_some_and(|(_, kind)| named::is_secret_beside(*kind, value) && kind.hides("", value))
    }

    /// Notes what a value says about those around it. Returns its secret part, if it is a word of a command.
    fn learn(&mut self, value: &str) -> Option<Range<usize>> {
        let (level, names) = (&mut self.level, &self.redactor.names);
        if level.is_array {
            if !level.has_data || level.index == 0 {
                level.has_data |= !named::is_column_name(value);
                level.labels.extend(names.kind_of_label(value).map(|kind| (level.index, kind)));
            }
            return level.command.read(names, value);
        }
        match (&*level.key, value) {
            ("command", _) => drop(level.command.read(names, value)),
            ("kind", "Secret") => self.note(|facts| facts.secret_keys = &["data", "stringData"]),
            // The private parts of a JSON Web Key.
            ("kty", _) => self.note(|facts| facts.secret_keys = &["d", "p", "q", "dp", "dq", "qi", "k"]),
            ("type" | "Type", "SecureString" | "password" | "secret") => {
                self.note(|facts| facts.named = facts.named.max(Some(Kind::Secret)));
            }
            (key, _) if is_among(NAMING_KEYS, key) && !level.is_protocol => {
                let kind = names.kind_of_label(value)?;
                self.note(|facts| facts.named = facts.named.max(Some(kind)));
                let list = self
                    .parents
                    .last_mut()
                    .filter(|list| list.is_array && is_among(COLUMN_KEYS, &list.key))?;
                list.labels.push((list.index, kind));
            }
            _ => {}
        }
        None
    }

    fn note(&mut self, change: impl FnOnce(&mut Facts)) {
        change(&mut self.level.facts);
        if self.level.has_candidate {
            self.late.insert(self.level.start, self.level.facts.clone());
        }
    }

    fn open(&mut self, is_array: bool, start: usize) {
        let outer = &mut self.level;
        let kind = outer.kind.filter(|kind| *kind != Kind::Possible);
        if self.parents.len() == MAX_DEPTH {
            self.too_deep += 1;
            outer.within = kind.map_or(outer.within, Within::Secret);
            return;
        }
        let defines =
            !is_array && self.parents.last().is_some_and(|parent| DEFINITIONS.contains(&&*parent.key));
        let within = match (outer.within, kind) {
            (Within::Secret(Kind::Users), _) => outer.within,
            (Within::Secret(_), None) if REFERRING_KEYS.contains(&&*outer.key) => Within::Ordinary,
            (Within::Ordinary, Some(_)) if defines => Within::SecretSchema,
            (Within::Secret(inherited), Some(kind)) => Within::Secret(kind.max(inherited)),
            (Within::Ordinary, Some(kind)) => Within::Secret(kind),
            (inherited, _) => inherited,
        };
        let is_protocol = match self.parents.is_empty() {
            true => self.root == Root::Frame,
            false => outer.is_protocol && (outer.is_array || protocol::is_container(&outer.key)),
        };
        let mut level = Level { start, within, is_array, is_protocol, ..Level::default() };
        if is_array {
            level.key = outer.key.clone();
            if !outer.is_array {
                (level.command, level.facts.columns) = (outer.command, outer.facts.columns.clone());
            } else if let Some(object) = self.parents.last_mut() {
                object.has_candidate = true;
            }
        }
        if let Some(facts) = self.late.get(&start) {
            level.facts = facts.clone();
        }
        self.parents.push(std::mem::replace(&mut self.level, level));
    }

    fn close(&mut self) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
        } else if let Some(parent) = self.parents.pop() {
            let mut closed = std::mem::replace(&mut self.level, parent);
            let is_header =
                if self.level.is_array { self.level.index == 0 } else { is_among(COLUMN_KEYS, &closed.key) };
            if is_header
                && !closed.labels.is_empty()
                && !closed.has_data
                && self.level.facts.columns.is_empty()
            {
                closed.labels.truncate(named::MAX_COLUMNS);
                self.note(|facts| facts.columns = closed.labels);
            }
        }
    }
}
