use std::collections::BTreeSet;

use scry_home::DataDir;
use serde_json::json;

use super::*;

const FERRY: &str = include_str!("../../stories/the-ferry.toml");

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(FERRY.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    })
}

fn faults(edits: &[(&str, &str)]) -> String {
    Story::parse(&edited(edits)).and_then(|story| story.explore()).unwrap_err().to_string()
}

#[test]
fn every_scene_choice_and_ending_of_the_adventure_is_reached_and_none_is_a_dead_end() {
    let story = Story::parse(BUILT_IN).unwrap();
    let report = story.explore().unwrap();
    assert!(report.proven, "{report:?}");
    assert_eq!(report.warnings, []);
    assert!(report.scenes >= 25 && report.dice_checks >= 10, "{report:?}");
    assert_eq!(report.endings, ["The Keeper", "Wild Honey", "Ten Past Four", "Carried Down"]);
    assert!(story.scenes.iter().any(|scene| scene.foe.is_some()));
}

#[test]
fn a_game_of_the_adventure_is_about_ten_minutes_of_reading() {
    let story = Story::parse(BUILT_IN).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let (games, mut words) = (40, 0);
    for game in 0..games {
        let mut choices = Vec::new();
        loop {
            let page = story.page(&game.to_string(), &choices).unwrap();
            words +=
                page.options.iter().chain([&page.passage]).flat_map(|text| text.split_whitespace()).count();
            if page.ending.is_some() {
                break;
            }
            choices.push(random.usize(..page.options.len()));
        }
    }
    // At 200 words a minute.
    assert!(words / games >= 2000, "{} words a game", words / games);
}

#[test]
fn a_page_has_the_outcome_the_scene_and_the_state() {
    let story = Story::parse(FERRY).unwrap();
    let first = story.page("seed", &[]).unwrap();
    assert_eq!(
        first.passage,
        "The ferry is leaving, and a troll sits on the jetty.\n\nHe has noticed your purse."
    );
    assert_eq!(first.options, ["Pay him. [Uses Silver coin]", "Push past.", "Swim."]);

    let brawl = story.page("seed", &[1]).unwrap();
    assert_eq!(brawl.options, ["Shove. [Might 7]", "Back away."]);
    let state = json!({
        "title": "The Last Ferry",
        "characters": [{ "name": "Ada", "role": "Pedlar", "hp": 4, "maxHp": 4, "stats": { "might": 1 } }],
        "inventory": [{ "name": "Silver coin", "quantity": 1 }],
        "world": { "location": "The near bank" },
        "foe": { "name": "The troll", "hp": 3, "maxHp": 3 },
    });
    assert_eq!(json!(brawl.state), state);

    let paid = story.page("seed", &[0]).unwrap();
    assert_eq!(paid.passage, "He bites it, and moves his knees.\n\nThe inn still has a light on.");
    assert_eq!((paid.ending.as_deref(), &paid.state["inventory"]), (Some("Across"), &json!([])));
}

#[test]
fn dice_follow_from_the_seed_and_the_told_roll_decides_the_outcome() {
    let story = Story::parse(FERRY).unwrap();
    let (mut rolls, mut passes) = (BTreeSet::new(), 0);
    for seed in (0..720).map(|seed| seed.to_string()) {
        let page = story.page(&seed, &[1, 0]).unwrap();
        assert_eq!(page, story.page(&seed, &[1, 0]).unwrap());
        let roll = page.passage.lines().next().unwrap().to_owned();
        let passed = roll.ends_with("needing 7: success]");
        let health = (&page.state["foe"]["hp"], &page.state["characters"][0]["hp"]);
        assert_eq!(json!(health), if passed { json!([1, 4]) } else { json!([3, 2]) });
        passes += usize::from(passed);
        rolls.insert(roll);
    }
    assert_eq!(rolls.len(), 36);
    assert!(rolls.contains("[Rolled 2 and 4 + Might 1 = 7, needing 7: success]"));
    // Two dice come to 6 or more in 26 throws of 36.
    assert!((480..560).contains(&passes), "{passes}");
}

#[test]
fn conditions_bind_and_before_or() {
    let mut names = script::Names::default();
    ["a", "b", "c"].into_iter().for_each(|name| names.declare(name).unwrap());
    let holds = |text, values: [i16; 3]| names.condition(text).unwrap().holds(&values);
    assert!(holds("a or b and c", [1, 0, 0]) && !holds("a or b and c", [0, 1, 0]));
    assert!(holds("not a and b>=2 and c != 1", [0, 2, 0]) && !holds("not a < 3", [2, 0, 0]));
}

