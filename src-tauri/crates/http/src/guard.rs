//! Keeping web pages away from a server on loopback.

use http::{HeaderMap, header};

/// The header that shows a request to come from elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Foreign {
    /// A page that has pointed its own name at 127.0.0.1 still sends that name.
    Host,
    Origin,
}

/// The request's `Host`, if it and every `Origin` name this machine. `address` and `origins` are allowed as well.
pub fn check<'a>(
    headers: &'a HeaderMap,
    address: Option<&str>,
    origins: &[String],
) -> Result<&'a str, Foreign> {
    let values = |name| headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
    let is_own = |host: &str| Some(host) == address || is_loopback(host);
    let host =
        values(header::HOST).next().filter(|_| values(header::HOST).all(is_own)).ok_or(Foreign::Host)?;
    let is_allowed = |origin: &str| {
        is_loopback_origin(origin)
            || origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    };
    if values(header::ORIGIN).all(is_allowed) { Ok(host) } else { Err(Foreign::Origin) }
}

/// Whether a `Host` names this machine.
pub fn is_loopback(authority: &str) -> bool {
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(authority, |(host, _)| host);
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|name| host.eq_ignore_ascii_case(name))
}

fn is_loopback_origin(origin: &str) -> bool {
    origin.strip_prefix("http://").or(origin.strip_prefix("https://")).is_some_and(is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(headers: &[(&'static str, &str)]) -> Result<(), Foreign> {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            map.append(*name, value.parse().unwrap());
        }
        check(&map, Some("127.0.0.2:80"), &["https://app.example/".into()]).map(drop)
    }

    #[test]
    fn every_host_must_be_this_machine_and_there_must_be_one() {
        assert_eq!(checked(&[("host", "LOCALHOST:1")]), Ok(()));
        assert_eq!(checked(&[("host", "127.0.0.2:80")]), Ok(()));
        assert_eq!(checked(&[]), Err(Foreign::Host));
        assert_eq!(checked(&[("host", "localhost"), ("host", "a.example")]), Err(Foreign::Host));
    }

    #[test]
    fn only_this_machine_and_the_named_sites_are_origins() {
        let from = |origin| checked(&[("host", "localhost"), ("origin", origin)]);
        for origin in ["http://LOCALHOST:6274", "https://127.0.0.1:1", "http://[::1]", "https://app.example"]
        {
            assert_eq!(from(origin), Ok(()), "{origin}");
        }
        for origin in [
            "null",
            "",
            "localhost",
            "file://localhost",
            "http://localhost.example.com",
            "http://127.0.0.1.example.com:80",
            "http://localhost:80@example.com",
            "http://example.com/localhost",
        ] {
            assert_eq!(from(origin), Err(Foreign::Origin), "{origin}");
        }
    }
}
