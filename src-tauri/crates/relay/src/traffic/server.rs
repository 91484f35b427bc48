//! The way from the server to the client, and the change from one process to the next.

use std::{
    fs::File,
    sync::Arc,
    time::{Instant, SystemTime},
};

use scry_journal::Recorder;
use scry_rules::{Editor, Line, Time};
use scry_wire::Direction;

use super::{Fault, Traffic, editing::apply, lines::Piece, with_newline};
use crate::{keep_alive::Conversation, outlet::Outlet};

impl Traffic {
    /// Says whether `chunk` has claimed its place in [`Self::to_client`].
    pub fn server_chunk(&mut self, chunk: &[u8]) -> bool {
        if self.editor.is_none() && self.own_lines.is_empty() {
            if let Some(held) = self.from_server.bypass(chunk) {
                self.send_to_client(held);
            }
            self.note_sent_to_client(chunk);
            return self.to_client.claim(chunk);
        }
        let now = Time::now();
        for piece in self.from_server.cut(chunk) {
            match piece {
                Piece::Line(line) => self.server_line(line, now),
                Piece::Raw(bytes) => self.send_to_client(bytes),
                Piece::Outlines(outlines) => {
                    self.edit(|editor| editor.too_large(Direction::ServerToClient, &outlines));
                    self.converse(|it| {
                        outlines.iter().for_each(|outline| it.server_outline(outline, now.steady))
                    });
                }
            }
            self.send_own_lines();
        }
        self.conclude();
        false
    }

    /// What follows is recorded in another connection.
    pub fn record_to(&mut self, recorder: Recorder) {
        (self.recorder, self.first_answer) = (recorder, None);
        self.converse(Conversation::try_again);
    }

    pub fn server_started(&mut self, stdin: File) {
        (self.to_server, self.fault) = (Outlet::new(Some(stdin)), None);
        self.converse(|conversation| conversation.server_started(Instant::now()));
    }

    /// Closes its stdin, which is how a server is asked to stop.
    pub fn stop_server(&mut self) {
        self.to_server.abandon();
        self.is_skipping |= std::mem::take(&mut self.is_server_mid_line);
        self.converse(Conversation::server_stopping);
    }

    /// What the client sends from now on is for the next process, if one follows.
    pub fn server_exited(&mut self) {
        if self.goes_on() {
            self.stop_server();
        }
    }

    /// Says whether the client's stdin stays open for another process.
    pub fn server_input_closed(&mut self, pipe: &Arc<Outlet>) -> bool {
        let goes_on = self.goes_on();
        if !goes_on {
            self.is_ending = true;
            pipe.abandon();
        } else if Arc::ptr_eq(pipe, &self.to_server) {
            self.pipe_closed();
        }
        goes_on
    }

    /// Says whether the client's stdout stays open for another process.
    pub fn server_output_ended(&mut self) -> bool {
        self.is_ending |= self.to_client.has_failed();
        let (rest, goes_on) = (self.from_server.rest(), self.goes_on());
        if !goes_on {
            self.is_ending = true;
            rest.into_iter().for_each(|rest| self.send_to_client(rest));
            return false;
        }
        if self.is_client_mid_line {
            self.send_to_client(b"\n".into());
        }
        self.pipe_closed();
        true
    }

    /// When the next delayed answer is due, if the client has only closed stdin and waits for its answers.
    pub fn awaited_answer(&self) -> Option<Instant> {
        self.editor.as_ref().and_then(Editor::next_due).filter(|_| self.has_input_ended && !self.is_signalled)
    }

    fn goes_on(&self) -> bool {
        self.keeps_alive() || !self.conversation().is_none_or(Conversation::is_running)
    }

    fn pipe_closed(&mut self) {
        self.fault.get_or_insert(Fault::ClosedPipe);
        self.stop_server();
    }

    fn server_line(&mut self, line: Vec<u8>, now: Time) {
        let mut kept = Line::Pass;
        if let Some(conversation) = &mut self.conversation {
            kept = conversation.server_line(&line, now.steady);
            if conversation.has_answered() {
                self.first_answer.get_or_insert_with(SystemTime::now);
            }
        }
        if let Some(line) = apply(kept, line) {
            let edited = self.edit(|editor| editor.server_line(&line, now));
            apply(edited, line).into_iter().for_each(|line| self.send_to_client(with_newline(line)));
        }
        self.converse(|_| {});
    }
}
