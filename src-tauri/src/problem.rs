use scry_traces::filter::Span;
use serde::Serialize;

/// An error as the window receives it.
#[derive(Debug, Serialize, specta::Type)]
pub struct Problem {
    pub code: ProblemCode,
    pub message: String,
    /// The term at fault in a bad filter, in UTF-16 units.
    pub span: Option<Span>,
}

#[derive(Debug, Clone, Copy, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ProblemCode {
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

impl Problem {
    fn new(code: ProblemCode, error: impl ToString) -> Self {
        Self { code, message: error.to_string(), span: None }
    }

    pub fn refused(why: impl ToString) -> Self {
        Self::new(ProblemCode::Refused, why)
    }

    /// Only Scry's own faults, since the others can repeat what a server, a config or a model said.
    pub fn log(&self) {
        if matches!(self.code, ProblemCode::Storage | ProblemCode::Internal) {
            scry_home::log::record(&self.message);
        }
    }
}

impl From<scry_traces::Error> for Problem {
    fn from(error: scry_traces::Error) -> Self {
        use scry_traces::Error;
        match &error {
            Error::Filter(bad) => Self {
                span: Some(bad.span.to_utf16(&bad.filter)),
                ..Self::new(ProblemCode::BadFilter, &bad.problem)
            },
            Error::Cancelled => Self::new(ProblemCode::Cancelled, error),
            Error::NotFound { .. } | Error::NoTranscripts(_) => Self::new(ProblemCode::NotFound, error),
            _ => Self::new(ProblemCode::Storage, error),
        }
    }
}

impl From<scry_wire::BadPattern> for Problem {
    fn from(error: scry_wire::BadPattern) -> Self {
        Self::new(ProblemCode::BadPattern, error)
    }
}

impl From<scry_playbook::Error> for Problem {
    fn from(error: scry_playbook::Error) -> Self {
        let code = match &error {
            scry_playbook::Error::NotFound { .. } => ProblemCode::NotFound,
            error if error.is_storage() => ProblemCode::Storage,
            _ => ProblemCode::Refused,
        };
        Self::new(code, error)
    }
}

impl From<scry_playbook::tools::ToolsError> for Problem {
    fn from(error: scry_playbook::tools::ToolsError) -> Self {
        match error {
            scry_playbook::tools::ToolsError::Traces(error) => error.into(),
            error => Self::refused(error),
        }
    }
}

impl From<scry_playbook::block::BlockError> for Problem {
    fn from(error: scry_playbook::block::BlockError) -> Self {
        Self::refused(error)
    }
}

impl From<scry_home::Error> for Problem {
    fn from(error: scry_home::Error) -> Self {
        Self::new(ProblemCode::Storage, error)
    }
}

impl From<scry_game::narrators::PlayError> for Problem {
    fn from(error: scry_game::narrators::PlayError) -> Self {
        use scry_game::{SaveError, narrators::PlayError};
        let code = match &error {
            PlayError::Saves(SaveError::Unknown(_)) => ProblemCode::NotFound,
            PlayError::Saves(_) | PlayError::Shelf(_) => ProblemCode::Storage,
            _ => ProblemCode::Server,
        };
        Self::new(code, error)
    }
}

impl From<scry_configs::Error> for Problem {
    fn from(error: scry_configs::Error) -> Self {
        Self::new(ProblemCode::Config, error)
    }
}

impl From<scry_host::Error> for Problem {
    fn from(error: scry_host::Error) -> Self {
        Self::new(ProblemCode::Server, error)
    }
}

impl From<scry_model::Error> for Problem {
    fn from(error: scry_model::Error) -> Self {
        Self::new(ProblemCode::Model, error)
    }
}

impl From<scry_share::Error> for Problem {
    fn from(error: scry_share::Error) -> Self {
        Self::new(ProblemCode::Storage, error)
    }
}

impl From<tauri::Error> for Problem {
    fn from(error: tauri::Error) -> Self {
        Self::new(ProblemCode::Internal, error)
    }
}
