//! A kernel as a graph of field and group operations.

use ark_ff::PrimeField;
use num_bigint::BigUint;

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// The scalar field of BLS12-377.
    Fr,
    /// Its base field.
    Fq,
    /// The prime-order subgroup of G1.
    G1,
}

impl Type {
    /// How many values the type has.
    pub fn modulus(self) -> BigUint {
        match self {
            Self::Fr | Self::G1 => ark_bls12_377::Fr::MODULUS.into(),
            Self::Fq => ark_bls12_377::Fq::MODULUS.into(),
        }
    }
}

/// One operation. Its operands are earlier nodes, by index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Input(usize),
    /// A field element, or that multiple of the group's generator.
    Constant(BigUint),
    Add(usize, usize),
    Subtract(usize, usize),
    Negate(usize),
    Multiply(usize, usize),
    /// Zero gives zero.
    Inverse(usize),
    /// A point times a scalar.
    Scale(usize, usize),
}

impl Node {
    pub fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Input(_) | Self::Constant(_) => Vec::new(),
            Self::Negate(a) | Self::Inverse(a) => vec![a],
            Self::Add(a, b) | Self::Subtract(a, b) | Self::Multiply(a, b) | Self::Scale(a, b) => vec![a, b],
        }
    }
}

/// Straight-line code in which no node occurs twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Circuit {
    pub inputs: Vec<Type>,
    pub nodes: Vec<(Type, Node)>,
    pub outputs: Vec<usize>,
}

impl Circuit {
    /// Adds a parameter.
    pub fn input(&mut self, of: Type) -> usize {
        self.inputs.push(of);
        self.add(of, Node::Input(self.inputs.len() - 1))
    }

    /// Adds a node, or finds its equal.
    pub fn add(&mut self, of: Type, node: Node) -> usize {
        let entry = (of, node);
        self.nodes.iter().position(|other| *other == entry).unwrap_or_else(|| {
            self.nodes.push(entry);
            self.nodes.len() - 1
        })
    }

    /// For each node, whether an output depends on it.
    pub fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&output| live[output] = true);
        for (index, (_, node)) in self.nodes.iter().enumerate().rev() {
            if live[index] {
                node.operands().into_iter().for_each(|operand| live[operand] = true);
            }
        }
        live
    }
}
