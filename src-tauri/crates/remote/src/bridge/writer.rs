//! Writing to the client from a thread, so that one that does not read holds up only those who write to it.

use scry_relay::Pipe;
use tokio::sync::{mpsc, oneshot};

const LONG_LINE: usize = 1 << 20;

enum Job {
    Write(Vec<u8>),
    Flush(oneshot::Sender<()>),
}

#[derive(Clone)]
pub(super) struct PipeWriter(mpsc::Sender<Job>);

impl PipeWriter {
    /// At most `queue` lines wait in memory.
    pub fn new(pipe: Pipe, queue: usize) -> Self {
        let (sender, mut jobs) = mpsc::channel(queue);
        std::thread::spawn(move || {
            while let Some(job) = jobs.blocking_recv() {
                match job {
                    Job::Write(line) if pipe.write_all(&line).is_err() => return,
                    Job::Write(_) => {}
                    Job::Flush(done) => _ = done.send(()),
                }
            }
        });
        Self(sender)
    }

    /// Returns from a long line only once it is written, so that its caller's share of memory covers the copy.
    pub async fn line(&self, line: &[u8]) {
        if let Ok(slot) = self.0.reserve().await {
            slot.send(Job::Write([line, b"\n"].concat()));
        }
        if line.len() > LONG_LINE {
            self.flush().await;
        }
    }

    /// Words for a person, which may quote a server.
    pub fn note(&self, text: &str) {
        self.try_line(format!("scry: {}", text.replace(char::is_control, " ")));
    }

    /// It is dropped if nobody reads it.
    pub fn try_line(&self, line: String) {
        let _ = self.0.try_send(Job::Write((line + "\n").into()));
    }

    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        // Either fails only if a write has, which `closed` reports.
        let _ = (self.0.send(Job::Flush(done)).await, flushed.await);
    }

    /// Waits until a write has failed.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}
