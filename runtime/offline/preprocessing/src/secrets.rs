//! What a party keeps for one run: its seed and its shares of the MAC keys.

use ark_bls12_377::Fr;
use mpcc_algebra::prg::Prg;
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use crate::Sample;

/// Streams below this one belong to requests, and those above it to masks.
pub(crate) const KEY_STREAM: u64 = 1 << 63;

/// One party's shares of the MAC keys. The ring key is the sum of the 64-bit shares modulo 2^128.
#[derive(Zeroize, ZeroizeOnDrop)]
pub struct Keys {
    pub ring: u64,
    pub bits: u64,
    pub field: Fr,
}

/// Everything secret that a party derives from its seed. A seed serves one run.
pub struct Secrets {
    pub keys: Keys,
    /// Public, fresh, and the same at every party.
    pub run: [u8; 16],
    pub seed: Zeroizing<[u8; 16]>,
    pub(crate) prg: Prg,
}

impl Secrets {
    pub fn new(seed: &[u8; 16], run: [u8; 16]) -> Self {
        let prg = Prg::new(seed);
        let words = Zeroizing::new(u64::collect(2, |bytes| prg.fill(KEY_STREAM, 0, bytes)));
        let field = Zeroizing::new(Fr::collect(1, |bytes| prg.fill(KEY_STREAM, 16, bytes)));
        Self { keys: Keys { ring: words[0], bits: words[1], field: field[0] }, run, seed: Zeroizing::new(*seed), prg }
    }
}
