//! The client's requests whose answers matter to a rule, and the tasks that calls have become.

use std::{collections::HashMap, sync::Arc, time::Instant};

use scry_wire::Id;

use super::Active;

/// Past this the older half is forgotten, and their answers pass unchanged.
const MAX_OPEN: usize = 10_000;

pub(super) enum Request {
    Opening,
    List {
        is_first_page: bool,
    },
    Listen,
    Call(Arc<Call>),
    /// `tasks/result`, or `tasks/get` and the like, whose result is a task's state.
    Task {
        call: Arc<Call>,
        is_state: bool,
    },
}

pub(super) struct Call {
    /// As JSON text.
    pub id: String,
    pub tool: String,
    pub session: Option<String>,
    /// Those that picked it and act on its answer.
    pub rules: Vec<Arc<Active>>,
    pub sent: Instant,
    /// Empty unless a rule asks about it.
    pub request: String,
}

#[derive(Default)]
pub(super) struct Pending {
    /// A client may use one id for calls that overlap.
    requests: HashMap<Id, Vec<(u64, Request)>>,
    tasks: HashMap<String, (u64, Arc<Call>)>,
    open: usize,
    made: u64,
}

impl Pending {
    pub fn add(&mut self, id: Id, request: Request) {
        if self.open >= MAX_OPEN {
            let oldest = self.made - MAX_OPEN as u64 / 2;
            self.requests.retain(|_, same| {
                same.retain(|(number, _)| *number > oldest);
                !same.is_empty()
            });
            self.open = self.requests.values().map(Vec::len).sum();
        }
        (self.made, self.open) = (self.made + 1, self.open + 1);
        self.requests.entry(id).or_default().push((self.made, request));
    }

    /// The request that an answer with this id belongs to, and its own id.
    pub fn take(&mut self, id: &Id) -> Option<(Id, Request)> {
        let (id, mut same) =
            self.requests.remove_entry(id).or_else(|| self.requests.remove_entry(&id.as_number()?))?;
        let (_, request) = same.remove(0);
        self.open -= 1;
        if !same.is_empty() {
            self.requests.insert(id.clone(), same);
        }
        Some((id, request))
    }

    pub fn running(&self) -> impl Iterator<Item = &Call> {
        self.requests.values().flatten().filter_map(|(_, request)| match request {
            Request::Call(call) => Some(&**call),
            _ => None,
        })
    }

    /// It stays after it has ended, since its result can be asked for again.
    pub fn add_task(&mut self, task: String, call: Arc<Call>) {
        if self.tasks.len() >= MAX_OPEN {
            let oldest = self.made - MAX_OPEN as u64 / 2;
            self.tasks.retain(|_, (number, _)| *number > oldest);
        }
        self.tasks.insert(task, (self.made, call));
    }

    pub fn task(&self, task: &str) -> Option<Arc<Call>> {
        self.tasks.get(task).map(|(_, call)| call.clone())
    }
}
