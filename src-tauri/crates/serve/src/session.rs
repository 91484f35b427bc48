//! One client's view of a server: the handler, plus the toolbox, subscriptions and log that are layered on it.

// Logging and `resources/subscribe` are deprecated in the modern era, and legacy clients still use them.
#![allow(deprecated)]

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, Once},
};

use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Changes, Handler, internal_error, one_page, toolbox::Tools};

type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

/// What all sessions of a server have in common.
pub(crate) struct Shared {
    pub info: ServerConfig,
    pub handler: Arc<dyn Handler>,
    pub tools: Tools,
    pub changes: Changes,
    /// Ends the subscriptions, which would otherwise hold up a shutdown.
    pub closing: CancellationToken,
}

pub(crate) struct Session {
    shared: Arc<Shared>,
    /// What a legacy client has subscribed to, and the level that it has set.
    uris: Arc<Mutex<BTreeSet<String>>>,
    level: Mutex<Option<LoggingLevel>>,
    forwarding: Once,
    ended: DropGuard,
}

impl Session {
    pub fn new(shared: Arc<Shared>) -> Self {
        let ended = shared.closing.child_token().drop_guard();
        Self { shared, uris: Arc::default(), level: Mutex::default(), forwarding: Once::new(), ended }
    }

    /// A legacy client hears of every list's changes without asking.
    fn forward_changes(&self, peer: Peer<RoleServer>) {
        self.forwarding.call_once(|| {
            let mut wanted = SubscriptionFilter::new();
            wanted.resources_list_changed = Some(true);
            wanted.prompts_list_changed = Some(true);
            let mut wanted = wanted.supported_by(&self.shared.info.capabilities);
            let (mut follower, uris) = (self.shared.changes.follow(), self.uris.clone());
            tokio::spawn(self.ended.token().clone().run_until_cancelled_owned(async move {
                while let Some(change) = follower.next().await {
                    wanted.resource_subscriptions = Some(uris.lock().unwrap().iter().cloned().collect());
                    for notification in change.notifications(&wanted) {
                        peer.send_notification(notification).await.unwrap_or_else(unsent);
                    }
                }
            }));
        });
    }

    /// Runs `ask` off the runtime's thread, because SQLite may wait for another process.
    async fn ask<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&dyn Handler) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let handler = self.shared.handler.clone();
        tokio::task::spawn_blocking(move || ask(&*handler)).await.map_err(internal_error)?
    }

    fn has_subscriptions(&self) -> bool {
        self.shared.info.capabilities.resources.as_ref().is_some_and(|it| it.subscribe == Some(true))
    }

    /// Logs how a call went, to a client that asked for that level. Arguments and results stay out of it.
    async fn log(&self, tool: &str, failed: bool, context: &Context) {
        let (level, outcome) =
            if failed { (LoggingLevel::Warning, "failed") } else { (LoggingLevel::Debug, "succeeded") };
        tracing::debug!(tool, outcome, "answered a call");
        let least = context.meta.log_level().or(*self.level.lock().unwrap());
        if least.is_some_and(|least| level as u8 >= least as u8) {
            let entry = LoggingMessageNotificationParam::new(level, format!("`{tool}` {outcome}").into());
            context.peer.notify_logging_message(entry).await.unwrap_or_else(unsent);
        }
    }
}

fn cursor(page: Paging) -> Option<String> {
    page?.cursor
}

pub(crate) fn unsent(cause: impl std::fmt::Display) {
    tracing::debug!(%cause, "a notification was not sent");
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        self.shared.info.clone()
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.forward_changes(context.peer);
    }

    async fn list_tools(&self, page: Paging, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(one_page(cursor(page), self.shared.tools.list())?.0))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = request.name.clone();
        let result = self.shared.tools.call(request, context.clone()).await?;
        self.log(&tool, result.is_error == Some(true), &context).await;
        Ok(result.into())
    }

    async fn list_resources(&self, page: Paging, _: Context) -> Result<ListResourcesResult, ErrorData> {
        let (resources, next_cursor) = self.ask(|handler| handler.resources(cursor(page))).await?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    async fn list_resource_templates(
        &self,
        page: Paging,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let (templates, _) = one_page(cursor(page), self.shared.handler.resource_templates())?;
        Ok(ListResourceTemplatesResult::with_all_items(templates))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(ReadResourceResult::new(vec![self.ask(move |handler| handler.read(&request.uri)).await?]).into())
    }

    async fn list_prompts(&self, page: Paging, _: Context) -> Result<ListPromptsResult, ErrorData> {
        let (prompts, next_cursor) = self.ask(|handler| handler.prompts(cursor(page))).await?;
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let given = request.arguments.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let values = given
            .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), Into::into)))
            .collect();
        Ok(self.ask(move |handler| handler.prompt(&request.name, values)).await?.into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let mut values = self.ask(|handler| handler.complete(request.r#ref, request.argument)).await?;
        let (total, most) = (values.len(), CompletionInfo::MAX_VALUES);
        values.truncate(most);
        let offered = CompletionInfo::with_pagination(values, Some(total as u32), total > most);
        offered.map(CompleteResult::new).map_err(internal_error)
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        *self.level.lock().unwrap() = Some(request.level);
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows this to what the capabilities declare.
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut follower = self.shared.changes.follow();
        let listening = async {
            while let Some(change) = follower.next().await {
                for notification in change.notifications(subscription.accepted()) {
                    subscription.sink().send(notification).await.unwrap_or_else(unsent);
                }
            }
        };
        tokio::select! {
            () = listening => {}
            () = subscription.cancelled() => {}
            () = self.shared.closing.cancelled() => {}
        }
        Ok(())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Result<(), ErrorData> {
        if !self.has_subscriptions() {
            return Err(ErrorData::method_not_found::<SubscribeRequestMethod>());
        }
        self.forward_changes(context.peer);
        self.uris.lock().unwrap().insert(request.uri);
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        if !self.has_subscriptions() {
            return Err(ErrorData::method_not_found::<UnsubscribeRequestMethod>());
        }
        self.uris.lock().unwrap().remove(&request.uri);
        Ok(())
    }
}
