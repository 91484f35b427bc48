//! The thread that turns copies of traffic into journals.
//!
//! [`exchange`] follows one exchange, [`runs`] says whose it is, and [`websocket`] finds a socket's messages.

mod exchange;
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

use exchange::RecordedExchange;
pub(super) use runs::Journals;
use runs::Runs;
use scry_journal::{Event, wall_us};

use super::tap::{TapEvent, TapEvents, TapStep};

const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// For the unfinished messages of all exchanges together.
const HELD_BYTES: usize = 4 * MAX_MESSAGE;
/// The most that is recorded of one message. The indexer stores a quarter of that, and pairs by the rest.
const MAX_MESSAGE: usize = 64 << 20;

pub(super) struct JournalWriter {
    runs: Runs,
    exchanges: HashMap<u64, RecordedExchange>,
    held: usize,
}

impl JournalWriter {
    pub fn new(journals: Journals) -> Self {
        Self { runs: Runs::new(journals), exchanges: HashMap::new(), held: 0 }
    }

    /// Until every tap is gone.
    pub fn run(mut self, TapEvents { receiver, dropped }: TapEvents) {
        let mut swept = Instant::now();
        loop {
            let behind = match receiver.recv_timeout(SWEEP_EVERY) {
                Ok(event) => self.take(event, &dropped),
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

    /// Says how long the event had waited.
    fn take(&mut self, event: TapEvent, dropped: &AtomicU64) -> Duration {
        let (exchange, at) = (event.exchange, event.at);
        if let TapStep::Request(head) = event.step {
            self.exchanges.insert(exchange, RecordedExchange::new(*head));
        } else if let Some(recorded) = self.exchanges.get_mut(&exchange) {
            self.held -= recorded.held();
            if recorded.take(event, &mut self.runs) {
                self.exchanges.remove(&exchange);
            } else {
                self.held += recorded.held();
            }
        }
        if self.held > HELD_BYTES
            && let Some(largest) = self.exchanges.values_mut().max_by_key(|recorded| recorded.held())
        {
            self.held -= largest.held();
            dropped.fetch_add(largest.held() as u64, Relaxed);
            largest.drop_held();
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
