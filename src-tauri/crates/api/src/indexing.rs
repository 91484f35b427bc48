//! Indexing: on request, for a relay, and for as long as the window is open.

use std::{convert::Infallible, path::PathBuf, time::Duration};

use scry_home::{
    DataDir, Settings, files,
    watch::{Changed, Pace, Target, Watcher},
};
use scry_ingest::{
    index,
    transcripts::{self, Followed, Transcripts},
};
pub use scry_ingest::{index::Indexed, transcripts::ImportProgress};

use crate::{
    Context, Result,
    context::{connect, open_writer},
};

/// The least time between two runs, so that a flood is indexed in batches rather than call by call.
const SPACING: Duration = Duration::from_millis(25);
/// A full disk or a locked database clears up without any change to a journal.
const RETRY: Duration = Duration::from_secs(3);

/// What [`follow`] tells of.
pub enum Event {
    /// The redaction rules have changed, so nothing that has been read may stay on screen.
    RulesChanged,
    /// Another process may have indexed first, so this comes even if nothing was added here.
    Batch(ImportProgress),
    /// Nothing more can be done for now, with the reason if that is a failure.
    Idle(Option<String>),
}

/// Indexes all that has been recorded.
pub fn run(context: &mut Context) -> Result<Indexed> {
    Ok(context.writer_mut()?.index()?)
}

/// However many relays ask, one of these runs and at most one waits, and that one sees all they wrote.
pub fn run_for_relay(data: &DataDir) -> Result<()> {
    let (next, running) = (data.lock_file("index-waiting"), data.lock_file("index-background"));
    let waiting = files::open_lock(&next).map_err(scry_home::Error::io("lock", next))?;
    if waiting.try_lock().is_ok() {
        let _running = files::lock(&running).map_err(scry_home::Error::io("lock", running))?;
        drop(waiting);
        // The user may have cleared the data meanwhile, and opening the store would bring the directory back.
        if data.journal().is_dir() {
            // Indexing masks what it must, and retention runs even if there is no room for that.
            index::run(&mut connect(data)?, &Transcripts::Recent, |_| {})?;
        }
    }
    Ok(())
}

/// Tells an app that is open of a change to the store that no journal shows, such as an import or a deletion.
pub(crate) fn signal_change(data: &DataDir) {
    // The app also reads the store again whenever it gets the focus.
    files::write_private(&signal(data), b"")
        .unwrap_or_else(|cause| tracing::debug!("cannot signal: {cause}"));
}

fn signal(data: &DataDir) -> PathBuf {
    data.lock_file("changed")
}

/// Indexes whenever a journal or a transcript changes.
pub fn follow(data: &DataDir, mut on_event: impl FnMut(Event)) -> ! {
    // Wrapped servers should run this version's relay. If the copy fails, the next wrap says why.
    scry_home::stable_copy::refresh().unwrap_or_else(|error| tracing::error!("{error}"));
    loop {
        let Err(error) = follow_store(data, &mut on_event);
        on_event(Event::Idle(Some(error.to_string())));
        std::thread::sleep(RETRY);
    }
}

fn follow_store(data: &DataDir, on_event: &mut impl FnMut(Event)) -> Result<Infallible> {
    let read_rules = || Settings::load(data).ok().map(|settings| settings.redaction);
    let mut rules = read_rules();
    let (mut writer, mut changes) = (open_writer(data)?, Changes::watch(data));
    let mut changed = Transcripts::All;
    loop {
        if changed == Transcripts::All && std::mem::replace(&mut rules, read_rules()) != rules {
            on_event(Event::RulesChanged);
        }
        let failure = index::run(&mut writer, &changed, |progress| on_event(Event::Batch(progress))).err();
        on_event(Event::Idle(failure.as_ref().map(ToString::to_string)));
        changed = changes.wait(failure.as_ref().map(|_| RETRY));
        if failure.is_some() {
            changed = Transcripts::All;
        }
    }
}

/// Waits for something to index, without polling.
pub(crate) struct Changes {
    watcher: Watcher,
    data: DataDir,
}

impl Changes {
    pub fn watch(data: &DataDir) -> Self {
        let own = data.clone();
        let plan = move || {
            // The user may clear the data at any time.
            own.create().unwrap_or_else(|error| tracing::warn!("{error}"));
            let dirs = transcripts::followed(&Settings::load(&own).unwrap_or_default());
            let ours = [
                Target::folder(own.journal()).and_closes(),
                Target::file(own.settings()),
                Target::file(signal(&own)),
                Target::file(scry_rules::file::path(&own)),
            ];
            ours.into_iter().chain(dirs.into_iter().map(Followed::target)).collect()
        };
        Self { watcher: Watcher::new(Pace::Throttle(SPACING), plan), data: data.clone() }
    }

    /// Returns once anything has changed since it last returned, or after `limit`.
    pub fn wait(&mut self, limit: Option<Duration>) -> Transcripts {
        match self.watcher.wait(limit) {
            Some(Changed::Paths(paths)) if !paths.contains(&self.data.settings()) => Transcripts::At(paths),
            _ => Transcripts::All,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, fs};

    use super::*;

    /// Only ends a test that hangs.
    const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

    #[test]
    fn what_is_written_in_a_new_folder_after_its_report_is_reported_too() {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        let data = DataDir::at(root.join("data"));
        let (projects, prepared) = (root.join("projects"), root.join("prepared"));
        fs::create_dir(&projects).unwrap();
        transcripts::follow(&data, transcripts::CLIENTS[0], &projects).unwrap();
        let mut changes = Changes::watch(&data);
        // So many folders at once keep the watcher busy for a while after it has reported the first.
        let sessions: Vec<_> = (0..1000).map(|number| format!("session-{number}")).collect();
        for session in &sessions {
            fs::create_dir_all(prepared.join(session)).unwrap();
        }

        let shop = projects.join("shop");
        fs::rename(prepared, &shop).unwrap();
        assert_eq!(changes.wait(PATIENCE), Transcripts::At([shop.clone()].into()));
        let mut unreported: BTreeSet<_> =
            sessions.iter().map(|name| shop.join(name).join("a.jsonl")).collect();
        let last = projects.join("last.jsonl");
        for file in unreported.iter().chain([&last]) {
            fs::write(file, "").unwrap();
        }

        let mut ended = false;
        while !ended {
            let Transcripts::At(paths) = changes.wait(PATIENCE) else { panic!("events were lost") };
            ended = paths.contains(&last);
            unreported.retain(|file| !paths.contains(file));
        }
        assert_eq!(unreported.len(), 0);
    }
}
