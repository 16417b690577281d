//! Makes each kind of stock, and lays it out in the columns of [`Stock::parts`].

use ark_bls12_377::Fr;
use mpcc_preprocessing::{Sample, Stock};

use crate::Result;
use crate::domain::Domain;
use crate::edabits::EdaBit;
use crate::element::{Bit, Share, Wide, add_to, pack};
use crate::party::Party;

/// The random values of a batch.
const BATCH: usize = 1 << 12;

impl Party {
    pub fn stock(&mut self, stock: Stock, count: usize) -> Result<Vec<u8>> {
        match stock {
            Stock::RingTriple => self.triple_columns::<Wide>(count),
            Stock::FieldTriple => self.triple_columns::<Fr>(count),
            Stock::BitTriples => {
                let triples = self.take_ands(64 * count)?;
                let [a, b, c] = [0, 1, 2].map(|part| triples.iter().map(|triple| triple[part]).collect::<Vec<Bit>>());
                let word_macs = |bits: &[Bit]| {
                    let mut macs = vec![0; count];
                    mpcc_compute::cpu().pack_macs(&mut macs, 0, &bit_macs(bits));
                    macs
                };
                Ok(u64::bytes(&[pack(&a), word_macs(&a), pack(&b), word_macs(&b), pack(&c), bit_macs(&c)].concat())
                    .into())
            }
            Stock::EdaBit(1) => self.dabit_columns::<Wide>(count),
            Stock::FieldDaBit => self.dabit_columns::<Fr>(count),
            Stock::EdaBit(width) => {
                let edabits = self.ring_edabits(width, count)?;
                Ok(self.edabit_columns(edabits, width.into()))
            }
            Stock::FieldEdaBit => {
                let edabits = self.field_edabits(count)?;
                Ok(self.edabit_columns(edabits, 256))
            }
            Stock::Blind(width) => {
                let (random, scale) = (self.random::<Wide>(count)?, Wide::new(std::num::Wrapping(1 << width), 0));
                Ok(self.columns(random.into_iter().map(|share| share * scale)))
            }
            Stock::FieldRandom => {
                let random = self.random::<Fr>(count)?;
                Ok(self.columns(random.into_iter()))
            }
            Stock::FieldZero => Ok(self.columns(std::iter::repeat_n(Share::<Fr>::default(), count))),
        }
    }

    /// The two columns of a part. Shares of zero make the honest parties' shares uniform, as a dealer's are.
    pub fn columns<D: Domain>(&mut self, shares: impl ExactSizeIterator<Item = Share<D>> + Clone) -> Vec<u8> {
        let [mut values, mut macs] = [(); 2].map(|()| self.net.zeros::<D::Plain>(shares.len()));
        add_to(&mut values, shares.clone().map(|share| share.value.plain()));
        add_to(&mut macs, shares.map(|share| share.mac.plain()));
        [Sample::bytes(&values), Sample::bytes(&macs)].concat()
    }

    fn random<D: Domain>(&mut self, count: usize) -> Result<Vec<Share<D>>> {
        self.in_batches(count, BATCH, |party, count| {
            let own = party.net.random.elements(count);
            party.authenticate_shared(&own)
        })
    }

    fn triple_columns<D: Domain>(&mut self, count: usize) -> Result<Vec<u8>> {
        let triples = self.triples::<D>(count)?;
        Ok([0, 1, 2].map(|part| self.columns(triples.iter().map(|triple| triple[part]))).concat())
    }

    fn dabit_columns<D: Domain>(&mut self, count: usize) -> Result<Vec<u8>> {
        let dabits = self.dabits::<D>(count)?.into_iter();
        Ok(self.edabit_columns(dabits.map(|dabit| EdaBit { bits: vec![dabit.bit], value: dabit.value }).collect(), 1))
    }

    fn edabit_columns<D: Domain>(&mut self, mut edabits: Vec<EdaBit<D>>, width: usize) -> Vec<u8> {
        edabits.iter_mut().for_each(|edabit| edabit.bits.resize(width, Bit::default()));
        let words: Vec<u64> = edabits.iter().flat_map(|edabit| pack(&edabit.bits)).collect();
        let macs: Vec<u64> = edabits.iter().flat_map(|edabit| bit_macs(&edabit.bits)).collect();
        [&*u64::bytes(&words), &u64::bytes(&macs), &self.columns(edabits.iter().map(|edabit| edabit.value))].concat()
    }
}

fn bit_macs(bits: &[Bit]) -> Vec<u64> {
    bits.iter().map(|bit| bit.mac.0).collect()
}
