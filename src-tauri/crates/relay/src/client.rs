//! The client's stdio, for a relay that has no server's process to hand it to.

use std::{fs::File, io, sync::Arc};

use scry_journal::Stream;

use crate::{os, pump};

/// One of this process's standard streams, blocking or not.
#[derive(Clone)]
pub struct Pipe(Arc<File>);

pub struct ClientStdio {
    pub stdin: Pipe,
    pub stdout: Pipe,
    pub stderr: Pipe,
    parent: os::Parent,
}

impl ClientStdio {
    /// Call it once. No child inherits stdin or stdout afterwards.
    pub fn take() -> Self {
        let (stdin, stdout, stderr) = os::take_stdio();
        let pipe = |file| Pipe(Arc::new(file));
        Self { stdin: pipe(stdin), stdout: pipe(stdout), stderr: pipe(stderr), parent: os::Parent::find() }
    }

    pub fn stopped_reading(&self) -> bool {
        self.parent.stopped_reading(Some(&self.stdout.0))
    }
}

impl Pipe {
    /// Hands out chunks until the stream ends or `take` fails.
    pub fn read_chunks(&self, take: impl FnMut(&[u8]) -> io::Result<()>) {
        pump::copy(Stream::Client, &self.0, &pump::Flow::default(), take);
    }

    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        pump::write_all(&self.0, bytes, || os::wait_writable(&self.0))
    }
}
