//! A map that keeps only its newest entries, so that memory does not grow with use.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use parking_lot::Mutex;

const CAPACITY: usize = 4096;

pub(super) struct Recent<K, V>(Mutex<(HashMap<K, V>, VecDeque<K>)>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Recent<K, V> {
    pub(super) fn get(&self, key: &K) -> Option<V> {
        self.0.lock().0.get(key).cloned()
    }

    /// Returns whether the key is new.
    pub(super) fn insert(&self, key: K, value: V) -> bool {
        let (entries, order) = &mut *self.0.lock();
        if entries.insert(key.clone(), value).is_some() {
            return false;
        }
        if order.len() == CAPACITY
            && let Some(oldest) = order.pop_front()
        {
            entries.remove(&oldest);
        }
        order.push_back(key);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entry_makes_room() {
        let recent = Recent::default();
        assert!((0..=CAPACITY).all(|key| recent.insert(key, ())));
        assert!(!recent.insert(1, ()));
        assert_eq!(recent.get(&0), None);
    }
}
