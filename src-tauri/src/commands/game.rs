//! Playing the game, and its saves and stories.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use scry_api::Error;
use scry_game::{
    SavedGame,
    narrators::{GameSoFar, Narrator, NarratorNews, PlayError, Seat, Table, client_entry},
    story::{ShelfError, ShelvedStory, StoryFault, StoryFaults, StoryReport},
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
    news: NarratorNews,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum LoadedStory {
    Shelved { story: ShelvedStory, report: StoryReport },
    Faulty { faults: Vec<StoryFault> },
}

/// The table, with its watch. It is set at first use, so that a broken `library.db` troubles only this screen.
#[derive(Default)]
pub struct Games(Mutex<Option<WatchedTable>>);

type WatchedTable = (Arc<Table>, Box<dyn Send>);

/// Runs `work` where it may block.
async fn at_table<T: Send + 'static>(
    handle: &AppHandle,
    work: impl FnOnce(Arc<Table>) -> Result<T, PlayError> + Send + 'static,
) -> Result<T, Error> {
    let window = handle.clone();
    let open = move |data: &_| -> Result<_, PlayError> {
        let games = window.state::<Games>();
        let mut held = games.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((table, _)) = &*held {
            return Ok(table.clone());
        }
        let (table, window) = (Arc::new(Table::open(data)?), window.clone());
        // Emitting fails only while the window is closing.
        let watch = table.saves.watch(move || _ = GamesChanged.emit(&window))?;
        *held = Some((table.clone(), Box::new(watch)));
        Ok(table)
    };
    handle.state::<App>().blocking(move |data| Ok(work(open(data)?)?)).await
}

async fn sit(handle: &AppHandle, project: Option<PathBuf>) -> Result<(Arc<Table>, Seat<Shell>), Error> {
    Ok((at_table(handle, Ok).await?, Seat { project, launcher: Shell(handle.clone()) }))
}

#[tauri::command]
#[specta::specta]
pub async fn list_games(handle: AppHandle) -> Result<Vec<SavedGame>, Error> {
    at_table(&handle, |table| Ok(table.saves.list()?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn watch_game(handle: AppHandle, id: String) -> Result<GameSoFar, Error> {
    at_table(&handle, move |table| table.watch(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_game(handle: AppHandle, id: String) -> Result<(), Error> {
    at_table(&handle, move |table| Ok(table.delete(&id)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn begin_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    narrator: Narrator,
) -> Result<GameSoFar, Error> {
    let (table, seat) = sit(&handle, project).await?;
    Ok(table.begin(&seat, narrator).await?)
}

#[tauri::command]
#[specta::specta]
pub async fn resume_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    let (table, seat) = sit(&handle, project).await?;
    Ok(table.resume(&seat, &id).await?)
}

#[tauri::command]
#[specta::specta]
pub async fn restart_game(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    let (table, seat) = sit(&handle, project).await?;
    Ok(table.restart(&seat, &id).await?)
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
    let (table, seat) = sit(&handle, project).await?;
    Ok(table.choose(&seat, &id, turn, (index, &option)).await?)
}

#[tauri::command]
#[specta::specta]
pub async fn narrate_turn(
    handle: AppHandle,
    project: Option<PathBuf>,
    id: String,
) -> Result<GameSoFar, Error> {
    let (table, seat) = sit(&handle, project).await?;
    Ok(table.narrate(&seat, &id, |news| _ = NarratorWorking { id: id.clone(), news }.emit(&handle)).await?)
}

#[tauri::command]
#[specta::specta]
pub async fn interrupt_narrator(handle: AppHandle, id: String) -> Result<(), Error> {
    at_table(&handle, Ok).await.map(|table| table.interrupt(&id))
}

#[tauri::command]
#[specta::specta]
pub async fn list_stories(handle: AppHandle) -> Result<Vec<ShelvedStory>, Error> {
    at_table(&handle, |table| Ok(table.shelf.list())).await
}

#[tauri::command]
#[specta::specta]
pub async fn load_story(handle: AppHandle, path: PathBuf) -> Result<LoadedStory, Error> {
    at_table(&handle, move |table| match table.shelf.load(&path) {
        Ok((story, report)) => Ok(LoadedStory::Shelved { story, report }),
        Err(ShelfError::Faults(StoryFaults(faults))) => Ok(LoadedStory::Faulty { faults }),
        Err(error) => Err(error.into()),
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_story(handle: AppHandle, title: String) -> Result<(), Error> {
    at_table(&handle, move |table| Ok(table.shelf.remove(&title)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn game_client_entry(app: State<'_, App>) -> Result<String, Error> {
    app.blocking(|data| Ok(client_entry(data)?)).await
}
