//! An agent whose servers keep running from one prompt to the next.

use scry_host::Launcher;
use tokio::sync::Mutex;

use crate::{Agent, Error, Model, ToolServer};

#[derive(Default)]
pub struct AgentCache(Mutex<Option<(Vec<ToolServer>, Agent)>>);

impl AgentCache {
    /// Starts the servers again if one has ended, if they are others, or if there is another key to keep from them.
    pub async fn agent(
        &self,
        model: Model,
        name: &str,
        launcher: &dyn Launcher,
        servers: Vec<ToolServer>,
    ) -> Result<Agent, Error> {
        let mut kept = self.0.lock().await;
        if let Some((running, agent)) = kept.as_mut()
            && *running == servers
            && agent.model.key == model.key
            && agent.is_whole()
        {
            agent.model = model;
            // The rules may be others now.
            agent.learn_secrets(&servers);
            return Ok(agent.clone());
        }
        // The old servers end with the last turn that uses them.
        *kept = None;
        tracing::info!(agent = name, servers = servers.len(), "starting servers");
        let agent = Agent::start(model, name, launcher, servers.clone()).await?;
        *kept = Some((servers, agent.clone()));
        Ok(agent)
    }

    pub async fn stop(&self) {
        if let Some((_, agent)) = self.0.lock().await.take() {
            agent.stop().await;
        }
    }
}
