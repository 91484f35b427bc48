//! The structural difference between two JSON texts, or between two calls' outcomes. No I/O.

use scry_diff::{DiffSide, Differ};
use scry_wire::json::{self, Json};
use serde::Serialize;

use crate::{CallResult, numbers};

const MAX_CHANGES: usize = 500;
const MAX_LINES: usize = 400;
const MAX_LINE: usize = 2000;
pub(crate) const MAX_DEPTH: usize = 48;

/// Members of a result that describe the connection or the build, and not the answer.
const ENVELOPE: [&str; 3] = ["resultType", "ttlMs", "cacheScope"];
const RESERVED_META: &str = "io.modelcontextprotocol/";

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
pub struct Comparison {
    pub changes: Vec<Difference>,
    /// How many more there are.
    pub more: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Difference {
    /// Such as `content[0].text`. JSON inside a string continues the path.
    pub path: String,
    pub kind: DifferenceKind,
    /// The old and new value, or for long text the lines that differ with some around them.
    pub lines: Vec<DifferenceLine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Added,
    Removed,
    Changed,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct DifferenceLine {
    /// `None` for a line that both sides have.
    pub side: Option<DifferenceKind>,
    pub text: String,
}

impl Comparison {
    /// Text that is not JSON, as when it was stored cut, is compared as text.
    pub fn of_json(before: &str, after: &str) -> Self {
        let mut walk = Walk::new(&[], false);
        walk.texts("", Some(before), Some(after));
        walk.found
    }

    /// Members with a name in `ignored` are passed over, at any depth.
    pub fn of_outcomes(before: &CallResult, after: &CallResult, ignored: &[String]) -> Self {
        let mut walk = Walk::new(ignored, true);
        let status = |outcome: &CallResult| serde_json::json!(outcome.status).to_string();
        walk.texts("status", Some(&status(before)), Some(&status(after)));
        let both = before.result.is_some() && after.result.is_some();
        walk.texts(if both { "" } else { "result" }, before.result.as_deref(), after.result.as_deref());
        walk.texts("error", before.error.as_deref(), after.error.as_deref());
        walk.found
    }
}

struct Walk<'a> {
    found: Comparison,
    ignored: &'a [String],
    of_results: bool,
    differ: Differ,
}

impl<'a> Walk<'a> {
    fn new(ignored: &'a [String], of_results: bool) -> Self {
        Self { found: Comparison::default(), ignored, of_results, differ: Differ::start() }
    }

    fn texts(&mut self, path: &str, before: Option<&str>, after: Option<&str>) {
        match (before.and_then(Json::parse), after.and_then(Json::parse)) {
            (Some(before), Some(after)) => self.values(path, before, after, 0),
            _ if before == after => {}
            _ => self.replace(path, before, after),
        }
    }

    fn either(&mut self, path: &str, before: Option<Json>, after: Option<Json>, depth: usize) {
        match before.zip(after) {
            Some((before, after)) => self.values(path, before, after, depth + 1),
            None => self.replace(path, before.map(Json::text), after.map(Json::text)),
        }
    }

    fn values(&mut self, path: &str, before: Json, after: Json, depth: usize) {
        let (old, new) = (before.text(), after.text());
        let both = |start| depth < MAX_DEPTH && old.starts_with(start) && new.starts_with(start);
        if old == new || numbers::are_equal(old, new) {
        } else if both('{') {
            self.objects(path, before, after, depth);
        } else if both('[') {
            self.arrays(path, &before.items(), &after.items(), depth);
        } else if let Some((old_text, new_text)) = before.string().zip(after.string()) {
            match (container(&old_text), container(&new_text)) {
                (Some(before), Some(after)) if depth < MAX_DEPTH => {
                    self.values(path, before, after, depth + 1)
                }
                _ if old_text == new_text => {}
                _ if old_text.contains('\n') || new_text.contains('\n') => {
                    self.lines(path, &old_text, &new_text)
                }
                _ => self.replace(path, Some(old), Some(new)),
            }
        } else {
            self.replace(path, Some(old), Some(new));
        }
    }

