//! The HTTP requests of a sign-in: where they may go, and what each is sent.

use std::{io, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use reqwest::{
    RequestBuilder, Response,
    dns::{Addrs, Name, Resolve, Resolving},
};
use rmcp::transport::auth::OAuthAddressPolicy;
use scry_wire::{
    handshake::{ClientHello, LEGACY_VERSION},
    json,
};
use serde_json::Value;
use url::{Host, Url};

use super::{challenge::Challenge, error::SignInError};
use crate::{
    body::Body,
    redirect::{self, is_within_origin, server_client},
    remote::place,
};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BODY: usize = 1 << 20;
const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

pub(super) struct Requests {
    /// Without a user or a password.
    pub server: Url,
    /// The user's. A gateway in front of the server wants them for its metadata and its OAuth endpoints too.
    pub headers: HeaderMap,
}

pub(super) struct JsonResponse {
    pub status: StatusCode,
    pub body: String,
    /// Null if the body is not JSON.
    pub json: Value,
    place: String,
}

impl Requests {
    pub async fn get(&self, url: &Url) -> Result<JsonResponse, SignInError> {
        self.read(
            self.request(Method::GET, url, "application/json")?
                .header("mcp-protocol-version", LEGACY_VERSION),
        )
        .await
    }

    pub async fn post_json(&self, url: &Url, body: &Value) -> Result<JsonResponse, SignInError> {
        self.read(self.post(url, "application/json", "application/json")?.body(body.to_string())).await
    }

    pub async fn post_form(
        &self,
        url: &Url,
        fields: &[(&str, &str)],
        headers: HeaderMap,
    ) -> Result<JsonResponse, SignInError> {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = self.post(url, "application/x-www-form-urlencoded", "application/json")?;
        self.read(request.headers(headers).body(form)).await
    }

    /// Opens as a client of either HTTP transport does, to learn how the server wants to be signed in to.
    pub async fn challenge(&self) -> Result<Option<Challenge>, SignInError> {
        let hello = ClientHello::new(LEGACY_VERSION);
        let (method, params) = hello.opening();
        let opening = hello.request(0, method, params);
        let post = self.post(&self.server, "application/json", "application/json, text/event-stream")?;
        let response = send(post.body(opening.to_string())).await?;
        if let Some(session) = response.headers().get(SESSION).filter(|_| response.status().is_success()) {
            // A server need not let its sessions be ended.
            let _ = send(self.request(Method::DELETE, &self.server, "*/*")?.header(SESSION, session)).await;
        }
        if response.status().is_success() || response.status() == StatusCode::UNAUTHORIZED {
            return Ok(Challenge::of(response.headers()));
        }
        let stream = send(self.request(Method::GET, &self.server, "text/event-stream")?).await;
        Ok(stream.ok().and_then(|response| Challenge::of(response.headers())))
    }

    /// A server chooses these addresses. It must not point Scry at this machine, or have tokens sent in the clear.
    pub fn check(&self, url: &Url) -> Result<(), SignInError> {
        if is_within_origin(&self.server, url) {
            return Ok(());
        }
        let fault = match url.scheme() {
            "http" | "https" if !self.policy().allows_url(url) => "which is a local or reserved address",
            "http" | "https" if is_loopback(url) && !is_loopback(&self.server) => "which is on this machine",
            "http" if self.server.scheme() == "https" && !is_loopback(url) => "which is not encrypted",
            "http" | "https" => return Ok(()),
            _ => "which is not a web address",
        };
        Err(SignInError::permanent(format!("it sends Scry to {}://{}, {fault}", url.scheme(), place(url))))
    }

    /// A company's issuer is often at a private address.
    fn policy(&self) -> OAuthAddressPolicy {
        OAuthAddressPolicy::new(&self.server).allowing_private_addresses()
    }

    fn post(
        &self,
        url: &Url,
        kind: &'static str,
        accept: &'static str,
    ) -> Result<RequestBuilder, SignInError> {
        Ok(self.request(Method::POST, url, accept)?.headers(one_header(header::CONTENT_TYPE, kind)))
    }

    fn request(
        &self,
        method: Method,
        url: &Url,
        accept: &'static str,
    ) -> Result<RequestBuilder, SignInError> {
        self.check(url)?;
        let is_own = is_within_origin(&self.server, url);
        let mut client = server_client(false).timeout(TIME_LIMIT);
        // With TLS, a name that points at a local address fails at the certificate.
        if !is_own && url.scheme() == "http" {
            client =
                client.dns_resolver(Guard { host: url.host_str().map(String::from), policy: self.policy() });
        }
        let request = client.build().map_err(SignInError::transient)?.request(method, url.clone());
        let mut headers = if is_own { self.headers.clone() } else { HeaderMap::new() };
        headers.remove("mcp-protocol-version");
        Ok(request.headers(headers).headers(one_header(header::ACCEPT, accept)))
    }

    async fn read(&self, request: RequestBuilder) -> Result<JsonResponse, SignInError> {
        let response = send(request).await?;
        let (status, place) = (response.status(), place(response.url()).to_owned());
        tracing::debug!(server = place, status = status.as_u16(), "got a response while signing in");
        let bytes = Body::new(response, MAX_BODY).read(|_| Ok(())).await.map_err(SignInError::transient)?;
        let body = json::lossy(&json::one_line(&bytes)).into_owned();
        Ok(JsonResponse { status, json: serde_json::from_str(&body).unwrap_or_default(), body, place })
    }
}

impl JsonResponse {
    /// A member of the body. Issuers write null or an empty string for one that they lack.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.json[name].as_str().filter(|text| !text.is_empty())
    }

    pub fn list(&self, name: &str) -> Option<Vec<String>> {
        Some(self.json[name].as_array()?.iter().filter_map(Value::as_str).map(String::from).collect())
    }

    /// Whether the status is about the moment, and not about the request.
    pub fn is_transient(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 425 | 429 | 500..)
    }

    /// `what` is what was asked for, or refused.
    pub fn error(&self, what: &str, is_permanent: bool) -> SignInError {
        let reason = format!("{what}: {} answered HTTP {}", self.place, self.status);
        SignInError { reason, quoted: Some(self.body.clone()), is_permanent }
    }
}

