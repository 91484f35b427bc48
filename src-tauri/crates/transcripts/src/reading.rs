//! Reading the part of a transcript that is new.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use scry_home::text::decode_lossy;
use scry_wire::json::Object;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    AgentFacts, Bookmark, MAX_LINE, Record, Tail,
    layout::{Kind, TranscriptFile},
};

/// How far a transcript has been read. The default is its start.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub bookmark: Bookmark,
    /// The [`Format`] as it stood there.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub reader: Value,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub bytes: u64,
    pub ended: bool,
}

/// Takes the records of one line, which are none if it is only the client's bookkeeping, and the bytes read so far.
/// Says whether to go on.
pub type Sink<'s> = dyn FnMut(&[Record], u64) -> bool + 's;

/// One client's lines, with what the earlier ones of a file mean for the next.
///
/// It is stored as it is, so it holds ids and numbers, and nothing that was said. A session or a folder must be in a
/// member `session` or `project`, where erasing finds it.
pub trait Format: Default + Serialize + DeserializeOwned {
    /// For what only the file's place tells.
    fn start(_path: &Path) -> Self {
        Self::default()
    }

    /// Fields are looked up one by one, so a new or changed field costs only itself. `None` if it is unreadable.
    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()>;

    /// Whether a search shows that nothing in the line is of interest, which is much quicker than parsing it.
    fn can_skip(_line: &str) -> bool {
        false
    }

    fn records<'a>(&mut self, line: &'a str) -> Vec<Record<'a>> {
        let (line, mut records) = (line.trim(), Vec::new());
        let is_skipped =
            line.is_empty() || (line.starts_with('{') && line.ends_with('}') && Self::can_skip(line));
        if !is_skipped && Object::parse(line).and_then(|line| self.read(&line, &mut records)).is_none() {
            records.push(Record::Unreadable);
        }
        records
    }
}

impl TranscriptFile {
    /// Gives `sink` what follows the cursor, and moves that.
    pub fn read(&self, cursor: &mut Cursor, sink: &mut Sink) -> io::Result<Progress> {
        (self.client.read)(self, cursor, sink)
    }
}

pub(crate) fn lines<F: Format>(
    file: &TranscriptFile,
    cursor: &mut Cursor,
    sink: &mut Sink,
) -> io::Result<Progress> {
    if let Kind::Document | Kind::AgentMeta(_) = file.kind {
        return whole::<F>(file, sink);
    }
    // Without its reader's state the rest of a file cannot be understood. Reading it again adds nothing twice.
    let kept = F::deserialize(&cursor.reader).ok();
    let mut tail =
        Tail::open(&file.path, if kept.is_some() { cursor.bookmark } else { Bookmark::default() })?;
    let start = tail.offset();
    let mut format = kept.filter(|_| start > 0).unwrap_or_else(|| {
        sink(&[Record::Start], 0);
        F::start(&file.path)
    });
    let mut bytes = 0;
    let ended = loop {
        let Some(line) = tail.line()? else { break true };
        bytes += line.len() as u64;
        if !sink(&format.records(&decode_lossy(line)), bytes) {
            break false;
        }
    };
    let bytes = tail.offset() - start;
    *cursor = Cursor { bookmark: tail.bookmark()?, reader: serde_json::to_value(format)? };
    Ok(Progress { bytes, ended })
}

/// A file that is one JSON value, and is written anew when it changes.
fn whole<F: Format>(file: &TranscriptFile, sink: &mut Sink) -> io::Result<Progress> {
    let mut bytes = Vec::with_capacity((file.size as usize).min(MAX_LINE) + 1);
    File::open(&file.path)?.take(MAX_LINE as u64).read_to_end(&mut bytes)?;
    let text = decode_lossy(&bytes);
    let records = match (&file.kind, text.is_empty()) {
        (Kind::AgentMeta(id), false) => {
            let agent = |facts| Record::Agent(id.into(), AgentFacts::of(&facts));
            vec![Object::parse(&text).map_or(Record::Unreadable, agent)]
        }
        _ => F::start(&file.path).records(&text),
    };
    sink(&[Record::Start], 0);
    sink(&records, bytes.len() as u64);
    Ok(Progress { bytes: bytes.len() as u64, ended: true })
}
