//! Eight elements of the base field at a time, with AVX-512.
//!
//! The code is generic over the number of limbs, `N`, which also chooses the multiplier: [`ifma`] where the processor
//! has it, and otherwise [`plain`].

/// Repeats a block for each listed value, which keeps arrays that it indexes in registers.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] $body:block) => {$({ let $index: usize = $value; $body })*};
}

mod add;
mod field;
pub(crate) mod ifma;
mod lanes;
pub(crate) mod plain;

pub(crate) use add::Scratch;
pub(crate) use lanes::Eight;

use crate::msm::add::{Addition, Tables};

/// Proof that the processor can multiply with `N` limbs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vectors<const N: usize>(());

impl<const N: usize> Vectors<N> {
    pub(crate) fn detect() -> Option<Self> {
        let multiplies = N == plain::LIMBS || is_x86_feature_detected!("avx512ifma");
        (multiplies && is_x86_feature_detected!("avx512f")).then_some(Self(()))
    }

    /// Does the additions that have a chord, and returns the others, along with a few that only look like them.
    pub(crate) fn add(self, tables: &mut Tables, additions: &[Addition], scratch: &mut Scratch) -> Vec<Addition> {
        // SAFETY: `detect` has found the feature.
        unsafe { add::add::<N>(tables, additions, scratch) }
    }
}
