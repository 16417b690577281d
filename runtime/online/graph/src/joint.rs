//! Runs like operations of a level as one: their operands are put side by side, and the result is dealt back.

use std::borrow::Cow;
use std::ops::Range;

use mpcc_algebra::shares::{Bits, Ring, Shares, SharesRef};
use mpcc_circuits::Circuit;
use mpcc_protocol::{BitOperand, Integers, Result, Session};
use rustc_hash::FxHashMap;

use crate::node::Data;
use crate::op::Pending;
use crate::schedule::{Circuits, borrow_signature, less_signatures};
use crate::{JointOp, accelerated};

/// An operation this long gains nothing from company, and is not copied for it.
const ALONE: usize = 1 << 12;

pub(crate) struct Batch {
    op: JointOp,
    pub members: Vec<Pending>,
}

/// The batches of a level, in the order of their first members.
#[derive(Default)]
pub(crate) struct Batches {
    batches: Vec<Batch>,
    open: FxHashMap<JointOp, usize>,
    last: Option<(JointOp, usize)>,
}

impl Batches {
    pub fn add(&mut self, op: JointOp, pending: Pending) {
        let next = self.batches.len();
        let index = match self.last {
            _ if pending.result.len() >= ALONE || matches!(op, JointOp::Mask(_)) => next,
            Some((last, index)) if last == op => index,
            _ => self.last.insert((op, *self.open.entry(op).or_insert(next))).1,
        };
        if index == next {
            self.batches.push(Batch { op, members: Vec::new() });
        }
        self.batches[index].members.push(pending);
    }

    pub fn into_iter(self) -> impl Iterator<Item = Batch> {
        self.batches.into_iter()
    }
}

impl Batch {
    pub async fn run(self, session: &Session, circuits: &Circuits) -> Result<()> {
        let members = &self.members[..];
        if accelerated::joint(session, self.op, members).await? {
            return Ok(());
        }
        match self.op {
            JointOp::Multiply(width) => {
                let (x, y) = (shares(members, 0), shares(members, 1));
                deal_shares(members, session.multiply(Integers { width }, x.borrow(), y.borrow()).await?);
            }
            JointOp::Mask(width) => {
                members[0].result.set(session.mask(Integers { width }, members[0].operands[0].shares()).await?.into());
            }
            JointOp::Evaluate(signature) => {
                deal_bits(members, evaluate(session, circuits.get(signature), members).await?)
            }
            JointOp::EvaluateMasked(signature) => {
                let (circuit, domain) = (circuits.get(signature), Integers { width: signature.width });
                deal_bits(members, session.evaluate_masked(circuit, domain, shares(members, 0).borrow()).await?);
            }
            JointOp::Less { width, signed } => {
                let [sign, last] = less_signatures(width, signed).map(|signature| circuits.get(signature));
                let (x, y, len) = (shares(members, 0), shares(members, 1), total(members));
                let (difference, mut all) = (x.borrow().zip(y.borrow(), |x, y| x - y), Shares::with_capacity(3 * len));
                [x.borrow(), y.borrow(), difference.borrow()].into_iter().for_each(|part| all.append(part, len));
                let signs = session.evaluate_masked(sign, Integers { width }, all.borrow()).await?;
                let signs = [0, len, 2 * len].map(|start| signs.slice(start..start + len));
                deal_bits(members, session.evaluate(last, &signs.each_ref().map(BitOperand::Secret), len).await?);
            }
            JointOp::Widen(width) => {
                let borrow = circuits.get(borrow_signature(width));
                deal_shares(members, session.widen(borrow, Integers { width }, shares(members, 0).borrow()).await?);
            }
            JointOp::ShiftRight { by, is_exact } => {
                let borrow = is_exact.then(|| circuits.get(borrow_signature(by)));
                deal_shares(members, session.shift_right(by, borrow, shares(members, 0).borrow()).await?);
            }
            JointOp::Curve(op) => op.run(session, circuits, members).await?,
            JointOp::Compose(_) => deal_shares(members, session.compose::<Integers>(&bits(members, 0)).await?),
        }
        Ok(())
    }
}

/// Runs a circuit on operands that are bits or public words.
pub(crate) async fn evaluate(session: &Session, circuit: &Circuit, members: &[Pending]) -> Result<Bits> {
    enum Joined<'a> {
        Public(Vec<u64>),
        Secret(Cow<'a, Bits>),
    }
    let join = |index: usize| match members[0].operands[index].words() {
        Some(_) => Joined::Public(words(members, index)),
        None => Joined::Secret(bits(members, index)),
    };
    let joined: Vec<Joined> = (0..members[0].operands.len()).map(join).collect();
    let operands = joined.iter().map(|joined| match joined {
        Joined::Public(words) => BitOperand::Public(words),
        Joined::Secret(bits) => BitOperand::Secret(bits),
    });
    session.evaluate(circuit, &operands.collect::<Vec<_>>(), total(members)).await
}

pub(crate) fn total(members: &[Pending]) -> usize {
    members.iter().map(|member| member.result.len()).sum()
}

/// Whether an operand can be used where it is.
fn is_whole(members: &[Pending], index: usize) -> bool {
    matches!(members, [only] if only.operands[index].len() == only.result.len())
}

enum JoinedShares<'a> {
    Borrowed(SharesRef<'a, Ring>),
    Owned(Shares<Ring>),
}

impl JoinedShares<'_> {
    fn borrow(&self) -> SharesRef<'_, Ring> {
        match self {
            Self::Borrowed(shares) => *shares,
            Self::Owned(shares) => shares.borrow(),
        }
    }
}

fn shares(members: &[Pending], index: usize) -> JoinedShares<'_> {
    if is_whole(members, index) {
        return JoinedShares::Borrowed(members[0].operands[index].shares());
    }
    let mut all = Shares::with_capacity(total(members));
    members.iter().for_each(|member| all.append(member.operands[index].shares(), member.result.len()));
    JoinedShares::Owned(all)
}

pub(crate) fn bits(members: &[Pending], index: usize) -> Cow<'_, Bits> {
    let first = members[0].operands[index].bits();
    if is_whole(members, index) {
        return Cow::Borrowed(first);
    }
    let mut all = Bits::zeros(first.width, 0);
    members.iter().for_each(|member| all.append(member.operands[index].bits(), member.result.len()));
    Cow::Owned(all)
}

fn words(members: &[Pending], index: usize) -> Vec<u64> {
    let each =
        members.iter().map(|member| member.operands[index].public_words().iter().cycle().take(member.result.len()));
    each.flatten().copied().collect()
}

fn deal_shares(members: &[Pending], all: Shares<Ring>) {
    deal(members, all, Data::from, |all, range| all.borrow().slice(range).into());
}

pub(crate) fn deal_bits(members: &[Pending], all: Bits) {
    deal(members, all, Data::from, |all, range| all.slice(range).into());
}

pub(crate) fn deal<T>(members: &[Pending], all: T, whole: fn(T) -> Data, part: impl Fn(&T, Range<usize>) -> Data) {
    if let [only] = members {
        return only.result.set(whole(all));
    }
    let mut end = 0;
    for member in members {
        let start = end;
        end += member.result.len();
        member.result.set(part(&all, start..end));
    }
}
