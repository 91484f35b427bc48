//! Starting a server and greeting it.

use std::{future::pending, path::Path, time::Duration};

use scry_checks::Revision;
use scry_wire::{
    BridgeFailure,
    describe::Answer,
    handshake::{self, ClientHello, INITIALIZED, LEGACY_VERSION, MODERN_VERSION},
    json::Json,
};
use serde::Serialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::{
    Era, Event, ItemKind, Listener, OutputSource, Request, Session, SessionOptions, connection::Connection,
    process::Exit, reply::NoReply,
};
use crate::{Error, Launch, Launcher};

/// How long discovery is waited for before `initialize` is sent instead.
const DISCOVERY_WAIT: Duration = Duration::from_secs(10);
const MAX_QUOTE: usize = 300;
const UNSUPPORTED_VERSION: i64 = -32022;

/// What a server says about itself.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Greeting {
    pub protocol_version: String,
    pub modern: bool,
    /// Its name and version.
    pub server: Option<String>,
    pub instructions: Option<String>,
    /// The lists that it declares.
    pub offers: Vec<ItemKind>,
    /// As JSON text.
    pub capabilities: String,
}

enum Fault {
    NoReply(NoReply),
    /// The JSON-RPC error, as text.
    Refused {
        code: i64,
        error: String,
    },
    NoCommonVersion,
    Invalid {
        method: &'static str,
        member: &'static str,
    },
}

struct Failure {
    fault: Fault,
    /// Some legacy servers exit at a first request that is not `initialize`, ignore it, or answer it with nonsense.
    may_be_discovery: bool,
}

impl Session {
    /// The server has ended by the time that this fails.
    pub async fn start(
        launcher: &dyn Launcher,
        launch: &Launch,
        options: SessionOptions,
        listener: Listener,
    ) -> Result<Self, Error> {
        let (hello, mut era) = hello(&options)?;
        let (limit, mut note) = (Duration::from_secs(options.timeout_seconds.into()), "Starting");
        let (connection, greeting) = loop {
            listener(Event::Output(OutputSource::Start, note.into()));
            let connection = Connection::start(launcher, launch, roots(&options, &launch.cwd), &listener)?;
            let failure = match open(&connection, &hello, era, limit).await {
                Ok(greeting) => break (connection, greeting),
                Err(failure) => failure,
            };
            let exit = connection.process.stop().await;
            if era != Era::Auto || !failure.may_be_discovery || exit.never_ran() {
                let reason = failure.fault.explain(launch, exit);
                return Err(Error::Opening {
                    server: launch.server.clone(),
                    reason,
                    never_ran: exit.never_ran(),
                });
            }
            tracing::info!(
                server = launch.server,
                "discovery failed, so the server is started again without it"
            );
            (era, note) = (Era::Legacy, "Starting again, without `server/discover`");
        };
        tracing::info!(server = launch.server, version = greeting.protocol_version, "opened a session");
        let hello = ClientHello { version: greeting.protocol_version.clone(), ..hello };
        let (secrets, redactor) = (launch.secrets().into(), launch.redactor());
        let session = Self { greeting, connection, hello, options, secrets, redactor };
        if session.options.attended {
            session.subscribe();
        }
        Ok(session)
    }

    /// Asks for logs and for news of changed lists. A server may refuse either, so no answer is awaited.
    fn subscribe(&self) {
        let declared: Value = serde_json::from_str(&self.greeting.capabilities).unwrap_or_default();
        let wanted = list_changes(&declared);
        if self.greeting.modern && !wanted.is_empty() {
            self.send_unawaited(&Request::new("subscriptions/listen", json!({ "notifications": wanted })));
        } else if !self.greeting.modern && declared["logging"].is_object() {
            self.send_unawaited(&Request::new("logging/setLevel", json!({ "level": "debug" })));
        }
    }
}

/// The filter that subscribes to each list whose changes a server with these capabilities announces.
pub(crate) fn list_changes(capabilities: &Value) -> Map<String, Value> {
    let changing = ["tools", "prompts", "resources"]
        .into_iter()
        .filter(|list| capabilities[list]["listChanged"] == true);
    changing.map(|list| (format!("{list}ListChanged"), true.into())).collect()
}

/// Unless it is borrowed, `hello` is the modern one.
async fn open(
    connection: &Connection,
    hello: &ClientHello,
    era: Era,
    limit: Duration,
) -> Result<Greeting, Failure> {
    let legacy = ClientHello { version: LEGACY_VERSION.into(), ..hello.clone() };
    let first = if era == Era::Legacy && hello.is_modern() { &legacy } else { hello };
    let wait = if era == Era::Auto { limit.min(DISCOVERY_WAIT) } else { limit };
    let fault = match greet(connection, first, wait).await {
        Ok(greeting) => return Ok(greeting),
        Err(fault) => fault,
    };
    // Either way `initialize` gets the whole timeout: here, or else in a second process.
    let was_ignored = match fault {
        Fault::Refused { code, .. } if era == Era::Auto && !matches!(code, -32021 | -32020) => false,
        Fault::NoReply(NoReply::TimedOut(_)) if wait < limit => true,
        fault => return Err(Failure { fault, may_be_discovery: true }),
    };
    tracing::debug!(was_ignored, "discovery failed, so `initialize` is sent");
    greet(connection, &legacy, limit).await.map_err(|fault| {
        let is_silent = matches!(fault, Fault::NoReply(NoReply::TimedOut(_)));
        Failure { may_be_discovery: was_ignored && !is_silent, fault }
    })
}

