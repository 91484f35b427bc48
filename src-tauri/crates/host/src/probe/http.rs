//! The checks of Streamable HTTP itself, which the bridge hides from the rest of the probe.
//!
//! They ask only for the handshake, discovery and `ping`, so a server that accepts what it should refuse does no harm.

use chrono::Utc;
use scry_checks::{
    Excerpts, Finding, Headers, HttpExchange, Report, Reported, Revision, Rule, Side, rules::*,
};
use scry_redact::Redactor;
use scry_remote::{RawClient, RawResponse};
use scry_wire::{
    Body, Message, PROBE_ID_PREFIX,
    handshake::{self, ClientHello, DISCOVER, INITIALIZED, LEGACY_VERSION, MODERN_VERSION},
    json::Object,
};
use serde_json::{Value, json};

/// The name is reserved, so no server has a reason to trust it.
const FOREIGN_HOST: &str = "scry-check.invalid";
const VERSION: &str = "mcp-protocol-version";
const SESSION: &str = "mcp-session-id";

pub(super) struct HttpProbe<'a> {
    client: RawClient,
    server: &'a str,
    redactor: &'a Redactor,
    revision: Option<Revision>,
    /// What a correct request has.
    headers: Headers,
    findings: Report,
    /// A request got no response, so nothing more is sent.
    over: bool,
}

impl<'a> HttpProbe<'a> {
    pub async fn check(client: RawClient, server: &'a str, redactor: &'a Redactor) -> Report {
        let (headers, findings) = Default::default();
        let mut probe = Self { client, server, redactor, revision: None, headers, findings, over: false };
        let (method, params) = ClientHello::new(LEGACY_VERSION).opening();
        let greeting = probe
            .post(&request(LEGACY_VERSION, method, params), &[])
            .await
            .filter(|response| response.status < 300);
        let is_also_older = greeting.is_some();
        if let Some(greeting) = greeting {
            probe.older_era(&greeting).await;
        }
        probe.newer_era(is_also_older).await;
        probe.findings
    }

    async fn older_era(&mut self, greeting: &RawResponse) -> Option<()> {
        let agreed = result_of(greeting)?.string("protocolVersion")?.into_owned();
        self.revision = Revision::parse(&agreed).map(|named| named.min(Revision::Nov2025));
        self.headers.insert(VERSION.into(), agreed);
        self.headers.extend(greeting.headers.get(SESSION).map(|id| (SESSION.into(), id.clone())));
        self.post(&handshake::notification(INITIALIZED, None), &[]).await;
        self.stream().await;

        let ping = request(LEGACY_VERSION, "ping", json!({}));
        self.foreign_page(&ping).await;
        self.refuse(&HTTP_VERSION_UNCHECKED, "in the version 1999-01-01", &ping, &[(VERSION, "1999-01-01")])
            .await;
        if self.headers.contains_key(SESSION) {
            let unknown = [(SESSION, "scry-check-no-such-session")];
            self.refuse(&HTTP_SESSION_UNCHECKED, "in a session that was never issued", &ping, &unknown).await;
            self.send("DELETE", "", &[]).await;
        }
        Some(())
    }

    async fn newer_era(&mut self, is_also_older: bool) {
        self.revision = Some(Revision::Jul2026);
        self.headers =
            [(VERSION.into(), MODERN_VERSION.into()), ("mcp-method".into(), DISCOVER.into())].into();
        let discover = request(MODERN_VERSION, DISCOVER, json!({}));
        // Whatever an older server makes of this is no fault in the newer era.
        let before = std::mem::take(&mut self.findings);
        let opened = self.post(&discover, &[]).await.is_some_and(|response| {
            result_of(&response).is_some_and(|result| result.has("supportedVersions"))
        });
        let of_discovery = std::mem::replace(&mut self.findings, before);
        if !opened {
            return;
        }
        self.findings.merge(of_discovery.findings);

        self.post(&discover, &[("mcp-method", "tools/list")]).await;
        self.post(&request(MODERN_VERSION, "scry/unknown", json!({})), &[("mcp-method", "scry/unknown")])
            .await;
        self.foreign_page(&discover).await;
        // To a server of both eras, this is a GET without a session.
        if !is_also_older {
            self.stream().await;
        }
    }

    async fn stream(&mut self) {
        let status =
            self.send("GET", "", &[("accept", "text/event-stream")]).await.map(|response| response.status);
        // 409 is for a session that has its stream already.
        if let Some(status) = status.filter(|status| ![200, 401, 403, 405, 409, 429].contains(status)) {
            self.keep(vec![Finding::of_server(&HTTP_GET_STATUS, format!("A GET got {status}"))], None);
        }
    }

    /// What a page sends once its name points at this machine. To a server elsewhere it has only its `Origin` to show.
    async fn foreign_page(&mut self, harmless: &str) {
        let origin = format!("http://{FOREIGN_HOST}");
        let headers = [("origin", origin.as_str()), ("host", FOREIGN_HOST)];
        let headers = if self.client.is_on_loopback() { &headers[..] } else { &headers[..1] };
        self.refuse(&HTTP_ORIGIN_UNCHECKED, &format!("from `{origin}`"), harmless, headers).await;
    }

    async fn refuse(&mut self, rule: &'static Rule, how: &str, body: &str, changes: &[(&str, &str)]) {
        if rule.applies_to(self.revision)
            && self.post(body, changes).await.is_some_and(|response| result_of(&response).is_some())
        {
            self.keep(vec![Finding::of_server(rule, format!("A request {how} succeeded"))], None);
        }
    }

    async fn post(&mut self, body: &str, changes: &[(&str, &str)]) -> Option<RawResponse> {
        let always =
            [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
        self.send("POST", body, &[&always, changes].concat()).await
    }

    /// The rules for recorded traffic judge every exchange.
    async fn send(&mut self, method: &str, body: &str, changes: &[(&str, &str)]) -> Option<RawResponse> {
        let mut headers = self.headers.clone();
        headers.extend(changes.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        let response = if self.over { None } else { self.client.send(method, &headers, body).await };
        self.over = response.is_none();
        let (response, mut exchange) = (response?, HttpExchange::new(method, headers));
        if let Some(message) = Message::parse(body) {
            exchange.sent(&message, self.revision);
        }
        let mut findings = exchange.response(response.status, &response.headers);
        for message in response.messages.iter().filter_map(|text| Message::parse(text)) {
            findings.extend(exchange.received(&message));
        }
        if response.finished {
            findings.extend(exchange.finished());
        }
        self.keep(findings, response.messages.last().filter(|text| !text.is_empty()));
        Some(response)
    }

    fn keep(&mut self, findings: Vec<Finding>, frame: Option<&String>) {
        let frame = frame.map(|frame| Excerpts::of(&self.redactor.damaged(frame)));
        for finding in findings.into_iter().filter(|finding| finding.side == Side::Server) {
            self.findings.add(Reported::new(finding, self.server, Utc::now(), frame.as_ref()));
        }
    }
}

fn request(version: &str, method: &str, params: Value) -> String {
    ClientHello::new(version).request(format!("{PROBE_ID_PREFIX}http"), method, params).to_string()
}

fn result_of(response: &RawResponse) -> Option<Object<'_>> {
    response.messages.iter().find_map(|text| match Message::parse(text)?.body {
        Body::Result(result) => Some(result),
        _ => None,
    })
}
