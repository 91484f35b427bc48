//! Hearing of changes to `library.db`, whichever process made them, without polling.
//!
//! A writer rewrites a small file after its commit. Watching the database itself would not do: its WAL is
//! written before the commit can be read, and macOS reports nothing of a file that stays open.

use std::{io::Write, path::PathBuf, time::Duration};

use scry_home::{
    DataDir, files,
    watch::{Pace, Subscription, Target, Watcher},
};

/// The least time between two reports, so that a burst of commits is heard once or twice.
const SPACING: Duration = Duration::from_millis(25);

/// A part of `library.db` that can be watched by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Items,
    Games,
}

impl Topic {
    fn file(self, data: &DataDir) -> PathBuf {
        data.root().join(if self == Self::Items { "items.changed" } else { "games.changed" })
    }

    /// Wakes the watchers, this process's too. Call it after the commit, which a failure here does not undo.
    pub fn announce(self, data: &DataDir) {
        let file = files::private_options().write(true).create(true).truncate(false).open(self.file(data));
        if let Err(cause) = file.and_then(|mut file| file.write_all(b"\n")) {
            tracing::error!(%cause, "cannot announce a change to library.db");
        }
    }

    /// Calls `on_change`, on a thread of its own, at least once after each announcement.
    pub fn watch(self, data: &DataDir, mut on_change: impl FnMut() + Send + 'static) -> Subscription {
        let file = self.file(data);
        Watcher::new(Pace::Throttle(SPACING), move || vec![Target::file(&file)]).spawn(move |_| on_change())
    }
}
