//! Hash commitments, made by all parties at once.

use subtle::ConstantTimeEq;

use crate::{Error, Result, Session};

const NONCE: usize = 16;

/// A commitment that has been sent.
pub(crate) struct Promised {
    number: u64,
    /// A nonce, then the value.
    opening: Vec<u8>,
}

/// A commitment that has been exchanged for everyone else's.
pub(crate) struct Committed {
    own: Promised,
    commitments: Vec<Vec<u8>>,
}

impl Session {
    /// Sends a commitment to `value`; [`Self::collect_commitments`] follows in the next round.
    pub(crate) fn commit(&self, value: &[u8]) -> Result<Promised> {
        let mut opening = [&[0; NONCE], value].concat();
        getrandom::fill(&mut opening[..NONCE])?;
        let number = self.commitments.replace(self.commitments.get() + 1);
        self.channel.borrow_mut().send(&self.commitment(self.local.party, number, &opening))?;
        Ok(Promised { number, opening })
    }

    pub(crate) fn collect_commitments(&self, own: Promised) -> Result<Committed> {
        let sent = self.commitment(self.local.party, own.number, &own.opening);
        Ok(Committed { commitments: self.channel.borrow_mut().gather(sent.to_vec())?, own })
    }

    /// Sends the value; [`Self::collect_values`] follows in the next round.
    pub(crate) fn decommit(&self, committed: &Committed) -> Result<()> {
        self.channel.borrow_mut().send(&committed.own.opening)
    }

    /// Every party's value.
    pub(crate) fn collect_values(&self, Committed { own, commitments }: Committed) -> Result<Vec<Vec<u8>>> {
        let openings = self.channel.borrow_mut().gather(own.opening)?;
        let verify = |(party, (opening, commitment)): (usize, (Vec<u8>, Vec<u8>))| {
            let kept = bool::from(commitment.ct_eq(&self.commitment(party, own.number, &opening)));
            kept.then(|| opening[NONCE..].to_vec()).ok_or(Error::BrokenCommitment(party))
        };
        openings.into_iter().zip(commitments).enumerate().map(verify).collect()
    }

    /// It binds the run, the sender and the commitment's number, so that it cannot be copied or replayed.
    fn commitment(&self, party: usize, number: u64, opening: &[u8]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new_derive_key("mpcc 1 commitment");
        hasher.update(&self.local.secrets.run).update(&(party as u64).to_le_bytes()).update(&number.to_le_bytes());
        hasher.update(opening).finalize().into()
    }
}
