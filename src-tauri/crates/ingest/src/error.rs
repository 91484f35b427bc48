#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Db(#[from] scry_db::Error),
    #[error("there is no folder {}. Name {}'s own folder, which is {}", .1.display(), .0.name, .0.usual_dir())]
    NoTranscripts(&'static scry_transcripts::Client, std::path::PathBuf),
    #[error(transparent)]
    Capture(#[from] scry_db::capture::BadCapture),
    #[error(
        "what the rules hide has changed since it was counted, so nothing was erased. Look at the count again"
    )]
    HiddenChanged,
    #[error("cannot read how far a connection was indexed: {0}")]
    Checkpoint(serde_json::Error),
    #[error(transparent)]
    Journal(#[from] scry_journal::ReadError),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Db(cause.into())
    }
}

impl From<scry_home::Error> for Error {
    fn from(cause: scry_home::Error) -> Self {
        Self::Db(cause.into())
    }
}

impl From<scry_store::Error> for Error {
    fn from(cause: scry_store::Error) -> Self {
        Self::Db(cause.into())
    }
}

impl Error {
    /// Whether it is about one journal, transcript or row, so that the work can go on with the others.
    pub fn concerns_one_item(&self) -> bool {
        match self {
            Self::Db(error) => error.concerns_one_item(),
            error => matches!(error, Self::Journal(_) | Self::Checkpoint(_)),
        }
    }
}