#[test]
fn faults_name_the_line_the_place_and_the_cause() {
    let found = faults(&[
        ("start = 4, max = 4", "start = 5, max = 4"),
        ("[if coin]", "[if coins]"),
        ("go = \"brawl\" },", "go = \"brwal\" },"),
        ("hp - 1d4", "hp minus 4"),
        ("roll = \"might 7\"", "roll = \"might\""),
        ("go = \"bank\"", ""),
        ("ending = \"Across\"", ""),
    ]);
    let expected = [
        "line 8, stat `hp`: it starts at 5, and must start from 0 to 4",
        "line 22, scene `bank`: there is no stat, item, flag or foe called `coins`. Did you mean `coin`?",
        "line 26, scene `bank`, choice 2: there is no scene called `brwal`. Did you mean `brawl`?",
        "line 27, scene `bank`, choice 3: `hp minus 4` is not an effect. Write them like `+rope, -key, hp - 1d4, gold = 0`",
        "line 37, scene `brawl`, choice 1: `might` is not a roll. Write a stat and the total to reach, like `wits 8`",
        "line 42, scene `brawl`, choice 2: it leads nowhere. Give it `go`, or `roll` with `pass` and `fail`",
        "line 45, scene `across`: it is a dead end. Give it `choices`, or `ending = \"A name\"`",
    ];
    assert_eq!(found.lines().collect::<Vec<_>>(), expected);
    assert!(faults(&[("foe = ", "enemy = ")]).starts_with("line 31: unknown field `enemy`, expected one of"));
    assert!(faults(&[("might = 1", "might = \"1\"")]).contains("expected a whole number, or a table"));
}

#[test]
fn slips_from_pasting_are_named() {
    assert!(faults(&[("title", "```toml\ntitle")]).starts_with("line 1: this is a Markdown code fence"));
    assert!(faults(&[("\"bank\"", "“bank”")]).starts_with("line 3: a text starts with a curly quote"));
    assert!(faults(&[("start = ", "start =\u{a0}")]).starts_with("line 3: this line has a no-break space"));
}

#[test]
fn the_search_finds_what_only_play_shows() {
    assert_eq!(
        faults(&[("text = \"Back away.\"", "text = \"Back away.\"\nif = \"hp > 2\"")]),
        "line 30, scene `brawl`: it offers 1 of its choices when HP is 2, and must offer 2 to 4"
    );
    assert_eq!(
        faults(&[("troll - 2", ""), ("hp - 2", ""), ("go = \"bank\"", "go = \"brawl\"")]),
        "line 30, scene `brawl`: it is a dead end: no ending can be reached from it"
    );
    let circle = [
        ("place = \"The near bank\"", "detours = [{ if = \"troll = 0\", go = \"brawl\" }]"),
        ("0\", go = \"across\"", "0\", go = \"bank\""),
    ];
    assert!(faults(&circle).ends_with("its detours lead round in a circle"));
}

#[test]
fn what_no_dice_can_reach_is_a_warning() {
    let text =
        edited(&[("hp - 1d4", "hp - 1d3"), ("might 7", "might 3"), ("if = \"coin\"", "if = \"hp > 4\"")]);
    let report = Story::parse(&text).unwrap().explore().unwrap();
    assert_eq!(
        StoryFaults(report.warnings).to_string(),
        "line 25, scene `bank`, choice 1: its `if` never holds\nline 50, scene `swept_away`: no player ever reads it"
    );
}

#[test]
fn a_search_that_is_cut_short_claims_nothing() {
    let report = Story::parse(BUILT_IN).unwrap().explore_within(50).unwrap();
    assert_eq!((report.proven, report.warnings), (false, vec![]));
}

#[test]
fn files_load_as_editors_save_them() {
    let dir = tempfile::tempdir().unwrap();
    let (store, path) = (StoryStore::new(&DataDir::at(dir.path())), dir.path().join("story.toml"));
    let load = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        store.load(&path).map(|(story, _)| story).map_err(|error| error.to_string())
    };
    let plain = load(FERRY.as_bytes()).unwrap();
    let windows = format!("\u{feff}{}", FERRY.replace('\n', "\r\n"));
    assert_eq!(load(windows.as_bytes()).unwrap(), plain);
    assert_eq!(load(&windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), plain);
    assert_eq!(
        load(b"title = \"x\"\nblurb = \"caf\xe9\"").unwrap_err(),
        "line 2: this is not UTF-8 text. Save the file as UTF-8"
    );
}

#[test]
fn a_game_keeps_its_story_when_the_file_is_edited_or_removed() {
    let dir = tempfile::tempdir().unwrap();
    let (store, path) = (StoryStore::new(&DataDir::at(dir.path())), dir.path().join("story.toml"));
    let load = |text: &str| {
        std::fs::write(&path, text).unwrap();
        store.load(&path).unwrap().0
    };
    let first = load(FERRY);
    store.open(&first.id).unwrap();
    let second = load(&edited(&[("One river", "Two rivers")]));
    assert_eq!(store.list()[1..], *std::slice::from_ref(&second));
    store.remove(&second.title).unwrap();
    assert_eq!(store.list().len(), 1);
    assert_eq!(store.open(&first.id).unwrap().blurb, first.blurb);
    assert!(matches!(store.open("../../story"), Err(StoryError::Missing)));
}
