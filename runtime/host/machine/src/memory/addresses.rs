//! An ordered map from addresses, for millions of entries that are mostly visited near the last ones.
//!
//! Entries lie in short sorted leaves. A tree finds the leaf of an address, but only if it is none of the latest two.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

const LEAF: usize = 64;

pub struct AddressMap<V> {
    leaves: Vec<Leaf<V>>,
    /// The leaves by their first address. They cover all addresses, and only the first can be empty.
    index: BTreeMap<usize, usize>,
    spare: Vec<usize>,
    recent: Cell<[usize; 2]>,
}

struct Leaf<V> {
    covers: Range<usize>,
    keys: Vec<usize>,
    values: Vec<V>,
}

impl<V> Default for AddressMap<V> {
    fn default() -> Self {
        let first = Leaf { covers: 0..usize::MAX, keys: Vec::new(), values: Vec::new() };
        Self { leaves: vec![first], index: [(0, 0)].into(), spare: Vec::new(), recent: Cell::default() }
    }
}

impl<V> AddressMap<V> {
    /// The last entry below `end`.
    pub fn before(&self, end: usize) -> Option<(usize, &V)> {
        let (leaf, at) = self.place_before(end)?;
        Some((self.leaves[leaf].keys[at], &self.leaves[leaf].values[at]))
    }

    pub fn before_mut(&mut self, end: usize) -> Option<(usize, &mut V)> {
        let (leaf, at) = self.place_before(end)?;
        Some((self.leaves[leaf].keys[at], &mut self.leaves[leaf].values[at]))
    }

    /// The entries at these addresses, in order.
    pub fn range(&self, addresses: Range<usize>) -> impl Iterator<Item = (usize, &V)> {
        let Range { start, end } = addresses;
        let next = move |leaf: &&Leaf<V>| (leaf.covers.end < end).then(|| &self.leaves[self.leaf(leaf.covers.end)]);
        let entries = std::iter::successors(Some(&self.leaves[self.leaf(start)]), next).flat_map(move |leaf| {
            let first = leaf.keys.partition_point(|&key| key < start);
            leaf.keys[first..].iter().copied().zip(&leaf.values[first..])
        });
        entries.take_while(move |&(key, _)| key < end)
    }

    pub fn insert(&mut self, key: usize, value: V) {
        let mut leaf = self.leaf(key);
        let mut at = match self.leaves[leaf].keys.binary_search(&key) {
            Ok(at) => return self.leaves[leaf].values[at] = value,
            Err(at) => at,
        };
        if self.leaves[leaf].keys.len() == LEAF {
            // Addresses that only grow leave full leaves behind.
            let (kept, border) = if at == LEAF { (LEAF, key) } else { (LEAF / 2, self.leaves[leaf].keys[LEAF / 2]) };
            let upper = self.split(leaf, kept, border);
            if key >= border {
                (leaf, at) = (upper, at - kept);
            }
        }
        self.leaves[leaf].keys.insert(at, key);
        self.leaves[leaf].values.insert(at, value);
    }

    pub fn remove(&mut self, key: usize) -> Option<V> {
        let number = self.leaf(key);
        let leaf = &mut self.leaves[number];
        let at = leaf.keys.binary_search(&key).ok()?;
        leaf.keys.remove(at);
        let value = leaf.values.remove(at);
        if leaf.keys.is_empty() && leaf.covers.start > 0 {
            let covers = std::mem::take(&mut leaf.covers);
            self.index.remove(&covers.start);
            self.spare.push(number);
            let lower = self.leaf(covers.start - 1);
            self.leaves[lower].covers.end = covers.end;
        }
        Some(value)
    }

    fn split(&mut self, leaf: usize, kept: usize, border: usize) -> usize {
        let upper = self.spare.pop().unwrap_or_else(|| {
            self.leaves.push(Leaf { covers: 0..0, keys: Vec::with_capacity(LEAF), values: Vec::with_capacity(LEAF) });
            self.leaves.len() - 1
        });
        let [from, to] = self.leaves.get_disjoint_mut([leaf, upper]).expect("a spare leaf is not in use");
        to.covers = border..std::mem::replace(&mut from.covers.end, border);
        to.keys.extend(from.keys.drain(kept..));
        to.values.extend(from.values.drain(kept..));
        self.index.insert(border, upper);
        upper
    }

    #[inline]
    fn place_before(&self, end: usize) -> Option<(usize, usize)> {
        let mut leaf = self.leaf(end.checked_sub(1)?);
        let mut count = self.leaves[leaf].keys.partition_point(|&key| key < end);
        if count == 0 {
            leaf = self.leaf(self.leaves[leaf].covers.start.checked_sub(1)?);
            count = self.leaves[leaf].keys.len();
        }
        Some((leaf, count.checked_sub(1)?))
    }

    #[inline]
    fn leaf(&self, address: usize) -> usize {
        let [latest, other] = self.recent.get();
        let covers = |leaf: usize| self.leaves[leaf].covers.contains(&address);
        if covers(latest) {
            return latest;
        }
        let found = if covers(other) { other } else { self.index.range(..=address).next_back().map_or(0, |it| *it.1) };
        self.recent.set([found, latest]);
        found
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_a_tree() {
        let (mut random, mut map, mut tree) = (StdRng::seed_from_u64(1), AddressMap::default(), BTreeMap::new());
        for step in 0..60_000 {
            let key = match step / 2500 % 3 {
                0 => step % 2500,
                1 => random.random_range(0..2500),
                _ => 2500 - step % 2500,
            };
            if step / 2500 % 2 == 0 {
                map.insert(key, step);
                tree.insert(key, step);
            } else {
                assert_eq!(map.remove(key), tree.remove(&key));
            }
            let start = random.random_range(0..2600);
            let expected = |(&key, value)| (key, value);
            assert_eq!(map.before(start), tree.range(..start).next_back().map(expected));
            assert!(step % 16 != 0 || map.range(start..start + 150).eq(tree.range(start..start + 150).map(expected)));
        }
    }
}
