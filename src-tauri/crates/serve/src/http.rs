//! Streamable HTTP at `/mcp`, and a server's own GET routes, on loopback.

use std::{
    io::{self, Write},
    net::Ipv4Addr,
    sync::Arc,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::Query,
    http::{StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{MethodRouter, get},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use schemars::JsonSchema;
use scry_home::DataDir;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Failure,
    arguments::Arguments,
    guard,
    session::{Session, Shared},
    stdio::MESSAGE_BYTES,
    token,
};

/// How long open requests get to finish at a shutdown. A legacy client's stream never does.
const GRACE: Duration = Duration::from_millis(500);
/// An editor left open overnight keeps its session: few clients start a new one when theirs has expired.
const IDLE_SESSION: Duration = Duration::from_secs(24 * 60 * 60);

/// On loopback only.
pub async fn listen(port: u16) -> Result<TcpListener, Error> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| match cause.kind() {
        io::ErrorKind::AddrInUse => Error::PortInUse(port),
        _ => Error::Listen { port, cause },
    })
}

pub(crate) async fn serve(
    shared: Arc<Shared>,
    routes: Router,
    port: u16,
    data: &DataDir,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    token::get(data)?;
    let listener = listen(port).await?;
    let address = listener.local_addr().map_err(Error::Runtime)?;

    let (closing, streams) = (shared.closing.clone(), CancellationToken::new());
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    let config = StreamableHttpServerConfig::default()
        .with_max_request_body_bytes(MESSAGE_BYTES)
        .with_cancellation_token(streams.clone());
    let mcp = StreamableHttpService::new(move || Ok(Session::new(shared.clone())), sessions.into(), config);
    let app = routes
        .route_service("/mcp", mcp.clone())
        .route_service("/mcp/", mcp)
        .fallback(async || refusal(StatusCode::NOT_FOUND, "Nothing is served here. MCP is at /mcp."))
        .layer(middleware::from_fn_with_state(data.clone(), guard::admit));

    let _ = writeln!(
        io::stderr(),
        "scry: serving http://{address}/mcp\nscry: `scry token` prints its bearer token"
    );
    let serving = axum::serve(listener, app).with_graceful_shutdown(closing.clone().cancelled_owned());
    let stopping = async {
        stop.await;
        closing.cancel();
        tokio::time::sleep(GRACE).await;
        streams.cancel();
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        outcome = serving => outcome.map_err(Error::Runtime),
        () = stopping => Ok(()),
    }
}

pub(crate) fn json_route<A, R>(
    answer: impl Fn(A) -> Result<R, Failure> + Send + Sync + 'static,
) -> MethodRouter
where
    A: DeserializeOwned + JsonSchema + 'static,
    R: Serialize + Send + 'static,
{
    let arguments = Arguments::of::<A>();
    let answer = Arc::new(move |query| answer(arguments.parse_query(query)?));
    get(move |Query(query): Query<Vec<(String, String)>>| async move {
        match tokio::task::spawn_blocking(move || answer(query))
            .await
            .unwrap_or_else(|cause| Err(cause.into()))
        {
            Ok(object) => ([(header::CACHE_CONTROL, "no-store")], Json(object)).into_response(),
            Err(failure) if failure.callers_fault => refusal(StatusCode::BAD_REQUEST, &failure.message),
            Err(failure) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &failure.message),
        }
    })
}

pub(crate) fn refusal(status: StatusCode, message: &str) -> Response {
    tracing::debug!(%status, "refused a request");
    (status, Json(json!({"error": message}))).into_response()
}
