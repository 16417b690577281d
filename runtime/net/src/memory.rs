//! Links between threads of one process, for rehearsals and tests.

use std::io::{Cursor, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mpcc_abi::Status;

use crate::{Link, LinkError, Receiver, Sender};

/// Long enough for a loaded machine, and short enough that a deadlock fails its test.
const PATIENCE: Duration = Duration::from_secs(120);

type Message = Result<Vec<u8>, LinkError>;

/// The two ends of a link in memory, which holds any amount of unread data.
pub fn pair() -> (Link, Link) {
    let (to_second, from_first) = mpsc::channel();
    let (to_first, from_second) = mpsc::channel();
    let link = |sender, channel| Link {
        sender: Box::new(MemorySender(Some(sender))),
        receiver: Box::new(MemoryReceiver { channel, current: Ok(Cursor::default()) }),
    };
    (link(to_second, from_second), link(to_first, from_first))
}

/// Each party's links to the others. `wire` may wrap the link of its first party to its second.
pub fn mesh(parties: usize, wire: impl Fn(usize, usize, Link) -> Link) -> Vec<Vec<Option<Link>>> {
    let mut links: Vec<Vec<_>> = (0..parties).map(|_| (0..parties).map(|_| None).collect()).collect();
    for (a, b) in (0..parties).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (first, second) = pair();
        (links[a][b], links[b][a]) = (Some(wire(a, b, first)), Some(wire(b, a, second)));
    }
    links
}

/// The `wire` of a [`mesh`] among honest parties.
pub fn untouched(_: usize, _: usize, link: Link) -> Link {
    link
}

/// What each party makes of its seat, on a thread of its own.
pub fn together<S: Send, T: Send>(seats: impl IntoIterator<Item = S>, play: impl Fn(usize, S) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let (play, seats) = (&play, seats.into_iter().enumerate());
        let threads: Vec<_> = seats.map(|(party, seat)| scope.spawn(move || play(party, seat))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no party panics")).collect()
    })
}

/// Shows what is sent, with its offset in the stream, to a function that may change it.
pub fn tap(link: Link, edit: impl FnMut(usize, &mut Vec<u8>) + Send + 'static) -> Link {
    Link { sender: Box::new(Tap { inner: link.sender, offset: 0, edit }), ..link }
}

struct Tap<F> {
    inner: Box<dyn Sender>,
    offset: usize,
    edit: F,
}

impl<F: FnMut(usize, &mut Vec<u8>) + Send> Sender for Tap<F> {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        let mut bytes = bytes.to_vec();
        (self.edit)(self.offset, &mut bytes);
        self.offset += bytes.len();
        self.inner.send(&bytes)
    }

    fn drain(&mut self, backlog: usize) -> Result<(), LinkError> {
        self.inner.drain(backlog)
    }

    fn abort(&mut self, status: Status) {
        self.inner.abort(status);
    }
}

struct MemorySender(Option<mpsc::Sender<Message>>);

impl Sender for MemorySender {
    fn send(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        if let Some(channel) = &self.0 {
            channel.send(Ok(bytes.to_vec())).ok();
        }
        Ok(())
    }

    fn drain(&mut self, _backlog: usize) -> Result<(), LinkError> {
        Ok(())
    }

    fn abort(&mut self, status: Status) {
        if let Some(channel) = self.0.take() {
            channel.send(Err(LinkError::from_notice(status as u32))).ok();
        }
    }
}

struct MemoryReceiver {
    channel: mpsc::Receiver<Message>,
    current: Result<Cursor<Vec<u8>>, LinkError>,
}

impl Receiver for MemoryReceiver {
    fn receive(&mut self, mut into: &mut [u8]) -> Result<(), LinkError> {
        loop {
            let current = self.current.as_mut().map_err(|error| error.clone())?;
            let count = current.read(into).expect("reading memory cannot fail");
            into = &mut into[count..];
            if into.is_empty() {
                return Ok(());
            }
            self.current = match self.channel.recv_timeout(PATIENCE) {
                Ok(message) => message.map(Cursor::new),
                Err(RecvTimeoutError::Timeout) => Err(LinkError::TimedOut),
                Err(RecvTimeoutError::Disconnected) => Err(LinkError::Lost),
            };
        }
    }
}
