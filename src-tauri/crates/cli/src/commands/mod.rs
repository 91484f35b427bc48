mod advise;
mod analytics;
mod call;
mod calls;
mod changes;
mod check;
mod collector;
mod compare;
mod completions;
mod connections;
mod cost;
mod delete;
mod export;
mod import;
mod index;
mod lessons;
mod library;
mod login;
mod mock;
mod open;
mod pin;
mod playbook;
mod proxy;
mod prune;
mod redact;
mod relay;
mod replay;
mod restart;
mod rules;
mod serve;
mod show;
mod story;
mod token;
mod tools;
mod turns;
mod unwrap;
mod wrap;

use std::process::ExitCode;

use scry_api::relay::{WATCHDOG_COMMAND, watch_over_relay};
use scry_home::DataDir;

#[derive(clap::Subcommand)]
pub enum Command {
    Wrap(wrap::Args),
    Unwrap(unwrap::Args),
    Relay(relay::Args),
    Proxy(proxy::Args),
    Login(login::Login),
    Logout(login::Logout),
    Calls(calls::Args),
    Show(show::Args),
    Connections(connections::Args),
    Check(check::Args),
    Changes(changes::Args),
    Advise(advise::Args),
    Lessons(lessons::Args),
    Rules(rules::Args),
    Restart(restart::Args),
    Cost(cost::Args),
    Compare(compare::Args),
    Tools(tools::Args),
    Call(call::Args),
    Replay(replay::Args),
    Mock(mock::Args),
    Open(open::Args),
    Index(index::Args),
    Prune(prune::Args),
    Pin(pin::Args),
    Delete(delete::Args),
    Redact(redact::Args),
    Import(import::Args),
    Export(export::Args),
    Collector(collector::Args),
    Turns(turns::Args),
    Analytics(analytics::Args),
    Story(story::Args),
    Playbook(playbook::Args),
    Serve(serve::Args),
    Token(token::Args),
    Library(library::Args),
    Completions(completions::Args),
}

/// The commands that run all day, once for each server.
#[derive(clap::Subcommand)]
pub enum Resident {
    Relay(Box<relay::Args>),
    /// Started by a relay, to end what its server leaves behind
    #[command(name = WATCHDOG_COMMAND)]
    Watchdog,
}

impl Resident {
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> anyhow::Result<ExitCode> {
        match self {
            Self::Relay(args) => args.run(data),
            Self::Watchdog => watch_over_relay(data.ok()),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Command {
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> anyhow::Result<ExitCode> {
        match self {
            // The server must start even when there is nowhere to record.
            Self::Relay(args) => args.run(data),
            Self::Mock(args) => args.run(),
            Self::Story(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Wrap(args) => args.run(&data?),
            Self::Unwrap(args) => args.run(&data?),
            Self::Proxy(args) => args.run(&data?),
            Self::Login(args) => args.run(&data?),
            Self::Logout(args) => args.run(&data?),
            Self::Calls(args) => args.run(&data?),
            Self::Show(args) => args.run(&data?),
            Self::Connections(args) => args.run(&data?),
            Self::Check(args) => args.run(&data?),
            Self::Changes(args) => args.run(&data?),
            Self::Advise(args) => args.run(&data?),
            Self::Lessons(args) => args.run(&data?),
            Self::Rules(args) => args.run(&data?),
            Self::Restart(args) => args.run(&data?),
            Self::Cost(args) => args.run(&data?),
            Self::Compare(args) => args.run(&data?),
            Self::Tools(args) => args.run(&data?),
            Self::Call(args) => args.run(&data?),
            Self::Replay(args) => args.run(&data?),
            Self::Open(args) => args.run(&data?),
            Self::Index(args) => args.run(&data?),
            Self::Prune(args) => args.run(&data?),
            Self::Pin(args) => args.run(&data?),
            Self::Delete(args) => args.run(&data?),
            Self::Redact(args) => args.run(&data?),
            Self::Import(args) => args.run(&data?),
            Self::Export(args) => args.run(&data?),
            Self::Collector(args) => args.run(&data?),
            Self::Turns(args) => args.run(&data?),
            Self::Analytics(args) => args.run(&data?),
            Self::Playbook(args) => args.run(&data?),
            Self::Serve(args) => args.run(&data?),
            Self::Token(args) => args.run(&data?),
            Self::Library(args) => args.run(&data?),
        }
    }
}
