//! Reading JSON with comments and trailing commas, with the position of everything.

use std::ops::Range;

use jsonc_parser::{
    CollectOptions, ParseOptions, ParseStringErrorKind, Scanner, ScannerOptions,
    common::Ranged,
    errors::{ParseError, ParseErrorKind},
    tokens::Token,
};

pub use jsonc_parser::ast::{Array, Object, ObjectProp, Value};

pub const EMPTY: &str = "the file is empty";

/// Where a file stops being valid, and why.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, specta::Type)]
pub struct Syntax {
    pub line: u32,
    pub column: u32,
    pub problem: String,
}

impl Syntax {
    pub(crate) fn at(text: &str, offset: usize, problem: impl Into<String>) -> Self {
        let column = text[line_start(text, offset)..offset].chars().count() + 1;
        Self { line: line_number(text, offset), column: column as u32, problem: problem.into() }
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
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSONC);
    match parsed.map_err(|error| explain(text, &error))?.value {
        Some(Value::Object(root)) => match broken_string(text, text.len()) {
            None => Ok(root),
            Some(syntax) => Err(syntax),
        },
        Some(other) => Err(Syntax::at(text, other.start(), "expected an object, { … }")),
        None => Err(Syntax::at(text, 0, EMPTY)),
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

/// The tokens from `from` on, comments included.
pub fn tokens(text: &str, from: usize) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let mut scanner = Scanner::new(&text[from..], &ScannerOptions::default());
    std::iter::from_fn(move || {
        let token = scanner.scan().ok()??;
        Some((token, from + scanner.token_start()..from + scanner.token_end()))
    })
}

pub fn is_comment(token: &Token) -> bool {
    matches!(token, Token::CommentLine(_) | Token::CommentBlock(_))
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

pub fn boolean(object: &Object, key: &str) -> Option<bool> {
    Some(get(object, key)?.as_boolean_lit()?.value)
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

pub fn line_number(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32 + 1
}
