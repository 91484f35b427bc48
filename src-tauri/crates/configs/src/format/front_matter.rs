//! The servers in a Markdown file's front matter, in the same tree as JSON and with the position of each word.

use std::ops::Range;

use jsonc_parser::{
    ast::{NullKeyword, ObjectPropName, StringLit},
    common,
};
use yaml_rust2::{Event, parser::Parser, scanner::TScalarStyle};

use super::{Array, Object, ObjectProp, Value, span, yaml};
use crate::Syntax;

const KEYS: [&str; 3] = ["mcpServers:", "mcp_servers:", "mcp-servers:"];

/// The front matter with spaces in place of all but its servers, which stay where they are.
///
/// The rest is left out because clients forgive a description that is not valid YAML.
pub fn servers(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else { return String::new() };
    let blank = |line: &str| " ".repeat(line.trim_end().len()) + &line[line.trim_end().len()..];
    let (mut block, mut inside) = (blank(first), false);
    for line in lines.take_while(|line| line.trim_end() != "---") {
        inside = KEYS.iter().any(|key| line.starts_with(key))
            || (inside && !line.starts_with(char::is_alphabetic));
        block += &if inside { line.to_owned() } else { blank(line) };
    }
    block
}

/// Every scalar is a string, and an alias is null. A list that is not in brackets starts at its first item.
pub fn parse(text: &str) -> Result<Object<'static>, Syntax> {
    let block = servers(text);
    yaml::check_size(&block).map_err(yaml::explain)?;
    let characters = |(start, line): (usize, &str)| -> Vec<usize> {
        line.char_indices().map(|(at, _)| start + at).chain([start + line.len()]).collect()
    };
    let starts = std::iter::once(0).chain(block.match_indices('\n').map(|(at, _)| at + 1));
    let places: Vec<_> = starts.zip(block.split('\n')).map(characters).collect();
    let (mut parser, mut events) = (Parser::new_from_str(&block), Vec::new());
    loop {
        let (event, mark) = parser.next_token().map_err(yaml::explain)?;
        let at = places.get(mark.line().saturating_sub(1)).and_then(|line| line.get(mark.col()));
        match event {
            Event::StreamEnd => break,
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            event => events.push((event, at.copied().unwrap_or(block.len()))),
        }
    }
    events.reverse();
    Ok(match next(&block, &mut events) {
        Some(Value::Object(root)) => root,
        _ => Object { range: range(0..0), properties: Vec::new() },
    })
}

/// Takes one value off the end of `events`, or else the end of a list or a map.
fn next(text: &str, events: &mut Vec<(Event, usize)>) -> Option<Value<'static>> {
    let (event, at) = events.pop()?;
    let following = events.last().map_or(text.len(), |(_, following)| at.max(*following));
    let mut items = || Vec::from_iter(std::iter::from_fn(|| next(text, events)));
    let around = |items: &[Value]| {
        let start =
            items.first().filter(|_| !text[at..].starts_with(['[', '{'])).map_or(at, |it| span(it).start);
        range(start..items.iter().map(|item| span(item).end).fold(start, usize::max))
    };
    Some(match event {
        Event::Scalar(value, style, ..) => {
            let length = written_length(&text[at..], &value, style);
            let end = at + length.unwrap_or(text[at..following].trim_end().len());
            Value::StringLit(StringLit { range: range(at..end), value: value.into() })
        }
        Event::SequenceStart(..) => {
            let elements = items();
            Value::Array(Array { range: around(&elements), elements })
        }
        Event::MappingStart(..) => {
            let items = items();
            let member = |pair: &[Value<'static>]| {
                let name = ObjectPropName::String(pair[0].as_string_lit()?.clone());
                let value = pair.get(1)?.clone();
                Some(ObjectProp { range: range(span(&pair[0]).start..span(&value).end), name, value })
            };
            Value::Object(Object {
                range: around(&items),
                properties: items.chunks(2).filter_map(member).collect(),
            })
        }
        Event::Alias(_) => Value::NullKeyword(NullKeyword { range: range(at..at) }),
        _ => return None,
    })
}

/// How much of `text` the scalar at its start takes, unless it is folded over lines without quotes.
fn written_length(text: &str, value: &str, style: TScalarStyle) -> Option<usize> {
    let (quote, escapes): (u8, &[&[u8]]) = match style {
        TScalarStyle::SingleQuoted => (b'\'', &[b"''"]),
        TScalarStyle::DoubleQuoted => (b'"', &[br"\\", br#"\""#]),
        _ if text.starts_with(value) => return Some(value.len()),
        // The parser's word for a value that was left out.
        _ => return (value == "~").then_some(0),
    };
    let mut at = 1;
    loop {
        let rest = text.as_bytes().get(at..)?;
        at += match escapes.iter().any(|escape| rest.starts_with(escape)) {
            true => 2,
            false if *rest.first()? == quote => return Some(at + 1),
            false => 1,
        };
    }
}

fn range(at: Range<usize>) -> common::Range {
    common::Range { start: at.start, end: at.end }
}
