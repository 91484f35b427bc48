//! Which recorded connection an exchange belongs to. Many clients share the proxy, and each has a conversation of its own.

use std::{
    cell::Cell,
    collections::HashMap,
    rc::{Rc, Weak},
    time::{Duration, Instant},
};

use http::header;
use scry_home::DataDir;
use scry_journal::{Event, Header, Recorder};
use scry_relay::BackgroundJobs;

use crate::proxy::{Notify, Target, tap::RequestHead};

/// HTTP does not say when a client has gone. One that comes back later gets a new connection.
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
/// Each holds a thread and two files.
const MAX_IDLE: usize = 64;

pub struct Journals {
    pub data: DataDir,
    pub name: String,
    pub target: Target,
    pub notify: Notify,
}

/// How later requests are known to be of the same conversation. None of it is written down.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Session(String),
    /// Where an HTTP+SSE client posts.
    Endpoint(String),
    /// No session. `client` is `None` in the older era, whose requests do not name it.
    Stateless {
        user_agent: String,
        client: Option<String>,
    },
}

/// One recorded connection. It ends when no key and no exchange refers to it.
pub(super) struct Run {
    pub recorder: Recorder,
    pub closed_by_server: Cell<bool>,
    used: Cell<Instant>,
    jobs: Rc<BackgroundJobs>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.recorder.as_of(Instant::now());
        if !self.closed_by_server.get() {
            self.recorder.event(&Event::StopRequested { signal: None });
        }
        self.recorder.finish(&Event::Exit { code: Some(0), signal: None });
        self.jobs.index();
    }
}

pub(super) struct Runs {
    pub journals: Journals,
    known: HashMap<Key, Rc<Run>>,
    all: Vec<Weak<Run>>,
    jobs: Rc<BackgroundJobs>,
}

impl Runs {
    pub fn new(journals: Journals) -> Self {
        let jobs = Rc::new(BackgroundJobs::new(Some(journals.data.clone())));
        Self { journals, known: HashMap::new(), all: Vec::new(), jobs }
    }

    pub fn start(&mut self, transport: &str, head: &RequestHead) -> Rc<Run> {
        let Journals { data, name, target, notify } = &self.journals;
        let sent = head.headers.iter().map(|(name, value)| (name.to_string(), text(value)));
        let header = Header {
            transport: transport.to_owned(),
            command: vec![target.given().to_owned()],
            // The proxy's own session, if it has one, is not its clients'.
            session_hint: None,
            // So that a credential is masked where the server repeats it.
            secrets: scry_redact::Fingerprints::of_environment(sent),
            ..Header::started_by_client(name)
        };
        let (notify, jobs) = (notify.clone(), BackgroundJobs::new(Some(data.clone())));
        let recorder = Recorder::start(
            data,
            header,
            move |cause| notify(&format!("there is a gap in the recording (the proxy goes on): {cause}")),
            move || jobs.index(),
        );
        let (used, jobs) = (Instant::now().into(), self.jobs.clone());
        let run = Rc::new(Run { recorder, closed_by_server: false.into(), used, jobs });
        self.all.retain(|run| run.strong_count() > 0);
        self.all.push(Rc::downgrade(&run));
        run
    }

    pub fn find(&self, key: &Key) -> Option<Rc<Run>> {
        self.known.get(key).inspect(|run| run.used.set(Instant::now())).cloned()
    }

    pub fn find_or_start(&mut self, key: &Key, head: &RequestHead) -> Rc<Run> {
        self.find(key).unwrap_or_else(|| {
            let run = self.start("http", head);
            self.remember(key.clone(), &run);
            run
        })
    }

    pub fn remember(&mut self, key: Key, run: &Rc<Run>) {
        self.known.insert(key, run.clone());
        self.end_idle();
    }

    pub fn forget(&mut self, key: &Key) {
        self.known.remove(key);
    }

    pub fn end_idle(&mut self) {
        let is_idle = |run: &Rc<Run>| Rc::strong_count(run) == 1;
        let mut used: Vec<_> =
            self.known.values().filter(|run| is_idle(run)).map(|run| run.used.get()).collect();
        used.sort_unstable();
        let oldest_kept = used.len().checked_sub(MAX_IDLE).map(|extra| used[extra]);
        self.known.retain(|_, run| {
            !is_idle(run) || (run.used.get().elapsed() < IDLE_LIMIT && Some(run.used.get()) >= oldest_kept)
        });
    }

    pub fn open(&self) -> impl Iterator<Item = Rc<Run>> {
        self.all.iter().filter_map(Weak::upgrade)
    }
}

impl Key {
    pub fn session(headers: &http::HeaderMap) -> Option<Self> {
        headers.get("mcp-session-id").map(|id| Self::Session(text(id)))
    }

    pub fn stateless(head: &RequestHead, client: Option<String>) -> Self {
        Self::Stateless {
            user_agent: head.headers.get(header::USER_AGENT).map(text).unwrap_or_default(),
            client,
        }
    }
}

fn text(value: &http::HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}
