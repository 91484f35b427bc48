//! The hand-over from a relay to the indexer: raw traffic in append-only files.
//!
//! A [`Writer`] appends [`Event`]s to one connection's segments. A [`Recorder`] does so from many threads, an
//! [`Exchange`] at a time for HTTP, and turns any failure into a gap. [`connections`] lists what is waiting, and a
//! [`Reader`] streams it back as [`Record`]s. [`missed`] holds the gaps that could not be written to the journal
//! itself. `docs/reference/relay.md` gives the bytes.

mod backlog;
mod disk;
mod edit;
mod exchange;
mod format;
mod listing;
pub mod missed;
mod reader;
mod record;
mod recorder;
mod segment;
#[cfg(test)]
mod tests;
mod turn;
mod writer;

use std::{io, path::PathBuf};

pub use backlog::MAX_JOURNAL_BYTES;
pub use edit::{Continues, Edit, MAX_EDITED_BYTES, Quote};
pub use exchange::Exchange;
pub use format::VERSION;
pub use listing::{ConnectionFiles, connections};
pub use reader::Reader;
pub use record::{Event, Header, Http, Moment, Position, Record, SESSION_VARIABLES, Stream, wall_us};
pub use recorder::Recorder;
pub use turn::{MODEL_TRANSPORT, TurnNote, Usage};
pub use writer::Writer;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// Something at this position is lost. The reader goes on with the next sound record.
    #[error("the journal is damaged at byte {} of {}", at.offset, path.display())]
    Damaged { path: PathBuf, at: Position },
    /// The reader stops here. The files are for a newer Scry to index, so leave them.
    #[error("{} has journal format {version}, and this Scry reads up to {VERSION}; update Scry", path.display())]
    NewerFormat { path: PathBuf, version: u32 },
    /// The reader stops here, and a later one may get further.
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("cannot write to {}: {cause}", dir.display())]
    Io { dir: PathBuf, cause: io::Error },
    #[error("{} holds {backlog}", dir.display())]
    Full { dir: PathBuf, backlog: String },
    #[error("the disk that holds {} is nearly full", dir.display())]
    LowSpace { dir: PathBuf },
    /// The open segment went with it. The next append starts afresh.
    #[error("{} was deleted", dir.display())]
    Deleted { dir: PathBuf, since: i64, lost_bytes: u64 },
}
