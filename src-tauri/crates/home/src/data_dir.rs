use std::path::{Path, PathBuf};

use crate::{Error, Os, files, user_home};

/// The one directory that holds everything Scry records. Its path is always absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataDir(PathBuf);

impl DataDir {
    /// `--data-dir`, else `SCRY_DATA_DIR`, else the platform's. Nothing is created.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self, Error> {
        let variable = || std::env::var_os("SCRY_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let platform = || default_root(Os::CURRENT, user_home().ok(), dirs::data_local_dir());
        flag.or_else(variable)
            .map(crate::appimage::typed_path)
            .or_else(platform)
            .map(Self::at)
            .ok_or(Error::NoHome)
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self(std::path::absolute(&root).unwrap_or(root))
    }

    /// Creates the directory and its journal folder, for the owner only.
    pub fn create(&self) -> Result<(), Error> {
        files::create_private_dir(&self.journal()).map_err(Error::io("create the data directory", &self.0))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub fn traces_db(&self) -> PathBuf {
        self.0.join("traces.db")
    }

    pub fn library_db(&self) -> PathBuf {
        self.0.join("library.db")
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// Keys and tokens that no keyring took.
    pub fn secrets(&self) -> PathBuf {
        self.0.join("secrets.json")
    }

    /// What lets the indexer find servers' secrets in transcripts.
    pub fn fingerprints(&self) -> PathBuf {
        self.0.join("fingerprints.json")
    }

    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    /// The servers that the user has seen in their configs, so that new ones stand out.
    pub fn seen_servers(&self) -> PathBuf {
        self.root().join("seen-servers.json")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("scry.log")
    }

    /// The size that the window last had.
    pub fn window(&self) -> PathBuf {
        self.0.join("window.json")
    }

    /// The file whose lock guards the job called `name` across processes.
    pub fn lock_file(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.lock"))
    }
}

/// `local` is the system's folder for programs' data. On Windows that is in `AppData`, where a packaged client such as
/// Claude Desktop, and the servers that it starts, get new folders redirected to a place that nobody else looks in. So
/// there it serves only where Scry's data is in it already, redirected or not.
fn default_root(os: Os, home: Option<PathBuf>, local: Option<PathBuf>) -> Option<PathBuf> {
    if os != Os::Windows {
        return Some(local?.join("scry"));
    }
    let usual = home?.join(".local").join("share").join("scry");
    let redirected = local.iter().flat_map(|local| local.join("Packages").read_dir()).flatten().flatten();
    let redirected = redirected
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join("Local"));
    let earlier = local.iter().cloned().chain(redirected).map(|folder| folder.join("scry"));
    // An installer may put the programs in a folder of that name.
    let in_use = [usual.clone()].into_iter().chain(earlier).find(|root| DataDir::at(root).journal().is_dir());
    Some(in_use.unwrap_or(usual))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_new_data_stays_out_of_appdata_and_old_data_is_found() {
        let dir = tempfile::tempdir().unwrap();
        let (home, local) = (dir.path(), dir.path().join("AppData/Local"));
        let root = |os| default_root(os, Some(home.into()), Some(local.clone())).unwrap();
        let (usual, old) = (home.join(".local/share/scry"), local.join("scry"));
        std::fs::create_dir_all(&old).unwrap();
        assert_eq!([Os::Linux, Os::Mac, Os::Windows].map(root), [old.clone(), old.clone(), usual.clone()]);
        for made in [local.join("Packages/Claude_pzs8/LocalCache/Local/scry"), old, usual] {
            DataDir::at(&made).create().unwrap();
            assert_eq!(root(Os::Windows), made);
        }
    }
}
