//! `scry serve content` and `scry serve prompts`: one handler, over either half of the library.

mod completion;
mod content;
mod editing;
mod handler;
mod lookup;
mod prompts;
mod recall;
mod resources;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use chrono::{DateTime, Utc};
use scry_home::DataDir;
use scry_serve::{Answer, Changes, Failure, Server, Toolbox, Transport};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{ContextLimits, ContextSubject, Error, Library};

#[derive(Clone)]
pub struct LibraryServer {
    subject: ContextSubject,
    desk: Arc<Mutex<Desk>>,
}

/// The library, and what this process remembers of its clients.
struct Desk {
    library: Library,
    /// The version of each item that was last handed out, by id.
    versions: HashMap<String, DateTime<Utc>>,
    given: completion::GivenValues,
}

impl LibraryServer {
    pub fn tools(subject: ContextSubject) -> Toolbox<Self> {
        match subject {
            ContextSubject::Content => content::tools(),
            ContextSubject::Prompts => prompts::tools(),
        }
    }

    pub fn run(subject: ContextSubject, transport: Transport, data: &DataDir) -> Result<(), Error> {
        let changes = Changes::default();
        let _watch = resources::announce_changes(subject, data, changes.clone())?;
        let desk =
            Desk { library: Library::open(data)?, versions: HashMap::new(), given: Default::default() };
        let handler = Self { subject, desk: Arc::new(Mutex::new(desk)) };
        let mut server = Server::new(handler).tools(Self::tools(subject)).changes(changes);
        for about in [ContextSubject::Content, ContextSubject::Prompts] {
            server = server.get(&format!("/mcp/context/{}", about.name()), move |server: &Self, limits| {
                Ok(server.desk().library.context(about, limits)?.object)
            });
        }
        Ok(server.run(transport, data)?)
    }

    /// A panic rolls its transaction back, so it leaves nothing half done.
    fn desk(&self) -> MutexGuard<'_, Desk> {
        let mut desk = self.desk.lock().unwrap_or_else(PoisonError::into_inner);
        // The request then fails too, and the next one tries again.
        desk.library.keep_current().unwrap_or_else(scry_home::log::record);
        desk
    }

    fn get_context(&self, limits: ContextLimits) -> Result<Answer, Failure> {
        let context = self.desk().library.context(self.subject, limits)?;
        Answer::structured(context.markdown, &context.object)
    }
}

impl ContextSubject {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Content => "content",
            Self::Prompts => "prompts",
        }
    }
}

/// An item as JSON, without the empty fields that would only cost tokens.
fn shown(item: &impl Serialize) -> Value {
    let mut shown = json!(item);
    let is_empty = |value: &Value| [Value::Null, json!(""), json!([]), json!(false)].contains(value);
    if let Some(fields) = shown.as_object_mut() {
        fields.retain(|name, value| name == "tags" || !(name == "label" || is_empty(value)));
    }
    shown
}
