//! Terms on a call's arguments: `arg.limit>100`, `arg.edits.path:/tmp/*`, `arg.query#length=0`.
//!
//! SQL calls [`Argument::holds`] too, so a term says the same of a call in the store as in memory.

use std::{borrow::Cow, cmp::Ordering};

use regex::{Regex, RegexBuilder};
use scry_wire::json::{Json, Object};

use crate::{Term, keys, matching, syntax};

/// What the key of such a term starts with.
pub(crate) const PREFIX: &str = "arg.";
pub(crate) const TYPES: [&str; 6] = ["string", "number", "boolean", "array", "object", "null"];
const MAX_STEPS: usize = 16;
/// Arrays directly inside arrays are looked into this deep.
const MAX_NESTING: usize = 4;
const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub struct Argument {
    term: String,
    path: Vec<Step>,
    check: Check,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    /// A member, an index, or that member of any item.
    Name(String),
    /// Any member or item.
    Any,
}

#[derive(Debug, Clone)]
enum Check {
    Present,
    Empty,
    Exactly(String),
    /// Any of these, in any case and with wildcards.
    Like(Vec<String>),
    Regex(Regex),
    Number(Comparison),
    Length(Comparison),
    Type(Vec<&'static str>),
}

#[derive(Debug, Clone)]
struct Comparison {
    operator: String,
    number: String,
}

impl PartialEq for Argument {
    fn eq(&self, other: &Self) -> bool {
        self.term == other.term
    }
}

impl Argument {
    /// From its [`term`](Self::term).
    pub fn parse(term: &str) -> Result<Self, String> {
        syntax::terms(term).first().ok_or_else(|| "a term is missing".to_owned()).and_then(Self::of)
    }

    pub(crate) fn of(term: &Term) -> Result<Self, String> {
        let key = term.key.as_deref().unwrap_or_default();
        let (path, property) = path(key.strip_prefix(PREFIX).unwrap_or_default())?;
        let (operator, value) = (term.operator.as_str(), term.value.as_str());
        if let Some(value) = value.strip_prefix("!=").filter(|_| operator.is_empty()) {
            return Err(format!("a minus negates a term, as in `-{key}:{value}`"));
        }
        if operator.is_empty() {
            return Err(format!("say what to look for, as in `{key}:*` for any value"));
        }
        let listed = || if term.quoted { vec![value] } else { value.split(',').collect() };
        if !term.quoted && (value.is_empty() || (operator == ":" && listed().contains(&""))) {
            return Err(format!("a value is missing. `{key}:*` is any value, and `{key}:\"\"` an empty one"));
        }
        let check = match (property, operator) {
            (None, ":") if term.quoted && value.is_empty() => Check::Empty,
            (None, ":") if term.quoted => Check::Exactly(value.to_owned()),
            (None, ":") if value == "*" => Check::Present,
            (None, ":") => Check::Like(listed().into_iter().map(str::to_owned).collect()),
            (None, "~") => Check::Regex(regex(value)?),
            (None, _) => Check::Number(Comparison::of(operator, value)?),
            (Some("length"), ":" | "~") => {
                return Err(format!("a length takes a comparison, as in `{key}>100`"));
            }
            (Some("length"), _) => Check::Length(Comparison::of(operator, value)?),
            (Some("type"), ":") => {
                let named = listed().into_iter().map(|name| keys::choose(&TYPES.map(|it| (it, it)), name));
                Check::Type(named.collect::<Result<_, _>>()?)
            }
            (Some("type"), _) => return Err(format!("a type takes a colon, as in `{key}:string`")),
            (Some(other), _) => return Err(format!("`#{other}` is neither `#length` nor `#type`")),
        };
        Ok(Self { term: term.text[usize::from(term.negated)..].to_owned(), path, check })
    }

    /// As it was typed, without a minus.
    pub fn term(&self) -> &str {
        &self.term
    }

    /// Whether any value at its path passes.
    pub fn holds(&self, arguments: &Object) -> bool {
        any_at(arguments, &self.path, &mut |value| self.check.passes(value))
    }

    /// The key for the argument with these names, from the outermost in.
    pub fn key<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
        let is_bare = |name: &str| !name.is_empty() && name != "*" && !name.contains(syntax::ends_name);
        let step = |name| if is_bare(name) { name.to_owned() } else { syntax::quote(name) };
        format!("{PREFIX}{}", Vec::from_iter(names.into_iter().map(step)).join("."))
    }
}

