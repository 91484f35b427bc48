use scry_store::damage;

use crate::FILE_NAME;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no {what} with the id {id}")]
    NotFound { what: &'static str, id: i64 },
    #[error(transparent)]
    BadFilter(scry_filter::BadFilter),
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
    #[error("the query was cancelled")]
    Cancelled,
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => Self::Cancelled,
            _ if damage::explains(FILE_NAME, &cause) => Self::Corrupt,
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
                damage::suspect(FILE_NAME);
                Self::Corrupt
            }
            error => Self::Store(error),
        }
    }
}

impl Error {
    /// Whether it is about one row, so that the work can go on with the others.
    pub fn concerns_one_item(&self) -> bool {
        match self {
            Self::NotFound { .. } => true,
            Self::Database(cause) => damage::is_bad_value(cause),
            _ => false,
        }
    }
}
