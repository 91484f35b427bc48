//! One reply, filled in as it arrives from any of the APIs.

use std::time::{Duration, Instant};

use scry_journal::{Usage, wall_us};

use crate::{
    Ending, Event,
    conversation::{Call, Message, ProviderData},
};

/// Far beyond any model's token limit, so only an endpoint that never stops gets here.
const MAX_BYTES: usize = 4 << 20;
pub(super) const TOO_LONG: &str = "it was over 4 MiB and had not ended";
pub(super) const CLOSED_EARLY: &str = "the connection closed before its end";

#[derive(Default)]
pub(crate) struct Reply {
    pub text: String,
    /// Each block of thinking. A hidden one is empty.
    pub thoughts: Vec<String>,
    /// When the last piece of thinking came, and how long it had taken by then.
    pub thought: Option<(i64, Duration)>,
    pub calls: Vec<Call>,
    pub usage: Option<Usage>,
    /// Why it is incomplete.
    pub cut: Option<Ending>,
    provider_data: ProviderData,
}

impl Reply {
    pub fn is_blank(&self) -> bool {
        self.text.is_empty() && self.thoughts.is_empty()
    }

    /// `None` if the model said nothing, since Anthropic refuses a blank message.
    pub fn message(&self) -> Option<Message> {
        let text = self.text.trim();
        (!text.is_empty() || !self.calls.is_empty()).then(|| Message::Reply {
            text: text.into(),
            calls: self.calls.clone(),
            provider_data: self.provider_data.clone(),
        })
    }

    /// A reply that was cut keeps no call, since one may have lost some of its arguments.
    pub(super) fn end(&mut self, calls: Vec<Call>, provider_data: ProviderData) {
        if self.cut.is_none() {
            (self.calls, self.provider_data) = (calls, provider_data);
        }
    }
}

pub(super) struct ReplyWriter<'a> {
    pub reply: &'a mut Reply,
    /// Whether the next piece starts a paragraph.
    pub opens_block: bool,
    /// Of all that is kept of it.
    pub bytes: usize,
    on_event: &'a (dyn Fn(Event) + Sync),
    started: Instant,
}

impl<'a> ReplyWriter<'a> {
    pub fn new(reply: &'a mut Reply, on_event: &'a (dyn Fn(Event) + Sync)) -> Self {
        Self { reply, opens_block: false, bytes: 0, on_event, started: Instant::now() }
    }

    pub fn say(&mut self, piece: &str) {
        if !piece.is_empty() {
            let piece = self.next(piece, self.reply.text.is_empty());
            self.reply.text.push_str(&piece);
            (self.on_event)(Event::Text(piece));
        }
    }

    pub fn think(&mut self, piece: &str) {
        if !piece.is_empty() {
            let piece = self.next(piece, self.reply.thoughts.is_empty());
            self.reply.thoughts.resize(1, String::new());
            self.reply.thoughts[0].push_str(&piece);
            self.reply.thought = Some((wall_us(), self.started.elapsed()));
            (self.on_event)(Event::Thinking(piece));
        }
    }

    pub fn is_too_long(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    fn next(&mut self, piece: &str, is_first: bool) -> String {
        self.bytes += piece.len();
        if std::mem::take(&mut self.opens_block) && !is_first { format!("\n\n{piece}") } else { piece.into() }
    }
}

/// OpenAI's two APIs differ only in their names for the input and the output.
pub(super) fn openai_usage(counts: &serde_json::Value, input: &str, output: &str) -> Option<Usage> {
    let [cache, written] = [input, output].map(|name| &counts[format!("{name}_details")]);
    let counts = [
        &counts[input],
        &counts[output],
        &cache["cache_write_tokens"],
        &cache["cached_tokens"],
        &written["reasoning_tokens"],
    ];
    usage(counts.map(serde_json::Value::as_i64))
}

/// The APIs count cached tokens as input, and Scry keeps them apart.
pub(super) fn usage(counts: [Option<i64>; 5]) -> Option<Usage> {
    counts[0].or(counts[1])?;
    let [input, output, cache_creation, cache_read, thinking] =
        counts.map(|tokens| tokens.unwrap_or(0).clamp(0, i32::MAX.into()));
    Some(Usage {
        input: (input - cache_creation - cache_read).max(0),
        output,
        cache_creation,
        cache_read,
        thinking,
    })
}
