//! Chooses the operations that run on the accelerator, and moves their operands there and back.
//!
//! Products go there if they are large. A linear operation only follows an operand that is there already. The choice is
//! each party's own, and changes nothing that is sent.

use mpcc_algebra::shares::Dimensions;
use mpcc_protocol::joint::{JointOp, MaskShares, Multiply};
use mpcc_protocol::{Accelerated, Integers, Kept, Result, Session};

use crate::local::public_matrix;
use crate::node::Data;
use crate::op::Pending;
use crate::{LocalOp, Node, PublicProduct};

/// The size by which a product is judged.
pub(crate) fn largest(dimensions: Dimensions) -> usize {
    dimensions.left_len().max(dimensions.right_len()).max(dimensions.out_len())
}

/// The result of a local operation, unless it is left to the CPU, whose operands are then ready.
#[inline]
pub(crate) fn local(session: &Session, op: &LocalOp, pending: &Pending) -> Result<Option<Data>> {
    if session.accelerated(usize::MAX).is_none() {
        return Ok(None);
    }
    let (operands, len) = (&pending.operands[..], pending.result.len());
    let size = match op {
        LocalOp::PublicProduct(product) => largest(product.dimensions),
        _ if !operands.iter().any(|operand| operand.kept().is_some()) => 0,
        LocalOp::Sum => operands[0].len(),
        _ => len,
    };
    let Some(device) = session.accelerated(size) else { return fetch(pending).map(|()| None) };
    let operand = |index: usize| keep(device, &operands[index]);
    let result = match op {
        LocalOp::Add if let Some(terms) = operands[1].words() => device.add_public(&operand(0)?, terms),
        LocalOp::Add => operand(0)?.add(&operand(1)?),
        LocalOp::Subtract => operand(0)?.subtract(&operand(1)?),
        LocalOp::Scale => device.scale(&operand(0)?, operands[1].public_words()),
        LocalOp::Sum => operand(0)?.sum_rows(len),
        LocalOp::View(view) if let Some(range) = view.as_range() => operand(0)?.slice(range),
        LocalOp::PublicProduct(product) => {
            let PublicProduct { side, dimensions, width } = **product;
            device.public_product(&operand(0)?, side, public_matrix(&operands[1], width).borrow(), dimensions)
        }
        _ => return fetch(pending).map(|()| None),
    };
    data(result?, len).map(Some)
}

/// Runs a batch and gives `true`, or gets its operands ready for the CPU.
pub(crate) async fn joint(session: &Session, op: JointOp, members: &[Pending]) -> Result<bool> {
    if session.accelerated(usize::MAX).is_none() {
        return Ok(false);
    }
    let Pending { operands, result, .. } = &members[0];
    match (op, session.accelerated(result.len()).filter(|_| members.len() == 1)) {
        (JointOp::Multiply(Multiply { width }), Some(device)) => {
            let (x, y) = (keep(device, &operands[0])?, keep(device, &operands[1])?);
            result.set(data(device.multiply(Integers { width }, &x, &y).await?, result.len())?);
        }
        (JointOp::MaskShares(MaskShares { width }), Some(device)) => {
            result.set(device.mask(Integers { width }, &keep(device, &operands[0])?).await?.into());
        }
        _ => return members.iter().try_for_each(fetch).map(|()| false),
    }
    Ok(true)
}

/// A single share comes back at once, since it may be broadcast.
pub(crate) fn data(kept: Kept, len: usize) -> Result<Data> {
    Ok(if len == 1 { kept.fetch()?.into() } else { Data::Kept((kept, Default::default()).into()) })
}

fn keep(device: Accelerated, node: &Node) -> Result<Kept> {
    node.kept().map_or_else(|| device.keep(node.shares()), |kept| Ok(kept.clone()))
}

fn fetch(pending: &Pending) -> Result<()> {
    pending.operands.iter().try_for_each(Node::fetch)
}
