//! Moves between shared integers and shared bits.

use std::ops::Range;

use mpcc_algebra::curve::Fr;
use mpcc_algebra::shares::{Bits, Ring, Shares, SharesRef, blocks, concatenate};
use mpcc_circuits::{Circuit, Function, Signature};
use mpcc_preprocessing::BitPart;
use mpcc_preprocessing::kinds::EdaBit;
use mpcc_preprocessing::kinds::edabit::WithBits;

use crate::arithmetic::{Out, split};
use crate::binary::{LANES, Packed};
use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::opening::{BLOCK, Opening, Sent};
use crate::tasks::exchange;
use crate::wires::Wires;
use crate::{Arithmetic, BitOperand, Domain, InSpace, Integers, Local, Result, Session, Vectors};

impl Session {
    /// Opens c = x + r for an edaBit r, and runs a circuit on c and the bits of r: one exchange, then the circuit's.
    pub(crate) async fn evaluate_masked(
        &self,
        circuit: &Circuit,
        domain: Integers,
        x: SharesRef<'_, Ring>,
    ) -> Result<Bits> {
        let sent = self.send_masked(domain, x)?;
        exchange().await;
        self.run_after(circuit, domain, sent, |block| block.1, |block, [opened]| load(circuit, &opened, &block.0)).await
    }

    /// Shares of exactly the number in the low bits of `x`, which hold at any width. `borrow` is the circuit for
    /// c < r, since that number is c − r + 2^width (c < r). It takes two exchanges more than the circuit.
    async fn widen(&self, borrow: &Circuit, domain: Integers, x: SharesRef<'_, Ring>) -> Result<Shares<Ring>> {
        let (local, sent, mut loaded, mut differences) =
            (&self.local, self.send_masked(domain, x)?, Vec::new(), Vec::new());
        exchange().await;
        let unmask = |(edabits, _): (WithBits<Ring>, usize), [opened]: [Vec<u64>; 1]| {
            let mut difference = edabits.value.shares().borrow().map(|shares| shares.iter().map(|&r| -r).collect());
            Integers::add_public(local, &mut difference.values, &mut difference.macs, &opened);
            (load(borrow, &opened, &edabits), difference)
        };
        self.receive_all(domain, sent.into_iter().map(Ok), unmask, |(wires, difference)| {
            loaded.push(wires);
            differences.push(difference);
            Ok(())
        })?;
        let borrows = self.compose::<Integers>(&self.run_layers(borrow, loaded).await?).await?;
        let mut exact = borrows.borrow().map(|bits| bits.iter().map(|&bit| bit << usize::from(domain.width)).collect());
        for (range, difference) in blocks(x.len(), LANES).zip(differences) {
            exact.add_at(range.start, difference.borrow());
        }
        Ok(exact)
    }

    /// Sends x + r, and gives each block's edaBits and length.
    fn send_masked(&self, domain: Integers, x: SharesRef<'_, Ring>) -> Result<Sent<(WithBits<Ring>, usize), Ring, 1>> {
        let supply = |range: Range<usize>| {
            let edabits = self.stock(EdaBit(domain.width), range.len())?;
            Ok((edabits, self.stock(domain.blind_stock(), range.len())?, range))
        };
        self.send_all(blocks(x.len(), LANES).map(supply), |(edabits, blinds, range)| {
            let mut masked = Integers::blinds(&blinds);
            masked.add_at(0, edabits.value.shares().borrow());
            masked.add_at(0, x.slice(range.clone()));
            ((edabits, range.len()), [opening(domain, masked)])
        })
    }

