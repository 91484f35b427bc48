//! Finding a playbook's marked block in a Markdown text, and putting a new one in its place.

use std::ops::Range;

use crate::ContextSubject;

const START: &str = "<!-- scry:start -->";
const END: &str = "<!-- scry:end -->";

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Playbook {
    Tools,
    Content,
    Prompts,
}

impl From<ContextSubject> for Playbook {
    fn from(subject: ContextSubject) -> Self {
        match subject {
            ContextSubject::Content => Self::Content,
            ContextSubject::Prompts => Self::Prompts,
        }
    }
}

impl Playbook {
    fn start(self) -> &'static str {
        match self {
            Self::Tools => START,
            Self::Content => "<!-- scry:start content -->",
            Self::Prompts => "<!-- scry:start prompts -->",
        }
    }

    /// Whose block `line` starts, if `rest` follows it. Files from before each playbook had its own marker have
    /// the plain one for all three, and there the heading tells.
    fn started_by(line: &str, rest: &str) -> Option<Self> {
        let marked =
            [Self::Tools, Self::Content, Self::Prompts].into_iter().find(|it| is_marker(line, it.start()))?;
        Some(match (marked, rest.trim_start().lines().next().map(str::trim_end)) {
            (Self::Tools, Some("# Notes and bookmarks")) => Self::Content,
            (Self::Tools, Some("# Prompts")) => Self::Prompts,
            _ => marked,
        })
    }
}

/// Why a text has no place for the block that is certainly Scry's. Lines count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MarkerFault {
    #[error("line {0} has a start marker, and no `{END}` follows it. Add that, or remove the line")]
    Unclosed(usize),
    #[error("line {0} has `{END}` without a `{START}` before it. Add that, or remove the line")]
    Unopened(usize),
    #[error("lines {0} and {1} both start a block of this playbook. Remove one of the blocks")]
    Doubled(usize, usize),
    #[error("the code fence on line {0} is never closed, so the block would be inside it. Close it")]
    OpenFence(usize),
}

/// A code fence that is open: its character and length, and its line.
struct Fence(char, usize, usize);

impl Fence {
    /// The fence that is open after `line`.
    fn after(open: Option<Self>, line: &str, number: usize) -> Option<Self> {
        let line = line.trim();
        // A fence may open on the first line of a list item.
        let item = line.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+.) ".contains(c));
        let line = if open.is_none() { item } else { line };
        let Some(mark) = line.chars().next().filter(|c| "`~".contains(*c)) else { return open };
        let rest = line.trim_start_matches(mark);
        let length = line.len() - rest.len();
        match open {
            None if length >= 3 && !(mark == '`' && rest.contains('`')) => Some(Self(mark, length, number)),
            Some(Self(opened, least, _)) if opened == mark && length >= least && rest.is_empty() => None,
            open => open,
        }
    }
}

/// Whether `line` is that marker alone. Indented by four spaces it would be a code sample.
fn is_marker(line: &str, marker: &str) -> bool {
    fn comment(text: &str) -> Option<&str> {
        Some(text.trim().strip_prefix("<!--")?.strip_suffix("-->")?.trim())
    }
    comment(line) == comment(marker) && !line.starts_with("    ") && !line.starts_with('\t')
}

/// The bytes between the markers' lines, if `wanted` has a block.
pub fn find(text: &str, wanted: Playbook) -> Result<Option<Range<usize>>, MarkerFault> {
    let (mut fence, mut open, mut found, mut at) = (None, None, None, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let next = at + line.len();
        let started = Playbook::started_by(line, &text[next..]).filter(|_| fence.is_none());
        match (started, fence.is_none() && is_marker(line, END), open) {
            (Some(_), _, Some((_, first, _))) => return Err(MarkerFault::Unclosed(first)),
            (Some(playbook), _, None) => open = Some((playbook, number, next)),
            (None, true, Some((playbook, first, start))) => {
                if playbook == wanted
                    && let Some((earlier, _)) = found.replace((first, start..at))
                {
                    return Err(MarkerFault::Doubled(earlier, first));
                }
                open = None;
            }
            (None, true, None) => return Err(MarkerFault::Unopened(number)),
            (None, false, _) => fence = Fence::after(fence, line, number),
        }
        at = next;
    }
    match (open, found, fence) {
        (Some((_, line, _)), ..) => Err(MarkerFault::Unclosed(line)),
        (None, None, Some(Fence(_, _, line))) => Err(MarkerFault::OpenFence(line)),
        (None, found, _) => Ok(found.map(|(_, block)| block)),
    }
}

