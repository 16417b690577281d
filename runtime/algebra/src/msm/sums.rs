//! Element-wise sums of points.

use crate::curve::Point;
use rayon::prelude::*;

use crate::msm::Backend;
use crate::msm::add::{Adder, Addition, BATCH, Operand, Tables};

/// `left[i] + right[i]` for each `i`, in variable time.
pub fn add_each(left: &[Point], right: &[Point]) -> Vec<Point> {
    add_each_with(Backend::best(), left, right)
}

pub(crate) fn add_each_with(backend: Backend, left: &[Point], right: &[Point]) -> Vec<Point> {
    assert_eq!(left.len(), right.len());
    let mut sums = right.to_vec();
    let add = |adder: &mut Adder, (sums, inputs): (&mut [Point], &[Point])| {
        let count = sums.len();
        let addition = |index| Addition {
            left: Operand::input(index, false),
            right: Operand::slot((count + index) as u32),
            to: index as u32,
        };
        let mut tables = Tables { inputs, slots: sums.repeat(2) };
        adder.add(&mut tables, &(0..count).map(addition).collect::<Vec<_>>());
        sums.copy_from_slice(&tables.slots[..count]);
    };
    sums.par_chunks_mut(BATCH).zip(left.par_chunks(BATCH)).for_each_init(|| Adder::new(backend), add);
    sums
}
