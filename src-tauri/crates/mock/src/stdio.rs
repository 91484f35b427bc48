use std::{
    io::{self, BufRead, IsTerminal, Write},
    thread,
    time::Duration,
};

use scry_wire::{MAX_FRAME, Piece, Splitter, json};

use crate::{
    Error, Mock,
    reply::{INVALID_REQUEST, Outcome},
    session::{Output, Session},
};

/// The TypeScript SDK drops the reports that it reads together with their response.
const AFTER_PROGRESS: Duration = Duration::from_millis(25);

impl Mock {
    /// Blocks until the client closes either pipe.
    pub fn serve_stdio(&self) -> Result<(), Error> {
        if io::stdin().is_terminal() {
            (self.warn)("waiting for an MCP client on stdin. Ctrl+C stops; --http listens on a port instead");
        }
        match self.exchange(io::stdin().lock(), io::stdout().lock()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.into()),
            _ => Ok(()),
        }
    }

    fn exchange(&self, mut input: impl BufRead, mut out: impl Write) -> io::Result<()> {
        let (mut session, mut splitter) = (Session::default(), Splitter::new(MAX_FRAME, None));
        loop {
            let mut chunk = input.fill_buf()?;
            let (read, mut lines) = (chunk.len(), String::new());
            while let Some(piece) = if read == 0 { splitter.flush() } else { splitter.next(&mut chunk) } {
                let output = self.answer(&mut session, piece);
                let published = output.published.into_iter().map(|(_, message)| message);
                let mut messages =
                    output.notifications.into_iter().chain(published).chain(output.reply).peekable();
                while let Some(message) = messages.next() {
                    if output.has_progress && messages.peek().is_none() {
                        out.write_all(std::mem::take(&mut lines).as_bytes()).and_then(|()| out.flush())?;
                        thread::sleep(AFTER_PROGRESS);
                    }
                    lines.extend([&message, "\n"]);
                }
            }
            out.write_all(lines.as_bytes()).and_then(|()| out.flush())?;
            if read == 0 {
                return Ok(());
            }
            input.consume(read);
        }
    }

    fn answer(&self, session: &mut Session, piece: Piece) -> Output {
        match piece {
            Piece::Frame(line) if !json::one_line(&line).is_empty() => {
                session.receive(self, &json::lossy(&line))
            }
            Piece::Frame(_) | Piece::Head(_) => Output::default(),
            Piece::Tail { messages, .. } => {
                let id = messages.first().and_then(|outline| scry_wire::Message::parse(outline)?.id);
                Output::of(&Outcome::refusal(INVALID_REQUEST, "The message is larger than 16 MiB."), id)
            }
        }
    }
}
