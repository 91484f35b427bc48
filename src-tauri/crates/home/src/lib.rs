//! Where Scry keeps its files, and the settings among them.
//!
//! [`DataDir`] names every path inside the data directory, and [`Settings`] is `settings.json`. Every crate writes
//! with [`files`], reads with [`text`], waits with [`watch`] and reports through [`log`].

pub mod appimage;
pub mod code;
mod data_dir;
mod digest;
pub mod files;
pub mod instance;
pub mod log;
mod merge;
mod os;
pub mod program;
pub mod project;
mod settings;
pub mod stable_copy;
pub mod text;
mod text_file;
pub mod watch;

use std::{io, path::PathBuf};

pub use data_dir::DataDir;
pub use digest::Digest;
pub use merge::{merge, merge_json};
pub use os::Os;
pub use settings::{PrivateCopy, RedactionRules, Retention, Settings, Theme, redactor};
pub use text_file::{FileError, TextFile};

/// The process flag without which a console program started by the app flashes a window.
#[cfg(windows)]
pub const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot tell where your home directory is; set HOME, or pass --data-dir")]
    NoHome,
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is not valid: {cause}. Correct it, or delete it to return to the defaults", path.display())]
    BadSettings { path: PathBuf, cause: serde_json::Error },
    #[error("cannot read {}: {cause}", path.display())]
    NotText { path: PathBuf, cause: text::NotText },
    #[error("{cause}\nCorrect it in {}", path.display())]
    BadPattern { path: PathBuf, cause: scry_redact::BadPattern },
    #[error("{} is missing, and wrapped servers start through it. Install Scry again", path.display())]
    NoScry { path: PathBuf },
    #[error("the app is already open on {}, and does not answer ({cause}). Close it first", path.display())]
    WindowSilent { path: PathBuf, cause: io::Error },
}

impl Error {
    /// For `map_err`: says what was being done to which path.
    pub fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}

/// The user's home directory: `HOME`, or the profile folder on Windows.
pub fn user_home() -> Result<PathBuf, Error> {
    std::env::home_dir().filter(|home| home.is_absolute()).ok_or(Error::NoHome)
}
