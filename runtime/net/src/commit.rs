//! Hash commitments, made by all parties at once, and coins tossed with them.

use subtle::ConstantTimeEq;

use crate::{Channel, Error, Result};

const NONCE: usize = 16;

/// What sets the commitments on a channel apart from all others, and how many there have been.
pub(crate) struct Commitments {
    context: &'static str,
    run: [u8; 16],
    count: u64,
}

/// A commitment that has been sent.
pub struct Promised {
    number: u64,
    /// A nonce, then the value.
    opening: Vec<u8>,
}

/// A commitment that has been exchanged for everyone else's.
pub struct Committed {
    own: Promised,
    commitments: Vec<Vec<u8>>,
}

impl Channel {
    /// Must come before any commitment. `run` is fresh and the same at every party, and each channel of a run has a
    /// `context` of its own.
    pub fn bind_commitments(&mut self, context: &'static str, run: [u8; 16]) {
        self.commitments = Some(Commitments { context, run, count: 0 });
    }

    /// The run, and the number of the next commitment.
    pub fn moment(&mut self) -> Vec<u8> {
        let Commitments { run, count, .. } = self.bound();
        [&run[..], &count.to_le_bytes()].concat()
    }

    /// Sends a commitment to `value`; [`Self::collect_commitments`] follows in the next round.
    pub fn commit(&mut self, value: &[u8]) -> Result<Promised> {
        let mut own = Promised { number: self.bound().count, opening: [&[0; NONCE], value].concat() };
        getrandom::fill(&mut own.opening[..NONCE])?;
        self.bound().count += 1;
        let commitment = self.commitment(self.party(), own.number, &own.opening);
        self.send(&commitment).map(|()| own)
    }

    /// Commits to this party's coin for [`seed_from_coins`]. It can go out in any round before the seed is needed.
    pub fn commit_to_coin(&mut self) -> Result<Promised> {
        let mut coin = [0; 16];
        getrandom::fill(&mut coin)?;
        self.commit(&coin)
    }

    pub fn collect_commitments(&mut self, own: Promised) -> Result<Committed> {
        let sent = self.commitment(self.party(), own.number, &own.opening);
        Ok(Committed { commitments: self.gather(sent.to_vec())?, own })
    }

    /// Sends the value; [`Self::collect_values`] follows in the next round.
    pub fn decommit(&mut self, committed: &Committed) -> Result<()> {
        self.send(&committed.own.opening)
    }

    /// Every party's value.
    pub fn collect_values(&mut self, Committed { own, commitments }: Committed) -> Result<Vec<Vec<u8>>> {
        let openings = self.gather(own.opening)?;
        let verify = |(party, (opening, commitment)): (usize, (Vec<u8>, Vec<u8>))| {
            let kept = bool::from(commitment.ct_eq(&self.commitment(party, own.number, &opening)));
            kept.then(|| opening[NONCE..].to_vec()).ok_or(Error::BrokenCommitment(party))
        };
        openings.into_iter().zip(commitments).enumerate().map(verify).collect()
    }

    /// It binds the run, the sender and the commitment's number, so that it cannot be copied or replayed.
    fn commitment(&mut self, party: usize, number: u64, opening: &[u8]) -> [u8; 32] {
        let Commitments { context, run, .. } = self.bound();
        digest(context, &[run, &(party as u64).to_le_bytes(), &number.to_le_bytes(), opening])
    }

    fn bound(&mut self) -> &mut Commitments {
        self.commitments.as_mut().expect("a channel is bound before it commits")
    }
}

/// Public randomness that nobody knew before every honest party had opened its coin.
pub fn seed_from_coins(coins: &[Vec<u8>]) -> [u8; 16] {
    digest("mpcc 1 coin", &[&coins.concat()])
}

/// The random oracle. Within one `context`, all parts but the last have fixed lengths.
pub fn digest<const N: usize>(context: &str, parts: &[&[u8]]) -> [u8; N] {
    let (mut hasher, mut output) = (blake3::Hasher::new_derive_key(context), [0; N]);
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize_xof().fill(&mut output);
    output
}
