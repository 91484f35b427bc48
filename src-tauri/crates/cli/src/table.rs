//! Plain aligned columns, which survive a pipe and can grow while they are printed.

use std::io::{self, BufWriter, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal;

/// A longer cell is cut, so that one odd name does not stretch every row.
const WIDEST: usize = 60;
const WIDEST_SENTENCE: usize = 120;

#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
    /// For the last column, which stretches no other and so may be longer.
    Sentence(&'static str),
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    widths: [usize; N],
    headed: bool,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        Self { columns, widths: [0; N], headed: false }
    }

    /// Prints `rows`, under the heads if they are the first. Columns only ever widen.
    pub fn print(&mut self, rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
        let mut rows: Vec<[String; N]> =
            rows.into_iter().map(|row| std::array::from_fn(|at| cell(&row[at], self.columns[at]))).collect();
        if !rows.is_empty() && !std::mem::replace(&mut self.headed, true) {
            rows.insert(
                0,
                self.columns.map(|(Column::Left(head) | Column::Right(head) | Column::Sentence(head))| {
                    head.to_owned()
                }),
            );
        }
        for (column, text) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            self.widths[column] = self.widths[column].max(text.width());
        }
        let mut out = BufWriter::new(io::stdout().lock());
        for row in rows {
            let cells = row.iter().zip(self.columns).zip(self.widths).map(|((text, column), width)| {
                let padding = " ".repeat(width - text.width());
                if matches!(column, Column::Right(_)) {
                    format!("{padding}{text}")
                } else {
                    format!("{text}{padding}")
                }
            });
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        out.flush()
    }
}

fn cell(text: &str, column: Column) -> String {
    let widest = if matches!(column, Column::Sentence(_)) { WIDEST_SENTENCE } else { WIDEST };
    let text = terminal::one_line(text);
    if text.width() <= widest {
        return text;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < widest
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
