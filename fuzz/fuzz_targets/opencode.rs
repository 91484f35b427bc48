//! No rows, and no damage to the file, make OpenCode's reader panic or loop.
//!
//! Each line is a row: `session|id|parent`, `message|id|session|time|data` or `part|id|message|data`. Any other line
//! overwrites a byte of the file.
#![no_main]

use std::fs;

use rusqlite::{Connection, params_from_iter};
use scry_fuzz::{describe, scratch};
use scry_transcripts::{Cursor, clients::opencode::CLIENT, layout::Listing};

const SCHEMA: &str = "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory DEFAULT '/', time_created DEFAULT 0, time_updated DEFAULT 0);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created INTEGER, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, data)";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let path = scratch().join("opencode.db");
    fs::write(&path, "").unwrap();
    let (db, mut damage) = (Connection::open(&path).unwrap(), Vec::new());
    db.execute_batch(SCHEMA).unwrap();
    for line in text.lines() {
        let (sql, columns, row) = match line.split_once('|') {
            Some(("session", row)) => {
                ("REPLACE INTO session (id, parent_id) VALUES (?, nullif(?, ''))", 2, row)
            }
            Some(("message", row)) => ("REPLACE INTO message VALUES (?, ?, ?, ?)", 4, row),
            Some(("part", row)) => ("REPLACE INTO part VALUES (?, ?, ?)", 3, row),
            _ => {
                damage.push(crc32fast::hash(line.as_bytes()) as usize);
                continue;
            }
        };
        let values = row.splitn(columns, '|').chain(["", "", ""]).take(columns);
        db.execute(sql, params_from_iter(values)).unwrap();
    }
    drop(db);
    let mut bytes = fs::read(&path).unwrap();
    let length = bytes.len();
    damage.iter().for_each(|hash| bytes[(hash >> 8) % length] = *hash as u8);
    fs::write(&path, bytes).unwrap();

    let (mut listing, mut cursor) = (Listing::new(&CLIENT, scratch()), Cursor::default());
    listing.add(&path);
    // The second time goes on from the first.
    for _ in 0..2 {
        let outcome = listing.files[0].read(&mut cursor, &mut |records, _| {
            describe(records);
            true
        });
        assert!(outcome.is_err() || outcome.is_ok_and(|progress| progress.ended));
    }
});
