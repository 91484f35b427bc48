//! What a server asks of its client: roots, elicitation and sampling, in either era.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleClient, Service,
    model::{ClientConfig, ClientResult, CustomResult, ErrorCode, ServerNotification, ServerRequest},
    service::{NotificationContext, RequestContext},
};
use serde_json::{Value, json};
use tokio::sync::{broadcast, oneshot};

use super::{Event, Listener, request::Sign};

/// The code that the specification's example gives a refused sampling request.
const REFUSED: ErrorCode = ErrorCode(-1);

pub(super) struct Answerer {
    config: ClientConfig,
    roots: Value,
    listener: Listener,
    signs: broadcast::Sender<Sign>,
    /// Each open question holds a clone.
    waiting: Arc<()>,
}

impl Answerer {
    pub fn new(
        config: ClientConfig,
        roots: Value,
        listener: Listener,
        signs: broadcast::Sender<Sign>,
    ) -> Self {
        Self { config, roots, listener, signs, waiting: Arc::default() }
    }

    pub fn is_waiting_for_user(&self) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }

    pub async fn answer(&self, method: &str, params: Value) -> Result<Value, ErrorData> {
        let declined = match method {
            "roots/list" => return Ok(self.roots.clone()),
            "elicitation/create" => Ok(json!({ "action": "decline" })),
            "sampling/createMessage" => {
                Err(ErrorData::new(REFUSED, "The user declined the sampling request", None))
            }
            _ => {
                return Err(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    format!("Scry does not answer {method}"),
                    None,
                ));
            }
        };
        let _waiting = self.waiting.clone();
        let (reply, replied) = oneshot::channel();
        (self.listener)(Event::Question { method: method.into(), params, reply });
        let answer = replied.await.map_or(declined, Ok);
        let _ = self.signs.send(Sign::Answered);
        answer
    }
}

impl Service<RoleClient> for Answerer {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        // The transport passes every request but `ping` on as a custom one.
        let ServerRequest::CustomRequest(request) = request else { return Ok(ClientResult::empty(())) };
        let answer = tokio::select! {
            answer = self.answer(&request.method, request.params.unwrap_or_default()) => answer?,
            () = context.ct.cancelled() => return Err(ErrorData::new(REFUSED, "The request was withdrawn", None)),
        };
        Ok(ClientResult::CustomResult(CustomResult(answer)))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        self.config.clone()
    }
}
