//! Opens shared values. Every opening leaves a residue, which the next MAC check consumes.

use crate::check::Residue;
use crate::tasks::exchange;
use crate::{Local, Result, Session};

/// The elements in a block of an element-wise operation.
pub(crate) const BLOCK: usize = 2048;

/// A way of reading opened shares.
pub trait Opens: Copy + Send + Sync {
    type Mac: Send;
    /// An opened value.
    type Clear: Copy + Send + Sync;

    /// The values that all parties' messages add up to, and this party's shares of what must be zero if they are right.
    fn resolve(self, messages: &[Vec<u8>], macs: Vec<Self::Mac>, local: &Local) -> Result<(Vec<Self::Clear>, Residue)>;
}

/// Shares on their way to being opened.
pub(crate) struct Opening<M> {
    pub message: Vec<u8>,
    pub macs: Vec<M>,
}

/// Blocks whose openings have been sent, each with what it takes to go on.
pub(crate) type Sent<S, M, const N: usize> = Vec<(S, [Opening<M>; N])>;

impl Session {
    /// One exchange, in which `mask` makes `N` openings for each block, and `then` goes on with the opened values.
    ///
    /// Those values are unchecked, so each must be uniform whatever the secrets, unless the caller has just checked.
    pub(crate) async fn open<D: Opens, I: Send, S: Send, O: Send, const N: usize>(
        &self,
        domain: D,
        blocks: impl Iterator<Item = Result<I>>,
        mask: impl Fn(I) -> (S, [Opening<D::Mac>; N]) + Sync,
        then: impl Fn(S, [Vec<D::Clear>; N]) -> O + Sync,
    ) -> Result<Vec<O>> {
        let sent = self.send_all(blocks, mask)?;
        exchange().await;
        let mut results = Vec::with_capacity(sent.len());
        self.receive_all(domain, sent.into_iter().map(Ok), then, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    /// The half of [`Self::open`] before the exchange.
    pub(crate) fn send_all<I: Send, S: Send, M: Send, const N: usize>(
        &self,
        blocks: impl Iterator<Item = Result<I>>,
        mask: impl Fn(I) -> (S, [Opening<M>; N]) + Sync,
    ) -> Result<Sent<S, M, N>> {
        let mut sent = Vec::new();
        self.tiles.stream(BLOCK, blocks, mask, |block| self.send_block(block, &mut sent))?;
        Ok(sent)
    }

    pub(crate) fn send_block<S, M, const N: usize>(
        &self,
        block: (S, [Opening<M>; N]),
        sent: &mut Sent<S, M, N>,
    ) -> Result<()> {
        block.1.iter().try_for_each(|opening| self.channel.borrow_mut().send(&opening.message))?;
        sent.push(block);
        Ok(())
    }

    /// The half after it, which gives the results to `sink` in order.
    pub(crate) fn receive_all<D: Opens, S: Send, O: Send, const N: usize>(
        &self,
        domain: D,
        sent: impl Iterator<Item = Result<(S, [Opening<D::Mac>; N])>>,
        then: impl Fn(S, [Vec<D::Clear>; N]) -> O + Sync,
        mut sink: impl FnMut(O) -> Result<()>,
    ) -> Result<()> {
        let received = sent.map(|block| {
            let (state, openings) = block?;
            let gather = |Opening { message, macs }| Ok((self.channel.borrow_mut().gather(message)?, macs));
            Ok((state, openings.into_iter().map(gather).collect::<Result<Vec<_>>>()?))
        });
        let local = &self.local;
        let resolve = |(state, openings): (S, Vec<(Vec<Vec<u8>>, _)>)| -> Result<_> {
            let (mut opened, mut residues) = (std::array::from_fn(|_| Vec::new()), Vec::with_capacity(N));
            for (values, (messages, macs)) in opened.iter_mut().zip(openings) {
                let residue;
                (*values, residue) = domain.resolve(&messages, macs, local)?;
                residues.push(residue);
            }
            Ok((then(state, opened), residues))
        };
        self.tiles.stream(BLOCK, received, resolve, |resolved| {
            let (result, residues) = resolved?;
            self.unchecked.borrow_mut().extend(residues);
            sink(result)
        })
    }
}
