//! The dealer's side of its links.

use std::sync::Arc;

use mpcc_net::{Link, LinkError};
use zeroize::Zeroizing;

use super::deal::Dealer;
use super::{MAX_REQUEST, Turns};
use crate::{Error, Request, Secrets};

/// How far the dealer runs ahead of a party that is not reading.
const BACKLOG: usize = 2 << 20;

/// Serves one run, with fresh seeds and keys. Link `i` goes to party `i`.
pub fn serve(mut links: Vec<Link>) -> Result<(), Error> {
    let outcome = run(&mut links);
    if let Err(error) = &outcome {
        links.iter_mut().for_each(|link| link.sender.abort(error.status()));
    }
    outcome
}

fn run(links: &mut [Link]) -> Result<(), Error> {
    let (dealer, mut turns) = (Dealer::new(greet(links)?)?, Turns::default());
    while let Some(request) = confirmed_request(links)? {
        let (streams, party) = turns.next(&request, links.len());
        let sender = &mut links[party].sender;
        let mut send = |bytes: &[u8]| sender.send(bytes).and_then(|()| sender.drain(BACKLOG));
        dealer.answer(&request, streams, party, &mut send).map_err(|error| Error::Party(party, error))?;
    }
    links.iter_mut().enumerate().try_for_each(|(party, link)| link.sender.drain(0).map_err(|e| Error::Party(party, e)))
}

fn greet(links: &mut [Link]) -> Result<Vec<Arc<Secrets>>, Error> {
    let mut run = [0; 16];
    getrandom::fill(&mut run)?;
    let greet_one = |(party, link): (usize, &mut Link)| {
        let mut seed = Zeroizing::new([0; 16]);
        getrandom::fill(&mut *seed)?;
        link.sender.send(&*seed).and_then(|()| link.sender.send(&run)).map_err(|error| Error::Party(party, error))?;
        Ok(Arc::new(Secrets::new(&seed, run)))
    };
    links.iter_mut().enumerate().map(greet_one).collect()
}

/// The next request, once every party has made it; `None` when all have finished.
fn confirmed_request(links: &mut [Link]) -> Result<Option<Request>, Error> {
    let mut first = Vec::new();
    for (party, link) in links.iter_mut().enumerate() {
        let encoded = read_request(link).map_err(|error| Error::Party(party, error))?;
        if party == 0 {
            first = encoded;
        } else if encoded != first {
            return Err(Error::Disagreement(party));
        }
    }
    if first.is_empty() {
        return Ok(None);
    }
    let request = postcard::from_bytes(&first).ok().filter(|request: &Request| request.is_valid(links.len()));
    request.map(Some).ok_or(Error::BadRequest)
}

fn read_request(link: &mut Link) -> Result<Vec<u8>, LinkError> {
    let mut length = [0; 2];
    link.receiver.receive(&mut length)?;
    let length = usize::from(u16::from_le_bytes(length));
    if length > MAX_REQUEST {
        return Err(LinkError::Malformed);
    }
    let mut encoded = vec![0; length];
    link.receiver.receive(&mut encoded)?;
    Ok(encoded)
}

#[cfg(test)]
mod tests {
    use mpcc_algebra::shares::{Dimensions, View};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{Mask, MaskKind, MaskView, Stock};

    fn samples() -> Vec<Request> {
        let of =
            |kind| MaskView { mask: Mask { id: 1, first: 0, len: 9, kind }, view: View::new(7, [(2, 1), (3, -3)]) };
        let (words, field) = (MaskKind::Words { owner: 0, narrow: true }, MaskKind::Field { owner: 0 });
        let dimensions = Dimensions { batch: 1, m: 2, k: 3, n: 2 };
        vec![
            Request::Stock { stock: Stock::EdaBit(64), count: 3 },
            Request::Stock { stock: Stock::Blind(64), count: 1 },
            Request::Macs { of: of(words), positions: 1..5 },
            Request::Macs { of: of(field), positions: 0..6 },
            Request::Product { left: of(words), right: of(MaskKind::Shared), dimensions, narrow: false },
        ]
    }

    /// `MPCC_FUZZ_RUNS` sets the number of orders.
    #[test]
    fn a_mangled_order_is_refused_or_answered_in_full() {
        let runs = std::env::var("MPCC_FUZZ_RUNS").map_or(3000, |runs| runs.parse().unwrap());
        let (samples, mut random, mut answered) = (samples(), StdRng::seed_from_u64(1), 0);
        for sample in samples.iter().cycle().take(runs) {
            let mut order = postcard::to_stdvec(sample).unwrap();
            for _ in 0..random.random_range(1..3) {
                let at = random.random_range(0..order.len());
                match random.random_range(0..4) {
                    0 => drop(order.splice(at..at, vec![0xff; random.random_range(1..10)])),
                    1 => order[at] = random.random_range(0..4),
                    _ => order[at] ^= 1 << random.random_range(0..8),
                }
            }
            let request = postcard::from_bytes(&order).ok().filter(|request: &Request| request.is_valid(1));
            if request.as_ref().is_some_and(|request| request.count() > 1000) {
                continue;
            }
            let (mut party, dealer) = mpcc_net::pair();
            party.sender.send(&[&(order.len() as u16).to_le_bytes(), &order[..], &[0, 0]].concat()).unwrap();
            let outcome = serve(vec![dealer]);
            let Some(request) = request else {
                assert!(matches!(outcome, Err(Error::BadRequest)));
                continue;
            };
            let mut answer = vec![0; 32 + request.count() * request.layout().dealt_bytes()];
            party.receiver.receive(&mut answer).unwrap();
            assert!(outcome.is_ok() && party.receiver.receive(&mut [0]).is_err(), "{request:?}");
            answered += 1;
        }
        assert!(answered > runs / 10);
    }
}
