//! Entries that wrapping may or may not break. Only the user can tell, so they have to name them.

use serde_json::Value;

use super::{Entry, Kind};
use crate::RemoteServer;

/// These ask for a password on the terminal, and the relay starts a server in a session without one.
const PROMPTING: [&str; 10] =
    ["ssh", "autossh", "mosh", "plink", "sudo", "sudo-rs", "doas", "su", "pkexec", "run0"];

/// Programs whose arguments name another program to run.
#[rustfmt::skip]
const LAUNCHERS: [&str; 28] = [
    "sh", "bash", "dash", "zsh", "fish", "ksh", "cmd", "powershell", "pwsh", "wsl", "env", "nice", "nohup", "stdbuf",
    "time", "timeout", "direnv", "mise", "op", "doppler", "aws-vault", "gcloud", "gh", "az", "fly", "tailscale", "tsh",
    "vagrant",
];

/// Their issuers register no client by themselves, or only those that they have reviewed.
const CHOOSY_HOSTS: [&str; 3] = ["api.githubcopilot.com", "mcp.slack.com", "mcp.vercel.com"];

impl Entry {
    pub fn caution(&self) -> Option<String> {
        let is_elsewhere = |key: &str| self.value[key].as_str().is_some_and(|place| place != "local");
        if self.value["sandboxEnabled"] == true {
            return Some("It runs in a sandbox, where the relay may not be allowed to record".into());
        }
        if self.value["remote"] == true
            || is_elsewhere("experimental_environment")
            || is_elsewhere("environment_id")
        {
            return Some("It may start on a remote host, where the relay does not exist".into());
        }
        if self.value["dev"].get("debug").is_some_and(Value::is_object) {
            return Some("VS Code cannot attach its debugger through the relay".into());
        }
        match &self.kind {
            Kind::Stdio(launch) if !launch.is_wrapped() => prompting(&launch.words()).map(|program| {
                format!("It starts through `{program}`, which has no terminal to prompt on behind the relay")
            }),
            Kind::Remote(remote) => sign_in(&remote.server, self.dialect.keeps_client_secret),
            _ => None,
        }
    }
}

fn sign_in(server: &RemoteServer, keeps_client_secret: bool) -> Option<String> {
    if server.has_authorization() {
        return None;
    }
    match (&server.oauth.client_id, &server.oauth.client_secret) {
        (Some(_), None) if keeps_client_secret => Some(
            "If its OAuth client has a secret, that is in the client's keychain, and the bridge cannot sign in".into(),
        ),
        (None, _) if CHOOSY_HOSTS.contains(&server.host().as_str()) => {
            Some("Its host signs in only clients that it knows, which the bridge may not be".into())
        }
        _ => None,
    }
}

fn prompting(words: &[String]) -> Option<String> {
    let program = program_name(words.first()?);
    let ends_word = |c: char| c.is_whitespace() || ";&|()`'\"".contains(c);
    let rest: Vec<_> = words[1..].iter().flat_map(|word| word.split(ends_word)).collect();
    let mut started = vec![program.clone()];
    if LAUNCHERS.contains(&program.as_str()) {
        started.extend(rest.iter().map(|word| program_name(word)));
    }
    if matches!(program.as_str(), "docker" | "podman") && rest.iter().any(|word| word.contains("ssh://")) {
        started.push("ssh".into());
    }
    // `sudo -n` is no such promise: it relies on a password that was typed on the same terminal.
    let never_asks = rest.iter().any(|word| word.to_lowercase().ends_with("batchmode=yes"));
    started.into_iter().find(|name| PROMPTING.contains(&name.as_str()) && !(never_asks && name == "ssh"))
}

fn program_name(word: &str) -> String {
    word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase().trim_end_matches(".exe").into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_program_that_may_prompt_is_found_behind_shells_but_not_in_a_servers_own_arguments() {
        let cases: [(&[&str], Option<&str>); 9] = [
            (&["/usr/bin/ssh", "box", "server"], Some("ssh")),
            (&[r"C:\Windows\SSH.EXE", "box"], Some("ssh")),
            (&["sudo", "-n", "server"], Some("sudo")),
            (&["env", "A=1", "doas", "server"], Some("doas")),
            (&["bash", "-lc", "cd /srv&&exec sudo server"], Some("sudo")),
            (&["docker", "--host=ssh://box", "run", "-i", "server"], Some("ssh")),
            (&["ssh", "-o", "BatchMode=yes", "box", "sudo", "server"], None),
            (&["npx", "ssh-mcp", "--mode", "ssh"], None),
            (&["sh", "-c", "server --keys ~/.ssh"], None),
        ];
        for (words, expected) in cases {
            let words = Vec::from_iter(words.iter().map(|word| (*word).to_owned()));
            assert_eq!(super::prompting(&words).as_deref(), expected, "{words:?}");
        }
    }
}
