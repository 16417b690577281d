//! Messages among the parties, and what is built straight on them: broadcast, commitments, coins and sums.
//!
//! A message is a byte that says its [`Kind`], and a body whose length the receiver knows beforehand.

use mpcc_abi::Status;
use mpcc_net::Link;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::element::{Element, add_to, total};
use crate::random::Random;
use crate::{Check, Error, Result};

const NONCE: usize = 16;

#[derive(Clone, Copy)]
pub enum Kind {
    Nonce,
    PairSeed,
    BaseOt,
    Tree,
    Choices,
    Challenge,
    Response,
    Correlation,
    Values,
    Shares,
    Proof,
    Echo,
    Commitment,
    Decommitment,
}

pub struct Network {
    pub party: usize,
    /// Public, fresh, and the same at every party.
    pub run: [u8; 16],
    /// This party's own.
    pub random: Random,
    links: Vec<Option<Link>>,
    /// What this party has in common with each peer alone.
    pairs: Vec<(usize, Random)>,
    /// Every broadcast so far.
    transcript: blake3::Hasher,
    commitments: u64,
}

impl Network {
    /// `links` has an entry for each party, which is `None` at `party` alone.
    pub fn new(party: usize, links: Vec<Option<Link>>) -> Result<Self> {
        let (run, pairs, transcript) = Default::default();
        Ok(Self { party, run, random: Random::private()?, links, pairs, transcript, commitments: 0 })
    }

    /// Agrees on the name of the run, and on a seed with each peer.
    pub fn greet(&mut self) -> Result<()> {
        let seeds: Vec<_> = self.peers().map(|_| Zeroizing::new(self.random.bytes::<16>())).collect();
        self.peers().zip(&seeds).try_for_each(|(peer, seed)| self.send(peer, Kind::PairSeed, &**seed))?;
        for (peer, mut seed) in self.peers().zip(seeds) {
            let theirs = Zeroizing::new(self.receive(peer, Kind::PairSeed, seed.len())?);
            seed.iter_mut().zip(&*theirs).for_each(|(own, theirs)| *own ^= theirs);
            self.pairs.push((peer, Random::new(&seed)));
        }
        let nonce = self.random.bytes::<NONCE>();
        self.run = digest("mpcc ot 1 run", &[&self.broadcast(Kind::Nonce, &nonce)?.concat()]);
        Ok(())
    }

    pub fn parties(&self) -> usize {
        self.links.len()
    }

    pub fn peers(&self) -> impl Iterator<Item = usize> + use<> {
        let party = self.party;
        (0..self.parties()).filter(move |&peer| peer != party)
    }

    pub fn send(&mut self, peer: usize, kind: Kind, body: &[u8]) -> Result<()> {
        self.link(peer).sender.send(&[&[kind as u8], body].concat()).map_err(|error| Error::Peer(peer, error))
    }

    pub fn receive(&mut self, peer: usize, kind: Kind, len: usize) -> Result<Vec<u8>> {
        let (mut found, mut body) = ([0], vec![0; len]);
        let mut read = |into: &mut [u8]| self.link(peer).receiver.receive(into).map_err(|why| Error::Peer(peer, why));
        read(&mut found)?;
        if found != [kind as u8] {
            return Err(Error::Caught(peer, Check::Turn));
        }
        read(&mut body)?;
        Ok(body)
    }

    pub fn receive_elements<E: Element>(&mut self, peer: usize, kind: Kind, count: usize) -> Result<Vec<E>> {
        decode(peer, &self.receive(peer, kind, count * E::WIRE_BYTES)?)
    }

    /// Fresh shares of zeros. Those of the honest parties are uniform but for their sum.
    pub fn zeros<E: Element>(&mut self, count: usize) -> Vec<E> {
        let mut zeros = vec![E::default(); count];
        for (peer, common) in &mut self.pairs {
            let signed = |term| if *peer < self.party { term } else { E::default() - term };
            add_to(&mut zeros, common.elements(count).into_iter().map(signed));
        }
        zeros
    }

