//! A locked keyring waits for its password without end, and a relay's client must get an answer.

use std::{
    sync::{Mutex, PoisonError, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

pub(crate) struct Deadline {
    limit: Duration,
    /// The last call that ran out of time, and when it did.
    overdue: Mutex<Option<(JoinHandle<()>, Instant)>>,
}

impl Deadline {
    pub const fn new(limit: Duration) -> Self {
        Self { limit, overdue: Mutex::new(None) }
    }

    /// `None` if `call` takes too long. It goes on, so that the user can still answer its prompt. Meanwhile others
    /// get `None` at once, rather than queue more prompts, though not for ever: its keyring may have been restarted.
    pub fn run<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let overdue = || self.overdue.lock().unwrap_or_else(PoisonError::into_inner);
        if overdue().as_ref().is_some_and(|(call, at)| !call.is_finished() && at.elapsed() < 3 * self.limit) {
            return None;
        }
        let (sender, answer) = mpsc::channel();
        let call = thread::spawn(move || _ = sender.send(call()));
        answer.recv_timeout(self.limit).inspect_err(|_| *overdue() = Some((call, Instant::now()))).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_waits_is_given_up_and_holds_back_others_until_it_ends() {
        let deadline = Deadline::new(Duration::from_millis(500));
        let (answer, prompt) = mpsc::channel::<()>();
        assert_eq!(deadline.run(move || prompt.recv().is_ok()), None);
        assert_eq!(deadline.run(|| "a second prompt"), None);
        drop(answer);
        while !deadline.overdue.lock().unwrap().as_ref().unwrap().0.is_finished() {
            thread::yield_now();
        }
        assert_eq!(deadline.run(|| "unlocked"), Some("unlocked"));
    }
}
