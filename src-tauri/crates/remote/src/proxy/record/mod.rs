//! The thread that turns copies of traffic into journals.
//!
//! [`passage`] follows one exchange, [`runs`] says whose it is, and [`websocket`] finds a socket's messages.

mod passage;
mod runs;
mod websocket;

use std::{
    collections::HashMap,
    sync::{
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::RecvTimeoutError,
    },
    time::{Duration, Instant},
};

use scry_relay::journal::{Event, wall_us};

use super::tap::{Note, Notes, Step};
use passage::Passage;
pub(super) use runs::Journals;
use runs::Runs;

const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// For the unfinished messages of all exchanges together.
const HELD_BYTES: usize = 4 * MAX_MESSAGE;
/// The most that is recorded of one message. The indexer stores a quarter of that, and pairs by the rest.
const MAX_MESSAGE: usize = 64 << 20;

pub(super) struct Scribe {
    runs: Runs,
    passages: HashMap<u64, Passage>,
    held: usize,
}

impl Scribe {
    pub fn new(journals: Journals) -> Self {
        Self { runs: Runs::new(journals), passages: HashMap::new(), held: 0 }
    }

    /// Until every tap is gone.
    pub fn run(mut self, Notes { receiver, dropped }: Notes) {
        let mut swept = Instant::now();
        loop {
            let behind = match receiver.recv_timeout(SWEEP_EVERY) {
                Ok(note) => self.take(note, &dropped),
                Err(RecvTimeoutError::Timeout) => Duration::ZERO,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            if dropped.load(Relaxed) > 0 && self.runs.open().next().is_some() {
                self.gap(behind, dropped.swap(0, Relaxed));
            }
            if swept.elapsed() >= SWEEP_EVERY {
                self.runs.end_idle();
                swept = Instant::now();
            }
        }
    }

    /// Says how long the note had waited.
    fn take(&mut self, note: Note, dropped: &AtomicU64) -> Duration {
        let (exchange, at) = (note.exchange, note.at);
        if let Step::Request(asked) = note.step {
            self.passages.insert(exchange, Passage::new(*asked));
        } else if let Some(passage) = self.passages.get_mut(&exchange) {
            self.held -= passage.held();
            if passage.take(note, &mut self.runs) {
                self.passages.remove(&exchange);
            } else {
                self.held += passage.held();
            }
        }
        if self.held > HELD_BYTES
            && let Some(largest) = self.passages.values_mut().max_by_key(|passage| passage.held())
        {
            self.held -= largest.held();
            dropped.fetch_add(largest.held() as u64, Relaxed);
            largest.shed();
        }
        at.elapsed()
    }

    /// Nothing says whose traffic was dropped.
    fn gap(&self, behind: Duration, lost_bytes: u64) {
        let cause = "traffic came faster than it could be recorded";
        (self.runs.journals.notify)(&format!("there is a gap in the recording (the proxy goes on): {cause}"));
        let since = wall_us() - behind.as_micros() as i64;
        for run in self.runs.open() {
            run.recorder.as_of(Instant::now());
            run.recorder.event(&Event::Gap { since, cause: cause.into(), lost_bytes, mid_line: Vec::new() });
        }
    }
}
