//! Starting a server and greeting it.

use std::{
    path::Path,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::{
    model::{ClientConfig, Implementation, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt},
};
use scry_wire::BridgeFailure;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{sync::broadcast, time::timeout};

use super::{
    Era, Event, ItemKind, Listener, OutputSource, Request, Session, SessionOptions, pipes::Pipes,
    process::Process, questions::Answerer,
};
use crate::{CLIENT_NAME, Error, Launch, Launcher, remote::SignInWatch};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

/// How long rmcp waits for discovery before it sends `initialize` instead. It cannot be set.
const DISCOVERY_WAIT: Duration = Duration::from_secs(10);
const MAX_QUOTE: usize = 300;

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

struct Failure {
    reason: String,
    /// Some legacy servers exit at a first request that is not `initialize`, ignore it, or answer it with nonsense.
    probe_may_be_the_cause: bool,
    /// rmcp gave up on discovery while the user was signing in, and the server then refused `initialize`.
    sign_in_may_be_the_cause: bool,
}

impl Session {
    /// The server has ended by the time that this fails.
    pub async fn start(
        launcher: &dyn Launcher,
        launch: &Launch,
        options: SessionOptions,
        listener: Listener,
    ) -> Result<Self, Error> {
        let (config, era) = introduction(&options)?;
        let began = Instant::now();
        let mut opened = Self::open(launcher, launch, &options, (&config, era), &listener).await?;
        let signed_in = match &opened {
            Ok(session) => !session.greeting.modern && session.sign_in.took_part_of(Duration::MAX),
            Err(failure) => failure.sign_in_may_be_the_cause,
        };
        if era == Era::Auto && signed_in && began.elapsed() >= DISCOVERY_WAIT {
            if let Ok(session) = opened {
                session.stop().await;
            }
            opened = Self::open(launcher, launch, &options, (&config, era), &listener).await?;
        }
        if era == Era::Auto && opened.as_ref().is_err_and(|failure| failure.probe_may_be_the_cause) {
            opened = Self::open(launcher, launch, &options, (&config, Era::Legacy), &listener).await?;
        }
        let session = opened
            .map_err(|Failure { reason, .. }| Error::Opening { server: launch.server.clone(), reason })?;
        if options.attended {
            session.follow().await;
        }
        Ok(session)
    }

    async fn open(
        launcher: &dyn Launcher,
        launch: &Launch,
        options: &SessionOptions,
        (config, era): (&ClientConfig, Era),
        listener: &Listener,
    ) -> Result<Result<Self, Failure>, Error> {
        let is_retry = era != options.era && options.handshake.is_none();
        let note = if is_retry { "Starting again, without the discovery probe" } else { "Starting" };
        listener(Event::Output(OutputSource::Start, note.into()));
        let (process, stdin, stdout, stderr) = Process::start(launcher, launch)?;
        let signs = broadcast::channel(64).0;
        let sign_in = SignInWatch::default();
        let pipes = Pipes::new((stdin, stdout, stderr), &watched(listener, launch, &sign_in), &signs);
        let borrowed = options.handshake.as_ref().map(|_| config.protocol_version.clone());
        let preferred_versions = vec![borrowed.unwrap_or(ProtocolVersion::LATEST)];
        let mode = match era {
            Era::Auto => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
            Era::Modern => ClientLifecycleMode::Discover { preferred_versions },
            Era::Legacy => ClientLifecycleMode::Initialize,
        };
        let answerer =
            Answerer::new(config.clone(), roots(options, &launch.cwd), listener.clone(), signs.clone());
        // Either way `initialize` gets the whole timeout: after rmcp's wait, or else in a second process.
        let falls_back_in_time = era == Era::Auto && options.timeout() > DISCOVERY_WAIT;
        let limit = options.timeout() + if falls_back_in_time { DISCOVERY_WAIT } else { Duration::ZERO };
        let outcome = {
            let mut opening = pin!(answerer.serve_with_lifecycle(pipes, mode));
            loop {
                match timeout(limit, &mut opening).await {
                    Err(_) if sign_in.took_part_of(limit) => {}
                    outcome => break outcome,
                }
            }
        };
        let error = match outcome {
            Ok(Ok(service)) => {
                let greeting = Greeting::of(&json!(service.peer_info().as_deref()));
                let (options, secrets, redactor) =
                    (options.clone(), launch.secrets().into(), launch.redactor());
                return Ok(Ok(Self {
                    greeting,
                    service,
                    process,
                    signs,
                    options,
                    secrets,
                    redactor,
                    sign_in,
                    is_remote: launch.remote.is_some(),
                }));
            }
            Ok(Err(error)) => Some(error),
            Err(_) => None,
        };
        let ending = process.stop().await;
        let (error, fell_back) = match error {
            Some(ClientInitializeError::LegacyFallbackFailed { fallback, .. }) => (Some(*fallback), true),
            error => (error, false),
        };
        if let Some(ClientInitializeError::JsonRpcError(error)) = &error
            && let Some((_, reason)) =
                BridgeFailure::read(&json!(error).to_string()).filter(|_| launch.remote.is_some())
        {
            return Ok(Err(Failure {
                reason,
                probe_may_be_the_cause: false,
                sign_in_may_be_the_cause: false,
            }));
        }
        let sign_in_may_be_the_cause = error.is_some() && sign_in.took_part_of(Duration::MAX);
        let probe_may_be_the_cause =
            (error.is_some() || !falls_back_in_time) && !fell_back && !ending.never_ran();
        let reason = match error {
            None => format!("it gave no answer within {} s", options.timeout_seconds),
            Some(
                ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. },
            ) => {
                format!("it {ending} before it answered")
            }
            Some(ClientInitializeError::NoCompatibleProtocolVersion { .. }) => {
                "it speaks no protocol revision that was asked for".into()
            }
            Some(ClientInitializeError::JsonRpcError(error)) => {
                let said = launch.redactor().excerpt(&error.message, MAX_QUOTE);
                format!("it refused the opening request with error {}: {said}", error.code.0)
            }
            Some(ClientInitializeError::ResponseDecode { method, path, .. }) => {
                format!(
                    "its answer to `{method}` is not valid {}",
                    if path.is_empty() { path } else { format!("at `{path}`") }
                )
            }
            Some(_) => "its first answer does not belong to the opening request".into(),
        };
        Ok(Err(Failure {
            reason: reason.trim_end().into(),
            probe_may_be_the_cause,
            sign_in_may_be_the_cause,
        }))
    }

    /// Asks for logs and for news of changed lists. A server may refuse either, so no answer is awaited.
    async fn follow(&self) {
        let declared: Value = serde_json::from_str(&self.greeting.capabilities).unwrap_or_default();
        let changing = ["tools", "prompts", "resources"]
            .into_iter()
            .filter(|list| declared[list]["listChanged"] == true);
        let wanted: serde_json::Map<_, _> =
            changing.map(|list| (format!("{list}ListChanged"), true.into())).collect();
        let request = match self.greeting.modern {
            true if !wanted.is_empty() => {
                Request::new("subscriptions/listen", json!({ "notifications": wanted }))
            }
            false if declared["logging"].is_object() => {
                Request::new("logging/setLevel", json!({ "level": "debug" }))
            }
            _ => return,
        };
        if let Some(handle) = self.submit(&request).await {
            tokio::spawn(handle.await_response());
        }
    }
}

