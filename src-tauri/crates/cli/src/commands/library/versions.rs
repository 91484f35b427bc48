use scry_api::{
    Context,
    library::{self, ItemVersion},
};

use crate::{
    table::{Column::*, Table},
    terminal, units,
};

/// List an item's versions, or print one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  scry library versions Deploys\n  scry library versions Deploys 2")]
pub struct Versions {
    /// Its id, title, name or URL
    item: String,
    /// The version to print
    number: Option<u32>,
}

/// Make an earlier version the current one. The current one is kept as a version
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry library restore Deploys 2")]
pub struct Restore {
    /// Its id, title, name or URL
    item: String,
    /// From `scry library versions`
    number: u32,
}

impl Versions {
    pub fn run(self, context: &Context, json: bool) -> anyhow::Result<()> {
        let id = library::item_named(context, &self.item)?.head.id;
        if let Some(number) = self.number {
            let fields = library::version(context, &id, number)?;
            return Ok(if json {
                terminal::json(&fields)
            } else {
                terminal::say(fields.as_text().trim_end())
            }?);
        }
        let versions = library::versions(context, &id)?;
        if json {
            return Ok(terminal::json(&versions)?);
        }
        let row = |ItemVersion { number, updated_at, label, bytes }| {
            [number.to_string(), units::time(updated_at), units::size(i64::from(bytes)), label]
        };
        let mut table = Table::new([Right("VERSION"), Left("SAVED"), Right("SIZE"), Left("TITLE")]);
        Ok(table.print(versions.into_iter().map(row))?)
    }
}

impl Restore {
    pub fn run(self, context: &Context, json: bool) -> anyhow::Result<()> {
        let item = library::restore_version(
            context,
            &library::item_named(context, &self.item)?.head.id,
            self.number,
        )?;
        let summary = format!("Restored version {} of \"{}\".", self.number, item.fields.label());
        Ok(if json { terminal::json(&item) } else { terminal::say(summary) }?)
    }
}
