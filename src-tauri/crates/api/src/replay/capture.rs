//! A capture as a regression test. It needs no store, and records nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use scry_db::capture::Capture;
use scry_home::DataDir;
use scry_host::{Direct, Error as HostError, Launch, Launcher, ServerKey, ServerSpec};
use serde::Serialize;

use super::{
    places,
    runner::{Runner, Script},
    scripts::{self, LeftOut},
    step::{ReplayOptions, Report, Step},
    update::Update,
};
use crate::{Error, Result, launch, session};

pub struct CaptureTest {
    data: DataDir,
    path: PathBuf,
    capture: Capture,
    /// Each with its place among the capture's connections.
    scripts: Vec<(usize, Script)>,
    notes: Vec<String>,
}

#[derive(Serialize, specta::Type)]
pub struct TestPlan {
    pub servers: Vec<String>,
    pub calls: u32,
    /// The paths of the arguments that hold masks.
    pub masked: Vec<String>,
    /// What is not tested, and why.
    pub notes: Vec<String>,
}

pub struct TestRun {
    /// The tools that may write. If there are any, no call of their connection or a later one was sent.
    pub needs_consent: Vec<String>,
    update: Update,
    is_incomplete: bool,
}

impl TestRun {
    /// Only if every call was sent and answered, in time.
    pub fn can_be_accepted(&self) -> bool {
        !self.is_incomplete
    }
}

impl CaptureTest {
    /// Reads the whole file, and starts nothing. `server` picks one of its servers.
    pub fn open(data: &DataDir, path: &Path, server: Option<&str>) -> Result<Self> {
        Self::of(data, path, Capture::open(path)?, server)
    }

    /// The same where `server` is also what a config calls the target, which may be another name than the
    /// capture's only one.
    pub fn open_for_config(data: &DataDir, path: &Path, server: &str) -> Result<Self> {
        let capture = Capture::open(path)?;
        let server = Some(server).filter(|_| capture.servers().len() > 1);
        Self::of(data, path, capture, server)
    }

    fn of(data: &DataDir, path: &Path, capture: Capture, server: Option<&str>) -> Result<Self> {
        let (file, servers) = (path.display(), capture.servers());
        if let Some(server) = server.filter(|server| !servers.contains(server) && !servers.is_empty()) {
            let known = servers.join(", ");
            return Err(Error::refused(format_args!(
                "{file} has no server called `{server}`. It has: {known}"
            )));
        }
        let (scripts, LeftOut { from_transcripts, unfinished }) = scripts::of(&capture, server);
        let left_out = [
            (from_transcripts, "known only from a transcript, which has no whole result"),
            (unfinished, "cancelled or still running when recorded"),
        ];
        let mut notes =
            Vec::from_iter(left_out.into_iter().filter(|(count, _)| *count > 0).map(|(count, why)| {
                format!("{count} {} left out: {why}", if count == 1 { "call is" } else { "calls are" })
            }));
        if scripts.is_empty() {
            let notes = String::from_iter(notes.iter().map(|note| format!(". {note}")));
            let problem = "has no tool call, prompt or resource read to replay";
            return Err(Error::refused(format_args!("{file} {problem}{notes}")));
        }
        if scripts.iter().all(|(_, script)| script.definitions.is_empty()) {
            notes.push("the capture has no list of tools, so their definitions are not compared".into());
        }
        Ok(Self { data: data.clone(), path: path.into(), capture, scripts, notes })
    }

    pub fn plan(&self) -> TestPlan {
        let cases = || self.scripts.iter().flat_map(|(_, script)| &script.cases);
        TestPlan {
            servers: self.servers().into_iter().map(String::from).collect(),
            calls: cases().count() as u32,
            masked: Vec::from_iter(BTreeSet::from_iter(cases().flat_map(|case| case.recorded.masked()))),
            notes: self.notes.clone(),
        }
    }

