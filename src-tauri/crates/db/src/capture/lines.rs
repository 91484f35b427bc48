//! Reading a capture line by line, trusting none of it.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use rusqlite::types::Value;
use scry_home::text;
use scry_redact::Redactor;
use scry_wire::{
    describe::shorten,
    json::{Json, Object},
};
use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    VERSION,
    fields::{Field, Kind},
    records::Record,
};

/// Room for the largest frame with each of its characters escaped once.
const MAX_LINE: usize = 2 * scry_wire::MAX_FRAME + (1 << 20);

#[derive(Debug, thiserror::Error)]
pub enum BadCapture {
    #[error(transparent)]
    Unreadable(#[from] scry_home::Error),
    #[error(
        "{} is not a Scry capture: line {line} does not begin one. `scry export --format jsonl` makes one",
        path.display()
    )]
    Foreign { path: PathBuf, line: u64 },
    #[error(
        "{} is from a newer Scry (line {line} gives capture format {found}; this one reads up to {VERSION}). Update Scry",
        path.display()
    )]
    Newer { path: PathBuf, line: u64, found: u32 },
    #[error("{}, line {line}: {problem}", path.display())]
    Line { path: PathBuf, line: u64, problem: String },
}

/// A checked line, with a value for each of its record's fields.
pub struct Line {
    pub record: Record,
    pub values: Vec<Value>,
    pub bytes: usize,
    /// Counted from 1.
    pub place: u64,
}

/// Several captures may follow each other in one file.
pub struct Lines<'a> {
    path: &'a Path,
    reader: BufReader<Box<dyn Read + 'a>>,
    number: u64,
    has_begun: bool,
    /// Between a capture's first line and its last.
    is_inside: bool,
    /// Hashes of the keys of the connections and turns so far.
    known: HashSet<u64>,
    /// The call that frames may now belong to.
    call: Option<i64>,
}

impl Line {
    pub fn value(&self, name: &str) -> &Value {
        let at = self.record.fields().iter().position(|field| field.name == name);
        at.map_or(&Value::Null, |at| &self.values[at])
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Value::Text(text) = self.value(name) { Some(text) } else { None }
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        if let Value::Integer(number) = self.value(name) { Some(*number) } else { None }
    }

    pub fn take_text(&mut self, name: &str) -> Option<String> {
        let at = self.record.fields().iter().position(|field| field.name == name)?;
        if let Value::Text(text) = &mut self.values[at] { Some(std::mem::take(text)) } else { None }
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        if let Some(at) = self.record.fields().iter().position(|field| field.name == name) {
            self.values[at] = value.into();
        }
    }

    /// All but a frame's text, whose rules depend on the lines before it.
    pub fn redact(&mut self, redactor: &Redactor) {
        for (field, value) in self.record.fields().iter().zip(&mut self.values) {
            if let (Value::Text(text), false) = (value, matches!(field.kind, Kind::Frame)) {
                *text = field.kind.redact(std::mem::take(text), redactor);
            }
        }
    }
}

impl<'a> Lines<'a> {
    /// `path` is what errors call the file.
    pub fn new(path: &'a Path, file: impl Read + 'a) -> Self {
        Self {
            path,
            reader: BufReader::new(Box::new(text::reader(file))),
            number: 0,
            has_begun: false,
            is_inside: false,
            known: HashSet::new(),
            call: None,
        }
    }

    pub fn read(&mut self) -> Result<Option<Line>, BadCapture> {
        loop {
            let mut bytes = Vec::new();
            let mut limited = self.reader.by_ref().take(MAX_LINE as u64 + 1);
            limited.read_until(b'\n', &mut bytes).map_err(scry_home::Error::io("read", self.path))?;
            if bytes.is_empty() {
                let is_whole = self.has_begun && !self.is_inside;
                return if is_whole {
                    Ok(None)
                } else {
                    Err(self.bad("the capture is cut off after this line"))
                };
            }
            self.number += 1;
            if bytes.len() > MAX_LINE {
                return Err(self.bad(format!("it is longer than {} MiB", MAX_LINE >> 20)));
            }
            let Ok(text) = text::decode(&bytes) else {
                return Err(self.bad("it is not UTF-8. Save the file as UTF-8, or ask for the original"));
            };
            let text = text.trim();
            if let Some(line) = (!text.is_empty()).then(|| self.parse(text)).transpose()?.flatten() {
                return Ok(Some(line));
            }
        }
    }

