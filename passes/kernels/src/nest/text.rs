//! Writes public arithmetic in the kernel language.

use std::collections::HashMap;

use mpcc_abi::{Arithmetic, CurveOp};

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
        let (operations, mut parameters): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|&id| graph.is_public_operation(id));
        // A kernel has at least one parameter.
        let is_constant = |id: &Id| matches!(graph[*id], Node::Constant(..));
        if !parameters.iter().all(is_constant) {
            parameters.retain(|id| !is_constant(id));
        }

        // Memory has no type, so a node takes that of its use.
        let mut types = HashMap::new();
        for id in graph.reachable(results.iter().copied()) {
            if let Node::Operation { op, operands, .. } = &graph[id] {
                let elements = [op.element, op.element].into_iter().chain(op.right());
                types.extend([&id].into_iter().chain(operands).copied().zip(elements));
            }
        }
        let ty = |id: Id| types[&id].curve_name().expect("operations are on the header's types");
        let refer = |id: Id| match (parameters.binary_search(&id), operations.binary_search(&id), &graph[id]) {
            (Ok(at), ..) => format!("a{at}"),
            (_, Ok(at), _) => format!("v{at}"),
            (.., Node::Constant(_, value)) => format!("{}({value})", ty(id)),
            _ => unreachable!("every other node is a parameter"),
        };
        let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let declared: Vec<_> = parameters.iter().map(|&id| format!("{}: {}", refer(id), ty(id))).collect();
        let types = tuple(results.iter().map(|&id| ty(id).to_owned()).collect());
        let mut text = format!("fn {name}({}) -> {types} {{\n", declared.join(", "));
        for &id in &operations {
            if let Node::Operation { op, operands, .. } = &graph[id] {
                let operands: Vec<_> = operands.iter().map(|&operand| refer(operand)).collect();
                text += &format!("    let {} = {};\n", refer(id), expression(*op, &operands));
            }
        }
        text += &format!("    {}\n}}\n", tuple(results.iter().map(|&id| refer(id)).collect()));
        Self { text, parameters }
    }
}

/// The function for one step of a sum or a product.
pub(super) fn step(op: CurveOp) -> String {
    let ty = op.element.curve_name().expect("operations are on the header's types");
    let verb = if op.arithmetic == Arithmetic::Mul { "multiply" } else { "add" };
    let (noun, step) = (if ty == "fr" { "scalars" } else { "points" }, expression(op, &["a0".into(), "a1".into()]));
    format!("fn {verb}_{noun}(a0: {ty}, a1: {ty}) -> {ty} {{\n    {step}\n}}\n")
}

fn expression(op: CurveOp, operands: &[String]) -> String {
    match op.arithmetic {
        Arithmetic::Add => operands.join(" + "),
        Arithmetic::Sub => operands.join(" - "),
        Arithmetic::Mul | Arithmetic::Msm => operands.join(" * "),
        Arithmetic::Inv => format!("inverse({})", operands[0]),
        Arithmetic::Neg => format!("-{}", operands[0]),
    }
}

fn tuple(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("({})", items.join(", ")) }
}
