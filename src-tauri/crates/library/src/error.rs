use crate::{ContentType, LibraryItem, item::timestamp, template::TemplateProblem};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{field}` {problem}")]
    Invalid { field: &'static str, problem: String },
    #[error(transparent)]
    Template(#[from] TemplateProblem),
    #[error("there is no {what} `{key:.120}`")]
    NotFound { what: &'static str, key: String },
    #[error("that {0} is in the trash. Restore it first")]
    Trashed(ContentType),
    #[error("only an item in the trash can be deleted for good")]
    NotTrashed,
    #[error("the trash has changed, and now holds {0}. Nothing was deleted")]
    TrashChanged(u32),
    #[error("several items are called `{name:.120}`. Give the id of one: {}", ids.join(", "))]
    Ambiguous { name: String, ids: Vec<String> },
    /// Another prompt has the name, or another bookmark the URL.
    #[error("the {} {} `{:.200}` already exists (id {})", .0.head.state, .0.head.kind, .0.fields.address(), .0.head.id)]
    Duplicate(Box<LibraryItem>),
    /// Carries the current version.
    #[error("the {} was changed at {}, after the version that this edit is based on. Nothing was saved", .0.head.kind, timestamp(.0.head.updated_at))]
    Stale(Box<LibraryItem>),
    #[error("{} holds an item or an edit that the library lacks, so nothing was exported. Import the folder first, or choose another", file.display())]
    WouldLose { file: std::path::PathBuf },
    #[error(transparent)]
    Link(#[from] crate::OutsideLink),
    #[error(transparent)]
    Database(#[from] crate::db::Error),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        crate::db::Error::query("", cause).into()
    }
}

impl Error {
    pub fn invalid(field: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { field, problem: problem.into() }
    }

    /// Whether the storage failed, rather than the request.
    pub fn is_storage(&self) -> bool {
        matches!(self, Self::Database(_) | Self::Home(_))
    }
}
