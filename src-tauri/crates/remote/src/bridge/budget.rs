//! The memory that all of a bridge's responses may hold together.
//!
//! A response that does not fit fails. Waiting for room could last for ever: over HTTP/2, a stream that is not
//! read takes the window from the one that would make room.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::MAX_MESSAGE;
use crate::{Failure, failure::Cause};

const BUDGET: usize = 2 * MAX_MESSAGE;
/// A response may always hold this much, so that large ones crowd out no ordinary answer.
const GRANTED: usize = 256 << 10;

#[derive(Default)]
pub(super) struct MemoryBudget(Arc<AtomicUsize>);

/// What one response holds of the budget, until it is dropped.
pub(super) struct Reservation {
    taken: Arc<AtomicUsize>,
    bytes: usize,
}

impl MemoryBudget {
    pub fn reservation(&self) -> Reservation {
        Reservation { taken: self.0.clone(), bytes: 0 }
    }
}

impl Reservation {
    pub fn resize(&mut self, bytes: usize) -> Result<(), Failure> {
        let (before, after) = (self.bytes, bytes.saturating_sub(GRANTED));
        let fitted = self.taken.fetch_update(Relaxed, Relaxed, |taken| {
            Some(taken - before + after).filter(|total| *total <= BUDGET)
        });
        fitted.map(|_| self.bytes = after).map_err(|_| {
            Failure::new(
                Cause::TooLarge,
                format!(
                    "the responses under way add up to over {} MiB, which is more than the bridge holds",
                    BUDGET >> 20
                ),
            )
        })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.taken.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_budget_refuses_only_large_responses_and_only_until_one_ends() {
        let budget = MemoryBudget::default();
        let (mut first, mut second) = (budget.reservation(), budget.reservation());
        first.resize(BUDGET + GRANTED).unwrap();
        second.resize(GRANTED).unwrap();
        assert_eq!(second.resize(GRANTED + 1).unwrap_err().cause, Cause::TooLarge);
        first.resize(BUDGET).unwrap();
        second.resize(2 * GRANTED).unwrap();
        drop(first);
        second.resize(BUDGET).unwrap();
    }
}
