//! One model at one endpoint. [`stream`] reads a reply, and [`failure`] says what went wrong instead.

mod failure;
mod stream;

use std::time::Duration;

use genai::{
    ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ReasoningEffort},
    resolver::{AuthData, Endpoint},
};
use scry_home::DataDir;
use scry_host::Environment;
use scry_wire::Redactor;
use url::Url;

use crate::{
    Api, Attendant, Error, Event, ModelSettings,
    key::{self, Key},
};
pub(crate) use stream::Reply;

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
    client: genai::Client,
}

impl Model {
    /// The model of today's settings. It may block on the keyring, and contacts nobody.
    pub fn load(data: &DataDir, environment: &Environment) -> Result<Self, Error> {
        Self::new(data, ModelSettings::load(data)?.ok_or(Error::NoModel)?, environment)
    }

    pub fn new(data: &DataDir, settings: ModelSettings, environment: &Environment) -> Result<Self, Error> {
        settings.check()?;
        let (base, origin) = (settings.base()?, settings.origin()?);
        let key = Key::find(data, &settings, environment)?;
        if let (None, Some(variable)) =
            (&key, settings.key_variable.as_deref().or(key::usual_variable(&origin)))
        {
            return Err(Error::NoKey { variable: variable.into(), origin });
        }
        // A redirect would carry the key to another host.
        let builder = scry_remote::http_client().redirect(reqwest::redirect::Policy::none());
        let builder = if settings.is_local() { builder.no_proxy() } else { builder };
        let http = builder
            .connect_timeout(CONNECT_LIMIT)
            .build()
            .map_err(|cause| Error::Client(cause.to_string()))?;
        let client = genai::Client::builder().with_reqwest(http.clone()).build();
        let client = client.map_err(|cause| Error::Client(cause.to_string()))?;
        let redactor = scry_home::redactor(data)?;
        Ok(Self { data: data.clone(), settings, key, redactor, base, http, client })
    }

    pub fn name(&self) -> &str {
        self.settings.name.trim()
    }

    /// Asks for a few tokens, which proves the endpoint, the key and the name. Nothing is recorded.
    pub async fn test(&self) -> Result<(), Error> {
        let settings = ModelSettings { max_tokens: Some(16), thinking: false, ..self.settings.clone() };
        let brief = Self { settings, ..self.clone() };
        let request = ChatRequest::from_user("Say OK.");
        brief.stream(request, &(), &mut Reply::default()).await.map_err(|failure| failure.error)
    }

    /// The names of the endpoint's models.
    pub async fn offered(&self) -> Result<Vec<String>, Error> {
        let request = self.http.get(format!("{}models", self.base)).timeout(CONNECT_LIMIT * 3);
        let request =
            self.headers().into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.send().await.map_err(|cause| self.of_transport(&cause))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.text().await.map_err(|cause| self.of_transport(&cause))?;
        if !status.is_success() {
            return Err(self.of_status(status, &headers, &body).error);
        }
        let listing: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
        let models = listing["data"].as_array().ok_or_else(|| self.foreign())?;
        Ok(models.iter().filter_map(|model| model["id"].as_str().map(Into::into)).collect())
    }

    /// Fills `reply` as it arrives, so that the caller keeps what there is if it drops this.
    pub(crate) async fn reply(
        &self,
        request: ChatRequest,
        attendant: &impl Attendant,
        reply: &mut Reply,
    ) -> Result<(), Error> {
        let mut retries = 0;
        loop {
            let Err(failure) = self.stream(request.clone(), attendant, reply).await else { return Ok(()) };
            let wait = failure.retry_after.unwrap_or(Duration::from_secs(1 << retries));
            // What has been shown cannot be taken back.
            let may_retry = matches!(failure.error, Error::Busy { .. }) && reply.is_blank();
            if !may_retry || retries == RETRIES || wait > LONGEST_WAIT {
                return Err(failure.error);
            }
            attendant.hear(Event::Waiting(wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    pub(crate) fn hide_key(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.into(), |key| key.hide(text))
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    fn headers(&self) -> Vec<(&'static str, String)> {
        let secret = self.key.as_ref().map(|key| key.secret.clone());
        match self.settings.api {
            Api::OpenAi => Vec::from_iter(secret.map(|secret| ("authorization", format!("Bearer {secret}")))),
            Api::Anthropic => {
                let version = ("anthropic-version", "2023-06-01".to_owned());
                secret.map(|secret| ("x-api-key", secret)).into_iter().chain([version]).collect()
            }
        }
    }

    /// With the address and headers given in full, genai reads no variable and falls back on no host.
    fn target(&self) -> ServiceTarget {
        let adapter = match self.settings.api {
            Api::OpenAi => AdapterKind::OpenAI,
            Api::Anthropic => AdapterKind::Anthropic,
        };
        let url = format!("{}{}", self.base, self.settings.api.chat_path());
        // genai takes the end of a name such as `mistral-medium` for a reasoning effort. The body has the real one.
        let name = match ReasoningEffort::from_model_name(self.name()) {
            (Some(_), _) => format!("{}-latest", self.name()),
            (None, name) => name.to_owned(),
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.base.as_str()),
            auth: AuthData::RequestOverride { url, headers: self.headers().into() },
            model: ModelIden::new(adapter, name),
        }
    }

    fn options(&self) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true)
            .with_stream_header_timeout(SILENCE_LIMIT)
            .with_stream_read_timeout(SILENCE_LIMIT)
            .with_extra_body(serde_json::json!({ "model": self.name() }));
        options.max_tokens = self.settings.max_tokens;
        options.reasoning_effort = self.settings.thinking.then_some(ReasoningEffort::Medium);
        options
    }
}
