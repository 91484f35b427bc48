//! Reading JSON with comments and trailing commas, with the position of everything.

use std::{borrow::Cow, ops::Range};

use jsonc_parser::{
    CollectOptions, ParseOptions, ParseStringErrorKind, Scanner, ScannerOptions,
    ast::{NumberLit, ObjectPropName, StringLit},
    common::Ranged,
    errors::{ParseError, ParseErrorKind},
    tokens::Token,
};

pub use jsonc_parser::ast::{Array, Object, ObjectProp, Value};

/// Where a file stops being valid, and why.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, specta::Type)]
pub struct Syntax {
    pub line: u32,
    pub column: u32,
    pub problem: String,
    /// Whether the file holds no value at all, as some clients create it.
    #[serde(skip)]
    pub(crate) is_empty: bool,
}

impl Syntax {
    pub(crate) fn at(text: &str, offset: usize, problem: impl Into<String>) -> Self {
        let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32 + 1;
        let column = text[line_start(text, offset)..offset].chars().count() as u32 + 1;
        Self { line, column, problem: problem.into(), is_empty: false }
    }
}

/// JSON5's other liberties are refused: no client takes them, so such a file is broken already.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parses a text whose top level is an object.
pub fn parse(text: &str) -> Result<Object<'_>, Syntax> {
    match without_lone_surrogates(text) {
        Cow::Borrowed(text) => parse_object(text),
        Cow::Owned(copy) => Ok(rebind(parse_object(&copy)?, text)),
    }
}

/// JavaScript writes `\ud83d` alone when it cuts a string inside an emoji, and the parser refuses that. Here it is
/// `\ufffd`, which is what a server would be given, and as long, so that every position holds for `text` too.
pub fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut result, mut next) = (Cow::Borrowed(text), 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit_at(at) {
            Some(0xD800..0xDC00) if matches!(unit_at(at + 6), Some(0xDC00..0xE000)) => next = at + 12,
            Some(0xD800..0xE000) => result.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    result
}

/// A tree that was parsed from a copy of `text`, so that it outlives the copy.
fn rebind<'t>(object: Object, text: &'t str) -> Object<'t> {
    fn value<'t>(old: Value, text: &'t str) -> Value<'t> {
        match old {
            Value::StringLit(it) => {
                Value::StringLit(StringLit { range: it.range, value: it.value.into_owned().into() })
            }
            Value::NumberLit(it) => Value::NumberLit(NumberLit { range: it.range, value: &text[span(&it)] }),
            Value::BooleanLit(it) => Value::BooleanLit(it),
            Value::NullKeyword(it) => Value::NullKeyword(it),
            Value::Object(it) => Value::Object(rebind(it, text)),
            Value::Array(Array { range, elements }) => Value::Array(Array {
                range,
                elements: elements.into_iter().map(|it| value(it, text)).collect(),
            }),
        }
    }
    let member = |old: ObjectProp| {
        let name = StringLit { range: old.name.range(), value: old.name.into_string().into() };
        ObjectProp { range: old.range, name: ObjectPropName::String(name), value: value(old.value, text) }
    };
    Object { range: object.range, properties: object.properties.into_iter().map(member).collect() }
}

fn parse_object(text: &str) -> Result<Object<'_>, Syntax> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSONC);
    match parsed.map_err(|error| explain(text, &error))?.value {
        Some(Value::Object(root)) => match broken_string(text, text.len()) {
            None => Ok(root),
            Some(syntax) => Err(syntax),
        },
        Some(other) => Err(Syntax::at(text, other.start(), "expected an object, { … }")),
        None => Err(Syntax { is_empty: true, ..Syntax::at(text, 0, "the file is empty") }),
    }
}

/// Parses an object that was cut out of a parsed file, or written by this crate.
pub fn reparse(text: &str) -> Object<'_> {
    parse(text).expect("edits keep an object well-formed")
}

/// What people leave in a config by mistake, by how it starts.
const SLIPS: [(&str, &str); 8] = [
    ("<<<<<<<", "a merge conflict is not resolved"),
    ("```", "a Markdown code fence was pasted along with the JSON"),
    ("“", "curly quotes must be straight ones"),
    ("#", "a comment starts with //, not #"),
    ("NaN", "JSON has no NaN"),
    ("Infinity", "JSON has no Infinity"),
    ("True", "true is written in lower case"),
    ("False", "false is written in lower case"),
];

fn explain(text: &str, error: &ParseError) -> Syntax {
    let at = text.floor_char_boundary(error.range().start);
    // A missing quote shows much later, as nonsense; the string that ran over its line is the cause.
    broken_string(text, at).unwrap_or_else(|| {
        let problem = match error.kind() {
            ParseErrorKind::UnterminatedObject => "this { is never closed".into(),
            ParseErrorKind::UnterminatedArray => "this [ is never closed".into(),
            ParseErrorKind::NestingDepthExceeded => "values are nested hundreds of levels deep".into(),
            ParseErrorKind::String(ParseStringErrorKind::InvalidEscape) => {
                "invalid escape (a backslash is written \\\\)".into()
            }
            ParseErrorKind::MultipleRootJsonValues if text.trim_start().starts_with('"') => {
                "the whole file has to be inside { and }".into()
            }
            kind => match SLIPS.iter().find(|(start, _)| text[at..].starts_with(start)) {
                Some((_, problem)) => (*problem).into(),
                None => kind.to_string().to_lowercase(),
            },
        };
        Syntax::at(text, at, problem)
    })
}

