//! Authenticated shares and public words, in batches, and the strided views that pick elements from them.
//!
//! Nothing here that holds a share implements `Debug`.

#![forbid(unsafe_code)]

mod additive;
mod bits;
mod product;
mod view;
mod words;

pub use additive::{Additive, Ring, Shares, SharesRef};
pub use bits::{Bits, Rewiring, concatenate};
pub use product::{Dimensions, Segment, Shape};
pub use view::{Run, View};
pub use words::{WordVec, Words, is_narrow, slice_words, word_count};

use std::ops::Range;

/// The word whose low `width` bits are set; `width` is at most 64.
pub fn low_bits(width: u8) -> u64 {
    ((1u128 << width) - 1) as u64
}

/// Cuts `0..len` into ranges of `size`; the last may be shorter.
pub fn blocks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// `f` of each pair of elements, where a side with one element stands for any number of copies of it.
pub fn zip_broadcast<A: Copy, B: Copy, T>(left: &[A], right: &[B], f: impl Fn(A, B) -> T) -> Vec<T> {
    match (left, right) {
        (&[a], _) => right.iter().map(|&b| f(a, b)).collect(),
        (_, &[b]) => left.iter().map(|&a| f(a, b)).collect(),
        _ => left.iter().zip(right).map(|(&a, &b)| f(a, b)).collect(),
    }
}
