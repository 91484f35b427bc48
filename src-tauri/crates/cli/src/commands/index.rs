use std::process::ExitCode;

use scry_api::{Context, Selection, export, indexing, notices};
use scry_home::DataDir;

use crate::{reading, terminal, units};

/// Take in the recorded traffic that is waiting. Relays, the app and every reading command do this too
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry index --json")]
pub struct Args {
    /// Stop reminding of the traffic missed so far, and of what retention or a repair took
    #[arg(long, visible_alias = "dismiss")]
    dismiss_gaps: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Started by a relay: print nothing, and leave if another such run is already waiting
    #[arg(long, hide = true)]
    background: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        if self.background {
            let indexed =
                indexing::run_for_relay(data).inspect_err(|error| tracing::error!("cannot index: {error}"));
            // Its locks are gone by now, so a slow collector holds up no indexing.
            export::send_for_relay(&Context::new(data))?;
            return Ok(indexed.map(|()| ExitCode::SUCCESS)?);
        }
        reading::refresh_relay();
        let mut context = Context::new(data);
        context.open(|_| {}).inspect_err(|_| reading::warn_of_gaps(&notices::unstored_gaps(data)))?;
        // What could be indexed is still reported on and sent.
        let indexed = indexing::run(&mut context);
        if self.dismiss_gaps {
            notices::dismiss_losses(&context)?;
        }
        reading::warn_of_losses(&context, &Selection::all())?;
        if let Err(error) = export::send_now(&context) {
            terminal::warn(format_args!("spans are waiting for the collector: {error}"));
        }
        let indexed = indexed?;
        if self.json {
            terminal::json(&indexed)?;
        } else {
            let (frames, calls) =
                (units::count(indexed.frames, "message"), units::count(indexed.calls, "new call"));
            terminal::say(format_args!("Indexed {frames}, {calls}."))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
