//! Private keys, whatever stands before each of their lines, and also when their first or last line is cut off.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{built_in, lines, values};

/// The shortest stretch of base64 that is taken for a line of a key.
const MIN_RUN: usize = 32;
/// How much may stand between two lines of a key: the end of one line of a log and the start of the next.
const MAX_GAP: usize = 400;
/// How many lines of other output may come between two lines of a key in a log.
const MAX_STRAY_LINES: u8 = 3;

/// The first or last line of a block of any kind, and the line before the private part of a PuTTY key.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    built_in(r"-{4,5} ?(?:BEGIN|END) [A-Za-z0-9 ]{3,40}-{4,5}|P(?:rivate|ublic)-Lines: [0-9]+")
});

/// How a private key begins in base64: PKCS #1 and #8, the elliptic curves, OpenSSH, and a whole PEM file encoded again.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r"^\+?(?:MII...IBA(?:AK|AJ|DAN)|MH[cQ]CAQEE|MIG.AgE[AB]|MIH.AgE[AB]|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE",
        r"|LS0tLS1CRUdJTi.{0,16}(?:UFJJVkFURSBLRVk|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW))",
    ))
});

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Opens,
    Closes,
    /// Of a certificate, a public key or the like.
    Other,
}

fn markers(text: &str) -> impl Iterator<Item = (Marker, Range<usize>)> {
    let may_have = text.contains("----") || text.contains("-Lines: ");
    may_have.then(|| MARKER.find_iter(text)).into_iter().flatten().map(|found| {
        let line = found.as_str();
        let is_private = ["PRIVATE KEY", "Static key", "Private-"].iter().any(|word| line.contains(word));
        let private = if line.contains("END ") { Marker::Closes } else { Marker::Opens };
        (if is_private { private } else { Marker::Other }, found.range())
    })
}

pub(crate) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    if text.len() < MIN_RUN {
        return;
    }
    let markers: Vec<_> = markers(text).collect();
    for (index, (_, first)) in markers.iter().enumerate().filter(|(_, marker)| marker.0 == Marker::Opens) {
        let next = markers.get(index + 1);
        let body = &text[first.end..next.map_or(text.len(), |(_, next)| next.start)];
        // Code that only mentions the first line has no key after it.
        let Some(line) = first_key_line(body) else { continue };
        secrets.push(match next {
            Some((Marker::Closes, last)) => first.start..last.end,
            _ => first.start..first.end + line.end,
        });
    }
    let mut runs = runs(text, MIN_RUN).peekable();
    while let Some(first) = runs.next() {
        let (mut last, mut full_lines) = (first.clone(), usize::from(is_full_line(&text[first.clone()])));
        while let Some(next) = runs.next_if(|next| are_neighbours(&text[last.end..next.start])) {
            let is_next_line = text[last.end..next.start].find('\n').is_some_and(|end| end < 3);
            full_lines += usize::from(is_next_line && is_full_line(&text[next.clone()]));
            last = next;
        }
        let following = markers.partition_point(|(_, marker)| marker.start < first.start);
        let before =
            markers[..following].last().filter(|(_, it)| first.start.saturating_sub(it.end) < MAX_GAP);
        let after = markers.get(following).filter(|(_, it)| it.start.saturating_sub(last.end) < MAX_GAP);
        let is_opened = before.is_some_and(|(marker, it)| {
            *marker == Marker::Opens && first_key_line(&text[it.end..last.end]).is_some()
        });
        match after {
            Some((Marker::Closes, end)) => secrets.push(first.start..end.end),
            // The middle of a key cannot be told from that of a certificate.
            _ if is_opened
                || opens_key(&text[first.clone()])
                || (full_lines > 1 && before.or(after).is_none()) =>
            {
                secrets.push(first.start..last.end + last_line(&text[last.end..]));
            }
            _ => {}
        }
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The stretches of base64 that are at least so long.
fn runs(text: &str, shortest: usize) -> impl Iterator<Item = Range<usize>> {
    lines::runs(text, shortest, is_base64)
}

/// The first line of a key in what follows its marker: a long run nearby, or a short one right after it.
fn first_key_line(body: &str) -> Option<Range<usize>> {
    let near = &body[..body.floor_char_boundary(2 * MAX_GAP)];
    runs(near, 16).find(|run| {
        let is_first = near[..run.start].chars().all(|c| c.is_whitespace() || "\"'+,\\nr".contains(c));
        is_first || (run.len() >= MIN_RUN && (values::is_generated(&near[run.clone()]) || run.len() >= 60))
    })
}

fn opens_key(run: &str) -> bool {
    run.trim_start_matches('+').starts_with(['M', 'b', 'L']) && OPENING.is_match(run)
}

fn are_neighbours(gap: &str) -> bool {
    gap.len() < MAX_GAP && gap.matches('\n').count() < 2 && !gap.contains("----") && !gap.contains("-Lines: ")
}

/// PEM has lines of 64 and OpenSSH of 70. A list of hashes has no capitals among its small letters.
fn is_full_line(run: &str) -> bool {
    let is_wide = |width: usize| run.len() == width || (run.len() == width + 1 && run.starts_with('+'));
    (is_wide(64) || is_wide(70))
        && run.contains(|c: char| c.is_ascii_uppercase())
        && run.contains(|c: char| c.is_ascii_lowercase())
        && values::is_generated(run)
}

/// How far into `rest` the short last line of a key reaches, if that comes next.
fn last_line(rest: &str) -> usize {
    let rest = lines::glance(rest);
    let line = rest.lines().nth(1).filter(|_| lines::first_line(rest).len() < 8);
    let line = line.or_else(|| rest.strip_prefix("\\n").map(lines::first_word));
    line.and_then(short_line).map_or(0, |word| lines::range_in(rest, word).end)
}

/// A logger may put a prefix on each line, so only the last word is looked at.
fn short_line(line: &str) -> Option<&str> {
    let line = line.find("=\"").filter(|_| line.starts_with('{')).map_or(line, |padding| &line[..=padding]);
    let line = line.trim_end().trim_end_matches(['\'', '"', '+', ',', ' ', '}']).trim_end_matches("\\n");
    let word = &line[line.trim_end_matches(|c: char| c.is_ascii() && is_base64(c as u8)).len()..];
    let is_encoded =
        word.ends_with('=') || word.chars().skip(1).any(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    (word.len() >= 4 && is_encoded && !word.trim_end_matches('=').contains('=')).then_some(word)
}

/// What [`super::Redactor::line`] remembers between the lines of one stream.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lines {
    in_private_key: bool,
    /// The lines since the key's latest.
    stray: u8,
}

impl Lines {
    /// Whether the stream's next line continues a key.
    pub(crate) fn is_in_private_key(&mut self, line: &str) -> bool {
        if let Some((marker, _)) = markers(line).last() {
            *self = Self { in_private_key: marker == Marker::Opens, stray: 0 };
            return false;
        }
        let is_key = if self.in_private_key {
            runs(line, 24).next().is_some()
                || ["Proc-Type:", "DEK-Info:"].iter().any(|header| line.contains(header))
                || (self.stray == 0 && short_line(line).is_some())
        } else {
            runs(line, MIN_RUN).any(|run| opens_key(&line[run.clone()]) && is_full_line(&line[run]))
        };
        let stray = if is_key || !self.in_private_key { 0 } else { self.stray + 1 };
        *self = Self { in_private_key: is_key || (self.in_private_key && stray <= MAX_STRAY_LINES), stray };
        is_key
    }
}