    fn objects(&mut self, path: &str, before: Json, after: Json, depth: usize) {
        let (before, after) = (before.object(), after.object());
        let old: std::collections::HashMap<_, _> = before.members().collect();
        let new: std::collections::HashMap<_, _> = after.members().collect();
        let added = after.members().filter(|(key, _)| !old.contains_key(key));
        for (key, _) in before.members().chain(added) {
            let (mut old, mut new) = (old.get(key).copied(), new.get(key).copied());
            let at_top = self.of_results && path.is_empty();
            let is_reserved = self.of_results && path == "_meta" && key.starts_with(RESERVED_META);
            if is_reserved
                || (at_top && ENVELOPE.contains(&key))
                || self.ignored.iter().any(|name| name == key)
            {
                continue;
            }
            // Leaving these out means the same as their defaults.
            if let Some((_, default)) =
                [("isError", "false"), ("_meta", "{}")].iter().find(|(name, _)| at_top && *name == key)
            {
                (old, new) = (old.or(Json::parse(default)), new.or(Json::parse(default)));
            }
            self.either(&member_path(path, key), old, new, depth);
        }
    }

    /// Aligns the items first, so that one insertion is not shown as a change to all that follow.
    fn arrays(&mut self, path: &str, before: &[Json], after: &[Json], depth: usize) {
        let (old, new): (Vec<_>, Vec<_>) =
            (before.iter().map(|v| v.text()).collect(), after.iter().map(|v| v.text()).collect());
        for (mut old, mut new) in self.differ.changes(&old, &new) {
            while let (old, new) = (old.next(), new.next())
                && let Some(index) = new.or(old)
            {
                self.either(
                    &format!("{path}[{index}]"),
                    old.map(|at| before[at]),
                    new.map(|at| after[at]),
                    depth,
                );
            }
        }
    }

    fn lines(&mut self, path: &str, before: &str, after: &str) {
        // With their ends, so that a missing last newline is a difference too.
        let [before, after] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let mut lines = Vec::new();
        for (index, hunk) in self.differ.hunks(&before, &after, 2).iter().enumerate() {
            lines.extend((index > 0).then(|| line(None, "…")));
            lines.extend(hunk.iter().take(MAX_LINES + 1).map(|change| {
                let side = match change.side {
                    DiffSide::Both => None,
                    DiffSide::Removed => Some(DifferenceKind::Removed),
                    DiffSide::Added => Some(DifferenceKind::Added),
                };
                line(side, change.text.trim_end_matches('\n'))
            }));
        }
        self.add(path, DifferenceKind::Changed, || lines);
    }

    fn replace(&mut self, path: &str, before: Option<&str>, after: Option<&str>) {
        let kind = match (before, after) {
            (None, _) => DifferenceKind::Added,
            (_, None) => DifferenceKind::Removed,
            _ => DifferenceKind::Changed,
        };
        // Two long values would look alike if both were cut before the place where they part.
        let shared = before
            .zip(after)
            .map_or(0, |(old, new)| old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
        let skipped = if shared > MAX_LINE / 2 { shared - 80 } else { 0 };
        let side = |side, text: Option<&str>| -> Vec<_> {
            let shown = text.map(|text| match skipped {
                0 => json::pretty(text),
                _ => format!("…{}", &text[text.floor_char_boundary(skipped)..]),
            });
            shown
                .iter()
                .flat_map(|text| text.lines())
                .take(MAX_LINES + 1)
                .map(|text| line(Some(side), text))
                .collect()
        };
        self.add(path, kind, || {
            [side(DifferenceKind::Removed, before), side(DifferenceKind::Added, after)].concat()
        });
    }

    fn add(&mut self, path: &str, kind: DifferenceKind, lines: impl FnOnce() -> Vec<DifferenceLine>) {
        if self.found.changes.len() == MAX_CHANGES {
            self.found.more += 1;
            return;
        }
        let mut lines = lines();
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push(line(None, "… more lines are not shown"));
        }
        self.found.changes.push(Difference { path: path.into(), kind, lines });
    }
}

fn line(side: Option<DifferenceKind>, text: &str) -> DifferenceLine {
    let end = text.floor_char_boundary(MAX_LINE);
    DifferenceLine { side, text: format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" }) }
}

pub(crate) fn container(text: &str) -> Option<Json<'_>> {
    Some(text.trim()).filter(|text| text.starts_with(['{', '['])).and_then(Json::parse)
}

pub(crate) fn member_path(path: &str, key: &str) -> String {
    match !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c)) {
        true if path.is_empty() => key.into(),
        true => format!("{path}.{key}"),
        false => format!("{path}[{}]", serde_json::Value::from(key)),
    }
}
