//! A device's [`Store`] as a [`Place`]. Shares are expanded from their seeds there, and only what is opened comes back.

use std::collections::VecDeque;
use std::iter::{once, once_with};
use std::num::Wrapping;
use std::ops::Range;

use mpcc_algebra::shares::{Dimensions, Ring, Shape, Shares, SharesRef, Words, blocks, low_bits, word_count};
use mpcc_compute::{Loader, Piece, Product, Resident, Store};
use mpcc_preprocessing::{Column, MaskView};

use super::{Drawn, IntegerPlace, Opener, Place};
use crate::check::Residue;
use crate::opening::{Opening, Opens};
use crate::tasks::exchange;
use crate::{Domain, Integers, Local, Result, Session, Side, Term, Tiles};

#[derive(Clone, Copy)]
pub struct Accelerator<'a> {
    local: &'a Local,
    store: &'static dyn Store,
}

/// Shares on an accelerator. A single one stands for any number of copies.
#[derive(Clone)]
pub struct Kept {
    store: &'static dyn Store,
    values: Resident,
    macs: Resident,
}

/// Opened values. Only the low `bits` of the array's elements are theirs.
pub struct Opened {
    array: Resident,
    bits: u32,
    words: Vec<u64>,
}

/// The residues of arrays that were opened together.
pub struct Residues {
    store: &'static dyn Store,
    arrays: Vec<Resident>,
    len: usize,
    block: usize,
}

impl Session {
    /// `None` if an operation on that many elements stays on the CPU.
    #[inline]
    pub fn accelerator(&self, elements: usize) -> Option<Accelerator<'_>> {
        self.store.filter(|store| store.takes(elements)).map(|store| Accelerator { local: &self.local, store })
    }
}

impl Kept {
    pub fn fetch(&self, len: usize) -> Result<Shares<Ring>> {
        let mut shares = Shares::with_capacity(len);
        for (array, all) in [(&self.values, &mut shares.values), (&self.macs, &mut shares.macs)] {
            for part in self.store.read(array) {
                all.extend(part?.into_iter().map(Wrapping));
            }
        }
        Ok(shares)
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        self.map(|shares| self.store.slice(shares, range.clone()))
    }

    /// These plus `other` times the low `bits` of public factors.
    fn plus(&self, factors: &Resident, bits: u32, other: &Self) -> Self {
        let values = self.store.multiply_add(&self.values, factors, bits, &other.values);
        Self { values, macs: self.store.multiply_add(&self.macs, factors, bits, &other.macs), ..*self }
    }

    fn map(&self, linear: impl Fn(&Resident) -> Resident) -> Self {
        Self { values: linear(&self.values), macs: linear(&self.macs), ..*self }
    }
}

impl Accelerator<'_> {
    pub fn keep(self, shares: SharesRef<Ring>) -> Kept {
        let upload = |shares| self.upload(bytemuck::cast_slice(shares), size_of::<Ring>());
        Kept { store: self.store, values: upload(shares.values), macs: upload(shares.macs) }
    }

    /// This party's share of a public 0 or 1.
    fn bit(self, bit: bool) -> Kept {
        let (value, mac) = (bit && self.local.leads(), u64::from(bit) * self.local.secrets.keys.ring);
        Kept { store: self.store, values: self.store.constant(value.into()), macs: self.store.constant(mac.into()) }
    }

    fn public(self, words: Words) -> Resident {
        self.upload(words.bytes(), words.bytes().len() / word_count(words))
    }

    fn upload(self, bytes: &[u8], size: usize) -> Resident {
        if bytes.len() == size {
            return self.store.constant(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)));
        }
        self.expand(bytes.len() / size, size, Piece::Bytes(bytes))
    }

    fn expand(self, len: usize, size: usize, piece: Piece) -> Resident {
        let mut loader = self.loader(len, size);
        loader.push(piece);
        loader.finish()
    }

    fn loader(self, len: usize, size: usize) -> Box<dyn Loader> {
        self.store.loader(len, size, &self.local.secrets.seed)
    }
}

