//! A reply in English, for an agent that has nothing else to go by.

use scry_api::game::{
    GameReply, GameTool, GameView,
    words::{line, quote},
};
use serde_json::Value;

const FIELDS_NAMED: usize = 20;

pub(super) fn render(reply: &GameReply) -> String {
    let name = reply.tool.name();
    let status = match reply.error {
        None => format!("✅ {name} Completed Successfully"),
        Some(_) => format!("❌ {name} Failed"),
    };
    let id = reply.game_id.as_deref().filter(|id| !id.is_empty()).unwrap_or("None");
    let title = reply.game.as_ref().map_or("None", |game| &game.title);
    let context = [format!("Game ID: {id}"), format!("Title: {title}")];
    let sections = [
        Some(status),
        list("📋 Game Context:", context.iter().chain(&reply.key_state)),
        Some(format!("📝 What Happened:\n{}", reply.outcome)),
        next_step(reply),
        waiting(reply),
        Some(workflow(reply)),
        list("📌 Additional Notes:", &reply.notes),
        history(reply),
        reply.game.as_ref().map(|game| state(game, reply.history.is_some())),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn list(heading: &str, entries: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let entries: String =
        entries.into_iter().flat_map(|entry| ["\n- ".to_owned(), entry.as_ref().to_owned()]).collect();
    (!entries.is_empty()).then(|| format!("{heading}{entries}"))
}

fn next_step(reply: &GameReply) -> Option<String> {
    let next = reply.next.as_ref()?;
    let heading = format!("🎯 Next Step:\nCall the '{}' tool with these parameters:", next.tool.name());
    let mut text = list(&heading, next.parameters.iter().map(|(name, value)| format!("{name}: {value}")))?;
    if !next.examples.is_empty() {
        text += &format!("\nReplace the example in {} with your own.", next.examples.join(" and "));
    }
    Some(format!("{text}\n\nReason: {}", next.reason))
}

fn waiting(reply: &GameReply) -> Option<String> {
    let calls = reply.waiting_for.iter();
    list(
        "⏸️ Status:\nWaiting for user input. The player's move is one of these calls:",
        calls.map(|call| format!("{} {}", call.tool.name(), Value::from(call.parameters.clone()))),
    )
}

fn workflow(reply: &GameReply) -> String {
    let mut steps = Vec::new();
    for (step, tool) in (1..=5).zip(GameTool::ALL) {
        steps.push(if step == reply.step { format!("[{}]", tool.name()) } else { tool.name().to_owned() });
        if step == reply.step {
            match &reply.game {
                Some(game) if game.ending.is_some() => steps.push("GAME OVER".to_owned()),
                _ if !reply.waiting_for.is_empty() => steps.push("WAITING FOR USER".to_owned()),
                _ => {}
            }
        }
    }
    format!("💡 Workflow: Step {}/5: {}", reply.step, steps.join(" → "))
}

fn history(reply: &GameReply) -> Option<String> {
    let choices = reply.history.iter().flatten().map(|choice| {
        let [situation, option] =
            [&choice.situation, &choice.selected_option].map(|text| quote(text, usize::MAX));
        format!("Turn {}: {situation} → [{}] {option}", choice.turn, choice.selected_index)
    });
    list("📜 Last Choices:", choices)
}

fn state(game: &GameView, whole: bool) -> String {
    const HEADING: &str = "📊 Full State Reference:";
    if whole || game.state.is_empty() {
        return format!("{HEADING}\n{}", Value::from(game.state.clone()));
    }
    let fields = game.state.iter().take(FIELDS_NAMED).map(|(key, value)| match value {
        Value::Array(members) => format!("{} ({})", line(key, 40), members.len()),
        _ => line(key, 40),
    });
    let more = if game.state.len() > FIELDS_NAMED { " and more" } else { "" };
    format!("{HEADING}\nFields: {}{more}. getGame shows their values.", fields.collect::<Vec<_>>().join(", "))
}
