//! Spans by OpenTelemetry's conventions for MCP and for agents. A turn is a trace: turn, agents, calls.
//!
//! Every id is a hash of a key that any store would give, so a child can be sent long before its parent.

use chrono::{DateTime, Utc};
use opentelemetry_proto::tonic::trace::v1::{
    Span, Status,
    span::{Link, SpanKind},
    status::StatusCode,
};
use scry_db::{Call, Db};
use scry_query::exported::{self, ExportedCall, ExportedTurn};
use scry_wire::{Message, describe::Request};
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::attributes::Attributes;
use crate::{Error, word};

pub struct Spans<'a> {
    db: &'a Db,
    payloads: bool,
}

/// A span's trace, and the span above it. The root of a trace has an empty one.
struct Parent {
    trace: Vec<u8>,
    span: Vec<u8>,
}

impl<'a> Spans<'a> {
    pub fn new(db: &'a Db, payloads: bool) -> Result<Self, Error> {
        crate::require_valid_rules(db)?;
        Ok(Self { db, payloads })
    }

    /// The call's span, and the turn that it is under.
    pub fn of_call(&self, id: i64) -> Result<(Span, Option<i64>), Error> {
        let exported = exported::call(self.db, id, self.payloads)?;
        let (call, message) = (&exported.call, Message::parse(&exported.request));
        let (turn, propagated) = (in_turn(&exported), propagated(message.as_ref()));
        let links =
            propagated.iter().filter(|_| turn.is_some()).map(|to| link(&to.trace, &to.span)).collect();
        let is_named = call.method == "prompts/get";
        let name = match call.tool.as_ref().or(call.target.as_ref().filter(|_| is_named)) {
            Some(target) => format!("{} {target}", call.method),
            None => call.method.clone(),
        };
        let request_id =
            message.and_then(|message| message.id).map(|id| id.string().unwrap_or(id.text().into()));
        let error =
            call.status.is_error().then(|| call.error_type.clone().unwrap_or_else(|| word(call.status)));
        let code = call.error_type.as_ref().filter(|code| code.parse::<i64>().is_ok());
        let attributes = of_tool(call)
            .text("mcp.method.name", Some(&call.method))
            .text("jsonrpc.request.id", request_id)
            .text("gen_ai.prompt.name", call.target.as_ref().filter(|_| is_named))
            .text("mcp.resource.uri", call.target.as_ref().filter(|_| !is_named))
            .text("error.type", error.as_ref())
            .text("rpc.response.status_code", code.filter(|_| call.status == scry_wire::Status::RpcError))
            .text("mcp.protocol.version", exported.protocol_version.as_ref())
            .text("mcp.session.id", exported.connection_key.as_ref())
            .text("scry.client", call.client.as_ref())
            .text("scry.project", call.project.as_ref())
            .text("scry.status", Some(word(call.status)))
            .text("scry.source", Some(word(call.source)))
            .text("scry.direction", Some(word(call.direction)))
            .text("scry.intervention", call.edit.as_ref().and_then(|edit| edit.intervention).map(word))
            .number("scry.request.size", Some(call.request_bytes))
            .number("scry.result.size", call.result_bytes);
        let attributes = with_network(attributes, &exported);
        let span = Span {
            kind: SpanKind::Client.into(),
            attributes: if self.payloads { with_payloads(attributes, &exported) } else { attributes }.into(),
            links,
            // A failure's words are part of its result.
            status: error.map(|_| failed(call.error_message.clone().filter(|_| self.payloads))),
            ..span(
                turn.or(propagated).unwrap_or_else(|| root(&exported.key)),
                &exported.key,
                name,
                times(call),
            )
        };
        Ok((span, call.turn_id))
    }

    /// For a call that went without its turn: the agent's use of the tool, with a link to that earlier span.
    pub fn of_attribution(&self, id: i64) -> Result<(Option<Span>, Option<i64>), Error> {
        let exported = exported::call(self.db, id, false)?;
        let (call, key) = (&exported.call, &exported.key);
        let earlier = propagated(Message::parse(&exported.request).as_ref()).unwrap_or_else(|| root(key));
        let name = format!("execute_tool {}", call.tool.as_ref().unwrap_or(&call.method));
        let span = in_turn(&exported).map(|parent| Span {
            attributes: of_tool(call).into(),
            links: vec![link(&earlier.trace, &span_id(key))],
            ..span(parent, &format!("use of {key}"), name, times(call))
        });
        Ok((span, call.turn_id))
    }

