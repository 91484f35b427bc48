/// No variant holds a key. What an endpoint `said` has been redacted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no model is set up. Choose one in Settings, or give `scry serve agent` --endpoint and --model")]
    NoModel,
    #[error("`model` in settings.json is not valid: {0}. Correct it, or save the model again in Settings")]
    BadSection(String),
    #[error("{0}")]
    BadSetting(&'static str),
    #[error("{0} has characters that no key has. Copy the key again")]
    MalformedKey(String),
    #[error("there is no key for {origin}. Set {variable}, or save a key in Settings, under Model")]
    NoKey { origin: String, variable: String },
    #[error("{origin} needs a key ({said}). Save one in Settings, or name the variable that holds it")]
    KeyNeeded { origin: String, said: String },
    #[error("{origin} refused {key} ({said}). Check the key")]
    KeyRefused { origin: String, key: String, said: String },
    #[error("cannot reach {origin}: {cause}. Check that the model's server runs at that address")]
    Unreachable { origin: String, cause: String },
    #[error("{origin} has no such model or path ({said}). Check the name `{model}` and the endpoint")]
    NotFound { origin: String, model: String, said: String },
    #[error(
        "{origin} redirects to another address, which Scry does not follow. Use that one as the endpoint"
    )]
    Redirected { origin: String },
    #[error("{origin} is rate-limited or overloaded ({said}). Try again {when}")]
    Busy { origin: String, said: String, when: String },
    #[error("{origin} refused the request ({said})")]
    Refused { origin: String, said: String },
    #[error(
        "{origin} refused the request ({said}). It had {count} tools, which may be too many. Offer fewer: name them \
         with `--tool` for `scry serve agent`, or pick fewer servers in Ask"
    )]
    ManyTools { origin: String, said: String, count: usize },
    #[error("{origin} sent nothing for {seconds} s")]
    Silent { origin: String, seconds: u64 },
    #[error("the answer from {origin} broke off: {cause}")]
    BrokenOff { origin: String, cause: String },
    #[error("{origin} did not answer as {api} does. Check the endpoint and the kind of API")]
    Foreign { origin: String, api: &'static str },
    #[error("{cause}. These calls were made before that, and a new query may repeat them: {}", calls.join(", "))]
    AfterCalls { cause: Box<Error>, calls: Vec<String> },
    #[error("the prompt is empty")]
    EmptyPrompt,
    #[error("no server has a tool `{name}`. There are: {}", known.join(", "))]
    UnknownTool { name: String, known: Vec<String> },
    #[error("`{server}` did not start: {reason}. The Servers screen shows why")]
    NotStarted { server: String, reason: String },
    #[error("cannot list the tools of `{server}`: {reason}")]
    Tools { server: String, reason: String },
    #[error("cannot set up an HTTP client: {0}")]
    Client(String),
    #[error("there is no conversation with that sessionId. Leave it out to start a new one")]
    UnknownSession,
    #[error(transparent)]
    Database(#[from] scry_library::db::Error),
    #[error(transparent)]
    Host(#[from] scry_host::Error),
    #[error(transparent)]
    Vault(#[from] scry_vault::Error),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

impl Error {
    /// The same, saying which of these calls had been sent.
    pub fn after(self, runs: &[crate::ToolRun]) -> Self {
        let calls: Vec<_> =
            runs.iter().filter(|run| run.duration_ms.is_some()).map(|run| run.call.path()).collect();
        if calls.is_empty() { self } else { Self::AfterCalls { cause: self.into(), calls } }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        scry_library::db::Error::query("the conversations in ", cause).into()
    }
}