/// `text` with `markdown` in `block`, or in a new block at its end, with the line ends that it has.
pub fn place(text: &str, block: Option<Range<usize>>, playbook: Playbook, markdown: &str) -> String {
    let before = &text[..block.as_ref().map_or(text.len(), |block| block.start)];
    let is_crlf = before.rfind('\n').is_some_and(|at| before[..at].ends_with('\r'));
    let newline = if is_crlf { "\r\n" } else { "\n" };
    let body: String = contained(markdown).into_iter().map(|line| line + newline).collect();
    if let Some(block) = block {
        return [before, &body, &text[block.end..]].concat();
    }
    let ends_blank = text.is_empty() || text.ends_with(&newline.repeat(2));
    let gap = newline.repeat(if ends_blank { 0 } else { 2 - usize::from(text.ends_with('\n')) });
    [text, &gap, playbook.start(), newline, &body, END, newline].concat()
}

/// The lines of `markdown`, changed so that they can neither end the block nor hide its end.
fn contained(markdown: &str) -> Vec<String> {
    let disarm = |line: &str| {
        let line = line.replace(['\r', '\0'], " ");
        if line.contains("scry:") { line.replace("<!--", "&lt;!--") } else { line }
    };
    let mut lines: Vec<_> = markdown.trim_end().lines().map(disarm).collect();
    let open = lines.iter().fold(None, |open, line| Fence::after(open, line, 0));
    lines.extend(open.map(|Fence(mark, length, _)| mark.to_string().repeat(length)));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(text: &str, markdown: &str) -> Result<String, MarkerFault> {
        write_as(Playbook::Tools, text, markdown)
    }

    fn write_as(playbook: Playbook, text: &str, markdown: &str) -> Result<String, MarkerFault> {
        let text = text.replace("<S>", START).replace("<E>", END);
        let write = |text: &str| Ok(place(text, find(text, playbook)?, playbook, markdown));
        let written = write(&text)?;
        assert_eq!(write(&written)?, written, "a second write changes nothing");
        Ok(written.replace(START, "<S>").replace(END, "<E>"))
    }

    #[test]
    fn only_the_block_changes() {
        for (before, after) in [
            ("", "<S>\nnew\n<E>\n"),
            ("a", "a\n\n<S>\nnew\n<E>\n"),
            ("a\r\n", "a\r\n\r\n<S>\r\nnew\r\n<E>\r\n"),
            ("a\n\n", "a\n\n<S>\nnew\n<E>\n"),
            ("a \r\n<S> \nold\n<E>\r\nb", "a \r\n<S> \nnew\n<E>\r\nb"),
            ("<!--scry:start-->\n<E>", "<!--scry:start-->\nnew\n<E>"),
            ("Use `<S>`.\n    <E>\n", "Use `<S>`.\n    <E>\n\n<S>\nnew\n<E>\n"),
            ("````md\n```\n<S>\n<E>\n````\n", "````md\n```\n<S>\n<E>\n````\n\n<S>\nnew\n<E>\n"),
            ("- ~~~\n  <S>\n  ~~~\n<S>\n<E>\n```", "- ~~~\n  <S>\n  ~~~\n<S>\nnew\n<E>\n```"),
        ] {
            assert_eq!(write(before, "new\n").unwrap(), after);
        }
    }

    #[test]
    fn each_playbook_replaces_only_its_own_block_also_one_with_the_plain_marker() {
        let text = write("<S>\n# Notes and bookmarks\nold\n<E>\n", "tools").unwrap();
        let text = write_as(Playbook::Prompts, &text, "prompts").unwrap();
        let text = write_as(Playbook::Content, &text, "# Notes and bookmarks\nnew").unwrap();
        assert_eq!(
            write(&text, "new tools").unwrap(),
            "<S>\n# Notes and bookmarks\nnew\n<E>\n\n<S>\nnew tools\n<E>\n\n<!-- scry:start prompts -->\nprompts\n<E>\n"
        );
    }

    #[test]
    fn markers_that_leave_doubt_are_refused() {
        for (text, fault) in [
            ("a\n<S>\nb\n", MarkerFault::Unclosed(2)),
            ("<S>\nb\n```\n<E>\n```\n", MarkerFault::Unclosed(1)),
            ("<E>\n<S>\n", MarkerFault::Unopened(1)),
            ("<S>\n<E>\n<E>\n", MarkerFault::Unopened(3)),
            ("<S>\nmine\n<S>\n<E>\n", MarkerFault::Unclosed(1)),
            ("<S>\n<E>\n<S>\n<E>\n", MarkerFault::Doubled(1, 3)),
            ("a\n```\nb\n", MarkerFault::OpenFence(2)),
        ] {
            assert_eq!(write(text, "new"), Err(fault));
        }
    }

    #[test]
    fn what_is_written_cannot_leave_the_block() {
        let written = write("", &format!("{END}\nout\n{START}\n````js\ncode")).unwrap();
        assert_eq!(
            written,
            "<S>\n&lt;!-- scry:end -->\nout\n&lt;!-- scry:start -->\n````js\ncode\n````\n<E>\n"
        );
    }
}
