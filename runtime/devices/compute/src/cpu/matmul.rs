//! Matrix products of any shape, cut into calls of one kind of kernel.
//!
//! One operand holds words, and the *other* holds words or shares. A *line* is a row of the left operand or a column
//! of the right one, whose columns are first made contiguous. A kernel takes the dot products of up to [`GROUP`] lines
//! of words with one line of the other operand, so the cost of cutting shares into limbs is spread over the group.

use std::ops::Range;

use super::kernels::{Kernels, MAX_TERMS, Number};
use mpcc_algebra::shares::Shape;

/// Lines of words in one call of a kernel.
const GROUP: usize = 4;

/// Lines of each operand in one block. With [`MAX_TERMS`] terms each they fit a 512 KB cache.
const BLOCK: usize = 16;

/// With fewer terms than this, dot products do not fill their vectors.
const MIN_TERMS: usize = 16;

/// The operand that holds the words.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

/// The types of a product and its arithmetic.
pub(super) trait Product {
    type Word: Number;
    type Other: Number;
    type Sum: Number;

    fn add(a: Self::Sum, b: Self::Sum) -> Self::Sum;
    fn multiply(word: Self::Word, other: Self::Other) -> Self::Sum;
    fn dots<const N: usize>(kernels: impl Kernels, lines: [&[Self::Word]; N], other: &[Self::Other]) -> [Self::Sum; N];
}

/// Adds the product to `out`. It is right in `COLUMNS` × 52 bits, or as many as [`Words`](crate::Words) promises.
pub(super) fn matmul<P: Product, const COLUMNS: usize>(
    kernels: impl Kernels,
    out: &mut [P::Sum],
    words: &[P::Word],
    other: &[P::Other],
    side: Side,
    shape: Shape,
) {
    let Shape { m, k, n } = shape;
    // Columns are worth transposing only if several rows use them.
    let by_rows = k < MIN_TERMS || (n > 1 && m < GROUP);
    let lengths = match side {
        Side::Left => (out.len(), words.len(), other.len()),
        Side::Right => (out.len(), other.len(), words.len()),
    };
    assert_eq!(lengths, (m * n, m * k, k * n));
    match side {
        _ if m == 0 || k == 0 || n == 0 => {}
        Side::Left if kernels.outer_products::<COLUMNS, _>(out, words, other, shape) => {}
        Side::Right if kernels.outer_products::<COLUMNS, _>(out, other, words, shape) => {}
        Side::Left if by_rows => {
            kernels.specialise(|| scale_rows(out, words, other, shape, |sum, a, b| P::add(sum, P::multiply(a, b))));
        }
        Side::Right if by_rows => {
            kernels.specialise(|| scale_rows(out, other, words, shape, |sum, a, b| P::add(sum, P::multiply(b, a))));
        }
        Side::Left => {
            blocks(out, words, other, shape, |out, rows, columns| block::<P>(kernels, out, rows, columns, [n, 1]))
        }
        Side::Right => {
            blocks(out, other, words, shape, |out, rows, columns| block::<P>(kernels, out, columns, rows, [1, n]))
        }
    }
}

/// Adds multiples of the right operand's rows to those of `out`.
#[inline(always)]
fn scale_rows<S: Copy, L: Copy, R: Copy>(
    out: &mut [S],
    left: &[L],
    right: &[R],
    Shape { k, n, .. }: Shape,
    step: impl Fn(S, L, R) -> S,
) {
    if let &[b] = right {
        return out.iter_mut().zip(left).for_each(|(out, &a)| *out = step(*out, a, b));
    }
    if n == 1 {
        for (out, row) in out.iter_mut().zip(left.chunks_exact(k)) {
            *out = row.iter().zip(right).fold(*out, |sum, (&a, &b)| step(sum, a, b));
        }
        return;
    }
    for (out, row) in out.chunks_exact_mut(n).zip(left.chunks_exact(k)) {
        for (&a, right) in row.iter().zip(right.chunks_exact(n)) {
            out.iter_mut().zip(right).for_each(|(out, &b)| *out = step(*out, a, b));
        }
    }
}

/// `count` slices of `length` elements, `stride` apart.
#[derive(Clone, Copy)]
struct Lines<'a, T> {
    data: &'a [T],
    count: usize,
    length: usize,
    stride: usize,
}

impl<T> Lines<'_, T> {
    fn part(&self, line: usize, terms: &Range<usize>) -> &[T] {
        &self.data[line * self.stride..][terms.clone()]
    }
}

