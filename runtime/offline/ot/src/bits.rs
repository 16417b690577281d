//! Bits with MACs in GF(2^64), straight from correlated OTs (Frederiksen, Keller, Orsini and Scholl, ePrint 2015/901).

use crate::element::{Binary, Bit, Element, add_to, bit_at, pack, total};
use crate::extension::{Correlation, Tile};
use crate::party::{Party, Purpose};
use crate::{Check, Result};

/// The bits that are weighed at a time.
const BLOCK: usize = 4096;

/// Bits that their owners know.
pub struct PrivateBits {
    /// Shares of each party's bits. An owner's share is the bit.
    pub shares: Vec<Vec<Bit>>,
    /// For each peer, this party's own bits, with shares of their MACs under that peer's key alone. The peer's shares
    /// of those are its entries in `shares`.
    pub towards: Vec<Vec<Bit>>,
}

impl Party {
    /// This party's share of the public bit 1.
    pub fn one_bit(&self) -> Bit {
        self.one(Binary(self.secrets.keys.bits))
    }

    /// Authenticates the bits of each party's words; all have as many.
    pub fn private_bits(&mut self, words: &[u64]) -> Result<PrivateBits> {
        let (mut own, mut shares, mut towards) = (under_key(words, self.secrets.keys.bits), Vec::new(), Vec::new());
        for Correlation { chosen, keyed, .. } in self.extend(&[Purpose::Bits], words)? {
            let (mut ours, mut theirs) = (under_key(words, 0), vec![Bit::default(); own.len()]);
            add_macs(&mut ours, &chosen, 0);
            add_macs(&mut theirs, &keyed, 0);
            add_to(&mut own, ours.iter().map(|bit| Bit::new(0, bit.mac.0)));
            towards.push(ours);
            shares.push(theirs);
        }
        shares.insert(self.net.party, own);
        self.check_authentication(&shares.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        Ok(PrivateBits { shares, towards })
    }

    /// Shares of the XOR of all parties' words. They still need [`Self::check_authentication`].
    pub fn shared_bits(&mut self, words: &[u64]) -> Result<Vec<Bit>> {
        let correlations = self.extend(&[Purpose::Bits], words)?;
        Ok(self.shared_bits_of(words, &correlations, 0))
    }

    /// The same from correlations that have the key for bits in this `group` of 64 columns.
    pub fn shared_bits_of(&self, words: &[u64], correlations: &[Correlation], group: usize) -> Vec<Bit> {
        let mut bits = under_key(words, self.secrets.keys.bits);
        for Correlation { chosen, keyed, .. } in correlations {
            add_macs(&mut bits, chosen, group);
            add_macs(&mut bits, keyed, group);
        }
        bits
    }

    /// Confirms that each party has used the same bits and key towards all others, as [`Self::authenticate`] does.
    pub fn check_authentication(&mut self, lists: &[&[Bit]]) -> Result<()> {
        let padding = self.net.random.words(1);
        let mut combination = field_element(&self.shared_bits(&padding)?);
        let mut coin = self.net.toss()?;
        for bits in lists.iter().flat_map(|list| list.chunks(BLOCK)) {
            combination = combination + weigh(bits, &coin.elements(bits.len()));
        }
        let opened = self.net.sum([combination.value].into_iter())?[0];
        self.net.confirm_zero(combination.mac - opened * Binary(self.secrets.keys.bits), Check::BitAuthentication)
    }

    /// The values, packed. They must be uniform, and are unchecked until [`Self::check_opened_bits`].
    pub fn open_bits(&mut self, bits: &[Bit]) -> Result<Vec<u64>> {
        let words: Vec<u64> = bytemuck::cast_vec(self.net.sum(pack(bits).into_iter().map(Binary))?);
        let key = Binary(self.secrets.keys.bits);
        self.opened_bits.extend(bits.iter().enumerate().map(|(at, bit)| bit.mac - key.times_bit(bit_at(&words, at))));
        Ok(words)
    }

    pub fn check_opened_bits(&mut self) -> Result<()> {
        let residues = std::mem::take(&mut self.opened_bits);
        self.check_bit_residues(&residues, Check::BitOpening)
    }

    /// Confirms that the parties' residues add up to zeros.
    pub fn check_bit_residues(&mut self, residues: &[Binary], check: Check) -> Result<()> {
        let mut coin = self.net.toss()?;
        let sum = total(residues.chunks(BLOCK).map(|block| Binary::dot(block, &coin.elements(block.len()))));
        self.net.confirm_zero(sum, check)
    }
}

/// A share of the element of GF(2^64) whose coefficients are these 64 bits.
pub fn field_element(bits: &[Bit]) -> Bit {
    weigh(bits, &(0..64).map(|power| Binary(1 << power)).collect::<Vec<_>>())
}

fn weigh(bits: &[Bit], weights: &[Binary]) -> Bit {
    let value = total(bits.iter().zip(weights).map(|(bit, weight)| weight.times_bit(bit.value.0)));
    Bit { value, mac: Binary::dot(&bits.iter().map(|bit| bit.mac).collect::<Vec<_>>(), weights) }
}

fn under_key(words: &[u64], key: u64) -> Vec<Bit> {
    (0..64 * words.len()).map(|index| Bit::new(1, key).times_bit(bit_at(words, index))).collect()
}

fn add_macs(bits: &mut [Bit], tiles: &[Tile], group: usize) {
    for tile in tiles {
        bits[tile.first..].iter_mut().zip(tile.rows(group)).for_each(|(bit, row)| bit.mac.0 ^= row);
    }
}