    /// The sums of everyone's shares, and nothing more about them. A cheater can shift the result.
    pub fn sum<E: Element>(&mut self, shares: impl ExactSizeIterator<Item = E>) -> Result<Vec<E>> {
        let mut own = self.zeros(shares.len());
        add_to(&mut own, shares);
        let mut sums = vec![E::default(); own.len()];
        for (party, message) in self.broadcast(Kind::Shares, &E::encode(&own))?.iter().enumerate() {
            add_to(&mut sums, decode(party, message)?);
        }
        Ok(sums)
    }

    /// Fails `check` unless everyone's shares, which they choose without seeing the others', add up to zero.
    pub fn confirm_zero<E: Element>(&mut self, share: E, check: Check) -> Result<()> {
        let hidden = [share + self.zeros(1)[0]];
        let all = self.exchange_at_once(&E::encode(&hidden))?;
        let shares = all.iter().enumerate().map(|(party, message)| Ok(decode::<E>(party, message)?[0]));
        if total(shares.collect::<Result<Vec<_>>>()?) == E::default() { Ok(()) } else { Err(Error::Failed(check)) }
    }

    /// Public randomness that nobody knew before every honest party had come this far.
    pub fn toss(&mut self) -> Result<Random> {
        let coin = self.random.bytes::<16>();
        Ok(Random::new(&digest("mpcc ot 1 coin", &[&self.exchange_at_once(&coin)?.concat()])))
    }

    /// Every party's value, by commitment. The values go out only if all earlier broadcasts were the same everywhere.
    pub fn exchange_at_once(&mut self, value: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.commitments += 1;
        let (run, number) = (self.run, self.commitments.to_le_bytes());
        let commit = |party: usize, opening: &[u8]| -> [u8; 32] {
            digest("mpcc ot 1 commitment", &[&run, &(party as u64).to_le_bytes(), &number, opening])
        };
        let opening = [&self.random.bytes::<NONCE>(), value].concat();
        // With one peer there is nobody to tell another story.
        let listeners: Vec<usize> = self.peers().filter(|_| self.parties() > 2).collect();
        let echo = *self.transcript.finalize().as_bytes();
        self.post(Kind::Commitment, &commit(self.party, &opening))?;
        listeners.iter().try_for_each(|&peer| self.send(peer, Kind::Echo, &echo))?;
        let commitments = self.gather(Kind::Commitment, &commit(self.party, &opening))?;
        for peer in listeners {
            if self.receive(peer, Kind::Echo, echo.len())? != echo {
                return Err(Error::Failed(Check::Echo));
            }
        }
        let openings = self.broadcast(Kind::Decommitment, &opening)?;
        let verify = |(party, opening): (usize, Vec<u8>)| {
            let kept = bool::from(commitments[party].ct_eq(&commit(party, &opening)));
            kept.then(|| opening[NONCE..].to_vec()).ok_or(Error::Caught(party, Check::Commitment))
        };
        openings.into_iter().enumerate().map(verify).collect()
    }

    /// Waits until everything sent has left this process.
    pub fn close(&mut self) -> Result<()> {
        self.peers().try_for_each(|peer| self.link(peer).sender.drain(0).map_err(|error| Error::Peer(peer, error)))
    }

    pub fn abort(&mut self, status: Status) {
        self.links.iter_mut().flatten().for_each(|link| link.sender.abort(status));
    }

    fn broadcast(&mut self, kind: Kind, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.post(kind, own)?;
        self.gather(kind, own)
    }

    fn post(&mut self, kind: Kind, own: &[u8]) -> Result<()> {
        self.peers().try_for_each(|peer| self.send(peer, kind, own))
    }

    fn gather(&mut self, kind: Kind, own: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut all = self.peers().map(|peer| self.receive(peer, kind, own.len())).collect::<Result<Vec<_>>>()?;
        all.insert(self.party, own.to_vec());
        for message in &all {
            self.transcript.update(message);
        }
        Ok(all)
    }

    fn link(&mut self, peer: usize) -> &mut Link {
        self.links[peer].as_mut().expect("every peer has a link")
    }
}

fn decode<E: Element>(party: usize, message: &[u8]) -> Result<Vec<E>> {
    E::decode(message).ok_or(Error::Caught(party, Check::Encoding))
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
