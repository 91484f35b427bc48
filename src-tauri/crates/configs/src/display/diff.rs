//! The diff of a config's edits, with secrets masked and long lines cut.

use std::{collections::BTreeMap, ops::Range};

use scry_diff::{CONTEXT_LINES, Diff, Differ};
use scry_home::TextFile;
use scry_redact::Redactor;

use super::mask;
use crate::{Error, edit::Edit, format::Format};

/// A longer line is shown only around its edits, as a whole file may be one line.
const LONG_LINE: usize = 1000;
const CONTEXT_BYTES: usize = 60;
const CUT: &str = "[…]";

/// `after` is `file` with `edits`, of which there is at least one.
pub fn of_edits(file: &TextFile, after: &str, edits: &[Edit], redactor: &Redactor) -> Result<Diff, Error> {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.range.start);
    // Edits that are far apart are compared apart, as megabytes may lie between them.
    let is_near = |one: &&Edit, next: &&Edit| {
        let gap = &file.text.as_bytes()[one.range.end..next.range.start];
        memchr::memchr_iter(b'\n', gap).nth(2 * CONTEXT_LINES + 1).is_none()
    };
    let (mut old, mut new) = (Version::of(&file.text), Version::of(after));
    let mut hunks = Vec::new();
    for near in edits.chunk_by(is_near) {
        let first = old.edited.len();
        for edit in near {
            let start = new.last_edit_end() + edit.range.start - old.last_edit_end();
            old.edited.push(edit.range.clone());
            new.edited.push(start..start + edit.text.len());
        }
        let (before, after) = (old.excerpt(first), new.excerpt(first));
        let mut windows: Vec<_> = before.edited.into_iter().zip(after.edited).collect();
        windows.dedup_by(|later, earlier| {
            let share_a_line = later.0.start < earlier.0.end || later.1.start < earlier.1.end;
            if share_a_line {
                (earlier.0.end, earlier.1.end) = (later.0.end, later.1.end);
            }
            share_a_line
        });
        for mut hunk in Differ::start().hunks_within(&before.lines, &after.lines, &windows, CONTEXT_LINES) {
            for line in &mut hunk {
                line.old = line.old.map(|at| before.first_line + at);
                line.new = line.new.map(|at| after.first_line + at);
            }
            hunks.push(hunk);
        }
    }

    let format = Format::of(&file.path);
    let old_shown: Vec<_> =
        hunks.iter().flatten().flat_map(|line| line.old).flat_map(|at| old.shown(at)).collect();
    let new_shown: Vec<_> =
        hunks.iter().flatten().flat_map(|line| line.new).flat_map(|at| new.shown(at)).collect();
    let old_masks =
        mask::secrets(&file.text, format, &old_shown, redactor).map_err(Error::broken(&file.path))?;
    let new_masks = mask::secrets(after, format, &new_shown, redactor)
        .map_err(|_| Error::UnusualLayout { path: file.path.clone() })?;
    for line in hunks.iter_mut().flatten() {
        let shown = line.new.map(|at| new.show(at, &new_masks));
        line.text = shown.or_else(|| Some(old.show(line.old?, &old_masks))).unwrap_or_default();
    }
    Ok(Diff::of_hunks(&file.path.display().to_string(), &hunks))
}

/// The file before or after the edits.
struct Version<'a> {
    text: &'a str,
    /// Where the edits are, in order.
    edited: Vec<Range<usize>>,
    /// By its index, where each line of an excerpt is, without its line break.
    lines: BTreeMap<usize, Range<usize>>,
}

/// The lines from just before one edit to just after another.
struct Excerpt<'a> {
    first_line: usize,
    lines: Vec<&'a str>,
    /// Which of them each edit touches.
    edited: Vec<Range<usize>>,
}

