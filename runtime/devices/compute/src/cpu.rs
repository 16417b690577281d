//! The CPU: the device that is always there.
//!
//! [`Kernels`] holds the inner loops, in portable form. An instruction set replaces those that it can do better, and
//! has the compiler vectorise the rest. Products of 128-bit shares that are not summed stay scalar everywhere: taking
//! the shares apart into lanes and back costs as much as the lanes save.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub mod circuit;
#[cfg(target_arch = "x86_64")]
mod ifma_matmul;
mod kernels;
mod matmul;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use kernels::{Kernels, Portable, reduce};
use matmul::{NarrowShares, NarrowWords, Side, WideShares, WideWords, matmul};
use mpcc_algebra::shares::{Shape, Words};

use crate::Device;

/// Arithmetic on a block of shares, on the calling thread. All of it wraps, and none branches or indexes on data. In a
/// bit vector, lane `i` is bit `i % 8` of byte `i / 8`.
pub trait Compute: Device {
    /// `out += left × right`; both operands are narrow or both are wide.
    fn matmul_words(&self, out: &mut [u64], left: Words, right: Words, shape: Shape);

    /// `out += left × right`.
    fn matmul_words_shares(&self, out: &mut [u128], left: Words, right: &[u128], shape: Shape);

    /// `out += left × right`.
    fn matmul_shares_words(&self, out: &mut [u128], left: &[u128], right: Words, shape: Shape);

    /// `out[i] += factors[i] * shares[i]`.
    fn multiply_add(&self, out: &mut [u128], factors: &[u64], shares: &[u128]);

    /// The sum of `left[i] * right[i]` in GF(2^64), modulo x^64 + x^4 + x^3 + x + 1.
    fn binary_dot(&self, left: &[u64], right: &[u64]) -> u64;

    /// `out[i] ^= key * words[i]` in that field.
    fn binary_multiply_add(&self, out: &mut [u64], words: &[u64], key: u64);

    /// Adds the MACs of bits to those of the words that hold them: lane `first + i` adds `macs[i]` times x^j to
    /// `out[w]`, where it is bit `j` of word `w`. `first` and the number of MACs are multiples of 8.
    fn pack_macs(&self, out: &mut [u64], first: usize, macs: &[u64]);

    /// Transposes eight squares of 64 × 64 bits, which lie side by side.
    fn transpose(&self, squares: &mut [[u64; 8]; 64]);

    /// `out[i] ^= from[i]` in each lane that is set in `lanes`; `out` has 8 entries per byte of `lanes`.
    fn xor_where(&self, out: &mut [u64], lanes: &[u8], from: &[u64]);

    /// `out[i] ^= key` in each lane that is set in `lanes`; `out` has 8 entries per byte of `lanes`.
    fn xor_key_where(&self, out: &mut [u64], lanes: &[u8], key: u64);
}

/// The fastest kernels that this processor can run.
pub fn cpu() -> &'static dyn Compute {
    static BEST: LazyLock<Box<dyn Compute>> = LazyLock::new(|| supported().swap_remove(0));
    &**BEST
}

/// Every implementation that this processor can run, the fastest first.
fn supported() -> Vec<Box<dyn Compute>> {
    fn boxed(kernels: impl Kernels) -> Box<dyn Compute> {
        Box::new(Cpu(kernels))
    }
    let candidates = [
        #[cfg(target_arch = "x86_64")]
        avx512::Avx512::detect().map(boxed),
        #[cfg(target_arch = "x86_64")]
        avx2::Avx2::detect().map(boxed),
        Some(boxed(Portable)),
    ];
    candidates.into_iter().flatten().collect()
}

struct Cpu<K>(K);

impl<K: Kernels> Device for Cpu<K> {}

impl<K: Kernels> Compute for Cpu<K> {
    fn matmul_words(&self, out: &mut [u64], left: Words, right: Words, shape: Shape) {
        match (left, right) {
            (Words::Narrow(a), Words::Narrow(b)) => matmul::<NarrowWords, 1>(self.0, out, a, b, Side::Left, shape),
            (Words::Wide(a), Words::Wide(b)) => matmul::<WideWords, 2>(self.0, out, a, b, Side::Left, shape),
            _ => panic!("a narrow and a wide operand in one product"),
        }
    }

    fn matmul_words_shares(&self, out: &mut [u128], left: Words, right: &[u128], shape: Shape) {
        match left {
            Words::Narrow(words) => matmul::<NarrowShares, 2>(self.0, out, words, right, Side::Left, shape),
            Words::Wide(words) => matmul::<WideShares, 3>(self.0, out, words, right, Side::Left, shape),
        }
    }

    fn matmul_shares_words(&self, out: &mut [u128], left: &[u128], right: Words, shape: Shape) {
        match right {
            Words::Narrow(words) => matmul::<NarrowShares, 2>(self.0, out, words, left, Side::Right, shape),
            Words::Wide(words) => matmul::<WideShares, 3>(self.0, out, words, left, Side::Right, shape),
        }
    }

    fn multiply_add(&self, out: &mut [u128], factors: &[u64], shares: &[u128]) {
        assert!(factors.len() == out.len() && shares.len() == out.len());
        self.0.specialise(|| {
            for ((out, &factor), &share) in out.iter_mut().zip(factors).zip(shares) {
                *out = out.wrapping_add(share.wrapping_mul(factor.into()));
            }
        });
    }

    fn binary_dot(&self, left: &[u64], right: &[u64]) -> u64 {
        assert_eq!(left.len(), right.len());
        reduce(self.0.carryless_dot(left, right))
    }

    fn binary_multiply_add(&self, out: &mut [u64], words: &[u64], key: u64) {
        assert_eq!(out.len(), words.len());
        self.0.binary_multiply_add(out, words, key);
    }

    fn pack_macs(&self, out: &mut [u64], first: usize, macs: &[u64]) {
        assert!(first.is_multiple_of(8) && macs.len().is_multiple_of(8) && first + macs.len() <= 64 * out.len());
        self.0.pack_macs(&mut out[first / 64..], first % 64, macs);
    }

    fn transpose(&self, squares: &mut [[u64; 8]; 64]) {
        self.0.transpose(squares);
    }

    fn xor_where(&self, out: &mut [u64], lanes: &[u8], from: &[u64]) {
        assert!(out.len() == 8 * lanes.len() && from.len() == out.len());
        self.0.xor_where(out.as_chunks_mut().0, lanes, from.as_chunks().0.iter());
    }

    fn xor_key_where(&self, out: &mut [u64], lanes: &[u8], key: u64) {
        assert_eq!(out.len(), 8 * lanes.len());
        self.0.xor_where(out.as_chunks_mut().0, lanes, std::iter::repeat(&[key; 8]));
    }
}
