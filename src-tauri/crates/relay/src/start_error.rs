//! Why a server did not start, in words that say what to fix.

use std::{
    env,
    ffi::OsStr,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use scry_wire::StartCause;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot start {}: not found on PATH ({searched})", program.display())]
    NotOnPath { program: PathBuf, searched: String },
    #[error("cannot start {}: not found", .0.display())]
    NoFile(PathBuf),
    #[error("cannot start {}: the interpreter or loader that it names was not found", .0.display())]
    NoInterpreter(PathBuf),
    #[error("cannot start {}: not executable ({cause})", program.display())]
    NotExecutable { program: PathBuf, cause: io::Error },
    #[error("cannot start {}: {cause}", program.display())]
    Other { program: PathBuf, cause: io::Error },
}

impl StartError {
    pub fn diagnose(program: &OsStr, cause: io::Error) -> Self {
        let program = Path::new(program);
        let path = env::var_os("PATH");
        let is_bare = !program.to_string_lossy().contains(std::path::is_separator);
        let found = if is_bare {
            path.iter().flat_map(env::split_paths).map(|dir| dir.join(program)).find(|file| file.is_file())
        } else {
            program.exists().then(|| program.to_owned())
        };
        match (cause.kind(), found) {
            (ErrorKind::NotFound, Some(file)) => Self::NoInterpreter(file),
            (ErrorKind::PermissionDenied, Some(program)) => Self::NotExecutable { program, cause },
            // A folder on PATH that cannot be searched turns "not found" into "permission denied".
            (ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied, None)
                if is_bare =>
            {
                let searched = path.map_or("PATH is not set".into(), |path| path.to_string_lossy().into());
                Self::NotOnPath { program: program.into(), searched }
            }
            (ErrorKind::NotFound | ErrorKind::NotADirectory, None) => {
                Self::NoFile(std::path::absolute(program).unwrap_or_else(|_| program.into()))
            }
            _ => Self::other(program.as_os_str(), cause),
        }
    }

    pub fn other(program: &OsStr, cause: io::Error) -> Self {
        Self::Other { program: program.into(), cause }
    }

    pub fn cause(&self) -> StartCause {
        match self {
            Self::NotOnPath { .. } | Self::NoFile(_) => StartCause::NotFound,
            Self::NoInterpreter(_) => StartCause::NoInterpreter,
            Self::NotExecutable { .. } | Self::Other { .. } => StartCause::NotExecutable,
        }
    }

    /// As a shell would exit.
    pub fn exit_code(&self) -> i32 {
        if self.cause() == StartCause::NotExecutable { 126 } else { 127 }
    }
}
