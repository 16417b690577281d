//! The operations on large arrays of integers, with the shares on an accelerator.
//!
//! Each asks for the same preprocessing and sends the same bytes as its namesake on [`Session`], so no other party can
//! tell. Shares are expanded from their seeds on the device, and only what is opened comes back.

mod masked;
mod open;

use std::num::Wrapping;
use std::ops::Range;

use mpcc_algebra::shares::{Ring, Shape, Shares, SharesRef, Words, word_count};
use mpcc_compute::{Piece, Product, Resident, Store};

pub(crate) use open::Residues;

use crate::{Result, Session};

/// A session whose accelerator takes an operation.
#[derive(Clone, Copy)]
pub struct Accelerated<'a> {
    session: &'a Session,
    device: &'static dyn Store,
}

/// Shares on the accelerator.
#[derive(Clone)]
pub struct Kept {
    device: &'static dyn Store,
    values: Resident,
    macs: Resident,
    len: usize,
}

impl Session {
    /// `None` if an operation on that many elements stays on the CPU.
    #[inline]
    pub fn accelerated(&self, elements: usize) -> Option<Accelerated<'_>> {
        self.store.filter(|device| device.takes(elements)).map(|device| Accelerated { session: self, device })
    }
}

impl Kept {
    pub fn fetch(&self) -> Result<Shares<Ring>> {
        let fetch = |array| -> Result<Vec<Ring>> {
            let mut all = Vec::with_capacity(self.len);
            for part in self.device.read(array) {
                all.extend(part?.into_iter().map(Wrapping));
            }
            Ok(all)
        };
        Ok(Shares { values: fetch(&self.values)?, macs: fetch(&self.macs)? })
    }

    pub fn add(&self, other: &Self) -> Result<Self> {
        self.add_multiple(&self.device.constant(1), u128::BITS, other)
    }

    pub fn subtract(&self, other: &Self) -> Result<Self> {
        self.add_multiple(&self.device.constant(u128::MAX), u128::BITS, other)
    }

    pub fn slice(&self, range: Range<usize>) -> Result<Self> {
        self.map(range.len(), |shares| Ok(self.device.slice(shares, range.clone())?))
    }

    /// The sum of each of `rows` equal rows.
    pub fn sum_rows(&self, rows: usize) -> Result<Self> {
        let shape = Shape { m: rows, k: self.len / rows, n: 1 };
        let (ones, product) = (self.device.constant(1), Product { batch: 1, shape, narrow: false, words_left: false });
        self.map(rows, |shares| Ok(self.device.product(shares, &ones, product)?))
    }

    /// These plus `other` times the low `bits` of public factors.
    fn add_multiple(&self, factors: &Resident, bits: u32, other: &Self) -> Result<Self> {
        let values = self.device.multiply_add(&self.values, factors, bits, &other.values)?;
        let macs = self.device.multiply_add(&self.macs, factors, bits, &other.macs)?;
        Ok(Self { values, macs, len: self.len.max(other.len), ..*self })
    }

    fn map(&self, len: usize, linear: impl Fn(&Resident) -> Result<Resident>) -> Result<Self> {
        Ok(Self { values: linear(&self.values)?, macs: linear(&self.macs)?, len, ..*self })
    }
}

impl Accelerated<'_> {
    /// A single share stands for any number of copies.
    pub fn keep(self, shares: SharesRef<Ring>) -> Result<Kept> {
        let load = |shares| self.load(bytemuck::cast_slice(shares), size_of::<Ring>());
        Ok(Kept { device: self.device, values: load(shares.values)?, macs: load(shares.macs)?, len: shares.len() })
    }

    pub fn add_public(self, to: &Kept, terms: &[u64]) -> Result<Kept> {
        let sum = to.add_multiple(&self.words(Words::Wide(terms))?, u64::BITS, &self.one())?;
        Ok(Kept { len: to.len.max(terms.len()), ..sum })
    }

    pub fn scale(self, shares: &Kept, factors: &[u64]) -> Result<Kept> {
        let product = self.constant(0, 0).add_multiple(&self.words(Words::Wide(factors))?, u64::BITS, shares)?;
        Ok(Kept { len: shares.len.max(factors.len()), ..product })
    }

    /// This party's share of the public 1.
    fn one(self) -> Kept {
        self.constant(self.session.local.leads().into(), self.session.local.secrets.keys.ring.into())
    }

    fn constant(self, value: u128, mac: u128) -> Kept {
        Kept { device: self.device, values: self.device.constant(value), macs: self.device.constant(mac), len: 1 }
    }

    fn words(self, words: Words) -> Result<Resident> {
        let bytes = match words {
            Words::Narrow(words) => bytemuck::cast_slice(words),
            Words::Wide(words) => bytemuck::cast_slice(words),
        };
        self.load(bytes, bytes.len() / word_count(words))
    }

    fn load(self, bytes: &[u8], size: usize) -> Result<Resident> {
        if bytes.len() == size {
            return Ok(self.device.constant(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))));
        }
        self.expand(bytes.len() / size, size, Piece::Bytes(bytes))
    }

    fn expand(self, len: usize, size: usize, piece: Piece) -> Result<Resident> {
        let mut loader = self.device.loader(len, size, &self.session.local.secrets.seed)?;
        loader.push(piece)?;
        Ok(loader.finish())
    }

    /// Some columns of a sequence of lots, which have `len` ring elements in all.
    fn columns<const N: usize>(
        self,
        len: usize,
        lots: impl Iterator<Item = Result<[mpcc_preprocessing::Column<Ring>; N]>>,
    ) -> Result<Vec<Resident>> {
        let loaders = (0..N).map(|_| self.device.loader(len, size_of::<Ring>(), &self.session.local.secrets.seed));
        let mut loaders = loaders.collect::<Result<Vec<_>, _>>()?;
        for lot in lots {
            for (column, loader) in lot?.iter().zip(&mut loaders) {
                column.pieces().try_for_each(|piece| loader.push(piece))?;
            }
        }
        Ok(loaders.into_iter().map(|loader| loader.finish()).collect())
    }

    /// A part from its two [`Self::columns`].
    fn part(self, columns: &[Resident], len: usize) -> Kept {
        Kept { device: self.device, values: columns[0].clone(), macs: columns[1].clone(), len }
    }
}
