//! A delay holds the answer rather than the call, so the server's own time is recorded as it was.

use std::time::Instant;

use scry_wire::Id;

const MAX_BYTES: usize = 64 << 20;
const MAX_ANSWERS: usize = 10_000;

pub struct HeldAnswer {
    pub request: Id,
    pub rule: u32,
    pub due: Instant,
    pub line: Vec<u8>,
}

/// In the order in which they are due.
#[derive(Default)]
pub struct Held {
    answers: Vec<HeldAnswer>,
    bytes: usize,
}

impl Held {
    pub fn has_room(&self, bytes: usize) -> bool {
        self.answers.len() < MAX_ANSWERS && self.bytes + bytes <= MAX_BYTES
    }

    pub fn hold(&mut self, answer: HeldAnswer) {
        self.bytes += answer.line.len();
        self.answers.insert(self.answers.partition_point(|held| held.due <= answer.due), answer);
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.answers.first().map(|answer| answer.due)
    }

    pub fn take(&mut self, is_taken: impl Fn(&HeldAnswer) -> bool) -> Vec<Vec<u8>> {
        let lines: Vec<_> = self.answers.extract_if(.., |it| is_taken(it)).map(|it| it.line).collect();
        self.bytes -= lines.iter().map(Vec::len).sum::<usize>();
        lines
    }
}