async fn send(request: RequestBuilder) -> Result<Response, SignInError> {
    let (client, request) = request.build_split();
    let request = request.map_err(|error| SignInError::transient(error.without_url()))?;
    redirect::send(&client, request).await.map_err(SignInError::transient)
}

fn one_header(name: HeaderName, value: &'static str) -> HeaderMap {
    HeaderMap::from_iter([(name, HeaderValue::from_static(value))])
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Applies the policy to what `host` resolves to. Any other name is that of the user's proxy.
struct Guard {
    host: Option<String>,
    policy: OAuthAddressPolicy,
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let (is_proxy, policy) = (self.host.as_deref() != Some(name.as_str()), self.policy);
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> = found.filter(|it| is_proxy || policy.allows_resolved_ip(it.ip())).collect();
            if allowed.is_empty() {
                return Err(io::Error::other("its name stands for a local or reserved address").into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_point_a_sign_in_at_this_machine_or_off_tls() {
        for (server, url, allowed) in [
            ("https://a.example", "https://login.example/token", true),
            ("https://a.example", "https://10.0.0.1/token", true),
            ("http://a.example", "http://login.example/token", true),
            ("https://localhost:1", "http://127.0.0.1:2/token", true),
            ("https://a.example", "http://a.example/token", false),
            ("https://a.example", "https://app.localhost/token", false),
            ("http://a.example", "http://127.0.0.1:2/token", false),
            ("http://a.example", "http://[fe80::1]/token", false),
            ("http://localhost", "file:///token", false),
        ] {
            let requests = Requests { server: server.parse().unwrap(), headers: HeaderMap::new() };
            assert_eq!(requests.check(&url.parse().unwrap()).is_ok(), allowed, "{server} {url}");
        }
    }
}
