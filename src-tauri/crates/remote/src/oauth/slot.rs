//! Where in the vault a sign-in is, and the lock under which it changes.
//!
//! A name has up to three parts: the URL less its query, the query, and the entry. Each is a hash, since a URL
//! may hold a key. So the name of a bare URL begins the names of all its entries.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
    time::{Duration, Instant},
};

use scry_home::{DataDir, files};
use scry_vault::{Place, Vault};
use serde_json::json;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::grant::Grant;
use crate::{Failure, failure::Cause};

const LOCK_CHECK: Duration = Duration::from_millis(50);

/// With no data directory, it holds nothing.
#[derive(Clone)]
pub(super) struct VaultSlot {
    data: Option<DataDir>,
    parts: Vec<String>,
}

impl VaultSlot {
    pub fn new(data: Option<&DataDir>, server: &Url, entry: Option<&str>) -> Self {
        let address = server[..url::Position::AfterPath].trim_end_matches('/');
        let mut parts = vec![format!("sign-in-{:032x}", xxh3_128(address.as_bytes()))];
        for (mark, text) in [('q', server.query().filter(|query| !query.is_empty())), ('e', entry)] {
            parts.extend(text.map(|text| format!("-{mark}{:016x}", xxh3_64(text.as_bytes()))));
        }
        Self { data: data.cloned(), parts }
    }

    /// Those of the same URL without the entry and without the query, nearest first.
    pub fn wider(&self) -> Vec<Self> {
        (1..self.parts.len()).rev().map(|length| self.with_parts(self.parts[..length].into())).collect()
    }

    /// Those that have this one among their wider ones. A keyring cannot be listed, but each has its lock file.
    pub fn narrower(&self) -> Vec<Self> {
        let files = self.data.iter().flat_map(|data| fs::read_dir(data.root())).flatten().flatten();
        let prefix = format!("{}-", self.name());
        let names =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".lock")?.to_owned()));
        names.filter(|name| name.starts_with(&prefix)).map(|name| self.with_parts(vec![name])).collect()
    }

    /// Most servers never ask, and reading the keyring for them might prompt the user for nothing.
    pub fn was_used(&self) -> bool {
        self.lock_file().is_some_and(|path| path.exists())
    }

    /// Calls `on_long_wait` once, after `quiet`. `None` where no lock can be had.
    pub async fn lock(&self, quiet: Duration, on_long_wait: impl FnOnce()) -> Option<File> {
        let unlocked = |error: &dyn std::fmt::Display| tracing::warn!(%error, "signing in without a lock");
        self.data.as_ref()?.create().inspect_err(|error| unlocked(error)).ok()?;
        let file = files::open_lock(&self.lock_file()?).inspect_err(|error| unlocked(error)).ok()?;
        let (since, mut on_long_wait) = (Instant::now(), Some(on_long_wait));
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            if let Some(tell) = on_long_wait.take_if(|_| since.elapsed() >= quiet) {
                tell();
            }
            tokio::time::sleep(LOCK_CHECK).await;
        }
        Some(file)
    }

    pub async fn load(&self) -> Result<Option<Grant>, Failure> {
        let text = self.with_vault(|data, name| Vault::new(data).get(name)).await?.flatten();
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// It goes into the file if a sign-in that it may become, or come from, is there: a bridge may have no keyring.
    pub async fn save(&self, grant: &Grant) -> Result<Option<Place>, Failure> {
        let text = json!(grant).to_string();
        let related: Vec<_> = self.wider().iter().chain(&self.narrower()).map(Self::name).collect();
        self.with_vault(move |data, name| {
            let file = Vault::without_keyring(data);
            let is_in_file = related.iter().any(|name| file.get(name).is_ok_and(|found| found.is_some()));
            if is_in_file { file } else { Vault::new(data) }.set(name, &text)
        })
        .await
    }

    /// A client may start the bridge with no way to the keyring. This makes `scry login` use the file then.
    pub async fn reserve(&self) {
        let reserve = |data: &DataDir, name: &str| match Vault::new(data).get(name)? {
            Some(_) => Ok(()),
            None => Vault::new(data).set(name, "{}").map(drop),
        };
        if let Err(error) = self.with_vault(reserve).await {
            tracing::warn!(%error, "cannot reserve a place for `scry login`");
        }
    }

    pub async fn clear(&self) -> Result<(), Failure> {
        self.with_vault(|data, name| Vault::new(data).remove(name)).await.map(drop)
    }

    fn name(&self) -> String {
        self.parts.concat()
    }

    fn with_parts(&self, parts: Vec<String>) -> Self {
        Self { data: self.data.clone(), parts }
    }

    fn lock_file(&self) -> Option<PathBuf> {
        self.data.as_ref().map(|data| data.lock_file(&self.name()))
    }

    async fn with_vault<T: Send + 'static>(
        &self,
        work: impl FnOnce(&DataDir, &str) -> Result<T, scry_vault::Error> + Send + 'static,
    ) -> Result<Option<T>, Failure> {
        let (data, name) = (self.data.clone(), self.name());
        let work = move || data.map(|data| work(&data, &name)).transpose();
        let failed = |cause: &dyn std::error::Error| Failure::new(Cause::Unauthorized, cause.to_string());
        tokio::task::spawn_blocking(work)
            .await
            .map_err(|cause| failed(&cause))?
            .map_err(|cause| failed(&cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_looks_last_where_version_0_1_0_kept_its_sign_in() {
        let slot = VaultSlot::new(None, &"http://127.0.0.1:33901/mcp/?team=1".parse().unwrap(), Some("work"));
        let wider: Vec<_> = slot.wider().iter().map(VaultSlot::name).collect();
        assert_eq!((wider.len(), &*wider[1]), (2, "sign-in-a9da747329039048187d22e15039d126"));
    }
}
