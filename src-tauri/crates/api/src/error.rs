use scry_filter::{BadFilter, Span};
use scry_game::{SaveError, narrators::PlayError};
use scry_insight::playbook::ToolsError;
use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done: a sentence for people, and a code for programs.
#[derive(Debug, Serialize, specta::Type, thiserror::Error)]
#[error("{message}")]
#[serde(rename = "Problem")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// The term at fault in a bad filter, in UTF-16 units.
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename = "ProblemCode", rename_all = "snake_case")]
pub enum ErrorCode {
    BadFilter,
    BadPattern,
    NotFound,
    /// What was asked for is not allowed, and the message says why.
    Refused,
    Cancelled,
    /// The data directory, the settings or the database cannot be used.
    Storage,
    /// A client's config cannot be edited as asked.
    Config,
    /// A server cannot be started, or has stopped answering.
    Server,
    /// The model is not set up, or its endpoint failed.
    Model,
    Internal,
}

impl Error {
    pub fn new(code: ErrorCode, error: impl ToString) -> Self {
        Self { code, message: error.to_string(), span: None }
    }

    pub fn refused(why: impl ToString) -> Self {
        Self::new(ErrorCode::Refused, why)
    }

    pub fn internal(cause: impl ToString) -> Self {
        Self::new(ErrorCode::Internal, cause)
    }

    /// Only Scry's own faults, since the others can repeat what a server, a config or a model said.
    pub fn log(&self) {
        if matches!(self.code, ErrorCode::Storage | ErrorCode::Internal) {
            tracing::error!("{}", self.message);
        }
    }
}

impl From<BadFilter> for Error {
    fn from(bad: BadFilter) -> Self {
        Self { span: Some(bad.span.to_utf16(&bad.filter)), ..Self::new(ErrorCode::BadFilter, &bad.problem) }
    }
}

/// Gives the errors of each crate their codes.
macro_rules! codes {
    ($($kind:ty => |$error:pat_param| $code:expr,)*) => {
        $(impl From<$kind> for Error {
            fn from(error: $kind) -> Self {
                use ErrorCode::*;
                let $error = &error;
                Self::new($code, error)
            }
        })*
    };
}

codes! {
    scry_configs::Error => |_| Config,
    scry_db::Error => |error| of_db(error).unwrap_or(Storage),
    scry_db::capture::BadCapture => |_| Refused,
    scry_game::SaveError => |error| if matches!(error, SaveError::Unknown(_)) { NotFound } else { Storage },
    scry_game::narrators::PlayError => |error| match error {
        PlayError::Saves(SaveError::Unknown(_)) => NotFound,
        PlayError::Saves(_) => Storage,
        _ => Server,
    },
    scry_game::story::StoryError => |_| Storage,
    scry_home::Error => |_| Storage,
    scry_host::Error => |_| Server,
    scry_ingest::Error => |error| match error {
        scry_ingest::Error::Db(error) => of_db(error).unwrap_or(Storage),
        scry_ingest::Error::NoTranscripts(..) => NotFound,
        _ => Storage,
    },
    scry_library::Error => |error| match error {
        scry_library::Error::NotFound { .. } => NotFound,
        error if error.is_storage() => Storage,
        _ => Refused,
    },
    scry_library::block::BlockError => |_| Refused,
    scry_mock::Error => |_| Refused,
    scry_model::Error => |_| Model,
    scry_redact::BadPattern => |_| BadPattern,
    scry_rules::file::Error => |error| match error {
        scry_rules::file::Error::NoSuchRule(_) => NotFound,
        scry_rules::file::Error::Home(_) => Storage,
        _ => Refused,
    },
    scry_share::Error => |error| match error {
        scry_share::Error::Output(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Cancelled,
        scry_share::Error::BadInput(_) => Refused,
        _ => Storage,
    },
    ToolsError => |error| if let ToolsError::Db(error) = error { of_db(error).unwrap_or(Storage) } else { Refused },
}

fn of_db(error: &scry_db::Error) -> Option<ErrorCode> {
    match error {
        scry_db::Error::BadFilter(_) => Some(ErrorCode::BadFilter),
        scry_db::Error::Cancelled => Some(ErrorCode::Cancelled),
        scry_db::Error::NotFound { .. } => Some(ErrorCode::NotFound),
        _ => None,
    }
}
