use std::path::PathBuf;

use scry_home::FileError;

use crate::Syntax;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} does not exist. Choose a folder that has a .mcp.json, or name a config file", path.display())]
    NotFound { path: PathBuf },
    #[error("{} is not an ordinary file of at most {max_mib} MiB, so it is no MCP config", path.display())]
    NotAFile { path: PathBuf, max_mib: u64 },
    #[error("{}:{}:{}: {}. The file was left alone; correct it and try again",
        path.display(), syntax.line, syntax.column, syntax.problem)]
    Broken { path: PathBuf, syntax: Syntax },
    #[error("{} has no \"{key}\" object, which is where Scry looks for servers. Choose a file that has one",
        path.display())]
    NoServers { path: PathBuf, key: String },
    #[error("Scry does not edit {}. {reason}", path.display())]
    NotEditable { path: PathBuf, reason: &'static str },
    #[error("{} is laid out in a way that Scry cannot edit safely, and was left alone. Edit it by hand", path.display())]
    UnusualLayout { path: PathBuf },
    #[error("{} already has another server called `{name}`. Rename or remove that one first", path.display())]
    NameTaken { path: PathBuf, name: String },
    #[error("{}", FileError::ChangedMeanwhile { path: path.clone() })]
    ChangedMeanwhile { path: PathBuf },
    #[error("only a project's .mcp.json can be wrapped privately, and {} is none. Edit the file itself \
        (--shared)", path.display())]
    PrivateNeedsProject { path: PathBuf },
    #[error("git tracks {}, so it was left alone", path.display())]
    Tracked { path: PathBuf },
    #[error("cannot use Claude Code's local scope: {0}. Or edit the shared file itself (--shared)")]
    LocalScope(Box<Error>),
    #[error("{} is not valid Unicode, so a config cannot name it. Choose another folder", path.display())]
    NotUnicode { path: PathBuf },
    #[error(transparent)]
    File(FileError),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::NotFound { path } => Self::NotFound { path },
            FileError::NotAFile { path, max_mib } => Self::NotAFile { path, max_mib },
            FileError::NotText { path, cause } => {
                let start = Syntax::at("", 0, "this line is not UTF-8 text; save the file as UTF-8");
                Self::Broken { path, syntax: Syntax { line: cause.line as u32, ..start } }
            }
            FileError::ChangedMeanwhile { path } => Self::ChangedMeanwhile { path },
            error => Self::File(error),
        }
    }
}

impl Error {
    /// Whether the file simply has no servers, which is a fault only if somebody named it.
    pub fn means_no_servers(&self) -> bool {
        match self {
            Self::Broken { syntax, .. } => syntax.is_empty,
            _ => matches!(self, Self::NotFound { .. } | Self::NoServers { .. }),
        }
    }

    pub(crate) fn broken(path: impl Into<PathBuf>) -> impl FnOnce(Syntax) -> Self {
        move |syntax| Self::Broken { path: path.into(), syntax }
    }
}

/// An [`Error`] as JSON and the window show it.
#[derive(Debug, Clone, serde::Serialize, specta::Type)]
pub struct ConfigProblem {
    pub code: ConfigProblemCode,
    pub message: String,
    pub syntax: Option<Syntax>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ConfigProblemCode {
    NotFound,
    Broken,
    NoServers,
    ReadOnly,
    Changed,
    NoLocalScope,
    Other,
}

impl From<&Error> for ConfigProblem {
    fn from(error: &Error) -> Self {
        use ConfigProblemCode as Code;
        let code = match error {
            Error::NotFound { .. } => Code::NotFound,
            Error::Broken { .. } => Code::Broken,
            Error::NoServers { .. } => Code::NoServers,
            Error::File(FileError::ReadOnly { .. }) => Code::ReadOnly,
            Error::ChangedMeanwhile { .. } => Code::Changed,
            Error::PrivateNeedsProject { .. } | Error::LocalScope(_) => Code::NoLocalScope,
            _ => Code::Other,
        };
        let syntax = if let Error::Broken { syntax, .. } = error { Some(syntax.clone()) } else { None };
        Self { code, message: error.to_string(), syntax }
    }
}
