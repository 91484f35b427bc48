//! Starting servers and calling them by hand.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use scry_home::DataDir;
pub use scry_host::{Bench, BenchKey, BenchView, InputFault, ItemKind, ItemPage, LogLine, Paging, validate};
use scry_host::{
    CallResult, Error as HostError, Item, ItemKey, Launcher, Reply, Request, ServerKey, SessionOptions,
    parse_object,
};
use serde::{Deserialize, Serialize};
use tokio::{sync::Notify, task::JoinSet};

use crate::{
    Error, Result,
    launch::{Servers, Values},
};

/// However much a server prints, the window is told at most this often.
const REST: Duration = Duration::from_millis(50);

pub struct Workbench {
    data: DataDir,
    servers: Servers,
    benches: Mutex<HashMap<BenchKey, Arc<Bench>>>,
    changed: Arc<Notify>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum StartResult {
    Running,
    /// It runs again, and lists the subject of the last call like this. [`Workbench::repeat`] is due.
    Repeatable {
        kind: ItemKind,
        item: Item,
    },
    /// It runs again, and no longer lists the subject of the last call.
    Unlisted {
        last: ItemKey,
    },
    /// Its view says why.
    NotRunning,
    NeedsValues {
        names: Vec<String>,
    },
}

#[derive(Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct HandCall {
    kind: ItemKind,
    /// As the server lists it.
    id: String,
    /// A tool's or prompt's name, or a URI.
    subject: String,
    /// This and `meta` are JSON text.
    arguments: String,
    meta: String,
    as_task: bool,
    timeout_seconds: u32,
    reveal: bool,
}

impl HandCall {
    fn request(&self) -> Result<Request> {
        let arguments = parse_object("the arguments", &self.arguments)?;
        let request = match self.kind {
            ItemKind::Tool => Request::call(&self.subject, arguments, self.as_task),
            ItemKind::Prompt => Request::prompt(&self.subject, arguments),
            ItemKind::Resource | ItemKind::Template => Request::read(&self.subject),
        };
        let (meta, timeout_seconds) = (parse_object("`_meta`", &self.meta)?, Some(self.timeout_seconds));
        Ok(Request { meta, timeout_seconds, ..request })
    }
}

impl Workbench {
    pub fn new(data: &DataDir, servers: &Servers) -> Self {
        Self {
            data: data.clone(),
            servers: servers.clone(),
            benches: Mutex::default(),
            changed: Arc::default(),
        }
    }

    /// To read its log, cancel its call or stop it. Only [`Self::start`] and a replay give it a server.
    pub fn bench(&self, key: BenchKey) -> Arc<Bench> {
        let new = |key: &BenchKey| Arc::new(Bench::new(key.clone(), self.changed.clone()));
        self.benches.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with_key(new).clone()
    }

