//! A small cache that forgets the least recently used entries first.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

pub struct Recent<T> {
    /// Keys, values and weights, the most recent first.
    entries: Mutex<VecDeque<(String, T, u64)>>,
    capacity: u64,
}

impl<T: Clone> Recent<T> {
    pub fn new(capacity: u64) -> Self {
        Recent { entries: Mutex::default(), capacity }
    }

    pub fn get(&self, key: &str) -> Option<T> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let position = entries.iter().position(|entry| entry.0 == key)?;
        let entry = entries.remove(position)?;
        let value = entry.1.clone();
        entries.push_front(entry);
        Some(value)
    }

    /// The newest entry stays, whatever it weighs.
    pub fn put(&self, key: &str, value: T, weight: u64) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| entry.0 != key);
        let mut total = weight;
        let fitting = entries.iter().take_while(|entry| {
            total += entry.2;
            total <= self.capacity
        });
        let fitting = fitting.count();
        entries.truncate(fitting);
        entries.push_front((key.into(), value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_the_least_recently_used() {
        let recent = Recent::new(10);
        recent.put("a", 1, 4);
        recent.put("b", 2, 4);
        recent.get("a");
        recent.put("c", 3, 4);
        assert_eq!(["a", "b", "c"].map(|key| recent.get(key)), [Some(1), None, Some(3)]);
        recent.put("huge", 4, 99);
        assert_eq!(["a", "huge"].map(|key| recent.get(key)), [None, Some(4)]);
    }
}
