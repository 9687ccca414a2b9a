//! The rate limit: each client address has a minute's allowance, which refills evenly.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::client::Client;

const MINUTE: Duration = Duration::from_secs(60);

pub struct Rate {
    /// The time in which the allowance regains one run.
    interval: Duration,
    /// When each address's allowance will be whole again. Those that are whole are left out.
    whole_at: Mutex<HashMap<Client, Instant>>,
}

impl Rate {
    pub fn per_minute(runs: u32) -> Self {
        Rate { interval: MINUTE / runs, whole_at: Mutex::default() }
    }

    /// Takes `cost`, counted in runs, or else tells how long to wait.
    pub fn take(&self, client: Client, cost: f64, now: Instant) -> Result<(), Duration> {
        let mut all = self.whole_at.lock().unwrap_or_else(PoisonError::into_inner);
        let whole_at = all.entry(client).or_insert(now);
        let after = now.max(*whole_at) + self.interval.mul_f64(cost).min(MINUTE);
        if after > now + MINUTE {
            return Err(after - (now + MINUTE));
        }
        *whole_at = after;
        Ok(())
    }

    pub fn forget_idle(&self, now: Instant) {
        self.whole_at.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, whole_at| *whole_at > now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allows_a_burst_and_then_refills() {
        let (rate, start) = (Rate::per_minute(6), Instant::now());
        let take = |client: &str, seconds| {
            rate.take(Client::at(client.parse().unwrap()), 1.0, start + Duration::from_secs(seconds))
        };
        assert!((0..6).all(|n| take(&format!("2001:db8::{n}"), 0).is_ok()));
        assert_eq!(take("2001:db8::ff", 4), Err(Duration::from_secs(6)));
        assert_eq!(take("2001:db8:1::1", 4), Ok(()));
        assert_eq!(take("2001:db8::1", 10), Ok(()));
    }
}
