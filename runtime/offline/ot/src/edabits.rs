//! Random numbers that are shared along with their bits (Escudero, Ghosh, Keller, Rachuri and Scholl, ePrint 2020/338).
//!
//! In the ring, each party puts in numbers of its own and their bits, and cut-and-choose confirms them: a kept number
//! and a sacrificed one of 64 bits are added and opened, and the owner proves that their bits add up to the same (as in
//! Mystique: Weng, Yang, Xie, Katz and Wang, ePrint 2021/730). Then everyone's are added, and daBits take the carries
//! out of the sum.
//!
//! A scalar is spelt by daBits, and thrown away if they spell too much.

use ark_bls12_377::Fr;
use ark_ff::PrimeField;
use mpcc_algebra::shares::low_bits;

use crate::buckets::CutAndChoose;
use crate::domain::Domain;
use crate::element::{Bit, Element, Share, Wide, add_to, bit_at};
use crate::party::Party;
use crate::proof::Claims;
use crate::{Check, Result};

/// The edaBits of a batch in the ring, and in the field.
const BATCH: (usize, usize) = (1 << 11, 16);

pub struct EdaBit<D> {
    /// Lowest first.
    pub bits: Vec<Bit>,
    pub value: Share<D>,
}

/// That each sacrificed number and its partner have these sums, at each party. Every number has 64 bits.
struct Sums {
    cut: CutAndChoose,
    partners: Vec<Option<usize>>,
    width: usize,
    opened: Vec<Wide>,
}

impl Party {
    /// Numbers of `width` bits, which are exact modulo 2^64.
    pub fn ring_edabits(&mut self, width: u8, count: usize) -> Result<Vec<EdaBit<Wide>>> {
        self.in_batches(count, BATCH.0, |party, count| {
            let (cut, random) = (CutAndChoose::new(count), &mut party.net.random);
            let mut values: Vec<Wide> =
                random.words(count).iter().map(|word| (word & low_bits(width)).into()).collect();
            values.extend(random.elements::<Wide>(cut.sacrificed));
            let words: Vec<u64> = values.iter().map(|value| value.0[0]).collect();
            let each = party.private_edabits(cut, width.into(), &words, &values)?;
            party.add_edabits(each, width.into())
        })
    }

    /// Uniform scalars.
    pub fn field_edabits(&mut self, count: usize) -> Result<Vec<EdaBit<Fr>>> {
        let width = Fr::MODULUS_BIT_SIZE as usize;
        self.in_batches(count, BATCH.1, |party, count| {
            let (dabits, one) = (party.dabits::<Fr>(count * width)?, party.one_bit());
            party.reserve_ands(count * width)?;
            // Whether the bits so far spell less than those of the modulus.
            let mut less = vec![Bit::default(); count];
            for index in 0..width {
                let flip = one.times_bit(bit_at(&Fr::MODULUS.0, index));
                let pairs =
                    dabits.chunks(width).zip(less).map(|(bits, less)| [bits[index].bit + one + flip, less + flip]);
                less = party.and(pairs)?.into_iter().map(|both| both + flip).collect();
            }
            party.check_opened_bits()?;
            let accepted = party.open_bits(&less)?;
            party.check_opened_bits()?;
            let kept = dabits.chunks(width).enumerate().filter(|(index, _)| bit_at(&accepted, *index) == 1);
            let spell = kept.map(|(_, dabits)| EdaBit {
                bits: dabits.iter().map(|dabit| dabit.bit).collect(),
                value: dabits.iter().rev().fold(Share::default(), |sum, dabit| sum + sum + dabit.value),
            });
            Ok(spell.collect())
        })
    }

