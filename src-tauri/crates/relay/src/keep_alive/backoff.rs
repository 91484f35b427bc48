//! How long to wait before starting a server that has died, and when to give up.

use std::time::Duration;

const PAUSES_MS: [u64; 5] = [100, 250, 500, 1000, 2000];
/// A server that lives this long has started well, whatever ends it.
const SOUND_LIFE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Backoff {
    attempts: u32,
    /// One for a short life in which a call was answered, as when one tool crashes. Two for any other.
    weight: usize,
}

impl Backoff {
    /// The pause before the next start, or `None` to give up. `lived` counts from the server's first answer.
    pub fn failed(&mut self, lived: Duration, has_served: bool) -> Option<Duration> {
        if lived >= SOUND_LIFE {
            *self = Self::default();
        }
        self.attempts += 1;
        self.weight += if has_served { 1 } else { 2 };
        PAUSES_MS.get((self.weight - 1) / 2).copied().map(Duration::from_millis)
    }

    /// How many have failed in a row.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(lived: Duration, has_served: bool) -> Vec<u128> {
        let mut backoff = Backoff::default();
        (0..50).map_while(|_| backoff.failed(lived, has_served)).map(|pause| pause.as_millis()).collect()
    }

    #[test]
    fn the_less_a_server_does_the_sooner_it_is_given_up() {
        assert_eq!(pauses(Duration::ZERO, false), [100, 250, 500, 1000, 2000]);
        assert_eq!(pauses(Duration::from_secs(1), true).len(), 10);
        assert_eq!(pauses(SOUND_LIFE, false), [100; 50]);
    }
}
