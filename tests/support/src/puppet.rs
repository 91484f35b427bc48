use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicU32, Ordering},
};

use serde_json::Value;

use crate::Sandbox;

/// A real relay with both of its ends in the test's hands. Each line is waited for on the far side,
/// so the recording has exactly the order of the script.
pub struct Puppet {
    pub relay: Child,
    client_in: ChildStdin,
    client_out: BufReader<ChildStdout>,
    server_in: BufReader<File>,
    server_out: File,
}

impl Puppet {
    pub fn start(sandbox: &Sandbox, name: &str) -> Self {
        Self::start_with(sandbox, name, |_| {})
    }

    /// `prepare` may set variables on the relay's command.
    pub fn start_with(sandbox: &Sandbox, name: &str, prepare: impl FnOnce(&mut Command)) -> Self {
        static NUMBER: AtomicU32 = AtomicU32::new(0);
        let number = NUMBER.fetch_add(1, Ordering::Relaxed);
        let [says, hears] = ["says", "hears"].map(|pipe| sandbox.root().join(format!("{pipe}-{number}")));
        assert!(Command::new("mkfifo").args([&says, &hears]).status().unwrap().success());
        let mut command =
            sandbox.scry(&["relay", "--name", name, "--", "sh", "-c", r#"cat "$0" & exec cat >"$1""#]);
        prepare(command.args([&says, &hears]).stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut relay = command.spawn().unwrap();
        Self {
            client_in: relay.stdin.take().unwrap(),
            client_out: BufReader::new(relay.stdout.take().unwrap()),
            server_out: File::options().write(true).open(says).unwrap(),
            server_in: BufReader::new(File::open(hears).unwrap()),
            relay,
        }
    }

    pub fn client(&mut self, line: impl ToString) {
        pass(&line.to_string(), &mut self.client_in, &mut self.server_in);
    }

    pub fn server(&mut self, line: impl ToString) {
        pass(&line.to_string(), &mut self.server_out, &mut self.client_out);
    }

    /// Plays a `wire.jsonl` fixture.
    pub fn replay(&mut self, wire: &Path) {
        for entry in fs::read_to_string(wire).unwrap().lines() {
            let entry: Value = serde_json::from_str(entry).unwrap();
            let line = entry["line"].as_str().unwrap();
            if entry["direction"] == "client_to_server" { self.client(line) } else { self.server(line) }
        }
    }

    /// Closes stdin, as a client does, and waits for the relay.
    pub fn finish(mut self) -> ExitStatus {
        drop((self.client_in, self.server_out));
        self.relay.wait().unwrap()
    }
}

fn pass(line: &str, from: &mut (impl Write + Send), to: &mut impl BufRead) {
    let mut arrived = String::new();
    std::thread::scope(|scope| {
        scope.spawn(|| from.write_all(format!("{line}\n").as_bytes()).unwrap());
        to.read_line(&mut arrived).unwrap();
    });
    assert!(arrived.strip_suffix('\n') == Some(line), "the relay changed a line");
}
