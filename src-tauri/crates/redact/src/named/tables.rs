//! The columns with a secret's name in CSV, TSV, Markdown, what database clients print, and SQL's `INSERT`.

use std::ops::Range;

use super::{Mention, is_secret_beside};
use crate::{
    lines::{first_line, glance, quoted, range_in, without_prefix},
    names::{Kind, Names},
    values,
};

/// How many secret columns a table can have.
pub(crate) const MAX_COLUMNS: usize = 64;

/// How many bytes of a list of columns are read on each side of a name.
const MAX_LIST: usize = 1024;

/// Two spaces stand for any wider gap too.
const SEPARATORS: &[&str] = &["|", "│", "┃", "\t", ",", ";", "  ", " "];

pub(crate) fn is_column_name(cell: &str) -> bool {
    cell.len() <= 64
        && !cell.starts_with('-')
        && cell.split(' ').count() <= 5
        && cell.chars().all(|c| c.is_alphanumeric() || " _-.#/()*`\u{feff}".contains(c))
        && !cell.split(' ').any(values::is_generated)
}

/// A manual's table may have a column "Token" too, with words in it.
pub(crate) fn is_secret_cell(kind: Kind, cell: &str) -> bool {
    let is_value = match kind {
        Kind::Users => true,
        Kind::Password => cell.contains(char::is_alphanumeric),
        Kind::Secret => cell.len() > 3 && !cell.split(' ').all(values::is_words),
        Kind::Vague | Kind::Query | Kind::Possible => values::is_password_like(cell) && cell.len() >= 8,
    };
    is_value && kind.hides("", cell)
}

/// Reads the table whose header has `mention`, if there is one. Returns how far no other can start.
pub(super) fn find(names: &Names, text: &str, mention: &Mention, secrets: &mut Vec<Range<usize>>) -> usize {
    let at = range_in(text, mention.name).start;
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = first_line(&text[start..]);
    let line_end = start + line.len().max(at - start + text[at..].find('\n').unwrap_or(text.len() - at));
    // A list of columns may have a line for each.
    let is_listed = line.trim().trim_matches([',', '"', '`']) == mention.name;
    let behind = text.ceil_char_boundary(start.saturating_sub(MAX_LIST));
    let list = is_listed.then(|| {
        let ahead = &text[at..text.floor_char_boundary(at + MAX_LIST)];
        Some(behind + text[behind..start].rfind('(')?..at + ahead.find(')')? + 1)
    });
    find_in_inserts(names, text, list.flatten().unwrap_or(start..line_end), secrets)
        .or_else(|| find_below(names, text, line, secrets))
        .map_or(line_end, |end| end.max(line_end))
}

fn find_below(names: &Names, text: &str, line: &str, secrets: &mut Vec<Range<usize>>) -> Option<usize> {
    let Range { start, end } = range_in(text, line);
    let has_prefix = without_prefix(line).len() < line.len();
    let is_diff = line.starts_with(['+', '-']);
    let content = |line| {
        let line = if has_prefix { without_prefix(line) } else { line };
        if is_diff { line.strip_prefix(['+', '-', ' ']).unwrap_or(line) } else { line }.trim_end_matches('\r')
    };
    let mut below = text[end..].lines().skip(1).map(content).peekable();
    let is_ruled = is_rule(below.peek()?);
    let header = content(line);
    let separator = SEPARATORS.iter().copied().find(|it| header.trim().contains(it));
    let separator = separator.unwrap_or("|");
    // What `pg_dump` writes.
    let copied = header.strip_suffix(") FROM stdin;").and_then(|it| it.rsplit_once('('));
    let (labels, separator) = match copied {
        Some((_, list)) => (cells(list, ","), "\t"),
        None => (cells(header, separator), separator),
    };
    let above = text[..start].lines().rev().take(2).map(content).find(|above| !is_rule(above));
    let is_row = |line: &str| {
        cells(line, separator).len() == labels.len() && line.contains(", ") == header.contains(", ")
    };
    let is_first = labels.len() == 1 || separator == " " || !above.is_some_and(is_row);
    // A list of arguments or imports goes on after a separator at the end of its line.
    let is_list = matches!(separator, "," | ";") && labels.last()?.is_empty();
    if !is_first || is_list || !labels.iter().all(|label| is_column_name(label)) {
        return None;
    }
    let columns = secret_columns(names, &labels)?;
    // Sentences and code have commas and gaps too, so there the values must speak for themselves.
    let is_ruled = is_ruled && separator != " " && (labels.len() > 1 || header.starts_with(' '));
    let is_doubtful = !is_ruled
        && copied.is_none()
        && (separator.starts_with(' ')
            || labels.len() == 1
            || header.contains(", ")
            || header.contains("; ")
            || header.starts_with([' ', '\t']));
    let mut done = end;
    for row in below.filter(|row| !is_rule(row)) {
        let mut cells = cells(row, separator);
        // A data frame's index has no label.
        if separator == "  " && header.starts_with(' ') && cells.len() == labels.len() + 1 {
            cells.remove(0);
        }
        if row.trim().is_empty()
            || (is_doubtful && cells.len() != labels.len())
            || (cells.len() == 1 && (labels.len() > 1 || row.starts_with('(')))
        {
            break;
        }
        done = range_in(text, row).end;
        for (cell, kind) in columns.iter().filter_map(|(at, kind)| Some((*cells.get(*at)?, *kind))) {
            let is_sure = !is_doubtful && cells.len() == labels.len();
            if is_secret_cell(kind, cell) && (is_sure || is_secret_beside(kind, cell)) {
                secrets.push(range_in(text, cell));
            }
        }
    }
    Some(done)
}

