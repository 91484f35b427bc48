//! Where the proxy listens, and where it sends what it receives.

use std::{
    net::{Ipv4Addr, SocketAddr},
    str::FromStr,
};

use http::Uri;
use url::{Position, Url};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadAddress(&'static str);

/// An address on loopback.
#[derive(Debug, Clone, Copy)]
pub struct Listen(SocketAddr);

impl Listen {
    pub(super) fn address(self) -> SocketAddr {
        self.0
    }
}

impl FromStr for Listen {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
        match port
            .parse::<u16>()
            .map(|port| (Ipv4Addr::LOCALHOST, port).into())
            .or_else(|_| text.parse::<SocketAddr>())
        {
            Ok(address) if address.ip().is_loopback() => Ok(Self(address)),
            Ok(_) => Err(BadAddress("the proxy listens on loopback only, such as 127.0.0.1:8080")),
            Err(_) => Err(BadAddress("give a port, or a loopback address with one, such as 127.0.0.1:8080")),
        }
    }
}

/// The server's MCP endpoint.
#[derive(Debug, Clone)]
pub struct Target {
    url: Url,
    /// As it was written, which for a WebSocket has another scheme.
    given: String,
}

impl FromStr for Target {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        const NOT_A_URL: BadAddress =
            BadAddress("give a whole http or https URL, such as http://127.0.0.1:3000/mcp");
        let mut url = Url::parse(text).map_err(|_| NOT_A_URL)?;
        let given = url.to_string();
        let scheme = match url.scheme() {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err(NOT_A_URL),
        };
        url.set_scheme(scheme).map_err(|()| NOT_A_URL)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(BadAddress("the proxy adds no credentials; have the client send them in a header"));
        }
        url[..Position::AfterQuery].parse::<Uri>().map_err(|_| NOT_A_URL)?;
        Ok(Self { url, given })
    }
}

impl Target {
    /// The host, with its port unless that is the scheme's own.
    pub fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    pub(super) fn origin(&self) -> &str {
        &self.url[..Position::AfterPort]
    }

    pub(super) fn path(&self) -> &str {
        self.url.path()
    }

    pub(super) fn given(&self) -> &str {
        &self.given
    }

    pub(super) fn is_endpoint(&self, path: &str) -> bool {
        path.trim_end_matches('/') == self.path().trim_end_matches('/')
    }

    pub(super) fn is_at(&self, address: SocketAddr) -> bool {
        [address.to_string(), format!("localhost:{}", address.port())]
            .iter()
            .any(|own| own == self.authority())
    }

    /// The same path and query at the target. A request to the endpoint without a query gets the target's.
    pub(super) fn locate(&self, head: &Uri) -> Result<Uri, http::uri::InvalidUri> {
        let query = head.query().or(self.url.query().filter(|_| self.is_endpoint(head.path())));
        let query = query.map_or(String::new(), |query| format!("?{query}"));
        let path = Some(head.path()).filter(|path| path.starts_with('/')).unwrap_or("/");
        format!("{}{path}{query}", self.origin()).parse()
    }

    /// The path and query that a client posts to when the server names `endpoint` in the stream at `stream`.
    pub(super) fn resolve(&self, stream: &Uri, endpoint: &str) -> Option<String> {
        let url = self.url.join(stream.path()).ok()?.join(endpoint).ok()?;
        Some(url[Position::BeforePath..Position::AfterQuery].to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_listened_on() {
        for text in ["80", ":80", "localhost:80", "127.0.0.1:80", "[::1]:80"] {
            assert_eq!(text.parse::<Listen>().unwrap().address().port(), 80, "{text}");
        }
        for text in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "example.com:80", "127.0.0.1", "70000", ""] {
            assert!(text.parse::<Listen>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_request_goes_to_the_target_whatever_it_names() {
        let target: Target = "wss://mcp.example/mcp?key=k#part".parse().unwrap();
        for (head, sent) in [
            ("/mcp", "https://mcp.example/mcp?key=k"),
            ("/mcp?own", "https://mcp.example/mcp?own"),
            ("/a/../%2f", "https://mcp.example/a/../%2f"),
            ("http://other.example/x", "https://mcp.example/x"),
            ("//other.example/x", "https://mcp.example//other.example/x"),
            ("*", "https://mcp.example/"),
        ] {
            assert_eq!(target.locate(&head.parse().unwrap()).unwrap(), sent);
        }
    }
}
