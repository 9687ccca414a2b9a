//! A cache that forgets what was used longest ago.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::Result;

pub struct Recent<K, V: ?Sized> {
    capacity: usize,
    entries: Mutex<Entries<K, V>>,
}

/// Two generations. When the young one is full it becomes the old one, and a hit there is young again.
struct Entries<K, V: ?Sized> {
    young: FxHashMap<K, (Arc<V>, usize)>,
    old: FxHashMap<K, (Arc<V>, usize)>,
    young_weight: usize,
}

impl<K: Eq + Hash, V: ?Sized> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        let entries = Entries { young: FxHashMap::default(), old: FxHashMap::default(), young_weight: 0 };
        Recent { capacity, entries: Mutex::new(entries) }
    }

    /// `make` gives a value and its weight. It runs unlocked, so that one slow reader stops no other.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<(Arc<V>, usize)>) -> Result<Arc<V>> {
        let mut entries = self.lock();
        if let Some((value, _)) = entries.young.get(&key) {
            return Ok(value.clone());
        }
        let old = entries.old.remove(&key);
        drop(entries);
        let (value, weight) = old.map_or_else(make, Ok)?;

        let mut entries = self.lock();
        if entries.young_weight > self.capacity / 2 {
            entries.old = std::mem::take(&mut entries.young);
            entries.young_weight = 0;
        }
        entries.young_weight += weight.max(1);
        entries.young.insert(key, (value.clone(), weight));
        Ok(value)
    }

    fn lock(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
