//! A pipe that several threads have lines for.
//!
//! A pump writes to the pipe that its own stream leads to, and so is held back by a slow reader. It never waits for
//! the other pipe, or two sides that both write a lot would stop each other: a thread started for that does.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, ErrorKind},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use crate::{os, pump};

const GATHERED_BYTES: usize = 64 << 10;
const STALL_CHECK: Duration = Duration::from_millis(100);

pub struct Outlet {
    state: Mutex<State>,
    written: Condvar,
}

#[derive(Default)]
struct State {
    file: Option<Arc<File>>,
    queue: VecDeque<Vec<u8>>,
    queued_bytes: usize,
    is_writing: bool,
    waiting: usize,
    is_closing: bool,
    has_failed: bool,
}

impl Outlet {
    pub fn new(file: Option<File>) -> Arc<Self> {
        let state = Mutex::new(State { file: file.map(Arc::new), ..State::default() });
        Arc::new(Self { state, written: Condvar::new() })
    }

    /// `None` once it is closed.
    pub fn file(&self) -> Option<Arc<File>> {
        self.lock().file.clone()
    }

    pub fn has_failed(&self) -> bool {
        self.lock().has_failed
    }

    pub fn is_empty(&self) -> bool {
        let state = self.lock();
        !state.is_writing && state.queue.is_empty()
    }

    pub fn push(&self, bytes: Vec<u8>) {
        let mut state = self.lock();
        if state.file.is_none() || state.has_failed {
            return;
        }
        state.queued_bytes += bytes.len();
        match state.queue.back_mut() {
            Some(last) if last.len() + bytes.len() <= GATHERED_BYTES => last.extend(bytes),
            _ => state.queue.push_back(bytes),
        }
    }

    /// Takes the next place for `bytes`. If it says `true`, they are not copied, and must be given to [`Self::write`].
    pub fn claim(&self, bytes: &[u8]) -> bool {
        let mut state = self.lock();
        if !state.is_writing && state.queue.is_empty() {
            state.is_writing = true;
            return true;
        }
        drop(state);
        self.push(bytes.into());
        false
    }

    /// Returns once `claimed` and all that is queued are written. `wait` is called while the pipe is full.
    pub fn write(&self, claimed: Option<&[u8]>, mut wait: impl FnMut(&File)) -> io::Result<()> {
        let mut state = self.lock();
        while claimed.is_none() && state.is_writing && !state.has_failed {
            let (after, is_stalled) = self.wait_for_writer(state);
            state = after;
            if let Some(file) = state.file.clone().filter(|_| is_stalled) {
                drop(state);
                wait(&file);
                state = self.lock();
            }
        }
        state.is_writing = true;
        let mut next = claimed.map(std::borrow::Cow::Borrowed);
        while let Some(bytes) = next.take().or_else(|| state.pop().map(Into::into)) {
            let file = state.file.clone();
            drop(state);
            let written = file.is_some_and(|file| {
                let go_on = || {
                    wait(&file);
                    !self.has_failed()
                };
                pump::write_while(&file, &bytes, go_on).is_ok()
            });
            state = self.lock();
            if !written {
                state.fail();
            }
        }
        state.is_writing = false;
        if state.is_closing {
            state.file = None;
        }
        if state.waiting > 0 {
            self.written.notify_all();
        }
        if state.has_failed { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// Has the queue written, and returns at once.
    pub fn write_later(self: &Arc<Self>) {
        let mut state = self.lock();
        if state.is_writing || state.queue.is_empty() {
            return;
        }
        let this = self.clone();
        let write = move || drop(this.write(Some(&[]), os::wait_writable));
        match thread::Builder::new().name("writer".into()).spawn(write) {
            Ok(_) => state.is_writing = true,
            Err(cause) => tracing::error!("a message waits for the next: {cause}"),
        }
    }

    /// Holds back a side that asks for ever more and reads none of it.
    pub fn wait_while_over(&self, bytes: usize) {
        let mut state = self.lock();
        while state.queued_bytes > bytes && state.is_writing {
            state = self.wait_for_writer(state).0;
        }
    }

    /// Closes the pipe once the queue is written.
    pub fn close(&self) {
        let mut state = self.lock();
        state.is_closing = true;
        if !state.is_writing && state.queue.is_empty() {
            state.file = None;
        }
    }

    /// Closes it now.
    pub fn abandon(&self) {
        let mut state = self.lock();
        state.fail();
        state.file = None;
    }

    /// Says whether the wait was in vain.
    fn wait_for_writer<'a>(&self, mut state: MutexGuard<'a, State>) -> (MutexGuard<'a, State>, bool) {
        state.waiting += 1;
        let (mut state, waited) =
            self.written.wait_timeout(state, STALL_CHECK).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        (state, waited.timed_out())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn pop(&mut self) -> Option<Vec<u8>> {
        self.queue.pop_front().inspect(|bytes| self.queued_bytes -= bytes.len())
    }

    fn fail(&mut self) {
        (self.has_failed, self.queued_bytes) = (true, 0);
        self.queue.clear();
    }
}
