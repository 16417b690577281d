//! The operations of the graph. Element-wise ones broadcast an operand that has one element.

use mpcc_algebra::shares::{Dimensions, Rewiring, View};
use mpcc_circuits::Signature;
use mpcc_preprocessing::Stock;
use mpcc_protocol::Side;
use smallvec::SmallVec;

use crate::{CurveJoint, CurveLocal, Node, Space};

/// An operation that a party does alone, on operands that exist.
#[derive(Hash)]
pub enum LocalOp {
    /// Shares plus shares or public words.
    Add,
    /// Shares minus shares.
    Subtract,
    /// Shares times public words.
    Scale,
    /// Public words as shares.
    Share,
    /// Public words as that many shared bits.
    ShareBits(u8),
    /// Bits XOR bits or public words, with that many bits in the result.
    Xor(u8),
    Rewire(Rewiring),
    View(View),
    /// The elements at these indices.
    Pick(Box<[u32]>),
    Concat,
    /// The sum of each row, for as many rows as the result has.
    Sum,
    /// A matrix of shares, on that side, times a public one, at that width.
    PublicProduct(Box<(Side, Dimensions, u8)>),
    Random(Stock),
    /// A circuit without ANDs of secret bits.
    Evaluate(Signature),
    Curve(Box<(Space, CurveLocal)>),
}

/// An operation on masked integers, for which all of a level order their preprocessing together.
#[derive(Hash)]
pub enum SuppliedOp {
    /// Some of the integers as shares.
    Unmask(View),
    /// A view of the first operand times a view of the second, at that width.
    Product(Box<([View; 2], Dimensions, u8)>),
    /// A view of the first operand, on that side, times a public matrix, at that width.
    PublicProduct(Box<(View, Side, Dimensions, u8)>),
}

/// An operation that needs exchanges. A `u8` is a width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum JointOp {
    /// Shares times shares.
    Multiply(u8),
    /// Shares as masked integers.
    Mask(u8),
    /// A circuit on bits and public words.
    Evaluate(Signature),
    /// A circuit from [`Signature::masked`], on shares.
    EvaluateMasked(Signature),
    /// Three bits: whether the first shares are less than the second, and the top bit of each.
    Less {
        width: u8,
        signed: bool,
    },
    /// Shares of exactly the number in that many low bits.
    Widen(u8),
    /// Shares of exactly the number that that many bits spell.
    Compose(u8),
    /// Signed 64-bit integers below 2^62 in magnitude, shifted right. One that is not exact may be 1 too high.
    ShiftRight {
        by: u8,
        is_exact: bool,
    },
    Curve(CurveJoint),
}

#[derive(Hash)]
pub(crate) enum Op {
    Local(LocalOp),
    Supplied(SuppliedOp),
    Joint(JointOp),
}

/// An operation that has not run.
pub(crate) struct Pending {
    pub op: Op,
    pub operands: SmallVec<[Node; 2]>,
    pub result: Node,
    pub site: u32,
}
