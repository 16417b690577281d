//! What compiled code calls for public scalars and points: the functions of `<mpcc/bls12_377.h>`, and loops of them.

use std::ffi::{CStr, c_char};

use ark_ff::Field;
use mpcc_abi::Strided;
use mpcc_algebra::curve::{Fr, G1Affine, Point, Scalar};
use mpcc_compute::Call;

use crate::device;

macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $of:ty),*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $of),*) -> $result $body
    )*};
}

export! {
    fn mpcc_fr_from_u64(value: u64) -> Scalar { Fr::from(value).into() }
    fn mpcc_fr_add(a: Scalar, b: Scalar) -> Scalar { (Fr::from(a) + Fr::from(b)).into() }
    fn mpcc_fr_sub(a: Scalar, b: Scalar) -> Scalar { (Fr::from(a) - Fr::from(b)).into() }
    fn mpcc_fr_mul(a: Scalar, b: Scalar) -> Scalar { (Fr::from(a) * Fr::from(b)).into() }
    // Zero gives zero.
    fn mpcc_fr_inv(a: Scalar) -> Scalar { Fr::from(a).inverse().unwrap_or_default().into() }
    fn mpcc_fr_eq(a: Scalar, b: Scalar) -> bool { a == b }
    fn mpcc_g1_identity() -> Point { Point::IDENTITY }
    fn mpcc_g1_generator() -> Point { Point::generator() }
    fn mpcc_g1_neg(p: Point) -> Point { -p }
    fn mpcc_g1_add(p: Point, q: Point) -> Point { (G1Affine::from(p) + G1Affine::from(q)).into() }
    fn mpcc_g1_mul(p: Point, k: Scalar) -> Point { p * k }
    fn mpcc_g1_eq(p: Point, q: Point) -> bool { p == q }
}

/// # Safety
/// Unless `count` is zero, both pointers must be valid for reading `count` elements.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpcc_g1_msm(points: *const Point, scalars: *const Scalar, count: usize) -> Point {
    if count == 0 {
        return Point::IDENTITY;
    }
    // SAFETY: the caller's promise.
    let (points, scalars) =
        unsafe { (std::slice::from_raw_parts(points, count), std::slice::from_raw_parts(scalars, count)) };
    device::with(|device| device.msm(points, scalars))
}

/// # Safety
/// `source` must be a C string, and the rest as [`Call::new`] requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mpcc_rt_kernel(source: *const c_char, count: i64, arrays: *const Strided) {
    // SAFETY: the caller's promise.
    device::with(|device| unsafe {
        device.run(&Call::new(&CStr::from_ptr(source).to_string_lossy(), count.max(0) as usize, arrays)?)
    });
}

#[test]
fn the_c_functions_obey_the_field_and_group_laws() {
    let [zero, one, two, five] = [0, 1, 2, 5].map(|value| mpcc_fr_from_u64(value));
    assert_eq!(mpcc_fr_inv(zero), zero);
    assert!(mpcc_fr_eq(mpcc_fr_mul(five, mpcc_fr_inv(five)), one));
    let g = mpcc_g1_generator();
    assert!(mpcc_g1_eq(mpcc_g1_add(g, g), mpcc_g1_mul(g, two)));
    assert_eq!(mpcc_g1_add(g, mpcc_g1_neg(g)), mpcc_g1_identity());
    assert_eq!(mpcc_g1_neg(Point::IDENTITY), Point::IDENTITY);
    let (points, scalars) = ([g, Point::IDENTITY, g], [two, one, five]);
    // SAFETY: both arrays have three elements, and nothing is read for a count of zero.
    let (sum, empty) = unsafe {
        (mpcc_g1_msm(points.as_ptr(), scalars.as_ptr(), 3), mpcc_g1_msm(std::ptr::null(), std::ptr::null(), 0))
    };
    assert_eq!((sum, empty), (mpcc_g1_mul(g, mpcc_fr_add(two, five)), Point::IDENTITY));
}
