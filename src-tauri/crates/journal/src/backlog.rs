//! Whether the journal is over its cap, and why.

use std::{
    fs, io,
    time::{Instant, SystemTime},
};

use scry_home::DataDir;

/// No segment is opened while the journal directory, over all connections, holds more than this.
pub const MAX_JOURNAL_BYTES: u64 = 1 << 30;
/// The least that a file counts towards the cap, which so bounds the number of files too.
pub(crate) const FILE_CHARGE: u64 = 64 << 10;
/// A call waits while the directory is listed. One that stays full is listed for at most one part in so many of the time.
const PATIENCE: u32 = 1000;

pub(crate) struct Backlog {
    data: DataDir,
    full: Option<Full>,
}

struct Full {
    description: String,
    /// Of the directory. Only deleting a file makes room, which changes this.
    modified: SystemTime,
    trusted_until: Instant,
}

impl Backlog {
    pub fn of(data: &DataDir) -> Self {
        Self { data: data.clone(), full: None }
    }

    /// What the journal holds, if that is too much.
    pub fn excess(&mut self) -> io::Result<Option<String>> {
        let (dir, started) = (self.data.journal(), Instant::now());
        let modified = fs::metadata(&dir)?.modified()?;
        if !self.full.as_ref().is_some_and(|full| full.modified == modified && started < full.trusted_until) {
            let sizes: Vec<_> =
                fs::read_dir(&dir)?.filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len())).collect();
            let total =
                |least: u64| sizes.iter().fold(0, |total: u64, size| total.saturating_add(least.max(*size)));
            let trusted = started.elapsed() * PATIENCE;
            self.full = (total(FILE_CHARGE) > MAX_JOURNAL_BYTES).then(|| Full {
                description: self.describe(sizes.len(), total(0)),
                modified,
                trusted_until: started + trusted,
            });
        }
        Ok(self.full.as_ref().map(|full| full.description.clone()))
    }

    fn describe(&self, files: usize, bytes: u64) -> String {
        let amount = if bytes > MAX_JOURNAL_BYTES {
            format!("over {} MiB that is not indexed yet", MAX_JOURNAL_BYTES >> 20)
        } else {
            format!("{files} files that are not indexed yet")
        };
        match scry_home::redactor(&self.data) {
            // One line, since it goes to the client's log.
            Err(cause) => format!(
                "{amount}, because {}",
                cause.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
            ),
            Ok(_) => format!("{amount} (`scry index` says why)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_that_is_full_of_small_files_says_so_and_names_the_bad_pattern() {
        let root = tempfile::tempdir().unwrap();
        let data = DataDir::at(root.path());
        data.create().unwrap();
        fs::write(data.settings(), r#"{"redaction": {"patterns": ["acme-("]}}"#).unwrap();
        let large = data.journal().join("large");
        fs::File::create(&large).unwrap().set_len(MAX_JOURNAL_BYTES - FILE_CHARGE).unwrap();
        ["a", "b"].iter().for_each(|name| fs::write(data.journal().join(name), "{}").unwrap());
        let excess = Backlog::of(&data).excess().unwrap().unwrap();
        assert!(
            excess.starts_with("3 files") && excess.contains("`acme-(`") && !excess.contains('\n'),
            "{excess}"
        );
        fs::remove_file(large).unwrap();
        assert_eq!(Backlog::of(&data).excess().unwrap(), None);
    }
}
