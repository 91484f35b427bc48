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
    sync::{Mutex, MutexGuard, PoisonError},
};

use chrono::{DateTime, Utc};
use scry_api::{
    Context, Result,
    contexts::{self, ContextLimits, ContextSubject},
};
use scry_home::DataDir;
use scry_serve::{Answer, Failure, Server, ToolSummary, Toolbox, Transport};
use serde::Serialize;
use serde_json::{Value, json};

struct LibraryServer {
    subject: ContextSubject,
    data: DataDir,
    /// The version of each item that was last handed out, by id.
    versions: Mutex<HashMap<String, DateTime<Utc>>>,
    given: Mutex<completion::GivenValues>,
}

pub fn run(context: &Context, transport: Transport, subject: ContextSubject) -> Result<()> {
    let (instructions, tools) = offer(subject);
    let (data, (versions, given)) = (context.data().clone(), Default::default());
    let mut server =
        Server::new(subject.name(), instructions, LibraryServer { subject, data, versions, given }, tools);
    let offered = server.capabilities();
    let resources = offered.resources.get_or_insert_default();
    (resources.subscribe, resources.list_changed) = (Some(true), Some(true));
    offered.prompts.get_or_insert_default().list_changed =
        (subject == ContextSubject::Prompts).then_some(true);
    let _watch = resources::announce_changes(context, subject, server.changes())?;
    for about in [ContextSubject::Content, ContextSubject::Prompts] {
        server = server.get(&format!("/mcp/context/{}", about.name()), move |server, limits| {
            Ok(contexts::get(&server.context(), about, limits)?.object)
        });
    }
    server.run(transport, context.data()).map_err(crate::not_served)
}

pub fn tools(subject: ContextSubject) -> Vec<ToolSummary> {
    offer(subject).1.summaries()
}

fn offer(subject: ContextSubject) -> (&'static str, Toolbox<LibraryServer>) {
    match subject {
        ContextSubject::Content => (content::INSTRUCTIONS, content::tools()),
        ContextSubject::Prompts => (prompts::INSTRUCTIONS, prompts::tools()),
    }
}

impl LibraryServer {
    fn context(&self) -> Context {
        Context::new(&self.data)
    }

    fn get_context(&self, limits: ContextLimits) -> Result<Answer, Failure> {
        let context = contexts::get(&self.context(), self.subject, limits)?;
        Answer::structured(context.markdown, &context.object)
    }
}

fn lock<T>(memory: &Mutex<T>) -> MutexGuard<'_, T> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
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
