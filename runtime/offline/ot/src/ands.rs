//! Triples of bits: leaky ANDs, combined in random buckets (Wang, Ranellucci and Katz, ePrint 2017/189).
//!
//! The shares of a choose in OTs whose factors are the shares of b and of its MAC. That gives shares of c and of what
//! c's MAC must be, which is compared with the MAC that c gets. A wrong c takes a guess of the key. A cheater can still
//! guess a, so a is the XOR of a bucket's.
//!
//! The paper hashes rows of the MAC key for those OTs. Here a second key does that, and one extension under both keys
//! binds the OTs to the authenticated a.

use crate::element::{Binary, Bit, Element, bit_at, pack};
use crate::party::{Party, Purpose};
use crate::{Check, Result, buckets};

/// The triples of a batch.
const BATCH: usize = 1 << 15;

impl Party {
    /// Makes sure that `count` triples are at hand, so that they come from large batches.
    pub fn reserve_ands(&mut self, count: usize) -> Result<()> {
        let missing = count.saturating_sub(self.and_triples.len());
        let more = self.in_batches(missing, BATCH, |party, count| party.combined_ands(count.next_multiple_of(64)))?;
        self.and_triples.extend(more);
        Ok(())
    }

    pub fn take_ands(&mut self, count: usize) -> Result<Vec<[Bit; 3]>> {
        self.reserve_ands(count)?;
        Ok(self.and_triples.split_off(self.and_triples.len() - count))
    }

    /// The AND of each pair, by Beaver's method. It is unchecked until [`Self::check_opened_bits`].
    pub fn and(&mut self, pairs: impl ExactSizeIterator<Item = [Bit; 2]>) -> Result<Vec<Bit>> {
        let (triples, one) = (self.take_ands(pairs.len())?, self.one_bit());
        let masked: Vec<Bit> = pairs.zip(&triples).flat_map(|([x, y], &[a, b, _])| [x - a, y - b]).collect();
        let opened = self.open_bits(&masked)?;
        let product = |(index, [a, b, c]): (usize, [Bit; 3])| {
            let (d, e) = (bit_at(&opened, 2 * index), bit_at(&opened, 2 * index + 1));
            c + b.times_bit(d) + a.times_bit(e) + one.times_bit(d & e)
        };
        Ok(triples.into_iter().enumerate().map(product).collect())
    }

    fn combined_ands(&mut self, count: usize) -> Result<Vec<[Bit; 3]>> {
        let size = buckets::leaky_triples(count);
        let mut leaky = self.leaky_ands(count * size / 64)?;
        self.net.toss()?.shuffle(&mut leaky);

        let mut differences = Vec::with_capacity(count * (size - 1));
        for bucket in leaky.chunks(size) {
            differences.extend(bucket[1..].iter().map(|[_, b, _]| *b - bucket[0][1]));
        }
        let opened = self.open_bits(&differences)?;
        self.check_opened_bits()?;
        let combine = |(index, bucket): (usize, &[[Bit; 3]])| {
            let others = (index * (size - 1)..).zip(&bucket[1..]);
            others.fold(bucket[0], |[a, b, c], (at, &[x, _, z])| [a + x, b, c + z + x.times_bit(bit_at(&opened, at))])
        };
        Ok(leaky.chunks(size).enumerate().map(combine).collect())
    }

    fn leaky_ands(&mut self, words: usize) -> Result<Vec<[Bit; 3]>> {
        let (choices, factors) = (self.net.random.words(words), self.net.random.words(words));
        let correlations = self.extend(&[Purpose::Transfers, Purpose::Bits], &choices)?;
        let (a, b) = (self.shared_bits_of(&choices, &correlations, 2), self.shared_bits(&factors)?);
        let products = self.products(&correlations, &choices, |row| b[row])?;
        drop(correlations);
        let c = self.shared_bits(&pack(&products))?;
        self.check_authentication(&[&a, &b, &c])?;
        let residues: Vec<Binary> = products.iter().zip(&c).map(|(product, c)| product.mac - c.mac).collect();
        self.check_bit_residues(&residues, Check::And)?;
        Ok(a.into_iter().zip(b).zip(c).map(|((a, b), c)| [a, b, c]).collect())
    }
}
