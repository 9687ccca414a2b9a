//! A cache that forgets what was used longest ago.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::Result;

/// So many of the newest entries stay whatever they weigh, since a diff reads two states by turns.
const ALWAYS_KEPT: usize = 2;

pub struct Recent<K, V: ?Sized> {
    capacity: usize,
    entries: Mutex<Entries<K, V>>,
}

struct Entries<K, V: ?Sized> {
    by_key: FxHashMap<K, Entry<V>>,
    /// The same keys, by [`Entry::used_at`].
    by_use: BTreeMap<u64, K>,
    weight: usize,
    clock: u64,
}

struct Entry<V: ?Sized> {
    value: Arc<V>,
    weight: usize,
    used_at: u64,
}

impl<K: Clone + Eq + Hash, V: ?Sized> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        let entries = Entries { by_key: FxHashMap::default(), by_use: BTreeMap::new(), weight: 0, clock: 0 };
        Recent { capacity, entries: Mutex::new(entries) }
    }

    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<Arc<V>>
    where
        K: Borrow<Q>,
    {
        let mut entries = self.lock();
        let (key, entry) = entries.remove(key)?;
        entries.insert(key, entry.value.clone(), entry.weight);
        Some(entry.value)
    }

    pub fn put(&self, key: K, value: Arc<V>, weight: usize) {
        let mut entries = self.lock();
        entries.remove(&key);
        entries.insert(key, value, weight.max(1));
        while entries.weight > self.capacity && entries.by_key.len() > ALWAYS_KEPT {
            let Some((_, oldest)) = entries.by_use.pop_first() else { break };
            entries.remove(&oldest);
        }
    }

    /// `make` gives a value and its weight. It runs unlocked, so that one slow reader stops no other.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<(Arc<V>, usize)>) -> Result<Arc<V>> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let (value, weight) = make()?;
        self.put(key, value.clone(), weight);
        Ok(value)
    }

    fn lock(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Clone + Eq + Hash, V: ?Sized> Entries<K, V> {
    fn insert(&mut self, key: K, value: Arc<V>, weight: usize) {
        self.clock += 1;
        self.weight += weight;
        self.by_use.insert(self.clock, key.clone());
        self.by_key.insert(key, Entry { value, weight, used_at: self.clock });
    }

    fn remove<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<(K, Entry<V>)>
    where
        K: Borrow<Q>,
    {
        let (key, entry) = self.by_key.remove_entry(key)?;
        self.by_use.remove(&entry.used_at);
        self.weight -= entry.weight;
        Some((key, entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_the_least_recently_used_and_keeps_the_two_newest() {
        let recent = Recent::new(10);
        let held = || "abcde".chars().filter(|key| recent.lock().by_key.contains_key(key)).collect::<String>();
        recent.put('a', Arc::new(1), 4);
        recent.put('b', Arc::new(2), 4);
        assert_eq!(recent.get(&'a').as_deref(), Some(&1));
        recent.put('c', Arc::new(3), 4);
        assert_eq!(held(), "ac");
        recent.put('d', Arc::new(4), 99);
        recent.put('e', Arc::new(5), 99);
        assert_eq!(held(), "de");
    }
}
