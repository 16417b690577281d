//! From a circuit to source, with one operation to a line.

use std::fmt;

use crate::{Circuit, Loop, Node};

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Circuit { inputs, nodes, outputs } = &self.circuit;
        let parameters: Vec<_> = inputs.iter().enumerate().map(|(index, of)| format!("a{index}: {of}")).collect();
        let types = tuple(outputs.iter().map(|&output| nodes[output].0.to_string()).collect());
        writeln!(f, "fn {}({}) -> {types} {{", self.name, parameters.join(", "))?;
        let (mut names, mut variables) = (Vec::<String>::new(), 0);
        for (of, node) in nodes {
            let mut text = match *node {
                Node::Input(index) => format!("a{index}"),
                Node::Constant(ref value) => format!("{of}({value})"),
                Node::Add(a, b) => format!("{} + {}", names[a], names[b]),
                Node::Subtract(a, b) => format!("{} - {}", names[a], names[b]),
                Node::Negate(a) => format!("-{}", names[a]),
                Node::Multiply(a, b) | Node::Scale(a, b) => format!("{} * {}", names[a], names[b]),
                Node::Inverse(a) => format!("inverse({})", names[a]),
            };
            if !node.operands().is_empty() {
                writeln!(f, "    let v{variables} = {text};")?;
                text = format!("v{variables}");
                variables += 1;
            }
            names.push(text);
        }
        writeln!(f, "    {}\n}}", tuple(outputs.iter().map(|&output| names[output].clone()).collect()))
    }
}

fn tuple(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("({})", items.join(", ")) }
}
