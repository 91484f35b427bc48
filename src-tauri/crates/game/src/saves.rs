//! The games in `library.db`. A move is one transaction, so a kill loses none and two processes cannot both make it.

use chrono::{DateTime, Utc};
use rusqlite::{Connection, Params, TransactionBehavior, params};
use scry_home::{DataDir, watch::Subscription};
use scry_library::db::{self, Topic};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use specta::Type;

use crate::{GamePhase, GameTurn, GameView, narrators::Narrator, rules::Game};

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(transparent)]
    Database(#[from] db::Error),
    #[error("a saved game in library.db is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("there is no saved game {0}")]
    Unknown(String),
}

impl From<rusqlite::Error> for SaveError {
    fn from(cause: rusqlite::Error) -> Self {
        db::Error::query("the saved games in ", cause).into()
    }
}

/// A row in the list of saves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct SavedGame {
    pub id: String,
    pub title: String,
    pub revision: u32,
    pub phase: GamePhase,
    pub turn: u32,
    pub location: Option<String>,
    /// The kind of its [`Narrator`]. A game that an outside agent created has none.
    pub narrator: Option<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// What a move leaves to be saved besides the game itself.
#[derive(Default)]
pub(crate) struct MoveEffects {
    pub finished_turn: Option<GameTurn>,
    pub restarted: Option<Game>,
}

#[derive(Clone)]
pub struct Saves {
    data: DataDir,
}

impl Saves {
    pub fn new(data: &DataDir) -> Self {
        Self { data: data.clone() }
    }

    /// The last one played comes first.
    pub fn list(&self) -> Result<Vec<SavedGame>, SaveError> {
        let db = self.db()?;
        let mut query = db.prepare_cached(
            "SELECT summary, kind FROM games LEFT JOIN game_narrators ON game_id = id
             ORDER BY updated_at DESC, games.rowid DESC",
        )?;
        let rows = query.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))?;
        rows.map(|row| {
            let (summary, narrator) = row?;
            Ok(SavedGame { narrator, ..serde_json::from_str(&summary)? })
        })
        .collect()
    }

    pub fn game(&self, id: &str) -> Result<GameView, SaveError> {
        Ok(self.load(id)?.view)
    }

    /// Every turn, oldest first, the one in progress included. It is empty if there is no such game.
    pub fn story(&self, id: &str) -> Result<Vec<GameTurn>, SaveError> {
        let mut db = self.db()?;
        let snapshot = db.transaction()?;
        let mut turns =
            read(&snapshot, "SELECT turn FROM game_turns WHERE game_id = ? ORDER BY number", [id])?;
        turns.extend(load(&snapshot, id)?.map(|game| game.view.turn));
        Ok(turns)
    }

    /// Returns whether there was such a game.
    pub fn delete(&self, id: &str) -> Result<bool, SaveError> {
        let mut db = self.db()?;
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let deleted = transaction.execute("DELETE FROM games WHERE id = ?", [id])?;
        let link = format!(r#""restartedAs":"{id}""#);
        for mut ended in read::<Game>(&transaction, "SELECT game FROM games WHERE instr(game, ?)", [link])? {
            ended.forget_restart(id);
            store(&transaction, &ended)?;
        }
        transaction.commit()?;
        Topic::Games.announce(&self.data);
        Ok(deleted > 0)
    }

    /// Calls `on_change`, on a thread of its own, after any process has changed any game.
    pub fn watch(&self, on_change: impl FnMut() + Send + 'static) -> Subscription {
        Topic::Games.watch(&self.data, on_change)
    }

    /// No tool shows it, and `selectRestart` copies it to the new game.
    pub fn narrator(&self, id: &str) -> Result<Option<Narrator>, SaveError> {
        Ok(read(&self.db()?, "SELECT data FROM game_narrators WHERE game_id = ?", [id])?.pop())
    }

    pub fn set_narrator(&self, id: &str, narrator: &Narrator) -> Result<(), SaveError> {
        let sql =
            "INSERT OR REPLACE INTO game_narrators SELECT id, ?1 ->> 'kind', ?1 FROM games WHERE id = ?2";
        if self.db()?.execute(sql, [&serde_json::to_string(narrator)?, id])? == 0 {
            return Err(SaveError::Unknown(id.to_owned()));
        }
        Topic::Games.announce(&self.data);
        Ok(())
    }

    pub(crate) fn load(&self, id: &str) -> Result<Game, SaveError> {
        load(&self.db()?, id.trim())?.ok_or_else(|| SaveError::Unknown(id.to_owned()))
    }

    pub(crate) fn add(&self, game: &Game) -> Result<(), SaveError> {
        store(&self.db()?, game)?;
        Topic::Games.announce(&self.data);
        Ok(())
    }

    /// Runs `play` on the latest state of a game while no other process can move, and saves what it did unless
    /// it refuses. Returns the game as it is saved, with the effects or the refusal.
    pub(crate) fn change<E>(
        &self,
        id: &str,
        play: impl FnOnce(&mut Game) -> Result<MoveEffects, E>,
    ) -> Result<(Game, Result<MoveEffects, E>), SaveError> {
        let mut db = self.db()?;
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let before = load(&transaction, id)?.ok_or_else(|| SaveError::Unknown(id.to_owned()))?;
        let mut game = before.clone();
        let effects = match play(&mut game) {
            Ok(effects) => effects,
            refused => return Ok((before, refused)),
        };
        store(&transaction, &game)?;
        if let Some(turn) = &effects.finished_turn {
            let row = params![id, turn.number, serde_json::to_string(turn)?];
            transaction.execute("INSERT INTO game_turns VALUES (?, ?, ?)", row)?;
        }
        if let Some(restarted) = &effects.restarted {
            store(&transaction, restarted)?;
            let sql = "INSERT INTO game_narrators SELECT ?, kind, data FROM game_narrators WHERE game_id = ?";
            transaction.execute(sql, [restarted.view.id.as_str(), id])?;
        }
        transaction.commit()?;
        Topic::Games.announce(&self.data);
        Ok((game, Ok(effects)))
    }

    fn db(&self) -> Result<Connection, SaveError> {
        Ok(db::open(&self.data)?)
    }
}

