//! A block's bytes: a count, then each column as its least value, a width, and every value's excess in that width.

use rusqlite::ffi;

use super::Point;

/// Lets the last value be read as a whole word.
const PADDING: usize = 8;

pub fn pack(points: &[Point]) -> Vec<u8> {
    let mut bytes = (points.len() as u16).to_le_bytes().to_vec();
    let mut column = |value: fn(&Point) -> i64| {
        let least = points.iter().map(value).min().unwrap_or(0);
        let excesses = || points.iter().map(|point| value(point).abs_diff(least));
        let width = (u64::BITS - excesses().max().unwrap_or(0).leading_zeros()).div_ceil(8).max(1);
        bytes.extend(least.to_le_bytes());
        bytes.push(width as u8);
        excesses().for_each(|excess| bytes.extend(&excess.to_le_bytes()[..width as usize]));
    };
    column(|point| point.id);
    column(|point| point.at);
    column(|point| point.duration);
    column(|point| point.tokens);
    column(|point| point.caller as i64);
    column(|point| point.subject as i64);
    column(|point| point.outcome as i64);
    column(|point| point.size);
    column(|point| point.context as i64);
    bytes.extend([0; PADDING]);
    bytes
}

/// Replaces `points`. Without `details`, those keep whatever they held.
pub fn unpack(bytes: &[u8], points: &mut Vec<Point>, details: bool) -> rusqlite::Result<()> {
    let corrupt = || rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), None);
    read(bytes, points, details).ok_or_else(corrupt)
}

fn read(bytes: &[u8], points: &mut Vec<Point>, details: bool) -> Option<()> {
    let (count, rest) = bytes.split_first_chunk()?;
    points.resize(u16::from_le_bytes(*count).into(), Point::default());
    let rest = column(rest, points, |point, value| point.id = value)?;
    let rest = column(rest, points, |point, value| point.at = value)?;
    let rest = column(rest, points, |point, value| point.duration = value)?;
    let rest = column(rest, points, |point, value| point.tokens = value)?;
    let rest = column(rest, points, |point, value| point.caller = value as usize)?;
    let rest = column(rest, points, |point, value| point.subject = value as usize)?;
    let rest = column(rest, points, |point, value| point.outcome = value as usize)?;
    if details {
        let rest = column(rest, points, |point, value| point.size = value)?;
        column(rest, points, |point, value| point.context = value as usize)?;
    }
    Some(())
}

/// Returns what follows the column.
fn column<'a>(bytes: &'a [u8], points: &mut [Point], set: impl Fn(&mut Point, i64)) -> Option<&'a [u8]> {
    let (least, rest) = bytes.split_first_chunk()?;
    let (width, values) = rest.split_first().filter(|(width, _)| (1..=8).contains(*width))?;
    let (least, width) = (i64::from_le_bytes(*least), usize::from(*width));
    let mask = u64::MAX >> (64 - 8 * width);
    for (index, point) in points.iter_mut().enumerate() {
        let word = values.get(index * width..)?.first_chunk()?;
        set(point, least.wrapping_add_unsigned(u64::from_le_bytes(*word) & mask));
    }
    values.get(points.len() * width..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_values_come_back_and_cut_bytes_are_refused() {
        let point = |id, at, duration| Point {
            id,
            at,
            duration,
            tokens: id - 2,
            caller: 1,
            subject: 70_000,
            outcome: id as usize,
            size: -duration,
            context: 2,
        };
        let mut back = Vec::new();
        for points in
            [vec![point(1, i64::MIN, -1), point(300, i64::MAX, 1 << 40)], vec![point(5, 9, 0)], vec![]]
        {
            let bytes = pack(&points);
            unpack(&bytes, &mut back, true).unwrap();
            assert_eq!(back, points);
            assert!((0..bytes.len() - PADDING).all(|end| unpack(&bytes[..end], &mut back, true).is_err()));
        }
    }
}
