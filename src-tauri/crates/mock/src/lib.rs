//! A server that answers from a capture, in both eras, and invents no answer.
//!
//! | Module | Does |
//! |---|---|
//! | `recording`, `lists`, `greeting` | Hold what one server of a capture said |
//! | `params`, `masks` | Say when two requests are the same |
//! | `nearest`, `miss` | Explain a request that was not recorded |
//! | `session`, `reply` | Answer one client, in its era |
//! | `questions` | Asks a client what the server asked in a call |
//! | `stdio`, `http` | Carry the messages |
//!
//! Answers stay JSON text from the file to the client, which keeps big integers and the order of keys.

mod greeting;
mod http;
mod lists;
mod masks;
mod miss;
mod nearest;
mod params;
mod questions;
mod recording;
mod reply;
mod session;
mod stdio;

use std::{
    io,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use recording::Recording;
use scry_db::capture::{BadCapture, Capture};

/// Nobody may be reading stderr, and a full pipe would stop the mock.
const MAX_WARNINGS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Capture(#[from] BadCapture),
    #[error("the capture has no calls, so there is nothing to serve")]
    Empty,
    #[error("the capture has several servers: {0}. Choose one with --server NAME")]
    SeveralServers(String),
    #[error("the capture has no calls to a server `{asked}`. It has {found}")]
    NoSuchServer { asked: String, found: String },
    #[error(transparent)]
    Listen(#[from] scry_serve::Error),
    #[error("cannot serve the capture: {0}")]
    Io(#[from] io::Error),
}

pub struct Mock {
    recording: Recording,
    warn: fn(&str),
    warnings: AtomicUsize,
}

impl Mock {
    /// `warn` is told what the capture lacks, now and when a client asks for it.
    pub fn open(path: &Path, server: Option<&str>, warn: fn(&str)) -> Result<Self, Error> {
        let capture = Capture::open(path)?;
        let mut servers = capture.servers();
        servers.retain(|server| capture.calls.iter().any(|call| call.server == *server));
        let found = || format!("`{}`", servers.join("`, `"));
        let server = match (server, &servers[..]) {
            (_, []) => return Err(Error::Empty),
            (None, [only]) => (*only).to_owned(),
            (None, _) => return Err(Error::SeveralServers(found())),
            (Some(asked), _) if servers.contains(&asked) => asked.to_owned(),
            (Some(asked), _) => return Err(Error::NoSuchServer { asked: asked.into(), found: found() }),
        };
        let recording = Recording::of(capture, server);
        recording.gaps().iter().for_each(|gap| warn(gap));
        Ok(Self { recording, warn, warnings: AtomicUsize::new(0) })
    }

    pub fn server(&self) -> &str {
        &self.recording.server
    }

    fn warn(&self, text: impl FnOnce() -> String) {
        match self.warnings.fetch_add(1, Ordering::Relaxed) {
            ..MAX_WARNINGS => (self.warn)(&text()),
            MAX_WARNINGS => {
                (self.warn)("further calls without a recorded answer are told only to their client")
            }
            _ => {}
        }
    }
}
