//! The change in a mean between two sets of calls, with a 95% interval.
//!
//! Each tool is compared with itself, and the tools are combined with Mantel-Haenszel weights, so that a shift in
//! their mix is no change. The calls of a session go wrong together, so the variance is a jackknife's that leaves
//! out one session at a time.

use std::collections::BTreeMap;

/// On each side, of the tools that both have.
pub const MIN_SESSIONS: usize = 5;
pub const MIN_CALLS: usize = 20;

/// Student's t for 95%, from these degrees of freedom on.
const T: [(f64, f64); 12] = [
    (1.0, 12.71),
    (2.0, 4.31),
    (3.0, 3.19),
    (4.0, 2.78),
    (5.0, 2.58),
    (6.0, 2.45),
    (8.0, 2.31),
    (10.0, 2.23),
    (15.0, 2.14),
    (20.0, 2.09),
    (30.0, 2.05),
    (60.0, 2.01),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// Values are 0 or 1, and the change is the difference of their means.
    Share,
    Difference,
    /// Values are positive, and the change is the logarithm of the ratio of their means.
    Ratio,
}

#[derive(Debug, Clone, Copy, Default)]
struct Sum {
    count: f64,
    total: f64,
}

/// One side's values, by session and tool.
#[derive(Default)]
pub struct Sample(BTreeMap<usize, BTreeMap<usize, Sum>>);

#[derive(Debug)]
pub struct Estimate {
    /// Before and after, for the same mix of tools.
    pub means: [f64; 2],
    /// On the [`Scale`], with the half width of its interval. `None` without enough calls.
    pub change: Option<(f64, f64)>,
}

/// The sum of the tools' weights, and of each side's weighted means.
type Weighted = [f64; 3];

impl Sample {
    pub fn add(&mut self, session: usize, tool: usize, value: f64) {
        let sum = self.0.entry(session).or_default().entry(tool).or_default();
        *sum = Sum { count: sum.count + 1.0, total: sum.total + value };
    }
}

/// `None` if the sides have no tool in common.
pub fn compare(sides: &[Sample; 2], scale: Scale) -> Option<Estimate> {
    let mut tools = BTreeMap::<usize, [Sum; 2]>::new();
    for (side, sample) in sides.iter().enumerate() {
        for (tool, part) in sample.0.values().flatten() {
            let sum = &mut tools.entry(*tool).or_default()[side];
            *sum = Sum { count: sum.count + part.count, total: sum.total + part.total };
        }
    }
    tools.retain(|_, sums| sums.iter().all(|sum| sum.count > 0.0));
    let all = tools.values().map(weigh).reduce(|a, b| [0, 1, 2].map(|it| a[it] + b[it]))?;
    let change = |[weight, before, after]: Weighted| match scale {
        Scale::Ratio => (after / before).ln(),
        _ => (after - before) / weight,
    };
    let spread = |side: usize| {
        let (mut sizes, mut changes) = (Vec::new(), Vec::new());
        for session in sides[side].0.values() {
            let (mut rest, mut size) = (all, 0.0);
            for (mut sums, part) in session.iter().filter_map(|(tool, part)| Some((*tools.get(tool)?, part)))
            {
                let with = weigh(&sums);
                sums[side] =
                    Sum { count: sums[side].count - part.count, total: sums[side].total - part.total };
                let without = weigh(&sums);
                rest = [0, 1, 2].map(|it| rest[it] - with[it] + without[it]);
                size += part.count;
            }
            if size > 0.0 {
                sizes.push(size);
                changes.push(change(rest) - change(all));
            }
        }
        let (sessions, calls) = (sizes.len() as f64, sizes.iter().sum::<f64>());
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        (sizes.len() >= MIN_SESSIONS && calls >= MIN_CALLS as f64).then(|| Spread {
            of_session: squares(&changes) * (sessions - 1.0),
            sessions,
            effective_sessions: calls * calls / squares(&sizes),
            calls,
        })
    };
    let means = [all[1] / all[0], all[2] / all[0]];
    let margin = spread(0).zip(spread(1)).map(|spreads| margin(spreads.into(), means, scale));
    Some(Estimate { means, change: margin.map(|margin| (change(all), margin)) })
}

struct Spread {
    /// The variance that the side would add if it were one session.
    of_session: f64,
    sessions: f64,
    /// Fewer, if a few have most of the calls.
    effective_sessions: f64,
    calls: f64,
}

