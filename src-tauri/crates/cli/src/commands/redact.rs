use std::process::ExitCode;

use scry_api::{
    Selection,
    masking::{self, Hidden},
};
use scry_home::DataDir;

use crate::{reading, terminal, units};

/// Count the stored text that a later redaction rule hides, and erase it from the file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry redact\n  scry redact --erase --yes")]
pub struct Args {
    /// Erase it for good, so that it does not come back when its rule is removed
    #[arg(long)]
    erase: bool,
    /// Needed with --erase
    #[arg(long, requires = "erase")]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = reading::context(data, &Selection::all())?;
        let hidden = masking::hidden(&context)?;
        let is_empty = hidden == Hidden::default();
        let (calls, others) = (hidden.calls.into(), hidden.other_records.into());
        let places = format!("{} and {}", units::count(calls, "call"), units::count(others, "other record"));
        if self.erase && !is_empty {
            anyhow::ensure!(self.yes, "this erases hidden text in {places} for good. Add --yes to do so");
            masking::erase(&context, hidden)?;
        }
        if self.json {
            terminal::json(&serde_json::json!({"calls": calls, "otherRecords": others, "erased": self.yes}))?;
        } else if is_empty {
            terminal::say("The database holds nothing that the rules hide.")?;
        } else if self.erase {
            terminal::say(format_args!("Erased the hidden text in {places}."))?;
        } else {
            terminal::say(format_args!(
                "The rules hide text in {places} that is still in the database. `scry redact --erase` erases it."
            ))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
