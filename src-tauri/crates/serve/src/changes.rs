//! Telling clients what changed, in whichever way their era asks.

use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, SubscriptionFilter,
};
use tokio::sync::broadcast::{self, error::RecvError};

const BACKLOG: usize = 256;

/// A list's change is announced only if the server's capabilities declare `listChanged` for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// The resource with this URI.
    Resource(String),
    ResourceList,
    PromptList,
    /// For a server that cannot tell what changed.
    Everything,
}

impl Change {
    /// What to send a client that wants `wanted`.
    pub(crate) fn notifications(&self, wanted: &SubscriptionFilter) -> Vec<ServerNotification> {
        let covers = |change: Self| *self == change || *self == Self::Everything;
        let uris = wanted.resource_subscriptions.iter().flatten();
        let mut due: Vec<ServerNotification> = uris
            .filter(|uri| covers(Self::Resource(uri.to_string())))
            .map(|uri| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into())
            .collect();
        if wanted.resources_list_changed == Some(true) && covers(Self::ResourceList) {
            due.push(ResourceListChangedNotification::default().into());
        }
        if wanted.prompts_list_changed == Some(true) && covers(Self::PromptList) {
            due.push(PromptListChangedNotification::default().into());
        }
        due
    }
}

/// A handle that any thread may announce changes through.
#[derive(Debug, Clone)]
pub struct Changes(broadcast::Sender<Change>);

impl Default for Changes {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Changes {
    pub fn announce(&self, change: Change) {
        // It fails only when nobody listens.
        let _ = self.0.send(change);
    }

    pub(crate) fn follow(&self) -> Follower {
        Follower(self.0.subscribe())
    }
}

pub(crate) struct Follower(broadcast::Receiver<Change>);

impl Follower {
    pub async fn next(&mut self) -> Option<Change> {
        match self.0.recv().await {
            Ok(change) => Some(change),
            Err(RecvError::Lagged(_)) => {
                self.0 = self.0.resubscribe();
                Some(Change::Everything)
            }
            Err(RecvError::Closed) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_client_that_falls_behind_hears_of_all_that_it_wanted_and_no_more() {
        let changes = Changes::default();
        let mut follower = changes.follow();
        (0..=BACKLOG).for_each(|n| changes.announce(Change::Resource(format!("note://{n}"))));
        let mut wanted = SubscriptionFilter::new();
        wanted.resource_subscriptions = Some(vec!["note://0".to_owned()]);

        let sent = serde_json::to_value(follower.next().await.unwrap().notifications(&wanted)).unwrap();
        assert_eq!(sent.as_array().unwrap().len(), 1);
        assert_eq!(sent[0]["params"]["uri"], "note://0");
        assert!(Change::Resource("note://1".to_owned()).notifications(&wanted).is_empty());
    }
}