impl<'a> Version<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, edited: Vec::new(), lines: BTreeMap::new() }
    }

    fn last_edit_end(&self) -> usize {
        self.edited.last().map_or(0, |edit| edit.end)
    }

    /// Around the edits from number `first` on.
    fn excerpt(&mut self, first: usize) -> Excerpt<'a> {
        let (bytes, from, to) = (self.text.as_bytes(), self.edited[first].start, self.last_edit_end());
        let start = memchr::memrchr_iter(b'\n', &bytes[..from]).nth(CONTEXT_LINES).map_or(0, |at| at + 1);
        let end =
            memchr::memchr_iter(b'\n', &bytes[to..]).nth(CONTEXT_LINES).map_or(bytes.len(), |at| to + at + 1);
        let (known, known_at) =
            self.lines.last_key_value().map_or((0, 0), |(index, line)| (*index, line.start));
        let first_line = known + memchr::memchr_iter(b'\n', &bytes[known_at..start]).count();

        let (mut lines, mut breaks, mut at) = (Vec::new(), Vec::new(), start);
        for whole in self.text[start..end].split_inclusive('\n') {
            let line = whole.trim_end_matches(['\r', '\n']);
            self.lines.insert(first_line + lines.len(), at..at + line.len());
            lines.push(line);
            at += whole.len();
            breaks.extend(whole.ends_with('\n').then_some(at));
        }
        let line_of = |at: usize| breaks.partition_point(|next_line| *next_line <= at);
        let touched = |edit: &Range<usize>| line_of(edit.start)..lines.len().min(line_of(edit.end) + 1);
        Excerpt { first_line, edited: self.edited[first..].iter().map(touched).collect(), lines }
    }

    /// The parts of a line that are shown.
    fn shown(&self, index: usize) -> Vec<Range<usize>> {
        let line = self.lines[&index].clone();
        if line.len() <= LONG_LINE {
            return vec![line];
        }
        let boundary = |at: usize| self.text.floor_char_boundary(at.clamp(line.start, line.end));
        let mut parts: Vec<Range<usize>> = Vec::new();
        let first = self.edited.partition_point(|edit| edit.end < line.start);
        for edit in self.edited[first..].iter().take_while(|edit| edit.start <= line.end) {
            let part = boundary(edit.start.saturating_sub(CONTEXT_BYTES))..boundary(edit.end + CONTEXT_BYTES);
            match parts.last_mut() {
                Some(last) if part.start <= last.end => last.end = part.end,
                _ => parts.push(part),
            }
        }
        if parts.is_empty() {
            parts.push(line.start..boundary(line.start + 2 * CONTEXT_BYTES));
        }
        parts
    }

    fn show(&self, index: usize, masks: &[Edit]) -> String {
        let line = &self.lines[&index];
        let (mut shown, mut done) = (String::new(), line.start);
        for part in self.shown(index) {
            if part.start > done {
                shown += CUT;
            }
            done = part.start;
            // A secret is found whole, so a cut through it reveals no half.
            let first = masks.partition_point(|mask| mask.range.end <= part.start);
            for mask in masks[first..].iter().take_while(|mask| mask.range.start < part.end) {
                shown += &self.text[done..mask.range.start.max(done)];
                shown += &mask.text[..mask.text.floor_char_boundary(part.len() + LONG_LINE)];
                done = mask.range.end.min(part.end);
            }
            shown += &self.text[done..part.end];
            done = part.end;
        }
        if done < line.end { shown + CUT } else { shown }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The diff that turns each `old` into `new`.
    fn diff(name: &str, text: &str, old: &str, new: &str) -> (Diff, String) {
        let edits =
            Vec::from_iter(text.match_indices(old).map(|(at, _)| Edit::replace(at..at + old.len(), new)));
        let after = crate::edit::apply(text, &edits);
        (
            of_edits(&TextFile::blank(name.as_ref(), text), &after, &edits, &Redactor::default()).unwrap(),
            after,
        )
    }

    #[test]
    fn it_equals_the_diff_of_the_whole_texts_however_far_apart_the_edits_are() {
        for (gap, end) in (0..12).flat_map(|gap| [(gap, "}"), (gap, "\r\n}\n")]) {
            let member = |at: usize| {
                format!("\"k{at}\": {}", if at.is_multiple_of(gap + 1) { "[true, true]" } else { "1" })
            };
            let text = format!("{{{}{end}", Vec::from_iter((0..25).map(member)).join(",\n"));
            for new in ["null", "[\n0\n]"] {
                let (diff, after) = diff("f", &text, "true", new);
                assert_eq!(diff.unified(), Diff::between("f", &text, &after).unified());
            }
        }
    }

    #[test]
    fn secrets_are_masked_in_values_arguments_and_comments_but_placeholders_are_not() {
        let json = r#"{"command": "old", "args": ["-e", "A=hush"], /* "KEY": "hush" */ "env": {"B": "hush", "C": "${C}"}}"#;
        let toml = "command = 'old'\n# KEY = 'hush'\nenv = { B = 'hush', C = '${C}' }";
        let agent = "---\nmcpServers:\n  s:\n    env:\n      B: |\n        hush\n      # KEY: hush\n    command: old\n    args: [-e, 'A=hush'] # was: hush\n    headers: {C: '${C}', D: hush}\n---\n";
        for (name, text) in [("a.json", json), ("a.toml", toml), ("a.md", agent)] {
            let (diff, _) = diff(name, text, "old", "new");
            let shown = diff.unified();
            assert!(diff.masked && !shown.contains("hush") && shown.contains("${C}"), "{shown}");
        }
    }

    #[test]
    fn a_long_line_is_shown_only_around_its_edits() {
        let text = format!(r#"{{"a": "{0}", "b": true, "c": "{0}"}}"#, "é ".repeat(2000));
        let shown = diff("f", &text, "true", "null").0.unified();
        assert!(shown.len() < 400 && shown.matches(CUT).count() == 4 && shown.contains("null"), "{shown}");
    }
}
