//! Random bits that are shared both as bits and in a domain (Rotaru and Wood, ePrint 2019/207).
//!
//! Each party puts in bits of its own, twice. Cut-and-choose confirms that both are the same bit: once the XOR of two
//! bits is open, their values must be equal or add up to 1. The result is the XOR of everyone's, by multiplication.

use crate::buckets::CutAndChoose;
use crate::domain::Domain;
use crate::element::{Bit, Share, bit_at};
use crate::party::Party;
use crate::{Check, Result};

/// The daBits of a batch.
const BATCH: usize = 1 << 12;

#[derive(Clone, Copy, Default)]
pub struct DaBit<D> {
    pub bit: Bit,
    pub value: Share<D>,
}

impl Party {
    pub fn dabits<D: Domain>(&mut self, count: usize) -> Result<Vec<DaBit<D>>> {
        self.in_batches(count, BATCH, |party, count| {
            let cut = CutAndChoose::new(count);
            let words = party.net.random.words((cut.kept + cut.sacrificed).div_ceil(64));
            let value = |index| D::from(1).times_bit(bit_at(&words, index));
            let values: Vec<D> = (0..cut.kept + cut.sacrificed).map(value).collect();
            let mut each = party.private_dabits(cut, &words, &values)?.into_iter();
            let first = each.next().unwrap_or_default();
            each.try_fold(first, |sums, terms| party.xor(&sums, &terms))
        })
    }

    /// Shares of each party's kept daBits, which come before the sacrificed ones.
    pub fn private_dabits<D: Domain>(
        &mut self,
        cut: CutAndChoose,
        words: &[u64],
        values: &[D],
    ) -> Result<Vec<Vec<DaBit<D>>>> {
        let (bits, values) = (self.private_bits(words)?.shares, self.authenticate(values, |_| values.len())?);
        let join = |(bits, values): (Vec<Bit>, Vec<Share<D>>)| -> Vec<DaBit<D>> {
            bits.into_iter().zip(values).map(|(bit, value)| DaBit { bit, value }).collect()
        };
        let mut each: Vec<_> = bits.into_iter().zip(values).map(join).collect();

        let (partners, mut pairs) = (cut.partners(&mut self.net.toss()?), Vec::new());
        for dabits in &mut each {
            let sacrificed = dabits.split_off(cut.kept);
            let kept = partners.iter().map(|partner| partner.map_or_else(DaBit::default, |index| dabits[index]));
            pairs.extend(kept.zip(sacrificed));
        }
        let differ = self.open_bits(&pairs.iter().map(|(kept, other)| kept.bit + other.bit).collect::<Vec<_>>())?;
        self.check_opened_bits()?;
        let one = self.one(D::key(&self.secrets.keys));
        let residue = |(index, (kept, other)): (usize, &(DaBit<D>, DaBit<D>))| {
            (kept.value - other.xor_public(bit_at(&differ, index), one)).mac
        };
        self.check(&pairs.iter().enumerate().map(residue).collect::<Vec<_>>(), Check::DaBit)?;
        Ok(each)
    }

    fn xor<D: Domain>(&mut self, left: &[DaBit<D>], right: &[DaBit<D>]) -> Result<Vec<DaBit<D>>> {
        let products = self.multiply(&left.iter().zip(right).map(|(x, y)| [x.value, y.value]).collect::<Vec<_>>())?;
        let xor = |((x, y), both): ((&DaBit<D>, &DaBit<D>), Share<D>)| DaBit {
            bit: x.bit + y.bit,
            value: x.value + y.value - both - both,
        };
        Ok(left.iter().zip(right).zip(products).map(xor).collect())
    }
}

impl<D: Domain> DaBit<D> {
    /// The value of this bit XOR a public one.
    pub fn xor_public(self, bit: u64, one: Share<D>) -> Share<D> {
        if bit == 1 { one - self.value } else { self.value }
    }
}
