//! The stdio transport. rmcp's own passes over a malformed line, which JSON-RPC says to answer.

use std::{
    io::{self, BufRead, IsTerminal, Read, Write},
    sync::Arc,
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{
    Error,
    session::{Session, Shared},
};

pub(crate) const MESSAGE_BYTES: usize = 16 << 20;

pub(crate) async fn serve(shared: Arc<Shared>, stop: impl Future<Output = ()>) -> Result<(), Error> {
    if io::stdin().is_terminal() {
        let hint = "waiting for an MCP client on stdin. Ctrl+C stops; --http listens on a port instead";
        let _ = writeln!(io::stderr(), "scry: {hint}");
    }
    let pipes = Pipes::open(shared.closing.clone());
    let serving = async {
        match Session::new(shared).serve(pipes).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| Error::Runtime(cause.into())),
            // A client may leave after no more than `server/discover`.
            Err(
                ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::TransportError { .. },
            ) => Ok(()),
            Err(cause) => Err(Error::Opening(cause.into())),
        }
    };
    tokio::select! {
        outcome = serving => outcome,
        () = stop => Ok(()),
    }
}

type Outgoing = (ServerJsonRpcMessage, oneshot::Sender<io::Result<()>>);

/// Each pipe has a plain thread, because a read of stdin cannot be cancelled and would keep a runtime alive.
struct Pipes {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::UnboundedSender<Outgoing>,
    closing: CancellationToken,
}

impl Pipes {
    fn open(closing: CancellationToken) -> Self {
        let (received, incoming) = mpsc::channel(16);
        let (outgoing, mut queued) = mpsc::unbounded_channel::<Outgoing>();
        std::thread::spawn(move || {
            read(&received).inspect_err(|cause| tracing::debug!(%cause, "stopped reading stdin"))
        });
        std::thread::spawn(move || {
            while let Some((message, written)) = queued.blocking_recv() {
                let _ = written.send(write(&message));
            }
        });
        Self { incoming, outgoing, closing }
    }
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + 'static {
        let (written, outcome) = oneshot::channel();
        let _ = self.outgoing.send((message, written));
        async { outcome.await.map_err(io::Error::other)? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.incoming.recv().await;
        if message.is_none() {
            self.closing.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

fn read(received: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if stdin.by_ref().take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > MESSAGE_BYTES && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            let error = ErrorData::invalid_request("The message is larger than 16 MiB.", None);
            write(&ServerJsonRpcMessage::error(error, None))?;
            continue;
        }
        match understand(&line) {
            Line::Message(message) => received.blocking_send(*message).map_err(io::Error::other)?,
            Line::Refused(refusal) => write(&refusal)?,
            Line::Ignored => {}
        }
    }
}

enum Line {
    Message(Box<ClientJsonRpcMessage>),
    Refused(Box<ServerJsonRpcMessage>),
    Ignored,
}

fn understand(line: &[u8]) -> Line {
    let refuse = |error, id| Line::Refused(ServerJsonRpcMessage::error(error, id).into());
    // PowerShell starts what it pipes with a byte order mark.
    let line = match scry_home::text::decode(line) {
        Ok(line) => line,
        Err(_) => return refuse(ErrorData::parse_error("Not JSON: it is not UTF-8 text.", None), None),
    };
    if line.trim_ascii().is_empty() {
        return Line::Ignored;
    }
    let value: Value = match serde_json::from_str(line.trim_ascii()) {
        Ok(value) => value,
        Err(cause) => return refuse(ErrorData::parse_error(format!("Not JSON: {cause}."), None), None),
    };
    if let Ok(message) = ClientJsonRpcMessage::deserialize(&value) {
        return Line::Message(message.into());
    }
    // Answering a notification or a reply could start an endless exchange of errors.
    let has = |member| value.get(member).is_some();
    if (has("method") && !has("id")) || has("result") || has("error") {
        return Line::Ignored;
    }
    let id = value.get("id").and_then(|id| Deserialize::deserialize(id).ok());
    refuse(ErrorData::invalid_request("Not a JSON-RPC 2.0 request.", None), id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bad_request_is_answered_with_an_error() {
        for (line, expected) in [
            (&b"\xef\xbb\xbf{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n"[..], "read"),
            (b" \r\n", "ignored"),
            (br#"{"method":7}"#, "ignored"),
            (br#"{"id":1,"error":7}"#, "ignored"),
            (br#"{"id":1}"#, "-32600"),
            (b"{", "-32700"),
            (b"\"caf\xe9\"", "-32700"),
        ] {
            let outcome = match understand(line) {
                Line::Message(_) => "read".into(),
                Line::Ignored => "ignored".into(),
                Line::Refused(refusal) => serde_json::json!(refusal)["error"]["code"].to_string(),
            };
            assert_eq!(outcome, expected, "{}", line.escape_ascii());
        }
    }
}