fn read<T: DeserializeOwned>(db: &Connection, sql: &str, values: impl Params) -> Result<Vec<T>, SaveError> {
    let mut query = db.prepare_cached(sql)?;
    let rows = query.query_map(values, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}

fn load(db: &Connection, id: &str) -> Result<Option<Game>, SaveError> {
    Ok(read(db, "SELECT game FROM games WHERE id = ?", [id])?.pop())
}

fn store(db: &Connection, game: &Game) -> Result<(), SaveError> {
    let view = &game.view;
    let summary = SavedGame {
        id: view.id.clone(),
        title: view.title.clone(),
        revision: view.revision,
        phase: view.phase,
        turn: view.turn.number,
        location: game.location(),
        narrator: None,
        created_at: view.created_at,
        updated_at: view.updated_at,
    };
    db.execute(
        "INSERT INTO games VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET updated_at = ?2, summary = ?3, game = ?4",
        params![
            view.id,
            view.updated_at.timestamp_millis(),
            serde_json::to_string(&summary)?,
            serde_json::to_string(game)?
        ],
    )?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use super::*;
    use crate::rules::{Refusal, tests::waiting};

    fn saves() -> (tempfile::TempDir, Saves, String) {
        let dir = tempfile::tempdir().unwrap();
        let saves = Saves::new(&DataDir::at(dir.path()));
        let game = waiting();
        saves.add(&game).unwrap();
        (dir, saves, game.view.id)
    }

    fn play(
        saves: &Saves,
        id: &str,
        moves: impl FnOnce(&mut Game) -> Result<MoveEffects, Refusal>,
    ) -> MoveEffects {
        saves.change(id, moves).unwrap().1.unwrap()
    }

    #[test]
    fn the_story_keeps_every_turn_and_the_history_the_last_ten() {
        let (_dir, saves, id) = saves();
        for turn in 2..=13 {
            play(&saves, &id, |game| {
                let finished_turn = Some(game.select("Right", 1, None, Utc::now())?);
                game.narrate(&format!("Passage {turn}"), Utc::now())?;
                game.prompt(&["Left".into(), "Right".into()], Utc::now())?;
                Ok(MoveEffects { finished_turn, restarted: None })
            });
        }
        let story = saves.story(&id).unwrap();
        assert_eq!(story.iter().map(|turn| turn.number).collect::<Vec<_>>(), Vec::from_iter(1..=13));
        assert_eq!((story[11].selected_index, story[12].selected_index), (Some(1), None));
        let history = saves.load(&id).unwrap().history;
        assert_eq!(history.iter().map(|choice| choice.turn).collect::<Vec<_>>(), Vec::from_iter(3..=12));
    }

    #[test]
    fn a_narrators_record_follows_a_restart_and_goes_with_its_game() {
        let (_dir, saves, id) = saves();
        let record = Narrator::Story { id: "7".into() };
        saves.set_narrator(&id, &record).unwrap();
        let effects = play(&saves, &id, |game| {
            let finished_turn = Some(game.select("Left", 0, None, Utc::now())?);
            game.end("Lost", Utc::now());
            Ok(MoveEffects { finished_turn, restarted: Some(game.restart(Utc::now())?) })
        });
        let again = effects.restarted.unwrap().view.id;
        assert_eq!(saves.list().unwrap()[0].id, again);

        assert!(saves.delete(&id).unwrap() && !saves.delete(&id).unwrap());
        assert_eq!((saves.story(&id).unwrap(), saves.narrator(&id).unwrap()), (vec![], None));
        assert!(matches!(saves.set_narrator(&id, &record), Err(SaveError::Unknown(_))));
        assert_eq!(saves.narrator(&again).unwrap(), Some(record));
        let listed: Vec<_> = saves.list().unwrap().into_iter().map(|game| (game.id, game.narrator)).collect();
        assert_eq!(listed, [(again, Some("story".into()))]);
    }

    #[test]
    fn a_game_whose_restart_was_deleted_can_be_restarted_again() {
        let (_dir, saves, id) = saves();
        let restart = |game: &mut Game| {
            Ok(MoveEffects { finished_turn: None, restarted: Some(game.restart(Utc::now())?) })
        };
        let first = play(&saves, &id, |game| {
            game.end("Lost", Utc::now());
            restart(game)
        });
        assert!(saves.change(&id, restart).unwrap().1.is_err());
        saves.delete(&first.restarted.unwrap().view.id).unwrap();
        assert!(saves.change(&id, restart).unwrap().1.is_ok());
    }

    #[test]
    fn a_watcher_hears_of_another_connections_change() {
        let (dir, saves, id) = saves();
        let (sender, heard) = mpsc::channel();
        let _watch = saves.watch(move || _ = sender.send(()));
        Saves::new(&DataDir::at(dir.path())).delete(&id).unwrap();
        heard.recv_timeout(Duration::from_secs(30)).unwrap();
        assert!(matches!(saves.game(&id), Err(SaveError::Unknown(_))));
    }
}
