use std::{
    cell::OnceCell,
    sync::{Arc, Mutex, PoisonError},
};

use scry_home::DataDir;
use scry_traces::{InterruptHandle, Traces};

use crate::Result;

/// What one command or request works with. It opens `traces.db` when that is first needed.
///
/// Each has a connection of its own, so that a slow query holds up no other.
pub struct Context {
    data: DataDir,
    cancel: Cancel,
    traces: OnceCell<Traces>,
}

impl Context {
    pub fn new(data: &DataDir) -> Self {
        Self::cancellable(data, Cancel::default())
    }

    pub fn cancellable(data: &DataDir, cancel: Cancel) -> Self {
        Self { data: data.clone(), cancel, traces: OnceCell::new() }
    }

    pub fn data(&self) -> &DataDir {
        &self.data
    }

    /// The store, with all that it holds under today's redaction rules.
    pub fn traces(&self) -> Result<&Traces> {
        if let Some(traces) = self.traces.get() {
            return Ok(traces);
        }
        let traces = Traces::open(&self.data)?;
        *self.cancel.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(traces.interrupter());
        Ok(self.traces.get_or_init(|| traces))
    }
}

/// Lets another thread stop a [`Context`]'s query, which then fails with [`crate::ErrorCode::Cancelled`].
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<Option<InterruptHandle>>>);

impl Cancel {
    /// SQLite forgets an interrupt that finds no statement running, so repeat this until the query has ended.
    pub fn cancel(&self) {
        if let Some(query) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            query.interrupt();
        }
    }
}
