//! Playing the game, and its saves and stories.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use scry_api::{
    Error,
    game::{self, GameSoFar, Narrator, NarratorProgress, Player, SavedGame},
    story::{self, StoryFault, StoryReport, StorySummary},
};
use serde::Serialize;
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::{launcher::Shell, state::App};

/// Some process has changed a saved game.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct GamesChanged;

#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct NarratorWorking {
    id: String,
    news: NarratorProgress,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum LoadedStory {
    Loaded { story: StorySummary, report: StoryReport },
    Faulty { faults: Vec<StoryFault> },
}

/// It is set at first use, so that a broken `library.db` troubles only this screen.
#[derive(Default)]
pub struct Games(Mutex<Option<Arc<Player>>>);

/// Runs `work` where it may block.
async fn with_player<T: Send + 'static>(
    handle: AppHandle,
    work: impl FnOnce(Arc<Player>) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let window = handle.clone();
    let call = move |context: &_| {
        let (games, shell, window) = (window.state::<Games>(), Shell(window.clone()), window.clone());
        let mut held = games.0.lock().unwrap_or_else(PoisonError::into_inner);
        let player = match &*held {
            Some(player) => player.clone(),
            // Emitting fails only while the window is closing.
            None => Player::open(context, shell, move || _ = GamesChanged.emit(&window))?.into(),
        };
        *held = Some(player.clone());
        drop(held);
        work(player)
    };
    handle.state::<App>().call(call).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_games(handle: AppHandle) -> Result<Vec<SavedGame>, Error> {
    with_player(handle, |player| player.games()).await
}

#[tauri::command]
#[specta::specta]
pub async fn watch_game(handle: AppHandle, id: String) -> Result<GameSoFar, Error> {
    with_player(handle, move |player| player.watch(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_game(handle: AppHandle, id: String) -> Result<(), Error> {
    with_player(handle, move |player| player.delete(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn begin_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    narrator: Narrator,
) -> Result<GameSoFar, Error> {
    with_player(handle, Ok).await?.begin(project, narrator).await
}

#[tauri::command]
#[specta::specta]
pub async fn resume_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    with_player(handle, Ok).await?.resume(project, &id).await
}

#[tauri::command]
#[specta::specta]
pub async fn restart_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    with_player(handle, Ok).await?.restart(project, &id).await
}

#[tauri::command]
#[specta::specta]
pub async fn choose_option(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
    turn: u32,
    index: u32,
    option: String,
) -> Result<GameSoFar, Error> {
    with_player(handle, Ok).await?.choose(project, &id, turn, index, &option).await
}

#[tauri::command]
#[specta::specta]
pub async fn narrate_turn(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    let on_progress = |news| _ = NarratorWorking { id: id.clone(), news }.emit(&handle);
    with_player(handle.clone(), Ok).await?.narrate(project, &id, on_progress).await
}

#[tauri::command]
#[specta::specta]
pub async fn interrupt_narrator(handle: AppHandle, id: String) -> Result<(), Error> {
    with_player(handle, Ok).await.map(|player| player.interrupt(&id))
}

#[tauri::command]
#[specta::specta]
pub async fn list_stories(app: State<'_, App>) -> Result<Vec<StorySummary>, Error> {
    app.call(story::list).await
}

#[tauri::command]
#[specta::specta]
pub async fn load_story(app: State<'_, App>, path: PathBuf) -> Result<LoadedStory, Error> {
    Ok(match app.call(move |context| story::load(context, &path)).await? {
        Ok((story, report)) => LoadedStory::Loaded { story, report },
        Err(faults) => LoadedStory::Faulty { faults },
    })
}

#[tauri::command]
#[specta::specta]
pub async fn remove_story(app: State<'_, App>, title: String) -> Result<(), Error> {
    app.call(move |context| story::remove(context, &title)).await
}

#[tauri::command]
#[specta::specta]
pub async fn game_client_entry(app: State<'_, App>) -> Result<String, Error> {
    app.call(game::client_entry).await
}
