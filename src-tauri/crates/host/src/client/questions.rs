//! What a server asks of its client: roots, elicitation and sampling, in either era.

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Event, Listener, process::UserWaits};

#[derive(Serialize)]
pub(crate) struct RpcError {
    code: i64,
    pub message: String,
}

#[derive(Clone)]
pub(super) struct Answerer {
    pub roots: Value,
    pub listener: Listener,
    pub waits: UserWaits,
}

impl Answerer {
    pub async fn answer(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let declined = match method {
            "roots/list" => return Ok(self.roots.clone()),
            "elicitation/create" => Ok(json!({ "action": "decline" })),
            // The code is that of the specification's example.
            "sampling/createMessage" => {
                Err(RpcError { code: -1, message: "The user declined the sampling request".into() })
            }
            _ => return plain_answer(method),
        };
        let (_wait, (reply, replied)) = (self.waits.begin(), oneshot::channel());
        (self.listener)(Event::Question { method: method.into(), params, reply });
        replied.await.map_or(declined, Ok)
    }
}

/// What a client without capabilities says.
pub(crate) fn plain_answer(method: &str) -> Result<Value, RpcError> {
    if method == "ping" { Ok(json!({})) } else { Err(unknown(method)) }
}

pub(super) fn unknown(method: &str) -> RpcError {
    RpcError { code: -32601, message: format!("Scry does not answer {method}") }
}

/// `id` is JSON text, so that it goes back exactly as it came.
pub(crate) fn response(id: &str, answer: Result<Value, RpcError>) -> String {
    let (member, value) = answer.map_or_else(|error| ("error", json!(error)), |result| ("result", result));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{member}":{value}}}"#)
}
