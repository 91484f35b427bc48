//! How often a result was read again. Each request to a model holds all the results since its context was compacted.

use std::collections::HashMap;

use scry_db::{
    Db, Error,
    blocks::{Context, Session},
    columns,
};
use scry_query::{Selection, scan::Scan};

/// Without a transcript, a context is taken to be compacted once its results come to this.
const CONTEXT_TOKENS: i64 = 100_000;
/// Without a session either, such a pause is taken for the start of another conversation.
const PAUSE_US: i64 = 30 * 60_000_000;

/// No model answers sooner, so a call that follows another at once was asked for together with it.
const THINKING_US: i64 = 250_000;

/// When one context was read, and when it was emptied. Both are in order.
#[derive(Debug, Default)]
pub(super) struct Readings {
    requests: Vec<i64>,
    compactions: Vec<i64>,
    pub is_measured: bool,
}

/// A call's start, its end and its tokens.
type Call = (i64, i64, i64);

impl Readings {
    /// In the same order. Those of `None` are empty.
    pub fn of_each(db: &Db, contexts: &[Option<&Context>]) -> Result<Vec<Self>, Error> {
        let measure =
            |context: &Option<&Context>| context.map_or(Ok(Self::default()), |it| Self::measure(db, it));
        let mut readings = contexts.iter().map(measure).collect::<Result<Vec<_>, _>>()?;
        let unmeasured = contexts.iter().enumerate().filter(|(place, _)| !readings[*place].is_measured);
        let places: HashMap<_, _> = unmeasured.filter_map(|(place, it)| Some(((*it)?, place))).collect();
        if places.is_empty() {
            return Ok(readings);
        }
        // The calls that a filter leaves out were followed by requests too.
        let (legend, scan) =
            Scan::new(db, &super::with_results(&Selection::all()))?.with_details().labelled()?;
        let place_of = Vec::from_iter(legend.contexts.iter().map(|context| places.get(context)));
        let mut calls = vec![Vec::new(); contexts.len()];
        scan.for_each(|call| {
            if let Some(place) = place_of[call.context] {
                calls[*place].push((call.at, call.at + call.duration.max(1), call.tokens));
            }
        })?;
        for (context, place) in places {
            readings[place] = Self::estimate(&mut calls[place], &context.session);
        }
        Ok(readings)
    }

    /// How many requests read the result of the call that started `at`, after the first.
    pub fn after_first(&self, at: i64) -> u64 {
        let end = self.compactions.get(self.compactions.partition_point(|it| *it <= at)).unwrap_or(&i64::MAX);
        let [before, until_end] = [at, end - 1].map(|time| self.requests.partition_point(|it| *it <= time));
        (until_end - before).saturating_sub(1) as u64
    }

    fn measure(db: &Db, context: &Context) -> rusqlite::Result<Self> {
        let mut readings = Self::default();
        let Session::Named(session) = &context.session else { return Ok(readings) };
        let sql = "SELECT min(at), max(kind = 'compaction'),
                       coalesce(max(input_tokens + coalesce(cache_creation_tokens, 0) + coalesce(cache_read_tokens, 0)), 0)
                   FROM turns CROSS JOIN steps ON turn_id = turns.id
                   WHERE session_id = ? AND agent_id IS ? AND (input_tokens IS NOT NULL OR kind = 'compaction')
                   GROUP BY message ORDER BY 1";
        let messages: Vec<(i64, bool, i64)> =
            columns::all(db, sql, (session, &context.agent_id), |row| row.try_into())?;
        let mut held = 0;
        for (at, is_compaction, input) in messages {
            // Not every client says that it has compacted or cleared, but the next request shows it.
            if is_compaction || (1..held / 2).contains(&input) {
                readings.compactions.push(at);
            }
            if !is_compaction {
                readings.requests.push(at);
            }
            held = if is_compaction || input > 0 { input } else { held };
        }
        Ok(Self { is_measured: !readings.requests.is_empty(), ..readings })
    }

    /// One request is taken to follow each call, or each set of calls that were made together.
    fn estimate(calls: &mut [Call], session: &Session) -> Self {
        calls.sort_unstable();
        // Calls that were played back have no pauses at all, and their times say nothing.
        let has_pauses = calls.windows(2).any(|pair| pair[1].0 - pair[0].1 >= THINKING_US);
        let together = if has_pauses { THINKING_US } else { 0 };
        let (mut readings, mut held) = (Self::default(), 0);
        for &(start, end, tokens) in &*calls {
            match readings.requests.last_mut() {
                Some(last) if start < *last + together => *last = end.max(*last),
                last => {
                    let has_paused = last.is_some_and(|last| start - *last > PAUSE_US);
                    if held >= CONTEXT_TOKENS || (has_paused && !matches!(session, Session::Named(_))) {
                        readings.compactions.push(start);
                        held = 0;
                    }
                    readings.requests.push(end);
                }
            }
            held += tokens;
        }
        readings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rereads(calls: &[Call], session: Session) -> Vec<u64> {
        let readings = Readings::estimate(&mut calls.to_vec(), &session);
        calls.iter().map(|(start, ..)| readings.after_first(*start)).collect()
    }

    #[test]
    fn an_estimate_counts_the_later_calls_until_the_context_is_full_or_left() {
        let named = || Session::Named("a".into());
        assert_eq!(rereads(&[(0, 5, 1), (10, 19, 1), (11, 15, 1), (30, 35, 1)], named()), [2, 1, 1, 0]);
        assert_eq!(
            rereads(&[(0, 5, 1), (10, 15, CONTEXT_TOKENS), (20, 25, 1), (30, 35, 1)], named()),
            [1, 0, 1, 0]
        );
        let batch = [(0, 5, 1), (10, 15, 1), (2 * THINKING_US, 2 * THINKING_US + 5, 1)];
        assert_eq!(rereads(&batch, named()), [1, 1, 0]);
        let paused = [(0, 5, 1), (1_000_000, 1_000_005, 1), (2 * PAUSE_US, 2 * PAUSE_US + 5, 1)];
        assert_eq!(rereads(&paused, named()), [2, 1, 0]);
        assert_eq!(rereads(&paused, Session::OfConnection(Some(1))), [1, 0, 0]);
    }
}
