//! No line makes a client's reader panic, and one that is saved and restored after each line gives the same records.
#![no_main]

use scry_fuzz::describe;
use scry_transcripts::{
    Format,
    clients::{claude_code, codex, copilot, gemini, qwen},
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    check::<claude_code::Lines>(text);
    check::<codex::Rollout>(text);
    check::<copilot::Events>(text);
    check::<gemini::Chat>(text);
    check::<qwen::Chat>(text);
});

fn check<F: Format>(text: &str) {
    let (mut running, mut saved) = (F::default(), serde_json::to_value(F::default()).unwrap());
    for line in text.lines() {
        let mut restored: F = serde_json::from_value(saved).unwrap();
        assert_eq!(describe(&running.records(line)), describe(&restored.records(line)));
        saved = serde_json::to_value(restored).unwrap();
    }
}
