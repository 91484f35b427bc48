//! What a server says besides its answers during a replay: its stderr, and its questions.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use scry_host::{Event, Listener, OutputSource};
use scry_redact::{Lines, Redactor};
use serde_json::Value;

const STDERR_LINES: usize = 40;

#[derive(Clone, Default)]
pub(super) struct Listening(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Redacted.
    stderr: VecDeque<String>,
    log: Lines,
    /// By method, for the call that is running.
    answers: Vec<(String, Option<Value>)>,
}

impl Listening {
    /// `others` gets every event but the questions that have a recorded answer.
    pub fn listener(&self, redactor: Redactor, others: Listener) -> Listener {
        let listening = self.clone();
        Arc::new(move |event| {
            let mut state = listening.state();
            if let Event::Output(OutputSource::Stderr, text) = &event {
                let line = redactor.line(&mut state.log, text).into_owned();
                state.stderr.push_back(line);
                if state.stderr.len() > STDERR_LINES {
                    state.stderr.pop_front();
                }
            }
            let place = match &event {
                Event::Question { method, .. } => state.answers.iter().position(|(asked, _)| asked == method),
                _ => None,
            };
            let answer = place.map(|at| state.answers.remove(at).1);
            drop(state);
            match (answer, event) {
                // The server may have withdrawn its question.
                (Some(Some(answer)), Event::Question { reply, .. }) => _ = reply.send(answer),
                (Some(_), _) => {}
                (None, event) => others(event),
            }
        })
    }

    /// Gives the answers of the call before that nobody asked for.
    pub fn answer_with(&self, answers: Vec<(String, Option<Value>)>) -> Vec<(String, Option<Value>)> {
        std::mem::replace(&mut self.state().answers, answers)
    }

    pub fn take_stderr(&self) -> Vec<String> {
        self.state().stderr.drain(..).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
