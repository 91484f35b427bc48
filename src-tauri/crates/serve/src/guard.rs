//! Who may use a server over HTTP: a program on this machine that has the token.

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use scry_home::DataDir;
use subtle::ConstantTimeEq;

use crate::{http::refusal, token};

pub(crate) async fn admit(State(data): State<DataDir>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let all = |name, allowed: fn(&str) -> bool| {
        headers.get_all(name).iter().all(|value| value.to_str().is_ok_and(allowed))
    };
    // A page that has pointed its own name at 127.0.0.1 still sends that name.
    if !headers.contains_key(header::HOST) || !all(header::HOST, is_loopback) {
        return refusal(StatusCode::FORBIDDEN, "The Host must be localhost or 127.0.0.1.");
    }
    if !all(header::ORIGIN, is_loopback_origin) {
        return refusal(StatusCode::FORBIDDEN, "Requests from other sites are refused.");
    }
    // Read each time, so that `scry token --rotate` shuts out the old token at once.
    let Ok(expected) =
        token::get(&data).inspect_err(|cause| tracing::error!(%cause, "cannot read the token"))
    else {
        let message = "The server cannot read its token. `scry token` says why.";
        return refusal(StatusCode::INTERNAL_SERVER_ERROR, message);
    };
    let given = headers.get(header::AUTHORIZATION).and_then(bearer).unwrap_or_default();
    if !bool::from(given.as_bytes().ct_eq(expected.as_bytes())) {
        let message = "Send `Authorization: Bearer TOKEN`, with the token that `scry token` prints.";
        let challenge = [(header::WWW_AUTHENTICATE, r#"Bearer realm="scry""#)];
        return (challenge, refusal(StatusCode::UNAUTHORIZED, message)).into_response();
    }
    next.run(request).await
}

fn bearer(value: &HeaderValue) -> Option<&str> {
    let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Whether a `Host` names this machine.
pub fn is_loopback(authority: &str) -> bool {
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(authority, |(host, _)| host);
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|name| host.eq_ignore_ascii_case(name))
}

pub fn is_loopback_origin(origin: &str) -> bool {
    origin.strip_prefix("http://").or(origin.strip_prefix("https://")).is_some_and(is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_an_origin() {
        for origin in ["http://localhost", "http://LOCALHOST:6274", "https://127.0.0.1:1", "http://[::1]"] {
            assert!(is_loopback_origin(origin), "{origin}");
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
            assert!(!is_loopback_origin(origin), "{origin}");
        }
    }
}