impl Place<Integers> for Accelerator<'_> {
    const WHOLE: bool = true;
    type Shares = Kept;
    type Operand<'a> = &'a Kept;
    type Out<'a> = &'a mut Kept;
    type Opened = Opened;
    type Column = Resident;

    fn zeros(self, _: usize) -> Kept {
        self.bit(false)
    }

    fn spans(shares: &mut Kept, _: usize) -> impl Iterator<Item = Self::Out<'_>> {
        once(shares)
    }

    fn slice<'a>(whole: Self::Operand<'a>, _: Range<usize>) -> Self::Operand<'a> {
        whole
    }

    fn draw<const N: usize>(
        self,
        len: usize,
        lots: impl Iterator<Item = Drawn<[Column<Ring>; N]>>,
    ) -> impl Iterator<Item = Drawn<[Resident; N]>> {
        once_with(move || {
            let mut loaders = [(); N].map(|()| self.loader(len, size_of::<Ring>()));
            for drawn in lots {
                for (column, loader) in drawn?.1.iter().zip(&mut loaders) {
                    column.pieces().for_each(|piece| loader.push(piece));
                }
            }
            Ok((0..len, loaders.map(|loader| loader.finish())))
        })
    }

    fn part(self, values: Resident, macs: Resident) -> Kept {
        Kept { store: self.store, values, macs }
    }

    fn subtract_from(self, from: &Kept, mask: Kept) -> Kept {
        self.subtract(from, &mask)
    }

    fn set(out: &mut &mut Kept, shares: Kept) {
        **out = shares;
    }

    fn add_multiple(self, out: &mut &mut Kept, factors: &Opened, shares: &Kept) {
        **out = out.plus(&factors.array, factors.bits, shares);
    }

    fn subtract_product(self, out: &mut &mut Kept, left: &Opened, right: &Opened) {
        let [zero, minus_one] = [0, u128::MAX].map(|value| self.store.constant(value));
        let negated = self.store.multiply_add(&zero, &right.array, right.bits, &minus_one);
        **out = out.plus(&self.store.multiply_add(&zero, &left.array, left.bits, &negated), u64::BITS, &self.bit(true));
    }

    async fn open<I: Send, S: Send, O: Send, const N: usize>(
        self,
        Opener { session, domain, len, block }: Opener<'_, Integers>,
        mut spans: impl Iterator<Item = Result<I>>,
        mask: impl Fn(I) -> (S, [Kept; N]) + Sync,
        then: impl Fn(S, [Opened; N]) -> O + Sync,
    ) -> Result<Vec<O>> {
        let (store, (state, masked)) = (self.store, mask(spans.next().expect("there is one span")?));
        let mut turns = blocks(len, block).flat_map(|block| (0..N).map(move |array| (array, block.len())));
        let mut readers = masked.each_ref().map(|array| (store.read(&array.values), VecDeque::new()));
        let read = turns.clone().map(move |(array, count)| {
            let (parts, read) = &mut readers[array];
            while read.len() < count {
                read.extend(parts.next().expect("an array has its length")?);
            }
            Ok(read.drain(..count).map(Wrapping).collect::<Vec<_>>())
        });
        let encode = |values: Vec<_>| ((), [Opening { message: domain.encode(&values), macs: vec![(); values.len()] }]);
        let sent = session.send_all(read, encode)?.into_iter().map(Ok);
        exchange().await;

        let mut loaded = [(); N].map(|()| (self.loader(len, size_of::<Ring>()), Vec::with_capacity(len)));
        let load = |values: Vec<Ring>| {
            let (loader, words) = &mut loaded[turns.next().expect("each block has its turn").0];
            loader.push(Piece::Bytes(bytemuck::cast_slice(&values)));
            words.extend(values.iter().map(|value| value.0 as u64 & low_bits(domain.width)));
            Ok(())
        };
        session.receive_all(Sums(domain), sent, |(), [values]| values, load)?;
        let opened = loaded.map(|(loader, words)| Opened { array: loader.finish(), bits: domain.width.into(), words });

        let key = u128::from(self.local.secrets.keys.ring);
        let [zero, negated_key, scale] = [0, key.wrapping_neg(), 1 << domain.spare_bits()].map(|it| store.constant(it));
        let residue = |(masked, opened): (Kept, &Opened)| {
            let residue = store.multiply_add(&masked.macs, &opened.array, u128::BITS, &negated_key);
            store.multiply_add(&zero, &residue, u128::BITS, &scale)
        };
        let residues = Residues { store, arrays: masked.into_iter().zip(&opened).map(residue).collect(), len, block };
        session.unchecked.borrow_mut().extend(vec![Residue::Kept(residues.into())]);
        Ok(vec![then(state, opened)])
    }
}

