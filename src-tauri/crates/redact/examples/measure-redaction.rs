//! Measures the built-in redaction rules on a corpus: `measure-redaction FOLDER [--list]`.
//!
//! Each `.jsonl` file in the folder has a sample on each line: `{"text": "…", "secrets": ["…"]}`. A secret is missed
//! if half of it or more is left in one piece. A sample without secrets has a false mask on each line that changes.
//! `--list` prints every miss and false mask.

use std::{
    collections::HashSet,
    env, fs,
    time::{Duration, Instant},
};

use scry_redact::{MASK, Redactor};
use serde::Deserialize;

#[derive(Deserialize)]
struct Sample {
    text: String,
    #[serde(default)]
    secrets: Vec<String>,
}

#[derive(Default)]
struct Tally {
    secrets: usize,
    missed: usize,
    clean_samples: usize,
    changed_samples: usize,
    clean_lines: usize,
    changed_lines: usize,
    bytes: usize,
    time: Duration,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = env::args().nth(1).ok_or("usage: measure-redaction FOLDER [--list]")?;
    let is_listing = env::args().any(|argument| argument == "--list");
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    println!("file\tsecrets missed\tclean samples masked\tclean lines masked\tMB\tMB/s");
    for path in paths {
        let mut tally = Tally::default();
        for line in fs::read_to_string(&path)?.lines() {
            let faults = tally.add(&serde_json::from_str(line)?);
            faults.iter().filter(|_| is_listing).for_each(|fault| println!("{fault}"));
        }
        let Tally { secrets, missed, clean_samples, changed_samples, clean_lines, changed_lines, .. } = tally;
        let (name, megabytes) = (path.file_stem().unwrap_or_default().display(), tally.bytes as f64 / 1e6);
        println!(
            "{name}\t{missed} of {secrets}\t{changed_samples} of {clean_samples}\t{changed_lines} of {clean_lines}\t{megabytes:.1}\t{:.0}",
            megabytes / tally.time.as_secs_f64()
        );
    }
    Ok(())
}

impl Tally {
    /// Returns what went wrong.
    fn add(&mut self, Sample { text, secrets }: &Sample) -> Vec<String> {
        let (redactor, started) = (Redactor::default(), Instant::now());
        let redacted = redactor.text(text);
        self.time += started.elapsed();
        self.bytes += text.len();
        if !secrets.is_empty() {
            let missed = secrets.iter().filter(|secret| is_left(secret, &redacted));
            let faults: Vec<_> = missed
                .map(|secret| format!("missed {secret:?} in {:?}", around(&redacted, secret)))
                .collect();
            self.secrets += secrets.len();
            self.missed += faults.len();
            return faults;
        }
        let kept: HashSet<_> = redacted.lines().collect();
        let changed = text.lines().filter(|line| !kept.contains(line));
        let shown = |line: &str| {
            let masked = redactor.text(line);
            let at = line.floor_char_boundary(masked.find(MASK).unwrap_or_default());
            format!("masked {:?}", around(line, &line[at..]))
        };
        let faults: Vec<_> = changed.map(shown).collect();
        self.clean_samples += 1;
        self.changed_samples += usize::from(!faults.is_empty());
        self.clean_lines += text.lines().count();
        self.changed_lines += faults.len();
        faults
    }
}

fn is_left(secret: &str, redacted: &str) -> bool {
    let chars: Vec<char> = secret.chars().collect();
    let piece = chars.len().div_ceil(2).max(8).min(chars.len()).max(1);
    chars.windows(piece).any(|piece| redacted.contains(&String::from_iter(piece)))
}

fn around<'a>(text: &'a str, part: &str) -> &'a str {
    let at = text.find(part).unwrap_or_default();
    &text[text.floor_char_boundary(at.saturating_sub(60))..text.floor_char_boundary(at + 60)]
}
