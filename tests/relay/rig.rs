//! A sandbox whose journal stays put, and a client for the relay.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Output, Stdio},
    thread,
};

use scry_home::{DataDir, files};
use scry_journal::{self as journal, ConnectionFiles, Event, Position, Stream, missed};
use scry_sandbox::{Sandbox, wait_until};

pub struct Rig {
    pub sandbox: Sandbox,
    pub data: DataDir,
    locks: Vec<File>,
}

impl Rig {
    /// No indexer consumes this journal.
    pub fn new() -> Self {
        let mut rig = Self::unlocked();
        rig.data.create().unwrap();
        rig.locks =
            ["index", "index-waiting"].map(|job| files::lock(&rig.data.lock_file(job)).unwrap()).into();
        rig
    }

    pub fn unlocked() -> Self {
        let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
        Self { data: DataDir::at(&sandbox.data), sandbox, locks: Vec::new() }
    }

    /// The relay in front of `command`, with all three streams piped.
    pub fn relay(&self, command: &[&str]) -> Command {
        let mut relay = self.sandbox.scry(&["relay", "--"]);
        relay.args(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        relay
    }

    pub fn shell(&self, script: &str) -> Command {
        self.relay(&["bash", "--norc", "-c", script])
    }

    /// Writes an executable file by way of a child, since a descriptor open for writing in this
    /// process could leak into another test's fork and make the file busy.
    pub fn script(&self, name: &str, text: &str) -> PathBuf {
        let path = self.sandbox.project.join(name);
        let mut write = self.sandbox.command("sh");
        write.args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]).arg(&path).arg(text);
        assert!(write.status().unwrap().success());
        path
    }

    pub fn exists(&self, name: &str) -> bool {
        self.sandbox.project.join(name).exists()
    }

    pub fn touch(&self, name: &str) {
        fs::write(self.sandbox.project.join(name), "").unwrap();
    }

    pub fn files(&self) -> ConnectionFiles {
        let [files] = journal::connections(&self.data).unwrap().try_into().unwrap();
        files
    }

    /// Without the one that gives the process's id.
    pub fn events(&self) -> Vec<Event> {
        let events = self.files().read_from(Position::default()).map(|record| record.unwrap().1.event);
        events.filter(|event| !matches!(event, Event::Spawned { .. })).collect()
    }

    /// The events other than data.
    pub fn marks(&self) -> Vec<Event> {
        self.events().into_iter().filter(|event| !matches!(event, Event::Data { .. })).collect()
    }

    pub fn recorded(&self, wanted: Stream) -> Vec<u8> {
        let bytes = |event| match event {
            Event::Data { stream, bytes } if stream == wanted => Some(bytes),
            _ => None,
        };
        self.events().into_iter().filter_map(bytes).collect::<Vec<_>>().concat()
    }

    pub fn missed(&self) -> Vec<missed::Missed> {
        missed::list_under(&self.sandbox.home, &self.data)
    }
}

pub struct Client {
    pub relay: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<BufReader<ChildStdout>>,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut relay = command.spawn().unwrap();
        Self { stdin: relay.stdin.take(), stdout: relay.stdout.take().map(BufReader::new), relay }
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.as_mut().unwrap().read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    /// Sends `text` to a server that repeats it, and reads it back.
    pub fn echo(&mut self, text: &str) {
        self.send(text);
        let mut back = vec![0; text.len()];
        self.stdout.as_mut().unwrap().read_exact(&mut back).unwrap();
        assert_eq!(back, text.as_bytes());
    }

    /// The process ids on the server's next line.
    pub fn pids(&mut self) -> Vec<u32> {
        self.line().split(' ').map(|pid| pid.parse().unwrap()).collect()
    }

    pub fn signal(&self, signal: i32) {
        kill(self.relay.id() as i32, signal);
    }

    /// Waits for the relay, closing nothing.
    pub fn status(&mut self) -> ExitStatus {
        wait_until("the relay ends", || self.relay.try_wait().unwrap().is_some());
        self.relay.wait().unwrap()
    }

    /// Closes stdin, and gives the exit status and stderr.
    pub fn finish(&mut self) -> (ExitStatus, String) {
        self.stdin = None;
        (self.status(), io::read_to_string(self.relay.stderr.take().unwrap()).unwrap())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.relay.kill().and_then(|()| self.relay.wait());
    }
}

/// Writes each chunk, closes stdin and collects the output.
pub fn exchange(command: &mut Command, chunks: &[impl AsRef<[u8]> + Sync]) -> Output {
    let mut relay = command.spawn().unwrap();
    let mut stdin = relay.stdin.take().unwrap();
    thread::scope(|scope| {
        scope.spawn(move || chunks.iter().for_each(|chunk| stdin.write_all(chunk.as_ref()).unwrap()));
        relay.wait_with_output().unwrap()
    })
}

/// Runs `step` in the relay's process just before it starts. It must be async-signal-safe.
pub fn before_start(command: &mut Command, step: fn()) -> &mut Command {
    // SAFETY: the steps in these tests are plain system calls.
    unsafe {
        command.pre_exec(move || {
            step();
            Ok(())
        })
    }
}

pub fn kill(target: i32, signal: i32) {
    // SAFETY: `kill` takes no pointers.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

/// A field of `/proc/<pid>/status`.
pub fn status_field(pid: impl std::fmt::Display, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?.trim().to_owned())
}

pub fn is_running(pid: u32) -> bool {
    status_field(pid, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

pub fn wait_until_gone(pids: &[u32]) {
    wait_until("the processes are gone", || !pids.iter().copied().any(is_running));
}

/// Zombies included.
pub fn children(parent: u32) -> Vec<u32> {
    let pids =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(|pid| status_field(pid, "PPid") == Some(parent.to_string())).collect()
}

pub const STDIN_CLOSED: Event = Event::StopRequested { signal: None };

pub fn exited(code: i32) -> Event {
    Event::Exit { code: Some(code), signal: None }
}
