//! Keys and tokens: in the OS keyring, or else an owner-only file.
//!
//! A [`Vault`] belongs to one data directory. Its calls block, and the keyring may ask the user first.

mod deadline;
mod parts;

use std::{
    collections::BTreeMap,
    fs, io,
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use deadline::Deadline;
use scry_home::{DataDir, Os, files};

const SERVICE: &str = "scry";

/// Time to type a password, and less than clients give a server to start.
const KEYRING_SECONDS: u64 = 20;
static KEYRING: Deadline = Deadline::new(Duration::from_secs(KEYRING_SECONDS));
/// When the keyring last refused to be read. Whoever cancels its prompt must not get the next one at once.
static REFUSED: Mutex<Option<Instant>> = Mutex::new(None);
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Vault {
    data: DataDir,
    has_keyring: bool,
}

/// Where a secret is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Keyring,
    File,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} the system's keyring: {cause}. Unlock it and try again")]
    Keyring { action: &'static str, cause: keyring::Error },
    #[error("the system's keyring has not answered in {KEYRING_SECONDS} seconds. Unlock it and try again")]
    KeyringSilent,
    /// The parser's message is left out, as it may quote a secret.
    #[error("{} is damaged at line {line}. Delete it, then sign in or enter your keys again", path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

type Secrets = BTreeMap<String, String>;

/// A secret's name in the system's keyring.
struct Account(String);

impl Account {
    fn entry(&self, part: &str) -> keyring::Result<keyring::Entry> {
        let name = if part.is_empty() { self.0.clone() } else { format!("{} (part {part})", self.0) };
        keyring::Entry::new(SERVICE, &name)
    }
}

impl parts::Entries for Account {
    fn get(&self, part: &str) -> keyring::Result<String> {
        self.entry(part)?.get_password()
    }

    fn set(&self, part: &str, text: &str) -> keyring::Result<()> {
        self.entry(part)?.set_password(text)
    }

    fn delete(&self, part: &str) -> keyring::Result<()> {
        self.entry(part)?.delete_credential()
    }
}

impl Vault {
    pub fn new(data: &DataDir) -> Self {
        // Without this variable D-Bus guesses an address, and a sandbox would reach the real keyring.
        let has_keyring = Os::CURRENT != Os::Linux
            || std::env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some_and(|address| !address.is_empty());
        Self { data: data.clone(), has_keyring }
    }

    /// For secrets that a process needs which has no session, and no user at hand.
    pub fn without_keyring(data: &DataDir) -> Self {
        Self { data: data.clone(), has_keyring: false }
    }

    pub fn get(&self, name: &str) -> Result<Option<String>, Error> {
        Ok(self.find(name)?.map(|(secret, _)| secret))
    }

    /// The secret, and where it is.
    pub fn find(&self, name: &str) -> Result<Option<(String, Place)>, Error> {
        if let Some(secret) = self.read_file()?.remove(name) {
            return Ok(Some((secret, Place::File)));
        }
        let refused = || REFUSED.lock().unwrap_or_else(PoisonError::into_inner);
        if self.has_keyring && refused().is_some_and(|at| at.elapsed() < REST_AFTER_REFUSAL) {
            let cause = keyring::Error::NoStorageAccess("it is locked".into());
            return Err(Error::Keyring { action: "read", cause });
        }
        match self.in_keyring(name, |entry| parts::get(&entry))? {
            None | Some(Err(keyring::Error::NoEntry)) => Ok(None),
            Some(Ok(secret)) => Ok(Some((secret, Place::Keyring))),
            Some(Err(cause)) => {
                *refused() = matches!(cause, keyring::Error::NoStorageAccess(_)).then(Instant::now);
                Err(Error::Keyring { action: "read", cause })
            }
        }
    }

    /// A secret that is in the file stays there: whoever put it there may have no way to the keyring.
    pub fn set(&self, name: &str, secret: &str) -> Result<Place, Error> {
        let in_file = self.read_file()?.contains_key(name);
        let owned = secret.to_owned();
        let saved = if in_file {
            None
        } else {
            self.in_keyring(name, move |entry| parts::set(Os::CURRENT, &entry, &owned))?
        };
        match saved {
            Some(Ok(())) => return Ok(Place::Keyring),
            Some(Err(cause)) => {
                tracing::warn!("the keyring refuses a secret, which goes to the file: {cause}")
            }
            None => {}
        }
        self.change_file(|secrets| secrets.insert(name.into(), secret.into()))?;
        Ok(Place::File)
    }

    /// Whether there was such a secret.
    pub fn remove(&self, name: &str) -> Result<bool, Error> {
        let in_file = self.change_file(|secrets| secrets.remove(name))?.is_some();
        match self.in_keyring(name, |entry| parts::delete(Os::CURRENT, &entry))? {
            None | Some(Err(keyring::Error::NoEntry)) => Ok(in_file),
            Some(Ok(())) => Ok(true),
            Some(Err(cause)) => Err(Error::Keyring { action: "delete from", cause }),
        }
    }

    /// `None` where there is no keyring.
    fn in_keyring<T: Send + 'static>(
        &self,
        name: &str,
        call: impl FnOnce(Account) -> T + Send + 'static,
    ) -> Result<Option<T>, Error> {
        if !self.has_keyring {
            return Ok(None);
        }
        let (vault, name) = (self.clone(), name.to_owned());
        KEYRING.run(move || vault.entry(&name).map(call)).ok_or(Error::KeyringSilent)
    }

    fn entry(&self, name: &str) -> Option<Account> {
        let account = format!("{name} for {}", self.data.root().display());
        let entry = keyring::Entry::new(SERVICE, &account);
        entry
            .inspect_err(|cause| tracing::info!("there is no keyring: {cause}"))
            .ok()
            .map(|_| Account(account))
    }

    fn read_file(&self) -> Result<Secrets, Error> {
        let path = self.data.secrets();
        match fs::read(&path) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|cause| Error::Damaged { path, line: cause.line() })
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Secrets::new()),
            Err(cause) => Err(scry_home::Error::io("read", path)(cause).into()),
        }
    }

    fn change_file<T>(&self, change: impl FnOnce(&mut Secrets) -> T) -> Result<T, Error> {
        self.data.create()?;
        let path = self.data.secrets();
        let _lock =
            files::lock(&self.data.lock_file("secrets")).map_err(scry_home::Error::io("lock", &path))?;
        let before = self.read_file()?;
        let mut secrets = before.clone();
        let outcome = change(&mut secrets);
        if secrets != before {
            serde_json::to_vec_pretty(&secrets)
                .map_err(io::Error::from)
                .and_then(|bytes| files::write_private(&path, &bytes))
                .map_err(scry_home::Error::io("write", &path))?;
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without_keyring() -> (tempfile::TempDir, Vault) {
        let dir = tempfile::tempdir().unwrap();
        let vault = Vault { data: DataDir::at(dir.path().join("data")), has_keyring: false };
        (dir, vault)
    }

    #[test]
    fn with_no_keyring_a_secret_is_kept_in_a_file_for_the_owner_only() {
        let (_dir, vault) = without_keyring();
        assert_eq!(vault.get("a").unwrap(), None);
        assert_eq!(vault.set("a", "one").unwrap(), Place::File);
        assert_eq!(vault.get("a").unwrap().as_deref(), Some("one"));
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            assert_eq!(fs::metadata(vault.data.secrets()).unwrap().permissions().mode() & 0o777, 0o600);
        }
        assert!(vault.remove("a").unwrap());
        assert!(!vault.remove("a").unwrap());
        assert!(!fs::read_to_string(vault.data.secrets()).unwrap().contains("one"));
    }

    #[test]
    fn writers_at_the_same_time_lose_nothing() {
        let (_dir, vault) = without_keyring();
        std::thread::scope(|scope| {
            for name in ["a", "b", "c", "d", "e", "f"] {
                let vault = &vault;
                scope.spawn(move || vault.set(name, name).unwrap());
            }
        });
        assert_eq!(vault.read_file().unwrap().len(), 6);
    }

    #[test]
    fn a_damaged_file_is_named_without_its_contents_and_left_alone() {
        let (_dir, vault) = without_keyring();
        vault.data.create().unwrap();
        fs::write(vault.data.secrets(), "\n\"hunter2\"").unwrap();
        let message = vault.set("a", "one").unwrap_err().to_string();
        assert!(message.contains("damaged at line 2") && !message.contains("hunter2"), "{message}");
        assert_eq!(fs::read_to_string(vault.data.secrets()).unwrap(), "\n\"hunter2\"");
    }
}
