//! Each thing that the window can ask for, and the function of the API that does it.

use std::{collections::BTreeMap, path::PathBuf};

use chrono::{DateTime, Utc};
use scry_api::{
    Diff, Error, Result, Scope,
    advice::Advice,
    ask::{AskView, PickedServer},
    block::{self, BlockPreview},
    built_in::{self, Addition, AdditionTarget},
    calls::{self, CallReport, Counts, ListedCall, Page, ProgressUpdate},
    charts::{self, Overview, Timeline},
    checks::{self, Probe, Report},
    compare::{self, BeforeAfter, Moment},
    config_changes::ConfigChange,
    configs::{self, ConfigListing, OpenedConfig},
    contexts::{self, ContextLimits, ContextSubject, LibraryContext},
    definitions::{self, DefinitionChange, Drift},
    export::{self, Collector, CollectorChange, CollectorState, Export},
    filter::{self, Completions, FilterEdit, Term, select},
    game::{self, GameSoFar, Narrator, SavedGame},
    imports::{self, ImportProgress, ImportState, Imported},
    launch::{AddResult, NewServer, ServerKey, ServerListing, Values},
    lessons::{self, LessonDecision, LessonSource},
    library::{
        self, ContentType, EditBase, FilterDraft, FilterSave, ItemAction, ItemDraft, ItemList, ItemQuery,
        ItemSave, ItemVersion, LibraryExport, LibraryImport, LibraryItem, LibraryOutline, PromptArgument,
        UnsavedEdit,
        template::{self, PromptPreview},
    },
    masking::{self, Hidden},
    model::{self, ModelSettings, ModelState},
    notices::{self, Notice, NoticeId},
    playbook::{self, ToolsOptions, ToolsPlaybook},
    projects::{self, Project, RecordingState},
    received::{self, ChangedTool},
    replay::{
        self, CallDiff, Comparison, ReplayOrder, ReplayPlan, ReplayResult, TestOrder, TestOutcome, TestSetup,
    },
    reports::{self, Cost, FailureCauses, TokenRanking},
    retention::{self, Deleted, Deleter, Deletion, Retention, RetentionStatus},
    rules::{self, AddedRules, Restarted, Rule, RuleDraft, RuleList, RulePreview, RulesExport, RulesImport},
    runs::{self, ConnectionDetail, Diagnosis, Handshake, LiveServer, Run},
    session::{CallResult, SessionOptions},
    settings::{self, Preferences, RedactionRules, Theme},
    sign_in,
    story::{self, StorySummary},
    turns::{self, TurnDetail, TurnList, TurnPage},
    workbench::{
        self, BenchKey, BenchView, HandCall, InputFault, ItemKind, ItemPage, LogLine, Paging, StartResult,
    },
    wrap::{self, Applied, Choice, FilePlan, Preview, Request, WrapAction},
};

use super::{
    dialogs::{self, SavedExport},
    payloads::*,
};
use crate::{
    events::{self, NarratorWorking, StoreChanged, TestProgressed, emit},
    launcher::Shell,
    opening::Opening,
    state::{App, Ticket},
};