async fn greet(connection: &Connection, hello: &ClientHello, limit: Duration) -> Result<Greeting, Fault> {
    let (method, params) = hello.opening();
    let frame = connection
        .exchange(hello, (method, params), limit, &drop, pending())
        .await
        .map_err(Fault::NoReply)?;
    let invalid = |member| Fault::Invalid { method, member };
    let answer = Answer::of(&frame).ok_or(invalid("result"))?;
    let (members, said) = (answer.value.object(), answer.greeting());
    if answer.is_rpc_error {
        return Err(match members.get("code").and_then(Json::number).unwrap_or_default() as i64 {
            UNSUPPORTED_VERSION if hello.is_modern() => Fault::NoCommonVersion,
            code => Fault::Refused { code, error: answer.value.text().into() },
        });
    }
    let version = if hello.is_modern() {
        let supported = members.get("supportedVersions").ok_or(invalid("supportedVersions"))?.items();
        supported.into_iter().filter_map(Json::string).find(|it| *it == hello.version).map(String::from)
    } else {
        let named = said.protocol_version.ok_or(invalid("protocolVersion"))?;
        Some(named).filter(|named| *named == hello.version || Revision::parse(named).is_some())
    };
    let (version, capabilities) =
        (version.ok_or(Fault::NoCommonVersion)?, said.capabilities.ok_or(invalid("capabilities"))?);
    connection.agree_on(&version);
    if !hello.is_modern() {
        connection.process.input.send(handshake::notification(INITIALIZED, None));
    }
    let declared = members.object("capabilities");
    Ok(Greeting {
        modern: handshake::is_modern(&version),
        protocol_version: version,
        server: said.server.map(|it| format!("{} {}", it.name, it.version.unwrap_or_default())),
        instructions: members.string("instructions").map(String::from),
        offers: ItemKind::ALL.into_iter().filter(|kind| declared.get(kind.capability()).is_some()).collect(),
        capabilities,
    })
}

impl Fault {
    fn explain(self, launch: &Launch, exit: Exit) -> String {
        match self {
            Self::NoReply(NoReply::TimedOut(limit)) => {
                format!("it sent no response within {} s", limit.as_secs())
            }
            Self::NoReply(NoReply::Closed) => format!("it {exit} before it answered"),
            Self::NoReply(_) => "its first response does not belong to the first request".into(),
            Self::NoCommonVersion => "it speaks no protocol revision that was asked for".into(),
            Self::Invalid { method, member } => {
                format!("its response to `{method}` is not valid at `{member}`")
            }
            Self::Refused { code, error } => {
                match BridgeFailure::read(&error).filter(|_| launch.remote.is_some()) {
                    Some((_, reason)) => reason,
                    None => {
                        let message = Json::parse(&error).and_then(|error| error.object().string("message"));
                        let said = launch.redactor().excerpt(&message.unwrap_or_default(), MAX_QUOTE);
                        format!("it refused to initialize, with error {code}: {said}").trim_end().into()
                    }
                }
            }
        }
    }
}

/// Scry keeps its own name with a borrowed handshake, so that its calls are never taken for that client's.
fn hello(options: &SessionOptions) -> Result<(ClientHello, Era), Error> {
    let (mut hello, mut era) = (ClientHello::new(MODERN_VERSION), options.era);
    if let Some(borrowed) = &options.handshake {
        hello.version = borrowed.protocol_version.clone();
        hello.capabilities = super::parse_object("the recorded capabilities", &borrowed.capabilities)?.into();
        era = if hello.is_modern() { Era::Modern } else { Era::Legacy };
    } else if options.attended {
        hello.capabilities = json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {} });
    }
    if !options.roots.is_empty() && hello.capabilities.get("roots").is_none() {
        hello.capabilities["roots"] = json!({});
    }
    // Without this extension a modern server answers at once, rather than with a task to poll.
    if let Some(extensions) = hello.capabilities.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.remove("io.modelcontextprotocol/tasks");
    }
    Ok((hello, era))
}

/// A borrowed handshake may declare roots, and a client's root is then usually its project.
fn roots(options: &SessionOptions, cwd: &Path) -> Value {
    if let Some(recorded) = options.recorded_roots.as_ref().and_then(|text| serde_json::from_str(text).ok()) {
        return recorded;
    }
    let project = [String::new()];
    let given =
        if options.roots.is_empty() && options.handshake.is_some() { &project[..] } else { &options.roots };
    let root = |root: &String| {
        if root.contains("://") {
            return json!({ "uri": root });
        }
        let path: std::path::PathBuf = cwd.join(root).components().collect();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        json!({ "uri": Url::from_file_path(&path).map_or_else(|()| root.clone(), String::from), "name": name })
    };
    json!({ "roots": given.iter().map(root).collect::<Vec<_>>() })
}
