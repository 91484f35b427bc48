//! From a file's text to a [`Story`], resolving every name and collecting every fault on the way.

use std::collections::HashSet;

use super::{
    Branch, Choice, Counter, CounterKind, Detour, OFFERED, Resolution, Scene, SceneId, Story, StoryFault,
    StoryFaults,
    fault::{Place, pasting_slip, unknown},
    file::{self, StatEntry, StoryFile, Text, in_order},
    page::{HERO_FIELDS, field_name},
    script::{Condition, Effect, LARGEST, Names},
};

/// In characters. A turn is an outcome's text and a scene's, and has to fit what the game server takes.
const MAX_PROSE: usize = 4000;
const MAX_LINE: usize = 200;

impl Story {
    /// Checks all that can be checked without playing. [`Story::explore`] does the rest.
    pub fn parse(source: &str) -> Result<Self, StoryFaults> {
        let mut compiler = Compiler::new(source);
        let file = toml::from_str(source).map_err(|error| {
            let line = compiler.line_at(error.span().map_or(0, |span| span.start));
            let at_fault = error.span().and_then(|span| source.get(span.start..)).unwrap_or_default();
            let written = source.lines().nth(line as usize - 1).unwrap_or_default();
            let message = pasting_slip(written, at_fault).unwrap_or(error.message().trim());
            StoryFault { line, place: String::new(), message: message.into() }
        })?;
        let story = compiler.story(file);
        compiler.faults.sort_by_key(|fault| fault.line);
        if compiler.faults.is_empty() { Ok(story) } else { Err(StoryFaults(compiler.faults)) }
    }
}

/// After a fault it carries on with a stand-in, and the story is then thrown away.
#[derive(Default)]
struct Compiler<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    names: Names,
    counters: Vec<Counter>,
    scene_names: Vec<String>,
    /// What is being read, for its faults.
    place: String,
    faults: Vec<StoryFault>,
}

impl<'a> Compiler<'a> {
    fn new(source: &'a str) -> Self {
        let line_starts = source.match_indices('\n').map(|(at, _)| at + 1).collect();
        Self { source, line_starts, ..Self::default() }
    }

    fn story(&mut self, file: StoryFile) -> Story {
        let scenes = in_order(file.scenes);
        self.scene_names = scenes.iter().map(|(name, _)| name.get_ref().clone()).collect();
        self.place = "`title`".into();
        let title = self.prose(&file.title, MAX_LINE);
        self.place = "`start`".into();
        let start = self.scene_id(&file.start);
        self.place.clear();
        if scenes.iter().all(|(_, scene)| scene.ending.is_none()) {
            self.fault(&file.start, "the story has no ending. Give its last scene `ending = \"A name\"`");
        }

        let mut fields: HashSet<_> = HERO_FIELDS.map(String::from).into();
        for (name, StatEntry(stat)) in in_order(file.stats) {
            let label = stat.label.unwrap_or_else(|| sentence_case(name.get_ref()));
            let field = field_name(&label);
            let is_bar = stat.max.is_some() && stat.bar != Some(false);
            let kind = if is_bar { CounterKind::Meter } else { CounterKind::Score };
            self.counter("stat", &name, (label, kind), stat.start, stat.max.unwrap_or(LARGEST.into()));
            if !field.starts_with(char::is_alphabetic) || !fields.insert(field) {
                self.fault(
                    &name,
                    "the character sheet cannot show it under that label. Give it another `label`",
                );
            }
        }
        for (name, item) in in_order(file.items) {
            let (kind, max) = (CounterKind::Item { note: item.note }, item.max.unwrap_or(item.start.max(1)));
            self.counter("item", &name, (item.name, kind), item.start, max);
        }
        for name in &file.flags {
            self.counter("flag", name, (name.get_ref().clone(), CounterKind::Flag), 0, 1);
        }
        for (name, foe) in in_order(file.foes) {
            self.counter("foe", &name, (foe.name, CounterKind::Foe), foe.hp, foe.hp);
        }

        self.place = "detours".into();
        let detours = self.detours(&file.detours);
        let scenes = scenes.into_iter().map(|(name, scene)| self.scene(&name, scene)).collect();
        let counters = std::mem::take(&mut self.counters);
        Story { title, blurb: file.blurb, hero: file.hero, counters, scenes, start, detours }
    }

    fn counter(
        &mut self,
        what: &str,
        name: &Text,
        (label, kind): (String, CounterKind),
        start: i64,
        max: i64,
    ) {
        self.place = format!("{what} `{}`", name.get_ref());
        let declared = self.names.declare(name.get_ref());
        self.accept(name, declared);
        if !(1..=LARGEST.into()).contains(&max) {
            self.fault(name, format!("its highest value is {max}, and must be from 1 to {LARGEST}"));
        } else if !(0..=max).contains(&start) {
            self.fault(name, format!("it starts at {start}, and must start from 0 to {max}"));
        }
        self.counters.push(Counter { label, kind, start: start as i16, max: max as i16 });
    }

