//! The rules: what a choice does to the world. The narrator and the search both play by these.

use super::{
    Branch, Choice, Detour, Resolution, Scene, SceneId, Story, StoryFault,
    dice::{Amount, Chance},
    script::{Effect, Verb},
};

const MAX_DETOURS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub scene: SceneId,
    pub values: Vec<i16>,
}

impl Story {
    pub(super) fn opening(&self, chance: &mut impl Chance) -> Result<World, StoryFault> {
        let values = self.counters.iter().map(|counter| counter.start).collect();
        let mut world = World { scene: self.start, values };
        self.arrive(&mut world, chance).map(|()| world)
    }

    pub(super) fn offered(&self, world: &World) -> Vec<&Choice> {
        self.scenes[world.scene].choices.iter().filter(|choice| choice.when.holds(&world.values)).collect()
    }

    pub(super) fn take<'a>(
        &self,
        world: &mut World,
        choice: &'a Choice,
        chance: &mut impl Chance,
    ) -> Result<&'a Branch, StoryFault> {
        let outcome = match &choice.result {
            Resolution::Certain(outcome) => outcome,
            Resolution::Check { stat, target, pass, fail } => {
                if chance.reaches(target - world.values[*stat]) { pass } else { fail }
            }
        };
        self.apply(&outcome.effects, world, chance);
        world.scene = outcome.to;
        self.arrive(world, chance).map(|()| outcome)
    }

    /// Detours are tried before a scene's effects and after them, so that a blow from either side is fatal.
    fn arrive(&self, world: &mut World, chance: &mut impl Chance) -> Result<(), StoryFault> {
        for _ in 0..MAX_DETOURS {
            let detour = self.detour(world).or_else(|| {
                self.apply(&self.scenes[world.scene].effects, world, chance);
                self.detour(world)
            });
            match detour {
                Some(scene) => world.scene = scene,
                None => return Ok(()),
            }
        }
        Err(self.scenes[world.scene].at.fault("its detours lead round in a circle"))
    }

    fn detour(&self, world: &World) -> Option<SceneId> {
        let taken =
            self.detours_from(&self.scenes[world.scene]).find(|detour| detour.when.holds(&world.values));
        taken.map(|detour| detour.to).filter(|to| *to != world.scene)
    }

    /// The story's own detours come first, and never lead out of an ending.
    pub(super) fn detours_from<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = &'a Detour> {
        let everywhere = if scene.ending.is_some() { &[] } else { &self.detours[..] };
        everywhere.iter().chain(&scene.detours)
    }

    fn apply(&self, effects: &[Effect], world: &mut World, chance: &mut impl Chance) {
        for effect in effects {
            let amount = match effect.amount {
                Amount::Fixed(amount) => amount,
                Amount::Dice { count, sides } => chance.total(count, sides),
            };
            let value = &mut world.values[effect.counter];
            let changed = match effect.verb {
                Verb::Add => *value + amount,
                Verb::Take => *value - amount,
                Verb::Set => amount,
            };
            *value = changed.clamp(0, self.counters[effect.counter].max);
        }
    }
}
