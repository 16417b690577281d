//! Products of shared values, by Beaver's method, and shared randomness.

use std::ops::Range;

use mpcc_algebra::shares::{Additive, Shares, SharesRef, blocks};
use mpcc_preprocessing::kinds::triple::Triple;
use mpcc_preprocessing::{Kind, Part, Sample};

use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::opening::BLOCK;
use crate::{Arithmetic, Integers, Result, Session};

/// A block's part of an operation's result.
pub(crate) struct Out<'a, T> {
    pub range: Range<usize>,
    pub values: &'a mut [T],
    pub macs: &'a mut [T],
}

impl<T: Additive> Out<'_, T> {
    pub fn set(&mut self, shares: SharesRef<T>) {
        self.values.copy_from_slice(shares.values);
        self.macs.copy_from_slice(shares.macs);
    }
}

pub(crate) fn split<T: Additive>(shares: &mut Shares<T>, size: usize) -> impl Iterator<Item = Out<'_, T>> {
    let parts = blocks(shares.values.len(), size).zip(shares.values.chunks_mut(size)).zip(shares.macs.chunks_mut(size));
    parts.map(|((range, values), macs)| Out { range, values, macs })
}

/// `from - mask`, in the mask's storage.
pub(crate) fn subtract_from<T: Additive>(from: SharesRef<T>, mut mask: Shares<T>) -> Shares<T> {
    for (masks, from) in [(&mut mask.values, from.values), (&mut mask.macs, from.macs)] {
        masks.iter_mut().zip(from).for_each(|(mask, &from)| *mask = from - *mask);
    }
    mask
}

impl Session {
    /// The products of two arrays of one length, in one exchange.
    ///
    /// With d = x − a and e = y − b opened, xy = c + dy + ex − de.
    pub async fn multiply<D: Arithmetic>(
        &self,
        domain: D,
        x: SharesRef<'_, D::Share>,
        y: SharesRef<'_, D::Share>,
    ) -> Result<Shares<D::Share>> {
        let (local, mut product) = (&self.local, Shares::zeros(x.len()));
        self.open(
            domain,
            split(&mut product, BLOCK).map(|out| Ok((self.stock(D::triples(), out.range.len())?, out))),
            |(triples, mut out): (Triple<_>, Out<_>)| {
                out.set(triples.c.shares().borrow());
                let masked = |operand: SharesRef<_>, mask: Part<_>| {
                    subtract_from(operand.slice(out.range.clone()), mask.shares())
                };
                let openings = [opening(domain, masked(x, triples.a)), opening(domain, masked(y, triples.b))];
                (out, openings)
            },
            |out, [d, e]| {
                for (factors, operand) in [(&d, y.slice(out.range.clone())), (&e, x.slice(out.range.clone()))] {
                    D::multiply_add(local, out.values, factors, operand.values);
                    D::multiply_add(local, out.macs, factors, operand.macs);
                }
                let rest: Vec<_> = d.iter().zip(&e).map(|(&d, &e)| D::negated_product(d, e)).collect();
                D::add_public(local, out.values, out.macs, &rest);
            },
        )
        .await?;
        Ok(product)
    }

    /// Shares straight from a stock of uniform values, which no party knows.
    pub fn random<T: Additive + Sample>(&self, kind: impl Kind<Parts = Part<T>>, len: usize) -> Result<Shares<T>> {
        let mut random = Shares::zeros(len);
        let lots = split(&mut random, BLOCK).map(|out| Ok((self.stock(kind, out.range.len())?, out)));
        self.tiles.stream(BLOCK, lots, |(lot, mut out)| out.set(lot.shares().borrow()), |()| Ok(()))?;
        Ok(random)
    }
}

/// Shares times shares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Multiply {
    pub width: u8,
}

impl Joint for Multiply {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let (x, y) = (operands.shares(0), operands.shares(1));
        session.multiply(Integers { width: self.width }, x.borrow(), y.borrow()).await.map(Outcome::Shares)
    }

    fn bytes(self, _: &Session) -> usize {
        128
    }
}