fn margin(sides: [Spread; 2], means: [f64; 2], scale: Scale) -> f64 {
    let [before, after] = &sides;
    // A side with few sessions may have missed the rare bad ones, so it is taken to vary as much as the other.
    let variance = before.of_session.max(after.of_session) * (1.0 / before.sessions + 1.0 / after.sessions);
    // No failure on either side does not prove that there will be none.
    let binomial = |(side, share): (&Spread, f64)| {
        let share = (share * side.calls + 1.0) / (side.calls + 2.0);
        share * (1.0 - share) / (side.calls + 2.0)
    };
    let least = if scale == Scale::Share { sides.iter().zip(means).map(binomial).sum() } else { 0.0 };
    let freedom = before.effective_sessions.min(after.effective_sessions) - 1.0;
    let (_, t) = T.iter().rfind(|(from, _)| *from <= freedom).unwrap_or(&T[0]);
    t * variance.max(least).sqrt()
}

fn weigh([before, after]: &[Sum; 2]) -> Weighted {
    let calls = before.count + after.count;
    [before.count * after.count, before.total * after.count, after.total * before.count].map(|it| it / calls)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const RUNS: usize = 300;

    #[derive(Clone, Copy)]
    struct World {
        sessions: usize,
        /// The share of the tool that fails most, returns most and takes longest.
        mix: f64,
        /// Multiplies the chance of failure, the tokens and the time.
        effect: f64,
    }

    const USUAL: World = World { sessions: 40, mix: 0.3, effect: 1.0 };

    fn normal(random: &mut Rng) -> f64 {
        (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
    }

    /// Sessions differ in length and in luck, and one in eight fails most of its calls.
    fn sample(random: &mut Rng, world: World, scale: Scale) -> Sample {
        let mut sample = Sample::default();
        for session in 0..world.sessions {
            let (luck, is_stuck) = (normal(random), random.f64() < 0.125 * world.effect);
            for _ in 0..(2.0 + 0.7 * normal(random)).exp().ceil() as usize {
                let tool = usize::from(random.f64() < world.mix);
                let size = world.effect * [200.0, 3000.0][tool] * (0.6 * luck + normal(random)).exp();
                let chance = if is_stuck { 0.7 } else { [0.03, 0.2][tool] * world.effect };
                let value = match scale {
                    Scale::Share => f64::from(random.f64() < chance),
                    Scale::Ratio => size,
                    Scale::Difference => size.ln(),
                };
                sample.add(session, tool, value);
            }
        }
        sample
    }

    /// For failures, tokens and time, the percentage of runs whose interval leaves out `truth`, or else 0.
    fn missed(before: World, after: World, truth: f64) -> [usize; 3] {
        let mut random = Rng::with_seed(16);
        [Scale::Share, Scale::Ratio, Scale::Difference].map(|scale| {
            let run = |_: &usize| {
                let sides = [before, after].map(|world| sample(&mut random, world, scale));
                let change = compare(&sides, scale).and_then(|estimate| estimate.change);
                change.is_some_and(|(change, margin)| (change - truth).abs() > margin)
            };
            (0..RUNS).filter(run).count() * 100 / RUNS
        })
    }

    #[test]
    fn equal_sides_seldom_differ_whatever_their_sizes_and_their_mix_of_tools() {
        for (before, after) in [
            (USUAL, USUAL),
            (World { sessions: 6, ..USUAL }, World { sessions: 6, ..USUAL }),
            (World { sessions: 100, ..USUAL }, World { sessions: 5, ..USUAL }),
            (World { mix: 0.1, ..USUAL }, World { mix: 0.9, ..USUAL }),
        ] {
            let differing = missed(before, after, 0.0);
            assert!(differing.iter().all(|percent| *percent <= 5), "{differing:?}");
        }
    }

    #[test]
    fn a_planted_change_is_found_and_lies_in_its_interval() {
        let (before, after) =
            (World { sessions: 100, ..USUAL }, World { sessions: 100, effect: 0.3, ..USUAL });
        let found = missed(before, after, 0.0);
        assert!(found.iter().all(|percent| *percent >= 80), "{found:?}");
        let [_, tokens, time] = missed(before, after, after.effect.ln());
        assert!(tokens <= 5 && time <= 5, "{tokens} {time}");
    }

    #[test]
    fn many_calls_of_few_sessions_are_not_enough_and_no_failure_is_no_certainty() {
        let sides = |sessions: usize, after: f64| {
            let mut sides = [Sample::default(), Sample::default()];
            for call in 0..100 {
                sides[0].add(call % sessions, 0, 0.0);
                sides[1].add(call % sessions, 0, after);
            }
            compare(&sides, Scale::Share).unwrap().change
        };
        assert_eq!(sides(4, 1.0), None);
        assert!(sides(10, 0.0).is_some_and(|(change, margin)| change == 0.0 && margin > 0.02));
        assert!(sides(5, 1.0).is_some_and(|(change, margin)| change == 1.0 && margin < 0.1));
    }
}
