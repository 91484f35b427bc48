//! The legacy HTTP+SSE transport: one stream from the server, which names where messages are posted.

use std::{sync::Arc, time::Duration};

use http::Method;
use scry_journal::Exchange;
use scry_wire::json;
use url::Url;

use super::{
    link::{Lifetime, Link},
    outgoing::Outgoing,
    refusal::{Refusal, SendError},
    requests::{self, Events, HttpRequest},
    upstream::Upstream,
};
use crate::{
    Failure,
    failure::Cause,
    redirect::is_within_origin,
    remote::{place, set_credentials},
};

/// For a server that is only guessed to speak this transport. Any other has as long as for a response's head.
const GUESS_WAIT: Duration = Duration::from_secs(10);

impl Upstream {
    pub async fn open_events(self: &Arc<Self>) -> Result<Link, Failure> {
        let (url, headers) = (self.http.url(), requests::accepting(scry_http::sse::MEDIA_TYPE));
        let request = HttpRequest { method: Method::GET, url, headers, sent: None, may_sign_in: true };
        let (response, mut exchange) = self.fetch(request).await?;
        if !requests::is_event_stream(&response) {
            return Err(Refusal::read(response).await.failure(&self.client.secrets));
        }
        let (base, mut events) = (response.url().clone(), Events::new(response, &self.http.budget));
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
        let wait = if self.http.endpoint.transport.is_some() { requests::HEAD_LIMIT } else { GUESS_WAIT };
        let endpoint = tokio::time::timeout(wait, named).await.ok().flatten();
        let mut endpoint = endpoint.ok_or_else(|| bad("names no endpoint. Check the transport"))?;
        if !is_within_origin(&base, &endpoint) {
            return Err(bad("names an endpoint at another origin, where Scry sends nothing"));
        }
        set_credentials(&mut endpoint, Some(url));

        let (upstream, lifetime) = (self.clone(), Arc::new(Lifetime::default()));
        let link = Link::Events(lifetime.clone(), endpoint);
        tokio::spawn(async move {
            while let Some(event) = lifetime.ended.run_until_cancelled(events.next()).await {
                match event {
                    Ok(event) if event.is_message() => {
                        upstream.client.receive(&event.data, Some(&exchange), None).await
                    }
                    Ok(_) => {}
                    Err(failure) => {
                        exchange.fail(&failure);
                        return lifetime.end(failure);
                    }
                }
            }
        });
        Ok(link)
    }

    pub async fn post_to_endpoint(
        &self,
        lifetime: &Lifetime,
        url: &Url,
        sent: &Outgoing,
        exchange: &mut Exchange,
    ) -> Result<(), SendError> {
        let mut headers = requests::json_post();
        headers.extend(
            self.client.conversation.agreed_version().map(|version| (super::routing::VERSION, version)),
        );
        self.client.record(sent, Some((exchange, &headers)));
        let request = HttpRequest { method: Method::POST, url, headers, sent: Some(sent), may_sign_in: true };
        let response = self.http.send(request, exchange).await?;
        if !response.status().is_success() {
            return Err(Refusal::read(response).await.in_session());
        }
        // Reading on to the end frees the connection, but a server may be slow to end it.
        tokio::spawn(Refusal::read(response));
        Ok(lifetime.await_answers(sent).await?)
    }
}
