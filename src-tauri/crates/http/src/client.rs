//! The one way that Scry makes an HTTP client.

use std::{error::Error, io};

use crate::tls;

/// A builder that names Scry, trusts what [`tls`] does, and honours `HTTPS_PROXY`, `NO_PROXY` and the like.
pub fn client() -> reqwest::ClientBuilder {
    speaking(&["h2", "http/1.1"])
}

/// As [`client`], for a connection that will be upgraded.
pub fn http1_client() -> reqwest::ClientBuilder {
    speaking(&["http/1.1"]).http1_only()
}

fn speaking(protocols: &[&str]) -> reqwest::ClientBuilder {
    // For libraries that build a client of their own. It fails only if a provider is installed already.
    let _ = tls::provider().install_default();
    let mut config = tls::config();
    config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().into()).collect();
    let builder = reqwest::Client::builder().user_agent(concat!("scry/", env!("CARGO_PKG_VERSION")));
    builder.tls_backend_preconfigured(config)
}

/// Why a request failed, in plain words. The outer errors only say which layer they passed through.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    // An `io::Error` skips the error that it wraps when it is asked for its source.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    if let Some(inner) = wrapped.map(|it| it as &(dyn Error + 'static)).or(error.source()) {
        return root_cause(inner);
    }
    if let Some(words) = error.downcast_ref().and_then(tls::explain) {
        return words;
    }
    let text = error.to_string();
    match text.split(" (os error ").next().unwrap_or_default() {
        words if words.contains("unexpected EOF during chunk") => "its stream broke off".into(),
        words => words.into(),
    }
}
