//! Where a server is, and what it is to be sent.

use std::str::FromStr;

use http::{HeaderMap, HeaderName, HeaderValue, header};
use scry_wire::StartCause;
use url::{Host, Url};

/// It holds secrets, so it can be neither printed nor serialised.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Remote {
    pub url: String,
    /// If absent: WebSocket for a `ws` or `wss` address, else Streamable HTTP, else HTTP+SSE.
    pub transport: Option<Transport>,
    pub headers: Vec<(String, String)>,
    pub oauth: OAuthOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Http,
    Sse,
    Ws,
}

/// With none of these, Scry registers itself and asks for the scopes that the server names.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OAuthOptions {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
    pub callback_port: Option<u16>,
}

/// None of these quotes a value, which may be a secret.
#[derive(Debug, thiserror::Error)]
pub enum BadRemote {
    #[error("the server's URL must begin with https://, http://, wss:// or ws://")]
    Scheme,
    #[error("the server's URL is not valid: {0}")]
    Url(#[from] url::ParseError),
    #[error("the transport must be http, sse or ws")]
    Transport,
    #[error("header {position} has no valid name. Write it as `Name: value`")]
    HeaderName { position: usize },
    #[error("the value of the header `{name}` has a line break or another control character")]
    HeaderValue { name: String },
    #[error("--header-env takes HEADER=VARIABLE")]
    HeaderVariable,
    #[error("{variable} is not set, and it should hold {what}")]
    Unset { variable: String, what: String },
}

impl BadRemote {
    pub(crate) fn cause(&self) -> StartCause {
        if matches!(self, Self::Unset { .. }) { StartCause::UnsetVariable } else { StartCause::BadEntry }
    }
}

/// A [`Remote`] that has been checked.
#[derive(Clone)]
pub(crate) struct Endpoint {
    /// Always `http` or `https`, which is also how a WebSocket begins.
    pub url: Url,
    pub transport: Option<Transport>,
    pub headers: HeaderMap,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Sse => "sse",
            Self::Ws => "ws",
        }
    }
}

impl FromStr for Transport {
    type Err = BadRemote;

    fn from_str(name: &str) -> Result<Self, BadRemote> {
        [Self::Http, Self::Sse, Self::Ws].into_iter().find(|it| it.name() == name).ok_or(BadRemote::Transport)
    }
}

impl Remote {
    /// Whether `text` begins as a server's URL does.
    pub fn is_url(text: &str) -> bool {
        let scheme = text.trim().split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        matches!(scheme.as_deref(), Some("http" | "https" | "ws" | "wss"))
    }

    /// Adds a header that is written as `Name: value`.
    pub fn add_header_line(&mut self, line: &str) -> Result<(), BadRemote> {
        let position = self.headers.len() + 1;
        let (name, value) = line
            .split_once(':')
            .filter(|(name, _)| HeaderName::from_str(name.trim()).is_ok())
            .ok_or(BadRemote::HeaderName { position })?;
        self.headers.push((name.trim().into(), value.trim().into()));
        Ok(())
    }

    pub fn check(&self) -> Result<(), BadRemote> {
        self.endpoint().map(drop)
    }

    /// For a server that has been given none: `https://mcp.acme.com/v1` is `acme`.
    pub fn name(&self) -> String {
        let Ok(url) = Url::parse(self.url.trim()) else { return "server".into() };
        let labels = url.domain().and_then(|domain| domain.rsplit_once('.')).map(|(labels, _top)| labels);
        let telling =
            labels.and_then(|it| it.split('.').find(|label| !["mcp", "api", "www"].contains(label)));
        match (telling, url.host(), url.port()) {
            (Some(label), ..) => label.into(),
            (None, Some(Host::Ipv6(_)) | None, _) => "server".into(),
            (None, Some(host), Some(port)) => format!("{host}-{port}"),
            (None, Some(host), None) => host.to_string(),
        }
    }

    pub(crate) fn endpoint(&self) -> Result<Endpoint, BadRemote> {
        if !Self::is_url(&self.url) {
            return Err(BadRemote::Scheme);
        }
        let mut url = Url::parse(self.url.trim())?;
        let plain = url.scheme().strip_prefix("ws").map(|secure| format!("http{secure}"));
        if let Some(plain) = &plain {
            url.set_scheme(plain).map_err(|()| BadRemote::Scheme)?;
        }
        url.set_fragment(None);
        let mut headers = HeaderMap::new();
        for ((name, value), position) in self.headers.iter().zip(1..) {
            let key = HeaderName::from_str(name.trim()).map_err(|_| BadRemote::HeaderName { position })?;
            let mut value = HeaderValue::from_bytes(value.trim().as_bytes())
                .map_err(|_| BadRemote::HeaderValue { name: name.clone() })?;
            value.set_sensitive(true);
            headers.append(key, value);
        }
        let transport = plain.map(|_| Transport::Ws).or(self.transport);
        Ok(Endpoint { url, transport, headers })
    }
}

impl Endpoint {
    /// Whether the user has said who they are, so that a sign-in is not Scry's to make.
    pub fn has_credentials(&self) -> bool {
        self.headers.contains_key(header::AUTHORIZATION) || !self.url.username().is_empty()
    }
}

/// Gives `url` the user and the password that `from` has, or none.
pub(crate) fn set_credentials(url: &mut Url, from: Option<&Url>) {
    // These fail only for a URL without a host, to which nothing is sent.
    let _ =
        (url.set_username(from.map_or("", Url::username)), url.set_password(from.and_then(Url::password)));
}

/// What messages call a server. The rest of its URL may hold a key.
pub(crate) fn place(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(url: &str) -> Remote {
        Remote { url: url.into(), ..Remote::default() }
    }

    #[test]
    fn a_name_comes_from_the_host_alone() {
        for (url, name) in [
            ("https://mcp.acme.example/v1/key123", "acme"),
            ("https://user:pass@api.example/", "api.example"),
            ("ws://localhost:3000", "localhost-3000"),
            ("http://127.0.0.1:80/mcp", "127.0.0.1"),
            ("nonsense", "server"),
        ] {
            assert_eq!(at(url).name(), name);
        }
    }

    #[test]
    fn a_websocket_address_decides_the_transport() {
        let endpoint = at(" WSS://a.example/mcp#part ").endpoint().unwrap();
        assert_eq!(
            (endpoint.url.as_str(), endpoint.transport),
            ("https://a.example/mcp", Some(Transport::Ws))
        );
    }

    #[test]
    fn a_fault_is_named_without_the_value() {
        let mut remote = at("https://a.example");
        let mut faults = vec![at("localhost:3000").check(), remote.add_header_line("Bearer hunter2:x")];
        remote.headers.push(("X-Key".into(), "hunter2\nmore".into()));
        faults.push(remote.check());
        for fault in faults {
            assert!(!fault.unwrap_err().to_string().contains("hunter2"));
        }
    }
}
