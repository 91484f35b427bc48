use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::ensure;
use scry_api::{
    Context, ErrorCode,
    export::{self, Destination, Endpoint, Export, ExportFormat, Exported},
};
use scry_home::DataDir;

use super::collector::Sender;
use crate::{filter_words, reading, terminal, units};

/// Write calls to a file, or send them to an OpenTelemetry collector
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  scry export server:github since:2h --output github.jsonl
  scry export id:812 --lead-up --output bug.jsonl
  scry export status:error --format csv > errors.csv
  scry export id:42 --format markdown
  scry export since:today --format otlp --endpoint http://localhost:4318")]
pub struct Args {
    /// Which calls to export, as for `scry calls` [default: all]
    query: Vec<String>,
    /// What to write [default: by the file's extension; otlp for an endpoint; else jsonl]
    #[arg(long, value_enum)]
    format: Option<Named>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Send OTLP over HTTP to this collector
    #[arg(long, value_name = "URL", conflicts_with = "output")]
    endpoint: Option<String>,
    /// Put arguments and results in CSV and OTLP. The other formats always have them
    #[arg(long)]
    payloads: bool,
    /// Put prompts, thinking and answers in a capture. The other formats never have them
    #[arg(long)]
    conversation: bool,
    /// Put the calls that led up to the chosen ones in a capture: all earlier ones on their connections
    #[arg(long)]
    lead_up: bool,
    /// The default, which scripts may still ask for
    #[arg(long, hide = true, conflicts_with = "conversation")]
    no_conversation: bool,
    #[command(flatten)]
    sender: Sender,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Named {
    /// A capture, which `scry import capture` reads back
    Jsonl,
    /// A row for each call, safe to open in a spreadsheet
    Csv,
    /// For a browser's network panel
    Har,
    /// OpenTelemetry spans
    Otlp,
    /// A bug report that fits a GitHub issue, with a command that reproduces the call
    #[value(alias = "md")]
    Markdown,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let export = Export {
            format: self.format(),
            payloads: self.payloads,
            conversation: self.conversation,
            lead_up: self.lead_up,
        };
        if self.conversation && export.format != ExportFormat::Jsonl {
            terminal::warn("only a capture can hold prompts, thinking and answers, so this export has none");
        }
        if self.lead_up && export.format != ExportFormat::Jsonl {
            terminal::warn("--lead-up adds calls only to a capture, so it changes nothing here");
        }
        let endpoint = self.endpoint(data, export.format)?;
        let selection = reading::select(&filter_words::join(&self.query))?;
        let context = reading::context(data, &selection)?;
        let file = self.output.filter(|path| path.as_os_str() != "-");
        let (to, place) = match (&endpoint, &file) {
            (Some(endpoint), _) => (Destination::Endpoint(endpoint), endpoint.url().to_owned()),
            (_, Some(file)) => (Destination::File(file), file.display().to_string()),
            _ if io::stdout().is_terminal() => (Destination::Stream(&mut Inert(Vec::new())), "stdout".into()),
            _ => (Destination::Stream(&mut io::stdout().lock()), "stdout".into()),
        };
        match export::export(&context, &selection, export, to) {
            Err(error) if error.code == ErrorCode::Cancelled => Ok(ExitCode::SUCCESS),
            exported => Ok(summarise(&exported?, &place)),
        }
    }

    fn format(&self) -> ExportFormat {
        let name = self.output.as_ref().map(|path| path.to_string_lossy().to_lowercase()).unwrap_or_default();
        let by_name = [ExportFormat::Csv, ExportFormat::Har, ExportFormat::Otlp, ExportFormat::Markdown]
            .into_iter()
            .find(|it| name.ends_with(&format!(".{}", it.extension())));
        match self.format {
            Some(Named::Jsonl) => ExportFormat::Jsonl,
            Some(Named::Csv) => ExportFormat::Csv,
            Some(Named::Har) => ExportFormat::Har,
            Some(Named::Otlp) => ExportFormat::Otlp,
            Some(Named::Markdown) => ExportFormat::Markdown,
            None if self.endpoint.is_some() => ExportFormat::Otlp,
            None => by_name.unwrap_or(ExportFormat::Jsonl),
        }
    }

    fn endpoint(&self, data: &DataDir, format: ExportFormat) -> anyhow::Result<Option<Endpoint>> {
        let (headers, attributes) = (self.sender.headers()?, self.sender.attributes()?);
        let Some(address) = &self.endpoint else {
            ensure!(headers.is_none() && attributes.is_none(), "headers and attributes need an --endpoint");
            return Ok(None);
        };
        ensure!(
            format == ExportFormat::Otlp,
            "only OTLP goes to an --endpoint. Use --format otlp, or --output FILE"
        );
        Ok(Some(export::endpoint(&Context::new(data), address, headers, attributes)?))
    }
}

/// On stderr, since stdout may be the export.
fn summarise(exported: &Exported, place: &str) -> ExitCode {
    let spans = if exported.spans > 0 {
        format!(" as {}", units::count(exported.spans, "span"))
    } else {
        String::new()
    };
    terminal::warn(format_args!("exported {}{spans} to {place}", units::count(exported.calls, "call")));
    if exported.lead_up_calls > 0 {
        terminal::warn(format_args!(
            "it also holds {} that led up",
            units::count(exported.lead_up_calls, "call")
        ));
    }
    if exported.conversations > 0 {
        terminal::warn(format_args!(
            "it holds the prompts, thinking and answers of {}",
            units::count(exported.conversations, "turn")
        ));
    }
    if let Some(reason) = &exported.rejection {
        terminal::warn(format_args!(
            "the collector rejected {}: {reason}",
            units::count(exported.rejected_spans, "span")
        ));
    }
    ExitCode::from(u8::from(exported.rejected_spans > 0))
}

/// A terminal, written to in whole lines so that no character is split.
struct Inert(Vec<u8>);

impl Write for Inert {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend_from_slice(bytes);
        if let Some(end) = self.0.iter().rposition(|byte| *byte == b'\n') {
            let lines: Vec<u8> = self.0.drain(..=end).collect();
            io::stdout().write_all(terminal::inert(&String::from_utf8_lossy(&lines)).as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
