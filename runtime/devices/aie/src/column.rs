//! One value of a loop for a batch of its elements, and the C arrays that such columns come from and go to.

use std::ops::Range;

use ark_ec::AffineRepr;
use mpcc_abi::Strided;
use mpcc_algebra::curve::{Fr, G1Affine, Point, Scalar};
use mpcc_kernel::{Circuit, Type};

use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Scalars(Vec<Fr>),
    Points(Vec<Point>),
}

impl Column {
    /// A literal of the kernel language, `count` times.
    pub fn constant(of: Type, value: Fr, count: usize) -> Self {
        match of {
            Type::G1 => Self::Points(vec![(G1Affine::generator() * value).into(); count]),
            _ => Self::Scalars(vec![value; count]),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Scalars(scalars) => scalars.len(),
            Self::Points(points) => points.len(),
        }
    }

    pub fn scalars(&self) -> &[Fr] {
        let Self::Scalars(scalars) = self else { unreachable!("the circuit's types were checked") };
        scalars
    }

    pub fn points(&self) -> &[Point] {
        let Self::Points(points) = self else { unreachable!("the circuit's types were checked") };
        points
    }
}

/// The parameters and results of one call of a kernel.
pub struct Arrays<'a> {
    types: &'a [Type],
    inputs: &'a [Strided],
    outputs: &'a [Strided],
}

// SAFETY: by the promise of `new`, threads that work on different elements write different memory, which no other
// thread reads.
unsafe impl Sync for Arrays<'_> {}

impl<'a> Arrays<'a> {
    /// # Safety
    /// As for [`Engine::run`](crate::Engine::run). The ranges given to `map` must be below its count, and disjoint.
    pub unsafe fn new(circuit: &'a Circuit, arrays: *const Strided) -> Self {
        // SAFETY: the caller's promise.
        let all = unsafe { std::slice::from_raw_parts(arrays, circuit.inputs.len() + circuit.outputs.len()) };
        let (inputs, outputs) = all.split_at(circuit.inputs.len());
        Self { types: &circuit.inputs, inputs, outputs }
    }

    /// Reads some elements of every parameter, and writes the results that `kernel` makes of them.
    pub fn map(
        &self,
        range: Range<usize>,
        kernel: impl FnOnce(Vec<Column>) -> Result<Vec<Column>, Error>,
    ) -> Result<(), Error> {
        let inputs = self.inputs.iter().zip(self.types).map(|(&array, of)| match of {
            Type::G1 => Column::Points(range.clone().map(|index| read(array, index)).collect()),
            _ => Column::Scalars(range.clone().map(|index| read::<Scalar>(array, index).into()).collect()),
        });
        for (&array, column) in self.outputs.iter().zip(kernel(inputs.collect())?) {
            match column {
                Column::Points(points) => range.clone().zip(points).for_each(|(index, p)| write(array, index, p)),
                Column::Scalars(scalars) => {
                    range.clone().zip(scalars).for_each(|(index, scalar)| write(array, index, Scalar::from(scalar)));
                }
            }
        }
        Ok(())
    }
}

fn element<T>(array: Strided, index: usize) -> *mut T {
    array.address.wrapping_offset(index as isize * array.stride as isize).cast()
}

fn read<T>(array: Strided, index: usize) -> T {
    // SAFETY: the promise of `Arrays::new`. A packed struct may leave the element unaligned.
    unsafe { element::<T>(array, index).read_unaligned() }
}

fn write<T>(array: Strided, index: usize, value: T) {
    // SAFETY: as in `read`.
    unsafe { element::<T>(array, index).write_unaligned(value) }
}
