//! `mpcc_fr`.

use std::fmt;

use ark_ff::{BigInt, PrimeField};
use bytemuck::{Pod, Zeroable};

use crate::curve::{Fr, Invalid, parse_field};

/// An element of the scalar field: four limbs in Montgomery form, lowest first.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Scalar(pub [u64; 4]);

impl Scalar {
    /// Reads a decimal number below the modulus.
    pub fn parse(text: &[u8]) -> Result<Self, Invalid> {
        parse_field::<Fr, 4>(text).map(Self::from)
    }

    /// Checks limbs that came from outside the process.
    pub fn validate(self) -> Result<Self, Invalid> {
        if BigInt(self.0) < Fr::MODULUS { Ok(self) } else { Err(Invalid::OutOfRange) }
    }
}

impl From<Fr> for Scalar {
    fn from(value: Fr) -> Self {
        Self(value.0.0)
    }
}

impl From<Scalar> for Fr {
    fn from(value: Scalar) -> Self {
        Fr::new_unchecked(BigInt(value.0))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Fr::from(*self).into_bigint())
    }
}
