//! Opening the sign-in page.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use scry_home::Os;
use scry_redact::Credentials;
use url::Url;

/// False if nothing could. A browser that was not running yet keeps this waiting.
pub(super) async fn open(page: &Url, secrets: &Credentials) -> bool {
    let chosen = env::var("BROWSER").ok().filter(|browser| !browser.trim().is_empty());
    let commands = match &chosen {
        Some(list) => env::split_paths(list).filter_map(|entry| command_of(&entry, page.as_str())).collect(),
        None => open::commands(page.as_str()),
    };
    for mut command in commands {
        scry_home::appimage::leave(&mut command)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        for (name, value) in env::vars_os() {
            if secrets.mask(value.as_encoded_bytes()) != value.as_encoded_bytes() {
                command.env_remove(name);
            }
        }
        // The user's browser must outlive a signal to the client's group.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let spawned = command.spawn().inspect_err(|error| tracing::debug!(%error, "a browser did not start"));
        let Ok(mut child) = spawned else { continue };
        let (ended, status) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || ended.send(child.wait()));
        if status.await.is_ok_and(|status| has_opened(Os::CURRENT, status.is_ok_and(|it| it.success()))) {
            return true;
        }
    }
    false
}

/// Explorer's status says nothing.
fn has_opened(os: Os, succeeded: bool) -> bool {
    succeeded || os == Os::Windows
}

/// An entry of `BROWSER` is a program, or a command line in which `%s` may stand for the address.
fn command_of(entry: &Path, page: &str) -> Option<Command> {
    let line = entry.to_str()?;
    let words: Vec<_> = if entry.is_file() { vec![line] } else { line.split_whitespace().collect() };
    let mut command = Command::new(words.first()?);
    command.args(words[1..].iter().map(|word| word.replace("%s", page)));
    command.args(Some(page).filter(|_| !line.contains("%s")));
    Some(command)
}
