//! OTLP over HTTP, in protobuf, which every receiver takes.

use std::{collections::BTreeMap, time::Duration};

use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceResponse, trace::v1::Span};
use prost::Message;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use scry_home::DataDir;
use scry_redact::{Credentials, Redactor};
use scry_wire::describe::shorten;
use serde::Deserialize;
use url::Url;

use crate::Error;

const PROTOBUF: &str = "application/x-protobuf";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER: usize = 16 << 10;

/// Its value is a secret.
#[derive(Clone, Deserialize, specta::Type)]
pub struct Header {
    pub name: String,
    pub value: String,
}

pub struct Endpoint {
    url: Url,
    credentials: Credentials,
    redactor: Redactor,
    resource: BTreeMap<String, String>,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

#[derive(Default)]
pub struct Receipt {
    pub spans: u64,
    pub rejected: u64,
    pub rejection: Option<String>,
}

/// A refusal's body, `google.rpc.Status`.
#[derive(Message)]
struct Refusal {
    #[prost(string, tag = "2")]
    message: String,
}

impl Receipt {
    pub fn add(&mut self, more: Self) {
        self.spans += more.spans;
        self.rejected += more.rejected;
        self.rejection = more.rejection.or(self.rejection.take());
    }
}

impl Header {
    /// From `NAME=VALUE` or `NAME: VALUE`. An error does not quote the text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (name, value) = text.split_once(['=', ':']).unwrap_or_default();
        let header = Self { name: name.trim().to_owned(), value: value.trim().to_owned() };
        header.checked().map(|_| header)
    }

    pub(crate) fn checked(&self) -> Result<(HeaderName, HeaderValue), Error> {
        let name = HeaderName::try_from(&self.name).map_err(|_| {
            Error::BadInput("a header needs a name without spaces, as in `Authorization=Bearer TOKEN`".into())
        })?;
        let value = HeaderValue::try_from(&self.value).ok().filter(|value| !value.is_empty());
        let mut value = value.ok_or_else(|| {
            Error::BadInput(format!("the header `{}` needs a value on one line", self.name))
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    }
}

/// Where spans go, given a collector's address. Without a path it gets OTLP's usual one.
pub fn traces_url(address: &str) -> Result<Url, Error> {
    let bad = |problem: &str| Error::BadInput(format!("the collector's address {problem}"));
    let url = Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| bad("must be an http or https URL, such as http://localhost:4318"))?;
    if !url.username().is_empty()
        || url.password().is_some()
        || Redactor::default().finds_secret(url.as_str())
    {
        return Err(bad("holds a secret. Give that as a header instead"));
    }
    if url.path() == "/" {
        url.set_path("/v1/traces");
    }
    Ok(url)
}

impl Endpoint {
    /// `resource` has the attributes that tell this sender from others.
    pub fn new(
        data: &DataDir,
        address: &str,
        headers: Vec<Header>,
        resource: BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let url = traces_url(address)?;
        let client = scry_http::client()
            .default_headers(headers.iter().map(Header::checked).collect::<Result<HeaderMap, _>>()?)
            .user_agent(concat!("scry/", env!("CARGO_PKG_VERSION")))
            // A redirect would take the headers and the spans to an address that the user never gave.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(TIMEOUT / 3)
            .timeout(TIMEOUT)
            .build()
            .map_err(|cause| unreachable(&url, &cause))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            runtime: runtime.map_err(|cause| unreachable(&url, &cause))?,
            url,
            credentials: Credentials::new(headers.iter().map(|it| (&*it.name, &*it.value)), None),
            redactor: scry_home::redactor(data)?,
            resource,
            client,
        })
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// One request.
    pub(super) fn send(&self, spans: &[Span]) -> Result<Receipt, Error> {
        self.runtime.block_on(self.post(spans))
    }

    async fn post(&self, spans: &[Span]) -> Result<Receipt, Error> {
        let body = super::request(spans, &self.resource).encode_to_vec();
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, PROTOBUF).body(body);
        let mut response = request.send().await.map_err(|cause| unreachable(&self.url, &cause))?;
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (status, kind) = (response.status(), header(CONTENT_TYPE).unwrap_or_default());
        let retry_after = header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
        let mut answer = Vec::new();
        while let (true, Ok(Some(chunk))) = (answer.len() < MAX_ANSWER, response.chunk().await) {
            answer.extend_from_slice(&chunk);
        }
        let is_page = kind.starts_with("text/html") && !answer.is_empty();
        if status.is_success() && !is_page {
            let partial =
                ExportTraceServiceResponse::decode(&answer[..]).ok().and_then(|it| it.partial_success);
            let partial = partial.unwrap_or_default();
            let rejected = partial.rejected_spans.clamp(0, spans.len() as i64) as u64;
            let reason = Some(partial.error_message.trim()).filter(|reason| !reason.is_empty());
            let rejection =
                (rejected > 0).then(|| self.quoted(reason.unwrap_or("the collector gave no reason")));
            return Ok(Receipt { spans: spans.len() as u64 - rejected, rejected, rejection });
        }
        let said = match Refusal::decode(&answer[..]) {
            _ if is_page => String::new(),
            Ok(refusal) if kind == PROTOBUF => self.quoted(&refusal.message),
            _ => self.quoted(&String::from_utf8_lossy(&answer)),
        };
        let fix = match status.as_u16() {
            200..=299 => " with a web page. Give the address of its OTLP/HTTP receiver",
            300..=399 | 404 | 405 | 415 => ". Give the address of its OTLP/HTTP receiver",
            401 | 403 => ". Check the headers",
            _ => "",
        };
        let said = if said.is_empty() { said } else { format!(" ({said})") };
        let message = format!("{} answered {status}{said}{fix}", self.url);
        Err(Error::Send { message, status: Some(status.as_u16()), retry_after })
    }

    /// A refusal may repeat the key that it refuses.
    fn quoted(&self, said: &str) -> String {
        shorten(&self.redactor.excerpt(&self.credentials.mask_refusal(said.trim()), 1000), 200)
    }
}

fn unreachable(url: &Url, error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = scry_http::root_cause(error);
    let fix = if url.port() == Some(4317) {
        ". Port 4317 is for gRPC; OTLP over HTTP is usually on 4318"
    } else {
        ""
    };
    Error::Send { message: format!("cannot reach {url}: {cause}{fix}"), status: None, retry_after: None }
}
