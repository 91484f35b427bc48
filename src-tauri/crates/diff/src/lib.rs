//! The difference between two texts or lists. No I/O.
//!
//! A [`Diff`] is what a person reads: numbered lines in hunks, with the changed words marked. A [`Differ`] does the
//! comparing, for a caller that shows the result in its own way.

mod words;

use std::{
    hash::Hash,
    ops::Range,
    time::{Duration, Instant},
};

use serde::Serialize;
use similar::{Algorithm, DiffTag};

/// How many unchanged lines a [`Diff`] has on each side of a change.
pub const CONTEXT_LINES: usize = 3;

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct Diff {
    pub file: String,
    pub added: u32,
    pub removed: u32,
    pub hunks: Vec<Vec<DiffLine>>,
    /// Whether a secret is hidden in these lines.
    pub masked: bool,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct DiffLine {
    pub side: DiffSide,
    /// The line's number before and after.
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub pieces: Vec<DiffPiece>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum DiffSide {
    Both,
    Removed,
    Added,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct DiffPiece {
    pub text: String,
    pub changed: bool,
}

/// A line of a hunk, before its words are marked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub side: DiffSide,
    /// Its index before and after, from 0.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: String,
}

/// A run of the old items, and the run of new ones that takes its place. Either may be empty.
pub type Change = (Range<usize>, Range<usize>);

/// Compares for one second in all. After that its results are coarser, but still right.
#[derive(Clone, Copy)]
pub struct Differ {
    deadline: Instant,
}

impl Differ {
    pub fn start() -> Self {
        Self { deadline: Instant::now() + Duration::from_secs(1) }
    }

    /// The runs that differ, in order.
    pub fn changes<T: Eq + Hash>(self, old: &[T], new: &[T]) -> Vec<Change> {
        let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(self.deadline));
        ops.iter()
            .filter(|op| op.tag() != DiffTag::Equal)
            .map(|op| (op.old_range(), op.new_range()))
            .collect()
    }

    /// The lines that differ, with `context` unchanged ones on each side.
    pub fn hunks(self, old: &[&str], new: &[&str], context: usize) -> Vec<Vec<Line>> {
        self.hunks_within(old, new, &[(0..old.len(), 0..new.len())], context)
    }

    /// The same for texts that differ only within `windows`, which are in order. Comparing costs the product of the
    /// lines and the changes, so many small windows are far cheaper than one large one.
    pub fn hunks_within(
        self,
        old: &[&str],
        new: &[&str],
        windows: &[Change],
        context: usize,
    ) -> Vec<Vec<Line>> {
        let shift =
            |run: Range<usize>, window: &Range<usize>| window.start + run.start..window.start + run.end;
        let mut changes = Vec::new();
        for (olds, news) in windows {
            let found = self.changes(&old[olds.clone()], &new[news.clone()]).into_iter();
            changes.extend(found.map(|(removed, added)| (shift(removed, olds), shift(added, news))));
        }
        let line = |side, old, new, text: &str| Line { side, old, new, text: text.into() };
        let same = |olds: Range<usize>, new_start: usize| {
            olds.zip(new_start..).map(|(at, new_at)| line(DiffSide::Both, Some(at), Some(new_at), old[at]))
        };
        let hunk = |near: &[Change]| {
            let (olds, news) = &near[0];
            let lead = olds.start.min(context);
            let (mut lines, mut old_at, mut new_at) = (Vec::new(), olds.start - lead, news.start - lead);
            for touching in near.chunk_by(|one, next| one.0.end == next.0.start) {
                let (first, last) = (&touching[0], &touching[touching.len() - 1]);
                lines.extend(same(old_at..first.0.start, new_at));
                (old_at, new_at) = (last.0.end, last.1.end);
                lines.extend(
                    (first.0.start..old_at).map(|at| line(DiffSide::Removed, Some(at), None, old[at])),
                );
                lines
                    .extend((first.1.start..new_at).map(|at| line(DiffSide::Added, None, Some(at), new[at])));
            }
            lines.extend(same(old_at..old.len().min(old_at + context), new_at));
            lines
        };
        changes.chunk_by(|one, next| next.0.start - one.0.end <= 2 * context).map(hunk).collect()
    }
}

impl Diff {
    /// Masks nothing, so both texts must have been redacted.
    pub fn between(label: &str, before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
        Self::of_hunks(label, &Differ::start().hunks(&before, &after, CONTEXT_LINES))
    }

    /// For a caller that masks or shortens the lines first.
    pub fn of_hunks(label: &str, hunks: &[Vec<Line>]) -> Self {
        let lines = || hunks.iter().flatten();
        let count = |side| lines().filter(|line| line.side == side).count() as u32;
        let differ = Differ::start();
        Self {
            file: label.into(),
            added: count(DiffSide::Added),
            removed: count(DiffSide::Removed),
            masked: lines().any(|line| line.text.contains(scry_redact::MASK)),
            hunks: hunks.iter().map(|hunk| words::mark(differ, hunk)).collect(),
        }
    }

    /// The diff in unified format.
    pub fn unified(&self) -> String {
        let mut text = format!("--- {0}\n+++ {0}", self.file);
        for hunk in &self.hunks {
            let extent = |number: fn(&DiffLine) -> Option<u32>| {
                let first = hunk.iter().find_map(number).unwrap_or(0);
                format!("{first},{}", hunk.iter().filter_map(number).count())
            };
            text += &format!("\n@@ -{} +{} @@", extent(|line| line.old), extent(|line| line.new));
            for line in hunk {
                text += match line.side {
                    DiffSide::Both => "\n ",
                    DiffSide::Removed => "\n-",
                    DiffSide::Added => "\n+",
                };
                text.extend(line.pieces.iter().map(|piece| piece.text.as_str()));
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_that_are_far_apart_get_a_hunk_each() {
        let diff = Diff::between("f", "a\n1\n2\n3\n4\n5\n6\n7\nb\n", "A\n1\n2\n3\n4\n5\n6\n7\n");
        let expected = "--- f\n+++ f\n@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n@@ -6,4 +6,3 @@\n 5\n 6\n 7\n-b";
        assert_eq!((diff.unified().as_str(), diff.added, diff.removed), (expected, 1, 2));
        assert!(Diff::between("f", "same\r\n", "same").hunks.is_empty());
    }

    #[test]
    fn comparing_in_windows_gives_the_same_hunks() {
        let (old, new) = (["a", "b", "c", "d", "e"], ["A", "B", "B", "c", "d"]);
        let windows = [(0..1, 0..1), (1..2, 1..3), (3..5, 4..5)];
        let differ = Differ::start();
        assert_eq!(differ.hunks_within(&old, &new, &windows, 1), differ.hunks(&old, &new, 1));
    }

    #[test]
    fn one_insertion_does_not_change_the_items_after_it() {
        assert_eq!(Differ::start().changes(&[1, 2, 3], &[1, 9, 2, 3]), [(1..1, 1..2)]);
    }
}
