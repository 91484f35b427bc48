//! The player's side of every game.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use scry_home::DataDir;
use scry_host::{Environment, Launcher};
use scry_model::{Agent, CancellationToken, Model};
use serde_json::json;

use super::{
    GameSoFar, Narrator, NarratorNews, PlayError, Seat, authored,
    connection::{Connection, SERVER, accepted},
    model,
};
use crate::{GameTool, GameView, RefusalCode, SaveError, Saves, story::StoryShelf};

pub struct Table {
    pub saves: Saves,
    pub shelf: StoryShelf,
    data: DataDir,
    /// With the project that it records under. The server starts at the first move.
    connection: tokio::sync::Mutex<Option<(Option<PathBuf>, Connection)>>,
    /// By game. Its lock keeps one game's turns from overlapping.
    narrations: Mutex<HashMap<String, Narration>>,
}

#[derive(Clone, Default)]
struct Narration {
    running: Arc<tokio::sync::Mutex<()>>,
    cancel: CancellationToken,
}

impl Table {
    pub fn open(data: &DataDir) -> Result<Self, SaveError> {
        let (connection, narrations) = Default::default();
        Ok(Self {
            saves: Saves::open(data)?,
            shelf: StoryShelf::new(data),
            data: data.clone(),
            connection,
            narrations,
        })
    }

    /// Creates a game. [`Table::narrate`] tells its first turn.
    pub async fn begin(
        &self,
        seat: &Seat<impl Launcher>,
        narrator: Narrator,
    ) -> Result<GameSoFar, PlayError> {
        let state = match &narrator {
            Narrator::Story { id } => json!(self.shelf.open(id)?.page("", &[])?.state),
            Narrator::Model { hero, premise } => {
                self.model().await.map(|_| model::opening_state(hero, premise))?
            }
        };
        let game = self
            .connect(seat)
            .await?
            .call(GameTool::CreateGame, json!({ "initialStateInJson": state }))
            .await?;
        self.saves.set_narrator(&game.id, &narrator.record())?;
        self.so_far(game)
    }

    pub async fn resume(&self, seat: &Seat<impl Launcher>, id: &str) -> Result<GameSoFar, PlayError> {
        let saved = self.saved(id)?;
        self.adopt(&saved)?;
        self.so_far(accepted(self.connect(seat).await?.play(&saved, GameTool::GetGame, json!({})).await?)?)
    }

    /// The game as a narrator's latest call left it. Watching makes no call of its own.
    pub fn watch(&self, id: &str) -> Result<GameSoFar, PlayError> {
        self.so_far(self.saved(id)?)
    }

    /// `turn` is the one that the player saw. If that has been answered already, nothing changes.
    pub async fn choose(
        &self,
        seat: &Seat<impl Launcher>,
        id: &str,
        turn: u32,
        (index, option): (u32, &str),
    ) -> Result<GameSoFar, PlayError> {
        let arguments = json!({ "selectedOption": option, "selectedIndex": index, "turn": turn });
        let reply =
            self.connect(seat).await?.play(&self.saved(id)?, GameTool::SelectAction, arguments).await?;
        if reply.error == Some(RefusalCode::AlreadyChosen) {
            self.watch(id)
        } else {
            self.so_far(accepted(reply)?)
        }
    }

    /// A new game from the same opening. The old one stays saved.
    pub async fn restart(&self, seat: &Seat<impl Launcher>, id: &str) -> Result<GameSoFar, PlayError> {
        let GameSoFar { game, narrator, .. } = self.watch(id)?;
        // The server restarts a game only when it is over, and only once.
        match (game.ending.as_ref().map(|ending| &ending.restarted_as), narrator) {
            (Some(None), _) => self.so_far(accepted(
                self.connect(seat).await?.play(&game, GameTool::SelectRestart, json!({})).await?,
            )?),
            (_, Some(narrator)) => self.begin(seat, narrator).await,
            (Some(Some(again)), None) => self.resume(seat, again).await,
            (_, None) => Err(PlayError::NotOurs),
        }
    }

