//! Products of shared bits and shared elements, by OT (Gilboa, CRYPTO 1999).
//!
//! A cheater can add to a product any multiple of an honest party's bit. The callers' checks then fail or not
//! according to that bit, and the callers remove what this leaks.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128Enc, Block};

use crate::Result;
use crate::element::{Element, bit_at};
use crate::extension::{Correlation, Tile};
use crate::network::Kind;
use crate::party::{Party, Purpose};

impl Party {
    /// For each row, a share of the sum of all parties' choices times the sum of their factors.
    ///
    /// The first key of the correlations is that for [`Purpose::Transfers`].
    pub fn products<E: Element>(
        &mut self,
        correlations: &[Correlation],
        choices: &[u64],
        factor: impl Fn(usize) -> E,
    ) -> Result<Vec<E>> {
        let key = self.key(Purpose::Transfers)?.bits.iter().rev().fold(0, |key, &bit| key << 1 | u128::from(bit));
        let hash = Hash { cipher: Aes128Enc::new(&self.net.run.into()), serial: self.serial() };
        let party = self.net.party;
        let mut shares: Vec<E> =
            (0..64 * choices.len()).map(|row| factor(row).times_bit(bit_at(choices, row))).collect();

        for Correlation { peer, keyed, .. } in correlations {
            for tile in keyed {
                let rows = wide_rows(tile);
                let mut message: Vec<E> = hash.pads(
                    rows.iter().map(|row| [row[0] ^ key as u64, row[1] ^ (key >> 64) as u64]).collect(),
                    [party, *peer],
                    tile,
                );
                let pads = message.iter_mut().zip(hash.pads::<E>(rows, [party, *peer], tile));
                for ((row, share), (pad_of_one, pad_of_zero)) in (tile.first..).zip(&mut shares[tile.first..]).zip(pads)
                {
                    *pad_of_one = pad_of_zero - *pad_of_one + factor(row);
                    *share = *share - pad_of_zero;
                }
                self.net.send(*peer, Kind::Correlation, &E::encode(&message))?;
            }
        }
        for Correlation { peer, chosen, .. } in correlations {
            for tile in chosen {
                let pads: Vec<E> = hash.pads(wide_rows(tile), [*peer, party], tile);
                let message: Vec<E> = self.net.receive_elements(*peer, Kind::Correlation, pads.len())?;
                let terms = pads.into_iter().zip(message);
                for ((row, share), (pad, sent)) in (tile.first..).zip(&mut shares[tile.first..]).zip(terms) {
                    *share = *share + pad + sent.times_bit(bit_at(choices, row));
                }
            }
        }
        Ok(shares)
    }
}

/// 128 bits as words, which the compiler vectorises where it does not a `u128`.
type Row = [u64; 2];

fn wide_rows(tile: &Tile) -> Vec<Row> {
    tile.rows(0).into_iter().zip(tile.rows(1)).map(Row::from).collect()
}

/// H(i, x) = π(π(x) + i) + π(x), which is tweakable correlation robust if π is an ideal permutation (Guo, Katz, Wang
/// and Yu, ePrint 2019/074). π is AES under a public key that is new in each run.
struct Hash {
    cipher: Aes128Enc,
    serial: u64,
}

impl Hash {
    /// No tweak occurs twice in a run: it names the call, the sender, the receiver and the block.
    fn pads<E: Element>(&self, mut rows: Vec<Row>, [sender, receiver]: [usize; 2], tile: &Tile) -> Vec<E> {
        let first_tweak = (sender << 48 | receiver << 32 | (tile.first * E::RANDOM_BYTES / 16)) as u64;
        self.permute(bytemuck::cast_slice_mut(&mut rows));
        E::sample(rows.len(), |bytes| {
            let mut tweak = first_tweak;
            update_blocks::<E>(bytes, &rows, |_, [low, high]| {
                tweak += 1;
                [low ^ (tweak - 1), high ^ self.serial]
            });
            self.permute(bytes);
            update_blocks::<E>(bytes, &rows, |block, row| [block[0] ^ row[0], block[1] ^ row[1]]);
        })
    }

    fn permute(&self, bytes: &mut [u8]) {
        self.cipher.encrypt_blocks(Block::slice_as_chunks_mut(bytes).0);
    }
}

/// Replaces each block of an element's random bytes by a function of it and of that element's row.
fn update_blocks<E: Element>(bytes: &mut [u8], rows: &[Row], mut update: impl FnMut(Row, Row) -> Row) {
    for (element, &row) in bytes.chunks_exact_mut(E::RANDOM_BYTES).zip(rows) {
        for block in element.as_chunks_mut::<16>().0 {
            *block = bytemuck::cast(update(bytemuck::cast(*block), row));
        }
    }
}
