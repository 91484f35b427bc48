use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no config defines a server called `{name}`. {}", choices(known))]
    UnknownServer { name: String, known: Vec<String> },
    #[error(transparent)]
    Remote(#[from] scry_remote::BadRemote),
    #[error("`{name}` in {} cannot be started. {reason}", file.display())]
    InvalidEntry { name: String, file: PathBuf, reason: String },
    #[error("there is no command to start. Give the program that runs the server, and its arguments")]
    NoCommand,
    #[error("`{server}` needs a value for {}. Set it in the environment and try again", names.join(", "))]
    Unresolved { server: String, names: Vec<String> },
    #[error("the working directory {} does not exist. Create it or choose another", path.display())]
    NoDirectory { path: PathBuf },
    #[error("`{server}` needs the variables of its envFile: {cause}")]
    EnvFile { server: String, cause: scry_home::FileError },
    #[error("the command has a quote that is never closed")]
    OpenQuote,
    #[error("line {line} of the variables is not NAME=value")]
    BadVariable { line: usize },
    #[error("the command of `{server}` has changed since it was shown. Look at it, then start it again")]
    CommandChanged { server: String },
    #[error("`{server}` did not start: {reason}")]
    Opening { server: String, reason: String, never_ran: bool },
    #[error("`{server}` is not running. Start it first")]
    NotRunning { server: String },
    #[error("`{server}` is still busy with the call before. Wait for it, or cancel it")]
    Busy { server: String },
    #[error("`{method}` failed: {reason}")]
    Listing { method: &'static str, reason: String },
    #[error("{what} must be a JSON object: {}", json_fault(cause))]
    BadJson { what: &'static str, cause: serde_json::Error },
    #[error("the number at `{path}` in {what} has more digits than Scry can send unchanged")]
    InexactNumber { what: &'static str, path: String },
    #[error("call {id} cannot be replayed: {reason}")]
    NotReplayable { id: i64, reason: &'static str },
    #[error("call {id} had a secret at `{}`, and only its mask is stored", paths.join("`, `"))]
    Masked { id: i64, paths: Vec<String> },
    #[error("`{pattern}` is not a valid regular expression: {cause}")]
    BadPattern { pattern: String, cause: regex::Error },
    #[error("`{tool}` is not marked read-only, so calling it may change something")]
    NotReadOnly { tool: String },
    #[error("cannot watch the server's files: {0}")]
    Watch(String),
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

/// serde would quote a value of the wrong type, and that may be a secret.
fn json_fault(cause: &serde_json::Error) -> String {
    if cause.is_data() { "it has another shape".into() } else { cause.to_string() }
}

fn choices(known: &[String]) -> String {
    if known.is_empty() {
        "Run this in the project's folder, or give the server's command or URL".into()
    } else {
        format!("There are: {}", known.join(", "))
    }
}
