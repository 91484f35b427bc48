//! Captures: part of a store as JSON lines, which another store reads back.
//!
//! [`records`] lists every kind of line and its fields, and [`fields`] turns a column into JSON and back. `share`
//! writes a capture. [`lines`] checks one as it is read, for `ingest` to import or for [`Capture`] to hold without a store.

pub mod fields;
pub mod lines;
mod questions;
mod reading;
pub mod records;

pub use lines::BadCapture;
pub use questions::Question;
pub use reading::{Capture, CapturedCall, CapturedConnection, CapturedFrame, Part};

/// The format that this Scry writes, and the newest that it reads.
pub const VERSION: u32 = 1;
