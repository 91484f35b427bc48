//! Exact percentiles of many lists of durations, without joining or sorting them.

const PERCENTS: [usize; 3] = [50, 90, 99];
/// Fewer values than this are not worth a histogram.
const FEW: usize = 1024;
/// Each doubling has 2 to this power of buckets.
const FINENESS: u32 = 5;
/// Enough for 64 doublings.
const BUCKETS: usize = 64 << FINENESS;

#[derive(Debug, PartialEq)]
pub(crate) struct Spread {
    pub count: usize,
    pub min: i64,
    pub max: i64,
    /// The 50th, 90th and 99th, by nearest rank.
    pub percentiles: [i64; 3],
}

/// No value is negative.
pub(crate) fn spread(lists: &[&[i64]]) -> Option<Spread> {
    let count: usize = lists.iter().map(|list| list.len()).sum();
    let [p50, p90, p99] = PERCENTS.map(|percent| (count * percent).div_ceil(100).saturating_sub(1));
    let [min, p50, p90, p99, max] = at_ranks(lists, count, [0, p50, p90, p99, count.checked_sub(1)?]);
    Some(Spread { count, min, max, percentiles: [p50, p90, p99] })
}

/// One pass counts the values by size, and a second keeps only those of the sizes that hold a wanted rank.
fn at_ranks(lists: &[&[i64]], count: usize, ranks: [usize; 5]) -> [i64; 5] {
    if count < FEW {
        return select(lists.concat(), ranks);
    }
    let mut counts = [0u32; BUCKETS];
    lists.iter().for_each(|list| list.iter().for_each(|value| counts[bucket(*value)] += 1));
    let (mut wanted, mut kept_ranks) = ([false; BUCKETS], ranks);
    let (mut below, mut dropped, mut next) = (0, 0, 0);
    for (wanted, count) in wanted.iter_mut().zip(counts) {
        below += count as usize;
        while ranks.get(next).is_some_and(|rank| *rank < below) {
            *wanted = true;
            kept_ranks[next] -= dropped;
            next += 1;
        }
        dropped += if *wanted { 0 } else { count as usize };
    }
    let mut kept = Vec::new();
    lists.iter().for_each(|list| kept.extend(list.iter().filter(|value| wanted[bucket(**value)])));
    select(kept, kept_ranks)
}

/// A float's leading bits rise with its logarithm. The remainder changes nothing, and spares a bounds check.
fn bucket(value: i64) -> usize {
    ((((value | 1) as f32).to_bits() - 1f32.to_bits()) >> (23 - FINENESS)) as usize % BUCKETS
}

/// The ranks rise, so each is sought only among the values that the one before left above it.
fn select(mut values: Vec<i64>, ranks: [usize; 5]) -> [i64; 5] {
    let mut from = 0;
    ranks.map(|rank| {
        let value = *values[from..].select_nth_unstable(rank - from).1;
        from = rank;
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_are_those_of_the_sorted_values() {
        let shapes: [fn(u64) -> i64; 5] = [
            |n| i64::MAX - (n % 2) as i64 * (n >> 1) as i64,
            |n| (n >> (1 + n % 63)) as i64,
            |n| (n % 3) as i64,
            |_| 7,
            |n| 1_000_000 + (n % 900) as i64,
        ];
        for (shape, count) in
            shapes.into_iter().flat_map(|shape| [1, 2, 100, FEW, 30_001].map(|count| (shape, count)))
        {
            let mut values: Vec<i64> =
                (0..count as u64).map(|n| shape(n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
            let found = spread(&values.chunks(700).collect::<Vec<_>>());
            values.sort_unstable();
            let percentiles = PERCENTS.map(|percent| values[(count * percent).div_ceil(100) - 1]);
            assert_eq!(found, Some(Spread { count, min: values[0], max: values[count - 1], percentiles }));
        }
        assert_eq!(spread(&[&[]]), None);
    }
}
