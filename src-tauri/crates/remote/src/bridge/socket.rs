//! WebSocket. It begins as any other request does, and so has the same proxies, certificates and sign-in.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt, stream::SplitSink};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use reqwest::Upgraded;
use scry_http::root_cause;
use tokio::sync::Mutex;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message, Utf8Bytes,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{Role, WebSocketConfig},
    },
};

use super::{
    MAX_MESSAGE,
    link::{Lifetime, Link},
    outgoing::Outgoing,
    refusal::Refusal,
    requests::{HttpRequest, too_large},
    upstream::Upstream,
};
use crate::{Failure, failure::Cause, remote::place};

#[derive(Clone)]
pub(super) struct Writer(Arc<Mutex<SplitSink<WebSocketStream<Upgraded>, Message>>>);

impl Writer {
    pub async fn close(&self) {
        let _ = self.0.lock().await.close().await;
    }
}

impl Upstream {
    pub async fn open_socket(self: &Arc<Self>) -> Result<Link, Failure> {
        let (url, key) = (self.http.url(), generate_key());
        let headers = [
            (header::CONNECTION, "Upgrade"),
            (header::UPGRADE, "websocket"),
            (header::SEC_WEBSOCKET_VERSION, "13"),
            (header::SEC_WEBSOCKET_PROTOCOL, "mcp"),
            (header::SEC_WEBSOCKET_KEY, &key),
        ];
        let headers: HeaderMap = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)))
            .collect();
        let request = HttpRequest { method: Method::GET, url, headers, sent: None, may_sign_in: true };
        let (response, mut exchange) = self.fetch(request).await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(Refusal::read(response).await.failure(&self.client.secrets));
        }
        let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
        if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
            return Err(Failure::new(
                Cause::BadAnswer,
                format!("{} did not finish the WebSocket handshake", place(url)),
            ));
        }
        let upgraded = response.upgrade().await.map_err(|error| Failure::of_request(url, error))?;
        let config =
            WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE)).max_frame_size(Some(MAX_MESSAGE));
        let (sink, mut frames) =
            WebSocketStream::from_raw_socket(upgraded, Role::Client, Some(config)).await.split();

        let (upstream, lifetime) = (self.clone(), Arc::new(Lifetime::default()));
        let link = Link::Socket(lifetime.clone(), Writer(Arc::new(sink.into())));
        tokio::spawn(async move {
            let lost = |reason: &str| Failure::lost(upstream.http.url(), reason);
            while let Some(frame) = lifetime.ended.run_until_cancelled(frames.next()).await {
                let failure = match frame {
                    Some(Ok(frame @ (Message::Text(_) | Message::Binary(_)))) => {
                        upstream.client.receive(&frame.into_data(), None, None).await;
                        continue;
                    }
                    Some(Ok(Message::Close(Some(why)))) => {
                        lost(format!("the server closed it with code {} {}", why.code, why.reason).trim_end())
                    }
                    Some(Ok(Message::Close(None))) | None => lost("the server closed it"),
                    Some(Ok(_)) => continue,
                    Some(Err(Error::Capacity(_))) => too_large("a message from the server"),
                    Some(Err(error)) => lost(&root_cause(&error)),
                };
                exchange.fail(upstream.client.secrets.mask_text(&failure.message));
                return lifetime.end(failure);
            }
        });
        Ok(link)
    }

    pub async fn write(&self, lifetime: &Lifetime, writer: &Writer, sent: &Outgoing) -> Result<(), Failure> {
        let mut sink = writer.0.lock().await;
        self.client.record(sent, None);
        if sent.withdrawn.is_cancelled() {
            return Ok(());
        }
        let frame = Utf8Bytes::try_from(sent.body.clone())
            .map_or_else(|_| Message::Binary(sent.body.clone()), Message::Text);
        if let Err(error) = sink.send(frame).await {
            let failure = Failure::lost(self.http.url(), &root_cause(&error));
            lifetime.end(failure.clone());
            return Err(failure);
        }
        drop(sink);
        lifetime.await_answers(sent).await
    }
}
