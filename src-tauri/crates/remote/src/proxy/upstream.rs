//! The proxy's own HTTP client. A general one would add an `Accept`, tidy paths and follow proxy variables.

use std::time::Duration;

use axum::body::Body;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use scry_http::tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than any server's keep-alive, so that no request is sent on a connection that is just being closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) type Client = legacy::Client<HttpsConnector<HttpConnector>, Body>;

pub(super) fn client() -> Client {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let connector =
        HttpsConnectorBuilder::new().with_tls_config(tls::config()).https_or_http().enable_http1();
    legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .http1_preserve_header_case(true)
        .build(connector.wrap_connector(tcp))
}
