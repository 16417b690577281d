//! Works out the values behind a request, and the corrections that make the parties' shares add up to them.

use std::num::Wrapping;
use std::ops::Range;
use std::sync::Arc;

use ark_bls12_377::Fr;
use ark_ff::PrimeField;
use mpcc_algebra::shares::{Dimensions, Ring, WordVec, concatenate, low_bits, slice_words};
use mpcc_net::LinkError;
use zeroize::{Zeroize, ZeroizeOnDrop};

use crate::material::COLUMNS;
use crate::{MaskKind, MaskView, Request, Sample, Secrets, Stock};

/// Knows every party's secrets.
pub struct Dealer {
    parties: Vec<Arc<Secrets>>,
    keys: WholeKeys,
}

#[derive(Zeroize, ZeroizeOnDrop)]
struct WholeKeys {
    ring: u128,
    bits: u64,
    field: Fr,
}

type Sent = Result<(), LinkError>;

impl Dealer {
    pub fn new(parties: Vec<Arc<Secrets>>) -> Self {
        let shares = || parties.iter().map(|party| &party.keys);
        let keys = WholeKeys {
            ring: shares().map(|keys| u128::from(keys.ring)).sum(),
            bits: shares().fold(0, |key, keys| key ^ keys.bits),
            field: shares().map(|keys| keys.field).sum(),
        };
        Self { parties, keys }
    }

    /// Sends the corrections of a valid request, column by column.
    pub fn answer(
        &self,
        number: u64,
        request: &Request,
        corrected: usize,
        send: &mut dyn FnMut(&[u8]) -> Sent,
    ) -> Sent {
        let mut answer = Answer { dealer: self, stream: number * COLUMNS, corrected, send };
        match request {
            Request::Stock { stock, count } => answer.stock(*stock, *count),
            Request::Macs { of, positions } => {
                answer.stream += 1;
                if let MaskKind::Field { owner } = of.mask.kind {
                    answer.field_macs(of.read(&self.parties[owner], positions.clone()))
                } else {
                    answer.ring_macs(total(self.holders(of).map(|holder| of.ring(holder, positions.clone()))))
                }
            }
            Request::Product { left, right, dimensions, narrow } => {
                answer.ring(self.product(left, right, *dimensions, *narrow))
            }
        }
    }

    fn holders(&self, of: &MaskView) -> impl Iterator<Item = &Secrets> {
        let kind = of.mask.kind;
        self.parties.iter().enumerate().filter(move |(party, _)| kind.is_held_by(*party)).map(|(_, secrets)| &**secrets)
    }

    fn words(&self, of: &MaskView, positions: Range<usize>, narrow: bool) -> WordVec {
        if let MaskKind::Words { owner, .. } = of.mask.kind {
            return of.words(&self.parties[owner], positions, narrow);
        }
        let whole = total(self.holders(of).map(|holder| of.ring(holder, positions.clone())));
        WordVec::collect(narrow, whole.iter().map(|value| value.0 as u64))
    }

    fn product(&self, left: &MaskView, right: &MaskView, dimensions: Dimensions, narrow: bool) -> Vec<Ring> {
        let right = self.words(right, 0..dimensions.right_len(), narrow);
        let mut out = vec![0; dimensions.out_len()];
        for piece in dimensions.left_pieces() {
            let rows = self.words(left, piece.clone(), narrow);
            for segment in dimensions.segments(piece.clone()) {
                let left = slice_words(rows.borrow(), segment.left.start - piece.start..segment.left.end - piece.start);
                let right = slice_words(right.borrow(), segment.right);
                mpcc_compute::cpu().matmul_words(&mut out[segment.out], left, right, segment.shape);
            }
        }
        out.into_iter().map(|word| Wrapping(word.into())).collect()
    }
}

fn total<T: Sample>(shares: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    let add = |mut sum: Vec<T>, terms: Vec<T>| {
        sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.plus(term));
        sum
    };
    shares.reduce(add).unwrap_or_default()
}

/// Walks through the columns of one answer, in the order of [`Request::parts`].
struct Answer<'a> {
    dealer: &'a Dealer,
    stream: u64,
    corrected: usize,
    send: &'a mut dyn FnMut(&[u8]) -> Sent,
}

