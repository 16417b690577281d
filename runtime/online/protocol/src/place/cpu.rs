//! The CPU as a [`Place`].

use std::num::Wrapping;
use std::ops::Range;

use mpcc_algebra::shares::{
    Dimensions, Ring, Shape, Shares, SharesRef, View, WordVec, Words, blocks, slice_words, zip_broadcast,
};
use mpcc_preprocessing::{Column, MaskView};

use super::{Drawn, IntegerPlace, Opener, Place};
use crate::arithmetic::{Out, split, subtract_from};
use crate::domain::opening;
use crate::{Arithmetic, Domain, Integers, Local, Result, Side, Term, Tiles};

/// About how many multiplications make a job for a worker.
const JOB: usize = 1 << 18;

impl<D: Arithmetic> Place<D> for &Local {
    type Shares = Shares<D::Share>;
    type Operand<'a> = SharesRef<'a, D::Share>;
    type Out<'a> = Out<'a, D::Share>;
    type Opened = Vec<D::Clear>;
    type Column = Column<D::Share>;

    fn zeros(self, len: usize) -> Self::Shares {
        Shares::zeros(len)
    }

    fn spans(shares: &mut Self::Shares, block: usize) -> impl Iterator<Item = Self::Out<'_>> {
        split(shares, block)
    }

    fn slice<'a>(of: Self::Operand<'a>, span: Range<usize>) -> Self::Operand<'a> {
        of.slice(span)
    }

    fn draw<const N: usize>(
        self,
        _: usize,
        lots: impl Iterator<Item = Drawn<[Self::Column; N]>>,
    ) -> impl Iterator<Item = Drawn<[Self::Column; N]>> {
        lots
    }

    fn part(self, values: Self::Column, macs: Self::Column) -> Self::Shares {
        Shares { values: values.read(), macs: macs.read() }
    }

    fn subtract_from(self, from: Self::Operand<'_>, mask: Self::Shares) -> Self::Shares {
        subtract_from(from, mask)
    }

    fn set(out: &mut Self::Out<'_>, shares: Self::Shares) {
        out.set(shares.borrow());
    }

    fn add_multiple(self, out: &mut Self::Out<'_>, factors: &Self::Opened, shares: Self::Operand<'_>) {
        D::multiply_add(self, out.values, factors, shares.values);
        D::multiply_add(self, out.macs, factors, shares.macs);
    }

    fn subtract_product(self, out: &mut Self::Out<'_>, left: &Self::Opened, right: &Self::Opened) {
        let terms: Vec<_> = left.iter().zip(right).map(|(&left, &right)| D::negated_product(left, right)).collect();
        D::add_public(self, out.values, out.macs, &terms);
    }

    fn open<I: Send, S: Send, O: Send, const N: usize>(
        self,
        Opener { session, domain, .. }: Opener<D>,
        spans: impl Iterator<Item = Result<I>>,
        mask: impl Fn(I) -> (S, [Self::Shares; N]) + Sync,
        then: impl Fn(S, [Self::Opened; N]) -> O + Sync,
    ) -> impl Future<Output = Result<Vec<O>>> {
        let encode = move |(state, all): (S, [_; N])| (state, all.map(|shares| opening(domain, shares)));
        session.open(domain, spans, move |span| encode(mask(span)), then)
    }
}

