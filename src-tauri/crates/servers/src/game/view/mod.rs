//! The player's card: the passage, the changes, and a button for each move.
//!
//! An mcp-ui host gets it filled in, inside a tool's result. An MCP Apps host reads the empty card once, and its
//! script fills in the same elements from each result.

use rmcp::model::{
    Annotations, ContentBlock, EmbeddedResource, MetaObject, Resource, ResourceContents, ResourceTemplate,
    Role,
};
use scry_api::game::{GamePhase, GameReply, GameTool, GameView, players_moves};
use serde_json::{Value, json};

pub(super) const EXTENSION: &str = "io.modelcontextprotocol/ui";
pub(super) const APP_URI: &str = "ui://rpg-game/view";
const APP_TYPE: &str = "text/html;profile=mcp-app";
const CARD_TYPE: &str = "text/html";
const ROOT: &str = "ui://rpg-game/";

pub(super) fn app_link() -> MetaObject {
    meta(json!({"ui": {"resourceUri": APP_URI}, "ui/resourceUri": APP_URI}))
}

pub(super) fn app_resource() -> Resource {
    Resource::new(APP_URI, "view")
        .with_description("The player's view, for MCP Apps hosts")
        .with_mime_type(APP_TYPE)
}

pub(super) fn card_template() -> ResourceTemplate {
    ResourceTemplate::new(format!("{ROOT}{{gameId}}/actions"), "actions")
        .with_description("A game's present turn, for mcp-ui hosts")
        .with_mime_type(CARD_TYPE)
}

/// The id in a card's URI.
pub(super) fn game_in(uri: &str) -> Option<&str> {
    let (id, card) = uri.strip_prefix(ROOT)?.split_once('/')?;
    matches!(card, "actions" | "game-over").then_some(id)
}

pub(super) fn app() -> ResourceContents {
    ResourceContents::text(page("", include_str!("apps.js")), APP_URI)
        .with_mime_type(APP_TYPE)
        .with_meta(meta(json!({"ui": {"prefersBorder": true}})))
}

/// The card for a reply that hands the move to the player, or that finds it with them.
pub(super) fn embedded(reply: &GameReply) -> Option<ContentBlock> {
    let game = reply.game.as_ref()?;
    if reply.error.is_some() || reply.waiting_for.is_empty() || reply.tool == GameTool::WaitForAction {
        return None;
    }
    let kind = if game.phase == GamePhase::Over { "game-over" } else { "actions" };
    let mut for_the_player = Annotations::default();
    for_the_player.audience = Some(vec![Role::User]);
    let resource = EmbeddedResource::new(card(game, &format!("{ROOT}{}/{kind}", game.id)));
    Some(ContentBlock::Resource(resource.with_annotations(for_the_player)))
}

pub(super) fn card(game: &GameView, uri: &str) -> ResourceContents {
    let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", escape(text));
    let turn = &game.turn;
    let mut parts = vec![element("h1", &game.title), element("small", &format!("Turn {}", turn.number))];
    parts.extend(turn.passages.iter().map(|passage| element("p", passage)));
    let shown = turn.changes.iter().filter(|_| game.is_told());
    let changes: String = shown.map(|change| element("li", &change.description)).collect();
    parts.push(format!("<ul>{changes}</ul>"));
    if let Some(ending) = &game.ending {
        parts.extend([element("h2", "Game over"), element("p", &ending.reason)]);
    }
    parts.extend(players_moves(game).into_iter().map(|call| {
        let label =
            escape(call.parameters.get("selectedOption").and_then(Value::as_str).unwrap_or("Play again"));
        let parameters = escape(&Value::from(call.parameters).to_string());
        format!(r#"<button data-tool="{}" data-params="{parameters}">{label}</button>"#, call.tool.name())
    }));
    ResourceContents::text(page(&parts.concat(), include_str!("mcp-ui.js")), uri)
        .with_mime_type(CARD_TYPE)
        .with_meta(meta(json!({"title": game.title, "preferredRenderContext": "main"})))
}

fn page(card: &str, host_script: &str) -> String {
    // A host that draws no HTML may hand it all to the model, so it goes without indentation or comments.
    let [style, script, host_script] =
        [include_str!("card.css"), include_str!("card.js"), host_script].map(|source| {
            source
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with("//"))
                .collect::<Vec<_>>()
                .join("\n")
        });
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\"><title>Game</title>\n\
         <style>{style}</style>\n<main>{card}</main><output></output>\n\
         <script type=\"module\">{script}{host_script}</script></html>",
    )
}

fn escape(text: &str) -> String {
    const ENTITIES: [(char, &str); 5] =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    ENTITIES.iter().fold(text.to_owned(), |text, (character, entity)| text.replace(*character, entity))
}

fn meta(object: Value) -> MetaObject {
    MetaObject(object.as_object().cloned().unwrap_or_default())
}
