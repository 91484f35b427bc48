//! A recording may have been masked by rules that this machine lacks. What stands under a mask is not compared.

use scry_redact::MASK;

use crate::fresh::align::{Alignment, Leaves};

/// `replayed`, masked wherever `recorded` is.
pub(super) fn cover(recorded: &str, replayed: &str) -> String {
    if !recorded.contains(MASK) {
        return replayed.into();
    }
    let visit = &mut |Leaves { before, after, .. }: Leaves| {
        if before == MASK {
            return Some(MASK.into());
        }
        // Line by line, so that a change on one line uncovers no other.
        let masked: Vec<_> = before.split('\n').filter(|line| line.contains(MASK)).collect();
        let is_in_place = before.split('\n').count() == after.split('\n').count();
        let lines = after.split('\n').zip(before.split('\n').map(Some).chain(std::iter::repeat(None)));
        let covered = lines.map(|(line, old)| {
            let own = old.filter(|old| is_in_place && old.contains(MASK));
            // A line that is nothing but a mask would fit any other.
            let others = masked.iter().copied().filter(|old| !is_in_place && old.trim() != MASK);
            own.into_iter().chain(others).find(|old| fits(old, line)).unwrap_or(line)
        });
        Some(Vec::from_iter(covered).join("\n"))
    };
    Alignment { visit, visits_equals: false }.rewrite(recorded, replayed)
}

/// What the server gave where `recorded` has a mask, each with the name that it stands under.
pub(super) fn uncovered(recorded: &str, replayed: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let visit = &mut |Leaves { name, before, after }: Leaves| {
        let (start, end) = before.split_once(MASK)?;
        let value = after.strip_prefix(start)?.strip_suffix(end).filter(|value| !value.is_empty())?;
        let word = start.rsplit(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
        found.push((word.unwrap_or(name).to_owned(), value.to_owned()));
        None
    };
    if recorded.contains(MASK) {
        Alignment { visit, visits_equals: false }.rewrite(recorded, replayed);
    }
    found
}

/// Whether `line` is `masked` with some text in place of each mask.
fn fits(masked: &str, line: &str) -> bool {
    let mut parts = Vec::from_iter(masked.split(MASK)).into_iter();
    let (start, end) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = line.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let rest = middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| !rest.is_empty())
}
