//! Getting calls out of Scry.
//!
//! An [`Export`] streams a selection as a capture, CSV, HAR, OTLP or a bug report, to a file or an [`Endpoint`]. The
//! [`collector`] module sends each new call's span as it comes, and is off until it is given an address.

mod capture;
pub mod collector;
mod csv;
mod export;
mod har;
mod otlp;
mod report;

pub use export::{Export, ExportFormat, Exported};
pub use otlp::{Endpoint, Header};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Db(#[from] scry_db::Error),
    #[error(transparent)]
    Ingest(#[from] scry_ingest::Error),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
    #[error(transparent)]
    Vault(#[from] scry_vault::Error),
    #[error("cannot write the export: {0}")]
    Output(std::io::Error),
    #[error("{0}")]
    BadInput(String),
    #[error(
        "`collector` in settings.json is not valid: {0}. Run `scry collector on URL` or `scry collector off`"
    )]
    BadSettings(serde_json::Error),
    #[error("{message}")]
    Send {
        message: String,
        /// The status of the collector's answer, if it gave one.
        status: Option<u16>,
        /// The pause that it asked for, in seconds.
        retry_after: Option<u32>,
    },
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Db(cause.into())
    }
}

/// Nothing may be exported while a rule cannot be read, since what it should hide is unknown.
fn require_valid_rules(db: &scry_db::Db) -> Result<(), Error> {
    Ok(scry_home::redactor(db.data()).map(drop)?)
}

/// At most `limit` bytes of `text`, with an ellipsis if it was longer.
fn clipped(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)])
    }
}

/// An enum's word in JSON.
fn word(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