    /// The turn's own span, and one for each of its agents.
    pub fn of_turn(&self, id: i64) -> Result<Vec<Span>, Error> {
        let ExportedTurn { summary: turn, key, agents } = exported::turn(self.db, id)?;
        let of_session = || Attributes::default().text("gen_ai.conversation.id", turn.session_id.as_ref());
        let attributes = of_session()
            .text("session.id", turn.session_id.as_ref())
            .text("gen_ai.request.model", turn.model.as_ref())
            .text("scry.client", turn.client.as_ref())
            .text("scry.project", turn.project.as_ref());
        let during = agents.iter().fold((turn.started_at, turn.ended_at), |(from, to), agent| {
            (from.min(agent.started_at), to.max(agent.ended_at))
        });
        let mut spans =
            vec![Span { attributes: attributes.into(), ..span(root(&key), &key, "turn".into(), during) }];
        let key_of = |at: usize| agent_key(&key, agents[at].id.as_ref(), agents[at].name.as_ref());
        for (at, agent) in agents.iter().enumerate() {
            let usage = agent.usage;
            let input =
                usage.map(|it| it.input_tokens + it.cache_creation_input_tokens + it.cache_read_input_tokens);
            let attributes = of_session()
                .text("gen_ai.operation.name", Some("invoke_agent"))
                .text("gen_ai.agent.name", agent.name.as_ref())
                .text("scry.agent.id", agent.id.as_ref())
                .number("gen_ai.usage.input_tokens", input)
                .number("gen_ai.usage.cache_read.input_tokens", usage.map(|it| it.cache_read_input_tokens))
                .number("gen_ai.usage.output_tokens", usage.map(|it| it.output_tokens));
            let parent = Parent { span: span_id(&agent.parent.map_or(key.clone(), key_of)), ..root(&key) };
            let name =
                agent.name.as_ref().map_or("invoke_agent".to_owned(), |name| format!("invoke_agent {name}"));
            let span = span(parent, &key_of(at), name, (agent.started_at, agent.ended_at));
            spans.push(Span { attributes: attributes.into(), ..span });
        }
        Ok(spans)
    }
}

fn of_tool(call: &Call) -> Attributes {
    Attributes::default()
        .text("gen_ai.operation.name", call.tool.as_ref().map(|_| "execute_tool"))
        .text("gen_ai.tool.name", call.tool.as_ref())
        .text("gen_ai.tool.call.id", call.tool_use_id.as_ref())
        .text("gen_ai.agent.name", call.agent.as_ref())
        .text("gen_ai.conversation.id", call.session_id.as_ref())
        .text("scry.agent.id", call.agent_id.as_ref())
        .text("scry.server", Some(&call.server))
}

fn with_network(attributes: Attributes, exported: &ExportedCall) -> Attributes {
    let (transport, protocol) = match exported.call.transport.as_deref() {
        None => (None, None),
        Some("stdio") => (Some("pipe"), None),
        Some("ws") => (Some("tcp"), Some("websocket")),
        Some(_) => (Some("tcp"), Some("http")),
    };
    let url = exported.url.as_deref().and_then(|url| Url::parse(url).ok());
    attributes
        .text("network.transport", transport)
        .text("network.protocol.name", protocol)
        .text(
            "server.address",
            url.as_ref().and_then(Url::host_str).map(|host| host.trim_matches(['[', ']'])),
        )
        .number("server.port", url.as_ref().and_then(Url::port_or_known_default))
        .number("http.response.status_code", exported.call.http_status)
}

fn with_payloads(attributes: Attributes, exported: &ExportedCall) -> Attributes {
    let (arguments, result) = match exported.call.tool {
        Some(_) => ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
        None => ("scry.arguments", "scry.result"),
    };
    attributes.text(arguments, Some(exported.arguments())).text(result, exported.result())
}

fn in_turn(ExportedCall { call, turn_key, .. }: &ExportedCall) -> Option<Parent> {
    let turn = turn_key.as_ref()?;
    Some(Parent {
        span: span_id(&agent_key(turn, call.agent_id.as_ref(), call.agent.as_ref())),
        ..root(turn)
    })
}

/// The calls of an unknown agent hang from the turn itself.
fn agent_key(turn: &str, id: Option<&String>, name: Option<&String>) -> String {
    match (id, name) {
        (Some(id), _) => format!("{turn} agent {id}"),
        (None, Some(name)) => format!("{turn} agent named {name}"),
        (None, None) => turn.to_owned(),
    }
}

/// The caller's own span, if the request has a W3C `traceparent`.
fn propagated(message: Option<&Message>) -> Option<Parent> {
    let header = Request::of(message?)?.meta.string("traceparent")?;
    let [_, trace, span, _] = header.split('-').collect::<Vec<_>>()[..] else { return None };
    let trace = u128::from_str_radix(trace, 16).ok().filter(|id| *id != 0 && trace.len() == 32)?;
    let span = u64::from_str_radix(span, 16).ok().filter(|id| *id != 0 && span.len() == 16)?;
    Some(Parent { trace: trace.to_be_bytes().into(), span: span.to_be_bytes().into() })
}

fn root(key: &str) -> Parent {
    Parent { trace: xxh3_128(key.as_bytes()).to_be_bytes().into(), span: Vec::new() }
}

fn span_id(key: &str) -> Vec<u8> {
    xxh3_64(key.as_bytes()).to_be_bytes().into()
}

fn link(trace: &[u8], span: &[u8]) -> Link {
    Link { trace_id: trace.into(), span_id: span.into(), ..Link::default() }
}

fn failed(message: Option<String>) -> Status {
    Status { code: StatusCode::Error.into(), message: message.unwrap_or_default() }
}

fn times(call: &Call) -> (DateTime<Utc>, DateTime<Utc>) {
    let micros = (call.duration_ms.unwrap_or(0.0) * 1000.0).round() as i64;
    (call.started_at, call.started_at + chrono::TimeDelta::microseconds(micros))
}

fn span(parent: Parent, key: &str, name: String, (from, to): (DateTime<Utc>, DateTime<Utc>)) -> Span {
    let nanos =
        |time: DateTime<Utc>| u64::try_from(time.timestamp_micros()).unwrap_or(0).saturating_mul(1000);
    Span {
        trace_id: parent.trace,
        span_id: span_id(key),
        parent_span_id: parent.span,
        name,
        kind: SpanKind::Internal.into(),
        start_time_unix_nano: nanos(from),
        end_time_unix_nano: nanos(to.max(from)),
        ..Span::default()
    }
}