    /// The recorded frame of each call, by the call's line.
    pub(super) fn requests(&self) -> BTreeMap<u32, &str> {
        let cases = self.scripts.iter().flat_map(|(_, script)| &script.cases);
        cases.filter_map(|case| case.line.zip(case.recorded.frame.as_deref())).collect()
    }

    fn servers(&self) -> BTreeSet<&str> {
        self.scripts.iter().map(|(_, script)| script.server.as_str()).collect()
    }

    /// It blocks. Without a `target`, each server starts as the current folder's configs say.
    pub fn run_in_terminal(
        &self,
        target: Option<ServerSpec>,
        options: &ReplayOptions,
        report: Report,
    ) -> Result<TestRun> {
        let (servers, mut launches) = (self.servers(), BTreeMap::new());
        if target.is_some() && servers.len() > 1 {
            let servers = Vec::from_iter(servers).join(", ");
            let problem = format!("has calls to several servers ({servers}). Pick one with `--server NAME`");
            return Err(Error::refused(format_args!("{} {problem}", self.path.display())));
        }
        for server in servers {
            let key = ServerKey { name: server.into(), project: scry_home::appimage::working_dir().ok() };
            let spec = target.clone().map_or_else(|| key.find(&self.data), Ok).map_err(|error| match error {
                HostError::UnknownServer { .. } => Error::refused(format_args!(
                    "no config of this folder defines `{server}`, and Scry never runs a command from a recording. \
                     Add `--server NAME`, `--url URL` or `-- COMMAND [ARG…]`"
                )),
                error => error.into(),
            })?;
            launches.insert(server.to_owned(), launch::from_terminal(&self.data, &spec)?);
            report(Step::Starting { server: server.into(), command: launch::shown(&self.data, &spec)? });
        }
        session::block_on(self.run(&Direct, &launches, options, report))?
    }

    /// `launches` has each server of the plan. Dropping this ends the server that is running.
    pub async fn run(
        &self,
        launcher: &dyn Launcher,
        launches: &BTreeMap<String, Launch>,
        options: &ReplayOptions,
        report: Report<'_>,
    ) -> Result<TestRun> {
        let scripts: Vec<_> = self.scripts.iter().map(|(_, script)| script).collect();
        let mut runner = Runner::new(launcher, options, report, &scripts);
        runner.is_session = true;
        let mut steps = Vec::new();
        for (connection, script) in &self.scripts {
            let unknown = || Error::refused(format_args!("nothing says how to start `{}`", script.server));
            let launch = launches.get(&script.server).ok_or_else(unknown)?.clone().unrecorded();
            let connection = &self.capture.connections[*connection];
            for (recorded, now) in places::moves(connection, script, &launch, &options.session.roots) {
                runner.replayer.fresh.move_path(&recorded, &now);
            }
            let named = options.session.roots.iter().chain(options.paths.iter().map(|(_, now)| now)).cloned();
            let roots =
                script.roots.as_ref().filter(|_| !options.consent).map(|it| runner.replayer.fresh.carry(it));
            if let Some(root) = roots.and_then(|roots| places::foreign_root(&roots, &launch, named)) {
                return Err(Error::refused(format_args!(
                    "the capture offers the server {} as a root, which is outside this folder. Give its place with \
                     `--root DIR`, or add --yes to offer it",
                    root.display()
                )));
            }
            steps.push((launch, script));
        }
        for (launch, script) in steps {
            runner.run(&launch, script).await?;
        }
        let Runner { replayer, progress, .. } = runner;
        Ok(TestRun {
            needs_consent: Vec::from_iter(progress.needs_consent),
            update: Update::of(&self.capture, &progress.changes, &replayer.fresh),
            is_incomplete: progress.changes.is_incomplete,
        })
    }

    /// Writes the run's results and definitions into the capture, and says how many calls and lists that changed.
    pub fn accept(&self, run: &TestRun) -> Result<u32> {
        if !run.can_be_accepted() {
            let why = "was left as it is, because some calls failed or were not sent";
            return Err(Error::refused(format_args!("{} {why}", self.path.display())));
        }
        run.update.write(&self.path)
    }
}
