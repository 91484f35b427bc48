//! rmcp's transport over the relay's pipes. It is as lenient as the recorder, and keeps answers as text.

use std::{io, time::Duration};

use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, ClientRequest, CustomRequest, CustomResult, RequestId, ServerJsonRpcMessage,
        ServerRequest, ServerResult,
    },
    transport::Transport,
};
use scry_wire::{Body, Frame, Message, Piece, Splitter, describe::Progress};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    process::{ChildStderr, ChildStdin, ChildStdout},
    sync::{broadcast, mpsc},
};

use super::{Event, Listener, OutputSource, request::Sign};

pub(super) const MAX_REPLY_MIB: usize = 64;
/// Past this many lines of stdout in a row that are not JSON-RPC, reading slows down. A command that is no
/// server, and prints without end, would otherwise fill the store before its time is up.
const NOISE_AT_FULL_SPEED: usize = 2000;
const MAX_STDERR_LINE: usize = 16 << 10;

pub(super) struct Pipes {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    incoming: mpsc::Receiver<Incoming>,
    /// The requests whose answers rmcp has to understand.
    greetings: Vec<RequestId>,
}

enum Incoming {
    /// The frame is absent if it was too large.
    Answer(RequestId, Option<String>),
    Other(Box<ServerJsonRpcMessage>),
}

impl Pipes {
    pub fn new(
        (mut stdin, stdout, stderr): (ChildStdin, ChildStdout, ChildStderr),
        listener: &Listener,
        signs: &broadcast::Sender<Sign>,
    ) -> Self {
        // Writing has its own task, so that a server that does not read holds up no timeout.
        let (outgoing, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(&line).await.is_ok()
            {}
        });
        let (sender, incoming) = mpsc::channel(16);
        let mut reader = Reader { listener: listener.clone(), signs: signs.clone(), noise: 0 };
        tokio::spawn(async move {
            let mut pieces = Pieces::new(stdout, MAX_REPLY_MIB << 20);
            while let Some(piece) = pieces.next().await {
                if reader.noise > NOISE_AT_FULL_SPEED {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                for incoming in reader.read(piece) {
                    // Reading goes on without a receiver, or the server could not write its last words.
                    let _ = sender.send(incoming).await;
                }
            }
        });
        let listener = listener.clone();
        tokio::spawn(async move {
            let mut pieces = Pieces::new(stderr, MAX_STDERR_LINE);
            while let Some(piece) = pieces.next().await {
                if let Piece::Frame(line) | Piece::Head(line) = piece {
                    listener(Event::Output(OutputSource::Stderr, String::from_utf8_lossy(&line).into()));
                }
            }
        });
        Self { outgoing, incoming, greetings: Vec::new() }
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ClientJsonRpcMessage::Request(sent) = &message
            && matches!(sent.request, ClientRequest::InitializeRequest(_) | ClientRequest::DiscoverRequest(_))
        {
            self.greetings.push(sent.id.clone());
        }
        let queued = serde_json::to_vec(&message).map_err(io::Error::from).and_then(|mut line| {
            line.push(b'\n');
            self.outgoing.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())
        });
        std::future::ready(queued)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let (id, frame) = match self.incoming.recv().await? {
            Incoming::Other(message) => return Some(*message),
            Incoming::Answer(id, frame) => (id, frame),
        };
        let greeting = frame.as_deref().filter(|_| self.greetings.contains(&id));
        Some(greeting.and_then(|frame| serde_json::from_str(frame).ok()).unwrap_or_else(|| {
            ServerJsonRpcMessage::response(ServerResult::CustomResult(CustomResult(frame.into())), id)
        }))
    }

    async fn close(&mut self) -> io::Result<()> {
        // The writer closes stdin once it has written what is queued.
        self.outgoing = mpsc::unbounded_channel().0;
        Ok(())
    }
}

