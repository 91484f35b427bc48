//! How a command or the app reaches running connections.
//!
//! Each one listens at an entry in the data directory's `live/`, on a thread that sleeps until it is called. A call is
//! one line of JSON each way, and the answer comes once the thing is done.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use scry_home::{DataDir, Digest, files};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    keep_alive::Claims,
    os::endpoint::{self, Listener},
};

/// A suspended client's relay answers only when it is resumed, and then reads the rules.
const RELOAD_LIMIT: Duration = Duration::from_secs(3);
/// Longer than a server gets to stop and to answer the handshake.
const RESTART_LIMIT: Duration = Duration::from_secs(75);
/// Less than it takes to delete the data directory and add a rule.
const CHECK_EVERY: Duration = Duration::from_millis(2);
const MAX_LINE: u64 = 64 << 10;

/// What a running connection does when it is called. Calls come on threads of their own.
pub trait Connection: Send + Sync + 'static {
    /// Returns once the rules on disk hold for the client's next request. It must not wait for the client.
    fn reload_rules(&self);
    /// Returns once the new server has answered the handshake, or has failed to.
    fn restart(&self) -> Restart;
}

/// What came of asking one connection to restart its server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restart {
    /// The journal's id of the connection that was asked. Empty if it did not answer.
    pub connection: String,
    pub outcome: RestartOutcome,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RestartOutcome {
    /// With the journal's id of the new process's connection.
    Restarted { connection: String },
    /// Left alone, as its server has no keep-alive rule.
    NoKeepAlive,
    /// The cause holds no text from the server, so it needs no redaction.
    Failed { cause: String },
    /// As when its client is suspended.
    NoAnswer,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    ReloadRules,
    Restart,
}

/// Makes every running connection read the rules again, and waits until they have. Returns how many did not answer.
pub fn reload_rules(data: &DataDir) -> usize {
    call_all::<()>(entries(data, ""), Request::ReloadRules, RELOAD_LIMIT)
        .iter()
        .filter(|it| it.is_none())
        .count()
}

/// Asks each running connection of `server` to restart it, and waits for them all. Empty if there is none.
pub fn restart(data: &DataDir, server: &str) -> Vec<Restart> {
    let silent = || Restart { connection: String::new(), outcome: RestartOutcome::NoAnswer };
    let answers = call_all(entries(data, &prefix(server)), Request::Restart, RESTART_LIMIT);
    let mut restarts: Vec<Restart> = answers.into_iter().map(|it| it.unwrap_or_else(silent)).collect();
    restarts.sort_by(|a, b| a.connection.cmp(&b.connection));
    restarts
}

/// One connection's entry. A failure to listen is logged, and tried again with later traffic.
pub struct Control {
    data: DataDir,
    prefix: String,
    connection: Arc<dyn Connection>,
    state: Mutex<State>,
}

struct State {
    entry: Option<PathBuf>,
    /// `None` once it is closed.
    next_check: Option<Instant>,
}

impl Control {
    /// Listens, and then calls [`Connection::reload_rules`] for the first time, so that no change is missed.
    pub fn listen(data: &DataDir, server: &str, connection: Arc<dyn Connection>) -> Self {
        let state = Mutex::new(State { entry: None, next_check: Some(Instant::now()) });
        let control = Self { data: data.clone(), prefix: prefix(server), connection, state };
        control.check();
        control
    }

    /// Call it before handling what the client has sent, holding no lock that the [`Connection`] takes. If the data
    /// directory has been deleted, it listens again and reloads the rules.
    pub fn check(&self) {
        let (mut state, now) = (self.lock(), Instant::now());
        if state.next_check.is_none_or(|next| now < next) {
            return;
        }
        state.next_check = Some(now + CHECK_EVERY);
        if state.entry.as_deref().is_some_and(Path::exists) {
            return;
        }
        state.entry =
            self.bind().inspect_err(|cause| tracing::debug!("cannot listen for changes: {cause}")).ok();
        if state.entry.is_none() {
            state.next_check = Some(now + Duration::from_secs(1));
        }
        drop(state);
        self.connection.reload_rules();
    }

