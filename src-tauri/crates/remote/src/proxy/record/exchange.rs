//! One request and its response, as the journal will have them.

use std::{rc::Rc, time::Instant};

use http::{HeaderMap, Method, StatusCode, header};
use scry_http::sse::{self, is_event_stream};
use scry_journal::{Exchange, Stream};
use scry_wire::{Frame, describe::Request, json};

use super::{
    MAX_MESSAGE,
    runs::{Key, Run, Runs},
    websocket::Messages,
};
use crate::{
    decode::Decoder,
    proxy::tap::{End, RequestHead, TapEvent, TapStep},
};

pub(super) struct RecordedExchange {
    head: RequestHead,
    /// `None` once the request has ended.
    upload: Option<Decoder>,
    /// A server may answer before it has read the request, which is recorded first all the same.
    early: Vec<TapEvent>,
    overflowed: bool,
    /// The side that first asked to close a WebSocket.
    closer: Option<Stream>,
    /// `None` unless it is known to be MCP: a sign-in passes through the proxy too, and must not be recorded.
    recording: Option<Recording>,
    download: Download,
}

struct Recording {
    // Before `run`, so that it ends before its connection does.
    exchange: Exchange,
    run: Rc<Run>,
    kind: Kind,
}

enum Kind {
    /// What its connection is known by depends on the response.
    Handshake,
    Within(Key),
    /// An HTTP+SSE stream or a WebSocket, whose end is its connection's. The former names an endpoint.
    Whole(Option<Key>),
}

enum Download {
    Ignored,
    Body(Decoder),
    Events(Decoder, sse::Reader),
    Socket(Box<[Messages; 2]>),
}

impl RecordedExchange {
    pub fn new(head: RequestHead) -> Self {
        let upload = Some(Decoder::of(&head.headers, MAX_MESSAGE));
        Self {
            head,
            upload,
            early: Vec::new(),
            overflowed: false,
            closer: None,
            recording: None,
            download: Download::Ignored,
        }
    }

    /// Says whether the exchange is over.
    pub fn take(&mut self, event: TapEvent, runs: &mut Runs) -> bool {
        let Some(upload) = &mut self.upload else { return self.respond(event, runs) };
        match &event.step {
            TapStep::Data(Stream::Client, _) if self.overflowed => {}
            TapStep::Data(Stream::Client, data) => upload.push(data),
            TapStep::Overflow => self.overflowed = true,
            TapStep::End(Stream::Client, end) => {
                let (body, is_cut) = (upload.take(), upload.has_failed());
                self.upload = None;
                if matches!(end, End::Complete) && !self.overflowed && !(is_cut && body.is_empty()) {
                    self.requested(&body, event.at, runs);
                }
                let early = std::mem::take(&mut self.early);
                return early.into_iter().any(|mut early| {
                    early.at = event.at;
                    self.respond(early, runs)
                });
            }
            _ => self.early.push(event),
        }
        false
    }

    /// The bytes of its unfinished messages.
    pub fn held(&self) -> usize {
        let download = match &self.download {
            Download::Ignored => 0,
            Download::Body(decoder) => decoder.held(),
            Download::Events(_, reader) => reader.held(),
            Download::Socket(directions) => directions.iter().map(Messages::held).sum(),
        };
        download + self.upload.as_ref().map_or(0, Decoder::held)
    }

    /// Drops them, and records no more of its messages.
    pub fn drop_held(&mut self) {
        (self.overflowed, self.download) = (true, Download::Ignored);
        self.upload.as_mut().map(Decoder::take);
    }

    fn requested(&mut self, body: &[u8], at: Instant, runs: &mut Runs) {
        let head = &self.head;
        let text = json::lossy(body);
        let frame = Frame::parse(&text);
        let endpoint = Key::Endpoint(head.uri.path_and_query().map_or(String::new(), ToString::to_string));
        if let Some(run) = runs.find(&endpoint).filter(|_| head.method == Method::POST) {
            return self.begin(run, Kind::Within(endpoint), body, at);
        }
        let is_endpoint = runs.journals.target.is_endpoint(head.uri.path());
        let session = Key::session(&head.headers);
        let is_mcp = match head.method {
            Method::POST => is_endpoint || !matches!(frame, Frame::Noise),
            Method::GET | Method::DELETE => session.is_some(),
            _ => false,
        };
        if !is_mcp {
            return;
        }
        let request = if let Frame::Single(message) = &frame { Request::of(message) } else { None };
        let key = match (session, request) {
            (Some(session), _) => session,
            (_, Some(request)) if request.method == "initialize" => {
                return self.begin(runs.start("http", head), Kind::Handshake, body, at);
            }
            (_, request) => {
                let modern = request.filter(|request| request.protocol_version().is_some());
                Key::stateless(
                    head,
                    modern.map(|request| request.client().map(|it| it.name).unwrap_or_default()),
                )
            }
        };
        self.begin(runs.find_or_start(&key, head), Kind::Within(key), body, at);
    }

