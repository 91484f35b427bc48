//! Playing the game. Every move is a call to `scry serve game`, through the relay.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

pub use scry_game::{
    GamePhase, GameReply, GameTool, GameTurn, GameView, RefusalCode, SaveError, SavedGame,
    moves::{Moves, players_moves},
    narrators::{Narrator, model::NarratorProgress},
    words,
};
use scry_game::{
    JsonObject, Saves,
    narrators::{GameClient, PlayError, SERVER, accepted, authored, model},
    story::StoryStore,
};
use scry_home::{DataDir, watch::Subscription};
use scry_host::Launcher;
use scry_model::{Agent, CancellationToken};
use serde::Serialize;
use serde_json::json;

use crate::{Context, Error, ErrorCode, Result};

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct GameSoFar {
    pub game: GameView,
    /// Every turn, the one in progress included.
    pub story: Vec<GameTurn>,
    /// None if an outside agent narrates.
    pub narrator: Option<Narrator>,
}

/// The player's side of every game. A move is recorded under the `project` that it is given.
pub struct Player {
    data: DataDir,
    saves: Saves,
    stories: StoryStore,
    launcher: Box<dyn Launcher>,
    /// With the project that it records under. The server starts at the first move.
    client: tokio::sync::Mutex<Option<(Option<PathBuf>, GameClient)>>,
    /// By game. Its lock keeps one game's turns from overlapping.
    narrations: Mutex<HashMap<String, Narration>>,
    _watch: Subscription,
}

#[derive(Clone, Default)]
struct Narration {
    running: Arc<tokio::sync::Mutex<()>>,
    cancel: CancellationToken,
}

/// What the game's server does for each of its tools. It fails now if the games cannot be saved.
pub fn moves(context: &Context) -> Result<Moves> {
    crate::library::open(context).map(|_| Moves { saves: Saves::new(context.data()) })
}

