//! Starting a server from the window.

use std::{
    collections::HashMap,
    process::Command,
    sync::{Arc, Mutex, PoisonError},
};

use scry_api::Error;
use scry_configs::Machine;
use scry_home::DataDir;
use scry_host::{Environment, Launch, Launcher, Recipe, ServerKey, Target};
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;

use crate::state::App;

/// The shell plugin, which only Rust may use. Its own child handle cannot close stdin and then wait, as
/// MCP's shutdown asks, so the command is taken out of it.
pub struct Shell(pub AppHandle);

impl Launcher for Shell {
    fn command(&self, launch: &Launch) -> Command {
        let command = self.0.shell().command(&launch.program);
        command.args(&launch.args).envs(&launch.env).current_dir(&launch.cwd).into()
    }
}

type Values = HashMap<String, String>;

/// What the user typed for variables without a value. It is kept in memory only, and for one entry as it
/// stood, so that no other command is handed a secret meant for this one.
#[derive(Clone, Default)]
pub struct Answers(Arc<Mutex<Vec<(Recipe, Values)>>>);

impl Answers {
    pub fn give(&self, recipe: Recipe, values: Values) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|(known, _)| *known != recipe);
        all.push((recipe, values));
    }

    /// With the login shell's variables, so the first call may block.
    pub fn launch(&self, data: &DataDir, recipe: &Recipe) -> Result<Launch, scry_host::Error> {
        let shell = Environment::of_login_shell();
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let given = all.iter().filter(|(known, _)| known == recipe).flat_map(|(_, values)| values.clone());
        recipe.launch(data, &shell.with_answers(given))
    }
}

/// The servers that are in no config. Their variables may be secrets, so they are never saved.
#[derive(Clone, Default)]
pub struct Added(Arc<Mutex<Vec<Recipe>>>);

impl Added {
    pub fn all(&self) -> Vec<Recipe> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn add(&self, recipe: Recipe) -> ServerKey {
        let key = recipe.key();
        self.remove(&key);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(recipe);
        key
    }

    pub fn remove(&self, key: &ServerKey) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|recipe| recipe.key() != *key);
    }

    /// One of these hides a configured server of the same name and project.
    pub fn find(&self, data: &DataDir, target: Target) -> Result<Recipe, scry_host::Error> {
        let added = self.all().into_iter().find(|recipe| Target::from(recipe.key()) == target);
        added.map_or_else(|| target.find(data), Ok)
    }
}

impl App {
    /// How `target` starts today. Hand it to a [`Shell`].
    pub async fn launch(&self, target: Target) -> Result<Launch, Error> {
        let (added, answers) = (self.added.clone(), self.answers.clone());
        self.blocking(move |data| Ok(answers.launch(data, &added.find(data, target)?)?)).await
    }

    /// As [`Self::launch`], but only if the command is still the one that the user was `shown`.
    pub async fn launch_as_shown(
        &self,
        key: ServerKey,
        shown: String,
        values: Option<Values>,
    ) -> Result<Result<Launch, scry_host::Error>, Error> {
        let (added, answers) = (self.added.clone(), self.answers.clone());
        self.blocking(move |data| {
            let recipe = added.find(data, key.into())?;
            if recipe.shown(&Machine::current(data)?) != shown {
                return Err(scry_host::Error::CommandChanged { server: recipe.name }.into());
            }
            if let Some(values) = values {
                answers.give(recipe.clone(), values);
            }
            Ok(answers.launch(data, &recipe))
        })
        .await
    }
}
