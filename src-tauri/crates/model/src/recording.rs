//! Writing a turn to a journal of its own, from which the indexer takes it like any traffic.

use scry_journal::{self as journal, Header, MODEL_TRANSPORT, Recorder, TurnNote};
use scry_relay::BackgroundJobs;
use scry_wire::handshake::CLIENT_NAME;
use serde_json::{Map, Value};

use crate::{Agent, Ending, ToolRun, provider::Reply};

/// More than the store keeps of any text, and well within a record.
const MAX_TEXT: usize = 256 << 10;

pub(crate) struct Recording<'a> {
    agent: &'a Agent,
    recorder: Recorder,
    /// What each call says of itself, which joins it to this turn.
    pub meta: Map<String, Value>,
}

impl<'a> Recording<'a> {
    pub fn begin(agent: &'a Agent, session: &str, prompt: &str) -> Self {
        let header = Header {
            transport: MODEL_TRANSPORT.into(),
            project: agent.project.as_ref().map(|project| project.display().to_string()),
            session_hint: Some(session.into()),
            agent: Some(agent.name.clone()),
            secrets: agent.secrets.clone(),
            ..Header::new(CLIENT_NAME)
        };
        let claims =
            [("scry/agent", &*agent.name), ("scry/session", session), ("scry/turn", &header.connection)];
        let meta = claims.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        let jobs = agent.starts_indexer.then(|| BackgroundJobs::new(Some(agent.model.data.clone())));
        // The recorder notes a gap by itself, and the window shows it.
        let recorder = Recorder::start(
            &agent.model.data,
            header,
            |_| {},
            move || jobs.iter().for_each(BackgroundJobs::index),
        );
        let recording = Self { agent, recorder, meta };
        recording.note(TurnNote::Prompt { model: agent.model.name().into(), text: recording.kept(prompt) });
        recording
    }

    pub fn reply(&self, reply: &Reply) {
        self.note(TurnNote::Reply {
            thoughts: reply.thoughts.iter().take(32).map(|thought| self.kept(thought)).collect(),
            thought_until: reply.thought.map(|(until, _)| until),
            thought_us: reply.thought.map(|(_, took)| took.as_micros() as i64),
            text: self.kept(reply.text.trim()),
            usage: reply.usage,
        });
    }

    /// A call that was sent is on the wire, so only its result's place among the messages is noted.
    pub fn tool(&self, ToolRun { call, status, duration_ms, result }: &ToolRun) {
        self.note(match duration_ms {
            Some(_) => TurnNote::Result,
            None => TurnNote::Unsent {
                server: call.server.clone(),
                tool: call.tool.clone(),
                arguments: self.kept(&call.arguments),
                declined: !status.is_error(),
                reason: result.clone(),
            },
        });
    }

    pub fn end(&self, shortfall: Option<String>) {
        self.recorder.finish(&journal::Event::Turn(TurnNote::End { shortfall }));
    }

    fn note(&self, note: TurnNote) {
        self.recorder.event(&journal::Event::Turn(note));
    }

    fn kept(&self, text: &str) -> String {
        self.agent.model.hide_key(&text[..text.floor_char_boundary(MAX_TEXT)])
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        // This does nothing after `end`, so it marks a turn whose future was dropped.
        self.end(Ending::Cancelled.shortfall().map(Into::into));
        if self.agent.starts_indexer {
            BackgroundJobs::new(Some(self.agent.model.data.clone())).index();
        }
    }
}
