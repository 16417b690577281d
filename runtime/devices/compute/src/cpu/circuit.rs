//! A loop on the CPU, one operation at a time over a batch, so that the batch shares each field inversion.

use mpcc_algebra::curve::{Fr, Point, Scalar};
use mpcc_algebra::msm::{add_each, mul_base, mul_each};
use mpcc_kernel::{Circuit, Node, Type};

use crate::Column;

/// As many elements as stay in the cache.
pub const BATCH: usize = 1024;

pub fn evaluate(circuit: &Circuit, inputs: Vec<Column>) -> Vec<Column> {
    let mut values = Values::new(circuit, inputs);
    for (index, ((of, node), live)) in circuit.nodes.iter().zip(circuit.live()).enumerate() {
        if live && !node.operands().is_empty() {
            let column = match of {
                Type::G1 => Column::Points(points(node, &values)),
                _ => Column::Scalars(scalars(node, &values)),
            };
            values.set(index, column);
        }
    }
    values.outputs(circuit)
}

/// The columns of a circuit's nodes, as far as they are known.
pub struct Values(Vec<Option<Column>>);

impl Values {
    /// The inputs and the constants.
    pub fn new(circuit: &Circuit, inputs: Vec<Column>) -> Self {
        let count = inputs[0].len();
        let mut inputs: Vec<_> = inputs.into_iter().map(Some).collect();
        let columns = circuit.nodes.iter().map(|(of, node)| match node {
            Node::Input(index) => inputs[*index].take(),
            Node::Constant(value) => Some(Column::constant(*of, value.clone().into(), count)),
            _ => None,
        });
        Self(columns.collect())
    }

    pub fn get(&self, node: usize) -> &Column {
        self.0[node].as_ref().expect("operands come before their uses")
    }

    pub fn set(&mut self, node: usize, column: Column) {
        self.0[node] = Some(column);
    }

    pub fn outputs(&self, circuit: &Circuit) -> Vec<Column> {
        circuit.outputs.iter().map(|&output| self.get(output).clone()).collect()
    }
}

fn scalars(node: &Node, values: &Values) -> Vec<Fr> {
    let pairs = |a, b| values.get(a).scalars().iter().zip(values.get(b).scalars());
    match *node {
        Node::Add(a, b) => pairs(a, b).map(|(a, b)| a + b).collect(),
        Node::Subtract(a, b) => pairs(a, b).map(|(a, b)| a - b).collect(),
        Node::Multiply(a, b) => pairs(a, b).map(|(a, b)| a * b).collect(),
        Node::Negate(a) => values.get(a).scalars().iter().map(|&a| -a).collect(),
        Node::Inverse(a) => {
            let mut inverses = values.get(a).scalars().to_vec();
            ark_ff::batch_inversion(&mut inverses);
            inverses
        }
        _ => unreachable!("scalars have no other operation"),
    }
}

fn points(node: &Node, values: &Values) -> Vec<Point> {
    let negated = |a| values.get(a).points().iter().map(|&point| -point).collect::<Vec<_>>();
    match *node {
        Node::Add(a, b) => add_each(values.get(a).points(), values.get(b).points()),
        Node::Subtract(a, b) => add_each(values.get(a).points(), &negated(b)),
        Node::Negate(a) => negated(a),
        Node::Scale(point, scalar) => scale(values.get(point).points(), values.get(scalar).scalars()),
        _ => unreachable!("points have no other operation"),
    }
}

fn scale(points: &[Point], scalars: &[Fr]) -> Vec<Point> {
    let scalars: Vec<Scalar> = scalars.iter().map(|&scalar| scalar.into()).collect();
    if points.iter().all(|point| *point == points[0]) {
        mul_base(points[0], &scalars)
    } else {
        mul_each(points, &scalars)
    }
}