impl IntegerPlace for Accelerator<'_> {
    fn borrow(shares: &Kept) -> Self::Operand<'_> {
        shares
    }

    fn words(opened: Opened) -> Vec<u64> {
        opened.words
    }

    /// The device expands consecutive elements of a mask. Any other view is gathered here.
    fn mask_shares(self, of: &MaskView, span: Range<usize>, macs: &Self::Column) -> Kept {
        let values = match of.view.as_range() {
            _ if !of.mask.kind.is_held_by(self.local.party) => self.store.constant(0),
            Some(range) => self.expand(span.len(), of.mask.size(), of.mask.piece(range)),
            None => self.upload(bytemuck::cast_slice(&of.ring(&self.local.secrets, span)), size_of::<Ring>()),
        };
        Kept { store: self.store, values, macs: macs.clone() }
    }

    fn copy(of: &Kept, _: usize) -> Kept {
        of.clone()
    }

    fn add(self, left: &Kept, right: &Kept) -> Kept {
        left.plus(&self.store.constant(1), u128::BITS, right)
    }

    fn subtract(self, left: &Kept, right: &Kept) -> Kept {
        left.plus(&self.store.constant(u128::MAX), u128::BITS, right)
    }

    fn add_words(self, shares: Kept, terms: Words) -> Kept {
        shares.plus(&self.public(terms), u64::BITS, &self.bit(true))
    }

    fn scale(self, shares: &Kept, factors: &[u64]) -> Kept {
        self.bit(false).plus(&self.public(Words::Wide(factors)), u64::BITS, shares)
    }

    fn sum_rows(self, shares: &Kept, m: usize, k: usize) -> Kept {
        let product = Product { batch: 1, shape: Shape { m, k, n: 1 }, narrow: false, words_left: false };
        shares.map(|shares| self.store.product(shares, &self.store.constant(1), product))
    }

    fn times(self, _: &Tiles, shares: &Kept, _: Range<usize>, term: Term) -> (usize, Kept) {
        let (Dimensions { batch, m, k, n }, narrow) = (term.dimensions, matches!(term.public, Words::Narrow(_)));
        let product = Product { batch, shape: Shape { m, k, n }, narrow, words_left: term.side == Side::Right };
        let public = self.public(term.public);
        let times = |shares: &Resident| match term.side {
            Side::Left => self.store.product(shares, &public, product),
            Side::Right => self.store.product(&public, shares, product),
        };
        (0, shares.map(times))
    }

    fn add_at(self, sum: &mut Kept, _: usize, part: Kept) {
        *sum = self.add(sum, &part);
    }
}

/// Opens integers whose MACs are on the accelerator.
#[derive(Clone, Copy)]
struct Sums(Integers);

impl Opens for Sums {
    type Mac = ();
    type Clear = Ring;

    /// The empty residue reserves the stream of weights that the block has at every party.
    fn resolve(self, messages: &[Vec<u8>], macs: Vec<()>, _: &Local) -> Result<(Vec<Ring>, Residue)> {
        Ok(((0..macs.len()).map(|index| self.0.sum_at(messages, index)).collect(), Residue::Ring(Vec::new())))
    }
}

impl Residues {
    pub(crate) fn bytes(&self) -> usize {
        self.arrays.len() * self.len * size_of::<Ring>()
    }

    /// Their weighted sum. The streams that their blocks have reserved are the last before `end`.
    pub(crate) fn weigh(&self, seed: &[u8; 16], end: u64) -> Result<Ring> {
        let dot = Product { batch: 1, shape: Shape { m: 1, k: self.len, n: 1 }, narrow: false, words_left: true };
        let (first, mut total) = (end - (self.arrays.len() * self.len.div_ceil(self.block)) as u64, Ring::default());
        for (first, array) in (first..).zip(&self.arrays) {
            let mut weights = self.store.loader(self.len, size_of::<u64>(), seed);
            for (stream, block) in (first..).step_by(self.arrays.len()).zip(blocks(self.len, self.block)) {
                weights.push(Piece::Seeded { stream, offset: 0, bytes: block.len() * size_of::<u64>() });
            }
            for sum in self.store.read(&self.store.product(&weights.finish(), array, dot)) {
                total += sum?.into_iter().map(Wrapping).sum::<Ring>();
            }
        }
        Ok(total)
    }
}
