//! The words that start a server, with and without the relay in front.

use std::path::Path;

use crate::programs;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

impl Launch {
    /// If this is `scry relay … -- COMMAND`, the index of `COMMAND` in `args`.
    pub fn relayed_at(&self) -> Option<usize> {
        // Either separator: the entry may come from a teammate on another system.
        let program = self.command.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
        let separator = self.args.iter().position(|word| word == "--")?;
        let subcommand = match self.args.first()?.as_str() {
            "--data-dir" => 2,
            word if word.starts_with("--data-dir=") => 1,
            _ => 0,
        };
        let is_relay =
            matches!(program.as_str(), "scry" | "scry.exe") && self.args.get(subcommand)? == "relay";
        (is_relay && separator + 1 < self.args.len()).then_some(separator + 1)
    }

    pub fn is_wrapped(&self) -> bool {
        self.relayed_at().is_some()
    }

    /// The server's own command and arguments.
    pub fn server_words(&self) -> Vec<String> {
        match self.relayed_at() {
            Some(at) => {
                Self { command: self.args[at].clone(), args: self.args[at + 1..].into() }.server_words()
            }
            None => [std::slice::from_ref(&self.command), &self.args].concat(),
        }
    }

    /// The relay's data directory, and the index of the word that holds it.
    pub fn data_dir(&self) -> Option<(usize, &str)> {
        let options = &self.args[..self.relayed_at()? - 1];
        options.iter().enumerate().find_map(|(at, word)| match word.strip_prefix("--data-dir")? {
            "" => Some((at + 1, options.get(at + 1)?.as_str())),
            rest => Some((at, rest.strip_prefix('=')?)),
        })
    }
}

/// This user's relay, as an entry names it.
#[derive(Debug, Clone)]
pub struct Relay {
    pub program: String,
    pub data_dir: String,
}

impl Relay {
    /// The arguments that go before the server's own words.
    pub fn words(&self, name: &str) -> Vec<String> {
        let mut words = vec!["relay".to_owned()];
        if name.starts_with('-') {
            words.push(format!("--name={name}"));
        } else {
            words.extend(["--name".into(), name.into()]);
        }
        words.extend(["--data-dir".into(), self.data_dir.clone(), "--".into()]);
        words
    }

    /// Whether a wrapped entry works for this user as it stands.
    pub fn accepts(&self, launch: &Launch) -> bool {
        let data_dir = launch.data_dir().map(|(_, dir)| dir);
        let is_ours = |dir: &str| Path::new(dir) == Path::new(&self.data_dir);
        if launch.command == self.program {
            return data_dir.is_some_and(is_ours);
        }
        // A team may write the entry by hand so that it works for all of them.
        let is_bare = !launch.command.contains(['/', '\\']);
        let for_everyone = launch.command.contains("${") || (is_bare && programs::find("scry").is_some());
        for_everyone && data_dir.is_none_or(|dir| is_ours(dir) || dir.contains("${"))
    }
}