impl Answer<'_> {
    fn stock(&mut self, stock: Stock, count: usize) -> Sent {
        match stock {
            Stock::RingTriple => self.triple(count, |a: Ring, b| a * b, Self::ring_macs),
            Stock::BitTriples => {
                let (a, b) = (self.free_binary(count)?, self.free_binary(count)?);
                let c: Vec<u64> = a.iter().zip(b).map(|(a, b)| a & b).collect();
                self.deal(c.clone())?;
                self.word_macs(&c, 64)
            }
            Stock::FieldTriple => self.triple(count, |a: Fr, b| a * b, Self::field_macs),
            Stock::EdaBit(width) => {
                let words = self.free_words(count, width)?;
                self.ring(words.into_iter().map(|word| Wrapping(word.into())).collect())
            }
            Stock::Blind(width) => {
                let random: Vec<Ring> = self.sum(self.stream + 2, count);
                self.ring(random.into_iter().map(|value| value << usize::from(width)).collect())
            }
            Stock::FieldRandom => {
                let values = self.free(count);
                self.field_macs(values)
            }
            Stock::FieldZero => self.field(vec![Fr::default(); count]),
            Stock::FieldDaBit => {
                let bits = self.free_words(count, 1)?;
                self.field(bits.into_iter().map(Fr::from).collect())
            }
            Stock::FieldEdaBit => {
                let values: Vec<Fr> = self.sum(self.stream + 2, count);
                let limbs: Vec<u64> = values.iter().flat_map(|value| value.into_bigint().0).collect();
                self.deal(limbs.clone())?;
                self.word_macs(&limbs, 64)?;
                self.stream += 1;
                self.field_macs(values)
            }
        }
    }

    fn triple<T: Sample>(
        &mut self,
        count: usize,
        times: impl Fn(T, T) -> T,
        macs: fn(&mut Self, Vec<T>) -> Sent,
    ) -> Sent {
        let a: Vec<T> = self.free(count);
        macs(self, a.clone())?;
        let b: Vec<T> = self.free(count);
        let c: Vec<T> = a.iter().zip(&b).map(|(&a, &b)| times(a, b)).collect();
        macs(self, b)?;
        self.deal(c.clone())?;
        macs(self, c)
    }

    fn free_words(&mut self, count: usize, width: u8) -> Result<Vec<u64>, LinkError> {
        let words: Vec<u64> = self.free::<u64>(count).into_iter().map(|word| word & low_bits(width)).collect();
        self.word_macs(&words, width)?;
        Ok(words)
    }

    fn ring(&mut self, values: Vec<Ring>) -> Sent {
        self.deal(values.clone())?;
        self.ring_macs(values)
    }

    fn field(&mut self, values: Vec<Fr>) -> Sent {
        self.deal(values.clone())?;
        self.field_macs(values)
    }

    fn ring_macs(&mut self, mut values: Vec<Ring>) -> Sent {
        values.iter_mut().for_each(|value| *value *= self.dealer.keys.ring);
        self.deal(values)
    }

    fn field_macs(&mut self, mut values: Vec<Fr>) -> Sent {
        values.iter_mut().for_each(|value| *value *= self.dealer.keys.field);
        self.deal(values)
    }

    fn free_binary(&mut self, count: usize) -> Result<Vec<u64>, LinkError> {
        let (words, mut macs) = (self.free(count), vec![0; count]);
        mpcc_compute::cpu().binary_multiply_add(&mut macs, &words, self.dealer.keys.bits);
        self.deal(macs)?;
        Ok(words)
    }

    /// The bulk of what circuits take, so the corrections are made in one buffer.
    fn word_macs(&mut self, words: &[u64], width: u8) -> Sent {
        let (lanes, count) = (concatenate(words, width), words.len() * usize::from(width));
        let mut macs = self.others(64 * lanes.len());
        mpcc_compute::cpu().xor_key_where(&mut macs, bytemuck::cast_slice(&lanes), self.dealer.keys.bits);
        (self.send)(bytemuck::cast_slice(&macs[..count]))
    }

    /// The values of the next column, which is free.
    fn free<T: Sample>(&mut self, count: usize) -> Vec<T> {
        self.stream += 1;
        self.sum(self.stream - 1, count)
    }

    fn sum<T: Sample>(&self, stream: u64, count: usize) -> Vec<T> {
        total(self.dealer.parties.iter().map(|party| T::collect(count, |bytes| party.prg.fill(stream, 0, bytes))))
    }

    /// Makes the next column add up to `values`.
    fn deal<T: Sample>(&mut self, mut values: Vec<T>) -> Sent {
        let others = self.others(values.len());
        values.iter_mut().zip(others).for_each(|(value, share)| *value = value.minus(share));
        (self.send)(&T::bytes(&values))
    }

    /// The sum of the shares of the next column that are not corrected.
    fn others<T: Sample>(&mut self, count: usize) -> Vec<T> {
        let parties = self.dealer.parties.iter().enumerate().filter(|(party, _)| *party != self.corrected);
        let sum = total(parties.map(|(_, party)| T::collect(count, |bytes| party.prg.fill(self.stream, 0, bytes))));
        self.stream += 1;
        if sum.is_empty() { T::collect(count, |_| ()) } else { sum }
    }
}
