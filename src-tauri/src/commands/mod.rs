//! What the window can ask for, a file per screen.
//!
//! After changing a command or its types, run `SCRY_WRITE_BINDINGS=1 cargo test --lib bindings`.

mod agents;
pub mod ask;
mod built_in;
mod checks;
pub mod game;
mod keeping;
pub mod library;
mod model;
mod overview;
mod playbook;
mod redaction;
mod replay;
mod servers;
mod settings;
mod setup;
mod sharing;
mod shell;
mod sign_in;
mod traffic;
pub mod workbench;

use tauri_specta::{Builder, collect_commands, collect_events};

use crate::indexer::StoreChanged;

pub fn bindings() -> Builder<tauri::Wry> {
    Builder::new()
        .constant("FAILURES", scry_wire::Status::FAILURES)
        .constant("PROGRESS_UPDATES", scry_traces::PROGRESS_UPDATES)
        .commands(collect_commands![
            shell::app_info,
            shell::take_openings,
            shell::stop_query,
            shell::choose_folder,
            shell::choose_files,
            shell::list_projects,
            shell::list_servers,
            shell::recording_state,
            traffic::list_calls,
            traffic::count_calls,
            traffic::list_progress,
            traffic::get_call,
            traffic::get_frame,
            traffic::get_connection,
            traffic::parse_filter,
            traffic::complete_filter,
            game::list_games,
            game::watch_game,
            game::delete_game,
            game::begin_game,
            game::resume_game,
            game::restart_game,
            game::choose_option,
            game::narrate_turn,
            game::interrupt_narrator,
            game::list_stories,
            game::load_story,
            game::remove_story,
            game::game_client_entry,
            overview::timeline,
            overview::overview,
            overview::next_change,
            overview::list_notices,
            overview::dismiss_notice,
            checks::server_checks,
            checks::call_checks,
            checks::probe_command,
            checks::run_probe,
            checks::report_markdown,
            checks::mute_rule,
            checks::list_drifts,
            checks::drift_changes,
            checks::accept_drift,
            checks::server_cost,
            setup::open_config,
            setup::list_configs,
            setup::plan_config,
            setup::apply_config,
            sign_in::try_sign_in,
            sign_in::plan_unwrapping_server,
            setup::plan_unwrapping_all,
            setup::list_config_changes,
            setup::dismiss_config_changes,
            agents::list_turns,
            agents::get_turn,
            agents::import_state,
            agents::import_progress,
            agents::start_import,
            agents::stop_import,
            servers::server_listing,
            servers::add_server,
            servers::remove_server,
            servers::list_runs,
            servers::latest_runs,
            servers::diagnose_run,
            servers::list_handshakes,
            workbench::bench_views,
            workbench::bench_log,
            workbench::start_server,
            workbench::stop_server,
            workbench::forget_values,
            workbench::watch_server,
            workbench::list_items,
            workbench::find_item,
            workbench::send_call,
            workbench::repeat_call,
            workbench::cancel_call,
            workbench::answer_question,
            workbench::validate_input,
            workbench::compare_outcomes,
            ask::ask_view,
            ask::ask_model,
            ask::decide_ask,
            ask::cancel_ask,
            ask::clear_ask,
            model::model_state,
            model::save_model,
            model::remove_model,
            model::set_model_key,
            model::test_model,
            model::list_models,
            playbook::playbook_defaults,
            playbook::tools_playbook,
            playbook::library_context,
            playbook::plan_block,
            playbook::write_block,
            keeping::get_keeping,
            keeping::count_older,
            keeping::set_retention,
            keeping::pin_call,
            keeping::delete_traces,
            library::library_outline,
            library::search_library,
            library::get_item,
            library::save_item,
            library::unsaved_edits,
            library::set_unsaved_edits,
            library::item_versions,
            library::diff_version,
            library::restore_version,
            library::act_on_item,
            library::empty_trash,
            library::open_bookmark,
            library::preview_prompt,
            library::save_filter,
            library::delete_filter,
            library::reorder_filters,
            library::import_library,
            library::export_library,
            replay::plan_replay,
            replay::replay_call,
            replay::diff_calls,
            sharing::export_calls,
            sharing::import_capture,
            sharing::collector_state,
            sharing::set_collector,
            sharing::send_to_collector,
            built_in::built_in_servers,
            built_in::addition_targets,
            built_in::plan_addition,
            built_in::apply_addition,
            settings::get_settings,
            settings::set_theme,
            settings::set_redaction,
            settings::preview_redaction,
            redaction::masking_progress,
            redaction::count_hidden,
            redaction::erase_hidden,
        ])
        .events(collect_events![
            crate::config_watch::ConfigsChanged,
            crate::opening::OpeningWaits,
            StoreChanged,
            crate::indexer::RulesChanged,
            crate::sender::CollectorChanged,
            ask::AskChanged,
            library::LibraryChanged,
            workbench::BenchChanged,
            game::GamesChanged,
            game::NarratorWorking
        ])
        // Ids, counts and sizes stay far below 2^53, and payloads travel as text.
        .dangerously_cast_bigints_to_number()
        // One TypeScript type per Rust type, rather than one for each direction.
        .disable_serde_phases()
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    #[test]
    fn bindings_are_current() {
        let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/src/bindings.ts");
        let dir = tempfile::tempdir().unwrap();
        let fresh = dir.path().join("bindings.ts");
        super::bindings().export(specta_typescript::Typescript::default(), &fresh).unwrap();
        if std::env::var_os("SCRY_WRITE_BINDINGS").is_some() {
            fs::copy(&fresh, &committed).unwrap();
        }
        assert!(
            fs::read(fresh).unwrap() == fs::read(committed).unwrap(),
            "ui/src/bindings.ts is stale; run `SCRY_WRITE_BINDINGS=1 cargo test --lib bindings`"
        );
    }
}
