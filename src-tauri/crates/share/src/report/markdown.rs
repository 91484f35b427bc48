//! Text from traffic as Markdown that shows it and does nothing else. It only ever stands in code, where GitHub
//! also makes no link and mentions nobody.

use scry_home::text::inert;

/// GitHub's parser miscounts much longer runs, and would then let one end its block.
pub const MOST_BACKTICKS: usize = 16;
const INLINE_BYTES: usize = 120;

/// The end of a long text to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Start,
    End,
}

/// On one line, and cut if it is long.
pub fn code(text: &str) -> String {
    code_of(text, INLINE_BYTES)
}

pub fn code_of(text: &str, limit: usize) -> String {
    let start = &text[..text.ceil_char_boundary(limit + 1)];
    let line = crate::clipped(&spelled_out(start).replace(['\n', '\t'], " "), limit);
    let ticks = "`".repeat(longest_run(&line) + 1);
    let is_padded = line.is_empty() || line.starts_with(['`', ' ']) || line.ends_with(['`', ' ']);
    let pad = if is_padded { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// Each cell is Scry's own words or [`code`].
pub fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    // Parsers disagree on a backslash before an escaped bar.
    let cell = |text: String| text.replace(r"\|", r"\\u007c").replace('|', r"\|");
    let rows = rows.into_iter().map(|row| format!("| {} |", row.map(cell).join(" | ")));
    let head = format!("| {} |\n|{}", heads.join(" | "), "---|".repeat(N));
    Vec::from_iter([head].into_iter().chain(rows)).join("\n")
}

/// At most `limit` bytes of `text`, and a line below if that is not all.
pub fn block(language: &str, text: &str, limit: usize, keep: Keep) -> String {
    let text = spelled_out(text);
    if text.len() <= limit {
        return fenced(language, &text);
    }
    let (kept, end) = match keep {
        Keep::Start => (&text[..text.floor_char_boundary(limit)], "first"),
        Keep::End => (&text[text.ceil_char_boundary(text.len() - limit)..], "last"),
    };
    format!("{}\n\n*Cut: the {end} {} of {} bytes.*", fenced(language, kept), kept.len(), text.len())
}

/// `text` has no control characters, and no more than [`MOST_BACKTICKS`] in a row.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_run(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// `summary` is Scry's own words.
pub fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The escapes are JSON's own, so a JSON text keeps its value.
fn spelled_out(text: &str) -> String {
    let longest = "`".repeat(MOST_BACKTICKS);
    inert(text).replace(&format!("{longest}`"), &format!("{longest}\\u0060"))
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
