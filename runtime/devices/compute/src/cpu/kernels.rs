//! The inner loops, in portable form.

use std::hint::black_box;

use mpcc_algebra::shares::Shape;

/// The most terms in one call of a dot product kernel, which lets it sum limbs without carrying.
pub(super) const MAX_TERMS: usize = 1024;

/// The inner loops for one instruction set. A value of the type proves that the processor has it.
pub(super) trait Kernels: Copy + Send + Sync + 'static {
    /// Runs plain Rust that has been compiled for this instruction set.
    fn specialise<T>(self, code: impl FnOnce() -> T) -> T;

    /// The dot product of each line with `shares`, modulo 2^96. All have one length, at most [`MAX_TERMS`].
    fn narrow_dots<const N: usize>(self, lines: [&[u32]; N], shares: &[u128]) -> [u128; N] {
        self.specialise(|| lines.map(|words| scalar_dot(words, shares)))
    }

    /// The same modulo 2^128.
    fn wide_dots<const N: usize>(self, lines: [&[u64]; N], shares: &[u128]) -> [u128; N] {
        self.specialise(|| lines.map(|words| scalar_dot(words, shares)))
    }

    /// The dot product of polynomials over GF(2), unreduced.
    fn carryless_dot(self, left: &[u64], right: &[u64]) -> u128 {
        scalar_carryless_dot(left, right)
    }

    /// See [`Compute::binary_multiply_add`](crate::Compute::binary_multiply_add).
    fn binary_multiply_add(self, out: &mut [u64], words: &[u64], key: u64) {
        out.iter_mut().zip(words).for_each(|(out, &word)| *out ^= reduce(scalar_carryless_dot(&[word], &[key])));
    }

    /// See [`Compute::pack_macs`](crate::Compute::pack_macs); `first` is below 64.
    fn pack_macs(self, out: &mut [u64], first: usize, macs: &[u64]) {
        self.specialise(|| {
            for (out, (first, macs)) in out.iter_mut().zip(words_of(first, macs)) {
                let (mut low, mut high) = (0, 0);
                for (power, &mac) in (first..).zip(macs) {
                    low ^= mac << power;
                    high ^= mac >> 1 >> (63 - power);
                }
                *out ^= reduce(u128::from(high) << 64 | u128::from(low));
            }
        });
    }

    /// By swapping ever smaller corners.
    fn transpose(self, squares: &mut [[u64; 8]; 64]) {
        swap_corners::<32>(squares);
        swap_corners::<16>(squares);
        swap_corners::<8>(squares);
        swap_corners::<4>(squares);
        swap_corners::<2>(squares);
        swap_corners::<1>(squares);
    }

    /// Adds a matrix product to `out`, if this instruction set has a better way for the shape than dot products. The
    /// result need only be right in `COLUMNS` × 52 bits.
    fn outer_products<const COLUMNS: usize, S: Number>(
        self,
        _out: &mut [S],
        _left: &[impl Number],
        _right: &[impl Number],
        _shape: Shape,
    ) -> bool {
        false
    }

    /// `out[i][j] ^= from[i][j]` where bit `j` of `lanes[i]` is set.
    fn xor_where<'a>(self, out: &mut [[u64; 8]], lanes: &[u8], from: impl Iterator<Item = &'a [u64; 8]>) {
        // Hidden from the compiler, which could otherwise turn a mask back into a branch.
        let one = black_box(1);
        self.specialise(|| {
            for ((out, &lanes), from) in out.iter_mut().zip(lanes).zip(from) {
                *out = std::array::from_fn(|j| out[j] ^ from[j] & (u64::from(lanes) >> j & one).wrapping_neg());
            }
        });
    }
}

/// A word or a share.
pub(super) trait Number: Copy + Into<u128> {
    fn plus(self, term: u128) -> Self;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn plus(self, term: u128) -> Self {
                self.wrapping_add(term as Self)
            }
        }
    )*};
}

numbers!(u32, u64, u128);

/// Modulo x^64 + x^4 + x^3 + x + 1. The first fold leaves 68 bits and the second 64.
#[inline(always)]
pub(super) fn reduce(wide: u128) -> u64 {
    let fold = |wide: u128| {
        let high = wide >> 64;
        u128::from(wide as u64) ^ high ^ high << 1 ^ high << 3 ^ high << 4
    };
    fold(fold(wide)) as u64
}

/// Cuts lanes that start at bit `first` of a word into those of each word, with the bit that each part starts at.
#[inline(always)]
pub(super) fn words_of(first: usize, lanes: &[u64]) -> impl Iterator<Item = (usize, &[u64])> {
    let (head, rest) = lanes.split_at(lanes.len().min(64 - first));
    std::iter::once((first, head)).chain(rest.chunks(64).map(|word| (0, word)))
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Kernels for Portable {
    fn specialise<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }
}

#[inline(always)]
pub(super) fn scalar_dot<W: Copy + Into<u128>>(words: &[W], shares: &[u128]) -> u128 {
    words.iter().zip(shares).fold(0, |sum, (&word, share)| sum.wrapping_add(share.wrapping_mul(word.into())))
}

/// Integer products of operands that keep only every fifth bit. At most 13 terms meet at one position, so their count
/// stays below the next position that is in use, and its lowest bit is their XOR.
fn scalar_carryless_dot(left: &[u64], right: &[u64]) -> u128 {
    const FIFTHS: u128 = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let part = |value: u64, i: usize| u128::from(value & (FIFTHS << i) as u64);
    let mut sums = [0; 5];
    for (&a, &b) in left.iter().zip(right) {
        for i in 0..5 {
            for j in 0..5 {
                sums[(i + j) % 5] ^= part(a, i) * part(b, j);
            }
        }
    }
    (0..5).fold(0, |all, i| all | sums[i] & FIFTHS << i)
}

fn swap_corners<const SIDE: usize>(square: &mut [[u64; 8]; 64]) {
    let low_halves = u64::MAX / ((1 << SIDE) + 1);
    for rows in square.chunks_exact_mut(2 * SIDE) {
        let (upper, lower) = rows.split_at_mut(SIDE);
        for (upper, lower) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
            let difference = (*upper >> SIDE ^ *lower) & low_halves;
            (*upper, *lower) = (*upper ^ difference << SIDE, *lower ^ difference);
        }
    }
}
