//! Running a capture as a test in the window: one at a time, with consent, progress and a way to cancel.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use scry_home::{DataDir, Digest};
use scry_host::{Event, Launcher, Recorded, ServerKey, SessionOptions, SignInWait, Verdict};
use scry_wire::{Direction, Message, describe::Request};
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, watch};

use super::{CaptureTest, Replay, ReplayOptions, Step, TestPlan, TestRun};
use crate::{Error, Result, launch::Values, workbench::Workbench};

/// The window is told of a fast run's progress at most this often.
const REST: Duration = Duration::from_millis(50);

#[derive(Serialize, specta::Type)]
pub struct TestSetup {
    /// All that the capture has calls to.
    servers: Vec<String>,
    /// The one that `plan` is for.
    server: String,
    plan: TestPlan,
}

#[derive(Deserialize, specta::Type)]
pub struct TestOrder {
    path: PathBuf,
    /// Whose recorded calls are sent, and to whom.
    server: String,
    target: ServerKey,
    /// The target's command, as the user saw it.
    shown: String,
    options: SessionOptions,
    values: Option<Values>,
    /// Masked arguments by their paths.
    secrets: Vec<(String, String)>,
    /// From `NeedsConsent`, once the user has agreed.
    ticket: Option<u32>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum TestOutcome {
    NeedsValues {
        names: Vec<String>,
    },
    /// These tools are not marked read-only, and were not called.
    NeedsConsent {
        tools: Vec<String>,
        ticket: u32,
    },
    Ran {
        replays: Vec<TestRow>,
        cancelled: bool,
        start_failure: Option<String>,
        /// For [`TestRunner::accept`], if these results can take the place of the recorded ones.
        acceptable: Option<u32>,
    },
}

#[derive(Serialize, specta::Type)]
pub struct TestRow {
    /// Without its whole result.
    #[serde(flatten)]
    replay: Replay,
    /// A call's recorded arguments on one short line.
    preview: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TestProgress {
    calls: u32,
    failing: u32,
    sign_in: Option<SignInWait>,
}

#[derive(Default)]
pub struct TestRunner {
    /// Locked for the whole of a run.
    last: tokio::sync::Mutex<LastRun>,
    cancelled: Notify,
}

#[derive(Default)]
struct LastRun {
    number: u32,
    /// A digest of the file and the command that it asked consent for.
    asked: Option<String>,
    results: Option<(CaptureTest, TestRun)>,
}

/// Starts nothing. Without `server`, it is for the capture's first.
pub fn setup(data: &DataDir, path: &Path, server: Option<String>) -> Result<TestSetup> {
    let whole = CaptureTest::open(data, path, None)?.plan();
    let servers = whole.servers.clone();
    let server =
        server.filter(|name| servers.contains(name)).or(servers.first().cloned()).unwrap_or_default();
    let plan = if servers.len() > 1 { CaptureTest::open(data, path, Some(&server))?.plan() } else { whole };
    Ok(TestSetup { servers, server, plan })
}

impl TestRunner {
    pub async fn run(
        &self,
        workbench: &Workbench,
        launcher: &dyn Launcher,
        order: TestOrder,
        on_progress: impl Fn(TestProgress) + Sync,
    ) -> Result<TestOutcome> {
        let cancelled = self.cancelled.notified();
        let mut last = self.last.try_lock().map_err(|_| Error::refused("another test is running"))?;
        let TestOrder { path, server, target, shown, options, values, secrets, ticket } = order;
        let asked = last.asked.take().filter(|_| ticket == Some(last.number));
        *last = LastRun { number: last.number + 1, ..LastRun::default() };
        let name = server.clone();
        let prepared = workbench.blocking(move |data, servers| {
            let test = CaptureTest::open(data, &path, Some(&name))?;
            let mut subject = Digest::default();
            subject.add(std::fs::read(&path).map_err(scry_home::Error::io("read", &path))?);
            subject.add(format!("{name:?} {target:?} {shown:?}"));
            let launch = servers.as_shown_with(data, (target, &shown), values)?;
            Ok((test, subject.finish(), launch, scry_home::redactor(data)?))
        });
        let (test, subject, launch, redactor) = prepared.await?;
        let launches = match launch {
            Ok(launch) => BTreeMap::from([(server, launch)]),
            Err(names) => return Ok(TestOutcome::NeedsValues { names }),
        };

        let (progress, mut news) = watch::channel(TestProgress::default());
        let sign_ins = progress.clone();
        let listener = Arc::new(move |event| {
            if let Event::SignIn(event) = event {
                sign_ins.send_modify(|now| now.sign_in = SignInWait::after(event));
            }
        });
        let telling = async {
            while news.changed().await.is_ok() {
                on_progress(news.borrow_and_update().clone());
                tokio::time::sleep(REST).await;
            }
        };
        // Nobody answers a server's questions, as in CI.
        let mut options = ReplayOptions::new(SessionOptions { attended: false, ..options }, listener);
        (options.consent, options.secrets) = (asked.as_ref() == Some(&subject), secrets);
        options.in_terminal = false;

        let (mut replays, mut start_failure) = (Vec::new(), None);
        let requests = test.requests();
        let mut report = |step| match step {
            Step::Starting { .. } => {}
            Step::NotStarted(failure) => {
                let cause = failure.explanation.map(|it| format!(". {}", it.diagnosis.message));
                start_failure = Some(failure.reason + &cause.unwrap_or_default());
            }
            Step::Replayed(replay) => {
                if Recorded::is_work(Direction::ClientToServer, &replay.method) {
                    progress.send_modify(|now| {
                        now.calls += 1;
                        now.failing += u32::from(replay.judged.verdict != Verdict::Same);
                    });
                }
                let request = replay.line.and_then(|line| requests.get(&line)).map(|it| redactor.frame(it));
                let preview = request.and_then(|it| Some(Request::of(&Message::parse(&it)?)?.preview()));
                replays.push(TestRow { replay: Replay { outcome: None, ..*replay }, preview });
            }
        };
        let run = tokio::select! {
            biased;
            () = cancelled => None,
            // It never ends, since `progress` outlives it.
            () = telling => None,
            run = test.run(launcher, &launches, &options, &mut report) => Some(run?),
        };
        let cancelled = run.is_none();
        if let Some(run) = run.as_ref().filter(|run| !run.needs_consent.is_empty()) {
            last.asked = Some(subject);
            return Ok(TestOutcome::NeedsConsent { tools: run.needs_consent.clone(), ticket: last.number });
        }
        last.results = run.filter(TestRun::can_be_accepted).map(|run| (test, run));
        let acceptable = last.results.is_some().then_some(last.number);
        Ok(TestOutcome::Ran { replays, cancelled, start_failure, acceptable })
    }

    pub fn cancel(&self) {
        self.cancelled.notify_waiters();
    }

    /// Cancels, and waits until the server has been told to end.
    pub async fn stop(&self) {
        self.cancel();
        drop(self.last.lock().await);
    }

    /// Writes the results of run `number` into its capture, and gives how many changed. It blocks.
    pub fn accept(&self, number: u32) -> Result<u32> {
        let outdated = || Error::refused("those are not the results of the latest run. Run the test again");
        let mut last = self.last.try_lock().map_err(|_| outdated())?;
        let (test, run) = last.results.as_ref().filter(|_| last.number == number).ok_or_else(outdated)?;
        let changed = test.accept(run)?;
        last.results = None;
        Ok(changed)
    }
}
