mod report;

use std::process::ExitCode;

use scry_api::replay::{Batch, Calls, Step};
use scry_home::DataDir;

use self::report::Report;
use super::call::given_or_stdin;
use crate::{
    reading,
    session::{self, SessionArgs},
    target::TargetArgs,
    terminal,
};

/// Send recorded calls again and show what changed; exits 0 only if every one is the same
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("calls").required(true),
    after_help = "Without a server or a command, each call goes to its server as today's config starts it.\n\n\
        Example:\n  scry replay 42 --args '{\"q\": \"timeout\"}'\n  \
        scry replay --query 'server:shop since:yesterday status:ok' -- node build/server.js"
)]
pub struct Args {
    /// An id from `scry calls`
    #[arg(group = "calls")]
    call_id: Option<i64>,
    /// Or every tool call, prompt and resource read that this filter finds, oldest first
    #[arg(long, group = "calls", allow_hyphen_values = true)]
    query: Option<String>,
    /// Send these arguments instead, as a JSON object; `-` reads them from stdin
    #[arg(long, value_name = "JSON", conflicts_with = "query")]
    args: Option<String>,
    /// Also call tools that are not marked read-only
    #[arg(long)]
    yes: bool,
    /// Do not compare members with this name, such as a timestamp; may be repeated
    #[arg(long, value_name = "NAME")]
    ignore: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let arguments = self.args.map(given_or_stdin).transpose()?;
        let selection = reading::select(self.query.as_deref().unwrap_or_default())?;
        let context = reading::context(data, &selection)?;
        let batch = Batch {
            calls: self.call_id.map_or(Calls::Query(&selection), |id| Calls::One(id, arguments.as_deref())),
            target: self.target.is_given().then(|| self.target.find(data)).transpose()?,
            options: self.session.options(data)?,
            keeps_handshakes: !self.session.chooses_handshake(),
            consent: self.yes,
            ignored: &self.ignore,
            listener: session::listener(),
        };
        let mut report = Report::new(self.json);
        batch.run(&context, &mut |step| {
            match step {
                Step::Starting { server, command } => {
                    terminal::warn(format_args!("starting `{server}`: {command}"))
                }
                Step::NotStarted(failure) => session::warn_of_start(&failure),
                Step::Replayed(replay) => report.add(*replay)?,
            }
            anyhow::Ok(())
        })?;
        report.finish()
    }
}
