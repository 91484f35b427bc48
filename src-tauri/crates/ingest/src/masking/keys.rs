//! Erasing the folders and sessions that the user's patterns hide.
//!
//! Rows are chosen by these, so they are stored as they are and [masked on their way out](Db::mask_keys). Erasing
//! replaces each by its masked form and a random tag, which keeps apart those that were apart and tells nothing of them.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use scry_db::{
    Db,
    calls::{self, Masking},
    columns::{self, AsJson},
};
use scry_redact::{MASK, Redactor};

use crate::{Error, Writer, deletion::erasure, transcripts::erased_path};

const BATCH_ROWS: usize = 20_000;
const TAG_DIGITS: usize = 12;

/// Where such a value is stored.
struct Location {
    table: &'static str,
    value: String,
    /// The assignment that replaces it by `?1`.
    set: String,
}

/// Each hidden value, with what replaces it.
#[derive(Default)]
pub(super) struct HiddenKeys(HashMap<String, String>);

fn locations() -> Vec<Location> {
    let column =
        |(table, name): (_, &str)| Location { table, value: name.to_owned(), set: format!("{name} = ?1") };
    let of_calls = calls::TABLE.iter().filter(|it| it.masking == Masking::Key).map(|it| ("calls", it.name));
    let others = [
        ("connections", "project"),
        ("connections", "cwd"),
        ("connections", "session_hint"),
        ("turns", "project"),
        ("turns", "session_id"),
        ("definitions", "project"),
        ("probes", "project"),
    ];
    let of_readers =
        ["place.project", "place.turn.project", "place.turn.session", "reader.project", "reader.session"];
    let of_readers = of_readers.map(|member| Location {
        table: "transcripts",
        value: format!("iif(json_valid(state), state ->> '$.{member}', NULL)"),
        set: format!("state = json_set(state, '$.{member}', ?1)"),
    });
    // That of most transcripts' turns is an id. The others spell out their session.
    let turn_key = Location {
        value: "iif(source = 'transcript' AND key NOT LIKE '[%', NULL, key)".into(),
        ..column(("turns", "key"))
    };
    let path = column(("transcripts", "path"));
    of_calls.chain(others).map(column).chain(of_readers).chain([turn_key, path]).collect()
}

impl HiddenKeys {
    pub fn find(db: &Db) -> Result<Self, Error> {
        let Some(redactor) = scry_db::key_redactor(db.data())? else { return Ok(Self::default()) };
        let (mut hidden, random) = (HashMap::new(), RandomState::new());
        for Location { table, value, .. } in locations() {
            let sql = format!("SELECT DISTINCT {value} FROM {table} WHERE {value} IS NOT NULL");
            for key in columns::all(db, &sql, [], |row| row.get::<_, String>(0))? {
                let is_path = value == "path";
                if (is_path && is_hex(&key)) || !is_hidden(&redactor, &key) {
                    continue;
                }
                let tag = random.hash_one(&key) >> (64 - 4 * TAG_DIGITS);
                let replacement = match is_path {
                    true => erased_path(&key),
                    false => format!("{} #{tag:0TAG_DIGITS$x}", redactor.text(&key)),
                };
                hidden.insert(key, replacement);
            }
        }
        Ok(Self(hidden))
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    /// The caller holds the deletion lock, and erases the bytes.
    pub fn erase(&self, writer: &mut Writer) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let keys = AsJson(Vec::from_iter(self.0.keys()));
        for Location { table, value, set } in locations() {
            let find = format!(
                "SELECT rowid, {value} FROM {table} WHERE {value} IN (SELECT value FROM json_each(?)) LIMIT ?"
            );
            writer.in_batches(BATCH_ROWS, |db, most| {
                let rows: Vec<(i64, String)> =
                    columns::all(db, &find, (&keys, most as i64), |row| row.try_into())?;
                let mut update = db.prepare(&format!("UPDATE {table} SET {set} WHERE rowid = ?2"))?;
                rows.iter().try_for_each(|(row, key)| update.execute((&self.0[key], row)).map(drop))?;
                erasure::owe(db).map(|()| rows.len())
            })?;
        }
        // They quote paths, and the next look at the transcripts finds them again.
        writer.edit("DELETE FROM transcript_problems", []).map(drop)
    }
}

/// Of a value that has been erased before, neither its masks nor its tag count.
fn is_hidden(redactor: &Redactor, key: &str) -> bool {
    match key.rsplit_once(" #").filter(|(rest, tag)| rest.contains(MASK) && is_hex(tag)) {
        Some((rest, _)) => rest.split(MASK).any(|piece| redactor.finds_secret(piece)),
        None => redactor.finds_secret(key),
    }
}

fn is_hex(text: &str) -> bool {
    text.len() >= TAG_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
