//! Where a step of the protocol does its arithmetic.
//!
//! A step is written once, for a *span* of its elements. On the CPU, which is [`Local`](crate::Local), a span is one
//! block, and the spans stream through the workers. On an [`Accelerator`] the only span is the whole array, which stays
//! there. Either way the step asks for the same preprocessing and sends the same bytes, so no other party can tell.

mod accelerator;
mod cpu;

use std::ops::Range;

pub(crate) use accelerator::Residues;
pub use accelerator::{Accelerator, Kept};
use mpcc_algebra::shares::Words;
use mpcc_preprocessing::{Column, Lot, MaskView};

use crate::{Arithmetic, Integers, Result, Session, Term, Tiles};

/// A result of the preprocessing, and the positions that it is for.
pub(crate) type Drawn<L = Lot> = Result<(Range<usize>, L)>;

/// An exchange that opens arrays of `len` elements, a `block` of each in turn. Only this crate can make one.
pub struct Opener<'a, D> {
    pub(crate) session: &'a Session,
    pub(crate) domain: D,
    pub(crate) len: usize,
    pub(crate) block: usize,
}

/// What a product takes, in any domain.
pub trait Place<D: Arithmetic>: Copy + Sync {
    /// Whether the only span is the whole array.
    const WHOLE: bool = false;
    type Shares: Send;
    type Operand<'a>: Copy + Send + Sync;
    /// One span of a result.
    type Out<'a>: Send;
    type Opened;
    type Column: Send;

    fn zeros(self, len: usize) -> Self::Shares;

    fn spans(shares: &mut Self::Shares, block: usize) -> impl Iterator<Item = Self::Out<'_>>;

    fn slice<'a>(of: Self::Operand<'a>, span: Range<usize>) -> Self::Operand<'a>;

    /// Some columns of preprocessing for each span, from those for each block.
    fn draw<const N: usize>(
        self,
        len: usize,
        lots: impl Iterator<Item = Drawn<[Column<D::Share>; N]>>,
    ) -> impl Iterator<Item = Drawn<[Self::Column; N]>>;

    fn part(self, values: Self::Column, macs: Self::Column) -> Self::Shares;

    fn subtract_from(self, from: Self::Operand<'_>, mask: Self::Shares) -> Self::Shares;

    fn set(out: &mut Self::Out<'_>, shares: Self::Shares);

    fn add_multiple(self, out: &mut Self::Out<'_>, factors: &Self::Opened, shares: Self::Operand<'_>);

    fn subtract_product(self, out: &mut Self::Out<'_>, left: &Self::Opened, right: &Self::Opened);

    /// As [`Session::open`], with spans for blocks.
    fn open<I: Send, S: Send, O: Send, const N: usize>(
        self,
        opener: Opener<D>,
        spans: impl Iterator<Item = Result<I>>,
        mask: impl Fn(I) -> (S, [Self::Shares; N]) + Sync,
        then: impl Fn(S, [Self::Opened; N]) -> O + Sync,
    ) -> impl Future<Output = Result<Vec<O>>>;
}

/// What the other steps on integers take. An element-wise operation broadcasts a single element.
pub trait IntegerPlace: Place<Integers> {
    fn borrow(shares: &Self::Shares) -> Self::Operand<'_>;

    fn words(opened: Self::Opened) -> Vec<u64>;

    /// Shares of a span of a mask, given their MACs. They are only for [`Self::add_words`] and [`Self::times`], unless
    /// every party holds the mask.
    fn mask_shares(self, mask: &MaskView, span: Range<usize>, macs: &Self::Column) -> Self::Shares;

    /// An operand of `len` elements as a result.
    fn copy(of: Self::Operand<'_>, len: usize) -> Self::Shares;

    fn add(self, left: Self::Operand<'_>, right: Self::Operand<'_>) -> Self::Shares;

    fn subtract(self, left: Self::Operand<'_>, right: Self::Operand<'_>) -> Self::Shares;

    fn add_words(self, shares: Self::Shares, terms: Words) -> Self::Shares;

    fn scale(self, shares: Self::Operand<'_>, factors: &[u64]) -> Self::Shares;

    fn sum_rows(self, shares: Self::Operand<'_>, rows: usize, columns: usize) -> Self::Shares;

    /// What a span of a term's shares adds to a matrix product, and where in it that starts.
    fn times(self, tiles: &Tiles, shares: Self::Operand<'_>, span: Range<usize>, term: Term) -> (usize, Self::Shares);

    fn add_at(self, sum: &mut Self::Shares, start: usize, part: Self::Shares);
}
