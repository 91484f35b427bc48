//! Trying a model before it is relied on.

use serde_json::json;

use super::{Definition, Model, Reply, Request};
use crate::{
    Error,
    conversation::{Message, ToolResult},
};

const TOOL: &str = "get_status";

impl Model {
    /// Offers one made-up tool, and says whether the model called it. Its result is then sent too, since some
    /// endpoints refuse only that second request. No server is involved, and nothing is recorded.
    pub async fn test(&self) -> Result<bool, Error> {
        let tools = &[Definition {
            name: TOOL.into(),
            description: "Returns the status of a service.".into(),
            parameters: json!({ "type": "object", "properties": { "service": { "type": "string" } } }),
        }];
        let prompt = format!("Call {TOOL} for the service \"scry\", then tell me the status in one word.");
        let (mut messages, mut reply) = (vec![Message::Prompt(prompt)], Reply::default());
        self.reply(Request { system: None, messages: &messages, tools }, &(), &mut reply).await?;
        if !reply.calls.iter().any(|call| call.name == TOOL) {
            return Ok(false);
        }
        let results = reply.calls.iter().map(|call| ToolResult { id: call.id.clone(), text: "ready".into() });
        messages.extend(reply.message());
        messages.push(Message::Results(results.collect()));
        self.reply(Request { system: None, messages: &messages, tools }, &(), &mut Reply::default()).await?;
        Ok(true)
    }
}
