//! Requests sent exactly as they are given, for checking a server's HTTP. The bridge would put them right.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use scry_home::DataDir;
use scry_http::sse;
use scry_wire::{Message, json};

use crate::{
    Account, Remote, Transport,
    body::Body,
    redirect::{self, server_client},
    remote::Endpoint,
};

const MAX_BODY: usize = 4 << 20;

/// A client of one Streamable HTTP endpoint. It sends the user's headers and a saved token, and never signs in.
pub struct RawClient {
    endpoint: Endpoint,
    account: Arc<Account>,
    client: reqwest::Client,
}

pub struct RawResponse {
    pub status: u16,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The body, or its events up to the first reply, with credentials masked. A GET's is not read.
    pub messages: Vec<String>,
    /// The server ended the body within the limits.
    pub finished: bool,
}

impl RawClient {
    /// `None` if the server is reached in another way, or not at all.
    pub fn new(remote: &Remote, entry: Option<&str>, data: &DataDir, timeout: Duration) -> Option<Self> {
        let endpoint =
            remote.endpoint().ok().filter(|it| matches!(it.transport, None | Some(Transport::Http)))?;
        Some(Self {
            client: server_client(false).timeout(timeout).build().ok()?,
            account: Account::new(remote, entry, Some(data), |_| {}).ok()?.into(),
            endpoint,
        })
    }

    pub fn is_on_loopback(&self) -> bool {
        self.endpoint.url.host_str().is_some_and(scry_http::guard::is_loopback)
    }

    /// `None` if no response came.
    pub async fn send(
        &self,
        method: &str,
        headers: &BTreeMap<String, String>,
        body: &str,
    ) -> Option<RawResponse> {
        let pair =
            |(name, value): (&String, &String)| Some((name.parse::<HeaderName>().ok()?, value.parse().ok()?));
        let headers = headers.iter().map(pair).collect::<Option<HeaderMap<HeaderValue>>>()?;
        let method: Method = method.parse().ok()?;
        let request = self.client.request(method.clone(), self.endpoint.url.clone());
        let mut request =
            request.headers(self.endpoint.headers.clone()).headers(headers).body(body.to_owned());
        if !self.endpoint.has_credentials()
            && let Some(token) = self.account.token().await
        {
            request = request.bearer_auth(token);
        }
        let response = redirect::send(&self.client, request.build().ok()?).await;
        let response = response
            .inspect_err(|failure| tracing::info!(cause = ?failure.cause, "a check got no response"))
            .ok()?;
        let text = |value: &HeaderValue| json::lossy(value.as_bytes()).into_owned();
        let headers =
            response.headers().iter().map(|(name, value)| (name.to_string(), text(value))).collect();
        let mut events = sse::is_event_stream(response.headers()).then(|| sse::Reader::new(MAX_BODY));
        let mut received = RawResponse {
            status: response.status().as_u16(),
            headers,
            messages: Vec::new(),
            finished: false,
        };
        let (mut body, mask) =
            (Vec::new(), |bytes: &[u8]| self.account.secrets().mask_text(&json::lossy(bytes)));
        let is_reply = |text: &String| Message::parse(text).is_some_and(|message| message.method().is_none());
        let mut response = Body::new(response, MAX_BODY);
        while method != Method::GET
            && body.len() < MAX_BODY
            && !received.finished
            && !received.messages.iter().any(is_reply)
        {
            let Ok(chunk) = response.chunk().await else { break };
            received.finished = chunk.is_none();
            let chunk = chunk.unwrap_or_default();
            body.extend_from_slice(&chunk);
            let new = events.as_mut().map(|reader| reader.push(&chunk)).unwrap_or_default();
            received
                .messages
                .extend(new.iter().filter(|event| event.is_message()).map(|event| mask(&event.data)));
        }
        if events.is_none() {
            received.messages.push(mask(&body));
        }
        Some(received)
    }
}