/// The first string before `end` with a raw line break or tab, which the parser lets pass.
fn broken_string(text: &str, end: usize) -> Option<Syntax> {
    tokens(text, 0).take_while(|(_, range)| range.start < end).find_map(|(token, range)| {
        let Token::String(_) = token else { return None };
        let found = range.start + memchr::memchr3(b'\n', b'\r', b'\t', text[range.clone()].as_bytes())?;
        Some(match text.as_bytes()[found] {
            b'\t' => Syntax::at(text, found, "a tab in a string is written \\t"),
            _ => Syntax::at(text, range.start, "this string is not closed on its line"),
        })
    })
}

/// The tokens from `from` on, comments included, up to any error or lone surrogate.
pub fn tokens(text: &str, from: usize) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let mut scanner = Scanner::new(&text[from..], &ScannerOptions::default());
    std::iter::from_fn(move || {
        let token = scanner.scan().ok()??;
        Some((token, from + scanner.token_start()..from + scanner.token_end()))
    })
}

/// The comments in a part of `text` that starts outside any string or comment.
pub fn comments(text: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let within = without_lone_surrogates(&text[part.clone()]);
    let comments = tokens(&within, 0)
        .filter(|(token, _)| matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)));
    comments.map(|(_, range)| part.start + range.start..part.start + range.end).collect()
}

/// The member called `key`. Of duplicates the last counts, as in every client.
pub fn member<'o, 't>(object: &'o Object<'t>, key: &str) -> Option<&'o ObjectProp<'t>> {
    object.properties.iter().rfind(|member| member.name.as_str() == key)
}

pub fn get<'o, 't>(object: &'o Object<'t>, key: &str) -> Option<&'o Value<'t>> {
    member(object, key).map(|member| &member.value)
}

/// The object that `keys` lead to.
pub fn descend<'o, 't>(object: &'o Object<'t>, keys: &[impl AsRef<str>]) -> Option<&'o Object<'t>> {
    keys.iter().try_fold(object, |outer, key| get(outer, key.as_ref())?.as_object())
}

/// The items of an array, if all are strings.
pub fn strings(array: &Array) -> Option<Vec<String>> {
    array.elements.iter().map(|item| Some(item.as_string_lit()?.value.to_string())).collect()
}

/// The members that count, in the file's order.
pub fn members<'o, 't>(object: &'o Object<'t>) -> Vec<&'o ObjectProp<'t>> {
    let mut seen = std::collections::HashSet::new();
    let mut members: Vec<_> =
        object.properties.iter().rev().filter(|member| seen.insert(member.name.as_str())).collect();
    members.reverse();
    members
}

pub fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_damage_is_located() {
        let deep = format!("{{\"a\": {}", "[".repeat(100_000));
        let cases = [
            ("", ":1:1: the file is empty"),
            ("[]", ":1:1: expected an object"),
            ("{\"mcpServers\": {\n", ":1:16: this { is never closed"),
            ("{\n \"a\": \"open,\n \"b\": 1\n}", ":2:7: this string is not closed"),
            ("{\"a\": \"C:\\Users\"}", ":1:10: invalid escape (a backslash is written \\\\)"),
            ("{\n<<<<<<< HEAD\n}", ":2:1: a merge conflict"),
            ("{'a': 1}", ":1:2: single-quoted"),
            ("```json\n{}\n```", ":1:1: a Markdown code fence"),
            ("\"mcpServers\": {}", ":1:13: the whole file has to be inside {"),
            ("{\"timeout\": NaN}", ":1:13: JSON has no NaN"),
            ("{} {}", ":1:4:"),
            (&deep, "nested hundreds of levels"),
        ];
        // Unoptimised, the parser's 512 levels need more than a test's stack.
        let check = || {
            for (text, expected) in cases {
                let Syntax { line, column, problem, is_empty } = parse(text).unwrap_err();
                assert!(
                    format!(":{line}:{column}: {problem}").contains(expected),
                    "{line}:{column}: {problem}"
                );
                assert_eq!(is_empty, text.is_empty());
            }
        };
        std::thread::scope(|scope| {
            drop(std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, check).unwrap())
        });
    }

    #[test]
    fn a_lone_surrogate_moves_nothing_and_hides_no_comment() {
        let text = r#"{"\ud83d": ["\\ud83d \ud83d\ude00 \ude00", 1.50] /* why */}"#;
        let root = parse(text).unwrap();
        let list = get(&root, "\u{fffd}").unwrap();
        assert_eq!(serde_json::Value::from(list.clone()), serde_json::json!(["\\ud83d 😀 \u{fffd}", 1.5]));
        assert!(text[span(list)].ends_with(r#"\ude00", 1.50]"#));
        assert_eq!(&text[comments(text, 0..text.len())[0].clone()], "/* why */");
    }
}
