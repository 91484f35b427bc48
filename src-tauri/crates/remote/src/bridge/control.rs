//! Answering `scry rules` and `scry restart`, which call on threads of their own.

use std::sync::{Arc, Mutex};

use scry_home::DataDir;
use scry_journal::Header;
use scry_relay::control::{Connection, Control, Restart, RestartOutcome};
use scry_rules::{Time, file};
use tokio::runtime::Handle;

use super::upstream::Upstream;
use crate::lock;

struct Running {
    data: DataDir,
    header: Header,
    upstream: Arc<Upstream>,
    runtime: Handle,
    /// So that an older file is never applied after a newer.
    reloading: Mutex<()>,
}

/// Returns once the rules on disk hold.
pub(super) fn listen(data: &DataDir, header: Header, upstream: Arc<Upstream>, runtime: Handle) -> Control {
    let server = header.server.clone();
    let running = Running { data: data.clone(), header, upstream, runtime, reloading: Mutex::default() };
    Control::listen(data, &server, Arc::new(running))
}

impl Connection for Running {
    fn reload_rules(&self) {
        let _reloading = lock(&self.reloading);
        let (rules, problems) =
            file::for_connection(&self.data, &self.header.server, self.header.agent.as_deref());
        self.upstream.client.carry_out(|editor| {
            let mut step = editor.set_rules(&rules, Time::now());
            step.problems.extend(problems);
            step
        });
    }

    fn restart(&self) -> Restart {
        let (connection, upstream) = (self.header.connection.clone(), self.upstream.clone());
        if !upstream.client.rules.editor().keeps_alive() {
            return Restart { connection, outcome: RestartOutcome::NoKeepAlive };
        }
        let (done, restarted) = std::sync::mpsc::channel();
        self.runtime.spawn(async move { done.send(upstream.restart().await) });
        let outcome = match restarted.recv() {
            Ok(Ok(())) => RestartOutcome::Restarted { connection: connection.clone() },
            Ok(Err(failure)) => RestartOutcome::Failed { cause: failure.in_own_words() },
            Err(_) => RestartOutcome::NoAnswer,
        };
        Restart { connection, outcome }
    }
}