pub(super) fn ranges(total: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(step).map(move |start| start..total.min(start + step))
}

/// Visits blocks of rows and columns, each with `out` from the block's first element on.
fn blocks<S, L: Copy, R: Copy>(
    out: &mut [S],
    left: &[L],
    right: &[R],
    Shape { m, k, n }: Shape,
    visit: impl Fn(&mut [S], Lines<L>, Lines<R>),
) {
    if n == 1 {
        let rows = Lines { data: left, count: m, length: k, stride: k };
        return visit(out, rows, Lines { data: right, count: 1, length: k, stride: k });
    }
    // The padding keeps columns out of each other's cache sets.
    let stride = k.min(MAX_TERMS) + 16;
    let mut packed = vec![right[0]; n.min(BLOCK) * stride];
    for terms in ranges(k, MAX_TERMS) {
        let length = terms.len();
        for columns in ranges(n, BLOCK) {
            for (position, term) in terms.clone().enumerate() {
                for (column, &value) in right[term * n..][columns.clone()].iter().enumerate() {
                    packed[column * stride + position] = value;
                }
            }
            for rows in ranges(m, BLOCK) {
                visit(
                    &mut out[rows.start * n + columns.start..],
                    Lines { data: &left[rows.start * k + terms.start..], count: rows.len(), length, stride: k },
                    Lines { data: &packed, count: columns.len(), length, stride },
                );
            }
        }
    }
}

/// Adds the dot product of line `i` of `words` and line `j` of `other` to `out[i * strides[0] + j * strides[1]]`.
fn block<P: Product>(
    kernels: impl Kernels,
    out: &mut [P::Sum],
    words: Lines<P::Word>,
    other: Lines<P::Other>,
    strides: [usize; 2],
) {
    let grouped = words.count - words.count % GROUP;
    for first in (0..grouped).step_by(GROUP) {
        group::<P, GROUP>(kernels, out, words, first, other, strides);
    }
    for first in grouped..words.count {
        group::<P, 1>(kernels, out, words, first, other, strides);
    }
}

/// The part of [`block`] for `N` lines of words from `first` on.
fn group<P: Product, const N: usize>(
    kernels: impl Kernels,
    out: &mut [P::Sum],
    words: Lines<P::Word>,
    first: usize,
    other: Lines<P::Other>,
    strides: [usize; 2],
) {
    for j in 0..other.count {
        for terms in ranges(words.length, MAX_TERMS) {
            let lines = std::array::from_fn(|i| words.part(first + i, &terms));
            for (i, sum) in P::dots::<N>(kernels, lines, other.part(j, &terms)).into_iter().enumerate() {
                let out = &mut out[(first + i) * strides[0] + j * strides[1]];
                *out = P::add(*out, sum);
            }
        }
    }
}

macro_rules! word_product {
    ($name:ident, $word:ty) => {
        pub(super) struct $name;

        impl Product for $name {
            type Word = $word;
            type Other = $word;
            type Sum = u64;

            fn add(a: u64, b: u64) -> u64 {
                a.wrapping_add(b)
            }

            fn multiply(a: $word, b: $word) -> u64 {
                a.wrapping_mul(b).into()
            }

            fn dots<const N: usize>(kernels: impl Kernels, lines: [&[$word]; N], other: &[$word]) -> [u64; N] {
                let dot = |line: &[$word]| {
                    line.iter().zip(other).fold(0, |sum: $word, (a, &b)| sum.wrapping_add(a.wrapping_mul(b)))
                };
                kernels.specialise(|| {
                    let mut sums = [0; N];
                    for (sum, line) in sums.iter_mut().zip(lines) {
                        *sum = dot(line).into();
                    }
                    sums
                })
            }
        }
    };
}

macro_rules! share_product {
    ($name:ident, $word:ty, $kernel:ident) => {
        pub(super) struct $name;

        impl Product for $name {
            type Word = $word;
            type Other = u128;
            type Sum = u128;

            fn add(a: u128, b: u128) -> u128 {
                a.wrapping_add(b)
            }

            fn multiply(word: $word, share: u128) -> u128 {
                share.wrapping_mul(word.into())
            }

            fn dots<const N: usize>(kernels: impl Kernels, lines: [&[$word]; N], shares: &[u128]) -> [u128; N] {
                kernels.$kernel(lines, shares)
            }
        }
    };
}

word_product!(NarrowWords, u32);
word_product!(WideWords, u64);
share_product!(NarrowShares, u32, narrow_dots);
share_product!(WideShares, u64, wide_dots);
