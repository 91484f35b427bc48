use super::{Moment::*, *};

fn time(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}

fn save(path: &str, at: u64, content: u64) -> Save {
    let is_source = path.ends_with(".js");
    let digest = is_source.then(|| content.to_string());
    Save { path: path.into(), is_source, is_new: path.starts_with("new"), at: time(at), digest }
}

fn restarts_for(saves: &mut Saves, start: u64, save: Save, moment: Moment) -> bool {
    saves.next_process();
    saves.start_began(time(start));
    saves.start_ended(time(start + 2));
    matches!(saves.judge(save, moment), Verdict::Restart | Verdict::RestartIfUnclaimed)
}

/// How often a server restarts, if each process takes 2 s to start and `path` changes `after` seconds in.
fn restarts(path: fn(u64) -> String, content: fn(u64) -> u64, after: u64, moment: Moment) -> usize {
    let mut saves = Saves::default();
    let restarts = |run: &u64| {
        let start = run * (after + 2);
        restarts_for(&mut saves, start, save(&path(*run), start + after, content(*run)), moment)
    };
    (0..20).take_while(restarts).count()
}

#[test]
fn what_a_server_writes_causes_no_loop() {
    let (state, built) = (|_| "state.json".into(), |_| "dist/index.js".into());
    assert_eq!(restarts(state, |_| 0, 1, Idle), 0, "as it starts");
    assert_eq!(restarts(state, |_| 0, 600, AtAnswer), 0, "in each call");
    assert_eq!(restarts(|run| format!("new-{run}.txt"), |_| 0, 600, InCall), 0, "under a new name");
    assert_eq!(restarts(state, |_| 0, 600, InCall), 1, "in the middle of long calls");
    assert_eq!(restarts(state, |_| 0, 600, AfterCall), 3, "after each call");
    assert_eq!(restarts(state, |_| 0, 3, Idle), 3, "soon after its start");
    assert_eq!(restarts(state, |_| 0, 60, Idle), 4, "on a timer");
    assert_eq!(restarts(built, |_| 0, 1, Idle), 1, "built as it starts");
    assert_eq!(restarts(built, |run| run, 1, Idle), 5, "built with the time in it");
}

#[test]
fn code_that_is_saved_again_and_again_always_counts() {
    assert_eq!(restarts(|_| "server.js".into(), |_| 0, 3, AtAnswer), 20);
    let mut saves = Saves::default();
    assert!(restarts_for(&mut saves, 0, save("server.js", 9, 0), Idle));
    for run in 1..20 {
        assert!(
            restarts_for(&mut saves, run * 10, save("server.js", run * 10 + 1, run), Idle),
            "in start {run}"
        );
    }
}

#[test]
fn the_last_of_many_quick_edits_to_another_file_is_not_lost() {
    let mut saves = Saves::default();
    let verdicts = [1, 2, 3, 4, 5].map(|at| {
        saves.next_process();
        saves.judge(save("prompt.md", at, 0), Idle)
    });
    assert_eq!(verdicts[2..], [Verdict::RestartIfUnclaimed, Verdict::Wait, Verdict::Wait]);
    assert_eq!(saves.next_due(), Some(time(17)));
}

#[test]
fn a_file_that_the_server_writes_counts_when_somebody_else_does() {
    let mut saves = Saves::default();
    let verdicts = [(1, AtAnswer), (2, AfterCall), (30, Idle)]
        .map(|(at, moment)| saves.judge(save("config.json", at, 0), moment));
    let own = |is_news| Verdict::ServersOwn { is_news };
    assert_eq!(verdicts, [own(true), own(false), Verdict::RestartIfUnclaimed]);
}
