//! `scry relay --url`: one run, from the client's first line to the end of its session.
//!
//! Each line becomes a [`Outgoing`] and gets a task, in which the [`Upstream`] takes it over the present
//! [`link::Link`]: [`streamable`], [`events`] or [`socket`], all through [`requests`]. Whatever comes back goes to
//! the [`Client`], which records it and knows the calls that are still open. Both ways, lines pass [`rules`].

mod budget;
mod client;
mod control;
mod conversation;
mod events;
mod keep_alive;
mod link;
mod outgoing;
mod refusal;
mod requests;
mod routing;
mod rules;
mod socket;
mod streamable;
mod upstream;
mod writer;

use std::{io, process, sync::Arc, thread, time::Duration};

use client::Client;
use outgoing::Outgoing;
use scry_home::DataDir;
use scry_journal::{Event, Header, Recorder};
use scry_redact::Redactor;
use scry_relay::{BackgroundJobs, ClientStdio, Pipe, control::Control};
use scry_rules::Editor;
use scry_wire::{Piece, Splitter, StartCause};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use upstream::Upstream;
use writer::PipeWriter;

use crate::{Account, BadRemote, Failure, Remote, SignInEvent, Transport, failure::Cause};

const MAX_MESSAGE_MIB: usize = 128;
const MAX_MESSAGE: usize = MAX_MESSAGE_MIB << 20;
/// Stdin is not read while the client's open messages add up to more.
const OPEN_BYTES: usize = 2 * MAX_MESSAGE;
/// What a message counts as at least, for its task.
const MIN_WEIGHT: usize = 32 << 10;
/// After stdin has closed, open calls are given up when the server has been silent for this long.
const DRAIN_LIMIT: Duration = Duration::from_secs(10);
const CLIENT_CHECK: Duration = Duration::from_millis(20);
/// A client may kill the bridge half a second after its signal.
const CLOSE_LIMIT: Duration = Duration::from_millis(1500);
const SIGNALLED_CLOSE_LIMIT: Duration = Duration::from_millis(300);
const BAD_USAGE: i32 = 2;

/// A remote server to stand in front of.
pub struct Bridge {
    /// The entry's, which has a sign-in of its own. Taken from the URL if absent.
    pub name: Option<String>,
    /// Recorded in place of the URL, by a caller that knows where it has put a secret.
    pub recorded_url: Option<String>,
    pub remote: Remote,
    /// What went wrong in describing `remote`. It is recorded as a failure to start.
    pub fault: Option<BadRemote>,
    /// Whether the client too gets messages with their secrets masked, as the record does.
    pub masks_output: bool,
}

impl Bridge {
    /// Carries this process's stdio, then ends the process. The running program must be `scry`.
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> ! {
        let stdio = ClientStdio::take();
        let jobs = BackgroundJobs::new(data.as_ref().ok().cloned());
        // It indexes when this process has ended, however that comes about.
        let _watchdog = jobs.start_watchdog();
        let stderr = PipeWriter::new(stdio.stderr.clone(), 64);
        let header = self.header();
        let recorder = record(&data, header.clone(), jobs, &stderr);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let started = runtime.map_err(Into::into).and_then(|runtime| {
            let upstream = self.upstream(data.as_ref().ok(), &header.server, &stdio, &stderr, &recorder)?;
            Ok::<_, Box<dyn std::error::Error>>((runtime, upstream))
        });
        match started {
            Ok((runtime, upstream)) => runtime.block_on(async {
                let listen =
                    |data| control::listen(&data, header, upstream.clone(), runtime.handle().clone());
                let control = data.ok().map(listen).map(Arc::new);
                let signal = serve(&upstream, &stdio, &recorder, control).await;
                recorder.finish(&Event::Exit { code: signal.is_none().then_some(0), signal });
                let _ = timeout(SIGNALLED_CLOSE_LIMIT, stderr.flush()).await;
                // From here, so that no blocked thread is waited for.
                process::exit(signal.map_or(0, |signal| 128 + signal))
            }),
            Err(error) => {
                let cause = error.downcast_ref().map_or(StartCause::BadEntry, BadRemote::cause);
                recorder.finish(&Event::StartFailed {
                    message: error.to_string(),
                    exit_code: BAD_USAGE,
                    cause: Some(cause),
                });
                let _ = stdio.stderr.write_all(format!("scry: {error}\n").as_bytes());
                process::exit(BAD_USAGE)
            }
        }
    }

    fn header(&self) -> Header {
        let remote = &self.remote;
        let transport = remote.endpoint().map_or(remote.transport, |endpoint| endpoint.transport);
        let name = self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| remote.name());
        Header {
            transport: transport.unwrap_or(Transport::Http).name().into(),
            command: vec![Redactor::default().url(self.recorded_url.as_ref().unwrap_or(&remote.url))],
            secrets: scry_redact::Fingerprints::of_environment(remote.headers.clone()),
            ..Header::started_by_client(name)
        }
    }

    fn upstream(
        self,
        data: Option<&DataDir>,
        server: &str,
        stdio: &ClientStdio,
        stderr: &PipeWriter,
        recorder: &Recorder,
    ) -> Result<Arc<Upstream>, Box<dyn std::error::Error>> {
        self.fault.map_or(Ok(()), Err)?;
        // Not recorded: the page's address is for this user and this moment.
        let (events, as_json) = (stderr.clone(), std::env::var_os(SignInEvent::AS_JSON).is_some());
        let tell = move |event: SignInEvent| match as_json {
            true => events.try_line(serde_json::json!(event).to_string()),
            false => events.note(&event.to_string()),
        };
        let account =
            Account::new(&self.remote, self.name.as_deref().filter(|name| !name.is_empty()), data, tell)?;
        let client = Arc::new(Client {
            stdout: PipeWriter::new(stdio.stdout.clone(), 2),
            stderr: stderr.clone(),
            recorder: recorder.clone(),
            secrets: account.secrets().clone(),
            masks_output: self.masks_output,
            conversation: Default::default(),
            rules: rules::Rules::new(server),
            calls: Default::default(),
            busy: Default::default(),
            last_received: std::time::Instant::now().into(),
        });
        Ok(Arc::new(Upstream::new(requests::Requester::new(self.remote.endpoint()?, account)?, client)))
    }
}

