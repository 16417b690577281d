//! Tests shared scalars for zero.

use std::ops::Range;

use ark_ff::PrimeField;
use mpcc_algebra::curve::{Fr, Scalar};
use mpcc_algebra::shares::{Bits, SharesRef, blocks};
use mpcc_circuits::{Circuit, Function, Signature};
use mpcc_preprocessing::kinds::FieldEdaBit;
use mpcc_preprocessing::kinds::edabit::WithBits;

use crate::binary::LANES;
use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::wires::Wires;
use crate::{BitOperand, Result, Session, Vectors};

/// The 64-bit limbs of a scalar.
const LIMBS: usize = 4;

/// Bits that are all set if a scalar is zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ZeroLimbs;

impl Joint for ZeroLimbs {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let equal = session.circuit(Signature::masked(Function::Equal, 64));
        session.zero_limbs(&equal, operands.vectors(0).borrow()).await.map(Outcome::Bits)
    }
}

impl Session {
    /// For each scalar, [`LIMBS`] bits that are all set exactly if it is zero: one exchange, then those of `equal`,
    /// the circuit that compares a public limb with a shared one.
    ///
    /// c = x + r is opened for an r whose bits are shared too, and x is zero if c and r agree in every limb.
    async fn zero_limbs(&self, equal: &Circuit, x: SharesRef<'_, Fr>) -> Result<Bits> {
        let domain = Vectors::<Fr>::default();
        let supply = |range: Range<usize>| Ok((self.stock(FieldEdaBit, range.len())?, range));
        let mask = |(edabits, range): (WithBits<Fr>, _)| {
            let masked = x.slice(range).zip(edabits.value.shares().borrow(), |x, r| x + r);
            (edabits, [opening(domain, masked)])
        };
        let load = |edabits: WithBits<Fr>, [opened]: [Vec<Scalar>; 1]| {
            let limbs: Vec<u64> = opened.into_iter().flat_map(|sum| Fr::from(sum).into_bigint().0).collect();
            Wires::load(
                equal,
                &[BitOperand::Public(&limbs), BitOperand::Secret(&edabits.bits.shares())],
                0..limbs.len(),
            )
        };
        let loaded = self.open(domain, blocks(x.len(), LANES / LIMBS).map(supply), mask, load).await?;
        let Bits { values, macs, .. } = self.run_layers(equal, loaded).await?;
        let word = |limbs: &[u64]| limbs.iter().rev().fold(0, |word, bit| word << 1 | bit);
        Ok(Bits { width: LIMBS as u8, values: values.chunks(LIMBS).map(word).collect(), macs })
    }
}
