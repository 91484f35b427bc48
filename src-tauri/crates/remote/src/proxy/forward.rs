//! One request on its way to the target, and its response on the way back.

use std::{net::SocketAddr, time::Duration};

use axum::{body::Body, response::IntoResponse};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Version, header};
use hyper::body::Incoming;
use scry_http::guard::{self, Foreign};

use super::{
    Proxy, Target, bodies,
    endpoint::Endpoint,
    tap::{End, Tap, Taps},
    upstream,
};

/// They describe one connection, and the proxy has two.
const HOP_BY_HOP: [&str; 4] = ["connection", "keep-alive", "proxy-connection", "upgrade"];
/// How long a 502 waits for the rest of the request, so that the call can be recorded.
const UPLOAD_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Forwarder {
    target: Target,
    origins: Vec<String>,
    address: String,
    client: upstream::Client,
    taps: Taps,
}

impl Forwarder {
    pub fn new(Proxy { target, origins, .. }: Proxy, address: SocketAddr, taps: Taps) -> Self {
        Self { client: upstream::client(), target, origins, address: address.to_string(), taps }
    }

    /// If the client hangs up, this future is dropped, and with it the connection to the target.
    pub async fn answer(&self, mut request: Request<Incoming>) -> Response<Body> {
        // The target sees its own name in place of `Host`, so it cannot make this check itself.
        let own_origin = match guard::check(request.headers(), Some(&self.address), &self.origins) {
            Ok(host) => format!("http://{host}"),
            Err(Foreign::Host) => {
                return own_response(StatusCode::FORBIDDEN, "the Host must be localhost or 127.0.0.1");
            }
            Err(Foreign::Origin) => {
                let why = "requests from other sites are refused; `--allow-origin` admits one";
                return own_response(StatusCode::FORBIDDEN, why);
            }
        };
        let Ok(uri) = self.target.locate(request.uri()) else {
            return own_response(StatusCode::BAD_REQUEST, "the request's path is too long");
        };
        let upgrade =
            request.headers().contains_key(header::UPGRADE).then(|| hyper::upgrade::on(&mut request));
        let (mut head, body) = request.into_parts();
        let (upload, download) = self.taps.open(&head);
        let (body, uploaded) = bodies::upload(body, upload);
        let is_get = head.method == Method::GET;
        (head.uri, head.version) = (uri, Version::HTTP_11);
        self.readdress(&mut head.headers, &own_origin);
        if upgrade.is_none() {
            remove_hop_by_hop(&mut head.headers);
        }

        let mut response = match self.client.request(Request::from_parts(head, body)).await {
            Ok(response) => response,
            Err(error) => {
                let _ = tokio::time::timeout(UPLOAD_GRACE, uploaded).await;
                return self.bad_gateway(&error, download);
            }
        };
        download.head(response.status(), response.headers());
        if let Some(client) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
            tokio::spawn(bodies::tunnel(client, hyper::upgrade::on(&mut response), download));
            return response.map(|_| Body::empty());
        }
        let (mut head, body) = response.into_parts();
        remove_hop_by_hop(&mut head.headers);
        head.headers.remove(header::TRANSFER_ENCODING);
        head.version = Version::HTTP_11;
        let endpoint = (is_get && Endpoint::may_come(&head.headers))
            .then(|| Endpoint::new(self.target.origin(), &own_origin));
        Response::from_parts(head, bodies::download(body, download, endpoint))
    }

    /// Where a header names the proxy, it would have named the target.
    fn readdress(&self, headers: &mut HeaderMap, own_origin: &str) {
        let is_same_origin = headers.get(header::ORIGIN).is_some_and(|origin| origin == own_origin);
        let origin = is_same_origin.then(|| (header::ORIGIN, self.target.origin()));
        for (name, value) in origin.into_iter().chain([(header::HOST, self.target.authority())]) {
            if let Ok(value) = HeaderValue::from_str(value) {
                headers.insert(name, value);
            }
        }
    }

    fn bad_gateway(&self, error: &hyper_util::client::legacy::Error, download: Tap) -> Response<Body> {
        let (target, cause) = (self.target.origin(), scry_http::root_cause(error));
        let what = if error.is_connect() { "cannot connect to" } else { "got no response from" };
        tracing::info!(cause, "the proxy {what} its target");
        download.head(StatusCode::BAD_GATEWAY, &HeaderMap::new());
        let response = own_response(StatusCode::BAD_GATEWAY, &format!("{what} the target {target}: {cause}"));
        download.end(End::Failed(cause));
        response
    }
}

fn own_response(status: StatusCode, why: &str) -> Response<Body> {
    (status, format!("scry proxy: {why}\n")).into_response()
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(header::CONNECTION).into_iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<_> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    for name in listed.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}