    /// Shares of each party's kept edaBits, which come before the sacrificed ones.
    pub fn private_edabits(
        &mut self,
        cut: CutAndChoose,
        width: usize,
        words: &[u64],
        values: &[Wide],
    ) -> Result<Vec<Vec<EdaBit<Wide>>>> {
        let padded = [words, &self.net.random.words(self.net.parties())].concat();
        let (bits, values) = (self.private_bits(&padded)?, self.authenticate(values, |_| values.len())?);

        let (partners, mut sums) = (cut.partners(&mut self.net.toss()?), Vec::new());
        for values in &values {
            let kept = partners.iter().map(|partner| partner.map_or_else(Share::default, |index| values[index]));
            sums.extend(kept.zip(&values[cut.kept..]).map(|(kept, &sacrificed)| kept + sacrificed));
        }
        let (opened, residues) = self.open(&sums)?;
        self.check(&residues, Check::Opening)?;
        self.prove(&bits, &Sums { cut, partners, width, opened }, Check::EdaBit)?;

        let kept = |(bits, values): (&Vec<Bit>, Vec<Share<Wide>>)| {
            let both = bits.chunks(64).zip(values).take(cut.kept);
            both.map(|(bits, value)| EdaBit { bits: bits[..width].to_vec(), value }).collect()
        };
        Ok(bits.shares.iter().zip(values).map(kept).collect())
    }

    /// The sums of the parties' numbers, modulo 2^width.
    fn add_edabits(&mut self, mut each: Vec<Vec<EdaBit<Wide>>>, width: usize) -> Result<Vec<EdaBit<Wide>>> {
        let full_width = (width + each.len().next_power_of_two().ilog2() as usize).min(64);
        each.iter_mut().flatten().for_each(|edabit| edabit.bits.resize(full_width, Bit::default()));
        let mut sums = each.pop().unwrap_or_default();
        self.reserve_ands(each.len() * sums.len() * (full_width - 1))?;
        for terms in each {
            let mut carries = vec![Bit::default(); sums.len()];
            for index in 0..full_width {
                let mut pairs = Vec::with_capacity(sums.len());
                for ((sum, term), &carry) in sums.iter_mut().zip(&terms).zip(&carries) {
                    pairs.push([sum.bits[index] + carry, term.bits[index] + carry]);
                    sum.bits[index] = sum.bits[index] + term.bits[index] + carry;
                }
                if index + 1 < full_width {
                    add_to(&mut carries, self.and(pairs.into_iter())?);
                }
            }
            sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.value = sum.value + term.value);
        }

        let (excess, one) = (full_width - width, self.one(Wide::key(&self.secrets.keys)));
        let dabits = self.dabits::<Wide>(sums.len() * excess)?;
        let carries = sums.iter_mut().flat_map(|sum| sum.bits.split_off(width));
        let opened = self.open_bits(&carries.zip(&dabits).map(|(carry, mask)| carry + mask.bit).collect::<Vec<_>>())?;
        self.check_opened_bits()?;
        for (index, dabit) in dabits.into_iter().enumerate() {
            let (sum, weight) = (&mut sums[index / excess], Wide::from(1 << (width + index % excess)));
            sum.value = sum.value - dabit.xor_public(bit_at(&opened, index), one) * weight;
        }
        Ok(sums)
    }
}

impl Claims for Sums {
    fn groups(&self) -> usize {
        self.cut.sacrificed
    }

    /// With the sum s public, the carry into each place is c = a + b + s. None goes into the first, and the carry out
    /// of each is ab + (1 + s)(a + b).
    fn list(&self, owner: usize, group: usize, bits: &[Bit], one: Bit, into: &mut Vec<[Bit; 3]>) {
        let sum = &self.opened[owner * self.cut.sacrificed + group].0;
        let kept = self.partners[group].map_or(&[][..], |index| &bits[64 * index..][..self.width]);
        // The claim about the place before: its two bits, and the carry out but for their product.
        let [mut last_a, mut last_b, mut rest] = [Bit::default(); 3];
        for (place, &b) in bits[64 * (self.cut.kept + group)..][..64].iter().enumerate() {
            let (a, s) = (kept.get(place).copied().unwrap_or_default(), bit_at(sum, place));
            into.push([last_a, last_b, a + b + one.times_bit(s) + rest]);
            (last_a, last_b, rest) = (a, b, (a + b).times_bit(s ^ 1));
        }
    }
}
