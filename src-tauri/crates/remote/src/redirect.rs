//! Which redirects are followed. Credentials are for one origin, so none that leaves it.

use http::{HeaderMap, HeaderValue, Method, header};
use reqwest::{Client, Request, Response};
use scry_wire::json;
use url::Url;

use crate::{
    Failure,
    failure::Cause,
    remote::{place, set_credentials},
};

pub(crate) const MAX_REDIRECTS: usize = 5;

/// For a server and its issuer. It leaves redirects to this module, and encodings to [`crate::body`].
pub(crate) fn server_client(upgrades: bool) -> reqwest::ClientBuilder {
    let builder = if upgrades { scry_http::http1_client() } else { scry_http::client() };
    let encodings = HeaderMap::from_iter([(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"))]);
    builder.redirect(reqwest::redirect::Policy::none()).no_gzip().default_headers(encodings)
}

/// The same origin, or the same host with TLS added.
pub(crate) fn is_within_origin(from: &Url, to: &Url) -> bool {
    let adds_tls = (from.scheme(), from.port(), to.scheme(), to.port()) == ("http", None, "https", None);
    from.origin() == to.origin() || (adds_tls && from.host() == to.host())
}

/// Where to ask instead. `None` if the response is no redirect.
pub(crate) fn next(method: &Method, from: &Url, response: &Response) -> Result<Option<Url>, Failure> {
    let status = response.status();
    let location = response.headers().get(header::LOCATION).filter(|_| status.is_redirection());
    let Some(mut to) = location.and_then(|it| from.join(&json::lossy(it.as_bytes())).ok()) else {
        return Ok(None);
    };
    // After 302 or 303, the server may have run a POST.
    let may_repeat = method == Method::GET || matches!(status.as_u16(), 301 | 307 | 308);
    if is_within_origin(from, &to) && may_repeat {
        set_credentials(&mut to, Some(from));
        return Ok(Some(to));
    }
    let message = format!("{} {}", place(from), why_not(from, &to, status.as_u16()));
    Err(Failure::new(Cause::Refused, message).with_status(status))
}

/// Sends a request through its redirects. The last response is given even if it is one more.
pub(crate) async fn send(client: &Client, mut request: Request) -> Result<Response, Failure> {
    let mut followed = 0;
    loop {
        let (method, url, again) = (request.method().clone(), request.url().clone(), request.try_clone());
        let response = client.execute(request).await.map_err(|error| Failure::of_request(&url, error))?;
        let to = next(&method, &url, &response).ok().flatten().filter(|_| followed < MAX_REDIRECTS);
        let Some((to, again)) = to.zip(again) else { return Ok(response) };
        (request, followed) = (again, followed + 1);
        *request.url_mut() = to;
    }
}

/// A path may hold a key, so none is repeated.
fn why_not(from: &Url, to: &Url, status: u16) -> String {
    let is_downgrade = from.scheme() == "https" && to.scheme() == "http";
    let slash = match (to.path().strip_suffix('/'), from.path().strip_suffix('/')) {
        _ if from.host() != to.host() => "",
        (Some(rest), _) if rest == from.path() => ". Try the URL with a slash at the end of its path",
        (_, Some(rest)) if rest == to.path() => ". Try the URL without the slash at the end of its path",
        _ => "",
    };
    if is_downgrade {
        format!("redirects from HTTPS to plain HTTP, which Scry does not follow{slash}")
    } else if is_within_origin(from, to) {
        format!("redirects with HTTP {status}, after which a message cannot safely be sent again{slash}")
    } else {
        let origin = to.origin().ascii_serialization();
        format!(
            "redirects to {origin}, and Scry follows no redirect to another origin. If that is the server, use its URL"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_may_add_tls_and_change_nothing_else() {
        for (from, to, expected) in [
            ("http://a.example/mcp", "https://a.example/mcp/", true),
            ("https://a.example:443/", "https://a.example/other", true),
            ("https://a.example/", "http://a.example/", false),
            ("http://a.example:81/", "https://a.example/", false),
            ("http://a.example/", "https://a.example:444/", false),
            ("http://a.example/", "https://b.a.example/", false),
        ] {
            assert_eq!(
                is_within_origin(&from.parse().unwrap(), &to.parse().unwrap()),
                expected,
                "{from} {to}"
            );
        }
    }

    #[test]
    fn a_redirect_to_plain_http_is_never_advised() {
        for (to, hint) in [("http://a.example/key/", "with a slash"), ("http://b.example/key", "not follow")]
        {
            let words = why_not(&"https://a.example/key".parse().unwrap(), &to.parse().unwrap(), 307);
            assert!(words.contains(hint) && !words.contains("http://") && !words.contains("key"), "{words}");
        }
    }
}
