//! The sizes of buckets, which grow as batches shrink.
//!
//! Each try at beating a bucket more likely than not ends the run, so a cheater's chances do not add up over batches:
//! they stay below twice those in one.

use crate::random::Random;

/// A cheater beats one batch with probability at most 2^-42.
const SECURITY: f64 = (1u64 << 42) as f64;

/// How many leaky triples to combine into each of `count`, which is at least 2.
///
/// A cheater learns something of each of t triples with probability 2^-t. Some bucket of B is then all its own with
/// probability at most count · C(t, B) / C(count · B, B), and C(t, B) is at most 2^(t − 1).
pub fn leaky_triples(count: usize) -> usize {
    smallest(|size| 2.0 * binomial(count * size, size) / count as f64)
}

/// Cut-and-choose in which only the sacrificed items are shuffled (Araki et al., IEEE S&P 2017).
///
/// Each kept item is checked against B sacrificed ones, and B more are checked against zero, which opens them. A check
/// passes only if both items are right or both wrong. So the wrong sacrificed items must land exactly on the wrong
/// kept ones, which happens with probability at most 1 / C((kept + 1) · B, B).
#[derive(Clone, Copy)]
pub struct CutAndChoose {
    pub kept: usize,
    pub sacrificed: usize,
}

impl CutAndChoose {
    pub fn new(kept: usize) -> Self {
        Self { kept, sacrificed: (kept + 1) * smallest(|size| binomial((kept + 1) * size, size)) }
    }

    /// For each sacrificed item in turn, the kept one that it checks; `None` stands for zero.
    pub fn partners(self, coin: &mut Random) -> Vec<Option<usize>> {
        let mut partners: Vec<_> = (0..self.kept).map(Some).chain([None]).cycle().take(self.sacrificed).collect();
        coin.shuffle(&mut partners);
        partners
    }
}

/// The smallest bucket against which a cheater has long enough odds.
fn smallest(odds: impl Fn(usize) -> f64) -> usize {
    (1..).find(|&size| odds(size) >= SECURITY).expect("the odds grow without bound")
}

/// Products and quotients are rounded alike on every machine, so all parties get the same sizes.
fn binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|index| (n - index) as f64 / (k - index) as f64).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_the_least_that_meet_the_bounds() {
        // Worked out with exact integers.
        assert_eq!([64, 1024, 8192, 1 << 20].map(leaky_triples), [7, 5, 4, 3]);
        assert_eq!([1, 100, 2000, 20_000].map(|kept| CutAndChoose::new(kept).sacrificed / (kept + 1)), [23, 6, 4, 3]);
    }

    #[test]
    fn every_item_has_as_many_partners_in_an_order_that_the_coin_decides() {
        let cut = CutAndChoose::new(100);
        let [first, second] = [1, 2].map(|seed| cut.partners(&mut Random::new(&[seed; 16])));
        assert_ne!(first, second);
        for item in (0..100).map(Some).chain([None]) {
            assert_eq!(first.iter().filter(|&&partner| partner == item).count(), 6);
        }
    }
}
