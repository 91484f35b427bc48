//! What the model has been told and has said, in no API's format.

use scry_redact::MASK;
use serde_json::{Map, Value};

use crate::Answer;

/// It includes the tools' results, and is in memory only.
#[derive(Clone)]
pub struct Conversation {
    /// The session that its turns are recorded under.
    pub id: String,
    pub(crate) instructions: String,
    pub(crate) messages: Vec<Message>,
    /// What the last turn had done, if the model failed after its tools. The messages end with their results.
    pub interrupted: Option<Answer>,
    /// The endpoint and model that gave the last reply.
    model: String,
}

#[derive(Clone)]
pub(crate) enum Message {
    Prompt(String),
    Reply { text: String, calls: Vec<Call>, provider_data: ProviderData },
    Results(Vec<ToolResult>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may be no JSON.
    pub arguments: String,
}

#[derive(Clone)]
pub(crate) struct ToolResult {
    pub id: String,
    pub text: String,
}

/// What a provider wants back with its reply, such as signed thinking.
#[derive(Clone, Default)]
pub(crate) enum ProviderData {
    #[default]
    Nothing,
    /// More members for the message, and each call's `extra_content`.
    Chat(Map<String, Value>, Vec<Option<Value>>),
    /// The output items, in place of the text and the calls.
    Responses(Vec<Value>),
    /// The blocks of thinking, which go before the text.
    Anthropic(Vec<Value>),
}

impl Conversation {
    /// `instructions` open the system prompt. The servers' own follow them.
    pub fn new(instructions: impl Into<String>) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            instructions: instructions.into(),
            messages: Vec::new(),
            interrupted: None,
            model: String::new(),
        }
    }

    /// Adds an earlier turn, as when a stored conversation goes on.
    pub fn recall(&mut self, prompt: &str, answer: &str) {
        // Anthropic refuses an empty message.
        let text = if answer.trim().is_empty() { "(no answer)" } else { answer }.into();
        let reply = Message::Reply { text, calls: Vec::new(), provider_data: ProviderData::Nothing };
        self.messages.extend([Message::Prompt(prompt.into()), reply]);
    }

    /// One model refuses what another has signed.
    pub(crate) fn continue_with(&mut self, model: String) {
        if std::mem::replace(&mut self.model, model) != self.model {
            for message in &mut self.messages {
                if let Message::Reply { provider_data, .. } = message {
                    *provider_data = ProviderData::Nothing;
                }
            }
        }
    }
}

impl Message {
    pub fn has_masked_result(&self) -> bool {
        matches!(self, Self::Results(results) if results.iter().any(|result| result.text.contains(MASK)))
    }
}

impl Call {
    /// Providers refuse a history with arguments that are no object, even their own model's.
    pub fn object(&self) -> Value {
        serde_json::from_str::<Map<_, _>>(&self.arguments).unwrap_or_default().into()
    }
}
