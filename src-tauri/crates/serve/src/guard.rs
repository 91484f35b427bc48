//! Who may use a server over HTTP: a program on this machine that has the token.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use scry_home::DataDir;
use scry_http::guard::{self, Foreign};
use subtle::ConstantTimeEq;

use crate::{http::refusal, token};

/// The response to a request from a web page or another machine.
pub fn refuse_foreign(headers: &HeaderMap) -> Option<Response> {
    let why = match guard::check(headers, None, &[]).err()? {
        Foreign::Host => "The Host must be localhost or 127.0.0.1.",
        Foreign::Origin => "Requests from other sites are refused.",
    };
    Some(refusal(StatusCode::FORBIDDEN, why))
}

pub(crate) async fn admit(State(data): State<DataDir>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    if let Some(refusal) = refuse_foreign(headers) {
        return refusal;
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
