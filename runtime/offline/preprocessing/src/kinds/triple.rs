//! Random factors and their product, for Beaver's multiplication.

use std::ops::Mul;

use ark_bls12_377::Fr;
use mpcc_algebra::shares::Ring;

use super::{About, BitTriples, FieldTriple, Kind, RingTriple};
use crate::Origin::{Dealt, Free};
use crate::dealer::{Deal, Keyed};
use crate::{BitPart, Layout, Part};

pub struct Triple<T, C = Part<T>> {
    pub a: Part<T>,
    pub b: Part<T>,
    pub c: C,
}

impl<T: Keyed + Mul<Output = T>> Triple<T> {
    fn deal(self, deal: &mut Deal) {
        let (a, b) = (deal.uniform(&self.a), deal.uniform(&self.b));
        deal.part(&self.c, a.into_iter().zip(b).map(|(a, b)| a * b).collect());
    }
}

/// c = ab modulo 2^64; a and b are uniform in all 128 bits.
impl Kind for RingTriple {
    type Parts = Triple<Ring>;

    fn about(self) -> About {
        About::named("ring triples")
    }

    fn lay_out(self, layout: &mut Layout) -> Self::Parts {
        Triple { a: layout.part(Free), b: layout.part(Free), c: layout.part(Dealt) }
    }

    fn deal(self, triple: Self::Parts, deal: &mut Deal) {
        triple.deal(deal);
    }
}

/// Words with c = a AND b. Each bit of c has a MAC. a and b only mask what is opened, so each has just one, as an
/// element of GF(2^64).
impl Kind for BitTriples {
    type Parts = Triple<u64, BitPart>;

    fn about(self) -> About {
        About { units: 64, ..About::named("bit triples") }
    }

    fn lay_out(self, layout: &mut Layout) -> Self::Parts {
        Triple { a: layout.part(Free), b: layout.part(Free), c: layout.bits(1, 64, Dealt) }
    }

    fn deal(self, Triple { a, b, c }: Self::Parts, deal: &mut Deal) {
        let (a, b) = (deal.uniform(&a), deal.uniform(&b));
        deal.bits(&c, a.into_iter().zip(b).map(|(a, b)| a & b).collect());
    }
}

/// Uniform scalars a and b, and c = ab.
impl Kind for FieldTriple {
    type Parts = Triple<Fr>;

    fn about(self) -> About {
        About::named("field triples")
    }

    fn lay_out(self, layout: &mut Layout) -> Self::Parts {
        Triple { a: layout.part(Free), b: layout.part(Free), c: layout.part(Dealt) }
    }

    fn deal(self, triple: Self::Parts, deal: &mut Deal) {
        triple.deal(deal);
    }
}
