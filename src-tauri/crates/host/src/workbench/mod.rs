//! The servers that a person has started by hand, and what each is doing.

mod bench;
mod catalog;
mod watch;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::{sync::Notify, task::JoinSet};

pub use bench::{Bench, BenchView, LogLine, Replayed};
pub use catalog::{NewServer, ServerListing, list_servers};

/// However much a server prints, the window hears of it at most this often.
const REST: Duration = Duration::from_millis(50);

/// A name means one server only within a project.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
pub struct ServerKey {
    pub name: String,
    pub project: Option<PathBuf>,
}

/// A server's replays have a process of their own, so that they disturb nothing that is done by hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
pub struct BenchKey {
    pub name: String,
    pub project: Option<PathBuf>,
    #[serde(default)]
    pub replays: bool,
}

impl ServerKey {
    pub fn for_replays(self) -> BenchKey {
        BenchKey { name: self.name, project: self.project, replays: true }
    }
}

#[derive(Default)]
pub struct Workbench {
    benches: Mutex<HashMap<BenchKey, Arc<Bench>>>,
    changed: Arc<Notify>,
}

impl Workbench {
    /// The one that is used by hand.
    pub fn bench(&self, key: &ServerKey) -> Arc<Bench> {
        self.bench_at(&BenchKey { name: key.name.clone(), project: key.project.clone(), replays: false })
    }

    pub fn bench_at(&self, key: &BenchKey) -> Arc<Bench> {
        let new = || Arc::new(Bench::new(key.clone(), self.changed.clone()));
        lock(&self.benches).entry(key.clone()).or_insert_with(new).clone()
    }

    pub fn views(&self) -> Vec<BenchView> {
        lock(&self.benches).values().map(|bench| bench.view()).collect()
    }

    /// Waits until a view has changed since the last wait.
    pub async fn changed(&self) {
        tokio::time::sleep(REST).await;
        self.changed.notified().await;
    }

    pub async fn stop_all(&self) {
        let benches: Vec<_> = lock(&self.benches).values().cloned().collect();
        let stopping: JoinSet<_> =
            benches.into_iter().map(|bench| async move { bench.stop().await }).collect();
        stopping.join_all().await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