impl IntegerPlace for &Local {
    fn borrow(shares: &Shares<Ring>) -> Self::Operand<'_> {
        shares.borrow()
    }

    fn words(opened: Vec<u64>) -> Vec<u64> {
        opened
    }

    /// A party that does not hold the mask gets no values, and so spends nothing on zeros.
    fn mask_shares(self, of: &MaskView, span: Range<usize>, macs: &Self::Column) -> Shares<Ring> {
        let values = if of.mask.kind.is_held_by(self.party) { of.ring(&self.secrets, span) } else { Vec::new() };
        Shares { values, macs: macs.read() }
    }

    fn copy(of: Self::Operand<'_>, len: usize) -> Shares<Ring> {
        let mut copy = Shares::with_capacity(len);
        copy.append(of, len);
        copy
    }

    fn add(self, left: Self::Operand<'_>, right: Self::Operand<'_>) -> Shares<Ring> {
        left.zip(right, |a, b| a + b)
    }

    fn subtract(self, left: Self::Operand<'_>, right: Self::Operand<'_>) -> Shares<Ring> {
        left.zip(right, |a, b| a - b)
    }

    fn add_words(self, Shares { mut values, mut macs }: Shares<Ring>, terms: Words) -> Shares<Ring> {
        values.resize(macs.len(), Ring::default());
        let mut add = |terms: &[u64]| Integers::add_public(self, &mut values, &mut macs, terms);
        match terms {
            Words::Narrow(terms) => add(&terms.iter().map(|&term| term.into()).collect::<Vec<_>>()),
            Words::Wide(terms) => add(terms),
        }
        Shares { values, macs }
    }

    fn scale(self, shares: Self::Operand<'_>, factors: &[u64]) -> Shares<Ring> {
        shares.map(|shares| zip_broadcast(shares, factors, |share, factor| share * Wrapping(u128::from(factor))))
    }

    fn sum_rows(self, shares: Self::Operand<'_>, rows: usize, _: usize) -> Shares<Ring> {
        shares.sum_rows(rows)
    }

    fn times(self, tiles: &Tiles, shares: Self::Operand<'_>, span: Range<usize>, term: Term) -> (usize, Shares<Ring>) {
        let times = |shares| match term.side {
            Side::Left => shares_times_public(self, shares, span.clone(), term),
            Side::Right => public_times_shares(self, tiles, shares, span.clone(), term),
        };
        let (start, macs) = times(shares.macs);
        let values = if shares.values.is_empty() { Vec::new() } else { times(shares.values).1 };
        (start, Shares { values, macs })
    }

    fn add_at(self, sum: &mut Shares<Ring>, start: usize, part: Shares<Ring>) {
        sum.add_at(start, part.borrow());
    }
}

/// What the left operand's elements in `range` add to the product, and where in it that starts.
fn shares_times_public(local: &Local, shares: &[Ring], range: Range<usize>, term: Term) -> (usize, Vec<Ring>) {
    let Term { public, dimensions: dimensions @ Dimensions { k, n, .. }, .. } = term;
    let start = range.start / k * n;
    let mut part = vec![Ring::default(); range.end.div_ceil(k) * n - start];
    for segment in dimensions.segments(range.clone()) {
        local.compute.matmul_shares_words(
            bytemuck::cast_slice_mut(&mut part[segment.out.start - start..segment.out.end - start]),
            bytemuck::cast_slice(&shares[segment.left.start - range.start..segment.left.end - range.start]),
            slice_words(public, segment.right),
            segment.shape,
        );
    }
    (start, part)
}

/// What the right operand's whole rows in `range` add to the product, and where in it that starts.
fn public_times_shares(
    local: &Local,
    tiles: &Tiles,
    shares: &[Ring],
    range: Range<usize>,
    term: Term,
) -> (usize, Vec<Ring>) {
    let Term { public, dimensions: Dimensions { m, k, n, .. }, .. } = term;
    let rows = range.start / n..range.end / n;
    let matrices = rows.start / k..rows.end.div_ceil(k);
    let mut part = vec![Ring::default(); matrices.len() * m * n];
    for (matrix, out) in matrices.clone().zip(part.chunks_mut(m * n)) {
        let own = rows.start.max(matrix * k)..rows.end.min((matrix + 1) * k);
        let right = bytemuck::cast_slice(&shares[(own.start - rows.start) * n..(own.end - rows.start) * n]);
        let multiply = |(rows, out): (Range<usize>, &mut [Ring])| {
            let shape = Shape { m: rows.len(), k: own.len(), n };
            let first = (matrix * m + rows.start) * k + own.start % k;
            let out = bytemuck::cast_slice_mut(out);
            let mut times = |left: Words| local.compute.matmul_words_shares(out, left, right, shape);
            if shape.k == k || shape.m == 1 {
                return times(slice_words(public, first..first + shape.m * shape.k));
            }
            let columns = View::new(first, [(shape.m, k as isize), (shape.k, 1)]);
            times(WordVec::gather(public, &columns, 0..columns.len()).borrow());
        };
        let height = (JOB / (own.len() * n)).max(n.min(64));
        if height >= m {
            multiply((0..m, out));
        } else {
            tiles.each(blocks(m, height).zip(out.chunks_mut(height * n)).collect(), multiply);
        }
    }
    (matrices.start * m * n, part)
}
