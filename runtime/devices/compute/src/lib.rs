//! A party's local arithmetic on shares.
//!
//! Every kernel runs on the calling thread; callers cut large work into tiles. No kernel branches or indexes on data.

mod accelerator;
mod cpu;

pub use accelerator::{Accelerator, DeviceError, Loader, Piece, Product, Resident};
pub use cpu::cpu;
use mpcc_algebra::shares::{Shape, Words};

/// Local arithmetic. All of it wraps. In a bit vector, lane `i` is bit `i % 8` of byte `i / 8`.
pub trait Compute: Send + Sync {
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
