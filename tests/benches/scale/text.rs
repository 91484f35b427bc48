//! What tools answer: stretches of this repository's code and docs, and records with ids that never repeat.

use std::{fs, path::Path};

use fastrand::Rng;
use serde_json::json;

const FOLDERS: [&str; 3] = ["docs", "src-tauri", "ui/src"];

pub struct Corpus(String);

impl Corpus {
    pub fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut text = String::new();
        FOLDERS.iter().for_each(|folder| append(&root.join(folder), &mut text));
        Self(text)
    }

    pub fn stretch(&self, random: &mut Rng, bytes: usize) -> &str {
        let start = self.0.floor_char_boundary(random.usize(..self.0.len() - bytes));
        &self.0[start..self.0.floor_char_boundary(start + bytes)]
    }

    pub fn words(&self, random: &mut Rng, count: usize) -> String {
        let words =
            self.stretch(random, 400).split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2);
        words.skip(1).take(count).collect::<Vec<_>>().join(" ")
    }

    /// A JSON array of about that size, such as a tracker or a database gives.
    pub fn records(&self, random: &mut Rng, bytes: usize) -> String {
        let mut records = String::from("[");
        while records.len() + 100 < bytes {
            let record = json!({
                "id": format!("{:012x}", random.u64(..1 << 48)),
                "number": random.u32(..20_000),
                "title": self.words(random, 6),
                "state": if random.bool() { "open" } else { "closed" },
                "updatedAt": format!("2026-{:02}-{:02}T{:02}:{:02}:00Z", random.u8(1..13), random.u8(1..29), random.u8(..24), random.u8(..60)),
            });
            records += &format!("{record},");
        }
        records.trim_end_matches(',').to_owned() + "]"
    }
}

fn append(path: &Path, text: &mut String) {
    if let Ok(entries) = fs::read_dir(path) {
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().for_each(|path| append(path, text));
    } else if path
        .extension()
        .is_some_and(|ending| ["rs", "md", "ts", "tsx", "css"].iter().any(|known| ending == *known))
    {
        *text += &fs::read_to_string(path).unwrap();
    }
}