    /// Removes the entry. One that a kill leaves behind is removed by the next to find it.
    pub fn close(&self) {
        let mut state = self.lock();
        state.next_check = None;
        if let Some(entry) = state.entry.take() {
            let _ = fs::remove_file(entry);
        }
    }

    fn bind(&self) -> io::Result<PathBuf> {
        files::create_private_dir(&folder(&self.data))?;
        let earlier = entries(&self.data, &self.prefix);
        let unique = RandomState::new().hash_one(std::process::id());
        let entry = folder(&self.data).join(format!("{}{:012x}", self.prefix, unique >> 16));
        let (listener, connection) = (Listener::bind(&entry)?, self.connection.clone());
        thread::Builder::new().name("control".into()).spawn(move || serve(listener, &connection))?;
        if !earlier.is_empty() {
            // On a thread, since connecting to a suspended relay can block.
            let _ = thread::Builder::new().spawn(move || earlier.iter().for_each(|entry| drop(open(entry))));
        }
        Ok(entry)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.close();
    }
}

fn serve(mut listener: Listener, connection: &Arc<dyn Connection>) {
    loop {
        let connection = connection.clone();
        let answer = |mut caller| {
            thread::Builder::new().spawn(move || match receive(&mut caller)? {
                Request::ReloadRules => {
                    connection.reload_rules();
                    send(&mut caller, &())
                }
                Request::Restart => send(&mut caller, &connection.restart()),
            })
        };
        if let Err(cause) = listener.accept().and_then(answer) {
            tracing::warn!("cannot take a call: {cause}");
            thread::sleep(Duration::from_secs(1));
        }
    }
}

/// An item for each connection that is running: its answer, if that came in time.
fn call_all<T>(entries: Vec<PathBuf>, request: Request, limit: Duration) -> Vec<Option<T>>
where
    T: DeserializeOwned + Send + 'static,
{
    let (deadline, (sender, answers)) = (Instant::now() + limit, mpsc::channel());
    for entry in &entries {
        let (entry, sender) = (entry.clone(), sender.clone());
        let _ = thread::Builder::new().spawn(move || drop(sender.send(call::<T>(&entry, request))));
    }
    drop(sender);
    let next = |_| match answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(Ok(None)) => None,
        Ok(Ok(answer)) => Some(answer),
        Ok(Err(_)) | Err(_) => Some(None),
    };
    entries.iter().filter_map(next).collect()
}

/// `None` if the connection has ended, even while it was being asked.
fn call<T: DeserializeOwned>(entry: &Path, request: Request) -> io::Result<Option<T>> {
    let Some(mut stream) = open(entry)? else { return Ok(None) };
    match send(&mut stream, &request).and_then(|()| receive(&mut stream)) {
        Err(_) if open(entry)?.is_none() => Ok(None),
        answer => answer.map(Some),
    }
}

/// Removes the entry of a connection that has ended.
fn open(entry: &Path) -> io::Result<Option<impl Read + Write + use<>>> {
    let stream = endpoint::connect(entry)?;
    if stream.is_none() {
        let _ = fs::remove_file(entry);
    }
    Ok(stream)
}

fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&[serde_json::to_vec(message)?, b"\n".into()].concat())
}

fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut line = Vec::new();
    BufReader::new(stream.take(MAX_LINE)).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

/// Those that all connections of `server` share. Their file is hidden, since it is no entry.
pub(crate) fn claims(data: &DataDir, server: &str) -> Claims {
    Claims::new(folder(data).join(format!(".{}wrote", prefix(server))))
}

fn folder(data: &DataDir) -> PathBuf {
    data.root().join("live")
}

/// A server's name may be anything, and a socket's must be short.
fn prefix(server: &str) -> String {
    format!("{}-", &Digest::of(server.as_bytes())[..12])
}

fn entries(data: &DataDir, prefix: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder(data)).into_iter().flatten().flatten();
    let is_wanted = |name: &str| name.starts_with(prefix) && !name.starts_with('.');
    all.filter(|entry| entry.file_name().to_str().is_some_and(is_wanted)).map(|entry| entry.path()).collect()
}
