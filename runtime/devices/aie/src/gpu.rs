//! A loop on the GPU, one operation at a time over a batch. Only its parameters and results travel.

use mpcc_algebra::curve::{Fr, Scalar};
use mpcc_gpu::{Gpu, Step};
use mpcc_kernel::{Circuit, Node, Type};

use crate::Error;
use crate::column::Column;

pub fn run(gpu: &Gpu, circuit: &Circuit, inputs: Vec<Column>) -> Result<Vec<Column>, Error> {
    let upload = |column: &Column| match column {
        Column::Scalars(scalars) => gpu.scalars(&scalars.iter().copied().map(Scalar::from).collect::<Vec<_>>()),
        Column::Points(points) => gpu.points(points),
    };
    let mut values = Vec::new();
    for ((of, node), live) in circuit.nodes.iter().zip(circuit.live()) {
        let step = |step, a: usize, b: usize| gpu.step(step, known(&values[a]), known(&values[b]));
        let compute = || match *node {
            Node::Input(index) => upload(&inputs[index]),
            Node::Constant(ref value) => upload(&Column::constant(*of, value.clone().into(), inputs[0].len())),
            Node::Add(a, b) => step(Step::Add, a, b),
            Node::Subtract(a, b) => step(Step::Subtract, a, b),
            Node::Negate(a) => step(Step::Negate, a, a),
            Node::Multiply(a, b) | Node::Scale(a, b) => step(Step::Multiply, a, b),
            Node::Inverse(a) => step(Step::Invert, a, a),
        };
        values.push(live.then(compute).transpose()?);
    }
    let read = |&output: &usize| match circuit.nodes[output].0 {
        Type::G1 => gpu.read_points(known(&values[output])).map(Column::Points),
        _ => {
            gpu.read_scalars(known(&values[output])).map(|all| Column::Scalars(all.into_iter().map(Fr::from).collect()))
        }
    };
    Ok(circuit.outputs.iter().map(read).collect::<Result<_, _>>()?)
}

fn known(value: &Option<mpcc_gpu::Column>) -> &mpcc_gpu::Column {
    value.as_ref().expect("what a live node uses is live")
}
