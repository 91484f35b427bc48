//! Playing the game, and its saves and stories.

use std::{path::PathBuf, sync::OnceLock};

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

#[derive(Default)]
pub struct Games(OnceLock<Player>);

/// The watch of the games begins with the first use.
fn player(handle: &AppHandle) -> &Player {
    handle.state::<Games>().inner().0.get_or_init(|| {
        let (data, window) = (&handle.state::<App>().inner().data, handle.clone());
        // Emitting fails only while the window is closing.
        Player::new(data, Box::new(Shell(handle.clone())), move || _ = GamesChanged.emit(&window))
    })
}

#[tauri::command]
#[specta::specta]
pub async fn list_games(handle: AppHandle, app: State<'_, App>) -> Result<Vec<SavedGame>, Error> {
    app.call(move |_| player(&handle).games()).await
}

#[tauri::command]
#[specta::specta]
pub async fn watch_game(handle: AppHandle, app: State<'_, App>, id: String) -> Result<GameSoFar, Error> {
    app.call(move |_| player(&handle).watch(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_game(handle: AppHandle, app: State<'_, App>, id: String) -> Result<(), Error> {
    app.call(move |_| player(&handle).delete(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn begin_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    narrator: Narrator,
) -> Result<GameSoFar, Error> {
    player(&handle).begin(project, narrator).await
}

#[tauri::command]
#[specta::specta]
pub async fn resume_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    player(&handle).resume(project, &id).await
}

#[tauri::command]
#[specta::specta]
pub async fn restart_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    player(&handle).restart(project, &id).await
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
    player(&handle).choose(project, &id, turn, index, &option).await
}

#[tauri::command]
#[specta::specta]
pub async fn narrate_turn(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    let on_progress = |news| _ = NarratorWorking { id: id.clone(), news }.emit(&handle);
    player(&handle).narrate(project, &id, on_progress).await
}

#[tauri::command]
#[specta::specta]
pub async fn interrupt_narrator(handle: AppHandle, id: String) -> Result<(), Error> {
    player(&handle).interrupt(&id);
    Ok(())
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
