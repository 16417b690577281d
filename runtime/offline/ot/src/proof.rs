//! Proves to each peer that ANDs hold among a party's own bits: QuickSilver (Yang, Sarkar, Weng and Wang, ePrint
//! 2021/076).
//!
//! For a bit x the prover has M and the verifier K = M + xΔ. If ab = c, then KaKb + KcΔ has no term in Δ², and the
//! prover knows the other two coefficients. It sends a random combination of those, padded.

use subtle::ConstantTimeEq;

use crate::bits::{PrivateBits, field_element};
use crate::element::{Binary, Bit, Element};
use crate::network::Kind;
use crate::party::Party;
use crate::random::Random;
use crate::{Check, Error, Result};

/// What is claimed about one party's bits.
pub trait Claims {
    /// How many groups of claims there are.
    fn groups(&self) -> usize;

    /// Appends a group's triples a, b and ab. They are sums of the `owner`'s `bits` and of `one`.
    fn list(&self, owner: usize, group: usize, bits: &[Bit], one: Bit, into: &mut Vec<[Bit; 3]>);
}

impl Party {
    /// Every party proves its claims. The last 64 of its bits for each party are random and serve as padding.
    pub fn prove(&mut self, bits: &PrivateBits, claims: &impl Claims, check: Check) -> Result<()> {
        let (party, parties, key) = (self.net.party, self.net.parties(), Binary(self.secrets.keys.bits));
        let padding =
            |bits: &[Bit], verifier: usize| field_element(&bits[bits.len() - 64 * (parties - verifier)..][..64]);
        let seed = self.net.toss()?.bytes();

        for (peer, own) in self.net.peers().zip(&bits.towards) {
            let terms =
                |[a, b, c]: [Bit; 3]| [a.mac * b.mac, b.mac.times_bit(a.value.0) + a.mac.times_bit(b.value.0) + c.mac];
            let ([constant, linear], padding) =
                (weigh(claims, party, own, Bit::new(1, 0), &seed, terms), padding(own, peer));
            self.net.send(peer, Kind::Proof, &Binary::encode(&[constant + padding.mac, linear + padding.value]))?;
        }
        for peer in self.net.peers() {
            let (theirs, terms) = (&bits.shares[peer], |[a, b, c]: [Bit; 3]| [a.mac * b.mac, c.mac]);
            let [products, results] = weigh(claims, peer, theirs, Bit::new(0, key.0), &seed, terms);
            let proof: Vec<Binary> = self.net.receive_elements(peer, Kind::Proof, 2)?;
            let due = products + results * key + padding(theirs, party).mac;
            if due.0.ct_ne(&(proof[0] + proof[1] * key).0).into() {
                return Err(Error::Caught(peer, check));
            }
        }
        Ok(())
    }
}

/// A random combination of the two terms of each claim.
fn weigh(
    claims: &impl Claims,
    owner: usize,
    bits: &[Bit],
    one: Bit,
    seed: &[u8; 16],
    terms: impl Fn([Bit; 3]) -> [Binary; 2],
) -> [Binary; 2] {
    let (mut coin, mut sums, mut triples) = (Random::new(seed), [Binary(0); 2], Vec::new());
    for group in 0..claims.groups() {
        claims.list(owner, group, bits, one, &mut triples);
        let weights = coin.elements(triples.len());
        let (first, second): (Vec<_>, Vec<_>) = triples.drain(..).map(|triple| terms(triple).into()).unzip();
        sums = [sums[0] + Binary::dot(&first, &weights), sums[1] + Binary::dot(&second, &weights)];
    }
    sums
}
