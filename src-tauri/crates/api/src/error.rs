use scry_filter::{BadFilter, Span};
use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done: a sentence for people, and a code for programs.
#[derive(Debug, Serialize, specta::Type)]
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

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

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

impl From<scry_db::Error> for Error {
    fn from(error: scry_db::Error) -> Self {
        let code = match error {
            scry_db::Error::Cancelled => ErrorCode::Cancelled,
            scry_db::Error::NotFound { .. } => ErrorCode::NotFound,
            _ => ErrorCode::Storage,
        };
        Self::new(code, error)
    }
}

impl From<scry_ingest::Error> for Error {
    fn from(error: scry_ingest::Error) -> Self {
        match error {
            scry_ingest::Error::Db(error) => error.into(),
            scry_ingest::Error::NoTranscripts(_) => Self::new(ErrorCode::NotFound, error),
            _ => Self::new(ErrorCode::Storage, error),
        }
    }
}

impl From<scry_traces::Error> for Error {
    fn from(error: scry_traces::Error) -> Self {
        match error {
            scry_traces::Error::Filter(bad) => bad.into(),
            scry_traces::Error::Db(error) => error.into(),
            scry_traces::Error::Ingest(error) => error.into(),
            _ => Self::new(ErrorCode::Storage, error),
        }
    }
}

impl From<scry_redact::BadPattern> for Error {
    fn from(error: scry_redact::BadPattern) -> Self {
        Self::new(ErrorCode::BadPattern, error)
    }
}

impl From<scry_library::Error> for Error {
    fn from(error: scry_library::Error) -> Self {
        let code = match &error {
            scry_library::Error::NotFound { .. } => ErrorCode::NotFound,
            error if error.is_storage() => ErrorCode::Storage,
            _ => ErrorCode::Refused,
        };
        Self::new(code, error)
    }
}

impl From<scry_insight::playbook::ToolsError> for Error {
    fn from(error: scry_insight::playbook::ToolsError) -> Self {
        match error {
            scry_insight::playbook::ToolsError::Db(error) => error.into(),
            error => Self::refused(error),
        }
    }
}

impl From<scry_library::block::BlockError> for Error {
    fn from(error: scry_library::block::BlockError) -> Self {
        Self::refused(error)
    }
}

impl From<scry_home::Error> for Error {
    fn from(error: scry_home::Error) -> Self {
        Self::new(ErrorCode::Storage, error)
    }
}

impl From<scry_game::SaveError> for Error {
    fn from(error: scry_game::SaveError) -> Self {
        let is_unknown = matches!(error, scry_game::SaveError::Unknown(_));
        Self::new(if is_unknown { ErrorCode::NotFound } else { ErrorCode::Storage }, error)
    }
}

impl From<scry_game::story::StoryError> for Error {
    fn from(error: scry_game::story::StoryError) -> Self {
        Self::new(ErrorCode::Storage, error)
    }
}

impl From<scry_game::narrators::PlayError> for Error {
    fn from(error: scry_game::narrators::PlayError) -> Self {
        match error {
            scry_game::narrators::PlayError::Saves(error) => error.into(),
            _ => Self::new(ErrorCode::Server, error),
        }
    }
}

impl From<scry_configs::Error> for Error {
    fn from(error: scry_configs::Error) -> Self {
        Self::new(ErrorCode::Config, error)
    }
}

impl From<scry_host::Error> for Error {
    fn from(error: scry_host::Error) -> Self {
        Self::new(ErrorCode::Server, error)
    }
}

impl From<scry_model::Error> for Error {
    fn from(error: scry_model::Error) -> Self {
        Self::new(ErrorCode::Model, error)
    }
}

impl From<scry_share::Error> for Error {
    fn from(error: scry_share::Error) -> Self {
        match &error {
            scry_share::Error::Output(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
                Self::new(ErrorCode::Cancelled, error)
            }
            _ => Self::new(ErrorCode::Storage, error),
        }
    }
}
