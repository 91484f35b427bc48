//! The queries that are under way, so that the page can stop one.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use scry_api::{Cancel, Context};
use scry_home::DataDir;

/// The page's own number for a query.
pub type Ticket = u64;

#[derive(Clone, Default)]
pub struct Running(Arc<Mutex<HashMap<Ticket, Cancel>>>);

impl Running {
    pub fn under<T>(&self, ticket: Option<Ticket>, data: &DataDir, ask: impl FnOnce(&Context) -> T) -> T {
        let Some(ticket) = ticket else { return ask(&Context::new(data)) };
        let cancel = Cancel::default();
        self.all().insert(ticket, cancel.clone());
        let answer = ask(&Context::cancellable(data, cancel));
        self.all().remove(&ticket);
        answer
    }

    pub fn interrupt(&self, ticket: Ticket) {
        if let Some(query) = self.all().get(&ticket) {
            query.cancel();
        }
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Ticket, Cancel>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