    /// Lets the game's narrator play until the player can choose, the game is over, or [`Table::interrupt`].
    pub async fn narrate(
        &self,
        seat: &Seat<impl Launcher>,
        id: &str,
        on_news: impl Fn(NarratorNews) + Sync,
    ) -> Result<GameSoFar, PlayError> {
        let Narration { running, cancel } = self.narration(id, |narration| narration.clone());
        let _running = running.lock().await;
        let so_far = self.watch(id)?;
        let Some(narrator) = so_far.narrator.as_ref().filter(|_| !model::is_told(&so_far.game)) else {
            return Ok(so_far);
        };
        let connection = self.connect(seat).await?;
        match narrator {
            Narrator::Story { id } => {
                authored::narrate(&connection, &self.shelf.open(id)?, so_far.game, &so_far.story).await?;
            }
            Narrator::Model { .. } => {
                let mut agent =
                    Agent::over(self.model().await?, model::AGENT, vec![(SERVER.into(), connection.0)]);
                agent.project = seat.project.clone();
                model::Turn { saves: &self.saves, id, on_news }.narrate(agent, &cancel).await?;
            }
        }
        self.watch(id)
    }

    /// Stops a model in mid-turn. What it has done so far is kept.
    pub fn interrupt(&self, id: &str) {
        self.narration(id, |narration| std::mem::take(&mut narration.cancel).cancel());
    }

    pub fn delete(&self, id: &str) -> Result<(), SaveError> {
        self.interrupt(id);
        self.saves.delete(id).map(drop)
    }

    /// A kill just after `createGame` leaves a game without its narrator. Its state says which story it is.
    fn adopt(&self, game: &GameView) -> Result<(), PlayError> {
        if game.revision > 1 || self.saves.narrator(&game.id)?.is_some() {
            return Ok(());
        }
        for story in self.shelf.list().into_iter().filter(|story| story.title == game.title) {
            if self.shelf.open(&story.id)?.page("", &[])?.state == game.state {
                return Ok(self.saves.set_narrator(&game.id, &Narrator::Story { id: story.id }.record())?);
            }
        }
        Ok(())
    }

    fn saved(&self, id: &str) -> Result<GameView, SaveError> {
        self.saves.game(id)?.ok_or_else(|| SaveError::Unknown(id.into()))
    }

    fn so_far(&self, game: GameView) -> Result<GameSoFar, PlayError> {
        let mut story = self.saves.story(&game.id)?;
        // The narrator may have gone on since `game` was read.
        story.retain(|turn| turn.number < game.turn.number);
        story.push(game.turn.clone());
        let narrator = self.saves.narrator(&game.id)?.map(|record| serde_json::from_value(record.data));
        Ok(GameSoFar { game, story, narrator: narrator.transpose().map_err(SaveError::from)? })
    }

    fn narration<T>(&self, id: &str, work: impl FnOnce(&mut Narration) -> T) -> T {
        work(self.narrations.lock().unwrap_or_else(PoisonError::into_inner).entry(id.into()).or_default())
    }

    /// Read for each turn, so that a corrected setting or key applies at once.
    async fn model(&self) -> Result<Model, PlayError> {
        let data = self.data.clone();
        let loading = tokio::task::spawn_blocking(move || Model::load(&data, &Environment::of_login_shell()));
        Ok(loading.await.map_err(|panic| PlayError::Unfinished(panic.to_string()))??)
    }

    async fn connect(&self, seat: &Seat<impl Launcher>) -> Result<Connection, PlayError> {
        let mut held = self.connection.lock().await;
        if let Some((project, connection)) = &*held
            && *project == seat.project
            && !connection.has_ended().await
        {
            return Ok(connection.clone());
        }
        let connection = Connection::open(&self.data, seat).await?;
        *held = Some((seat.project.clone(), connection.clone()));
        Ok(connection)
    }
}