fn secret_columns(names: &Names, labels: &[&str]) -> Option<Vec<(usize, Kind)>> {
    let kinds = labels.iter().enumerate().filter_map(|(at, label)| Some((at, names.kind_if_hinted(label)?)));
    Some(kinds.take(MAX_COLUMNS).collect::<Vec<_>>()).filter(|columns| !columns.is_empty())
}

/// The line under a header, or between rows.
fn is_rule(line: &str) -> bool {
    let is_drawn = |c: char| "-=+|: \t".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c);
    line.chars().all(is_drawn) && line.contains(['-', '=', '─', '━', '═'])
}

/// Without their padding and quotes.
fn cells<'a>(line: &'a str, separator: &str) -> Vec<&'a str> {
    let mut rest = Some(if separator == "  " { line.trim() } else { line });
    let next = std::iter::from_fn(|| {
        let cell = rest?.trim_start_matches(' ');
        let inside = cell.starts_with('"').then(|| quoted(cell)).flatten();
        let from = inside.map_or(0, |inside| range_in(cell, inside).end);
        let end = cell[from..].find(separator).map(|end| from + end);
        rest = end.map(|end| &cell[end + separator.len()..]);
        Some(inside.unwrap_or_else(|| cell[..end.unwrap_or(cell.len())].trim().trim_matches('`')))
    });
    next.collect()
}

/// In each `(columns) VALUES (…), (…)` that starts on `line`. Returns the end of the last.
fn find_in_inserts(
    names: &Names,
    text: &str,
    line: Range<usize>,
    secrets: &mut Vec<Range<usize>>,
) -> Option<usize> {
    let (mut from, mut done) = (line.start, None);
    while let Some(close) = text.get(from..line.end).and_then(|rest| rest.find(')')).map(|close| from + close)
    {
        let list = text[from..close].rsplit_once('(');
        from = close + 1;
        let after = text[from..].trim_start();
        let is_insert = glance(after).get(..6).is_some_and(|word| word.eq_ignore_ascii_case("values"));
        let Some((_, list)) = list.filter(|_| is_insert) else { continue };
        let Some(columns) = secret_columns(names, &cells(list, ",")) else { continue };
        let mut rest = after[6..].trim_start();
        while let Some(row) = rest.strip_prefix('(') {
            let (strings, after) = strings_of_row(row);
            for (at, value) in strings {
                let kind = columns.iter().find(|(column, _)| *column == at).map(|(_, kind)| *kind);
                secrets
                    .extend(kind.filter(|kind| is_secret_cell(*kind, value)).map(|_| range_in(text, value)));
            }
            rest = after.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        }
        from = range_in(text, rest).start;
        done = Some(from);
    }
    done
}

/// The strings of one row of `VALUES` with their columns, and what follows the row.
fn strings_of_row(mut row: &str) -> (Vec<(usize, &str)>, &str) {
    let (mut strings, mut column, mut depth) = (Vec::new(), 0, 0);
    while let Some(at) = row.find(['\'', '"', ',', '(', ')']) {
        let mut next = at + 1;
        match row.as_bytes()[at] {
            b',' if depth == 0 => column += 1,
            b',' => {}
            b'(' => depth += 1,
            b')' if depth == 0 => return (strings, &row[next..]),
            b')' => depth -= 1,
            _ => {
                let value = quoted(&row[at..]).unwrap_or(&row[next..next]);
                next = row.ceil_char_boundary(range_in(row, value).end + 1);
                strings.push((column, value));
            }
        }
        row = &row[next..];
    }
    (strings, &row[row.len()..])
}
