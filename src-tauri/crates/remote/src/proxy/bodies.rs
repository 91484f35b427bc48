//! Bodies and tunnels that pass each chunk on as it comes, and show it to a tap first.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::body::Body;
use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    body::{Body as HttpBody, Frame, Incoming, SizeHint},
    upgrade::OnUpgrade,
};
use hyper_util::rt::TokioIo;
use scry_http::root_cause;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    task::JoinHandle,
};

use super::{
    endpoint::Endpoint,
    tap::{End, Tap},
};

type Chunk = Result<Frame<Bytes>, hyper::Error>;

/// A request's body. A task of its own reads it to the end, so a call is recorded even if the target takes none of it.
pub(super) fn upload(mut body: Incoming, tap: Tap) -> (Body, JoinHandle<()>) {
    let (sender, mut receiver) = mpsc::channel::<Chunk>(1);
    let chunks = StreamBody::new(stream::poll_fn(move |context| receiver.poll_recv(context)));
    let forwarded = if body.is_end_stream() { Body::empty() } else { Body::new(chunks) };
    // A send fails once the target has stopped reading, which its response or the lack of one reports.
    let reading = tokio::spawn(async move {
        let mut last = None;
        while let Some(chunk) = body.frame().await {
            let Ok(frame) = &chunk else {
                let _ = sender.send(chunk).await;
                return;
            };
            frame.data_ref().inspect(|data| tap.data(data));
            if body.is_end_stream() {
                last = Some(chunk);
                break;
            }
            let _ = sender.send(chunk).await;
        }
        // Before the target has it all, so that no reply is recorded ahead of its request.
        tap.end(End::Complete);
        if let Some(chunk) = last {
            let _ = sender.send(chunk).await;
        }
    });
    (forwarded, reading)
}

pub(super) fn download(body: Incoming, tap: Tap, endpoint: Option<Endpoint>) -> Body {
    Body::new(Download { body, tap: Some(tap), endpoint, last: None })
}

struct Download {
    body: Incoming,
    tap: Option<Tap>,
    endpoint: Option<Endpoint>,
    /// How the body ended, once that is known and not yet passed on.
    last: Option<Option<Chunk>>,
}

impl HttpBody for Download {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Chunk>> {
        if let Some(last) = self.last.take() {
            return Poll::Ready(last);
        }
        let (end, last) = match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            Some(Ok(frame)) => return Poll::Ready(Some(Ok(frame.map_data(|data| self.pass(data))))),
            Some(Err(error)) => {
                (End::Failed(format!("the response broke off: {}", root_cause(&error))), Some(Err(error)))
            }
            None => (End::Complete, None),
        };
        self.end(end);
        let held = self.endpoint.take().map(Endpoint::into_held).filter(|held| !held.is_empty());
        if held.is_none() && last.is_none() {
            return Poll::Ready(None);
        }
        // An error makes hyper drop the connection with whatever it has not written yet, so it gets a turn first.
        self.last = Some(last);
        context.waker().wake_by_ref();
        held.map_or(Poll::Pending, |held| Poll::Ready(Some(Ok(Frame::data(held)))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Download {
    fn pass(&mut self, data: Bytes) -> Bytes {
        self.tap.as_ref().inspect(|tap| tap.data(&data));
        match &mut self.endpoint {
            Some(endpoint) => endpoint.rewrite(data),
            None => data,
        }
    }

    fn end(&mut self, end: End) {
        if let Some(tap) = self.tap.take() {
            tap.end(end);
        }
    }
}

impl Drop for Download {
    /// A body of known length is not polled for its end.
    fn drop(&mut self) {
        if self.body.is_end_stream() {
            self.end(End::Complete);
        }
    }
}

/// Copies an upgraded connection both ways.
pub(super) async fn tunnel(client: OnUpgrade, server: OnUpgrade, tap: Tap) {
    let (Ok(client), Ok(server)) = tokio::join!(client, server) else { return };
    let (from_client, to_client) = tokio::io::split(TokioIo::new(client));
    let (from_server, to_server) = tokio::io::split(TokioIo::new(server));
    let server_closed = {
        let mut up = std::pin::pin!(copy(from_client, to_server, |data| tap.client_data(data)));
        let mut down = std::pin::pin!(copy(from_server, to_client, |data| tap.data(data)));
        // A side that has only stopped writing may still be reading.
        tokio::select! {
            ended = &mut up => {
                if ended.is_ok() {
                    let _ = down.await;
                }
                false
            }
            _ = &mut down => true,
        }
    };
    tap.end(if server_closed { End::Complete } else { End::ClientLeft });
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    show: impl Fn(&Bytes),
) -> std::io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = from.read(&mut buffer).await?;
        if length == 0 {
            return to.shutdown().await;
        }
        show(&Bytes::copy_from_slice(&buffer[..length]));
        to.write_all(&buffer[..length]).await?;
        to.flush().await?;
    }
}