fn record(
    data: &Result<DataDir, scry_home::Error>,
    header: Header,
    jobs: BackgroundJobs,
    stderr: &PipeWriter,
) -> Recorder {
    let stderr = stderr.clone();
    let tell = move |cause: &dyn std::error::Error| {
        stderr.note(&format!("there is a gap in the recording (the calls go on): {cause}"));
    };
    match data {
        Ok(data) => Recorder::start(data, header, move |cause| tell(cause), move || jobs.index()),
        Err(cause) => {
            tell(cause);
            Recorder::off()
        }
    }
}

/// Returns the signal that ended it, if one did.
async fn serve(
    upstream: &Arc<Upstream>,
    stdio: &ClientStdio,
    recorder: &Recorder,
    control: Option<Arc<Control>>,
) -> Option<i32> {
    let client = &upstream.client;
    let converse = async {
        dispatch(upstream, read_lines(stdio.stdin.clone(), control.clone())).await;
        recorder.event(&Event::StopRequested { signal: None });
        let closed = tokio::time::Instant::now();
        let is_delaying = || client.rules.editor().next_due().is_some();
        while (client.is_busy() || is_delaying()) && !stdio.stopped_reading() {
            if closed.elapsed().min(client.silence()) >= DRAIN_LIMIT {
                let reason = "the client closed its input, and the server did not answer within 10 s";
                client.fail_all(&Failure::new(Cause::Lost, reason)).await;
                break;
            }
            sleep(CLIENT_CHECK).await;
        }
        client.send_queued(Editor::finish).await;
        client.stdout.flush().await;
    };
    let signal = tokio::select! {
        biased;
        signal = stop_signal() => Some(signal),
        () = client.stdout.closed() => None,
        () = converse => None,
        never = client.send_when_due() => never,
        never = upstream.keep_session() => never,
    };
    control.inspect(|control| control.close());
    tracing::info!(signal, "the bridge is closing");
    recorder.event(&Event::StopRequested { signal });
    let _ =
        timeout(if signal.is_some() { SIGNALLED_CLOSE_LIMIT } else { CLOSE_LIMIT }, upstream.close()).await;
    signal
}

/// Gives each line a task. Lines overtake each other only where the protocol allows it.
async fn dispatch(upstream: &Arc<Upstream>, mut lines: mpsc::Receiver<Outgoing>) {
    let budget = Arc::new(Semaphore::new(OPEN_BYTES));
    let mut gate = CancellationToken::new();
    gate.cancel();
    while let Some(sent) = lines.recv().await {
        let Some(sent) = upstream.client.edit_request(sent).await else { continue };
        let weight = sent.body.len().clamp(MIN_WEIGHT, MAX_MESSAGE) as u32;
        let Ok(permit) = budget.clone().acquire_many_owned(weight).await else { return };
        let (upstream, open) = (upstream.clone(), upstream.client.open(sent));
        let turn = Some(gate.clone()).filter(|_| !open.is_urgent());
        if open.holds_back_the_rest() {
            gate = open.passed.clone();
        }
        tokio::spawn(async move {
            upstream.forward_lasting(open, turn).await;
            drop(permit);
        });
    }
}

fn read_lines(stdin: Pipe, control: Option<Arc<Control>>) -> mpsc::Receiver<Outgoing> {
    let (sender, lines) = mpsc::channel(1);
    thread::spawn(move || {
        let pass = |piece: Option<Piece>| match piece {
            Some(Piece::Frame(line)) if !line.trim_ascii().is_empty() => {
                sender.blocking_send(Outgoing::new(line)).is_ok()
            }
            Some(Piece::Tail { messages, .. }) => {
                messages.into_iter().all(|outline| sender.blocking_send(Outgoing::too_large(outline)).is_ok())
            }
            _ => true,
        };
        let mut splitter = Splitter::new(MAX_MESSAGE, None);
        stdin.read_chunks(|mut chunk| {
            control.iter().for_each(|control| control.check());
            while !chunk.is_empty() {
                if !pass(splitter.next(&mut chunk)) {
                    return Err(io::ErrorKind::BrokenPipe.into());
                }
            }
            Ok(())
        });
        pass(splitter.flush());
    });
    lines
}

#[cfg(unix)]
async fn stop_signal() -> i32 {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit(), SignalKind::terminate()];
    let arrivals = kinds.map(|kind| {
        Box::pin(async move {
            match signal(kind) {
                Ok(mut signals) => signals.recv().await,
                Err(_) => std::future::pending().await,
            };
            kind.as_raw_value()
        })
    });
    futures_util::future::select_all(arrivals).await.0
}

#[cfg(not(unix))]
async fn stop_signal() -> i32 {
    const INTERRUPT: i32 = 2;
    match tokio::signal::ctrl_c().await {
        Ok(()) => INTERRUPT,
        Err(_) => std::future::pending().await,
    }
}
