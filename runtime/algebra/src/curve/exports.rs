//! The functions of `<mpcc/bls12_377.h>` on public values, under their C names.

use std::sync::OnceLock;

use ark_ec::AffineRepr;
use ark_ff::Field;

use crate::curve::{Fr, G1Affine, G1Projective, Point, Scalar};

/// A way to compute the sum of `scalars[i] * points[i]`.
pub type Msm = fn(points: &[Point], scalars: &[Scalar]) -> Point;

static MSM: OnceLock<Msm> = OnceLock::new();

/// Chooses what [`msm`] calls, in place of arkworks. The first choice of a process stands.
pub fn choose_msm(msm: Msm) {
    MSM.get_or_init(|| msm);
}

/// The sum of `scalars[i] * points[i]`, on this process's target. Public and private MSMs all come through here.
pub fn msm(points: &[Point], scalars: &[Scalar]) -> Point {
    MSM.get().copied().unwrap_or(Point::msm)(points, scalars)
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_from_u64(value: u64) -> Scalar {
    Fr::from(value).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_add(a: Scalar, b: Scalar) -> Scalar {
    (Fr::from(a) + Fr::from(b)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_sub(a: Scalar, b: Scalar) -> Scalar {
    (Fr::from(a) - Fr::from(b)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_mul(a: Scalar, b: Scalar) -> Scalar {
    (Fr::from(a) * Fr::from(b)).into()
}

/// Zero gives zero.
#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_inv(a: Scalar) -> Scalar {
    Fr::from(a).inverse().unwrap_or_default().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_fr_eq(a: Scalar, b: Scalar) -> bool {
    a == b
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_identity() -> Point {
    Point::IDENTITY
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_generator() -> Point {
    G1Affine::generator().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_neg(p: Point) -> Point {
    (-G1Affine::from(p)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_add(p: Point, q: Point) -> Point {
    (G1Affine::from(p) + G1Affine::from(q)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_mul(p: Point, k: Scalar) -> Point {
    (G1Projective::from(p) * Fr::from(k)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_g1_eq(p: Point, q: Point) -> bool {
    p == q
}

/// # Safety
/// Unless `count` is zero, both pointers must be valid for reading `count` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mpcc_g1_msm(points: *const Point, scalars: *const Scalar, count: usize) -> Point {
    if count == 0 {
        return Point::IDENTITY;
    }
    // SAFETY: the caller's promise.
    let (points, scalars) =
        unsafe { (std::slice::from_raw_parts(points, count), std::slice::from_raw_parts(scalars, count)) };
    msm(points, scalars)
}
