//! Ordered byte streams between the processes of a run, and on them a [`Channel`] among its parties.
//!
//! Protocol code sees [`Sender`] and [`Receiver`] and no sockets. A receiver always knows how many bytes it expects, so
//! a peer never chooses the size of an allocation.

mod channel;
mod commit;
pub mod equality;
pub mod memory;
pub mod mesh;
pub mod tcp;
pub mod tls;

use mpcc_abi::Status;

pub use channel::{Channel, Echo};
pub use commit::{Committed, Promised, digest, seed_from_coins};
pub use memory::pair;

/// The writing half of a link.
pub trait Sender: Send {
    /// Puts bytes on their way without waiting for the peer to read them, so that all parties can send before any
    /// receives. The stream keeps no boundaries between calls.
    ///
    /// Bytes for a peer that has gone are dropped without an error, since only the [`Receiver`] can tell why it went.
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError>;

    /// Waits until at most `backlog` sent bytes are still held in this process. Call `drain(0)` before exiting.
    fn drain(&mut self, backlog: usize) -> Result<(), LinkError>;

    /// Tells the peer, as far as that is possible at once, that this side stops and with which status. Bytes still held
    /// in this process may be dropped, and later ones are.
    fn abort(&mut self, status: Status);
}

/// The reading half of a link.
pub trait Receiver: Send {
    /// Fills `into` with the next bytes of the stream.
    fn receive(&mut self, into: &mut [u8]) -> Result<(), LinkError>;
}

/// A connection to one other party, or between a party and the dealer.
pub struct Link {
    pub sender: Box<dyn Sender>,
    pub receiver: Box<dyn Receiver>,
}

/// Why a [`Channel`] is of no further use.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("party {0}: {1}")]
    Peer(usize, LinkError),
    #[error("a party cheated: party {0} has received other broadcasts than this one")]
    InconsistentBroadcast(usize),
    #[error("party {0} cheated: what it opened is not what it had committed to")]
    BrokenCommitment(usize),
    #[error("the operating system gave no randomness: {0}")]
    Randomness(#[from] getrandom::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The status with which the run stops.
    pub fn status(&self) -> Status {
        match self {
            Self::Peer(_, error) => error.status(),
            Self::InconsistentBroadcast(_) | Self::BrokenCommitment(_) => Status::Cheating,
            Self::Randomness(_) => Status::BadConfiguration,
        }
    }
}

/// Why a link is of no further use.
#[derive(Debug, Clone, thiserror::Error)]
pub enum LinkError {
    #[error("the connection was lost")]
    Lost,
    #[error("it did not answer in time")]
    TimedOut,
    #[error("it sent a malformed message")]
    Malformed,
    #[error("it stopped the run")]
    Aborted(Status),
}

impl LinkError {
    /// The status with which the run stops.
    pub fn status(&self) -> Status {
        match self {
            Self::Lost | Self::TimedOut => Status::PeerLost,
            Self::Malformed => Status::Cheating,
            Self::Aborted(status) => *status,
        }
    }

    /// The error for a peer's notice that it stops with the status `code`.
    fn from_notice(code: u32) -> Self {
        match Status::from_code(code) {
            None | Some(Status::Usage) => Self::Malformed,
            Some(status) => Self::Aborted(status),
        }
    }
}
