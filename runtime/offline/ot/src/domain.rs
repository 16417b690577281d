//! What the ring and the scalar field have in common, so that one protocol serves both.

use std::ops::Mul;

use ark_bls12_377::Fr;
use mpcc_algebra::shares::Ring;
use mpcc_preprocessing::{Keys, Sample};

use crate::element::{Element, Wide};
use crate::party::Purpose;

/// Where values are authenticated and checked.
pub trait Domain: Element + Mul<Output = Self> + From<u64> {
    /// What the online phase keeps of an element.
    type Plain: Element + Mul<Output = Self::Plain> + Sample;

    const KEY: Purpose;
    /// Whether an error can vanish or not according to a few bits of what it is multiplied with.
    const HAS_ZERO_DIVISORS: bool;
    /// The random bits that are hashed to two plain elements for a triple: as many as those have, and 128 more. It is
    /// a multiple of 64.
    const OTS_PER_TRIPLE: usize;

    fn key(keys: &Keys) -> Self;

    fn plain(self) -> Self::Plain;

    /// The element that has this plain part, and whatever else it has from `padding`.
    fn lift(plain: Self::Plain, padding: Self) -> Self;
}

impl Domain for Wide {
    type Plain = Ring;

    const KEY: Purpose = Purpose::Ring;
    const HAS_ZERO_DIVISORS: bool = true;
    const OTS_PER_TRIPLE: usize = 384;

    fn key(keys: &Keys) -> Self {
        keys.ring.into()
    }

    fn plain(self) -> Ring {
        self.low()
    }

    fn lift(plain: Ring, padding: Self) -> Self {
        Self::new(plain, padding.0[2])
    }
}

impl Domain for Fr {
    type Plain = Self;

    const KEY: Purpose = Purpose::Field;
    const HAS_ZERO_DIVISORS: bool = false;
    const OTS_PER_TRIPLE: usize = 640;

    fn key(keys: &Keys) -> Self {
        keys.field
    }

    fn plain(self) -> Self {
        self
    }

    fn lift(plain: Self, _: Self) -> Self {
        plain
    }
}