    /// Shares of exactly the numbers that these bits spell, in one exchange.
    ///
    /// For each bit b, c = b ^ r is opened for a daBit r; then b is r where c is 0, and 1 − r where c is 1.
    pub(crate) async fn compose<D: Arithmetic>(&self, bits: &Bits) -> Result<Shares<D::Share>> {
        let (local, width) = (&self.local, usize::from(bits.width));
        let mut composed = Shares::zeros(bits.len());
        let supplied =
            split(&mut composed, BLOCK / width).map(|out| Ok((self.stock(D::dabits(), out.range.len() * width)?, out)));
        let mask = |(dabits, out): (WithBits<D::Share>, _)| {
            let opening = mask_bits(bits, &out, &dabits.bits, local);
            ((dabits.value.shares(), out), [opening])
        };
        self.open(Packed, supplied, mask, |(masks, out): (Shares<D::Share>, Out<_>), [opened]| {
            let bit = |at: usize| opened[at / 64] >> (at % 64) & 1;
            let words: Vec<u64> = (0..out.range.len())
                .map(|index| (0..width).fold(0, |word, at| word | bit(index * width + at) << at))
                .collect();
            for (sums, masks) in [(&mut *out.values, &masks.values), (&mut *out.macs, &masks.macs)] {
                for ((sum, masks), word) in sums.iter_mut().zip(masks.chunks(width)).zip(&words) {
                    for (at, &mask) in masks.iter().enumerate().rev() {
                        *sum = if word >> at & 1 == 1 { *sum + *sum - mask } else { *sum + *sum + mask };
                    }
                }
            }
            D::add_public(local, out.values, out.macs, &words.into_iter().map(D::from_word).collect::<Vec<_>>());
        })
        .await?;
        Ok(composed)
    }
}

/// Every bit of a block's words, XORed with a daBit.
fn mask_bits<T>(bits: &Bits, block: &Out<T>, dabits: &BitPart, local: &Local) -> Opening<u64> {
    let (Bits { mut values, mut macs, .. }, width) = (dabits.shares(), usize::from(bits.width));
    for (index, (values, macs)) in block.range.clone().zip(values.chunks_mut(width).zip(macs.chunks_mut(width))) {
        values.iter_mut().enumerate().for_each(|(bit, value)| *value ^= bits.values[index] >> bit);
        macs.iter_mut().zip(bits.macs_of(index)).for_each(|(mac, own)| *mac ^= own);
    }
    let message = bytemuck::cast_slice(&concatenate(&values, 1))[..values.len().div_ceil(8)].to_vec();
    macs.resize(8 * message.len(), 0);
    let mut word_macs = vec![0; message.len().div_ceil(8)];
    local.compute.pack_macs(&mut word_macs, 0, &macs);
    Opening { message, macs: word_macs }
}

fn load(circuit: &Circuit, opened: &[u64], edabits: &WithBits<Ring>) -> Wires {
    let operands = [BitOperand::Public(opened), BitOperand::Secret(&edabits.bits.shares())];
    Wires::load(circuit, &operands, 0..opened.len())
}

/// The circuit for c < r, where c is public.
pub(crate) fn borrow(width: u8) -> Signature {
    Signature::masked(Function::Less { signed: false }, width)
}

/// A circuit from [`Signature::masked`], on shares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EvaluateMasked(pub Signature);

impl Joint for EvaluateMasked {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let (circuit, domain) = (session.circuit(self.0), Integers { width: self.0.width });
        session.evaluate_masked(&circuit, domain, operands.shares(0).borrow()).await.map(Outcome::Bits)
    }

    fn bytes(self, session: &Session) -> usize {
        session.lane_bytes(self.0)
    }
}

/// Shares of exactly the number in the low bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Widen {
    pub width: u8,
}

impl Joint for Widen {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let (borrow, domain) = (session.circuit(borrow(self.width)), Integers { width: self.width });
        session.widen(&borrow, domain, operands.shares(0).borrow()).await.map(Outcome::Shares)
    }

    fn bytes(self, session: &Session) -> usize {
        session.lane_bytes(borrow(self.width))
    }
}

/// Shares of exactly the number that some bits spell: an integer, or a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Compose {
    pub bits: u8,
    pub is_scalar: bool,
}

impl Joint for Compose {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let bits = operands.bits(0);
        Ok(match self.is_scalar {
            true => Outcome::Vectors(Fr::wrap(session.compose::<Vectors<Fr>>(&bits).await?)),
            false => Outcome::Shares(session.compose::<Integers>(&bits).await?),
        })
    }

    fn bytes(self, _: &Session) -> usize {
        if self.is_scalar { 0 } else { 32 + 48 * usize::from(self.bits) }
    }
}
