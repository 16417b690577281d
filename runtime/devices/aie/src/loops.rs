//! A loop on the tiles, stage by stage. Between stages its values are back on the host.

use ark_ff::{BigInt, BigInteger, Field, PrimeField};
use mpcc_aie_emit::plan::{Form, Plan, Stage};
use mpcc_algebra::curve::{Fr, Point};
use mpcc_compute::{Column, Values};
use mpcc_kernel::Type;

use crate::codec::{CoordinateCodec, ScalarCodec, Table};
use crate::tiles::Tiles;
use crate::{Error, edwards};

pub fn run(tiles: &Tiles, plan: &Plan, inputs: Vec<Column>) -> Result<Vec<Column>, Error> {
    let count = inputs[0].len();
    let mut values = Values::new(&plan.circuit, inputs);
    for stage in &plan.stages {
        let (kernel, results, outputs) = match *stage {
            Stage::Map { kernel, ref inputs, ref outputs } => {
                let tables: Vec<Table> =
                    inputs.iter().map(|&(node, form)| encode(tiles, kernel, values.get(node), form)).collect();
                let fields: Vec<(&Table, usize)> =
                    tables.iter().flat_map(|table| (0..table.columns()).map(move |column| (table, column))).collect();
                let operand = |element, _, input: usize| fields[input].0.get(element, fields[input].1);
                // Runs of one length need no neutral step.
                (kernel, tiles.run(kernel, &vec![1; count], &tables[0], operand)?, outputs.clone())
            }
            Stage::Inverse { kernel, of, output } => {
                let mut exponent = Fr::MODULUS;
                exponent.sub_with_borrow(&2u8.into());
                let [bases, one] = [values.get(of), &Column::Scalars(vec![Fr::ONE])]
                    .map(|column| encode(tiles, kernel, column, Form::Scalar));
                (kernel, power(tiles, kernel, &bases, &one, &vec![exponent; count])?, vec![output])
            }
            Stage::Scale { kernel, point, scalar, output } => {
                let exponents: Vec<_> =
                    values.get(scalar).scalars().iter().map(|scalar| scalar.into_bigint()).collect();
                let [bases, identity] = [values.get(point), &Column::Points(vec![Point::IDENTITY])]
                    .map(|column| encode(tiles, kernel, column, Form::Stored));
                (kernel, power(tiles, kernel, &bases, &identity, &exponents)?, vec![output])
            }
        };
        for (index, output) in outputs.into_iter().enumerate() {
            values.set(output, decode(tiles, kernel, &results, index, plan.circuit.nodes[output].0));
        }
    }
    Ok(values.outputs(&plan.circuit))
}

/// Folds over the bits of each exponent from the highest, with the base where a bit is set and `neutral` elsewhere.
fn power(
    tiles: &Tiles,
    kernel: usize,
    bases: &Table,
    neutral: &Table,
    exponents: &[BigInt<4>],
) -> Result<Table, Error> {
    let lengths: Vec<usize> = exponents.iter().map(|exponent| exponent.num_bits() as usize).collect();
    tiles.run(kernel, &lengths, neutral, |run, step, input| {
        if exponents[run].get_bit(lengths[run] - 1 - step) { bases.get(run, input) } else { neutral.get(0, input) }
    })
}

fn encode(tiles: &Tiles, kernel: usize, column: &Column, form: Form) -> Table {
    let arithmetic = tiles.arithmetic(kernel);
    match form {
        Form::Scalar => ScalarCodec::new(arithmetic).encode(column.scalars(), |some| some.as_chunks::<1>().0.to_vec()),
        Form::Stored => CoordinateCodec::new(arithmetic).encode(column.points(), edwards::stored),
        Form::Extended => CoordinateCodec::new(arithmetic)
            .encode(column.points(), |some| some.iter().map(|&p| edwards::fields(&edwards::extended(p))).collect()),
    }
}

/// The `index`th result of a kernel.
fn decode(tiles: &Tiles, kernel: usize, results: &Table, index: usize, of: Type) -> Column {
    let arithmetic = tiles.arithmetic(kernel);
    if of != Type::G1 {
        return Column::Scalars(ScalarCodec::new(arithmetic).decode::<_, 1>(results, index, Vec::into_flattened));
    }
    let points = |rows: Vec<_>| edwards::weierstrass(&rows.into_iter().map(edwards::from_fields).collect::<Vec<_>>());
    Column::Points(CoordinateCodec::new(arithmetic).decode(results, 4 * index, points))
}
