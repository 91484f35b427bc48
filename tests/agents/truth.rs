use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use scry_sandbox::Puppet;
use serde_json::{Value, json};

use crate::run::{Run, fixture};

fn both_runs() -> [Run; 2] {
    ["foreground", "background"].map(Run::new)
}

#[test]
fn transcripts_that_come_last_give_the_truth() {
    for run in both_runs() {
        run.replay_wire();
        run.import();
        run.write_transcripts();
        run.assert_truth("wire");
    }
}

#[test]
fn transcripts_that_come_first_give_the_truth_alone_and_then_with_the_wire() {
    for run in both_runs() {
        run.write_transcripts();
        run.import();
        run.assert_truth("transcript");
        run.replay_wire();
        run.assert_truth("wire");
    }
}

#[test]
fn files_give_the_truth_one_by_one_in_either_order() {
    for (run, reversed) in both_runs().into_iter().zip([false, true]) {
        run.replay_wire();
        let mut files = run.transcripts();
        if reversed {
            files.reverse();
        }
        for (path, text) in files {
            fs::write(path, text).unwrap();
            run.import();
        }
        run.assert_truth("wire");
    }
}

#[test]
fn the_agent_tree_is_known_without_meta_files() {
    let run = Run::new("background");
    run.transcripts()
        .into_iter()
        .filter(|(path, _)| path.extension().unwrap() == "jsonl")
        .for_each(|(path, text)| fs::write(path, text).unwrap());
    run.import();
    let agents: Vec<_> =
        run.list(&["calls"]).iter().map(|call| (call["toolUseId"].clone(), call["agent"].clone())).collect();
    assert_eq!(agents.len(), 7);
    agents
        .iter()
        .for_each(|(id, agent)| assert_eq!(*agent, run.expected["calls"][id.as_str().unwrap()]["agent"]));
}

#[test]
fn two_runs_that_share_tool_use_ids_are_each_counted_once() {
    let run = Run::new("foreground");
    run.replay_wire();
    run.replay_wire();
    for name in ["foreground", "background"] {
        run.stdout(&["import", "claude-code", fixture(name).to_str().unwrap()]);
    }
    assert_eq!(run.list(&["calls", "method:tools/call"]).len(), 14);
    assert_eq!(run.list(&["calls", "source:wire", "session:81e4c329*", "-agent:unknown"]).len(), 7);
}

#[test]
fn a_turn_has_the_envelope_and_a_background_run_has_turns_that_nobody_typed() {
    let run = Run::new("background");
    run.write_transcripts();
    run.import();
    let turns = run.list(&["turns"]);
    let headings: Vec<_> =
        turns.iter().map(|turn| json!([turn["prompt"], turn["origin"], turn["content"]])).collect();
    assert_eq!(
        json!(headings),
        json!([
            ["[[role:main]] Check the shop.", null, "All done."],
            ["Agent \"Run reviewer\" finished", "task-notification", "Noted."],
            ["Agent \"Run researcher\" finished", "task-notification", "Noted."],
        ])
    );
    let (turn, tools) =
        (&turns[0], ["echo", "trigger-long-running-operation", "get-sum", "get-resource-reference"]);
    let mut servers = turn["metadata"]["mcpServers"].clone();
    servers[0]["toolsUsed"]
        .as_array_mut()
        .unwrap()
        .sort_by_key(|tool| tools.iter().position(|name| tool == name));
    assert_eq!(
        servers,
        json!([{"name": "everything", "toolsUsed": tools, "callsCount": 7, "successCount": 6, "errorCount": 1}])
    );
    let read = &turn["metadata"]["tools"][1];
    assert_eq!(
        json!([read["serverName"], read["toolName"], read["executionTime"]]),
        json!([null, "Read", 47.0])
    );
    let failed =
        turn["metadata"]["tools"].as_array().unwrap().iter().find(|tool| tool["status"] == "error").unwrap();
    assert!(failed["error"].as_str().unwrap().starts_with("Invalid resourceId: -1."));
    // Four prompts, eleven results and fourteen replies.
    assert_eq!(
        json!([turn["session"]["messageCount"], turn["metadata"]["thinking"]["hiddenCount"]]),
        json!([29, 1])
    );
    let tree: Vec<_> = turn["agents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|agent| json!([agent["agent"], agent["depth"]]))
        .collect();
    assert_eq!(json!(tree), json!([["main", 0], ["researcher", 1], ["checker", 2], ["reviewer", 1]]));
    assert_eq!(run.list(&["calls", turn["agents"][1]["query"].as_str().unwrap()]).len(), 2);

    let text = run.stdout(&["turns", "--session", "81e4"]);
    assert!(text.contains("All done.") && text.contains("Tokens - Input: 33914, Output: 1751"), "{text}");
    assert_eq!(run.list(&["turns", "--session", "other"]), [Value::Null; 0]);
    let checked = run.list(&["calls", "agent:checker"])[0]["id"].to_string();
    assert!(run.stdout(&["show", &checked]).contains("main > researcher > checker"));
    assert_eq!(run.json(&["show", &checked])["arguments"], json!({"a": 2, "b": 3}));
}

#[test]
fn new_lines_are_followed_without_another_import() {
    let run = Run::new("foreground");
    run.import();
    let mut follow = run
        .scry(&["calls", "--follow", "--json", "tool:ready,get-sum"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let mut puppet = Puppet::start(&run, "other");
    puppet.client(json!({"id": 1, "method": "tools/call", "params": {"name": "ready"}}));
    puppet.server(json!({"id": 1, "result": {}}));
    assert_eq!(next()["tool"], "ready");
    // With the relay's own indexer gone, only the watch on the transcripts can wake the follower.
    puppet.finish();
    scry_sandbox::wait_until("the journal is empty", || {
        fs::read_dir(run.data.join("journal")).unwrap().count() == 0
    });

    run.write_transcripts();
    assert_eq!(next()["agent"], "checker");
    follow.kill().unwrap();
    follow.wait().unwrap();
}
