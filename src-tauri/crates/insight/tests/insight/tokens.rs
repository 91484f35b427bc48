//! The ranking of tools by tokens, and what models read again.

use std::fs;

use scry_ingest::transcripts;
use scry_insight::tokens::{self, Basis, TokenRanking};
use scry_query::Selection;
use scry_recorder::{Store, text};
use serde_json::{Value, json};

/// Text of so many hundred tokens.
fn words(hundreds: usize) -> String {
    vec!["tea"; hundreds * 100].join(" ")
}

fn ranking(store: &Store, filter: &str) -> TokenRanking {
    tokens::ranking(&store.indexed(), &Selection::of(filter).unwrap()).unwrap()
}

#[test]
fn tools_of_all_servers_are_ranked_and_a_filter_hides_no_later_request() {
    let store = Store::new();
    let mut shop = store.record("shop");
    shop.greet("editor");
    for (tool, size) in [("list", 1), ("list", 50), ("list", 2), ("buy", 1)] {
        shop.call(tool, json!({}), 5, text(&words(size)));
        shop.pass_ms(2000);
    }
    store.record("mail").call("read", json!({}), 5, text(&words(80)));
    let mut own = store.record("shop");
    own.greet("scry");
    own.call("list", json!({}), 5, text(&words(900)));

    let TokenRanking { totals, servers, tools } = ranking(&store, "");
    let rows = tools.iter().map(|it| {
        let figures = [it.median_tokens, it.max_tokens, it.totals.result_tokens, it.totals.reread_tokens];
        (it.tool.as_str(), figures.map(|tokens| tokens / 100))
    });
    let expected = [("list", [2, 50, 53, 3 + 100 + 2]), ("read", [80, 80, 80, 0]), ("buy", [1, 1, 1, 0])];
    assert_eq!(Vec::from_iter(rows), expected);
    assert_eq!((totals.result_tokens, totals.basis.rereads), (13_400, Basis::Estimated));
    assert_eq!(store.calls(&format!("id:{}", tools[0].largest_call))[0].result_tokens, Some(5000));
    for row in tools.iter().map(|it| &it.totals).chain(servers.iter().map(|it| &it.totals)).chain([&totals]) {
        assert_eq!(store.calls(&row.query).len(), row.calls as usize, "{}", row.query);
    }
    assert_eq!(ranking(&store, "server:shop tokens>1k").totals.reread_tokens, 10_000);
}

#[test]
fn a_transcript_shows_the_requests_that_read_a_result_until_its_context_shrinks() {
    let store = Store::new();
    let mut lines = Vec::new();
    let mut add = |role: &str, agent: Option<&str>, input: u32, block: Value| {
        let (id, at) = (
            lines.len().to_string(),
            chrono::Utc::now() - chrono::TimeDelta::seconds(99 - lines.len() as i64),
        );
        let usage = json!({"input_tokens": 5, "cache_read_input_tokens": input, "output_tokens": 1});
        lines.push(json!({
            "type": role, "uuid": id, "sessionId": "s", "promptId": "p", "timestamp": at,
            "agentId": agent, "isSidechain": agent.is_some(),
            "message": {"id": id, "role": role, "content": [block], "usage": usage},
        }));
    };
    let said = json!({"type": "text", "text": "Hm."});
    add(
        "assistant",
        None,
        1000,
        json!({"type": "tool_use", "id": "a", "name": "mcp__shop__list", "input": {}}),
    );
    add("user", None, 0, json!({"type": "tool_result", "tool_use_id": "a", "content": words(200)}));
    for (agent, input) in
        [(None, 21_000), (Some("helper"), 22_000), (None, 22_000), (None, 23_000), (None, 900), (None, 1000)]
    {
        add("assistant", agent, input, said.clone());
    }
    let folder = store.data.root().join("client");
    fs::create_dir_all(folder.join("projects/shop")).unwrap();
    fs::write(
        folder.join("projects/shop/s.jsonl"),
        String::from_iter(lines.iter().map(|it| format!("{it}\n"))),
    )
    .unwrap();
    transcripts::follow(&store.data, transcripts::CLIENTS[0], &folder).unwrap();

    let told = ranking(&store, "").totals;
    assert_eq!(
        (told.result_tokens, told.reread_tokens, told.basis.rereads),
        (20_000, 40_000, Basis::Measured)
    );
    store
        .execute("UPDATE steps SET kind = 'compaction', input_tokens = NULL WHERE cache_read_tokens = 23000");
    assert_eq!(ranking(&store, "").totals.reread_tokens, 20_000);
    store.record("shop").call("list", json!({}), 5, text("few"));
    assert_eq!(ranking(&store, "").totals.basis.rereads, Basis::Mixed);
}
