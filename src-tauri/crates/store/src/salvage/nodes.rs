//! One page of a B-tree, and the records in it. Any byte may be wrong, so whatever does not add up is `None`.

use rusqlite::types::Value;

use super::pages::{PAGE, Pages, number_at};

const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;
/// The first page begins with the file's header.
const FILE_HEADER: usize = 100;

pub(super) struct Node {
    page: Vec<u8>,
    kind: u8,
    /// Where each cell starts.
    cells: Vec<usize>,
    /// An interior page's child beyond its last cell.
    last_child: Option<u32>,
}

pub(super) struct Record {
    /// `None` in an index, and in a table `WITHOUT ROWID`.
    pub rowid: Option<i64>,
    pub values: Vec<Value>,
}

impl Node {
    pub fn read(pages: &Pages, number: u32) -> Option<Self> {
        let (page, start) = (pages.get(number)?, if number == 1 { FILE_HEADER } else { 0 });
        let kind = page[start];
        let (last_child, pointers) = match kind {
            INDEX_INTERIOR | TABLE_INTERIOR => (number_at(&page, start + 8), start + 12),
            INDEX_LEAF | TABLE_LEAF => (None, start + 8),
            _ => return None,
        };
        let count = usize::from(u16::from_be_bytes([page[start + 3], page[start + 4]]));
        let (pointers, _) = page.get(pointers..pointers + 2 * count)?.as_chunks::<2>();
        let cells = pointers.iter().map(|pointer| u16::from_be_bytes(*pointer).into()).collect();
        Some(Self { page, kind, cells, last_child })
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.last_child.is_none()
    }

    /// In the order of their keys. One that cannot be read is 0, which is no page.
    pub fn children(&self) -> Vec<u32> {
        let Some(last) = self.last_child else { return Vec::new() };
        self.cells.iter().map(|cell| number_at(&self.page, *cell).unwrap_or(0)).chain([last]).collect()
    }

    pub fn records(&self, pages: &Pages) -> Vec<Option<Record>> {
        let cells = if self.kind == TABLE_INTERIOR { &[][..] } else { &self.cells };
        cells.iter().map(|cell| self.record(pages, *cell)).collect()
    }

    fn record(&self, pages: &Pages, cell: usize) -> Option<Record> {
        let mut rest = self.page.get(cell + if self.kind == INDEX_INTERIOR { 4 } else { 0 }..)?;
        let length = usize::try_from(varint(&mut rest)?).ok()?;
        let rowid = if self.kind == TABLE_LEAF { Some(varint(&mut rest)?) } else { None };
        let local = self.local_bytes(length);
        let mut payload = rest.get(..local)?.to_vec();
        let mut next = if local < length { number_at(rest, local)? } else { 0 };
        // A chain that is longer than the file goes round in a circle.
        if length / PAGE > pages.count as usize {
            return None;
        }
        while payload.len() < length {
            let overflow = pages.get(next)?;
            payload.extend_from_slice(&overflow[4..PAGE.min(4 + length - payload.len())]);
            next = number_at(&overflow, 0)?;
        }
        Some(Record { rowid, values: values(&payload).filter(|_| next == 0)? })
    }

    /// How much of a payload is in the page itself. The rest is in a chain of overflow pages.
    fn local_bytes(&self, length: usize) -> usize {
        let most = if self.kind == TABLE_LEAF { PAGE - 35 } else { (PAGE - 12) * 64 / 255 - 23 };
        let least = (PAGE - 12) * 32 / 255 - 23;
        if length <= most {
            return length;
        }
        Some(least + (length - least) % (PAGE - 4)).filter(|local| *local <= most).unwrap_or(least)
    }
}

/// The header's types must account for every byte.
fn values(payload: &[u8]) -> Option<Vec<Value>> {
    let mut rest = payload;
    let header = usize::try_from(varint(&mut rest)?).ok()?;
    let (mut types, mut body) = (payload.get(payload.len() - rest.len()..header)?, payload.get(header..)?);
    let mut values = Vec::new();
    while !types.is_empty() {
        let kind = usize::try_from(varint(&mut types)?).ok()?;
        let length = match kind {
            0 | 8 | 9 => 0,
            1..=4 => kind,
            5 => 6,
            6 | 7 => 8,
            10 | 11 => return None,
            _ => (kind - 12) / 2,
        };
        let bytes = body.split_off(..length)?;
        values.push(match kind {
            0 => Value::Null,
            1..=6 => Value::Integer(
                bytes[1..]
                    .iter()
                    .fold(i64::from(bytes[0] as i8), |high, byte| (high << 8) | i64::from(*byte)),
            ),
            7 => Value::Real(f64::from_be_bytes(bytes.try_into().ok()?)),
            8 | 9 => Value::Integer(kind as i64 - 8),
            _ if kind.is_multiple_of(2) => Value::Blob(bytes.to_vec()),
            _ => Value::Text(String::from_utf8(bytes.to_vec()).ok()?),
        });
    }
    body.is_empty().then_some(values)
}

/// Seven bits of each byte, high ones first, and all eight of a ninth.
fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = (value << 7) | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some((value << 8) | i64::from(*bytes.split_off_first()?))
}
