use std::process::ExitCode;

use scry_home::{DataDir, files, log};
use scry_share::collector::{self, Urgency};
use scry_traces::{Selection, Writer};

use crate::{reading, terminal, units};

/// Index the traffic that is waiting. Relays, the app and every reading command do this too
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry index --json")]
pub struct Args {
    /// Stop reminding of the gaps in the recording so far, and of what retention or a repair took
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
                in_background(data).inspect_err(|error| log::record(format_args!("cannot index: {error}")));
            // Its locks are gone by now, so a slow collector holds up no indexing.
            collector::send_in_background(data)?;
            return indexed;
        }
        reading::refresh_relay();
        let unstored = |_: &_| reading::warn_of_gaps(&scry_traces::unstored_gaps(data));
        let mut traces = Writer::open(data).inspect_err(unstored)?;
        // What could be indexed is still reported on and sent.
        let indexed = traces.index();
        let context = scry_api::Context::new(data);
        if self.dismiss_gaps {
            scry_api::notices::dismiss_losses(&context)?;
        }
        reading::warn_of_losses(&context, &Selection::all())?;
        if let Err(error) = collector::send(data, Urgency::Asked) {
            terminal::warn(format_args!("spans are waiting for the collector: {error}"));
        }
        let indexed = indexed?;
        if self.json {
            terminal::json(&indexed)?;
        } else {
            let (frames, calls) =
                (units::count(indexed.frames, "frame"), units::count(indexed.calls, "new call"));
            terminal::say(format_args!("Indexed {frames}, {calls}."))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// However many relays ask, one of these runs and at most one waits, and that one sees all they wrote.
fn in_background(data: &DataDir) -> anyhow::Result<ExitCode> {
    let waiting = files::open_lock(&data.lock_file("index-waiting"))?;
    if waiting.try_lock().is_ok() {
        let _running = files::lock(&data.lock_file("index-background"))?;
        drop(waiting);
        // The user may have cleared the data meanwhile, and opening the store would bring the directory back.
        if data.journal().is_dir() {
            // Indexing masks what it must, and retention runs even if there is no room for that.
            Writer::open_to_delete(data)?.index()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
