//! The queue from the traffic to the thread that records it. When it is full, copies are dropped and nothing waits.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
        mpsc,
    },
    time::Instant,
};

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, Uri, request::Parts};
use scry_journal::Stream;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const QUEUED_BYTES: usize = 128 << 20;
/// What an event counts for besides its bytes, which also keep the buffer alive that they were read into.
const CHUNK_BYTES: usize = 1024;
const REQUEST_BYTES: usize = 8192;

pub(super) struct TapEvent {
    pub exchange: u64,
    pub at: Instant,
    pub step: TapStep,
    _room: Option<OwnedSemaphorePermit>,
}

pub(super) enum TapStep {
    Request(Box<RequestHead>),
    Response(StatusCode, HeaderMap),
    Data(Stream, Bytes),
    /// A chunk was dropped, and so is the rest of the exchange's.
    Overflow,
    /// Each exchange has one for its request, and one for its response.
    End(Stream, End),
}

pub(super) struct RequestHead {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
}

pub(super) enum End {
    Complete,
    ClientLeft,
    Failed(String),
}

pub(super) struct TapEvents {
    pub receiver: mpsc::Receiver<TapEvent>,
    /// Bytes dropped since the reader last took this.
    pub dropped: Arc<AtomicU64>,
}

pub(super) struct Taps {
    queue: Queue,
    opened: AtomicU64,
}

#[derive(Clone)]
struct Queue {
    sender: mpsc::Sender<TapEvent>,
    room: Arc<Semaphore>,
    dropped: Arc<AtomicU64>,
}

/// One direction of one exchange. Dropping it before its end says that the client left.
pub(super) struct Tap {
    queue: Queue,
    /// `None` if there was no room even for the request.
    exchange: Option<u64>,
    stream: Stream,
    overflowed: AtomicBool,
}

pub(super) fn channel() -> (Taps, TapEvents) {
    let ((sender, receiver), dropped) = (mpsc::channel(), Arc::<AtomicU64>::default());
    let queue = Queue { sender, room: Arc::new(Semaphore::new(QUEUED_BYTES)), dropped: dropped.clone() };
    (Taps { queue, opened: AtomicU64::new(0) }, TapEvents { receiver, dropped })
}

impl Taps {
    /// The taps for a request's body and for its response.
    pub fn open(&self, head: &Parts) -> (Tap, Tap) {
        let head =
            RequestHead { method: head.method.clone(), uri: head.uri.clone(), headers: head.headers.clone() };
        let exchange = self.opened.fetch_add(1, Relaxed);
        let exchange =
            self.queue.offer(exchange, TapStep::Request(head.into()), REQUEST_BYTES).then_some(exchange);
        let tap = |stream| Tap { queue: self.queue.clone(), exchange, stream, overflowed: false.into() };
        (tap(Stream::Client), tap(Stream::Server))
    }
}

impl Queue {
    fn offer(&self, exchange: u64, step: TapStep, size: usize) -> bool {
        let room = self.room.clone().try_acquire_many_owned(u32::try_from(size).unwrap_or(u32::MAX)).ok();
        let fits = room.is_some();
        if fits {
            self.send(exchange, step, room);
        } else {
            self.dropped.fetch_add(size as u64, Relaxed);
        }
        fits
    }

    fn send(&self, exchange: u64, step: TapStep, room: Option<OwnedSemaphorePermit>) {
        // Traffic goes on even if the reader has died.
        let _ = self.sender.send(TapEvent { exchange, at: Instant::now(), step, _room: room });
    }
}

impl Tap {
    pub fn head(&self, status: StatusCode, headers: &HeaderMap) {
        self.send(TapStep::Response(status, headers.clone()));
    }

    pub fn data(&self, data: &Bytes) {
        self.offer(self.stream, data);
    }

    /// What the client sends on an upgraded connection.
    pub fn client_data(&self, data: &Bytes) {
        self.offer(Stream::Client, data);
    }

    pub fn end(mut self, end: End) {
        self.send(TapStep::End(self.stream, end));
        self.exchange = None;
    }

    fn offer(&self, stream: Stream, data: &Bytes) {
        let Some(exchange) = self.exchange.filter(|_| !self.overflowed.load(Relaxed)) else { return };
        if !self.queue.offer(exchange, TapStep::Data(stream, data.clone()), data.len() + CHUNK_BYTES) {
            self.overflowed.store(true, Relaxed);
            self.send(TapStep::Overflow);
        }
    }

    fn send(&self, step: TapStep) {
        if let Some(exchange) = self.exchange {
            self.queue.send(exchange, step, None);
        }
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.send(TapStep::End(self.stream, End::ClientLeft));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_is_stuck_costs_bounded_memory_and_no_wait() {
        let (taps, events) = channel();
        let (head, ()) = http::Request::new(()).into_parts();
        let (_, download) = taps.open(&head);
        let chunk = Bytes::from(vec![0; 1 << 20]);
        (0..1000).for_each(|_| download.data(&chunk));
        drop(download);
        let steps: Vec<_> = events.receiver.try_iter().map(|event| event.step).collect();
        assert_eq!(steps.iter().filter(|step| matches!(step, TapStep::Data(..))).count(), 127);
        assert!(matches!(steps[..], [.., TapStep::Overflow, TapStep::End(Stream::Server, End::ClientLeft)]));
        assert!(events.dropped.load(Relaxed) > 0);
        assert_eq!(taps.queue.room.available_permits(), QUEUED_BYTES);
    }
}
