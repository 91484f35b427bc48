//! The one way that Scry makes an HTTP client.

use http::{HeaderMap, HeaderValue, header};

use crate::tls;

/// A builder that names Scry, trusts what [`tls`] does, and honours `HTTPS_PROXY`, `NO_PROXY` and the like.
pub fn http_client() -> reqwest::ClientBuilder {
    speaking(&["h2", "http/1.1"])
}

/// For a server and its issuer. It leaves redirects to [`crate::redirect`], and encodings to [`crate::body`].
pub(crate) fn server_client(upgrades: bool) -> reqwest::ClientBuilder {
    let builder = if upgrades { speaking(&["http/1.1"]).http1_only() } else { http_client() };
    let encodings = HeaderMap::from_iter([(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"))]);
    builder.redirect(reqwest::redirect::Policy::none()).no_gzip().default_headers(encodings)
}

fn speaking(protocols: &[&str]) -> reqwest::ClientBuilder {
    // For libraries that build a client of their own. It fails only if a provider is installed already.
    let _ = tls::provider().install_default();
    let mut config = tls::config();
    config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().into()).collect();
    let builder = reqwest::Client::builder().user_agent(concat!("scry/", env!("CARGO_PKG_VERSION")));
    builder.tls_backend_preconfigured(config)
}