commands! {
    [app, handle, context]

    queries {
        list_calls(query: String, scope: Scope, page: Page) -> Vec<ListedCall> =
            calls::rows(context, &select(&query, scope)?, page);
        locate_call(query: String, scope: Scope, page: Page, id: i64) -> Option<u32> =
            calls::position(context, &select(&query, scope)?, page, id);
        count_calls(query: String, scope: Scope) -> Counts = calls::count(context, &select(&query, scope)?);
        timeline(query: String, scope: Scope) -> Timeline =
            charts::timeline(context, &select(&query, scope)?);
        overview(query: String, scope: Scope) -> Overview =
            charts::overview(context, &select(&query, scope)?);
        token_ranking(query: String, scope: Scope) -> TokenRanking =
            reports::tokens(context, &select(&query, scope)?);
        failure_causes(query: String, scope: Scope) -> FailureCauses =
            reports::causes(context, &select(&query, scope)?, reports::LISTED_CAUSES);
        /// Changed definitions and new server versions, newest first.
        moments(server: Option<String>, scope: Scope) -> Vec<Moment> =
            compare::moments(context, server.as_deref(), &select("", scope)?);
        /// `at` is a moment's id, or a time as `since:` takes it.
        compare(query: String, scope: Scope, at: String) -> BeforeAfter =
            compare::around(context, &select(&query, scope)?, &at);
        changed_results(query: String, scope: Scope) -> Vec<ChangedTool> =
            received::by_tool(context, &select(&query, scope)?);
        /// Works without the store too, because then it has the most to say.
        list_notices(scope: Scope) -> Vec<Notice> = Ok(app.notices(context, &select("", scope)?));
        server_checks(server: String, scope: Scope) -> ServerChecks =
            ServerChecks::of(context, &server, scope);
        server_cost(server: String, scope: Scope) -> Cost =
            reports::cost(context, &server, &select("", scope)?);
        find_turns(query: String, scope: Scope, page: TurnPage) -> TurnList =
            turns::list(context, &select(&query, scope)?, page);
        advice(query: String, scope: Scope) -> Vec<Advice> = scry_api::advice::list(context, &select(&query, scope)?);
        /// Each rule with its effect.
        rule_effects() -> RuleList = Ok(rules::with_effects(context));
        /// Writes nothing, and refuses what `add_rules` would.
        preview_rule(draft: RuleDraft) -> RulePreview = rules::preview(context, draft);
        tools_playbook(options: ToolsOptions) -> ToolsPlaybook = playbook::tools(context, &options);
    }

    blocking {
        /// `None` if the user cancels.
        choose_folder(title: String) -> Option<String> = Ok(dialogs::folder(handle, title));
        choose_files(title: String) -> Vec<String> = Ok(dialogs::files(handle, title));
        /// The folders that were opened, wrapped or recorded.
        list_projects() -> Vec<Project> = Ok(projects::list(context, app.launch_project.clone()));
        /// In order of first sight, so that a server keeps its colour.
        list_servers() -> Vec<String> = runs::servers(context);
        recording_state() -> RecordingState = projects::recording(context);
        list_progress(call: i64) -> Vec<ProgressUpdate> = calls::progress(context, call);
        get_call(id: i64) -> CallReport = calls::report(context, id);
        get_frame(id: i64) -> String = calls::frame_text(context, id);
        get_connection(id: i64) -> ConnectionDetail = runs::detail(context, id);
        /// The cursor and the span are in UTF-16 units.
        complete_filter(text: String, cursor: usize) -> Completions =
            filter::complete(context, &text, cursor);
        edit_filter(text: String, edit: FilterEdit) -> String = filter::edit(context, &text, edit);
        list_games() -> Vec<SavedGame> = app.player(handle).games();
        watch_game(id: String) -> GameSoFar = app.player(handle).watch(&id);
        delete_game(id: String) -> () = app.player(handle).delete(&id);
        list_stories() -> Vec<StorySummary> = story::list(context);
        load_story(path: PathBuf) -> LoadedStory = story::load(context, &path).map(LoadedStory::from);
        remove_story(title: String) -> () = story::remove(context, &title);
        game_client_entry() -> String = game::client_entry(context);
        /// When time alone will next change what the screens show.
        next_change(scope: Scope) -> Option<DateTime<Utc>> =
            charts::next_change(context, &select("", scope)?);
        /// Where the app was left, as JSON.
        load_view_state() -> String = Ok(scry_api::view_state::load(context.data()));
        save_view_state(json: String) -> () = scry_api::view_state::save(context.data(), &json);
        dismiss_notice(id: NoticeId) -> () = notices::dismiss(context, id);
        call_checks(call: i64) -> Report = checks::of_call(context, call);

        /// Probes a server, but only if its command is still the one that the user was `shown`.
        run_probe(key: ServerKey, shown: String) -> Report = {
            let (_, launch) = app.servers.as_shown(context.data(), key, &shown)?;
            checks::probe(&launch, &Shell(handle.clone()), &Probe::default())
        };
        mute_rule(server: String, rule: String, muted: bool) -> () =
            checks::set_muted(context.data(), &server, &rule, muted);
        list_drifts(server: String, project: Option<String>) -> Vec<Drift> =
            definitions::drifts(context, Some(&server), project.as_deref());
        drift_changes(id: i64) -> Vec<DefinitionChange> = definitions::changes(context, id);
        accept_drift(id: i64) -> () = definitions::accept(context, id);
        /// Resolves a folder or file that the user picked or dropped, and remembers it if it is a project.
        open_config(path: PathBuf) -> OpenedConfig = Ok(configs::open(context, &path));
        list_configs(project: Option<PathBuf>, added: Vec<PathBuf>) -> ConfigListing = {
            events::of_shown_configs(handle, project.as_deref());
            configs::list(context, project.as_deref(), &added)
        };
        /// Writes nothing.
        plan_config(request: Request) -> FilePlan = wrap::plan(context, request);
        /// Writes the change that `fingerprint` stands for, or nothing.
        apply_config(request: Request, fingerprint: String) -> Applied =
            wrap::apply(context, &request, &fingerprint);
        /// Connects through the bridge as the wrapped entry would, which keeps the sign-in. It writes no config.
        try_sign_in(file: PathBuf, name: String, project: Option<PathBuf>) -> () =
            sign_in::try_entry(context.data(), &Shell(handle.clone()), &file, &name, project);
        /// What would take the bridge out of the entries of that name which `project` uses. Writes nothing.
        plan_unwrapping_server(name: String, project: Option<PathBuf>) -> Vec<FilePlan> =
            wrap::plan_unwrapping_remote(context, &name, project);
        /// What `scry unwrap --all` would do in `project`. Writes nothing.
        plan_unwrapping_all(project: Option<PathBuf>) -> Vec<FilePlan> = {
            let all = Choice { folder: project, all: true, ..Choice::default() };
            wrap::plan_choice(context, WrapAction::Unwrap, &all)
        };
        dismiss_config_changes(changes: Vec<ConfigChange>) -> () =
            app.config_changes.review(&changes).map(|it| events::of_configs(handle, it));
        get_turn(id: i64) -> TurnDetail = turns::get(context, id);
        import_state() -> ImportState = imports::state(context, None);
        /// Without `client`, for all that have history. Returns at once. The indexer notices the
        /// new setting and imports in the background.
        start_import(client: Option<String>, dir: Option<String>) -> () =
            imports::follow(context, client.as_deref(), dir.map(PathBuf::from));
        /// With `forget`, also erases all that was imported.
        stop_import(client: Option<String>, forget: bool) -> () =
            imports::stop(context, client.as_deref(), forget).map(|()| emit(handle, StoreChanged));
        /// Reads the configs, and starts nothing.
        server_listing(project: Option<PathBuf>) -> ServerListing = {
            events::of_shown_configs(handle, project.as_deref());
            app.servers.list(context.data(), project.as_deref())
        };
        add_server(server: NewServer, replace: bool) -> AddResult =
            app.servers.add_typed(context.data(), &server, replace);
        list_runs(server: String, project: Option<String>, limit: u32) -> Vec<Run> =
            runs::list(context, Some(&server), project.as_deref(), limit);
        latest_runs(project: Option<String>) -> Vec<Run> = runs::latest(context, project.as_deref());
        /// Memory and idle time change with no event, so it is polled.
        live_servers(scope: Scope) -> Vec<LiveServer> = runs::live(context, scope.project.as_deref());
        diagnose_run(id: i64) -> Option<Diagnosis> = runs::diagnose(context, id);
        list_handshakes() -> Vec<Handshake> = runs::handshakes(context);
        /// Forgets what was typed for a server's variables, so that the next start asks again.
        forget_values(key: ServerKey) -> () = app.servers.forget_values(context.data(), key);
        validate_input(schema: String, text: String) -> Vec<InputFault> =
            Ok(workbench::validate(&schema, &text));
        compare_outcomes(before: CallResult, after: CallResult) -> Comparison =
            Ok(Comparison::of_outcomes(&before, &after, &[]));
        model_state() -> ModelState = model::state(context);
        save_model(shown: Option<ModelSettings>, settings: ModelSettings) -> () =
            model::save(context, shown.as_ref(), &settings);
        remove_model() -> () = model::remove(context);
        /// For the origin of these settings' endpoint. `None` removes it.
        set_model_key(settings: ModelSettings, key: Option<String>) -> () =
            model::set_key(context, &settings, key.as_deref());
        library_context(subject: ContextSubject, limits: ContextLimits) -> LibraryContext =
            contexts::measure(context, subject, limits);
        decide_lesson(id: String, decision: LessonDecision, source: LessonSource) -> () =
            lessons::decide(context, &id, decision, &[source]);
        /// Writes nothing.
        plan_block(request: BlockRequest) -> BlockPreview =
            block::plan(&request.file()?, request.playbook, &request.markdown);
        /// Writes the change that `fingerprint` stands for, or nothing.
        write_block(request: BlockRequest, fingerprint: String) -> () =
            block::write(context, &request.file()?, request.playbook, &request.markdown, Some(&fingerprint))
                .map(drop);
        get_keeping() -> RetentionStatus = retention::status(context);
        /// How many calls an age limit would delete now.
        count_older(days: u16) -> u64 = retention::count_older(context, days);
        /// Saves those of the limits that differ from `shown`, and applies all at once.
        set_retention(shown: Retention, limits: Retention) -> Deleted =
            retention::set_limits(context, shown, limits);
        pin_call(id: i64, pinned: bool) -> () = retention::set_pinned(context, &[id], pinned);
        delete_traces(deletion: Deletion) -> Deleted =
            Deleter::open(context, |error| error.log())?.delete(&deletion);
        library_outline() -> LibraryOutline = library::outline(context);
        search_library(query: ItemQuery) -> ItemList = library::search(context, &query);
        get_item(id: String) -> LibraryItem = library::item(context, &id);
        /// Without a base, creates the item.
        save_item(kind: ContentType, base: Option<EditBase>, draft: ItemDraft) -> ItemSave =
            library::save(context, kind, base, draft);
        unsaved_edits() -> Vec<(String, UnsavedEdit)> = library::unsaved_edits(context);
        /// By key. `None` forgets an edit.
        set_unsaved_edits(edits: BTreeMap<String, Option<UnsavedEdit>>) -> () =
            library::set_unsaved_edits(context, &edits);
        item_versions(id: String) -> Vec<ItemVersion> = library::versions(context, &id);
        /// From the current version to this one.
        diff_version(id: String, number: u32) -> Diff = library::diff_version(context, &id, number);
        restore_version(id: String, number: u32) -> LibraryItem =
            library::restore_version(context, &id, number);
        act_on_item(id: String, action: ItemAction) -> () = library::act(context, &id, action);
        /// Gives the ids of what was deleted.
        empty_trash(expected: u32) -> Vec<String> = library::empty_trash(context, expected);
        /// Opens a stored web address in the user's browser. Other schemes could start programs.
        open_bookmark(id: String) -> () =
            crate::launcher::browse(&library::use_bookmark(context, &id)?).map_err(Error::refused);
        preview_prompt(
            source: String, declared: Vec<PromptArgument>, values: template::Values
        ) -> PromptPreview = Ok(template::preview(&source, &declared, &values));
        /// Without a base, creates the filter.
        save_filter(base: Option<EditBase>, draft: FilterDraft) -> FilterSave =
            library::save_filter(context, base, draft);
        delete_filter(id: String) -> () = library::delete_filter(context, &id);
        reorder_filters(ids: Vec<String>) -> () = library::reorder_filters(context, &ids);
        import_library(path: PathBuf) -> LibraryImport = library::import(context, &path);
        export_library(dir: PathBuf) -> LibraryExport = library::export(context, &dir);
        /// Reads the configs, and starts nothing.
        plan_replay(id: i64, here: Option<PathBuf>) -> ReplayPlan =
            replay::plan(context, &app.servers, id, here.as_deref());
        /// Reads the capture, and starts nothing.
        plan_test(path: PathBuf, server: Option<String>) -> TestSetup =
            replay::setup(context.data(), &path, server);
        /// Writes that run's results into its capture.
        accept_test(run: u32) -> u32 = app.tests.accept(run);
        diff_calls(before: i64, after: i64) -> CallDiff = replay::diff(context, before, after);
        /// Asks where to save, so that the page never names a file to write. `None` if the user cancels.
        export_calls(query: String, scope: Scope, options: Export) -> Option<SavedExport> =
            dialogs::export(handle, context, &select(&query, scope)?, options);
        bug_report(call: i64) -> String = export::bug_report(context, call);
        import_capture(path: PathBuf) -> Imported = imports::capture(context, &path, false, "");
        collector_state() -> CollectorState = export::collector_state(context);
        /// `None` turns sending off.
        set_collector(shown: Option<Collector>, change: Option<CollectorChange>) -> () =
            export::edit_collector(context, shown.as_ref(), change);
        /// A collector's refusal is no error here: it shows in the state.
        send_to_collector() -> () = export::send_everything(context);
        addition_targets(project: Option<PathBuf>) -> Vec<AdditionTarget> =
            built_in::targets(context, project.as_deref());
        /// Writes nothing.
        plan_addition(addition: Addition) -> Preview = built_in::plan(context, &addition);
        /// Writes the change that `fingerprint` stands for, or nothing.
        apply_addition(addition: Addition, fingerprint: String) -> Applied =
            built_in::apply(context, &addition, &fingerprint);
        /// Reads only the file of rules, so it has no effects and no remarks.
        list_rules() -> RuleList = Ok(rules::list(context.data()));
        /// Adds all or none, exactly as given. To undo it, remove those that are new.
        add_rules(drafts: Vec<RuleDraft>) -> AddedRules = rules::add(context.data(), drafts);
        /// Gives what `restore_rules` needs to undo it.
        remove_rules(ids: Vec<u32>) -> Vec<Rule> = rules::remove(context.data(), Some(&ids)).map(|it| it.rules);
        restore_rules(removed: Vec<Rule>) -> () = rules::restore(context.data(), removed);
        /// Asks where to save. `None` if the user cancels.
        export_rules() -> Option<RulesExport> = dialogs::export_rules(handle, context);
        /// Writes nothing. To import, give the previews' drafts to `add_rules`.
        preview_rules_import(path: PathBuf) -> RulesImport = rules::preview_import(context, &path);
        /// Those that the server has listed or answered for.
        tool_names(server: String) -> Vec<String> = rules::tool_names(context, &server);
        /// Under its live clients. Returns once each new process has answered or has failed.
        restart_live_server(server: String) -> Restarted = rules::restart(context.data(), &server);
        get_settings() -> Preferences = settings::get(context);
        set_theme(theme: Theme) -> Preferences = settings::set_theme(context, theme);
        /// Adds and removes the rules in which `rules` differs from `shown`. An invalid pattern is refused.
        set_redaction(shown: RedactionRules, rules: RedactionRules) -> Preferences =
            settings::set_redaction(context, &shown, rules);
        /// From 0 to 1, while every other read waits for the rules to be applied.
        masking_progress() -> Option<f64> = masking::progress(context);
        count_hidden() -> Hidden = masking::hidden(context);
        erase_hidden(shown: Hidden) -> () = masking::erase(context, shown);
    }

    asynchronous {
        begin_game(project: Option<PathBuf>, narrator: Narrator) -> GameSoFar =
            app.player(handle).begin(project, narrator).await;
        resume_game(project: Option<PathBuf>, id: String) -> GameSoFar =
            app.player(handle).resume(project, &id).await;
        restart_game(project: Option<PathBuf>, id: String) -> GameSoFar =
            app.player(handle).restart(project, &id).await;
        choose_option(
            project: Option<PathBuf>, id: String, turn: u32, index: u32, option: String
        ) -> GameSoFar = app.player(handle).choose(project, &id, turn, index, &option).await;
        narrate_turn(project: Option<PathBuf>, id: String) -> GameSoFar = {
            let on_progress = |news| emit(handle, NarratorWorking { id: id.clone(), news });
            app.player(handle).narrate(project, &id, on_progress).await
        };
        interrupt_narrator(id: String) -> () = { app.player(handle).interrupt(&id); Ok(()) };
        remove_server(key: ServerKey) -> () = { app.workbench.remove(key).await; Ok(()) };
        /// Starts or restarts a server, but only if its command is still the one that the user was `shown`.
        start_server(
            key: ServerKey, shown: String, options: SessionOptions, values: Option<Values>
        ) -> StartResult = app.workbench.start(&Shell(handle.clone()), (key, shown), options, values).await;
        /// The same, and finds the last call's subject among what the server lists now.
        restart_server(key: ServerKey, shown: String, options: SessionOptions) -> StartResult =
            app.workbench.restart(&Shell(handle.clone()), (key, shown), options).await;
        stop_server(key: BenchKey) -> () = { app.workbench.bench(key).stop().await; Ok(()) };
        watch_server(key: ServerKey, on: bool) -> () = app.workbench.watch(key, on).await;
        list_items(key: ServerKey, kind: ItemKind, at: Option<Paging>) -> ItemPage =
            app.workbench.page(key, kind, at.unwrap_or_default()).await;
        /// For a call that the user has just asked for.
        send_call(key: ServerKey, call: HandCall) -> CallResult = app.workbench.send(key, call).await;
        /// For a call after a restart. `None` if its tool is not marked read-only, and then nothing was sent.
        repeat_call(key: ServerKey, call: HandCall) -> Option<CallResult> =
            app.workbench.repeat(key, call).await;
        /// Returns when the turn has ended. It fails only if the turn could not begin.
        /// Without a prompt, the turn that failed goes on.
        ask_model(prompt: Option<String>, picked: Vec<PickedServer>, project: Option<PathBuf>) -> () =
            app.ask.send(&app.data, (&Shell(handle.clone()), &app.servers), picked, project, prompt).await;
        clear_ask() -> () = { app.ask.clear().await; Ok(()) };
        /// Whether the model called the tool that it was offered.
        test_model() -> bool = model::test(&app.data).await;
        /// The settings need not be saved, nor have a name yet. A typed `key` is used, and not saved.
        list_models(settings: ModelSettings, key: Option<String>) -> Vec<String> =
            model::list(&app.data, settings, key).await;
        /// Sends a call again, to a process that is started for it alone.
        replay_call(order: ReplayOrder) -> ReplayResult =
            replay::send(&app.workbench, &Shell(handle.clone()), order).await;
        /// Returns when the run has ended, or has been cancelled.
        run_test(order: TestOrder) -> TestOutcome = {
            let on_progress = |progress| emit(handle, TestProgressed(progress));
            app.tests.run(&app.workbench, &Shell(handle.clone()), order, on_progress).await
        };
        /// `sample` as it would be stored under `rules`.
        preview_redaction(rules: RedactionRules, sample: String) -> String =
            settings::preview_redaction(&rules, &sample);
    }

    immediate {
        app_info() -> AppInfo = AppInfo::of(&app.data);
        /// What this and later starts of the app have asked to see, each once.
        take_openings() -> Vec<Opening> = app.openings.take();
        set_zoom(percent: u16) -> () = crate::window::zoom(handle, percent);
        /// Puts a failure of the page into `scry.log`.
        log_failure(message: String) -> () = tracing::error!("the page failed: {message}");
        stop_query(ticket: Ticket) -> () = app.cancel(ticket);
        /// Spans are in UTF-16 units.
        parse_filter(text: String) -> Result<Vec<Term>, Error> = filter::terms(&text);
        report_markdown(report: Report) -> String = report.markdown();
        /// The servers that are new or have lost their relay.
        list_config_changes(project: Option<PathBuf>) -> Vec<ConfigChange> =
            app.config_changes.list(project.as_deref());
        /// `None` unless an import is under way. It moves on with each `storeChanged`.
        import_progress() -> Option<ImportProgress> = app.import_progress();
        bench_views() -> Vec<BenchView> = app.workbench.views();
        bench_log(key: ServerKey) -> Vec<LogLine> = app.workbench.bench(key.by_hand()).log();
        cancel_call(key: ServerKey) -> () = app.workbench.bench(key.by_hand()).cancel();
        /// `answer` is the result as JSON text, or `None` to decline.
        answer_question(key: BenchKey, id: u32, answer: Option<String>) -> Result<()> =
            app.workbench.answer(key, id, answer.as_deref());
        ask_view() -> AskView = app.ask.view();
        decide_ask(question: u32, allow: bool) -> () = app.ask.decide(question, allow);
        cancel_test() -> () = app.tests.cancel();
        cancel_ask() -> () = app.ask.cancel();
        playbook_defaults() -> PlaybookDefaults = PlaybookDefaults::default();
        built_in_servers() -> Vec<BuiltInServer> = BuiltInServer::all();
    }
}
