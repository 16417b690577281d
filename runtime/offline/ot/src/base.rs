//! Base OTs of random seeds, in one exchange, from Diffie–Hellman in ristretto255.
//!
//! This is the endemic OT of Masny and Rindal (ePrint 2019/706). The receiver sends two points, each of which, plus the
//! hash of the other, is a public key; it can know the secret of only one. The sender uses one key for a whole batch,
//! which is sound because every hash names its transfer (McQuoid, Rosulek and Roy, ePrint 2021/682).

use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoBasepointTable};
use curve25519_dalek::{RistrettoPoint, Scalar};
use mpcc_net::digest;
use zeroize::Zeroizing;

use crate::element::swap_if;
use crate::network::{Kind, Network};
use crate::{Check, Error, Result};

type Encoded = [u8; 32];

/// This party's ends of the transfers with one peer, in both directions.
pub struct Transfers {
    pub sent: Zeroizing<Vec<[u128; 2]>>,
    pub received: Zeroizing<Vec<u128>>,
}

/// Makes a transfer for each choice, which is 0 or 1, with each peer.
pub type Protocol = fn(&mut Network, &[u64]) -> Result<Vec<Transfers>>;

pub fn endemic(net: &mut Network, choices: &[u64]) -> Result<Vec<Transfers>> {
    let (party, run) = (net.party, net.run);
    let name = |sender: usize, receiver: usize, index: usize| {
        [&run[..], bytemuck::bytes_of(&[sender, receiver, index].map(|number| number as u64))].concat()
    };
    let mut states = Vec::new();
    for peer in net.peers() {
        let mut scalar = || Scalar::from_bytes_mod_order_wide(&net.random.bytes());
        let own = Zeroizing::new(scalar());
        let secrets: Zeroizing<Vec<Scalar>> = Zeroizing::new(choices.iter().map(|_| scalar()).collect());
        let mut message = vec![RistrettoPoint::mul_base(&own).compress().0];
        for (index, (secret, &choice)) in secrets.iter().zip(choices).enumerate() {
            let other = RistrettoPoint::from_uniform_bytes(&net.random.bytes()).compress().0;
            let chosen = RistrettoPoint::mul_base(secret) - hash_to_point(&name(peer, party, index), choice, &other);
            message.extend(swap_if(choice, [chosen.compress().0, other]));
        }
        net.send(peer, Kind::BaseOt, message.as_flattened())?;
        states.push((peer, own, secrets, message));
    }

    let mut all = Vec::new();
    for (peer, own, secrets, ours) in states {
        let theirs = net.receive(peer, Kind::BaseOt, ours.as_flattened().len())?;
        let theirs: &[Encoded] = theirs.as_chunks().0;
        let point =
            |bytes: Encoded| CompressedRistretto(bytes).decompress().ok_or(Error::Caught(peer, Check::Encoding));
        let their_key = RistrettoBasepointTable::create(&point(theirs[0])?);
        let mut transfers = Transfers { sent: Zeroizing::default(), received: Zeroizing::default() };
        for (index, (secret, &choice)) in secrets.iter().zip(choices).enumerate() {
            let pair = |message: &[Encoded]| [message[1 + 2 * index], message[2 + 2 * index]];
            let shared = &their_key * secret;
            transfers.received.push(seed(&name(peer, party, index), choice, &theirs[0], pair(&ours), shared));

            let (name, pair) = (name(party, peer, index), pair(theirs));
            let offer = |side: usize| -> Result<u128> {
                let key = point(pair[side])? + hash_to_point(&name, side as u64, &pair[1 - side]);
                Ok(seed(&name, side as u64, &ours[0], pair, key * *own))
            };
            transfers.sent.push([offer(0)?, offer(1)?]);
        }
        all.push(transfers);
    }
    Ok(all)
}

fn hash_to_point(name: &[u8], side: u64, other: &Encoded) -> RistrettoPoint {
    RistrettoPoint::from_uniform_bytes(&digest("mpcc ot 1 base point", &[name, &[side as u8], other]))
}

fn seed(name: &[u8], side: u64, sender: &Encoded, pair: [Encoded; 2], shared: RistrettoPoint) -> u128 {
    let parts = [name, &[side as u8], sender, pair.as_flattened(), &shared.compress().0];
    u128::from_le_bytes(digest("mpcc ot 1 base seed", &parts))
}
