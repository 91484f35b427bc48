//! The tools of an agent's servers: how the model sees them, and checking and sending its calls.

mod names;
mod result;
mod schema;
pub(crate) mod secrets;
mod servers;

use std::sync::Arc;

use scry_host::{Item, ItemKind, Request, Session};
use scry_redact::Redactor;
use scry_wire::Status;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::{Error, provider::Definition};
pub use servers::{KeylessLauncher, ToolServer};

const NAMES_SUGGESTED: usize = 40;

/// Which of its servers' tools the model gets, by default all, and which run unasked, by default the read-only ones.
#[derive(Debug, Clone, Default)]
pub struct ToolChoice {
    /// Each is `TOOL` or `SERVER/TOOL`.
    pub only: Vec<String>,
    pub read_only: bool,
    /// Named in the same way. The model gets these beside `only`.
    pub allowed: Vec<String>,
    pub allows_all: bool,
}

pub(crate) struct Tool {
    pub server: String,
    pub item: Item,
    /// Whether it may change things without anybody being asked.
    pub is_allowed: bool,
    session: Arc<Session>,
}

/// Each tool, and at the same place what the model is told of it.
pub(crate) struct Toolset {
    tools: Vec<Tool>,
    pub definitions: Vec<Definition>,
}

impl Toolset {
    pub async fn list(
        servers: &[(String, Arc<Session>)],
        choice: &ToolChoice,
        redactor: &Redactor,
    ) -> Result<Self, Error> {
        let mut tools = Vec::new();
        for (server, session) in servers.iter().filter(|(_, it)| it.greeting.offers.contains(&ItemKind::Tool))
        {
            let failed = |error: scry_host::Error| Error::Tools {
                server: server.clone(),
                reason: redactor.text(&error.to_string()).into(),
            };
            for item in session.list(ItemKind::Tool).await.map_err(failed)? {
                let mut tool =
                    Tool { server: server.clone(), item, is_allowed: false, session: session.clone() };
                tool.is_allowed = choice.allows_all || tool.is_among(&choice.allowed);
                tools.push(tool);
            }
        }
        let mut named = choice.only.iter().chain(&choice.allowed);
        if let Some(name) = named.find(|name| !tools.iter().any(|tool| tool.is_called(name))) {
            return Err(Error::UnknownTool {
                name: name.clone(),
                known: tools.iter().map(Tool::path).collect(),
            });
        }
        tools.retain(|tool| {
            choice.only.is_empty() || tool.is_among(&choice.only) || tool.is_among(&choice.allowed)
        });
        tools.retain(|tool| tool.item.read_only || !choice.read_only);
        Ok(Self { definitions: definitions(&tools, redactor), tools })
    }

    /// The error is for the model.
    pub fn find(&self, name: &str) -> Result<&Tool, String> {
        let found = self.definitions.iter().position(|definition| definition.name == name);
        found.map(|at| &self.tools[at]).ok_or_else(|| {
            let known: Vec<_> =
                self.definitions.iter().take(NAMES_SUGGESTED).map(|it| it.name.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            format!("There is no tool `{name:.128}`. There are: {known}.")
        })
    }
}

fn definitions(tools: &[Tool], redactor: &Redactor) -> Vec<Definition> {
    let has_several_servers = tools.iter().any(|tool| tool.server != tools[0].server);
    let ids: Vec<_> = tools.iter().map(|tool| redactor.text(&tool.item.id)).collect();
    let real: Vec<_> = tools.iter().zip(&ids).map(|(tool, id)| (tool.server.as_str(), id.as_ref())).collect();
    let define = |(Tool { server, item, .. }, name): (&Tool, String)| {
        let about = redactor.text(item.description.as_ref().or(item.title.as_ref()).unwrap_or(&item.id));
        Definition {
            name,
            description: if has_several_servers { format!("[{server}] {about}") } else { about.into() },
            parameters: schema::for_model(&schema::of(&redactor.text(&item.definition))),
        }
    };
    tools.iter().zip(names::for_model(&real)).map(define).collect()
}

impl Tool {
    fn path(&self) -> String {
        format!("{}/{}", self.server, self.item.id)
    }

    fn is_called(&self, name: &str) -> bool {
        self.item.id == name || self.path() == name
    }

    fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.is_called(name))
    }

    /// Whether it was marked read-only when it was listed, and still is. A server need not announce a change.
    pub async fn is_read_only_now(&self) -> Result<bool, String> {
        if !self.item.read_only {
            return Ok(false);
        }
        let listed = self.session.list(ItemKind::Tool).await;
        let listed =
            listed.map_err(|error| format!("Cannot tell whether the tool is still read-only: {error}."))?;
        // Of two tools with one name, the server may run either.
        let marks: Vec<_> = listed.iter().filter(|it| it.id == self.item.id).map(|it| it.read_only).collect();
        match marks.is_empty() {
            true => Err("The server no longer has this tool.".into()),
            false => Ok(!marks.contains(&false)),
        }
    }

    /// `written` is JSON text. The error is for the model.
    pub fn arguments(&self, written: &str) -> Result<Map<String, Value>, String> {
        let arguments =
            scry_host::parse_object("The arguments", written).map_err(|error| format!("{error}."))?;
        let describe = |fault: scry_host::InputFault| match fault.field {
            Some(field) => format!("`{field}`: {}", fault.message),
            None => fault.message,
        };
        let schema = schema::of(&self.item.definition).to_string();
        let faults: Vec<_> = scry_host::validate(&schema, written).into_iter().map(describe).collect();
        match faults.is_empty() {
            true => Ok(arguments),
            false => Err(format!("The arguments do not fit the tool's schema. {}.", faults.join("; "))),
        }
    }

    /// How it went, how many milliseconds it took, and what to tell the model.
    pub async fn send(
        &self,
        arguments: Map<String, Value>,
        meta: Map<String, Value>,
        redactor: &Redactor,
        cancel: &CancellationToken,
    ) -> (Status, Option<f64>, String) {
        let request = Request { meta, ..Request::call(&self.item.id, arguments, self.item.needs_task) };
        let outcome =
            self.session.send(request, &|_| {}, cancel.cancelled()).await.outcome(None).redacted(redactor);
        (outcome.status, outcome.duration_ms, result::text(&outcome))
    }
}