    fn scene(&mut self, name: &Text, scene: file::Scene) -> Scene {
        self.place = format!("scene `{}`", name.get_ref());
        let at = self.at(name);
        match (&scene.ending, scene.choices.len()) {
            (Some(_), 1..) => self.fault(name, "an ending has no choices. Remove them, or `ending`"),
            (None, 0) => self.fault(name, "it is a dead end. Give it `choices`, or `ending = \"A name\"`"),
            (None, 1) => {
                self.fault(name, format!("it has one choice, and needs {} or more", OFFERED.start()))
            }
            _ => {}
        }
        let foe = scene.foe.as_ref().map(|foe| {
            let found = self.names.find(foe.get_ref()).and_then(|id| match self.counters[id].kind {
                CounterKind::Foe => Ok(id),
                _ => Err(format!("`{}` is not declared under [foes]", foe.get_ref())),
            });
            self.accept(foe, found)
        });
        Scene {
            location: scene.place,
            foe,
            paragraphs: self.paragraphs(&scene.text),
            effects: self.effects(scene.r#do.as_ref()),
            detours: self.detours(&scene.detours),
            ending: scene.ending.map(|ending| self.prose(&ending, MAX_LINE)),
            choices: (scene.choices.into_iter().zip(1..))
                .filter_map(|(choice, number)| self.choice(format!("{}, choice {number}", at.name), choice))
                .collect(),
            at,
        }
    }

    /// A blank line ends a paragraph, and one that starts with `[if …]` is told only then.
    fn paragraphs(&mut self, text: &Text) -> Vec<(Condition, String)> {
        let prose = self.prose(text, MAX_PROSE);
        let lines: Vec<_> = prose.lines().map(str::trim).collect();
        let mut paragraphs = Vec::new();
        for lines in lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty()) {
            let paragraph = lines.join("\n");
            let Some(guarded) = paragraph.strip_prefix("[if ") else {
                paragraphs.push((Condition::default(), paragraph));
                continue;
            };
            let parts = guarded.split_once(']').ok_or_else(|| "`[if` has no closing `]`".to_owned());
            match parts.and_then(|(when, told)| Ok((self.names.condition(when)?, told.trim().to_owned()))) {
                Ok(paragraph) => paragraphs.push(paragraph),
                Err(message) => {
                    let within = self.source[text.span()].find(lines[0]).unwrap_or(0);
                    let line = self.line_at(text.span().start + within);
                    self.faults.push(StoryFault { line, place: self.place.clone(), message });
                }
            }
        }
        if !paragraphs.is_empty() && !paragraphs.iter().any(|(when, _)| when.is_always()) {
            self.fault(text, "every paragraph has an `[if …]`. Add one that is always told");
        }
        paragraphs
    }

    fn choice(&mut self, place: String, choice: file::Choice) -> Option<Choice> {
        self.place = place;
        let file::Choice { text, r#if, r#do, say, go, roll, pass, fail } = choice;
        let when = r#if.map(|when| self.condition(&when)).unwrap_or_default();
        let result = match (go, roll, pass, fail) {
            (Some(go), None, None, None) => {
                Ok(Resolution::Certain(self.outcome(file::Outcome { r#do, say, go })))
            }
            (None, Some(roll), Some(pass), Some(fail)) if r#do.is_none() && say.is_none() => {
                let (stat, target) = self.accept(&roll, self.names.check(roll.get_ref()));
                Ok(Resolution::Check { stat, target, pass: self.outcome(pass), fail: self.outcome(fail) })
            }
            (_, Some(_), Some(_), Some(_)) => {
                Err("with a `roll`, put `do`, `say` and `go` in `pass` and `fail`")
            }
            (_, Some(_), ..) => Err("a `roll` needs both `pass` and `fail`"),
            (None, None, None, None) => {
                Err("it leads nowhere. Give it `go`, or `roll` with `pass` and `fail`")
            }
            (_, None, ..) => Err("`pass` and `fail` need a `roll`"),
        };
        let result = result.map_err(|message| self.fault(&text, message)).ok()?;
        let words: Vec<_> = self.prose(&text, MAX_LINE).split_whitespace().map(String::from).collect();
        Some(Choice { at: self.at(&text), text: words.join(" "), when, result })
    }

    fn outcome(&mut self, outcome: file::Outcome) -> Branch {
        Branch {
            effects: self.effects(outcome.r#do.as_ref()),
            say: outcome.say.map(|say| self.prose(&say, MAX_PROSE)),
            to: self.scene_id(&outcome.go),
        }
    }

    fn detours(&mut self, detours: &[file::Detour]) -> Vec<Detour> {
        let compile = |detour: &file::Detour| Detour {
            when: self.condition(&detour.r#if),
            to: self.scene_id(&detour.go),
        };
        detours.iter().map(compile).collect()
    }

    fn condition(&mut self, text: &Text) -> Condition {
        self.accept(text, self.names.condition(text.get_ref()))
    }

    fn effects(&mut self, text: Option<&Text>) -> Vec<Effect> {
        text.map(|text| self.accept(text, self.names.effects(text.get_ref()))).unwrap_or_default()
    }

    fn scene_id(&mut self, name: &Text) -> SceneId {
        let known = || self.scene_names.iter().map(String::as_str);
        let found = known().position(|known| known == name.get_ref());
        let found = found.ok_or_else(|| unknown("scene", name.get_ref(), known()));
        self.accept(name, found)
    }

    fn prose(&mut self, text: &Text, limit: usize) -> String {
        let prose = text.get_ref().trim();
        match prose.chars().count() {
            0 => self.fault(text, "this text is empty"),
            length if length > limit => {
                self.fault(text, format!("this text has {length} characters, and may have {limit}"));
            }
            _ => {}
        }
        prose.into()
    }

    fn accept<T: Default>(&mut self, text: &Text, read: Result<T, String>) -> T {
        read.map_err(|message| self.fault(text, message)).unwrap_or_default()
    }

    fn fault(&mut self, text: &Text, message: impl Into<String>) {
        self.faults.push(self.at(text).fault(message));
    }

    fn at(&self, text: &Text) -> Place {
        Place { line: self.line_at(text.span().start), name: self.place.clone() }
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32 + 1
    }
}

/// `lantern_oil` is "Lantern oil".
fn sentence_case(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    let first = letters.next();
    first.into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
