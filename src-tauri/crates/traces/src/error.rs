use scry_store::damage;

use crate::{corruption, filter::BadFilter};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Filter(#[from] BadFilter),
    #[error("there is no {what} with the id {id}")]
    NotFound { what: &'static str, id: i64 },
    #[error("there is no folder {}. Name Claude Code's config directory, which holds `projects`, or set CLAUDE_CONFIG_DIR", .0.display())]
    NoTranscripts(std::path::PathBuf),
    #[error(transparent)]
    Rule(#[from] scry_checks::rules::UnknownRule),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
    #[error(transparent)]
    Store(scry_store::Error),
    #[error("cannot open {}: its disk has no room left. Free a little, and try again", .0.display())]
    NoRoom(std::path::PathBuf),
    #[error("cannot use traces.db: {0}")]
    Database(rusqlite::Error),
    #[error(
        "traces.db is corrupt. Try again: what can be read is then copied to a new file, and this one is set aside"
    )]
    Corrupt,
    #[error(transparent)]
    Capture(#[from] crate::BadCapture),
    #[error("cannot write the capture: {0}")]
    Output(std::io::Error),
    #[error(
        "what the rules hide has changed since it was counted, so nothing was erased. Look at the count again"
    )]
    HiddenChanged,
    #[error("the query was cancelled")]
    Cancelled,
    #[error("cannot read how far a connection was indexed: {0}")]
    Checkpoint(serde_json::Error),
    #[error("cannot watch for new traffic: {0}")]
    Watch(notify::Error),
    #[error(transparent)]
    Journal(#[from] scry_relay::journal::ReadError),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => Self::Cancelled,
            _ if damage::explains(corruption::FILE_NAME, &cause) => Self::Corrupt,
            _ => Self::Database(cause),
        }
    }
}

impl From<scry_store::Error> for Error {
    fn from(error: scry_store::Error) -> Self {
        // Even reading needs a file beside the database, and SQLite calls a failure to grow it an I/O error.
        let is_no_room = |cause: &rusqlite::Error| {
            cause
                .sqlite_error()
                .is_some_and(|it| it.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE)
        };
        match error {
            scry_store::Error::Open { path, cause } if is_no_room(&cause) => Self::NoRoom(path),
            error if error.is_corrupt() => {
                damage::suspect(corruption::FILE_NAME);
                Self::Corrupt
            }
            error => Self::Store(error),
        }
    }
}

impl Error {
    /// Whether it is about one journal, transcript or row, so that the work can go on with the others.
    pub fn concerns_one_item(&self) -> bool {
        match self {
            Self::Journal(_) | Self::Checkpoint(_) | Self::NotFound { .. } => true,
            Self::Database(cause) => damage::is_bad_value(cause),
            _ => false,
        }
    }
}
