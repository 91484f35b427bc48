//! The window's connection to the game server.

use std::{path::PathBuf, sync::Arc};

use scry_home::DataDir;
use scry_host::{CommandTarget, Environment, Era, Launcher, Request, Session, SessionOptions};
use scry_model::Keyless;
use serde::Deserialize;
use serde_json::{Value, json};

use super::PlayError;
use crate::{GameReply, GameStatus, GameTool, GameView};

pub(super) const SERVER: &str = "game";

/// Where the player sits: the project that the calls are recorded under, and how to start a process there.
pub struct Seat<L> {
    pub project: Option<PathBuf>,
    pub launcher: L,
}

#[derive(Clone)]
pub(super) struct Connection(pub Arc<Session>);

impl Connection {
    pub async fn open(data: &DataDir, seat: &Seat<impl Launcher>) -> Result<Self, PlayError> {
        let (scry, root) = (scry_host::scry_program()?, data.root().display().to_string());
        let target = CommandTarget {
            name: Some(SERVER.into()),
            command: [scry.display().to_string().as_str(), "serve", SERVER, "--data-dir", &root]
                .map(String::from)
                .into(),
            env: Vec::new(),
            // A project that is known only from its traces may be gone.
            cwd: seat.project.clone().filter(|folder| folder.is_dir()),
        };
        let launch = target.recipe()?.launch(data, &Environment::inherited())?;
        let options = SessionOptions {
            era: Era::Auto,
            handshake: None,
            roots: Vec::new(),
            timeout_seconds: 60,
            attended: false,
        };
        let launcher = Keyless::new(&seat.launcher, data);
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

/// What an outside agent's config needs, as JSON text, to narrate these games through the relay.
pub fn client_entry(data: &DataDir) -> Result<String, PlayError> {
    let lasting = scry_home::stable_copy::path().ok().filter(|copy| copy.is_file());
    let scry = lasting.map_or_else(scry_host::scry_program, Ok)?.display().to_string();
    let root = data.root().display().to_string();
    let args =
        ["relay", "--name", SERVER, "--data-dir", &root, "--", &scry, "serve", SERVER, "--data-dir", &root];
    // On one line the arguments read as the command that they are.
    let args = args.map(|word| json!(word).to_string()).join(", ");
    let entry = format!(
        "    \"{SERVER}\": {{\n      \"command\": {},\n      \"args\": [{args}]\n    }}",
        json!(scry)
    );
    Ok(format!("{{\n  \"mcpServers\": {{\n{entry}\n  }}\n}}"))
}

/// The game after a call that succeeded.
pub(super) fn accepted(reply: GameReply) -> Result<GameView, PlayError> {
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
