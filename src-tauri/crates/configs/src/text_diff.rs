//! A [`Diff`] of any two texts, with the changed words marked.

use similar::{ChangeTag, TextDiff};

use crate::diff::{CONTEXT_LINES, Diff, DiffLine, DiffPiece, DiffSide};

const PATIENCE: std::time::Duration = std::time::Duration::from_millis(200);

impl Diff {
    /// Masks nothing, so both texts must have been redacted.
    pub fn between(label: &str, before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
        let lines = |op: &similar::DiffOp| {
            let (_, olds, news) = op.as_tag_tuple();
            let line = |change: similar::Change<&str>| {
                let (side, other) = match (change.tag(), change.old_index(), change.new_index()) {
                    (ChangeTag::Delete, Some(at), _) => {
                        (DiffSide::Removed, after[news.clone()].get(at - olds.start))
                    }
                    (ChangeTag::Insert, _, Some(at)) => {
                        (DiffSide::Added, before[olds.clone()].get(at - news.start))
                    }
                    _ => (DiffSide::Both, None),
                };
                let number = |index: Option<usize>| index.map(|at| at as u32 + 1);
                let pieces = mark(change.value(), other.unwrap_or(&change.value()));
                DiffLine { side, old: number(change.old_index()), new: number(change.new_index()), pieces }
            };
            diff.iter_changes(op).map(line).collect::<Vec<_>>()
        };
        let groups = diff.grouped_ops(CONTEXT_LINES);
        let hunks: Vec<Vec<_>> = groups.iter().map(|group| group.iter().flat_map(lines).collect()).collect();
        let count = |side| hunks.iter().flatten().filter(|line| line.side == side).count() as u32;
        Self {
            file: label.to_owned(),
            added: count(DiffSide::Added),
            removed: count(DiffSide::Removed),
            masked: before.iter().chain(&after).any(|line| line.contains(scry_wire::MASK)),
            hunks,
        }
    }
}

/// Marks the stretch of `line` between what it shares with `other` at either end, widened to whole words.
fn mark(line: &str, other: &str) -> Vec<DiffPiece> {
    let [ours, theirs] = [line, other].map(|text| text.split_inclusive([' ', '"']).collect::<Vec<_>>());
    let start = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let end =
        ours[start..].iter().rev().zip(theirs[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (same, rest) = ours.split_at(start);
    let (changed, same_again) = rest.split_at(rest.len() - end);
    let pieces = [(same, false), (changed, true), (same_again, false)].into_iter();
    pieces
        .filter(|(words, _)| !words.is_empty())
        .map(|(words, changed)| DiffPiece { text: words.concat(), changed })
        .collect()
}
