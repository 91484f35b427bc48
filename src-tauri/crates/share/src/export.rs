use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use scry_db::Db;
use scry_home::files::{self, AtomicFile, Finished};
use scry_query::{Selection, exported};
use serde::{Deserialize, Serialize};

use crate::{
    Endpoint, Error, capture, csv, har,
    otlp::{Batch, Receipt, Spans},
    report,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    Jsonl,
    Csv,
    Har,
    Otlp,
    Markdown,
}

#[derive(Debug, Clone, Copy, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    pub format: ExportFormat,
    /// Whether CSV and OTLP hold whole arguments and results. The others always do.
    pub payloads: bool,
    /// Whether a capture holds its turns' prompts, thinking and answers. No other format does.
    pub conversation: bool,
    /// Whether a capture also holds the calls that led up to the chosen ones.
    #[serde(default)]
    pub lead_up: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    /// The chosen ones.
    pub calls: u64,
    /// The others, which led up to those.
    pub lead_up_calls: u64,
    /// How many turns went with their prompts, thinking and answers.
    pub conversations: u64,
    pub spans: u64,
    /// The spans that an endpoint took and would not keep, and why.
    pub rejected_spans: u64,
    pub rejection: Option<String>,
}

impl ExportFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Jsonl => "jsonl",
            Self::Csv => "csv",
            Self::Har => "har",
            Self::Otlp => "otlp.json",
            Self::Markdown => "md",
        }
    }
}

impl Export {
    pub fn write(self, db: &Db, selection: &Selection, out: &mut dyn Write) -> Result<Exported, Error> {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        let calls = |calls| Exported { calls, ..Exported::default() };
        let exported = match self.format {
            ExportFormat::Jsonl => capture::write(db, selection, self, &mut out)?,
            ExportFormat::Csv => calls(csv::write(db, selection, self.payloads, &mut out)?),
            ExportFormat::Har => calls(har::write(db, selection, &mut out)?),
            ExportFormat::Markdown => calls(report::write(db, selection, &mut out)?),
            ExportFormat::Otlp => self.in_batches(db, selection, |batch| {
                let spans = batch.len() as u64;
                serde_json::to_writer(&mut out, &batch.request(&BTreeMap::new()))
                    .map_err(io::Error::from)
                    .and_then(|()| writeln!(out))
                    .map_err(Error::Output)?;
                Ok(Receipt { spans, ..Receipt::default() })
            })?,
        };
        out.flush().map_err(Error::Output)?;
        Ok(exported)
    }

    /// The file is for its owner only, and takes the place of an earlier one only once it is whole.
    pub fn save(self, db: &Db, selection: &Selection, path: &Path) -> Result<Exported, Error> {
        let failed = |cause| Error::from(scry_home::Error::io("write", path)(cause));
        let write = |file: &mut dyn Write| {
            // Without the mark, Excel reads the file in the system's code page.
            let mark = if self.format == ExportFormat::Csv { "\u{feff}" } else { "" };
            file.write_all(mark.as_bytes()).map_err(failed)?;
            self.write(db, selection, file)
        };
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return write(&mut File::options().write(true).open(path).map_err(failed)?);
        }
        let mut file = AtomicFile::new(&files::resolve(path)).map_err(failed)?;
        let exported = write(&mut file)?;
        file.finish().and_then(Finished::replace).map_err(failed)?;
        Ok(exported)
    }

    pub fn send(self, db: &Db, selection: &Selection, endpoint: &Endpoint) -> Result<Exported, Error> {
        self.in_batches(db, selection, |batch| endpoint.send_patiently(&batch))
    }

    /// There is always a batch, so that an empty export is still a valid one.
    fn in_batches(
        self,
        db: &Db,
        selection: &Selection,
        mut deliver: impl FnMut(Batch) -> Result<Receipt, Error>,
    ) -> Result<Exported, Error> {
        let spans = Spans::new(db, self.payloads)?;
        let (mut batch, mut total, mut calls) = (Batch::default(), Receipt::default(), 0);
        let mut add = |more: Vec<_>| {
            if batch.is_full() {
                total.add(deliver(std::mem::take(&mut batch))?);
            }
            batch.extend(more);
            Ok::<_, Error>(())
        };
        exported::each_turn(db, selection, |turn| add(spans.of_turn(turn)?))?;
        exported::each_call(db, selection, |call| {
            calls += 1;
            add(vec![spans.of_call(call)?.0])
        })?;
        total.add(deliver(batch)?);
        let Receipt { spans, rejected, rejection } = total;
        Ok(Exported { spans, rejected_spans: rejected, rejection, calls, ..Exported::default() })
    }
}
