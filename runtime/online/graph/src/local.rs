//! Runs the operations that need neither an exchange nor an order.

use std::num::Wrapping;

use mpcc_algebra::shares::{Bits, Ring, Shares, WordVec, is_narrow, zip_broadcast};
use mpcc_protocol::joint::{Evaluate, JointOp};
use mpcc_protocol::{Domain, Factor, Integers, Result, Session};

use crate::joint::Members;
use crate::node::Data;
use crate::op::Pending;
use crate::{LocalOp, Node, PublicProduct, accelerated};

/// A slice this long is not copied, unless it would keep a far larger array alive.
const BORROWED: usize = 1 << 10;

pub(crate) fn run(session: &Session, op: &LocalOp, pending: &Pending) -> Result<Data> {
    if let Some(result) = accelerated::local(session, op, pending)? {
        return Ok(result);
    }
    let (operands, len, local) = (&pending.operands[..], pending.result.len(), session.local());
    Ok(match op {
        LocalOp::Add => match operands[1].words() {
            None => linear(&operands[0], &operands[1], |a, b| a + b),
            Some(terms) if len == 1 => {
                let shares = operands[0].shares();
                let (mut value, mut mac) = ([shares.values[0]], [shares.macs[0]]);
                Integers::add_public(local, &mut value, &mut mac, terms);
                Data::Share { value: value[0], mac: mac[0] }
            }
            Some(terms) => {
                let mut sum = Shares::with_capacity(len);
                sum.append(operands[0].shares(), len);
                Integers::add_public(local, &mut sum.values, &mut sum.macs, terms);
                sum.into()
            }
        },
        LocalOp::Subtract => linear(&operands[0], &operands[1], |a, b| a - b),
        LocalOp::Scale => {
            let scale = |share: Ring, factor: u64| share * Wrapping(u128::from(factor));
            match (operands[0].data(), operands[1].public_words()) {
                (&Data::Share { value, mac }, &[factor]) => {
                    Data::Share { value: scale(value, factor), mac: scale(mac, factor) }
                }
                (_, factors) => operands[0].shares().map(|shares| zip_broadcast(shares, factors, scale)).into(),
            }
        }
        LocalOp::Share => local.share::<Integers>(operands[0].public_words()).into(),
        LocalOp::ShareBits(planes) => local.share_bits(operands[0].public_words(), *planes).into(),
        LocalOp::Xor(planes) => match operands[1].words() {
            None => operands[0].bits().xor(operands[1].bits()).into(),
            Some(words) => operands[0].bits().xor(&local.share_bits(words, *planes)).into(),
        },
        LocalOp::Rewire(rewiring) => operands[0].bits().rewire(*rewiring).into(),
        LocalOp::View(view) => match (operands[0].data(), view.as_range()) {
            (Data::Bits(bits), _) => bits.gather(view.indices()).into(),
            (Data::Shares(_), Some(range)) if len >= BORROWED.max(operands[0].len() / 16) => {
                Data::Slice(operands[0].clone(), range)
            }
            (_, Some(range)) => operands[0].shares().slice(range).into(),
            (_, None) => operands[0].shares().gather(view).into(),
        },
        LocalOp::Pick(indices) => {
            let indices = || indices.iter().map(|&index| index as usize);
            match operands[0].data() {
                Data::Bits(bits) => bits.gather(indices()).into(),
                _ => operands[0].shares().map(|from| indices().map(|index| from[index]).collect()).into(),
            }
        }
        LocalOp::Concat if pending.result.planes() > 0 => {
            let mut all = Bits::zeros(pending.result.planes(), 0);
            operands.iter().for_each(|part| all.append(part.bits(), part.len()));
            all.into()
        }
        LocalOp::Concat => {
            let mut all = Shares::with_capacity(len);
            operands.iter().for_each(|part| all.append(part.shares(), part.len()));
            all.into()
        }
        LocalOp::Sum => operands[0].shares().sum_rows(len).into(),
        LocalOp::PublicProduct(product) => {
            let PublicProduct { side, dimensions, width } = **product;
            let public = public_matrix(&operands[1], width);
            session.order_public_product(Factor::Shared(operands[0].shares()), side, public.borrow(), dimensions)?()?
                .into()
        }
        LocalOp::Random(stock) => session.random::<Ring>(*stock, len)?.into(),
        LocalOp::Curve { space, op } => op.run(session, *space, pending)?,
        LocalOp::Evaluate(signature) => session
            .run(JointOp::from(Evaluate(*signature)).run(session, &Members(std::slice::from_ref(pending))))?
            .into(),
    })
}

pub(crate) fn public_matrix(node: &Node, width: u8) -> WordVec {
    WordVec::collect(is_narrow(width), node.public_words().iter().copied())
}

fn linear(left: &Node, right: &Node, f: impl Fn(Ring, Ring) -> Ring + Copy) -> Data {
    match (left.data(), right.data()) {
        (&Data::Share { value: a, mac: a_mac }, &Data::Share { value: b, mac: b_mac }) => {
            Data::Share { value: f(a, b), mac: f(a_mac, b_mac) }
        }
        _ => left.shares().zip(right.shares(), f).into(),
    }
}
