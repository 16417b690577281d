//! Matrix products, none of which needs an exchange.
//!
//! For masked X = D + A and Y = E + B, the product is D·[Y] + [A]·E + [AB], and the preprocessing supplies [AB]. Each
//! term with shares in it streams them piece by piece past the public factor.

use std::borrow::Cow;
use std::ops::Range;

use mpcc_algebra::shares::{
    Dimensions, Ring, Shape, Shares, SharesRef, View, WordVec, Words, blocks, is_narrow, slice_words,
};
use mpcc_preprocessing::{Lot, Request, Ticket};

use crate::{Local, MaskedView, Result, Session, Tiles};

/// About how many multiplications make a job for a worker.
const JOB: usize = 1 << 18;

/// Which operand of a product something is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Left,
    Right,
}

/// A secret operand of a product with a public one.
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Shared(SharesRef<'a, Ring>),
    Masked(MaskedView<'a>),
}

/// Where the shares of a term come from.
enum Stream<'a> {
    Shared(SharesRef<'a, Ring>),
    /// The masked values.
    Values(MaskedView<'a>, Vec<(Range<usize>, Ticket)>),
    /// Their masks alone.
    Masks(MaskedView<'a>, Vec<(Range<usize>, Ticket)>),
}

/// A piece of a [`Stream`], which a worker can expand.
enum Piece<'a> {
    Shared(SharesRef<'a, Ring>),
    Values(MaskedView<'a>, Lot),
    Masks(MaskedView<'a>, Lot),
}

impl Session {
    /// Orders what a product of two masked matrices takes; the result then computes it.
    pub fn order_product<'a>(
        &'a self,
        left: MaskedView<'a>,
        right: MaskedView<'a>,
        dimensions: Dimensions,
        width: u8,
    ) -> Result<impl FnOnce() -> Result<Shares<Ring>> + 'a> {
        let narrow = is_narrow(width);
        let values = Stream::Values(right, self.order_macs(&right.mask(), dimensions.right_pieces())?);
        let masks = Stream::Masks(left, self.order_macs(&left.mask(), dimensions.left_pieces())?);
        let request = Request::Product { left: left.mask(), right: right.mask(), dimensions, narrow };
        let ticket = self.supply.borrow_mut().order(request)?;
        Ok(move || {
            let mut product = Shares::zeros(dimensions.out_len());
            for (stream, side, other) in [(values, Side::Right, left), (masks, Side::Left, right)] {
                with_dense(&other.masked.difference, other.view, narrow, |public| {
                    self.add_term(&mut product, stream, side, public, dimensions)
                })?;
            }
            product.add_at(0, self.supply.borrow_mut().take(ticket)?.layout().product().shares().borrow());
            Ok(product)
        })
    }

    /// Orders what a product of a secret matrix, on `side`, and a public one takes; the result then computes it.
    pub fn order_public_product<'a>(
        &'a self,
        secret: Factor<'a>,
        side: Side,
        public: Words<'a>,
        dimensions: Dimensions,
    ) -> Result<impl FnOnce() -> Result<Shares<Ring>> + 'a> {
        let stream = match secret {
            Factor::Shared(shares) => Stream::Shared(shares),
            Factor::Masked(of) => {
                Stream::Values(of, self.order_macs(&of.mask(), pieces(dimensions, side).into_iter())?)
            }
        };
        Ok(move || {
            let mut product = Shares::zeros(dimensions.out_len());
            self.add_term(&mut product, stream, side, public, dimensions)?;
            Ok(product)
        })
    }

    fn add_term(
        &self,
        product: &mut Shares<Ring>,
        stream: Stream,
        side: Side,
        public: Words,
        dimensions: Dimensions,
    ) -> Result<()> {
        let ranges = pieces(dimensions, side);
        let size = ranges[0].len();
        let pieces: Box<dyn Iterator<Item = Result<(Range<usize>, Piece)>>> = match stream {
            Stream::Shared(shares) => {
                Box::new(ranges.into_iter().map(move |range| Ok((range.clone(), Piece::Shared(shares.slice(range))))))
            }
            Stream::Values(of, tickets) => Box::new(
                self.take_all(tickets).map(move |taken| taken.map(|(range, macs)| (range, Piece::Values(of, macs)))),
            ),
            Stream::Masks(of, tickets) => Box::new(
                self.take_all(tickets).map(move |taken| taken.map(|(range, macs)| (range, Piece::Masks(of, macs)))),
            ),
        };
        let (local, tiles) = (&self.local, &self.tiles);
        let times = |shares: &[Ring], range: &Range<usize>| match side {
            Side::Left => shares_times_public(local, shares, range.clone(), public, dimensions),
            Side::Right => public_times_shares(local, tiles, public, shares, range.clone(), dimensions),
        };
        let multiply = |(range, piece): (Range<usize>, Piece)| {
            let (values, macs): (Option<Cow<[Ring]>>, Cow<[Ring]>) = match piece {
                Piece::Shared(shares) => (Some(shares.values.into()), shares.macs.into()),
                Piece::Values(of, macs) => {
                    let shares = of.shares(range.clone(), &macs, local);
                    (Some(shares.values.into()), shares.macs.into())
                }
                Piece::Masks(of, macs) => {
                    let held = of.masked.mask.kind.is_held_by(local.party);
                    (
                        held.then(|| of.mask().ring(&local.secrets, range.clone()).into()),
                        macs.layout().mask_macs().read().into(),
                    )
                }
            };
            let (start, macs) = times(&macs, &range);
            (start, Shares { values: values.map_or(Vec::new(), |values| times(&values, &range).1), macs })
        };
        tiles.stream(size, pieces, multiply, |(start, part)| {
            product.add_at(start, part.borrow());
            Ok(())
        })
    }
}

pub(crate) fn pieces(dimensions: Dimensions, side: Side) -> Vec<Range<usize>> {
    match side {
        Side::Left => dimensions.left_pieces().collect(),
        Side::Right => dimensions.right_pieces().collect(),
    }
}

/// Calls `then` with the viewed words side by side, copying them only if they are not.
pub(crate) fn with_dense<T>(words: &WordVec, view: &View, narrow: bool, then: impl FnOnce(Words) -> T) -> T {
    match view.as_range() {
        Some(range) if words.is_narrow() == narrow => then(slice_words(words.borrow(), range)),
        _ => then(WordVec::gather(words.borrow(), view, 0..view.len()).stored(narrow).borrow()),
    }
}

/// What the left operand's elements in `range` add to the product, and where in it that starts.
fn shares_times_public(
    local: &Local,
    shares: &[Ring],
    range: Range<usize>,
    public: Words,
    dimensions: Dimensions,
) -> (usize, Vec<Ring>) {
    let Dimensions { k, n, .. } = dimensions;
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
    public: Words,
    shares: &[Ring],
    range: Range<usize>,
    Dimensions { m, k, n, .. }: Dimensions,
) -> (usize, Vec<Ring>) {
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
            if shape.k == k || shape.m == 1 {
                local.compute.matmul_words_shares(
                    out,
                    slice_words(public, first..first + shape.m * shape.k),
                    right,
                    shape,
                );
            } else {
                let columns = View::new(first, [(shape.m, k as isize), (shape.k, 1)]);
                local.compute.matmul_words_shares(
                    out,
                    WordVec::gather(public, &columns, 0..columns.len()).borrow(),
                    right,
                    shape,
                );
            }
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