struct Reader {
    listener: Listener,
    signs: broadcast::Sender<Sign>,
    /// Lines since the last message.
    noise: usize,
}

impl Reader {
    fn read(&mut self, piece: Piece) -> Vec<Incoming> {
        let line = match piece {
            Piece::Frame(line) => line,
            Piece::Head(_) => return Vec::new(),
            Piece::Tail { messages, .. } => {
                let answers =
                    messages.iter().filter_map(|text| Message::parse(text)).filter(|m| m.method().is_none());
                return answers
                    .filter_map(|message| Some(Incoming::Answer(id_of(&message)?, None)))
                    .collect();
            }
        };
        let text = String::from_utf8_lossy(&line);
        let messages = match Frame::parse(&text) {
            Frame::Single(message) => vec![message],
            Frame::Batch(items) => items.iter().filter_map(|item| Message::parse(item.text())).collect(),
            Frame::Noise if text.trim().is_empty() => Vec::new(),
            Frame::Noise => {
                self.output(OutputSource::Noise, &text);
                Vec::new()
            }
        };
        self.noise = if messages.is_empty() { self.noise + 1 } else { 0 };
        messages.iter().filter_map(|message| self.sort(message)).collect()
    }

    fn sort(&self, message: &Message) -> Option<Incoming> {
        let typed = || serde_json::from_str(message.text).ok().map(Incoming::Other);
        let (method, params) = match (&message.body, id_of(message)) {
            (Body::Request { method, .. }, Some(_)) if method == "ping" => return typed(),
            (Body::Request { method, .. }, Some(id)) => {
                let params =
                    serde_json::from_str::<Value>(message.text).ok().map(|mut frame| frame["params"].take());
                let request = ServerRequest::CustomRequest(CustomRequest::new(method.clone(), params));
                return Some(Incoming::Other(ServerJsonRpcMessage::request(request, id).into()));
            }
            (Body::Request { method, params }, None) => (method.as_ref(), params),
            (_, Some(id)) => return Some(Incoming::Answer(id, Some(message.text.into()))),
            (Body::Result(body) | Body::Error(body), None) => ("", body),
        };
        match method {
            "notifications/cancelled" => return typed(),
            "notifications/progress" => {
                let token = params.get("progressToken")?.text().trim_matches('"').to_owned();
                let _ = self.signs.send(Sign::Progress { token, progress: Progress::of(message) });
            }
            "notifications/message" => {
                let data = params.get("data").map(|data| data.string().unwrap_or(data.text().into()));
                let words = [params.string("level"), params.string("logger"), data];
                self.output(OutputSource::Log, &words.into_iter().flatten().collect::<Vec<_>>().join(" "));
            }
            "notifications/subscriptions/acknowledged" => {}
            _ if method.ends_with("/list_changed") => (self.listener)(Event::ListChanged),
            _ => self.output(OutputSource::Notification, message.text),
        }
        None
    }

    fn output(&self, source: OutputSource, text: &str) {
        (self.listener)(Event::Output(source, text.into()));
    }
}

fn id_of(message: &Message) -> Option<RequestId> {
    serde_json::from_str(message.id?.text()).ok()
}

/// A stream's lines, in bounded memory.
struct Pieces<R> {
    stream: BufReader<R>,
    splitter: Splitter,
}

impl<R: AsyncRead + Unpin> Pieces<R> {
    fn new(stream: R, limit: usize) -> Self {
        Self { stream: BufReader::with_capacity(64 << 10, stream), splitter: Splitter::new(limit, None) }
    }

    async fn next(&mut self) -> Option<Piece> {
        loop {
            let mut rest = self.stream.fill_buf().await.unwrap_or_default();
            let available = rest.len();
            if available == 0 {
                return self.splitter.flush();
            }
            let piece = self.splitter.next(&mut rest);
            let used = available - rest.len();
            self.stream.consume(used);
            if piece.is_some() {
                return piece;
            }
        }
    }
}
