//! Parties as threads, with links that a test can tamper with.

mod checks;
mod material;
mod sweep;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use mpcc_abi::Status;
use mpcc_net::{Link, LinkError, Receiver, Sender};

use crate::Result;
use crate::base::{self, Transfers};
use crate::network::{Kind, Network};
use crate::party::Party;

type Links = Vec<Option<Link>>;

/// Each party's links. `wire` may wrap the link of its first party to its second.
fn mesh(parties: usize, wire: impl Fn(usize, usize, Link) -> Link) -> Vec<Links> {
    let mut links: Vec<Links> = (0..parties).map(|_| (0..parties).map(|_| None).collect()).collect();
    for (a, b) in (0..parties).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (first, second) = mpcc_net::pair();
        (links[a][b], links[b][a]) = (Some(wire(a, b, first)), Some(wire(b, a, second)));
    }
    links
}

fn untouched(_: usize, _: usize, link: Link) -> Link {
    link
}

/// What each party makes of its seat.
fn together<S: Send, T: Send>(seats: impl IntoIterator<Item = S>, play: impl Fn(usize, S) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let (play, seats) = (&play, seats.into_iter().enumerate());
        let threads: Vec<_> = seats.map(|(party, seat)| scope.spawn(move || play(party, seat))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn connect(party: usize, links: Links, base: base::Protocol) -> Result<Party> {
    Party::connect(Network::new(party, links)?, base)
}

/// Base OTs that hide nothing and take no time, for the tests of everything above them.
fn open_transfers(net: &mut Network, choices: &[u64]) -> Result<Vec<Transfers>> {
    let run = net.run;
    let seeds = |sender: usize, receiver: usize| -> Vec<[u128; 2]> {
        let name = [sender, receiver, choices.len()];
        let mut random =
            crate::random::Random::new(&crate::network::digest("test", &[&run, bytemuck::bytes_of(&name)]));
        choices.iter().map(|_| bytemuck::cast(random.bytes::<32>())).collect()
    };
    let transfers = |peer| {
        let received: Vec<_> =
            seeds(peer, net.party).iter().zip(choices).map(|(pair, &bit)| pair[bit as usize]).collect();
        Transfers { sent: seeds(net.party, peer).into(), received: received.into() }
    };
    Ok(net.peers().map(transfers).collect())
}

/// Shows each message, with its kind in front, to a function that may change it.
struct Tap<F> {
    inner: Box<dyn Sender>,
    edit: F,
    shortened: Arc<AtomicBool>,
}

/// Gives up once its party has held bytes back, as it would when its time is up.
struct Impatient {
    inner: Box<dyn Receiver>,
    shortened: Arc<AtomicBool>,
}

impl<F: FnMut(&mut Vec<u8>) + Send> Sender for Tap<F> {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        let mut message = bytes.to_vec();
        (self.edit)(&mut message);
        self.shortened.fetch_or(message.len() < bytes.len(), Ordering::Relaxed);
        self.inner.send(&message)
    }

    fn drain(&mut self, backlog: usize) -> Result<(), LinkError> {
        self.inner.drain(backlog)
    }

    fn abort(&mut self, status: Status) {
        self.inner.abort(status);
    }
}

impl Receiver for Impatient {
    fn receive(&mut self, into: &mut [u8]) -> Result<(), LinkError> {
        if self.shortened.load(Ordering::Relaxed) { Err(LinkError::Lost) } else { self.inner.receive(into) }
    }
}

fn tap(link: Link, edit: impl FnMut(&mut Vec<u8>) + Send + 'static) -> Link {
    let shortened = Arc::new(AtomicBool::new(false));
    Link {
        sender: Box::new(Tap { inner: link.sender, edit, shortened: shortened.clone() }),
        receiver: Box::new(Impatient { inner: link.receiver, shortened }),
    }
}

/// Edits the message of a kind that has `skipped` of that kind before it.
fn tap_one(link: Link, kind: u8, skipped: usize, edit: impl Fn(&mut Vec<u8>) + Send + 'static) -> Link {
    let mut seen = 0;
    tap(link, move |message| {
        if message[0] == kind {
            if seen == skipped {
                edit(message);
            }
            seen += 1;
        }
    })
}

const KINDS: u8 = Kind::Decommitment as u8 + 1;
