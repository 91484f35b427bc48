//! One model at one endpoint, which speaks [`chat`], [`responses`] or [`anthropic`]. Each fills a [`Reply`], and
//! [`failure`] says what went wrong instead.

pub(crate) mod anthropic;
pub(crate) mod chat;
mod events;
mod failure;
mod reply;
pub(crate) mod responses;
mod trial;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use scry_home::DataDir;
use scry_host::Environment;
use scry_redact::Redactor;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use crate::{
    Api, Error, Event, ModelSettings, Supervisor,
    conversation::Message,
    key::{self, Key},
};
use failure::Failure;
pub(crate) use reply::Reply;
use reply::ReplyWriter;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// A local server may have to load the model, and then read a long prompt on a CPU.
const SILENCE_LIMIT: Duration = Duration::from_secs(300);
const RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// It holds the key, so it can be neither printed nor serialised.
#[derive(Clone)]
pub struct Model {
    pub(crate) data: DataDir,
    pub(crate) settings: ModelSettings,
    pub(crate) key: Option<Key>,
    pub(crate) redactor: Redactor,
    base: Url,
    http: reqwest::Client,
    /// Whether an OpenAI-compatible endpoint is asked through the Responses API.
    uses_responses: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub system: Option<&'a str>,
    pub messages: &'a [Message],
    pub tools: &'a [Definition],
}

/// A tool as the model sees it.
#[derive(Serialize)]
pub(crate) struct Definition {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

impl Model {
    /// The model of today's settings. It may block on the keyring, and contacts nobody.
    pub fn load(data: &DataDir, environment: &Environment) -> Result<Self, Error> {
        Self::new(data, ModelSettings::load(data)?.ok_or(Error::NoModel)?, environment)
    }

    pub fn new(data: &DataDir, settings: ModelSettings, environment: &Environment) -> Result<Self, Error> {
        settings.check()?;
        let (key, origin) = (Key::find(data, &settings, environment)?, settings.origin()?);
        if let (None, Some(variable)) =
            (&key, settings.key_variable.as_deref().or(key::usual_variable(&origin)))
        {
            return Err(Error::NoKey { variable: variable.into(), origin });
        }
        Self::with(data, settings, key)
    }

    /// With a key that has been typed and not saved.
    pub fn with_key(data: &DataDir, settings: ModelSettings, key: &str) -> Result<Self, Error> {
        settings.check()?;
        Self::with(data, settings, Some(Key::typed(key)?))
    }

    fn with(data: &DataDir, settings: ModelSettings, key: Option<Key>) -> Result<Self, Error> {
        // A redirect would carry the key to another host.
        let builder = scry_http::client().redirect(reqwest::redirect::Policy::none());
        let builder = if settings.is_local() { builder.no_proxy() } else { builder };
        let http = builder
            .connect_timeout(CONNECT_LIMIT)
            .build()
            .map_err(|cause| Error::Client(cause.to_string()))?;
        let redactor = scry_home::redactor(data)?;
        let (base, uses_responses) = (settings.base()?, Arc::new(settings.uses_responses().into()));
        Ok(Self { data: data.clone(), settings, key, redactor, base, http, uses_responses })
    }

    pub fn name(&self) -> &str {
        self.settings.name.trim()
    }

    /// What tells it from any other model.
    pub(crate) fn identity(&self) -> String {
        format!("{} {}", self.base, self.name())
    }

    /// The names of the endpoint's models.
    pub async fn offered(&self) -> Result<Vec<String>, Error> {
        let request = self.signed(self.http.get(format!("{}models", self.base))).timeout(CONNECT_LIMIT * 3);
        let response = request.send().await.map_err(|cause| self.of_transport(&cause))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.text().await.map_err(|cause| self.of_transport(&cause))?;
        if !status.is_success() {
            return Err(self.of_status(status, &headers, &body).error);
        }
        let listing: Value = serde_json::from_str(&body).unwrap_or_default();
        let models = listing["data"].as_array().ok_or_else(|| self.foreign())?;
        Ok(models.iter().filter_map(|model| model["id"].as_str().map(Into::into)).collect())
    }

    /// Fills `reply` as it arrives, so that the caller keeps what there is if it drops this.
    pub(crate) async fn reply(
        &self,
        request: Request<'_>,
        supervisor: &impl Supervisor,
        reply: &mut Reply,
    ) -> Result<(), Error> {
        let mut retries = 0;
        loop {
            let Err(failure) = self.stream(request, supervisor, reply).await else { return Ok(()) };
            if failure.asks_for_responses() && !self.uses_responses.swap(true, Relaxed) {
                continue;
            }
            let wait = failure.retry_after.unwrap_or(Duration::from_secs(1 << retries));
            // What has been shown cannot be taken back.
            let may_retry = matches!(failure.error, Error::Busy { .. }) && reply.is_blank();
            if !may_retry || retries == RETRIES || wait > LONGEST_WAIT {
                return Err(failure.with_tools(request.tools.len()));
            }
            tracing::info!(origin = self.origin(), ?wait, "the endpoint is busy");
            supervisor.on_event(Event::Waiting(wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn stream(
        &self,
        request: Request<'_>,
        supervisor: &impl Supervisor,
        reply: &mut Reply,
    ) -> Result<(), Failure> {
        let on_event = |event| supervisor.on_event(event);
        let writer = &mut ReplyWriter::new(reply, &on_event);
        match self.settings.api {
            Api::Anthropic => {
                let body = anthropic::body(&self.settings, request);
                self.post(anthropic::PATH, body, anthropic::Decoder::default(), writer).await
            }
            Api::OpenAi if self.uses_responses.load(Relaxed) => {
                let body = responses::body(&self.settings, request);
                self.post(responses::PATH, body, responses::Decoder::default(), writer).await
            }
            Api::OpenAi => {
                self.post(chat::PATH, chat::body(&self.settings, request), chat::Decoder::default(), writer)
                    .await
            }
        }
    }

    pub(crate) fn hide_key(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.into(), |key| key.hide(text))
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    fn signed(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        let request = match self.settings.api {
            Api::OpenAi => request,
            Api::Anthropic => request.header("anthropic-version", "2023-06-01"),
        };
        match (&self.key, self.settings.api) {
            (None, _) => request,
            (Some(key), Api::OpenAi) => request.bearer_auth(&key.secret),
            (Some(key), Api::Anthropic) => request.header("x-api-key", &key.secret),
        }
    }
}
