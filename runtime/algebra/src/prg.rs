//! Seekable pseudorandom streams from AES-128 in counter mode.
//!
//! Block `i` of stream `s` is the encryption of `i` and `s`, each as 8 little-endian bytes. Any part of any stream can
//! be made on any thread, so what a party derives from a seed does not depend on how its work is tiled.

#![forbid(unsafe_code)]

use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, KeyInit, ParBlocks,
};
use aes::{Aes128Enc, Block};

const BLOCK: usize = 16;

/// 2^64 independent streams under one seed. The key schedule is zeroised on drop.
pub struct Prg {
    cipher: Aes128Enc,
}

impl Prg {
    /// The generator for `seed`.
    pub fn new(seed: &[u8; 16]) -> Self {
        Self { cipher: Aes128Enc::new(seed.into()) }
    }

    /// Overwrites `out` with the bytes of `stream` that start at byte `offset`.
    pub fn fill(&self, stream: u64, offset: u64, out: &mut [u8]) {
        self.cipher.encrypt_with_backend(Fill { stream, offset, out });
    }
}

/// One call of [`Prg::fill`]. It is inlined into the cipher's back end, which lends it its vector instructions.
struct Fill<'a> {
    stream: u64,
    offset: u64,
    out: &'a mut [u8],
}

impl BlockSizeUser for Fill<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Fill<'_> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        let Self { stream, offset, mut out } = self;
        let mut index = offset / BLOCK as u64;
        let skip = offset as usize % BLOCK;
        if skip != 0 {
            let (head, rest) = out.split_at_mut(out.len().min(BLOCK - skip));
            head.copy_from_slice(&encrypt(backend, stream, index)[skip..][..head.len()]);
            (out, index) = (rest, index + 1);
        }

        let (blocks, tail) = Block::slice_as_chunks_mut(out);
        let (batches, singles) = ParBlocks::<B>::slice_as_chunks_mut(blocks);
        if !batches.is_empty() {
            let mut counters = ParBlocks::<B>::from_fn(|i| counter(stream, index + i as u64));
            let step = counters.len() as u64;
            index += step * batches.len() as u64;
            // If the compiler saw that the stream numbers gain 0, it would add to the indices one by one.
            let steps = std::hint::black_box([step, 0]);
            for batch in batches {
                backend.encrypt_par_blocks((&counters, batch).into());
                for block in counters.iter_mut() {
                    for (half, step) in block.as_chunks_mut().0.iter_mut().zip(steps) {
                        *half = u64::from_le_bytes(*half).wrapping_add(step).to_le_bytes();
                    }
                }
            }
        }
        for block in singles {
            *block = encrypt(backend, stream, index);
            index += 1;
        }
        if !tail.is_empty() {
            tail.copy_from_slice(&encrypt(backend, stream, index)[..tail.len()]);
        }
    }
}

#[inline(always)]
fn encrypt(backend: &impl BlockCipherEncBackend<BlockSize = U16>, stream: u64, index: u64) -> Block {
    let mut block = counter(stream, index);
    backend.encrypt_block_inplace(&mut block);
    block
}

#[inline(always)]
fn counter(stream: u64, index: u64) -> Block {
    let mut block = Block::default();
    block[..8].copy_from_slice(&index.to_le_bytes());
    block[8..].copy_from_slice(&stream.to_le_bytes());
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_example_of_fips_197() {
        let prg = Prg::new(&std::array::from_fn(|i| i as u8));
        let mut block = Block::default();
        block.copy_from_slice(&0x00112233445566778899aabbccddeeff_u128.to_be_bytes());
        prg.cipher.encrypt_block(&mut block);
        assert_eq!(block[..], 0x69c4e0d86a7b0430d8cdb78070b4c55a_u128.to_be_bytes());
    }

    #[test]
    fn every_window_is_part_of_the_counter_stream() {
        let prg = Prg::new(b"sixteen byte key");
        for (stream, first) in [(0, 0), (7, u64::from(u32::MAX) - 70), (u64::MAX, 1 << 59)] {
            let expected: Vec<u8> = (first..first + 300)
                .flat_map(|index| {
                    let mut block = Block::from((u128::from(stream) << 64 | u128::from(index)).to_le_bytes());
                    prg.cipher.encrypt_block(&mut block);
                    block
                })
                .collect();
            for start in 0..35 {
                for length in (0..50).chain([1023, 1024, 1025, 2048, 4000]) {
                    let mut out = vec![0xaa; length];
                    prg.fill(stream, first * 16 + start as u64, &mut out);
                    assert_eq!(out, expected[start..][..length], "{length} bytes from {start}");
                }
            }
        }
    }
}