    /// `None` for a capture's first and last lines.
    fn parse(&mut self, text: &str) -> Result<Option<Line>, BadCapture> {
        let Some(object) = Object::parse(text) else {
            return Err(self.bad(match serde_json::from_str::<IgnoredAny>(text) {
                Err(cause) if cause.is_eof() => "it is cut off".to_owned(),
                Err(cause) => format!("it is not valid JSON at column {}", cause.column()),
                Ok(_) => "it is not a JSON object".to_owned(),
            }));
        };
        let name = object.string("type").unwrap_or_default();
        match (&*name, self.is_inside) {
            ("capture", false) => self.begin(&object).map(|()| None),
            ("capture", true) => Err(self.bad("a capture begins here, so the one before it is cut off")),
            (_, false) => Err(self.bad("it comes after the capture's end")),
            ("end", true) => {
                self.is_inside = false;
                Ok(None)
            }
            (name, true) => {
                let unknown = || self.bad(format!("no line has the type `{}`", shorten(name, 40)));
                let record = Record::named(name).ok_or_else(unknown)?;
                let line = Line {
                    record,
                    values: self.values(record, &object)?,
                    bytes: text.len(),
                    place: self.number,
                };
                self.check_links(&line).map_err(|problem| self.bad(problem))?;
                Ok(Some(line))
            }
        }
    }

    fn begin(&mut self, header: &Object) -> Result<(), BadCapture> {
        let found = header.get("version").and_then(Json::number).unwrap_or_default() as u32;
        match found {
            0 => Err(self.bad("the capture has no version")),
            1..=VERSION => {
                (self.has_begun, self.is_inside) = (true, true);
                Ok(())
            }
            _ => Err(BadCapture::Newer { path: self.path.to_owned(), line: self.number, found }),
        }
    }

    /// A message never quotes a value, which may be a secret.
    fn values(&self, record: Record, object: &Object) -> Result<Vec<Value>, BadCapture> {
        let of = record.name();
        let read = |field: &Field| match object.get(field.name) {
            Some(json) => {
                field.kind.read(json).map_err(|it| format!("this {of}'s `{}` must be {it}", field.name))
            }
            None if field.is_needed => Err(format!("this {of} has no `{}`", field.name)),
            None if matches!(field.kind, Kind::Flag) => Ok(false.into()),
            None => Ok(Value::Null),
        };
        record.fields().iter().map(read).collect::<Result<_, _>>().map_err(|problem| self.bad(problem))
    }

    fn check_links(&mut self, line: &Line) -> Result<(), String> {
        let hash = |record: Record, key: &str| xxh3_64_with_seed(key.as_bytes(), record as u64);
        let has = |name| *line.value(name) != Value::Null;
        for owner in [Record::Connection, Record::Turn] {
            if line.text(owner.name()).is_some_and(|key| !self.known.contains(&hash(owner, key))) {
                return Err(format!("no line before it has this {}'s {}", line.record.name(), owner.name()));
            }
        }
        let is_wire = line.text("source") == Some("wire");
        let problem = match line.record {
            Record::Connection | Record::Turn => {
                self.known.extend(line.text("key").map(|key| hash(line.record, key)));
                None
            }
            Record::Call if is_wire != has("connection") => {
                Some("only a call from the wire has a `connection`, and it must")
            }
            Record::Call if !(is_wire || has("turn") && has("toolUseId")) => {
                Some("a call from a transcript needs a `turn` and a `toolUseId`")
            }
            Record::Frame if has("call") && line.number("call") != self.call => {
                Some("a message must follow its call")
            }
            Record::Frame if !has("call") && !has("connection") => {
                Some("a message needs a `call` or a `connection`")
            }
            Record::Step
                if has("inputTokens")
                    && !["outputTokens", "cacheCreationTokens", "cacheReadTokens"].into_iter().all(has) =>
            {
                Some("a step with `inputTokens` needs its other three counts")
            }
            _ => None,
        };
        match line.record {
            Record::Frame if has("call") => {}
            record => self.call = line.number("id").filter(|_| record == Record::Call),
        }
        problem.map_or(Ok(()), |problem| Err(problem.to_owned()))
    }

    fn bad(&self, problem: impl Into<String>) -> BadCapture {
        let path = self.path.to_owned();
        match self.has_begun {
            true => BadCapture::Line { path, line: self.number, problem: problem.into() },
            false => BadCapture::Foreign { path, line: self.number.max(1) },
        }
    }
}
