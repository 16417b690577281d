//! Addition, multiplication and selection.

use mpcc_abi::Binary;
use mpcc_circuits::Function;
use mpcc_graph::{Graph, LocalOp};
use mpcc_protocol::joint::Multiply;

use crate::Int;
use crate::forms::Form;

impl Int {
    pub(crate) fn add(&self, graph: &mut Graph, other: &Self) -> Self {
        let (secret, other) = self.private_first(other);
        if other.as_constant() == Some(0) {
            return secret.clone();
        }
        secret.on_shares(graph, LocalOp::Add, other, secret.bound().checked_add(other.bound()))
    }

    pub(crate) fn subtract(&self, graph: &mut Graph, other: &Self) -> Self {
        if other.is_public() {
            let negated = Self::constant(0, self.width()).binary(graph, Binary::Sub, other);
            return self.add(graph, &negated);
        }
        let bound = self.as_constant().filter(|&minuend| minuend >= other.bound());
        self.on_shares(graph, LocalOp::Subtract, other, bound)
    }

    pub(crate) fn multiply(&self, graph: &mut Graph, other: &Self) -> Self {
        let (secret, other) = self.private_first(other);
        let bound = secret.bound().checked_mul(other.bound());
        if other.as_constant() == Some(1) {
            secret.clone()
        } else if other.is_public() {
            secret.on_shares(graph, LocalOp::Scale, other, bound)
        } else {
            let (left, right) = (secret.form(graph, Form::Ring), other.form(graph, Form::Ring));
            let product = graph.joint(Multiply { width: self.width() }, &[&left, &right], left.len().max(right.len()));
            Self::from_ring(product, self.width(), bound)
        }
    }

    fn on_shares(&self, graph: &mut Graph, op: LocalOp, other: &Self, bound: Option<u64>) -> Self {
        let (left, right) = (self.form(graph, Form::Ring), other.operand(graph, Form::Ring));
        Self::from_ring(graph.local(op, &[&left, &right], left.len().max(right.len())), self.width(), bound)
    }

    /// `self ? yes : no`, where `self` is one bit wide.
    pub fn select(&self, graph: &mut Graph, yes: &Self, no: &Self) -> Self {
        let (width, len) = (yes.width(), self.len().max(yes.len()).max(no.len()));
        let bound = yes.bound().max(no.bound());
        if let Some(condition) = self.as_constant() {
            return if condition == 1 { yes } else { no }.broadcast(graph, len);
        }
        if yes.is(no) {
            return yes.broadcast(graph, len);
        }
        if let Some(chosen) = self.real_select(graph, yes, no) {
            return chosen;
        }
        if (yes.as_constant(), no.as_constant()) == (Some(1), Some(0)) {
            return self.extend(width, false);
        }
        if let Some(other) = self.last_choice(no, yes) {
            return other.counterpart(graph, [yes, no], bound);
        }
        let chosen = self.choose(graph, yes, no, bound);
        if !self.is_public() && !yes.is_public() && !no.is_public() {
            self.note_choice([yes, no, &chosen]);
        }
        chosen
    }

    /// The one of `both` that this is not. The second half of a conditional swap is therefore free.
    fn counterpart(&self, graph: &mut Graph, both: [&Self; 2], bound: u64) -> Self {
        let [a, b] = both;
        if !self.has_ring() {
            return a.xor(graph, b).xor(graph, self);
        }
        let other = a.add(graph, b).subtract(graph, self).form(graph, Form::Ring);
        Self::from_ring(other, self.width(), Some(bound)).with_sign_from(
            graph,
            &[a, b, self].map(Self::clone),
            |graph, signs| signs[0].binary(graph, Binary::Xor, &signs[1]).binary(graph, Binary::Xor, &signs[2]),
        )
    }

    fn choose(&self, graph: &mut Graph, yes: &Self, no: &Self, bound: u64) -> Self {
        let width = yes.width();
        let all_public = self.is_public() && yes.is_public() && no.is_public();
        let in_bits = yes.has_bits() && no.has_bits() && (bound <= 1 || !(yes.has_ring() && no.has_ring()));
        if in_bits && !all_public {
            let significant = yes.significant().max(no.significant());
            return Self::circuit(graph, Function::Select, significant, &[self, yes, no], width);
        }
        let difference = yes.binary(graph, Binary::Sub, no);
        let chosen = self.extend(width, false).binary(graph, Binary::Mul, &difference).binary(graph, Binary::Add, no);
        if chosen.is_public() {
            return chosen;
        }
        // Comparing the result again, as in a sort or a maximum, then takes one sign test instead of three.
        let chosen = Self::from_ring(chosen.form(graph, Form::Ring), width, Some(bound));
        chosen
            .with_sign_from(graph, &[yes.clone(), no.clone()], |graph, signs| self.select(graph, &signs[0], &signs[1]))
    }
}
