//! Multiplication triples, as in SPDZ2k. Scalars take the same route, which is MASCOT's with the bits of a combined at
//! once.
//!
//! Many random bits are multiplied with b. Two random combinations of them give (a, c) and (â, ĉ), which are uniform
//! even if a cheater has learnt some bits. The second is sacrificed to check the first. In the ring, MACs modulo 2^192
//! bind the sacrifice's openings in all 128 bits; with fewer, a cheater could pass with a guess of b's lowest bit.
//! There c is right modulo 2^64.
//!
//! A ring triple can still leak b. A cheater who authenticates â + 2^127 makes the sacrifice find the error 2^127 · b,
//! and so passes exactly if b is even. Ring triples are therefore combined in random buckets, as leaky ANDs are.

use crate::domain::Domain;
use crate::element::{Element, Share, bit_at, choice};
use crate::party::{Party, Purpose};
use crate::{Check, Error, Result, buckets};

/// The OTs of a batch.
const BATCH_OTS: usize = 1 << 19;
/// The triples that are made from one shuffle.
const BATCH_BUCKETS: usize = 1 << 14;

impl Party {
    pub fn triples<D: Domain>(&mut self, count: usize) -> Result<Vec<[Share<D>; 3]>> {
        if !D::HAS_ZERO_DIVISORS {
            return self.right_triples(count);
        }
        self.in_batches(count, BATCH_BUCKETS, |party, count| {
            let buckets = count.max(2);
            let size = buckets::leaky_triples(buckets);
            let leaky = party.right_triples(buckets * size)?;
            let mut triples = party.combine(leaky, size)?;
            triples.truncate(count);
            Ok(triples)
        })
    }

    /// One triple from each random bucket of `size`, whose b is the sum of theirs. It keeps the first one's a.
    pub fn combine<D: Domain>(&mut self, mut leaky: Vec<[Share<D>; 3]>, size: usize) -> Result<Vec<[Share<D>; 3]>> {
        self.net.toss()?.shuffle(&mut leaky);
        let differences = leaky.chunks(size).flat_map(|bucket| bucket[1..].iter().map(|[a, ..]| bucket[0][0] - *a));
        let (opened, residues) = self.open(&differences.collect::<Vec<_>>())?;
        self.check(&residues, Check::Opening)?;
        let combined = leaky.chunks(size).zip(opened.chunks(size - 1)).map(|(bucket, differences)| {
            let others = bucket[1..].iter().zip(differences);
            others.fold(bucket[0], |[a, b, c], (&[_, y, z], &difference)| [a, b + y, c + z + y * difference])
        });
        Ok(combined.collect())
    }

    /// Triples that have passed the sacrifice.
    pub fn right_triples<D: Domain>(&mut self, count: usize) -> Result<Vec<[Share<D>; 3]>> {
        self.in_batches(count, BATCH_OTS / D::OTS_PER_TRIPLE, |party, count| {
            let candidates = party.candidate_triples::<D>(count)?;
            let padding = party.net.random.elements(5 * count);
            let lifted = candidates.as_flattened().iter().zip(padding).map(|(&plain, padding)| D::lift(plain, padding));
            let shares = party.authenticate_shared(&lifted.collect::<Vec<_>>())?;
            party.sacrifice(shares.as_chunks().0)
        })
    }

    /// The products of pairs of authenticated values, by Beaver's method, checked.
    pub fn multiply<D: Domain>(&mut self, pairs: &[[Share<D>; 2]]) -> Result<Vec<Share<D>>> {
        let triples = self.triples::<D>(pairs.len())?;
        let masked: Vec<_> = pairs.iter().zip(&triples).flat_map(|(&[x, y], &[a, b, _])| [x - a, y - b]).collect();
        let (opened, residues) = self.open(&masked)?;
        self.check(&residues, Check::Opening)?;
        let one = self.one(D::key(&self.secrets.keys));
        let product = |(&[a, b, c], &[d, e]): (&[Share<D>; 3], &[D; 2])| c + b * d + a * e + one * (d * e);
        Ok(triples.iter().zip(opened.as_chunks().0).map(product).collect())
    }

    /// Shares of a, b, c, â and ĉ, without MACs.
    fn candidate_triples<D: Domain>(&mut self, count: usize) -> Result<Vec<[D::Plain; 5]>> {
        let bits = self.net.random.words(count * D::OTS_PER_TRIPLE / 64);
        let b: Vec<D::Plain> = self.net.random.elements(count);
        let correlations = self.extend(&[Purpose::Transfers], &bits)?;
        let products = self.products(&correlations, &bits, |row| b[row / D::OTS_PER_TRIPLE])?;

        let mut coin = self.net.toss()?;
        let weights: [Vec<D::Plain>; 2] = [(); 2].map(|()| coin.elements(D::OTS_PER_TRIPLE));
        let each = bits.chunks(D::OTS_PER_TRIPLE / 64).zip(products.chunks(D::OTS_PER_TRIPLE)).zip(b);
        let candidates = each.map(|((bits, products), b)| {
            let bits: Vec<_> = (0..D::OTS_PER_TRIPLE).map(|index| choice(bit_at(bits, index))).collect();
            let [(a, c), (spare_a, spare_c)] = weights.each_ref().map(|weights| {
                let (mut a, mut c) = (D::Plain::default(), D::Plain::default());
                for ((&weight, &product), &bit) in weights.iter().zip(products).zip(&bits) {
                    (a, c) = (a + weight.times(bit), c + weight * product);
                }
                (a, c)
            });
            [a, b, c, spare_a, spare_c]
        });
        Ok(candidates.collect())
    }

    /// For a random t, opens ρ = ta − â and then tc − ĉ − ρb, which must be zero but for its padding.
    fn sacrifice<D: Domain>(&mut self, candidates: &[[Share<D>; 5]]) -> Result<Vec<[Share<D>; 3]>> {
        let t: D = self.net.toss()?.elements(1)[0];
        let masked: Vec<_> = candidates.iter().map(|&[a, _, _, spare_a, _]| a * t - spare_a).collect();
        let (rho, residues) = self.open(&masked)?;
        let error = |(&[_, b, c, _, spare_c], rho): (&[Share<D>; 5], D)| c * t - spare_c - b * rho;
        let (errors, more_residues) = self.open(&candidates.iter().zip(rho).map(error).collect::<Vec<_>>())?;
        if errors.iter().any(|error| error.plain() != D::Plain::default()) {
            return Err(Error::Failed(Check::Triple));
        }
        self.check(&[residues, more_residues].concat(), Check::Opening)?;
        Ok(candidates.iter().map(|&[a, b, c, ..]| [a, b, c]).collect())
    }
}
