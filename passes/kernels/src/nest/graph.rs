//! The work of one element, as a graph in which equal nodes are one node.

use std::{collections::HashMap, ops::Index};

use mpcc_abi::{Arithmetic, CurveOp, Element};
use mpcc_batch::Access;
use mpcc_ir::Value;

/// Names a node. A node comes after its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Id(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node<'c> {
    /// What memory holds before the nest runs. Bytes that are only copied need not be a scalar or a point.
    Input(Access<'c>),
    /// A scalar, or that multiple of the generator.
    Constant(Element, u64),
    /// `mpcc_fr_from_u64` of a value, in the given iteration of each unrolled level.
    Integer { value: Value<'c>, counters: Vec<i64>, moves: bool },
    /// `private` says that the runtime must do it, and holds for everything that uses a private node.
    Operation { op: CurveOp, operands: Vec<Id>, private: bool },
}

#[derive(Default)]
pub(super) struct Graph<'c> {
    /// Each node, and whether it differs from element to element.
    nodes: Vec<(Node<'c>, bool)>,
    ids: HashMap<Node<'c>, Id>,
}

impl<'c> Graph<'c> {
    pub fn add(&mut self, node: Node<'c>) -> Id {
        let moves = match &node {
            Node::Input(place) => !place.offset.steps.is_empty(),
            Node::Constant(..) => false,
            Node::Integer { moves, .. } => *moves,
            Node::Operation { operands, .. } => operands.iter().any(|&operand| self.moves(operand)),
        };
        *self.ids.entry(node.clone()).or_insert_with(|| {
            self.nodes.push((node, moves));
            Id(self.nodes.len() - 1)
        })
    }

    pub fn operation(&mut self, op: CurveOp, operands: &[Id], private: bool) -> Id {
        let private = private || operands.iter().any(|&operand| self.is_private(operand));
        self.add(Node::Operation { op, operands: operands.to_vec(), private })
    }

    pub fn negate(&mut self, id: Id, element: Element, private: bool) -> Id {
        if element != Element::Fr {
            return self.operation(Arithmetic::Neg.on(element), &[id], private);
        }
        let zero = self.add(Node::Constant(Element::Fr, 0));
        self.operation(Arithmetic::Sub.on(element), &[zero, id], private)
    }

    /// The node for what a place holds before the nest, if anything reads that.
    pub fn input(&self, place: &Access<'c>) -> Option<Id> {
        self.ids.get(&Node::Input(place.clone())).copied()
    }

    pub fn moves(&self, id: Id) -> bool {
        self.nodes[id.0].1
    }

    /// Whether the runtime computes the node. Whether an input is private shows in what uses it.
    pub fn is_private(&self, id: Id) -> bool {
        match self[id] {
            Node::Integer { value, .. } => value.is_private(),
            Node::Operation { private, .. } => private,
            Node::Input(_) | Node::Constant(..) => false,
        }
    }

    /// Whether the node is a part of the public kernel.
    pub fn is_public_operation(&self, id: Id) -> bool {
        matches!(self[id], Node::Operation { private: false, .. })
    }

    /// In bytes.
    pub fn size(&self, id: Id) -> u64 {
        match &self[id] {
            Node::Input(place) => place.size,
            Node::Constant(element, _) => element.size() as u64,
            Node::Integer { .. } => Element::Fr.size() as u64,
            Node::Operation { op, .. } => op.element.size() as u64,
        }
    }

    pub fn operands(&self, id: Id) -> &[Id] {
        if let Node::Operation { operands, .. } = &self[id] { operands } else { &[] }
    }

    /// The nodes that some roots depend on, operands first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| needed[root.0] = true);
        for at in (0..needed.len()).rev() {
            if needed[at] {
                self.operands(Id(at)).iter().for_each(|operand| needed[operand.0] = true);
            }
        }
        (0..needed.len()).filter(|&at| needed[at]).map(Id).collect()
    }
}

impl<'c> Index<Id> for Graph<'c> {
    type Output = Node<'c>;

    fn index(&self, id: Id) -> &Node<'c> {
        &self.nodes[id.0].0
    }
}
