//! Captures: part of a store as JSON lines, which another store reads back.
//!
//! [`records`] lists every kind of line and its fields, and [`fields`] turns a column into JSON and back. `share`
//! writes a capture, and `ingest` reads one.

pub mod fields;
pub mod records;

/// The format that this Scry writes, and the newest that it reads.
pub const VERSION: u32 = 1;
