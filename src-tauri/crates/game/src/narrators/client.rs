//! The window's connection to the game server.

use std::{path::PathBuf, sync::Arc};

use scry_home::DataDir;
use scry_host::{CommandTarget, Environment, Launcher, Request, Session, SessionOptions};
use scry_model::KeylessLauncher;
use serde::Deserialize;
use serde_json::{Value, json};

use super::PlayError;
use crate::{GameReply, GameStatus, GameTool, GameView};

pub const SERVER: &str = "game";

#[derive(Clone)]
pub struct GameClient(pub Arc<Session>);

impl GameClient {
    /// Starts the server. Its calls are recorded under `project`.
    pub async fn open(
        data: &DataDir,
        launcher: &dyn Launcher,
        project: Option<PathBuf>,
    ) -> Result<Self, PlayError> {
        let (scry, root) = (scry_host::scry_program()?, data.root().display().to_string());
        let target = CommandTarget {
            name: Some(SERVER.into()),
            command: [scry.display().to_string().as_str(), "serve", SERVER, "--data-dir", &root]
                .map(String::from)
                .into(),
            env: Vec::new(),
            // A project that is known only from its traces may be gone.
            cwd: project.filter(|folder| folder.is_dir()),
        };
        let launch = target.spec()?.launch(data, &Environment::inherited())?;
        let options = SessionOptions::unattended(60);
        let launcher = KeylessLauncher::new(launcher, data);
        Ok(Self(Session::start(&launcher, &launch, options, Arc::new(drop)).await?.into()))
    }

    pub async fn has_ended(&self) -> bool {
        tokio::select! {
            biased;
            _ = self.0.ended() => true,
            () = std::future::ready(()) => false,
        }
    }

    /// A call that belongs to no game yet.
    pub async fn call(&self, tool: GameTool, arguments: Value) -> Result<GameView, PlayError> {
        accepted(self.send(request(tool, arguments), tool).await?)
    }

    /// A move in `game`. The Agents screen shows a game's moves together.
    pub async fn play(
        &self,
        game: &GameView,
        tool: GameTool,
        mut arguments: Value,
    ) -> Result<GameReply, PlayError> {
        arguments["gameId"] = json!(game.id);
        let mut request = request(tool, arguments);
        request.meta.insert("scry/session".into(), json!(game.id));
        self.send(request, tool).await
    }

    async fn send(&self, request: Request, tool: GameTool) -> Result<GameReply, PlayError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ToolResult {
            structured_content: GameReply,
        }

        let unanswered = |reason| PlayError::Unanswered { tool: tool.name(), reason };
        let outcome = self.0.request(request).await.outcome(None);
        let result = outcome
            .result
            .ok_or_else(|| unanswered(outcome.message.or(outcome.error).unwrap_or_default()))?;
        let result: ToolResult =
            serde_json::from_str(&result).map_err(|cause| unanswered(cause.to_string()))?;
        Ok(result.structured_content)
    }
}

/// The game after a call that succeeded.
pub fn accepted(reply: GameReply) -> Result<GameView, PlayError> {
    reply.game.filter(|_| reply.status == GameStatus::Success).ok_or(PlayError::Refused(reply.outcome))
}

fn request(tool: GameTool, arguments: Value) -> Request {
    let agent = match tool {
        GameTool::SelectAction | GameTool::SelectRestart | GameTool::GetGame => "player",
        GameTool::UpdateGame => "referee",
        _ => "narrator",
    };
    let mut request = Request::new("tools/call", json!({ "name": tool.name(), "arguments": arguments }));
    request.meta.insert("scry/agent".into(), agent.into());
    request
}
