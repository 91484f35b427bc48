//! The legacy HTTP+SSE transport: one stream from the server, which names where messages are posted.

use std::{sync::Arc, time::Duration};

use http::Method;
use scry_relay::Exchange;
use scry_wire::json;
use url::Url;

use super::{
    carrier::Carrier,
    link::{Life, Link},
    refusal::{Miss, Refusal},
    sent::Sent,
    web::{self, Ask, EVENT_STREAM, Events},
};
use crate::{Failure, failure::Cause, redirect::is_within_origin, remote::place};

/// For a server that is only guessed to speak this transport. Any other has as long as for a response's head.
const GUESS_WAIT: Duration = Duration::from_secs(10);

impl Carrier {
    pub async fn open_events(self: &Arc<Self>) -> Result<Link, Failure> {
        let (url, headers) = (self.web.url(), web::accepting(EVENT_STREAM));
        let ask = Ask { method: Method::GET, url, headers, sent: None, may_sign_in: true };
        let (response, mut exchange) = self.fetch(ask).await?;
        if !web::is_event_stream(&response) {
            return Err(Refusal::read(response).await.failure(&self.client.secrets));
        }
        let (base, mut events) = (response.url().clone(), Events::new(response, &self.web.room));
        let named = async {
            loop {
                let event = events.next().await.ok()?;
                if event.name.as_deref() == Some("endpoint") {
                    return base.join(json::lossy(&event.data).trim()).ok();
                }
            }
        };
        let bad = |fault: &str| {
            Failure::new(Cause::BadAnswer, format!("the event stream of {} {fault}", place(url)))
        };
        let wait = if self.web.endpoint.transport.is_some() { web::HEAD_LIMIT } else { GUESS_WAIT };
        let endpoint = tokio::time::timeout(wait, named).await.ok().flatten();
        let mut endpoint = endpoint.ok_or_else(|| bad("names no endpoint. Check the transport"))?;
        if !is_within_origin(&base, &endpoint) {
            return Err(bad("names an endpoint at another origin, where Scry sends nothing"));
        }
        let _ = (endpoint.set_username(url.username()), endpoint.set_password(url.password()));

        let (carrier, life) = (self.clone(), Arc::new(Life::default()));
        let link = Link::Events(life.clone(), endpoint);
        tokio::spawn(async move {
            while let Some(event) = life.ended.run_until_cancelled(events.next()).await {
                match event {
                    Ok(event) if event.is_message() => {
                        carrier.client.hear(&event.data, Some(&exchange), None).await
                    }
                    Ok(_) => {}
                    Err(failure) => {
                        exchange.fail(&failure);
                        return life.end(failure);
                    }
                }
            }
        });
        Ok(link)
    }

    pub async fn post_beside(
        &self,
        life: &Life,
        url: &Url,
        sent: &Sent,
        exchange: &mut Exchange,
    ) -> Result<(), Miss> {
        let mut headers = web::json_post();
        let version = self.client.memory.agreed_version().and_then(|version| version.parse().ok());
        headers.extend(version.map(|version: http::HeaderValue| (super::routing::VERSION, version)));
        self.client.record(sent, Some((exchange, &headers)));
        let ask = Ask { method: Method::POST, url, headers, sent: Some(sent), may_sign_in: true };
        let response = self.web.send(ask, exchange).await?;
        if !response.status().is_success() {
            return Err(Refusal::read(response).await.in_session());
        }
        // Reading on to the end frees the connection, but a server may be slow to end it.
        tokio::spawn(Refusal::read(response));
        Ok(life.await_answers(sent).await?)
    }
}