/// What an outside agent's config needs, as JSON text, to narrate these games through the relay.
pub fn client_entry(context: &Context) -> Result<String> {
    if scry_home::appimage::is_running() {
        scry_home::stable_copy::install()?;
    }
    let lasting = scry_home::stable_copy::path().ok().filter(|copy| copy.is_file());
    let scry = lasting.map_or_else(scry_host::scry_program, Ok)?.display().to_string();
    let root = context.data().root().display().to_string();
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

impl Player {
    /// `on_change` is called after any process has changed any game.
    pub fn new(
        data: &DataDir,
        launcher: Box<dyn Launcher>,
        on_change: impl FnMut() + Send + 'static,
    ) -> Self {
        let (saves, stories, (client, narrations)) =
            (Saves::new(data), StoryStore::new(data), Default::default());
        Self {
            _watch: saves.watch(on_change),
            data: data.clone(),
            saves,
            stories,
            launcher,
            client,
            narrations,
        }
    }

    /// The last one played comes first.
    pub fn games(&self) -> Result<Vec<SavedGame>> {
        Ok(self.saves.list()?)
    }

    /// Creates a game. [`Player::narrate`] tells its first turn.
    pub async fn begin(&self, project: Option<PathBuf>, narrator: Narrator) -> Result<GameSoFar> {
        let state = match &narrator {
            Narrator::Story { id } => self.opening_state(id)?.into(),
            Narrator::Model { hero, premise } => {
                crate::model::load(&self.data).await.map(|_| model::opening_state(hero, premise))?
            }
        };
        let client = self.connect(project).await?;
        let game = client.call(GameTool::CreateGame, json!({ "initialStateInJson": state })).await?;
        self.saves.set_narrator(&game.id, &narrator)?;
        self.so_far(game)
    }

    pub async fn resume(&self, project: Option<PathBuf>, id: &str) -> Result<GameSoFar> {
        let saved = self.saves.game(id)?;
        self.adopt(&saved)?;
        self.so_far(accepted(self.connect(project).await?.play(&saved, GameTool::GetGame, json!({})).await?)?)
    }

    /// The game as a narrator's latest call left it. Watching makes no call of its own.
    pub fn watch(&self, id: &str) -> Result<GameSoFar> {
        self.so_far(self.saves.game(id)?)
    }

    /// `turn` is the one that the player saw. If that has been answered already, nothing changes.
    pub async fn choose(
        &self,
        project: Option<PathBuf>,
        id: &str,
        turn: u32,
        index: u32,
        option: &str,
    ) -> Result<GameSoFar> {
        let arguments = json!({ "selectedOption": option, "selectedIndex": index, "turn": turn });
        let client = self.connect(project).await?;
        let reply = client.play(&self.saves.game(id)?, GameTool::SelectAction, arguments).await?;
        if reply.error == Some(RefusalCode::AlreadyChosen) {
            self.watch(id)
        } else {
            self.so_far(accepted(reply)?)
        }
    }

    /// A new game from the same opening. The old one stays saved.
    pub async fn restart(&self, project: Option<PathBuf>, id: &str) -> Result<GameSoFar> {
        let GameSoFar { game, narrator, .. } = self.watch(id)?;
        // The server restarts a game only when it is over, and only once.
        match (game.ending.as_ref().map(|ending| &ending.restarted_as), narrator) {
            (Some(None), _) => self.so_far(accepted(
                self.connect(project).await?.play(&game, GameTool::SelectRestart, json!({})).await?,
            )?),
            (_, Some(narrator)) => self.begin(project, narrator).await,
            (Some(Some(again)), None) => self.resume(project, again).await,
            (_, None) => Err(Error::new(
                ErrorCode::Server,
                "this game belongs to an outside agent. Ask it to begin another",
            )),
        }
    }

    /// Lets the game's narrator play until the player can choose, the game is over, or [`Player::interrupt`].
    pub async fn narrate(
        &self,
        project: Option<PathBuf>,
        id: &str,
        on_progress: impl Fn(NarratorProgress) + Sync,
    ) -> Result<GameSoFar> {
        let Narration { running, cancel } = self.narration(id, |narration| narration.clone());
        let _running = running.lock().await;
        let so_far = self.watch(id)?;
        let Some(narrator) = so_far.narrator.as_ref().filter(|_| !so_far.game.is_told()) else {
            return Ok(so_far);
        };
        let client = self.connect(project.clone()).await?;
        match narrator {
            Narrator::Story { id } => {
                authored::narrate(&client, &self.stories.open(id)?, so_far.game, &so_far.story).await?;
            }
            Narrator::Model { .. } => {
                let model = crate::model::load(&self.data).await?;
                let mut agent = Agent::over(model, model::AGENT, vec![(SERVER.into(), client.0)]);
                agent.project = project;
                model::Turn { saves: &self.saves, id, on_progress }.narrate(agent, &cancel).await?;
            }
        }
        self.watch(id)
    }

    /// Stops a model in mid-turn. What it has done so far is kept.
    pub fn interrupt(&self, id: &str) {
        self.narration(id, |narration| std::mem::take(&mut narration.cancel).cancel());
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.interrupt(id);
        Ok(self.saves.delete(id).map(drop)?)
    }

    /// A kill just after `createGame` leaves a game without its narrator. Its state says which story it is.
    fn adopt(&self, game: &GameView) -> Result<()> {
        if game.revision > 1 || self.saves.narrator(&game.id)?.is_some() {
            return Ok(());
        }
        for story in self.stories.list().into_iter().filter(|story| story.title == game.title) {
            if self.opening_state(&story.id)? == game.state {
                return Ok(self.saves.set_narrator(&game.id, &Narrator::Story { id: story.id })?);
            }
        }
        Ok(())
    }

    fn opening_state(&self, story: &str) -> Result<JsonObject> {
        Ok(self.stories.open(story)?.page("", &[]).map_err(PlayError::from)?.state)
    }

    fn so_far(&self, game: GameView) -> Result<GameSoFar> {
        let mut story = self.saves.story(&game.id)?;
        // The narrator may have gone on since `game` was read.
        story.retain(|turn| turn.number < game.turn.number);
        story.push(game.turn.clone());
        Ok(GameSoFar { narrator: self.saves.narrator(&game.id)?, game, story })
    }

    fn narration<T>(&self, id: &str, work: impl FnOnce(&mut Narration) -> T) -> T {
        work(self.narrations.lock().unwrap_or_else(PoisonError::into_inner).entry(id.into()).or_default())
    }

    async fn connect(&self, project: Option<PathBuf>) -> Result<GameClient> {
        let mut held = self.client.lock().await;
        if let Some((known, client)) = &*held
            && *known == project
            && !client.has_ended().await
        {
            return Ok(client.clone());
        }
        let client = GameClient::open(&self.data, &*self.launcher, project.clone()).await?;
        *held = Some((project, client.clone()));
        Ok(client)
    }
}
