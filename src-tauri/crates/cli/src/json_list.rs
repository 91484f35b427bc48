//! A JSON array that is printed as its items come, exactly as [`terminal::json`] would print it whole.

use std::io::{self, BufWriter, StdoutLock, Write};

use crate::terminal;

pub struct JsonList {
    out: BufWriter<StdoutLock<'static>>,
    is_empty: bool,
}

impl JsonList {
    pub fn new() -> Self {
        Self { out: BufWriter::new(io::stdout().lock()), is_empty: true }
    }

    pub fn push(&mut self, item: &impl serde::Serialize) -> io::Result<()> {
        let before = if std::mem::take(&mut self.is_empty) { '[' } else { ',' };
        let text = terminal::inert(&serde_json::to_string_pretty(item)?);
        write!(self.out, "{before}\n  {}", text.replace('\n', "\n  "))
    }

    pub fn finish(mut self) -> io::Result<()> {
        writeln!(self.out, "{}]", if self.is_empty { '[' } else { '\n' })?;
        self.out.flush()
    }
}
