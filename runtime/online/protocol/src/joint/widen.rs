//! Clears what the shares of an integer hold above its width.

use mpcc_algebra::shares::{Ring, Shares, SharesRef, blocks};
use mpcc_circuits::{Circuit, Function, Signature};
use mpcc_preprocessing::kinds::edabit::WithBits;

use super::evaluate_masked::load;
use crate::binary::LANES;
use crate::joint::{Joint, Operands, Outcome};
use crate::tasks::exchange;
use crate::{Domain, Integers, Result, Session};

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

impl Session {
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
}

/// The circuit for c < r, where c is public.
pub(crate) fn borrow(width: u8) -> Signature {
    Signature::masked(Function::Less { signed: false }, width)
}
