//! Marking the words that differ within the changed lines of a hunk.

use crate::{DiffLine, DiffPiece, DiffSide, Differ, Line};

/// In a longer run, marks would cost more than they tell.
const MAX_WORDS: usize = 5000;

pub fn mark(differ: Differ, hunk: &[Line]) -> Vec<DiffLine> {
    let is_same = |line: &Line| line.side == DiffSide::Both;
    hunk.chunk_by(|one, next| !is_same(one) && !is_same(next)).flat_map(|run| mark_run(differ, run)).collect()
}

/// Words are compared across the lines of a run, so one that only moves to the next line is not marked.
fn mark_run(differ: Differ, run: &[Line]) -> Vec<DiffLine> {
    let [old, new] = [DiffSide::Removed, DiffSide::Added].map(|side| {
        let lines = run.iter().filter(|line| line.side == side);
        Vec::from_iter(lines.flat_map(|line| tokens(&line.text)).filter(|token| is_word(token)))
    });
    let (mut old_changed, mut new_changed) = (vec![false; old.len()], vec![false; new.len()]);
    let changes = if old.len() + new.len() > MAX_WORDS { Vec::new() } else { differ.changes(&old, &new) };
    for (removed, added) in changes {
        old_changed[removed].fill(true);
        new_changed[added].fill(true);
    }
    let only_one_side = !old_changed.contains(&true) || !new_changed.contains(&true);
    let (mut old_changed, mut new_changed) = (old_changed.into_iter(), new_changed.into_iter());

    let mark = |line: &Line| {
        let tokens = tokens(&line.text);
        let words = tokens.iter().filter(|token| is_word(token)).count();
        let changed: Vec<_> = match line.side {
            DiffSide::Both => Vec::new(),
            DiffSide::Removed => old_changed.by_ref().take(words).collect(),
            DiffSide::Added => new_changed.by_ref().take(words).collect(),
        };
        // Where text is only added or only removed, a line that is all new says so by its colour alone.
        let pieces = match only_one_side && !changed.contains(&false) {
            true => vec![DiffPiece { text: line.text.clone(), changed: false }],
            false => pieces(&tokens, &changed),
        };
        let number = |index: Option<usize>| index.map(|at| at as u32 + 1);
        DiffLine { side: line.side, old: number(line.old), new: number(line.new), pieces }
    };
    run.iter().map(mark).collect()
}

/// `changed` tells of each word. What lies between two changed words is marked with them.
fn pieces(tokens: &[&str], changed: &[bool]) -> Vec<DiffPiece> {
    let (mut pieces, mut next) = (Vec::<DiffPiece>::new(), 0);
    for token in tokens {
        let follows_change = pieces.last().is_some_and(|last| last.changed);
        let changed = changed.get(next) == Some(&true) && (is_word(token) || follows_change);
        next += usize::from(is_word(token));
        match pieces.last_mut() {
            Some(last) if last.changed == changed => last.text += token,
            _ => pieces.push(DiffPiece { text: (*token).into(), changed }),
        }
    }
    pieces
}

/// Space, and the punctuation of JSON and TOML.
fn is_gap(byte: &u8) -> bool {
    b" \t,:=[]{}".contains(byte)
}

fn is_word(token: &str) -> bool {
    !is_gap(&token.as_bytes()[0])
}

/// A line as its words and the gaps between them.
fn tokens(line: &str) -> Vec<&str> {
    let mut end = 0;
    let token = |bytes: &[u8]| {
        end += bytes.len();
        &line[end - bytes.len()..end]
    };
    line.as_bytes().chunk_by(|one, next| is_gap(one) == is_gap(next)).map(token).collect()
}

#[cfg(test)]
mod tests {
    use crate::{Diff, DiffPiece};

    fn marks(before: &str, after: &str) -> Vec<String> {
        let show =
            |piece: &DiffPiece| if piece.changed { format!("<{}>", piece.text) } else { piece.text.clone() };
        let lines = Diff::between("", before, after).hunks.concat();
        lines.iter().map(|line| line.pieces.iter().map(show).collect()).collect()
    }

    #[test]
    fn neighbouring_new_words_are_marked_as_one_run() {
        let marked = marks(r#""args": ["a\"b"]"#, r#""args": ["relay", "--", "a\"b"]"#);
        assert_eq!(marked, [r#""args": ["a\"b"]"#, r#""args": [<"relay", "--">, "a\"b"]"#]);
    }

    #[test]
    fn in_prose_each_changed_word_is_marked() {
        assert_eq!(marks("a café to go", "one café to stay"), ["<a> café to <go>", "<one> café to <stay>"]);
    }

    #[test]
    fn lines_that_are_all_new_are_not_marked_word_by_word() {
        let added = [r#""servers": {"#, r#""a": "b""#, "}"];
        assert_eq!(marks(r#""servers": {}"#, &added.join("\n"))[1..], added);
    }
}
