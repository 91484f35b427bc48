//! Telling a server's other connections that a write was this process's. Each would else restart for the others'.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use scry_home::Digest;

const KEPT_FILES: usize = 200;
/// A claim also stands for the writes to that file that led up to it.
const COVERS: Duration = Duration::from_secs(1);

/// A file with the latest writes of whichever connection wrote last, by the digests of their paths.
pub struct Claims {
    file: PathBuf,
    own: Vec<(String, SystemTime)>,
}

impl Claims {
    pub fn new(file: PathBuf) -> Self {
        Self { file, own: Vec::new() }
    }

    pub fn make(&mut self, writes: &[(PathBuf, SystemTime)]) {
        for (path, at) in writes {
            let name = name(path);
            self.own.retain(|(other, _)| *other != name);
            self.own.insert(0, (name, *at));
            self.own.truncate(KEPT_FILES);
        }
        let draft = self.file.with_extension(std::process::id().to_string());
        let written = fs::write(&draft, serde_json::to_vec(&self.own).unwrap_or_default());
        if let Err(cause) = written.and_then(|()| fs::rename(&draft, &self.file)) {
            tracing::debug!("cannot claim a write: {cause}");
        }
    }

    pub fn cover(&self, writes: &[(PathBuf, SystemTime)]) -> bool {
        let claims: Vec<(String, SystemTime)> =
            serde_json::from_slice(&fs::read(&self.file).unwrap_or_default()).unwrap_or_default();
        writes.iter().all(|(path, at)| {
            let name = name(path);
            let follows =
                |claimed: &SystemTime| claimed.duration_since(*at).is_ok_and(|since| since < COVERS);
            claims.iter().any(|(other, claimed)| *other == name && follows(claimed))
        })
    }
}

fn name(path: &Path) -> String {
    Digest::of(path.as_os_str().as_encoded_bytes())
}
