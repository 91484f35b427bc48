//! A server's process, described in full but not started.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    path::PathBuf,
    process::{Command, Stdio},
};

use scry_home::{DataDir, TextFile};
use scry_redact::{Fingerprints, MASK, Redactor};
use scry_remote::Remote;
use scry_wire::handshake::CLIENT_NAME;

use crate::{Environment, Error, ServerSpec, env_file, remote, variables};

/// `scry relay` with a command or a URL. It holds secrets, so it can be neither printed nor serialised.
#[derive(Clone, PartialEq)]
pub struct Launch {
    /// The name that the run is recorded under.
    pub server: String,
    /// Where it is recorded, and whose redaction rules apply.
    pub data: DataDir,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// On top of this process's variables.
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// With its variables filled in.
    pub remote: Option<Remote>,
    /// Whose sign-in it uses. `None` for a bare URL.
    pub entry: Option<String>,
}

const UNRECORDED: &str = "--unrecorded";

impl Launch {
    /// The same with nothing recorded, so that no secret that is sent to it reaches the disk.
    pub fn unrecorded(mut self) -> Self {
        if self.is_recorded() {
            self.args.insert(1, UNRECORDED.into());
        }
        self
    }

    pub fn is_recorded(&self) -> bool {
        self.args.get(1).is_none_or(|word| word != UNRECORDED)
    }

    /// The server's own command. A remote server has none.
    pub fn command(&self) -> Vec<String> {
        let words = self.args.iter().skip_while(|word| *word != "--").skip(1);
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// For `Redactor::knowing`, wherever the server's words are shown without passing through the store.
    pub fn secrets(&self) -> Fingerprints {
        Fingerprints::of_environment(self.env.clone())
    }

    /// For an error that quotes the server, which is reported whether or not the rules can be read.
    pub(crate) fn redactor(&self) -> Redactor {
        let rules = scry_home::redactor(&self.data)
            .inspect_err(|error| tracing::warn!(%error, "hiding all that a server says"));
        rules.unwrap_or_else(|_| Redactor::hiding_everything()).knowing(&self.secrets())
    }
}

/// Turns a [`Launch`] into a command with all three streams piped.
pub trait Launcher: Send + Sync {
    fn command(&self, launch: &Launch) -> Command;
}

/// The command line's launcher.
pub struct Direct;

impl Launcher for Direct {
    fn command(&self, launch: &Launch) -> Command {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).envs(&launch.env).current_dir(&launch.cwd);
        scry_home::appimage::leave(&mut command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl ServerSpec {
    /// Fails with [`Error::Unresolved`], naming every variable that has no value.
    pub fn launch(&self, data: &DataDir, environment: &Environment) -> Result<Launch, Error> {
        let base = self.project.clone().map_or_else(scry_home::user_home, Ok)?;
        let project = base.display().to_string();
        let place = |name: &str| match name {
            "CLAUDE_PROJECT_DIR" | "workspaceFolder" | "workspaceRoot" | "workspacePath" => {
                Some(project.clone())
            }
            "workspaceFolderBasename" => Some(base.file_name()?.display().to_string()),
            "userHome" => Some(scry_home::user_home().ok()?.display().to_string()),
            "pathSeparator" | "/" => Some(std::path::MAIN_SEPARATOR.into()),
            "HOME" => environment.get(name),
            _ => None,
        };
        let lookup = |name: &str| place(name).or_else(|| environment.get(name));
        let mut missing = Vec::new();
        let mut expand = |text: &String| match self.has_placeholders {
            true => variables::expand(text, &lookup, &mut missing),
            false => text.clone(),
        };
        let path = |text: &String| if self.expands_home { variables::from_home(text) } else { text.clone() };
        let command: Vec<_> = self.command.iter().map(|word| expand(&path(word))).collect();
        let remote = self.remote.as_ref().map(|remote| remote::expanded(remote, &mut expand));
        let own: Vec<_> = self.env.iter().map(|(name, value)| (name.clone(), expand(value))).collect();
        let env_file = self.env_file.as_ref().map(|file| base.join(expand(&path(file))));
        let cwd = self.cwd.as_ref().map_or_else(|| base.clone(), |cwd| base.join(expand(&path(cwd))));
        if !missing.is_empty() {
            return Err(Error::Unresolved { server: self.name.clone(), names: missing });
        }
        remote.iter().try_for_each(Remote::check)?;
        if !cwd.is_dir() {
            return Err(Error::NoDirectory { path: cwd });
        }

        let mut env = environment.added();
        if let Some(file) = env_file {
            let file =
                TextFile::read(&file).map_err(|cause| Error::EnvFile { server: self.name.clone(), cause })?;
            env.extend(env_file::parse(&file.text));
        }
        env.extend(own);
        env.insert("SCRY_AGENT".into(), CLIENT_NAME.into());
        env.insert("CLAUDE_PROJECT_DIR".into(), project.clone());
        // Run from an agent's shell, Scry's calls are still no part of that agent's session.
        for session in
            scry_journal::SESSION_VARIABLES.into_iter().filter(|name| environment.get(name).is_some())
        {
            env.insert(session.into(), String::new());
        }
        // The bridge takes the same name from a bare URL, and then uses no entry's sign-in.
        let is_bare = !self.has_placeholders && remote.as_ref().is_some_and(|it| it.name() == self.name);
        let entry = Some(self.name.clone()).filter(|_| !is_bare);
        let mut args = vec!["relay".into()];
        args.extend(entry.iter().map(|name| OsString::from(format!("--name={name}"))));
        args.extend(["--data-dir".into(), data.root().into()]);
        // A variable's value may be a secret of no known shape, which the indexer would not find.
        let masked = |name: &str| place(name).or_else(|| environment.get(name).map(|_| MASK.into()));
        if self.has_placeholders {
            let words = self.command.iter().skip(usize::from(remote.is_none()));
            let recorded = words.map(|word| variables::expand(word, &masked, &mut missing));
            args.extend(recorded.map(|word| OsString::from(format!("--record-arg={word}"))));
        }
        let server = match &remote {
            Some(remote) => remote::flags(remote, &mut env),
            None => ["--".to_owned()].into_iter().chain(command).collect(),
        };
        args.extend(server.into_iter().map(OsString::from));
        Ok(Launch {
            server: self.name.clone(),
            data: data.clone(),
            program: scry_program()?,
            args,
            env,
            cwd,
            remote,
            entry,
        })
    }
}

/// The `scry` that is running, or the one installed beside the window.
pub fn scry_program() -> Result<PathBuf, Error> {
    let running = env::current_exe().map_err(Error::io("find the running program"))?;
    let path = running.with_file_name(format!("scry{}", env::consts::EXE_SUFFIX));
    if path.is_file() { Ok(path) } else { Err(scry_home::Error::NoScry { path }.into()) }
}
