use std::path::{Path, PathBuf};

use crate::{Error, files};

/// The one directory that holds everything Scry records. Its path is always absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataDir(PathBuf);

impl DataDir {
    /// `--data-dir`, else `SCRY_DATA_DIR`, else the platform's. Nothing is created.
    pub fn locate(flag: Option<PathBuf>) -> Result<Self, Error> {
        let variable = || std::env::var_os("SCRY_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let platform = || dirs::data_local_dir().map(|dir| dir.join("scry"));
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
