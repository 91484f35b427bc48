use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no config defines a server called `{name}`. {}", choices(known))]
    UnknownServer { name: String, known: Vec<String> },
    #[error("`{name}` is a remote server, and Scry can only start stdio servers so far")]
    Remote { name: String },
    #[error("`{name}` in {} cannot be started. {reason}", file.display())]
    InvalidEntry { name: String, file: PathBuf, reason: String },
    #[error("there is no command to start. Give the program that runs the server, and its arguments")]
    NoCommand,
    #[error("`{server}` needs a value for {}. Set it in the environment and try again", names.join(", "))]
    Unresolved { server: String, names: Vec<String> },
    #[error("the working directory {} does not exist. Create it or choose another", path.display())]
    NoDirectory { path: PathBuf },
    #[error("cannot {action}: {cause}")]
    Io { action: &'static str, cause: io::Error },
    #[error(transparent)]
    Config(#[from] scry_configs::Error),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, cause }
    }
}

fn choices(known: &[String]) -> String {
    if known.is_empty() {
        "Run this in the project's folder, or give the server's command".into()
    } else {
        format!("There are: {}", known.join(", "))
    }
}
