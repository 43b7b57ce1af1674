//! A map for the few keys that come up again and again in a trace.

use std::hash::Hash;

use foldhash::HashMap;

const GUESSES: usize = 256;

/// A key that can be made one number, which differs for most keys.
pub trait Digest: Copy + Eq + Hash {
    fn digest(self) -> u64;
}

impl Digest for u32 {
    #[inline(always)]
    fn digest(self) -> u64 {
        self.into()
    }
}

impl Digest for u64 {
    #[inline(always)]
    fn digest(self) -> u64 {
        self
    }
}

impl<K: Digest> Digest for (K, u32) {
    #[inline(always)]
    fn digest(self) -> u64 {
        self.0.digest().rotate_left(21) ^ u64::from(self.1)
    }
}

/// It guesses where a key lies, and asks a hash table only if it was wrong.
#[derive(Clone, Debug)]
pub struct QuickMap<K, V> {
    entries: Vec<(K, V)>,
    positions: HashMap<K, u32>,
    guesses: [u32; GUESSES],
}

impl<K, V> Default for QuickMap<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            positions: HashMap::default(),
            guesses: [0; GUESSES],
        }
    }
}

impl<K: Digest, V> QuickMap<K, V> {
    #[inline(always)]
    pub fn get_or(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let mixed = key.digest().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let guess = (mixed >> (u64::BITS - GUESSES.ilog2())) as usize;
        let position = self.guesses[guess] as usize;
        match self.entries.get(position).is_some_and(|it| it.0 == key) {
            true => &mut self.entries[position].1,
            false => self.find(key, guess, make),
        }
    }

    #[inline(always)]
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.get_or(key, V::default)
    }

    #[cold]
    #[inline(never)]
    fn find(&mut self, key: K, guess: usize, make: impl FnOnce() -> V) -> &mut V {
        self.guesses[guess] = *self.positions.entry(key).or_insert_with(|| {
            self.entries.push((key, make()));
            self.entries.len() as u32 - 1
        });
        &mut self.entries[self.guesses[guess] as usize].1
    }

    pub fn get(&self, key: K) -> Option<&V> {
        Some(&self.entries[*self.positions.get(&key)? as usize].1)
    }

    /// In the order of their making.
    pub fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    pub fn retain(&mut self, keep: impl Fn(&V) -> bool) {
        self.entries.retain(|entry| keep(&entry.1));
        self.positions = self.entries.iter().map(|entry| entry.0).zip(0..).collect();
    }

    pub fn into_entries(self) -> Vec<(K, V)> {
        self.entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_one_guess_stay_apart() {
        let mut map = QuickMap::<u32, u32>::default();
        let keys = 0..10 * GUESSES as u32;
        for key in keys.clone().chain(keys.clone().rev()) {
            *map.get_or_default(key) += key;
        }
        map.retain(|sum| sum % 4 == 0);
        for key in keys {
            assert_eq!(*map.get_or(key, || 1), [2 * key, 1][key as usize % 2]);
        }
    }
}