impl Greeting {
    fn of(info: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(String::from);
        let protocol_version = text(&info["protocolVersion"]).unwrap_or_default();
        let program = &info["serverInfo"];
        Self {
            modern: is_modern(&protocol_version),
            protocol_version,
            server: text(&program["name"])
                .map(|name| format!("{name} {}", text(&program["version"]).unwrap_or_default())),
            instructions: text(&info["instructions"]),
            offers: ItemKind::ALL
                .into_iter()
                .filter(|kind| info["capabilities"][kind.capability()].is_object())
                .collect(),
            capabilities: info["capabilities"].to_string(),
        }
    }
}

/// A stdio server could print a bridge's words, so only a bridge is believed.
fn watched(listener: &Listener, launch: &Launch, sign_in: &SignInWatch) -> Listener {
    let (listener, sign_in, is_remote) = (listener.clone(), sign_in.clone(), launch.remote.is_some());
    Arc::new(move |event| {
        if let (Event::Output(OutputSource::Stderr, line), true) = (&event, is_remote) {
            sign_in.hear(line);
        }
        listener(event);
    })
}

fn is_modern(version: &str) -> bool {
    version >= ProtocolVersion::NO_INITIALIZE.as_str()
}

/// Scry keeps its own name with a borrowed handshake, so that its calls are never taken for that client's.
fn introduction(options: &SessionOptions) -> Result<(ClientConfig, Era), Error> {
    let legacy = ProtocolVersion::LATEST_WITH_INITIALIZE;
    let (mut capabilities, version, era) = match &options.handshake {
        Some(borrowed) => {
            let era = if is_modern(&borrowed.protocol_version) { Era::Modern } else { Era::Legacy };
            let capabilities = super::parse_object("the recorded capabilities", &borrowed.capabilities)?;
            (capabilities.into(), borrowed.protocol_version.as_str(), era)
        }
        None if options.attended => (
            json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {} }),
            legacy.as_str(),
            options.era,
        ),
        None => (json!({}), legacy.as_str(), options.era),
    };
    if !options.roots.is_empty() && capabilities.get("roots").is_none() {
        capabilities["roots"] = json!({});
    }
    // Without this extension a modern server answers at once, rather than with a task to poll.
    if let Some(extensions) = capabilities.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.remove("io.modelcontextprotocol/tasks");
    }
    let client = Implementation::new(CLIENT_NAME, env!("CARGO_PKG_VERSION"));
    let config = json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client });
    let config = serde_json::from_value(config)
        .map_err(|cause| Error::BadJson { what: "the recorded handshake", cause })?;
    Ok((config, era))
}

/// A borrowed handshake may declare roots, and a client's root is then usually its project.
fn roots(options: &SessionOptions, cwd: &Path) -> Value {
    let project = [String::new()];
    let given =
        if options.roots.is_empty() && options.handshake.is_some() { &project[..] } else { &options.roots };
    let root = |root: &String| {
        if root.contains("://") {
            return json!({ "uri": root });
        }
        let path: std::path::PathBuf = cwd.join(root).components().collect();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let slashed = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let encoded = utf8_percent_encode(slashed.trim_start_matches('/'), NOT_IN_A_PATH);
        json!({ "uri": format!("file:///{encoded}"), "name": name })
    };
    json!({ "roots": given.iter().map(root).collect::<Vec<_>>() })
}
