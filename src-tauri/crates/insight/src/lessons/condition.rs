//! What a lesson can warn of: each condition as terms of a filter, and as a sentence.

use scry_filter::{Argument, quote, term};
use serde::{Deserialize, Serialize};

use super::words;
use crate::playbook::{
    untrusted,
    wording::{count, number},
};

/// An argument's names, from the outermost in.
pub type Path = Vec<String>;

/// Decisions store these, so a variant keeps its name and fields. All names and values are plain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Present(Path),
    Missing(Path),
    Empty(Path),
    /// It has the JSON type `sent`, where successes have `works`.
    Type {
        path: Path,
        sent: String,
        works: Option<String>,
    },
    /// With `set`, neither is empty, zero or false.
    Both {
        one: Path,
        other: Path,
        set: bool,
    },
    Value {
        path: Path,
        value: String,
        works: Option<String>,
    },
    /// It is there, and is none of these.
    NoneOf(Path, Vec<String>),
    /// The same, where most of these have worked in one session only, and so will not do for another.
    MadeUp(Path, Vec<String>),
    /// It has one of these as a word, or as the end of a path.
    Words(Path, Vec<String>),
    Has(Path, Form),
    /// It is there, and lacks the form.
    Lacks(Path, Form),
    /// It lies beyond `limit`, or on it too if that is `refused`.
    Beyond {
        path: Path,
        measure: Measure,
        limit: f64,
        refused: bool,
    },
    /// This tool of the same server has not succeeded yet.
    Before(String),
    /// This tool of the same server is still running, or any is.
    During(Option<String>),
    Always,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Format(Format),
    Mark(char),
    FirstWord(String),
    Start(String),
    End(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    AbsolutePath,
    Url,
    Date,
    DateTime,
    Uuid,
    Digits,
}

/// Each with its regular expression and its name.
pub const FORMATS: [(Format, &str, &str); 6] = [
    (Format::AbsolutePath, "^(/|[A-Za-z]:[^A-Za-z0-9 ])", "an absolute path"),
    (Format::Url, "^[a-z]+://", "a full URL"),
    (Format::Date, "^[0-9]{4}-[0-9]{2}-[0-9]{2}$", "a date (YYYY-MM-DD)"),
    (Format::DateTime, "^[0-9]{4}-[0-9]{2}-[0-9]{2}T", "an ISO date and time"),
    (Format::Uuid, "^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$", "a UUID"),
    (Format::Digits, "^[0-9]+$", "digits only"),
];

/// Characters that shells, queries and paths treat specially, with their names.
pub const MARKS: [(char, &str); 14] = [
    ('\n', "a line break"),
    (' ', "a space"),
    ('"', "a double quote"),
    ('\'', "a single quote"),
    ('`', "a backtick"),
    ('\\', "a backslash"),
    ('/', "a slash"),
    (';', "a semicolon"),
    (',', "a comma"),
    ('|', "a pipe"),
    ('&', "an ampersand"),
    ('$', "a dollar sign"),
    ('*', "an asterisk"),
    ('~', "a tilde"),
];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    High,
    Low,
    Characters,
    Items,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "kebab-case")]
pub enum LessonKind {
    RefusedArgument,
    MissingArgument,
    EmptyArgument,
    WrongType,
    ExclusiveArguments,
    RefusedValue,
    WorkingValue,
    Form,
    Limit,
    CallFirst,
    NoOverlap,
    Avoid,
}

impl Condition {
    pub fn kind(&self) -> LessonKind {
        match self {
            Self::Present(_) => LessonKind::RefusedArgument,
            Self::Missing(_) => LessonKind::MissingArgument,
            Self::Empty(_) => LessonKind::EmptyArgument,
            Self::Type { .. } => LessonKind::WrongType,
            Self::Both { .. } => LessonKind::ExclusiveArguments,
            Self::Value { .. } | Self::Words(..) => LessonKind::RefusedValue,
            Self::NoneOf(..) | Self::MadeUp(..) => LessonKind::WorkingValue,
            Self::Has(..) | Self::Lacks(..) => LessonKind::Form,
            Self::Beyond { .. } => LessonKind::Limit,
            Self::Before(_) => LessonKind::CallFirst,
            Self::During(_) => LessonKind::NoOverlap,
            Self::Always => LessonKind::Avoid,
        }
    }