    /// Only its response tells what a GET without a session was for.
    fn opened(&mut self, status: StatusCode, headers: &HeaderMap, at: Instant, runs: &mut Runs) {
        let head = &self.head;
        let has = |name, word: &str| {
            let value = head.headers.get(name).and_then(|value| value.to_str().ok());
            value.is_some_and(|value| value.to_ascii_lowercase().contains(word))
        };
        let (wants_socket, wants_events) =
            (has(header::UPGRADE, "websocket"), has(header::ACCEPT, sse::MEDIA_TYPE));
        let streams_events = wants_events && is_event_stream(headers);
        if !streams_events && !runs.journals.target.is_endpoint(head.uri.path()) {
            return;
        }
        let key = Key::stateless(head, None);
        let is_streamable = head.headers.contains_key("mcp-protocol-version") || !status.is_success();
        match runs.find(&key).filter(|_| is_streamable) {
            _ if wants_socket => self.begin(runs.start("ws", head), Kind::Whole(None), &[], at),
            _ if !wants_events && !is_event_stream(headers) => {}
            Some(run) => self.begin(run, Kind::Within(key), &[], at),
            // A server of the newer era refuses every GET, which is no fault.
            None if status == StatusCode::METHOD_NOT_ALLOWED => {}
            None => self.begin(runs.start("sse", head), Kind::Whole(None), &[], at),
        }
    }

    fn begin(&mut self, run: Rc<Run>, kind: Kind, body: &[u8], at: Instant) {
        let own_ids = matches!(kind, Kind::Within(Key::Stateless { .. }));
        let exchange = run.recorder.exchange(self.head.method.as_str(), own_ids);
        run.recorder.as_of(at);
        exchange.request(&self.head.headers, body);
        self.recording = Some(Recording { exchange, run, kind });
    }

    fn respond(&mut self, event: TapEvent, runs: &mut Runs) -> bool {
        if let (TapStep::Response(status, headers), None) = (&event.step, &self.recording)
            && self.head.method == Method::GET
        {
            self.opened(*status, headers, event.at, runs);
        }
        self.recording.as_ref().inspect(|recording| recording.run.recorder.as_of(event.at));
        match event.step {
            TapStep::Response(status, headers) => self.head(status, &headers, runs),
            TapStep::Data(stream, data) => self.data(stream, &data, runs),
            TapStep::Overflow => (self.overflowed, self.download) = (true, Download::Ignored),
            TapStep::End(_, end) => {
                self.end(end, runs);
                return true;
            }
            TapStep::Request(_) => {}
        }
        false
    }

    fn head(&mut self, status: StatusCode, headers: &HeaderMap, runs: &mut Runs) {
        let Some(Recording { exchange, run, kind }) = &mut self.recording else { return };
        exchange.response(status.as_u16(), headers);
        let is_deleted = self.head.method == Method::DELETE && status.is_success();
        match kind {
            Kind::Handshake if status.is_success() => {
                runs.remember(Key::session(headers).unwrap_or_else(|| Key::stateless(&self.head, None)), run);
            }
            Kind::Within(key @ Key::Session(_)) if is_deleted => runs.forget(key),
            _ => {}
        }
        let location = headers.get(header::LOCATION).filter(|_| status.is_redirection());
        if location.is_some_and(|to| to.as_bytes().starts_with(runs.journals.target.origin().as_bytes())) {
            (runs.journals.notify)(
                "the target redirected a client to its own address, which leads past the proxy; \
                 give the client the path that it redirects to",
            );
        }
        self.download = match status {
            _ if self.overflowed => Download::Ignored,
            StatusCode::SWITCHING_PROTOCOLS => Download::Socket(Box::default()),
            _ if is_event_stream(headers) => {
                Download::Events(Decoder::of(headers, MAX_MESSAGE), sse::Reader::new(MAX_MESSAGE))
            }
            _ => Download::Body(Decoder::of(headers, MAX_MESSAGE)),
        };
    }

    fn data(&mut self, stream: Stream, data: &[u8], runs: &mut Runs) {
        let Some(Recording { exchange, run, kind }) = &mut self.recording else { return };
        match &mut self.download {
            Download::Ignored => {}
            Download::Body(decoder) => decoder.push(data),
            Download::Socket(directions) => {
                directions[stream as usize]
                    .push(data)
                    .iter()
                    .for_each(|message| run.recorder.line(stream, message));
                self.closer = self.closer.or(directions[stream as usize].is_closing.then_some(stream));
            }
            Download::Events(decoder, reader) => {
                decoder.push(data);
                for event in reader.push(&decoder.take()) {
                    if event.is_message() {
                        exchange.message(&event.data);
                    } else if let (Some("endpoint"), Kind::Whole(key @ None)) =
                        (event.name.as_deref(), &mut *kind)
                    {
                        let named = runs.journals.target.resolve(&self.head.uri, &json::lossy(&event.data));
                        *key = named.map(Key::Endpoint).inspect(|key| runs.remember(key.clone(), run));
                    }
                }
            }
        }
    }

    fn end(&mut self, end: End, runs: &mut Runs) {
        let Some(Recording { mut exchange, run, kind }) = self.recording.take() else { return };
        if let Kind::Whole(endpoint) = &kind {
            run.closed_by_server
                .set(self.closer.map_or(!matches!(end, End::ClientLeft), |side| side == Stream::Server));
            endpoint.as_ref().inspect(|key| runs.forget(key));
        }
        let is_unread = match &mut self.download {
            Download::Body(decoder) if matches!(end, End::Complete) => {
                exchange.message(&decoder.take());
                decoder.has_failed()
            }
            Download::Events(decoder, _) => decoder.has_failed(),
            _ => self.overflowed,
        };
        match end {
            End::Failed(cause) => exchange.fail(cause),
            _ if is_unread => {
                exchange.fail("the response was passed on, but was too large or could not be decoded")
            }
            End::ClientLeft => return exchange.abandon(),
            End::Complete => {}
        }
        drop(exchange);
    }
}
