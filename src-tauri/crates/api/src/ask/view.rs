//! Ask's conversation as the window draws it.

use scry_model::{Event, ToolCall, ToolRun};
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
pub struct AskView {
    /// The id that its turns are recorded under.
    pub session: Option<String>,
    pub turns: Vec<AskTurn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct AskTurn {
    pub prompt: String,
    pub model: String,
    pub parts: Vec<AskPart>,
    pub phase: AskPhase,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum AskPart {
    Text { text: String },
    Thinking { text: String },
    Tool { run: ToolRun },
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum AskPhase {
    Starting,
    Asking,
    Waiting {
        seconds: u32,
    },
    /// An answer must name `question`, so that a second click cannot allow the next call.
    Approving {
        question: u32,
        call: ToolCall,
    },
    Calling {
        call: ToolCall,
    },
    Ended {
        shortfall: Option<String>,
        /// In, the cache's included, and out.
        tokens: Option<(i64, i64)>,
    },
    Failed {
        message: String,
    },
}

impl AskView {
    /// Starts a turn for a prompt, or else takes up the last one if it failed. Returns the turn's prompt.
    pub(super) fn begin(&mut self, prompt: Option<String>, model: &str) -> Option<String> {
        let (prompt, mut parts) = match prompt {
            Some(prompt) => (prompt, Vec::new()),
            None => {
                let failed = self.turns.pop_if(|turn| matches!(turn.phase, AskPhase::Failed { .. }))?;
                (failed.prompt, failed.parts)
            }
        };
        // The reply that broke off is asked for again.
        parts.truncate(
            parts.iter().rposition(|part| matches!(part, AskPart::Tool { .. })).map_or(0, |at| at + 1),
        );
        self.turns.push(AskTurn {
            prompt: prompt.clone(),
            model: model.into(),
            parts,
            phase: AskPhase::Starting,
        });
        Some(prompt)
    }
}

impl AskTurn {
    pub(super) fn on_event(&mut self, event: Event) {
        match (event, self.parts.last_mut()) {
            (Event::Text(piece), Some(AskPart::Text { text }))
            | (Event::Thinking(piece), Some(AskPart::Thinking { text })) => text.push_str(&piece),
            (Event::Text(text), _) => self.parts.push(AskPart::Text { text }),
            (Event::Thinking(text), _) => self.parts.push(AskPart::Thinking { text }),
            (Event::ToolEnded(run), _) => self.parts.push(AskPart::Tool { run }),
            (Event::Asking(_), _) => self.phase = AskPhase::Asking,
            (Event::Waiting(seconds), _) => self.phase = AskPhase::Waiting { seconds: seconds.ceil() as u32 },
            (Event::ToolStarted(call), _) => self.phase = AskPhase::Calling { call },
        }
    }
}