/// The steps of a key without its prefix, and what follows a `#`.
pub(crate) fn path(mut rest: &str) -> Result<(Vec<Step>, Option<&str>), String> {
    let mut steps = Vec::new();
    loop {
        steps.push(match syntax::take_name(&mut rest) {
            (name, false) if name == "*" => Step::Any,
            (name, false) if name.is_empty() => {
                return Err("an argument's name is missing, as in `arg.path:*.md`".to_owned());
            }
            (name, _) => Step::Name(name),
        });
        if steps.len() > MAX_STEPS {
            return Err(format!("an argument's path has at most {MAX_STEPS} names"));
        }
        match rest.strip_prefix('.') {
            Some(after) => rest = after,
            None if rest.is_empty() => return Ok((steps, None)),
            None if rest.starts_with('#') => return Ok((steps, Some(&rest[1..]))),
            None => return Err("put a name with marks in quotes, as in `arg.\"a:b\":*`".to_owned()),
        }
    }
}

/// Visits the values at `path` until `found` says so.
pub(crate) fn any_at<'a>(
    object: &Object<'a>,
    path: &[Step],
    found: &mut dyn FnMut(Json<'a>) -> bool,
) -> bool {
    let Some((step, rest)) = path.split_first() else { return false };
    match step {
        Step::Any => object.members().any(|(_, value)| any_in(value, rest, 0, found)),
        Step::Name(name) => {
            let member = object.members().filter(|(key, _)| key == name).last();
            member.is_some_and(|(_, value)| any_in(value, rest, 0, found))
        }
    }
}

fn any_in<'a>(
    value: Json<'a>,
    path: &[Step],
    nesting: usize,
    found: &mut dyn FnMut(Json<'a>) -> bool,
) -> bool {
    let Some((step, rest)) = path.split_first() else { return found(value) };
    if value.type_name() != "array" {
        return any_at(&value.object(), path, found);
    }
    let mut items = value.items().into_iter();
    match step {
        Step::Any => items.any(|item| any_in(item, rest, 0, found)),
        Step::Name(name) => match name.parse() {
            Ok(index) => items.nth(index).is_some_and(|item| any_in(item, rest, 0, found)),
            Err(_) => nesting < MAX_NESTING && items.any(|item| any_in(item, path, nesting + 1, found)),
        },
    }
}

/// Visits a string, number or boolean as text, or those in an array, until `found` says so.
pub(crate) fn any_scalar(value: Json, nesting: usize, found: &mut dyn FnMut(Json, &str) -> bool) -> bool {
    match value.type_name() {
        "array" => {
            nesting < MAX_NESTING
                && value.items().into_iter().any(|item| any_scalar(item, nesting + 1, found))
        }
        "object" | "null" => false,
        _ => found(value, &value.string().unwrap_or(Cow::Borrowed(value.text()))),
    }
}

/// A string's characters, an array's items or an object's members.
fn length(value: Json) -> Option<usize> {
    match value.type_name() {
        "array" => Some(value.items().len()),
        "object" => Some(value.object().members().count()),
        _ => value.string().map(|text| text.chars().count()),
    }
}

impl Check {
    fn passes(&self, value: Json) -> bool {
        let scalar = |test: &dyn Fn(Json, &str) -> bool| any_scalar(value, 0, &mut |it, text| test(it, text));
        match self {
            Self::Present => value.type_name() != "null",
            Self::Empty => length(value) == Some(0),
            Self::Type(names) => names.contains(&value.type_name()),
            Self::Length(comparison) => length(value).is_some_and(|it| comparison.holds(&it.to_string())),
            Self::Exactly(wanted) => scalar(&|_, text| text == wanted),
            Self::Like(patterns) => scalar(&|_, text| patterns.iter().any(|it| matching::fits(it, text))),
            Self::Regex(regex) => scalar(&|_, text| regex.is_match(text)),
            Self::Number(comparison) => {
                scalar(&|it, text| it.type_name() == "number" && comparison.holds(text))
            }
        }
    }
}

impl Comparison {
    fn of(operator: &str, number: &str) -> Result<Self, String> {
        match number.parse::<f64>() {
            Ok(read) if read.is_finite() => {
                Ok(Self { operator: operator.to_owned(), number: number.to_owned() })
            }
            _ => Err(format!("`{operator}` compares numbers, and `{number}` is none. Text takes a colon")),
        }
    }

    fn holds(&self, number: &str) -> bool {
        // Ids have more digits than a float keeps.
        let whole = || Some(number.parse::<i128>().ok()?.cmp(&self.number.parse().ok()?));
        let order = whole().or_else(|| number.parse::<f64>().ok()?.partial_cmp(&self.number.parse().ok()?));
        order.is_some_and(|order| {
            self.operator.contains(match order {
                Ordering::Less => '<',
                Ordering::Equal => '=',
                Ordering::Greater => '>',
            })
        })
    }
}

fn regex(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().map_err(|error| {
        // The lines before the last repeat the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("it is not a regular expression: {cause}")
    })
}