    fn all(&self) -> Vec<Arc<Bench>> {
        self.benches.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn views(&self) -> Vec<BenchView> {
        self.all().iter().map(|bench| bench.view()).collect()
    }

    /// Waits until a view has changed since the last wait.
    pub async fn changed(&self) {
        tokio::time::sleep(REST).await;
        self.changed.notified().await;
    }

    /// Starts or restarts a server, but only if its command is still the one that the user was `shown`.
    pub async fn start(
        &self,
        launcher: &dyn Launcher,
        (key, shown): (ServerKey, String),
        options: SessionOptions,
        values: Option<Values>,
    ) -> Result<StartResult> {
        let (bench, command) = (self.bench(key.clone().by_hand()), shown.clone());
        let launch = match self
            .blocking(move |data, servers| servers.as_shown_with(data, (key, &shown), values))
            .await?
        {
            Ok(launch) => launch,
            Err(names) => return Ok(StartResult::NeedsValues { names }),
        };
        let runs = bench.start(launcher, (&launch, command), options).await;
        Ok(if runs { StartResult::Running } else { StartResult::NotRunning })
    }

    /// Restarts a server, and finds what to repeat. Its form may have changed, so the caller gives the arguments.
    pub async fn restart(
        &self,
        launcher: &dyn Launcher,
        (key, shown): (ServerKey, String),
        options: SessionOptions,
    ) -> Result<StartResult> {
        let bench = self.bench(key.clone().by_hand());
        let started = self.start(launcher, (key, shown), options, None).await?;
        let (StartResult::Running, Some(last)) = (&started, bench.view().last) else { return Ok(started) };
        let (items, failure) = bench.session()?.list_as_far_as_possible(last.kind).await;
        match (items.into_iter().find(|item| item.id == last.id), failure) {
            (Some(item), _) => Ok(StartResult::Repeatable { kind: last.kind, item }),
            (None, Some(failure)) => Err(failure.into()),
            (None, None) => {
                bench.set_last(None);
                Ok(StartResult::Unlisted { last })
            }
        }
    }

    pub async fn stop_all(&self) {
        JoinSet::from_iter(self.all().into_iter().map(|bench| async move { bench.stop().await }))
            .join_all()
            .await;
    }

    /// Stops and forgets a server that was added by hand.
    pub async fn remove(&self, key: ServerKey) {
        self.servers.remove(&key);
        let bench = self.bench(key.by_hand());
        bench.unwatch();
        bench.set_last(None);
        bench.stop().await;
    }

    /// Counts edits to the server's code from now on, or stops that.
    pub async fn watch(&self, key: ServerKey, on: bool) -> Result<()> {
        let bench = self.bench(key.clone().by_hand());
        if !on {
            bench.unwatch();
            return Ok(());
        }
        self.blocking(
            move |data, servers| Ok(bench.watch(&servers.launch(data, &servers.find(data, key)?)?)?),
        )
        .await
    }

    pub async fn page(&self, key: ServerKey, kind: ItemKind, at: Paging) -> Result<ItemPage> {
        Ok(self.bench(key.by_hand()).session()?.page(kind, at).await?)
    }

    /// For a call that the user has just asked for.
    pub async fn send(&self, key: ServerKey, call: HandCall) -> Result<CallResult> {
        let read = self.reader(call.reveal).await?;
        let (bench, request) = (self.bench(key.by_hand()), call.request()?);
        bench.set_last(Some(ItemKey { kind: call.kind, id: call.id }));
        let reply = bench.send(request).await?;
        self.blocking(move |_, _| Ok(read(reply))).await
    }

    /// For a call after a restart. `None` if its tool is not marked read-only, and then nothing was sent.
    pub async fn repeat(&self, key: ServerKey, call: HandCall) -> Result<Option<CallResult>> {
        let read = self.reader(call.reveal).await?;
        let reply = match self.bench(key.by_hand()).repeat(call.request()?).await {
            Err(HostError::NotReadOnly { .. }) => return Ok(None),
            reply => reply?,
        };
        self.blocking(move |_, _| Ok(Some(read(reply)))).await
    }

    /// `answer` is the result as JSON text, or `None` to decline.
    pub fn answer(&self, key: BenchKey, question: u32, answer: Option<&str>) -> Result<()> {
        let answer = answer.map(|text| parse_object("the response", text)).transpose()?;
        self.bench(key).answer(question, answer.map(Into::into));
        Ok(())
    }

    /// The rules are read first, so that no call is sent whose answer could not be shown.
    async fn reader(&self, reveal: bool) -> Result<impl FnOnce(Reply) -> CallResult + use<>> {
        let redactor = self.blocking(|data, _| Ok(scry_home::redactor(data)?)).await?;
        Ok(move |reply: Reply| reply.outcome(Some(&redactor).filter(|_| !reveal)))
    }

    /// Runs `work` off the async threads.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&DataDir, &Servers) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (data, servers) = (self.data.clone(), self.servers.clone());
        let working = tokio::task::spawn_blocking(move || work(&data, &servers).inspect_err(Error::log));
        working.await.map_err(Error::internal)?
    }
}
