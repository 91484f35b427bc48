//! What a relay does when it is told to read the rules or to restart its server.

use std::{
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        mpsc::{self, Sender},
    },
};

use scry_home::{DataDir, watch::Subscription};
use scry_rules::Action;

use crate::{
    control::{Connection, Restart, RestartOutcome},
    keep_alive::watch::watch,
    supervisor::Change,
    traffic::Shared,
};

pub struct Requests {
    pub data: DataDir,
    pub server: String,
    pub agent: Option<String>,
    pub traffic: Shared,
    pub changes: Sender<Change>,
    /// Locked throughout a reload, so that older rules never replace newer ones.
    pub watched: Mutex<(Vec<PathBuf>, Option<Subscription>)>,
}

impl Connection for Requests {
    fn reload_rules(&self) {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        let (rules, problems) =
            scry_rules::file::for_connection(&self.data, &self.server, self.agent.as_deref());
        self.traffic.with(|traffic| traffic.set_rules(&rules, problems));
        let paths = rules.into_iter().flat_map(|rule| match rule.action {
            Action::KeepAlive { watch } => watch,
            _ => Vec::new(),
        });
        let paths: Vec<_> = paths.collect();
        if paths != watched.0 {
            let changes = self.changes.clone();
            let tell = move |saves| drop(changes.send(Change::Saved(saves)));
            *watched = (paths.clone(), (!paths.is_empty()).then(|| watch(paths, self.data.root(), tell)));
        }
    }

    fn restart(&self) -> Restart {
        let (sender, answer) = mpsc::channel();
        let _ = self.changes.send(Change::RestartAsked(sender));
        answer.recv().unwrap_or_else(|_| Restart {
            connection: String::new(),
            outcome: RestartOutcome::Failed { cause: "its client has closed the connection".into() },
        })
    }
}
