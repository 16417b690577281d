//! Openings whose residues stay on the accelerator, and Beaver's products.

use std::num::Wrapping;

use mpcc_algebra::shares::{Ring, Shape, blocks};
use mpcc_compute::{Piece, Product, Resident, Store};
use mpcc_preprocessing::kinds::RingTriple;
use mpcc_preprocessing::kinds::triple::Triple;

use super::{Accelerated, Kept};
use crate::check::Residue;
use crate::opening::BLOCK;
use crate::tasks::exchange;
use crate::{Domain, Integers, Result};

/// The residues of arrays that were opened together. On the CPU each block of each would be a [`Residue`].
pub struct Residues {
    device: &'static dyn Store,
    arrays: Vec<Resident>,
    len: usize,
    block: usize,
}

impl Residues {
    /// How many residues these would be, and their elements.
    pub(crate) fn size(&self) -> (usize, usize) {
        (self.arrays.len() * self.len.div_ceil(self.block), self.arrays.len() * self.len)
    }

    /// Their weighted sum. Each block of each array takes a stream of weights, from `first` on.
    pub(crate) fn weigh(&self, seed: &[u8; 16], first: u64) -> Result<Ring> {
        let dot = Product { batch: 1, shape: Shape { m: 1, k: self.len, n: 1 }, narrow: false, words_left: true };
        let mut total = Ring::default();
        for (first, array) in (first..).zip(&self.arrays) {
            let mut weights = self.device.loader(self.len, size_of::<u64>(), seed)?;
            for (stream, block) in (first..).step_by(self.arrays.len()).zip(blocks(self.len, self.block)) {
                weights.push(Piece::Seeded { stream, offset: 0, bytes: block.len() * size_of::<u64>() })?;
            }
            for sum in self.device.read(&self.device.product(&weights.finish(), array, dot)?) {
                total += sum?.into_iter().map(Wrapping).sum::<Ring>();
            }
        }
        Ok(total)
    }
}

impl Accelerated<'_> {
    /// See [`Session::multiply`](crate::Session::multiply). One operand may be a single share.
    pub async fn multiply(self, domain: Integers, x: &Kept, y: &Kept) -> Result<Kept> {
        let (len, bits) = (x.len.max(y.len), domain.width.into());
        let lots = blocks(len, BLOCK).map(|block| self.session.stock(RingTriple, block.len()));
        let columns = |Triple::<Ring> { a, b, c }| [a.values, a.macs, b.values, b.macs, c.values, c.macs];
        let triples = self.columns(len, lots.map(|lot| lot.map(columns)))?;
        let [a, b, c] = [0, 2, 4].map(|column| self.part(&triples[column..], len));
        let opened = self.open(domain, &[x.subtract(&a)?, y.subtract(&b)?], BLOCK, |_| ()).await?;
        let (d, e, zero) = (&opened[0], &opened[1], self.device.constant(0));
        let negated = self.device.multiply_add(&zero, e, bits, &self.device.constant(u128::MAX))?;
        let rest = self.device.multiply_add(&zero, d, bits, &negated)?;
        c.add_multiple(d, bits, y)?.add_multiple(e, bits, x)?.add_multiple(&rest, u64::BITS, &self.one())
    }

    /// Opens arrays of one length in one exchange, a `block` of each in turn. Only the low bits of the results are the
    /// values; `seen` gets them too.
    pub(super) async fn open(
        self,
        domain: Integers,
        arrays: &[Kept],
        block: usize,
        mut seen: impl FnMut(&[Ring]),
    ) -> Result<Vec<Resident>> {
        let (session, len, mut sent) = (self.session, arrays[0].len, Vec::new());
        let mut readers: Vec<_> = arrays.iter().map(|array| (self.device.read(&array.values), Vec::new(), 0)).collect();
        for range in blocks(len, block) {
            for (parts, read, used) in &mut readers {
                while read.len() - *used < range.len() {
                    read.drain(..std::mem::take(used));
                    read.extend(parts.next().expect("an array has its length")?.into_iter().map(Wrapping));
                }
                let message = domain.encode(&read[*used..][..range.len()]);
                *used += range.len();
                session.channel.borrow_mut().send(&message)?;
                sent.push((message, range.len()));
            }
        }
        drop(readers);
        exchange().await;

        let loaders = arrays.iter().map(|_| self.device.loader(len, size_of::<Ring>(), &[0; 16]));
        let mut loaders = loaders.collect::<Result<Vec<_>, _>>()?;
        for (turn, (message, count)) in sent.into_iter().enumerate() {
            let messages = session.channel.borrow_mut().gather(message)?;
            let values: Vec<Ring> = (0..count).map(|index| domain.sum_at(&messages, index)).collect();
            seen(&values);
            loaders[turn % arrays.len()].push(Piece::Bytes(bytemuck::cast_slice(&values)))?;
        }
        let opened: Vec<Resident> = loaders.into_iter().map(|loader| loader.finish()).collect();
        let key = u128::from(session.local.secrets.keys.ring);
        let [zero, negated_key, scale] =
            [0, key.wrapping_neg(), 1 << domain.spare_bits()].map(|it| self.device.constant(it));
        let residue = |(array, values): (&Kept, _)| {
            let residue = self.device.multiply_add(&array.macs, values, u128::BITS, &negated_key)?;
            self.device.multiply_add(&zero, &residue, u128::BITS, &scale)
        };
        let arrays = arrays.iter().zip(&opened).map(residue).collect::<Result<_, _>>()?;
        let residues = Residues { device: self.device, arrays, len, block };
        session.unchecked.borrow_mut().extend(vec![Residue::Kept(residues.into())]);
        Ok(opened)
    }
}
