//! A turn as the narrator tells it: prose, options, and the state for the game server.

use heck::ToLowerCamelCase;
use serde_json::{Map, Value, json};

use super::{
    Branch, Choice, Counter, CounterKind, OFFERED, Resolution, Story, StoryFault,
    dice::Seeded,
    engine::World,
    script::{Effect, Verb},
};

/// The hero's own fields in the state, which no stat may replace.
pub(super) const HERO_FIELDS: [&str; 3] = ["name", "role", "stats"];

#[derive(Debug, Clone, PartialEq)]
pub struct Page {
    pub passage: String,
    /// None at an ending.
    pub options: Vec<String>,
    pub ending: Option<String>,
    pub state: Map<String, Value>,
}

impl Story {
    /// The turn that follows `choices`, each an index into the options that were offered.
    pub fn page(&self, seed: &str, choices: &[usize]) -> Result<Page, StoryFault> {
        // The opening state is needed before the game has the id that seeds it.
        let mut world = self.opening(&mut Seeded::new("", 0))?;
        let mut location = self.scenes[world.scene].location.as_deref();
        let mut told = Vec::new();
        for (turn, index) in choices.iter().enumerate() {
            let Some(choice) = self.offered(&world).get(*index).copied() else {
                return Err(self.scenes[world.scene]
                    .at
                    .fault("the saved game took a choice that it does not offer"));
            };
            let (before, mut dice) = (world.clone(), Seeded::new(seed, turn + 1));
            let outcome = self.take(&mut world, choice, &mut dice)?;
            told =
                self.roll_line(choice, &before, dice.check).into_iter().chain(outcome.say.clone()).collect();
            location = self.scenes[world.scene].location.as_deref().or(location);
        }
        let scene = &self.scenes[world.scene];
        let paragraphs = scene.paragraphs.iter().filter(|(when, _)| when.holds(&world.values));
        told.extend(paragraphs.map(|(_, text)| text.clone()));
        Ok(Page {
            passage: told.join("\n\n"),
            options: self.offer(&world)?.into_iter().map(|choice| self.option(choice)).collect(),
            ending: scene.ending.clone(),
            state: self.state(&world, location),
        })
    }

    /// The choices on offer, if the game server would take them.
    pub(super) fn offer(&self, world: &World) -> Result<Vec<&Choice>, StoryFault> {
        let (scene, offered) = (&self.scenes[world.scene], self.offered(world));
        if scene.ending.is_none() && !OFFERED.contains(&offered.len()) {
            let (count, least, most) = (offered.len(), OFFERED.start(), OFFERED.end());
            let when = self.circumstances(world);
            return Err(scene
                .at
                .fault(format!("it offers {count} of its choices{when}, and must offer {least} to {most}")));
        }
        for (index, choice) in offered.iter().enumerate() {
            if offered[..index].iter().any(|earlier| earlier.text == choice.text) {
                return Err(choice.at.fault("it is offered beside another choice with the same text"));
            }
        }
        Ok(offered)
    }

    /// " when Rope is 0 and HP is 3": the values that decide what a scene offers.
    pub(super) fn circumstances(&self, world: &World) -> String {
        let mut read: Vec<_> =
            self.scenes[world.scene].choices.iter().flat_map(|choice| choice.when.reads()).collect();
        read.sort_unstable();
        read.dedup();
        let facts: Vec<_> =
            read.iter().map(|id| format!("{} is {}", self.counters[*id].label, world.values[*id])).collect();
        if facts.is_empty() { String::new() } else { format!(" when {}", facts.join(" and ")) }
    }

    /// What a choice risks or costs follows it in brackets.
    fn option(&self, choice: &Choice) -> String {
        let spends = |effect: &&Effect| {
            effect.verb == Verb::Take
                && matches!(self.counters[effect.counter].kind, CounterKind::Item { .. })
        };
        let hint = match &choice.result {
            Resolution::Check { stat, target, .. } => {
                Some(format!("{} {target}", self.counters[*stat].label))
            }
            Resolution::Certain(Branch { effects, .. }) => effects
                .iter()
                .find(spends)
                .map(|effect| format!("Uses {}", self.counters[effect.counter].label)),
        };
        hint.map_or_else(|| choice.text.clone(), |hint| format!("{} [{hint}]", choice.text))
    }

    fn roll_line(&self, choice: &Choice, before: &World, faces: Option<[i16; 2]>) -> Option<String> {
        let Resolution::Check { stat, target, .. } = choice.result else { return None };
        let ([first, second], bonus, label) = (faces?, before.values[stat], &self.counters[stat].label);
        let total = first + second + bonus;
        let verdict = if total >= target { "success" } else { "failure" };
        Some(format!(
            "[Rolled {first} and {second} + {label} {bonus} = {total}, needing {target}: {verdict}]"
        ))
    }

    fn state(&self, world: &World, location: Option<&str>) -> Map<String, Value> {
        let mut hero = json!({ "name": self.hero.name });
        if let Some(role) = &self.hero.role {
            hero["role"] = json!(role);
        }
        let mut inventory = Vec::new();
        for (Counter { label, kind, max, .. }, value) in self.counters.iter().zip(&world.values) {
            match kind {
                CounterKind::Meter => {
                    hero[field_name(label)] = json!(value);
                    hero[field_name(&format!("max {label}"))] = json!(max);
                }
                CounterKind::Score => hero["stats"][field_name(label)] = json!(value),
                CounterKind::Item { note } if *value > 0 => {
                    let mut item = json!({ "name": label, "quantity": value });
                    if let Some(note) = note {
                        item["note"] = json!(note);
                    }
                    inventory.push(item);
                }
                _ => {}
            }
        }
        let foe = self.scenes[world.scene].foe.map(|id| {
            json!({ "name": self.counters[id].label, "hp": world.values[id], "maxHp": self.counters[id].max })
        });
        let fields = [
            ("title", json!(self.title)),
            ("characters", json!([hero])),
            ("inventory", json!(inventory)),
            ("world", json!({ "location": location })),
            ("foe", json!(foe)),
        ];
        fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// The server and the sheet both turn `lanternOil` back into "Lantern oil".
pub(super) fn field_name(label: &str) -> String {
    label.to_lower_camel_case()
}
