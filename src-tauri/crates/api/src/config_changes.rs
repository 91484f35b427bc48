//! Noticing servers that are new in a config, or that have lost their relay.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

pub use scry_configs::ConfigChange;
use scry_configs::{ConfigChangeKind, Review};
use scry_home::{
    DataDir,
    watch::{Pace, Subscription, Watcher},
};

use crate::{
    Result,
    notices::{Notice, NoticeKind},
};

const SETTLE: Duration = Duration::from_millis(300);
const LONGEST_REST: Duration = Duration::from_secs(30);

/// The latest review, so that asking for it reads no file.
pub struct ConfigChanges {
    data: DataDir,
    /// It counts as a known project.
    opened: Option<PathBuf>,
    latest: Mutex<Option<Review>>,
    shown: Mutex<Option<(PathBuf, Subscription)>>,
}

/// What differs from the review before.
pub struct Updated {
    pub entries: bool,
    pub notices: bool,
}

impl ConfigChanges {
    pub fn new(data: &DataDir, opened: Option<PathBuf>) -> Self {
        Self { data: data.clone(), opened, latest: Mutex::default(), shown: Mutex::default() }
    }

    /// Those that concern `project`, or all of them.
    pub fn list(&self, project: Option<&Path>) -> Vec<ConfigChange> {
        let is_here =
            |change: &&ConfigChange| change.project.as_deref().zip(project).is_none_or(|(own, it)| own == it);
        self.latest().iter().flat_map(|review| &review.changes).filter(is_here).cloned().collect()
    }

    pub fn notices(&self, project: Option<&Path>) -> Vec<Notice> {
        let notice = |ConfigChange { kind, file, server, .. }| {
            let (kind, message) = match kind {
                ConfigChangeKind::New => {
                    (NoticeKind::NewServer, format!("It was added to {file}, and is not recorded"))
                }
                ConfigChangeKind::Overwritten => (
                    NoticeKind::OverwrittenEntry,
                    format!("Its entry in {file} no longer runs the relay, so it is no longer recorded"),
                ),
            };
            Notice::standing(kind, Some(server), message)
        };
        self.list(project).into_iter().map(notice).collect()
    }

    /// Reads the configs again. The changes in `dismissed` count as seen from now on.
    pub fn review(&self, dismissed: &[ConfigChange]) -> Result<Updated> {
        let review = scry_configs::review_configs(&self.data, self.opened.as_deref(), dismissed)?;
        let before = self.latest().replace(review.clone());
        let entries = before.as_ref().is_some_and(|before| before.fingerprint != review.fingerprint);
        Ok(Updated { entries, notices: before.unwrap_or_default().changes != review.changes })
    }

    /// Reviews now, and whenever a config changes.
    pub fn follow(&self, on_review: impl Fn(Updated)) -> ! {
        let (data, opened) = (self.data.clone(), self.opened.clone());
        let mut watcher =
            Watcher::new(Pace::Delay(SETTLE), move || scry_configs::watch_targets(&data, opened.as_deref()));
        loop {
            let started = Instant::now();
            // A data directory that cannot be used has its own notice.
            self.review(&[])
                .map_or_else(|error| tracing::warn!("cannot review the configs: {error}"), &on_review);
            // Claude Code saves a large file all the time, so the rest grows with the cost of reading it.
            std::thread::sleep((4 * started.elapsed()).min(LONGEST_REST));
            watcher.wait(None);
        }
    }

    /// Watches the configs of the project on screen, in place of the one before.
    ///
    /// Reviews leave out a project that was only recorded, and a look at it does not make it a known one.
    pub fn watch_shown(&self, project: Option<&Path>, on_change: impl Fn() + Send + 'static) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if shown.as_ref().map(|(folder, _)| folder.as_path()) == project {
            return;
        }
        *shown = project.filter(|folder| folder.is_dir()).map(|folder| {
            let (data, watched) = (self.data.clone(), folder.to_owned());
            let targets = move || scry_configs::project_watch_targets(&data, &watched);
            (folder.to_owned(), Watcher::new(Pace::Delay(SETTLE), targets).spawn(move |_| on_change()))
        });
    }

    fn latest(&self) -> MutexGuard<'_, Option<Review>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::mpsc};

    use super::*;

    #[test]
    fn a_new_config_is_noticed_in_a_project_that_is_only_on_screen() {
        let (folder, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let changes = ConfigChanges::new(&DataDir::at(folder.path()), None);
        let (sender, changed) = mpsc::channel();
        changes.watch_shown(Some(project.path()), move || _ = sender.send(()));
        fs::write(project.path().join(".mcp.json"), "{}").unwrap();
        changed.recv_timeout(Duration::from_secs(60)).unwrap();
    }
}
