//! What the targets share.

use std::{env, path::Path, sync::LazyLock};

/// A temporary folder, which becomes this process's home. The rest of the environment is dropped,
/// so that no target sees a real config.
pub fn scratch() -> &'static Path {
    static HOME: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
        let home = tempfile::tempdir().unwrap();
        // SAFETY: a target has one thread that reads the environment, and this is it.
        unsafe {
            env::vars_os().for_each(|(name, _)| env::remove_var(name));
            env::set_var("HOME", home.path());
            env::set_var("SCRY_SYSTEM_ROOT", home.path().join("system"));
        }
        home
    });
    HOME.path()
}

/// All that a transcript's records say, with their results taken apart and their prompts cleaned.
#[cfg(feature = "history")]
pub fn describe(records: &[scry_transcripts::Record]) -> String {
    use scry_transcripts::{Block, Record, readable_prompt};
    let block = |block: &Block| match block {
        Block::Text(text) | Block::Thinking(text) => readable_prompt(text).into_owned(),
        Block::ToolUse(it) => format!("{:?}", (&it.id, &it.server, &it.name, &it.input, it.earliest)),
        Block::ToolResult { id, status, output } => format!("{:?}", (id, status, output.read())),
        Block::Compaction => "compaction".to_owned(),
    };
    let record = |record: &Record| match record {
        Record::Entry(it) => {
            let blocks = Vec::from_iter(it.blocks.iter().map(block));
            format!(
                "{:?}",
                (&it.uuid, it.at, &it.session, &it.agent, &it.turn, &it.message_id, it.usage, blocks)
            )
        }
        Record::Agent(id, facts) => format!("{id} {facts:?}"),
        Record::Servers(names) => names.join(" "),
        Record::Start | Record::Unreadable => "no entry".to_owned(),
    };
    records.iter().map(record).collect()
}
