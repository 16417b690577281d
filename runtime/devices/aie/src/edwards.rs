//! Between the Weierstrass points of C programs and the twisted Edwards points of `edwards.kernel`.
//!
//! With u = s(x + 1), the point (x, y) maps to (f(x + 1) / y, (u - 1) / (u + 1)). Here s is the coefficient B of the
//! curve's Montgomery form, and f makes arkworks' two generators correspond. The only point of the prime-order subgroup
//! at which either direction divides by zero is the identity.

use std::sync::LazyLock;

use ark_bls12_377::{G1TEAffine, g1};
use ark_ec::AffineRepr;
use ark_ec::twisted_edwards::{MontCurveConfig, TECurveConfig};
use ark_ff::{AdditiveGroup, Field, Zero, batch_inversion};
use mpcc_algebra::curve::{Fq, G1Affine, Point};

pub use ark_bls12_377::G1TEProjective as Extended;

const S: Fq = <g1::Config as MontCurveConfig>::COEFF_B;

static F: LazyLock<Fq> = LazyLock::new(|| {
    let generator = G1Affine::generator();
    G1TEAffine::generator().x * generator.y / (generator.x + Fq::ONE)
});

pub fn extended(point: Point) -> Extended {
    if point == Point::IDENTITY {
        return Extended::ZERO;
    }
    let (x, y) = point.coordinates();
    let (u, numerator) = (S * (x + Fq::ONE), *F * (x + Fq::ONE));
    let (above, below) = (u + Fq::ONE, u - Fq::ONE);
    Extended { x: numerator * above, y: y * below, z: y * above, t: numerator * below }
}

/// The fields of the record `Extended`.
pub fn fields(point: &Extended) -> [Fq; 4] {
    [point.x, point.y, point.z, point.t]
}

pub fn from_fields([x, y, z, t]: [Fq; 4]) -> Extended {
    Extended { x, y, z, t }
}

/// The fields of the record `Stored` for each point.
pub fn stored(points: &[Point]) -> Vec<[Fq; 3]> {
    let points: Vec<Extended> = points.iter().map(|&point| extended(point)).collect();
    let mut inverses: Vec<Fq> = points.iter().map(|point| point.z).collect();
    batch_inversion(&mut inverses);
    let two_d = <g1::Config as TECurveConfig>::COEFF_D.double();
    let fields = |(p, inverse): (&Extended, Fq)| [p.y - p.x, p.y + p.x, two_d * p.t].map(|field| field * inverse);
    points.iter().zip(inverses).map(fields).collect()
}

pub fn weierstrass(points: &[Extended]) -> Vec<Point> {
    let mut inverses: Vec<Fq> = points.iter().map(|point| S * (point.z - point.y) * point.x).collect();
    batch_inversion(&mut inverses);
    let affine = |(point, inverse): (&Extended, Fq)| {
        let scale = (point.z + point.y) * inverse;
        if inverse.is_zero() {
            Point::IDENTITY
        } else {
            Point::from_coordinates(scale * point.x - Fq::ONE, *F * scale * point.z)
        }
    };
    points.iter().zip(inverses).map(affine).collect()
}
