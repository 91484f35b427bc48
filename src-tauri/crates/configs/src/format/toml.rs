//! Reading TOML into the same tree as JSON, so that one set of edits serves both.
//!
//! A table that is opened by a header or a dotted key has no text of its own. Its range is that of
//! the inline table around it, or else the whole file.

use std::ops::Range;

use jsonc_parser::{
    ast::{BooleanLit, NullKeyword, NumberLit, ObjectPropName, StringLit},
    common,
};
use toml_edit::{Document, Item, TableLike};
use toml_parser::{Source, lexer::TokenKind};

use super::{Array, Object, ObjectProp, Value, span};
use crate::Syntax;

pub fn parse(text: &str) -> Result<Object<'_>, Syntax> {
    let document = Document::parse(text).map_err(|error| {
        let at = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        Syntax::at(text, at, error.message().trim().replace('\n', ", "))
    })?;
    Ok(table(text, document.as_table(), 0..text.len()))
}

fn table<'t>(text: &'t str, source: &dyn TableLike, around: Range<usize>) -> Object<'t> {
    let member = |(name, item): (&str, &Item)| {
        let key = source.key(name)?.span()?;
        let value = match item {
            Item::Value(inner) => value(text, inner, around.clone()),
            Item::Table(inner) => Value::Object(table(text, inner, around.clone())),
            Item::ArrayOfTables(tables) => Value::Array(Array {
                range: range(around.clone()),
                elements: tables
                    .iter()
                    .map(|inner| Value::Object(table(text, inner, around.clone())))
                    .collect(),
            }),
            Item::None => return None,
        };
        let end = if span(&value) == around { key.end } else { span(&value).end };
        let name =
            ObjectPropName::String(StringLit { range: range(key.clone()), value: name.to_owned().into() });
        Some(ObjectProp { range: range(key.start..end), name, value })
    };
    let mut properties: Vec<_> = source.iter().filter_map(member).collect();
    properties.sort_by_key(|member| member.range.start);
    Object { range: range(around), properties }
}

fn value<'t>(text: &'t str, source: &toml_edit::Value, around: Range<usize>) -> Value<'t> {
    use toml_edit::Value as Toml;
    let is_dotted = source.as_inline_table().is_some_and(|inner| inner.is_dotted());
    let at = source.span().filter(|_| !is_dotted).unwrap_or(around);
    let range = range(at.clone());
    match source {
        Toml::String(string) => Value::StringLit(StringLit { range, value: string.value().clone().into() }),
        Toml::Integer(_) | Toml::Float(_) => Value::NumberLit(NumberLit { range, value: &text[at] }),
        Toml::Boolean(flag) => Value::BooleanLit(BooleanLit { range, value: *flag.value() }),
        Toml::Datetime(_) => Value::NullKeyword(NullKeyword { range }),
        Toml::Array(items) => Value::Array(Array {
            range,
            elements: items.iter().map(|item| value(text, item, at.clone())).collect(),
        }),
        Toml::InlineTable(inner) => Value::Object(table(text, inner, at)),
    }
}

fn range(at: Range<usize>) -> common::Range {
    common::Range { start: at.start, end: at.end }
}

/// A key as it is written.
pub fn key(name: &str) -> String {
    toml_edit::Key::new(name).display_repr().into_owned()
}

pub fn comments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let comments = Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    comments.map(|comment| comment.span().start()..comment.span().end())
}
