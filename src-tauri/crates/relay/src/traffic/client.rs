//! The way from the client to the server.
//!
//! A line is recorded as it goes on, so one that waits for a restart is in the connection of the process that got it.

use scry_journal::{Event, Stream};
use scry_rules::Time;
use scry_wire::{Direction, Id};

use super::{Traffic, editing::apply, lines::Piece, with_newline};
use crate::keep_alive::{Admission, Conversation};

const MAX_HELD_BYTES: usize = 64 << 20;
const TOO_MUCH: &str =
    "The server is not up, and Scry cannot hold so much for it. The request was not sent whole.";

/// A line that waits for the next process.
pub(super) struct Held {
    line: Vec<u8>,
    request: Option<Id>,
    /// The client has cancelled the request, or this is that cancellation. Neither is sent.
    is_void: bool,
}

impl Traffic {
    /// Says whether `chunk` has claimed its place in [`Self::to_server`].
    pub fn client_chunk(&mut self, chunk: &[u8]) -> bool {
        if self.editor.is_none() && !self.is_skipping {
            if let Some(held) = self.from_client.bypass(chunk) {
                self.client_raw(held);
            }
            self.record_client(chunk);
            self.is_server_mid_line = chunk.last() != Some(&b'\n');
            return self.to_server.claim(chunk);
        }
        for piece in self.from_client.cut(chunk) {
            match piece {
                Piece::Line(line) => self.client_line(line),
                Piece::Raw(bytes) => self.client_raw(bytes),
                Piece::Outlines(outlines) => self.client_outlines(&outlines),
            }
        }
        self.conclude();
        false
    }

    /// `is_news` unless the client is only reacting to the server's exit.
    pub fn input_ended(&mut self, is_news: bool) {
        if let Some(rest) = self.from_client.rest() {
            self.client_raw(rest);
        }
        if is_news {
            self.recorder.event(&Event::StopRequested { signal: None });
        }
        (self.has_input_ended, self.is_ending) = (true, true);
        self.release_held();
    }

    /// The client can send no more, though not all that it sent has been read.
    pub fn client_hung_up(&mut self) {
        self.is_ending = true;
    }

    pub(super) fn release_held(&mut self) {
        while !self.is_holding()
            && let Some(Held { line, is_void, .. }) = self.held.pop_front()
        {
            self.held_bytes -= line.len();
            if is_void { self.record_client(&with_newline(line)) } else { self.client_line(line) }
        }
        if self.has_input_ended && self.held.is_empty() {
            self.to_server.close();
        }
    }

    fn client_line(&mut self, line: Vec<u8>) {
        let line = match self.conversation.as_mut().map(|conversation| conversation.admit(&line)) {
            None => Some(line),
            Some(Admission::Now(admitted)) => apply(admitted, line),
            Some(Admission::Later(request)) => return self.hold(Held { line, request, is_void: false }),
            Some(Admission::Cancels(id)) => {
                let waiting = self.held.iter_mut().find(|held| held.request.as_ref() == Some(&id));
                let is_void = waiting.map(|held| held.is_void = true).is_some();
                return self.hold(Held { line, request: None, is_void });
            }
        };
        let Some(mut line) = line.map(with_newline) else { return };
        self.record_client(&line);
        line.pop();
        let edited = self.edit(|editor| editor.client_line(&line, Time::now()));
        let Some(line) = apply(edited, line) else { return };
        if self.conversation.as_mut().is_none_or(|conversation| conversation.sending(&line)) {
            self.to_server.push(with_newline(line));
        }
        self.obey();
    }

    fn hold(&mut self, held: Held) {
        if self.held_bytes + held.line.len() <= MAX_HELD_BYTES {
            self.held_bytes += held.line.len();
            return self.held.push_back(held);
        }
        let line = with_newline(held.line);
        self.record_client(&line);
        self.converse(|conversation| conversation.refuse(&line, TOO_MUCH));
    }

    fn client_raw(&mut self, bytes: Vec<u8>) {
        let is_mid_line = bytes.last() != Some(&b'\n');
        if self.takes_no_raw() {
            self.is_skipping = is_mid_line;
            return;
        }
        self.record_client(&bytes);
        self.is_server_mid_line = is_mid_line;
        self.to_server.push(bytes);
    }

    fn client_outlines(&mut self, outlines: &[String]) {
        self.edit(|editor| editor.too_large(Direction::ClientToServer, outlines));
        let is_lost = self.takes_no_raw();
        for outline in outlines.iter().map(String::as_bytes) {
            self.converse(|conversation| match is_lost {
                true => conversation.refuse(outline, TOO_MUCH),
                false => _ = conversation.sending(outline),
            });
        }
    }

    fn takes_no_raw(&self) -> bool {
        self.is_skipping || !self.conversation().is_none_or(Conversation::is_running)
    }

    /// Before it is passed on, so that the journal's order is causal and a kill loses nothing that was sent.
    fn record_client(&mut self, bytes: &[u8]) {
        self.recorder.data(Stream::Client, bytes);
        self.earlier.client_sent(bytes);
    }
}
