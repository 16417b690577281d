//! Public arithmetic as a circuit of the kernel language.

use std::collections::HashMap;

use mpcc_abi::{Arithmetic, CurveOp, Element};
use mpcc_kernel::{Circuit, Loop, Node as Gate, Type};

use super::graph::{Graph, Id, Node};

/// A function in the kernel language.
pub(super) struct Source {
    pub text: String,
    /// The nodes to pass.
    pub parameters: Vec<Id>,
}

impl Source {
    /// The function that gives `results`, which are public operations. Characters that a name cannot have become `_`.
    pub fn new(name: &str, graph: &Graph<'_>, results: &[Id]) -> Self {
        let nodes = graph.reachable(results.iter().copied());
        let mut parameters: Vec<_> = nodes.iter().copied().filter(|&id| !graph.is_public_operation(id)).collect();
        // A kernel has at least one parameter.
        let is_constant = |id: &Id| matches!(graph[*id], Node::Constant(..));
        if !parameters.iter().all(is_constant) {
            parameters.retain(|id| !is_constant(id));
        }

        // Memory has no type, so a node takes that of its use.
        let mut types = HashMap::new();
        for &id in &nodes {
            if let Node::Operation { op, operands, .. } = &graph[id] {
                let elements = [op.element, op.element].into_iter().chain(op.right());
                types.extend([&id].into_iter().chain(operands).copied().zip(elements));
            }
        }
        let of = |id: Id| type_of(types[&id]);
        let mut circuit = Circuit::default();
        let mut gates: HashMap<Id, usize> = parameters.iter().map(|&id| (id, circuit.input(of(id)))).collect();
        for id in nodes.into_iter().filter(|id| parameters.binary_search(id).is_err()) {
            let gate = match &graph[id] {
                Node::Operation { op, operands, .. } => gate(*op, |index| gates[&operands[index]]),
                &Node::Constant(_, value) => Gate::Constant(value.into()),
                _ => unreachable!("every other node is a parameter"),
            };
            gates.insert(id, circuit.add(of(id), gate));
        }
        circuit.outputs = results.iter().map(|id| gates[id]).collect();
        let name = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        Self { text: Loop { name, circuit }.to_string(), parameters }
    }
}

/// The function for one step of a sum or a product.
pub(super) fn step(op: CurveOp) -> String {
    let (ty, mut circuit) = (type_of(op.element), Circuit::default());
    let inputs = [(); 2].map(|()| circuit.input(ty));
    circuit.outputs = vec![circuit.add(ty, gate(op, |index| inputs[index]))];
    let verb = if op.arithmetic == Arithmetic::Mul { "multiply" } else { "add" };
    Loop { name: format!("{verb}_{}", if ty == Type::Fr { "scalars" } else { "points" }), circuit }.to_string()
}

fn type_of(element: Element) -> Type {
    element.curve_name().and_then(|name| name.parse().ok()).expect("the kernel language has the header's types")
}

fn gate(op: CurveOp, operand: impl Fn(usize) -> usize) -> Gate {
    match op.arithmetic {
        Arithmetic::Add => Gate::Add(operand(0), operand(1)),
        Arithmetic::Sub => Gate::Subtract(operand(0), operand(1)),
        Arithmetic::Mul if op.element == Element::Fr => Gate::Multiply(operand(0), operand(1)),
        Arithmetic::Mul | Arithmetic::Msm => Gate::Scale(operand(0), operand(1)),
        Arithmetic::Inv => Gate::Inverse(operand(0)),
        Arithmetic::Neg => Gate::Negate(operand(0)),
    }
}
