//! The words that start a server, with and without the relay in front.

use std::path::{Path, PathBuf};

use crate::system::programs;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

/// Far more relays than anybody stacks by mistake. Unwrapping reads the entry once for each.
pub const MAX_RELAYS: usize = 16;

const COPY_OF: &str = "--copy-of";
/// With the value `local`.
const SCOPE: &str = "--scope";

/// Whose a wrapped entry in Claude Code's local scope is. Unwrapping keeps the user's own, and deletes a copy.
///
/// It stands among the relay's options, where no client's saving and no clearing of the data loses it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    User,
    /// Scry made it as a private copy from this file.
    CopyOf(PathBuf),
    /// As in every other scope. In this one it may be a copy by the first release.
    Unstated,
}

impl Owner {
    pub fn options(&self) -> Vec<String> {
        match self {
            Self::User => option(SCOPE, "local"),
            Self::CopyOf(file) => option(COPY_OF, &file.to_string_lossy()),
            Self::Unstated => Vec::new(),
        }
    }
}

/// Whether this is `scry SUBCOMMAND …`.
fn runs(command: &str, args: &[String], subcommand: &str) -> bool {
    // Either separator: the entry may come from a teammate on another system.
    let program = command.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let at = match args.first().map(String::as_str) {
        Some("--data-dir") => 2,
        Some(word) if word.starts_with("--data-dir=") => 1,
        _ => 0,
    };
    matches!(program.as_str(), "scry" | "scry.exe") && args.get(at).is_some_and(|word| word == subcommand)
}

fn relayed_at(command: &str, args: &[String]) -> Option<usize> {
    let separator = args.iter().position(|word| word == "--")?;
    (runs(command, args, "relay") && separator + 1 < args.len()).then_some(separator + 1)
}

impl Launch {
    /// If this is `scry relay … -- COMMAND`, the index of `COMMAND` in `args`.
    pub fn relayed_at(&self) -> Option<usize> {
        relayed_at(&self.command, &self.args)
    }

    /// The command and its arguments, then those behind each relay in turn.
    pub fn layers(&self) -> impl Iterator<Item = (&String, &[String])> {
        std::iter::successors(Some((&self.command, &self.args[..])), |&(command, args)| {
            args[relayed_at(command, args)?..].split_first()
        })
    }

    pub fn words(&self) -> Vec<String> {
        [std::slice::from_ref(&self.command), &self.args].concat()
    }

    /// Whether this is `scry relay --url …`.
    pub fn is_bridge(&self) -> bool {
        let gives_url = |word: &String| matches!(word.split('=').next(), Some("--url" | "--url-env"));
        runs(&self.command, &self.args, "relay")
            && self.relayed_at().is_none()
            && self.args.iter().any(gives_url)
    }

    pub fn is_wrapped(&self) -> bool {
        self.relayed_at().is_some() || self.is_bridge()
    }

    /// Whether the server itself is `scry serve …`, run from some user's copy of `scry`.
    pub fn is_built_in(&self) -> bool {
        self.layers().last().is_some_and(|(command, args)| {
            runs(command, args, "serve") && command.replace('\\', "/").contains("/.local/lib/scry/")
        })
    }

    /// Only for a wrapped entry.
    pub fn owner(&self) -> Owner {
        // The first release had neither option, and put the data directory first in the user's own entries.
        let is_first_release = self.args.get(1).is_some_and(|word| word == "--data-dir");
        match (self.option(COPY_OF), self.option(SCOPE)) {
            (Some((_, file)), _) => Owner::CopyOf(file.into()),
            (None, scope) if scope.is_some() || is_first_release => Owner::User,
            (None, _) => Owner::Unstated,
        }
    }

    /// What runs behind the relays, if there are any.
    pub fn server(&self) -> Self {
        let (command, args) = self.layers().last().unwrap_or((&self.command, &self.args));
        Self { command: command.clone(), args: args.into() }
    }

    /// The server's own command and arguments.
    pub fn server_words(&self) -> Vec<String> {
        self.server().words()
    }

    /// Whether the server is `scry serve NAME`, by whichever `scry`.
    pub fn serves(&self, name: &str) -> bool {
        let Self { command, args } = self.server();
        runs(&command, &args, "serve") && args.iter().any(|word| word == name)
    }

    /// The relay's data directory, and the index of the word that holds it.
    pub fn data_dir(&self) -> Option<(usize, &str)> {
        self.option("--data-dir")
    }

    /// What the relay is told to call its server.
    pub fn name(&self) -> Option<&str> {
        self.option("--name").map(|(_, name)| name).filter(|name| !name.is_empty())
    }

    fn option(&self, flag: &str) -> Option<(usize, &str)> {
        let options = &self.args[..self.relayed_at().map_or(self.args.len(), |at| at - 1)];
        options.iter().enumerate().find_map(|(at, word)| match word.strip_prefix(flag)? {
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
    pub fn new(program: impl Into<String>, data_dir: impl Into<String>) -> Self {
        Self { program: program.into(), data_dir: data_dir.into() }
    }

    /// The words that every wrapped entry starts with.
    pub fn options(&self, name: &str, owner: &Owner) -> Vec<String> {
        [vec!["relay".into()], option("--name", name), option("--data-dir", &self.data_dir), owner.options()]
            .concat()
    }

    /// Whether a wrapped entry in the local scope is a private copy, by its words alone.
    pub fn made_copy(&self, launch: &Launch) -> bool {
        match launch.owner() {
            Owner::User => false,
            Owner::CopyOf(_) => true,
            Owner::Unstated => launch.command == self.program,
        }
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

/// An option with its value, which must not be taken for another option.
pub fn option(flag: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') { vec![format!("{flag}={value}")] } else { vec![flag.into(), value.into()] }
}
