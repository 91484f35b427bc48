//! Secrets stay in the file and off the screen.

use crate::world::{World, assert_has, read, write};

const SECRETS: &str = r#"{
  "mcpServers": {
    "db": {
      "env": { "PLAIN": "hidden-1", "PIN": 98761234, "REF": "${DB_PASSWORD}", "OR": "${KEY:-hidden-2}" },
      "command": "db",
      // "env": { "OLD": "hidden-3" }, "args": ["--token", "hidden-4"],
      "args": [
        "-e", "DSN=hidden-12", "--api-key",
        "hidden-5",
        "postgres://app:hidden-6@db.example/shop", "--password=hidden-7", "${TOKEN}"
      ]
    },
    "docs": { "url": "https://docs.example/s/hidden-8-0123456789abcdef/mcp?api_key=hidden-9",
      "headers": { "X-Team": "hidden-10", "Authorization": "Bearer ${DOCS}" },
      "oauth": { "clientSecret": "hidden-11" } },
    "last": { "command": "x" }
  }
}"#;

fn assert_masked(printed: &str) {
    assert!(!printed.contains("hidden") && !printed.contains("98761234"), "{printed}");
}

#[test]
fn diffs_and_listings_mask_secrets_and_show_placeholders() {
    let world = World::with(SECRETS);
    for action in ["wrap", "unwrap"] {
        assert_masked(&world.stdout(&[action, "--dry-run", "--json"]));
        let printed = world.stdout(&[action]);
        assert_masked(&printed);
        assert_has(&printed, &["\"PLAIN\": \"[REDACTED]\"", "${DB_PASSWORD}", "Bearer ${DOCS}", "${TOKEN}"]);
        assert_eq!(world.text().matches("hidden").count(), 12);
        assert_masked(&read(&world.data.join("settings.json")));
    }
}

#[test]
fn a_huge_line_is_cut_visibly_and_never_through_a_secret() {
    let secret = "hidden".repeat(400);
    let filler = "x".repeat(50_000);
    let world = World::with(format!(
        r#"{{"a":"{filler}","env":{{"A":"{secret}"}},"mcpServers":{{"s":{{"command":"x"}}}},"headers":{{"B":"{secret}"}},"z":"{filler}"}}"#
    ));
    let printed = world.stdout(&["wrap"]);
    assert_has(&printed, &["-[…]\"[REDACTED]\"", "\"relay\""]);
    assert!(printed.len() < 2000 && !printed.contains("idde"), "{printed}");
}

#[test]
fn the_users_own_redaction_rules_apply() {
    let world = World::with(r#"{"mcpServers": {"s": {"command": "x", "args": ["acme-hidden"]}}}"#);
    write(&world.data.join("settings.json"), r#"{"redaction": {"patterns": ["acme-\\w+"]}}"#);
    assert_masked(&world.stdout(&["wrap"]));
}

#[test]
fn rules_that_cannot_be_read_hide_every_value_and_still_let_the_user_unwrap() {
    let config = r#"{"mcpServers": {"s": {"command": "x", "args": ["acme-hidden"]}}}"#;
    for broken in [r#"{"redaction": {"patterns": ["acme-(\w+"]}}"#, r#"{"redaction": {"pattern": []}}"#] {
        let world = World::with(config);
        world.stdout(&["wrap"]);
        write(&world.data.join("settings.json"), broken);
        assert_masked(&world.stdout(&["unwrap", "--dry-run", "--json"]));
        assert_masked(&world.stdout(&["unwrap"]));
        assert_eq!(world.text(), config);
    }
}