    /// The arguments that it is about.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Both { one, other, .. } => vec![one, other],
            Self::Present(path)
            | Self::Missing(path)
            | Self::Empty(path)
            | Self::Type { path, .. }
            | Self::Value { path, .. }
            | Self::NoneOf(path, _)
            | Self::MadeUp(path, _)
            | Self::Words(path, _)
            | Self::Has(path, _)
            | Self::Lacks(path, _)
            | Self::Beyond { path, .. } => vec![path],
            Self::Before(_) | Self::During(_) | Self::Always => Vec::new(),
        }
    }

    /// The text that it took from arguments.
    pub fn values(&mut self) -> Vec<&mut String> {
        match self {
            Self::Value { value, works, .. } => [value].into_iter().chain(works).collect(),
            Self::NoneOf(_, values) | Self::MadeUp(_, values) | Self::Words(_, values) => {
                values.iter_mut().collect()
            }
            Self::Has(_, form) | Self::Lacks(_, form) => match form {
                Form::FirstWord(text) | Form::Start(text) | Form::End(text) => vec![text],
                Form::Format(_) | Form::Mark(_) => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The same less what more calls would change, so that a lesson keeps its id.
    pub fn identity(&self) -> Self {
        match self.clone() {
            Self::Type { path, sent, .. } => Self::Type { path, sent, works: None },
            Self::Both { one, other, .. } => Self::Both { one, other, set: false },
            Self::Value { path, value, .. } => Self::Value { path, value, works: None },
            Self::NoneOf(path, _) | Self::MadeUp(path, _) => Self::NoneOf(path, Vec::new()),
            Self::Words(path, _) => Self::Words(path, Vec::new()),
            Self::Beyond { path, measure, .. } => Self::Beyond { path, measure, limit: 0.0, refused: false },
            other => other,
        }
    }

    /// The terms for the calls that it warns of, among those of its tool.
    pub fn terms(&self, server: &str) -> Vec<String> {
        let present = |path| format!("{}:*", key(path));
        match self {
            Self::Present(path) => vec![present(path)],
            Self::Missing(path) => match path.split_last() {
                Some((_, outer @ [_, ..])) => {
                    vec![format!("{}:*", key(outer)), format!("-{}", present(path))]
                }
                _ => vec![format!("-{}", present(path))],
            },
            Self::Empty(path) => vec![format!("{}:\"\"", key(path))],
            Self::Type { path, sent, .. } => vec![format!("{}#type:{sent}", key(path))],
            Self::Both { one, other, set: false } => vec![present(one), present(other)],
            Self::Both { one, other, set: true } => {
                Vec::from([one, other].map(|path| format!("{0}:* -{0}:0,false -{0}:\"\"", key(path))))
            }
            Self::Value { path, value, .. } => vec![format!("{}:{}", key(path), quote(value))],
            Self::NoneOf(path, values) | Self::MadeUp(path, values) => {
                let others = values.iter().map(|value| format!("-{}:{}", key(path), quote(value)));
                [present(path)].into_iter().chain(others).collect()
            }
            Self::Words(path, words) => vec![format!("{}~{}", key(path), quote(&words::pattern(words)))],
            Self::Has(path, form) => vec![format!("{}~{}", key(path), quote(&form.pattern()))],
            Self::Lacks(path, form) => {
                vec![present(path), format!("-{}~{}", key(path), quote(&form.pattern()))]
            }
            Self::Beyond { path, measure, limit, refused } => {
                let side = match measure {
                    Measure::High => ">",
                    Measure::Low => "<",
                    Measure::Characters | Measure::Items => "#length>",
                };
                vec![format!("{}{side}{}{limit}", key(path), if *refused { "=" } else { "" })]
            }
            Self::Before(tool) => vec![format!("-{}", term("after.ok", &format!("{server}/{tool}")))],
            Self::During(Some(tool)) => vec![term("after.running", &format!("{server}/{tool}"))],
            Self::During(None) => vec![format!("after.running:{server}/*")],
            Self::Always => Vec::new(),
        }
    }

    /// What to do, and what to call the calls that did otherwise.
    pub fn advice(&self, tool: Option<&str>) -> (String, &'static str) {
        match self {
            Self::Present(path) => (format!("leave out {}", name(path)), "with it"),
            Self::Missing(path) => (format!("always give {}", name(path)), "without it"),
            Self::Empty(path) => (format!("do not send an empty {}", name(path)), "with an empty one"),
            Self::Type { path, sent, works } => {
                let instead =
                    works.as_ref().map_or("not".to_owned(), |works| format!("as {}, not", a(works)));
                (format!("give {} {instead} as {}", name(path), a(sent)), "with that type")
            }
            Self::Both { one, other, .. } => {
                (format!("set only one of {} and {}", name(one), name(other)), "with both")
            }
            Self::Value { path, value, works } => {
                let works = works.as_ref().map_or(String::new(), |it| format!(" ({} works)", shown(it)));
                (format!("do not set {} to {}{works}", name(path), shown(value)), "with that value")
            }
            Self::NoneOf(path, values) => {
                (format!("set {} to {}", name(path), any_of(values)), "with another value")
            }
            Self::Words(path, words) => (
                format!("do not use {} in {}", any_of(words), name(path)),
                if words.len() == 1 { "with it" } else { "with one of these" },
            ),
            Self::MadeUp(path, _) => (
                format!("look up a valid {} rather than make one up", name(path)),
                "with a value that has never worked",
            ),
            Self::Has(path, form) => (format!("do not {}", form.given_to(path)), "like that"),
            Self::Lacks(path, form) => (form.given_to(path), "in another form"),
            Self::Beyond {
                path,
                measure: Measure::Characters | Measure::Items,
                limit: 1.0,
                refused: true,
            } => (format!("leave out {}", name(path)), "that filled it in"),
            Self::Beyond { path, measure, limit, refused } => {
                let is_count = limit.fract() == 0.0 && (0.0..1e15).contains(limit);
                let figure = if is_count { number(*limit as u64) } else { limit.to_string() };
                let bound = match (measure, refused) {
                    (Measure::Low, true) => format!("above {figure}"),
                    (Measure::Low, false) => format!("at {figure} or more"),
                    (Measure::High, true) => format!("below {figure}"),
                    (Measure::High, false) => format!("at {figure} or less"),
                    (_, refused) => {
                        let unit = if *measure == Measure::Items { "item" } else { "character" };
                        format!(
                            "{} {}",
                            if *refused { "under" } else { "within" },
                            count(*limit as u64, unit)
                        )
                    }
                };
                (format!("keep {} {bound}", name(path)), "past that")
            }
            Self::Before(first) => (format!("call `{first}` first"), "sent before it had succeeded"),
            Self::During(other) => {
                let other = match other {
                    Some(other) if Some(other.as_str()) == tool => "its previous call".to_owned(),
                    Some(other) => format!("`{other}`"),
                    None => "the server's other calls".to_owned(),
                };
                (format!("wait for {other} to end"), "that overlapped")
            }
            Self::Always => ("avoid".to_owned(), ""),
        }
    }
}

impl Form {
    fn pattern(&self) -> String {
        // A class needs no backslash, which a filter would double.
        let literal = |text: &str| text.replace('.', "[.]").replace('+', "[+]");
        match self {
            Self::Format(format) => FORMATS[*format as usize].1.to_owned(),
            Self::Mark('\n') => r"\n".to_owned(),
            Self::Mark('\\') => r"\\".to_owned(),
            Self::Mark(mark) => format!("[{mark}]"),
            Self::FirstWord(word) => format!("^{} ", literal(word)),
            Self::Start(start) => format!("^{}", literal(start)),
            Self::End(end) => format!("{}$", literal(end)),
        }
    }

    fn given_to(&self, path: &Path) -> String {
        match self {
            Self::Format(format) => format!("give {} as {}", name(path), FORMATS[*format as usize].2),
            Self::Mark(mark) => {
                let named = MARKS.iter().find(|(known, _)| known == mark);
                format!("put {} in {}", named.map_or("a mark", |(_, name)| name), name(path))
            }
            Self::FirstWord(start) | Self::Start(start) => {
                format!("start {} with {}", name(path), shown(start))
            }
            Self::End(end) => format!("end {} with {}", name(path), shown(end)),
        }
    }
}

fn key(path: &[String]) -> String {
    Argument::key(path.iter().map(String::as_str))
}

fn name(path: &Path) -> String {
    format!("`{}`", path.join("."))
}

fn shown(value: &str) -> String {
    let is_bare = value.parse::<i64>().is_ok() || ["true", "false"].contains(&value);
    if is_bare { untrusted::code(value) } else { untrusted::quote(value) }
}

fn any_of(values: &[String]) -> String {
    match Vec::from_iter(values.iter().map(|value| shown(value))).as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        one => one.concat(),
    }
}

fn a(json_type: &str) -> String {
    match json_type {
        "null" => json_type.to_owned(),
        "array" | "object" => format!("an {json_type}"),
        _ => format!("a {json_type}"),
    }
}
