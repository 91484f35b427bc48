//! The variables that a server starts with, beyond this process's own.

use std::{collections::BTreeMap, env, ffi::OsStr, sync::OnceLock};

use scry_home::appimage;

/// It may hold secrets, so it can be neither printed nor serialised.
#[derive(Clone, Default)]
pub struct Environment {
    /// Passed on to the server.
    added: BTreeMap<String, String>,
    /// Only for the entry's placeholders.
    answers: BTreeMap<String, String>,
}

impl Environment {
    /// This process's variables, which is right for a command run in a terminal.
    pub fn inherited() -> Self {
        Self::default()
    }

    /// Adds the `PATH` and the variables of the user's login shell, which an app started from the desktop lacks.
    ///
    /// The first call runs that shell, and may block for a few seconds.
    pub fn of_login_shell() -> Self {
        static SHELL: OnceLock<BTreeMap<String, String>> = OnceLock::new();
        let read = || {
            let variables = login_shell::variables();
            tracing::info!(
                count = variables.as_ref().map(BTreeMap::len),
                "asked the login shell for its variables"
            );
            variables.unwrap_or_default()
        };
        let mut added = SHELL.get_or_init(read).clone();
        let path =
            added.get("PATH").and_then(|path| merge_paths(&appimage::variable("PATH")?, path.as_ref()));
        added.retain(|name, _| appimage::variable(name).is_none());
        added.extend(path.map(|path| ("PATH".to_owned(), path)));
        Self { added, ..Self::default() }
    }

    /// Adds the values that the user gave for names that could not be resolved.
    pub fn with_answers(mut self, answers: impl IntoIterator<Item = (String, String)>) -> Self {
        self.answers.extend(answers);
        self
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let known = self.answers.get(name).or_else(|| self.added.get(name)).cloned();
        known.or_else(|| appimage::variable(name)?.into_string().ok())
    }

    pub(crate) fn added(&self) -> BTreeMap<String, String> {
        self.added.clone()
    }
}

/// The shell's order wins, after any folder that only this process has, such as an activated virtualenv.
fn merge_paths(own: &OsStr, shell: &OsStr) -> Option<String> {
    let shell: Vec<_> = env::split_paths(shell).collect();
    let own = env::split_paths(own).filter(|dir| !shell.contains(dir));
    env::join_paths(own.chain(shell.iter().cloned())).ok()?.into_string().ok()
}

#[cfg(unix)]
mod login_shell {
    use std::{
        collections::BTreeMap,
        env,
        io::{BufRead, BufReader, Read},
        os::unix::process::CommandExt,
        process::{Command, Stdio},
        sync::mpsc,
        thread,
        time::Duration,
    };

    const LIMIT: Duration = Duration::from_secs(5);
    const MAX_OUTPUT: u64 = 4 << 20;
    /// Sets the variables apart from whatever the user's start-up files print.
    const MARK: &str = "scry-environment";
    /// These describe the shell that was asked, not the user.
    const OF_THE_SHELL: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

    pub fn variables() -> Option<BTreeMap<String, String>> {
        let mut command = Command::new(env::var_os("SHELL").unwrap_or_else(|| "/bin/sh".into()));
        // Interactive as well, because nvm and its like are set up in `.zshrc` and `.bashrc`.
        let script = format!(r"printf '\000{MARK}\000'; /usr/bin/env -0; printf '{MARK}\000'");
        command.args(["-l", "-i", "-c", &script]).current_dir(scry_home::user_home().ok()?);
        scry_home::appimage::leave(&mut command)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // SAFETY: setsid is async-signal-safe. Without it the shell would take over the app's terminal.
        unsafe { command.pre_exec(|| Ok(_ = libc::setsid())) };
        let mut shell = command.spawn().ok()?;
        let output = BufReader::new(shell.stdout.take()?.take(MAX_OUTPUT));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(read(output)));
        let variables = receiver.recv_timeout(LIMIT).ok();
        if let Err(error) = shell.kill().and_then(|()| shell.wait()) {
            tracing::warn!(%error, "cannot end the login shell");
        }
        variables
    }

    fn read(output: impl BufRead) -> BTreeMap<String, String> {
        let records = output.split(0).map_while(Result::ok).filter_map(|bytes| String::from_utf8(bytes).ok());
        let listed = records.skip_while(|record| record != MARK).skip(1).take_while(|record| record != MARK);
        let pairs = listed.filter_map(|record| record.split_once('=').map(|(k, v)| (k.to_owned(), v.into())));
        pairs.filter(|(name, _)| !OF_THE_SHELL.contains(&name.as_str())).collect()
    }
}

/// Windows gives every program the user's variables.
#[cfg(not(unix))]
mod login_shell {
    pub fn variables() -> Option<std::collections::BTreeMap<String, String>> {
        None
    }
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn the_shell_orders_the_path_after_what_only_this_process_has() {
        let merged = super::merge_paths("/usr/bin:/venv/bin".as_ref(), "/nvm/bin:/usr/bin".as_ref());
        assert_eq!(merged.unwrap(), "/venv/bin:/nvm/bin:/usr/bin");
    }
}
