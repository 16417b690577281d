//! Broadcast among the parties.
//!
//! Every message goes to everyone, and messages are read in the order in which their counterparts were sent, so none
//! needs a header. With three or more parties a sender could tell two of them different things; all messages
//! therefore go into a transcript, whose hash is compared before anything depends on it.

use mpcc_abi::Status;
use mpcc_net::{Link, LinkError};

use crate::{Error, Result, equality};

/// Small messages are gathered up to this size.
const OUTBOX: usize = 64 << 10;

/// BLAKE3 is fast only on aligned stretches of this size.
const HASHED: usize = 32 << 10;

/// One party's links to the others.
pub struct Channel {
    party: usize,
    parties: usize,
    peers: Vec<(usize, Link)>,
    outbox: Vec<u8>,
    transcript: blake3::Hasher,
    /// The latest messages, until they fill [`HASHED`] bytes.
    unhashed: Vec<u8>,
    rounds: u64,
    bytes_sent: Vec<u64>,
}

impl Channel {
    /// `links` has an entry for each party, which is `None` at `party` alone.
    pub fn new(party: usize, links: Vec<Option<Link>>) -> Self {
        let parties = links.len();
        let peers = links.into_iter().enumerate().filter_map(|(peer, link)| Some((peer, link?))).collect();
        Self { party, peers, ..Self::rehearsal(parties) }
    }

    /// A channel on which one process plays all parties, and so holds everything in the clear. It counts what a real
    /// run would send.
    pub fn rehearsal(parties: usize) -> Self {
        let (peers, outbox, transcript, unhashed) = Default::default();
        Self { party: 0, parties, peers, outbox, transcript, unhashed, rounds: 0, bytes_sent: vec![0; parties] }
    }

    pub(crate) fn party(&self) -> usize {
        self.party
    }

    pub(crate) fn parties(&self) -> usize {
        self.parties
    }

    /// The process that plays `party`.
    pub(crate) fn seat(&self, party: usize) -> usize {
        if self.peers.is_empty() { 0 } else { party }
    }

    pub(crate) fn rounds(&self) -> u64 {
        self.rounds
    }

    pub(crate) fn bytes_sent(&self) -> &[u64] {
        &self.bytes_sent
    }

    /// Sends this party's message, where every party sends one of the same length.
    pub(crate) fn send(&mut self, message: &[u8]) -> Result<()> {
        self.count(message.len() as u64);
        self.post(message)
    }

    /// Every party's message, in order, in the round after [`Self::send`].
    pub(crate) fn gather(&mut self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let mut messages = Vec::with_capacity(self.peers.len() + 1);
        for (peer, link) in &mut self.peers {
            let mut message = vec![0; own.len()];
            link.receiver.receive(&mut message).map_err(|error| Error::Peer(*peer, error))?;
            messages.push(message);
        }
        messages.insert(self.party, own);
        messages.iter().for_each(|message| self.record(message));
        Ok(messages)
    }

    /// Sends a message that only `owner` has; other parties pass anything of its length.
    pub(crate) fn send_from(&mut self, owner: usize, message: &[u8]) -> Result<()> {
        self.bytes_sent[owner] += (self.parties as u64 - 1) * message.len() as u64;
        if self.seat(owner) == self.party { self.post(message) } else { Ok(()) }
    }

    /// Fills in `owner`'s message in the round after [`Self::send_from`]. The owner passes what it sent.
    pub(crate) fn receive_from(&mut self, owner: usize, message: &mut [u8]) -> Result<()> {
        if let Some((_, link)) = self.peers.iter_mut().find(|(peer, _)| *peer == owner) {
            link.receiver.receive(message).map_err(|error| Error::Peer(owner, error))?;
        }
        self.record(message);
        Ok(())
    }

    /// The first party that does not have this `digest`, in exchanges of their own. What has been sent since the last
    /// exchange goes out with the last of them.
    pub(crate) fn first_unequal(&mut self, name: &[u8], digest: &[u8; 32]) -> Result<Option<usize>> {
        self.rounds += equality::ROUNDS;
        self.count(equality::BYTES);
        let mut peers: Vec<_> = self.peers.iter_mut().map(|(peer, link)| (*peer, link)).collect();
        equality::compare(self.party, &mut peers, name, digest, self.outbox.drain(..).as_slice())
    }

    /// Whether a sender has more than one listener to tell apart.
    pub(crate) fn needs_echo(&self) -> bool {
        self.parties > 2
    }

    /// The hash of every message read so far; empty where no echo is needed.
    pub(crate) fn transcript(&self) -> Vec<u8> {
        if self.needs_echo() {
            self.transcript.clone().update(&self.unhashed).finalize().as_bytes().to_vec()
        } else {
            Vec::new()
        }
    }

    pub(crate) fn end_round(&mut self) -> Result<()> {
        self.rounds += 1;
        self.flush()
    }

    /// Waits until everything sent has left this process.
    pub(crate) fn close(&mut self) -> Result<()> {
        each_peer(&mut self.peers, |link| link.sender.drain(0))
    }

    pub(crate) fn abort(&mut self, status: Status) {
        self.peers.iter_mut().for_each(|(_, link)| link.sender.abort(status));
    }

    /// Counts bytes that every party sends to each other one.
    fn count(&mut self, bytes: u64) {
        let copies = self.parties as u64 - 1;
        self.bytes_sent.iter_mut().for_each(|sent| *sent += copies * bytes);
    }

    fn record(&mut self, message: &[u8]) {
        if !self.needs_echo() {
            return;
        }
        let (head, rest) = message.split_at(message.len().min(HASHED - self.unhashed.len()));
        self.unhashed.extend_from_slice(head);
        if self.unhashed.len() == HASHED {
            let (whole, tail) = rest.split_at(rest.len() / HASHED * HASHED);
            self.transcript.update(&self.unhashed).update(whole);
            tail.clone_into(&mut self.unhashed);
        }
    }

    fn post(&mut self, message: &[u8]) -> Result<()> {
        if self.outbox.len() + message.len() > OUTBOX {
            self.flush()?;
        }
        if message.len() > OUTBOX {
            return each_peer(&mut self.peers, |link| link.sender.send(message));
        }
        self.outbox.extend_from_slice(message);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if !self.outbox.is_empty() {
            each_peer(&mut self.peers, |link| link.sender.send(&self.outbox))?;
            self.outbox.clear();
        }
        Ok(())
    }
}

fn each_peer(peers: &mut [(usize, Link)], mut act: impl FnMut(&mut Link) -> Result<(), LinkError>) -> Result<()> {
    peers.iter_mut().try_for_each(|(peer, link)| act(link).map_err(|error| Error::Peer(*peer, error)))
}
