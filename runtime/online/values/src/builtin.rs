//! The functions that are more than one of C's integer operations.

use mpcc_abi::{Binary, Builtin};
use mpcc_circuits::Function;
use mpcc_graph::Graph;

use crate::Int;

impl Int {
    /// A builtin that [accepts](Builtin::accepts) these widths, and is not about fixed point. One that has a single
    /// operand ignores `other`.
    pub fn builtin(&self, graph: &mut Graph, op: Builtin, parameter: u32, other: &Self, width: u8) -> Self {
        let function = Function::Builtin { op, parameter: parameter as u8, width };
        Self::circuit(graph, function, self.width(), &[self, other], width)
    }

    /// `memcmp` of two arrays of bytes: the difference of the first pair that differs, in 32 bits.
    pub fn compare_bytes(&self, graph: &mut Graph, other: &Self) -> Self {
        let mut differ = self.binary(graph, Binary::Ne, other);
        let mut bytes = Self::from_bit_fields(graph, &[self.clone(), other.clone()]);
        // Neighbours meet, and the earlier one wins if it differs. An odd one out at the end meets itself.
        while differ.len() > 1 {
            let [(early_differ, late_differ), (early, late)] = [&differ, &bytes].map(|all| all.neighbours(graph));
            bytes = early_differ.select(graph, &early, &late);
            differ = early_differ.binary(graph, Binary::Or, &late_differ);
        }
        let [left, right] = [0, 8].map(|offset| bytes.bit_field(graph, offset, 8).extend(9, false));
        left.binary(graph, Binary::Sub, &right).extend(32, true)
    }

    /// The elements at even and at odd places.
    fn neighbours(&self, graph: &mut Graph) -> (Self, Self) {
        let last = (self.len() % 2 == 1).then(|| self.slice(graph, self.len() - 1..self.len()));
        let mut every_other = |start| {
            let paired = self.view(graph, &mpcc_algebra::shares::View::new(start, [(self.len() / 2, 2)]));
            Self::concat(graph, &[paired].into_iter().chain(last.clone()).collect::<Vec<_>>())
        };
        (every_other(0), every_other(1))
    }

    /// An operation with a constant on the right.
    pub(crate) fn with(&self, graph: &mut Graph, op: Binary, constant: i64) -> Self {
        self.binary(graph, op, &Self::constant(constant as u64, self.width()))
    }
}
