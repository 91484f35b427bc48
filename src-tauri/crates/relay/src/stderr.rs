//! The client's stderr, which the server's output shares with the relay's rare notices.

use std::{
    fmt::Display,
    fs::File,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use crate::{os, pump};

/// A client may never read stderr, and notices must not be what fills it and blocks the server.
const MAX_NOTICES: usize = 10;
const FLUSH_LIMIT: Duration = Duration::from_secs(2);

pub struct Stderr {
    file: File,
    line: Mutex<Line>,
    line_ended: Condvar,
    asked: AtomicUsize,
    waiting: AtomicUsize,
}

#[derive(Default)]
struct Line {
    unfinished: bool,
    server_done: bool,
}

impl Stderr {
    pub fn new(file: File) -> Arc<Self> {
        let (line, line_ended, asked, waiting) = Default::default();
        Arc::new(Self { file, line, line_ended, asked, waiting })
    }

    /// Passes on the server's bytes. If the client has closed stderr they are only recorded.
    pub fn forward(&self, bytes: &[u8]) {
        let mut line = self.lock();
        self.write(bytes);
        line.unfinished = bytes.last() != Some(&b'\n');
        if self.waiting.load(SeqCst) > 0 {
            self.line_ended.notify_all();
        }
    }

    /// No more will come from the server, so a notice need not wait for the end of its line.
    pub fn server_done(&self) {
        self.lock().server_done = true;
        self.line_ended.notify_all();
    }

    /// Another process follows, whose first line must not run on from the last one's.
    pub fn server_started(&self) {
        let mut line = self.lock();
        if std::mem::take(&mut line.server_done) && std::mem::take(&mut line.unfinished) {
            self.write(b"\n");
        }
    }

    /// Prints a `scry:` line between two of the server's lines. Returns at once.
    pub fn notify(self: &Arc<Self>, text: impl Display) {
        if self.asked.fetch_add(1, SeqCst) >= MAX_NOTICES {
            return;
        }
        let notice = format!("scry: {}\n", text.to_string().replace(char::is_control, " "));
        let this = self.clone();
        self.waiting.fetch_add(1, SeqCst);
        let print = move || {
            let in_line = |line: &mut Line| line.unfinished && !line.server_done;
            let waited = this.line_ended.wait_while(this.lock(), in_line);
            let mut line = waited.unwrap_or_else(PoisonError::into_inner);
            if std::mem::take(&mut line.unfinished) {
                this.write(b"\n");
            }
            this.write(notice.as_bytes());
            this.waiting.fetch_sub(1, SeqCst);
        };
        if thread::Builder::new().spawn(print).is_err() {
            self.waiting.fetch_sub(1, SeqCst);
        }
    }

    /// Waits for the notices to be printed, unless the client is not reading.
    pub fn flush(&self) {
        let start = Instant::now();
        while self.waiting.load(SeqCst) > 0 && start.elapsed() < FLUSH_LIMIT {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn write(&self, bytes: &[u8]) {
        let _ = pump::write_all(&self.file, bytes, || os::wait_writable(&self.file));
    }

    fn lock(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
