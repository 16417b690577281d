//! Runs a circuit on the bits of a shared integer.

use std::ops::Range;

use mpcc_algebra::shares::{Bits, Ring, SharesRef, blocks};
use mpcc_circuits::{Circuit, Signature};
use mpcc_preprocessing::kinds::EdaBit;
use mpcc_preprocessing::kinds::edabit::WithBits;

use crate::binary::LANES;
use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::opening::Sent;
use crate::tasks::exchange;
use crate::wires::Wires;
use crate::{BitOperand, Domain, Integers, Result, Session};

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

    /// Sends x + r, and gives each block's edaBits and length.
    pub(super) fn send_masked(
        &self,
        domain: Integers,
        x: SharesRef<'_, Ring>,
    ) -> Result<Sent<(WithBits<Ring>, usize), Ring, 1>> {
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
}

pub(super) fn load(circuit: &Circuit, opened: &[u64], edabits: &WithBits<Ring>) -> Wires {
    let operands = [BitOperand::Public(opened), BitOperand::Secret(&edabits.bits.shares())];
    Wires::load(circuit, &operands, 0..opened.len())
}
