//! Public reals, which are known exactly, in the forms in which they meet private ones.

use mpcc_abi::FixedPoint;

use super::bounded::Bounded;
use super::sum::{LIMB, Sum, Term};
use crate::Int;

/// No count of units reaches this, and no [`code`] of a real beyond the range is below it.
pub const LEAST_CODE_BITS: u32 = 62;

/// Whether a real is a number of units in range, give or take its fraction.
pub fn is_inside(real: f64, format: FixedPoint) -> bool {
    real.abs() <= 2f64.powi(format.integer_bits() as i32)
}

/// The units of a real, made whole by `round`. Beyond the range it is the IEEE bits of the magnitude, with the sign as
/// that of an integer. Codes keep the order of reals, so an infinity can be stored, compared and output as it is.
pub fn code(real: f64, format: FixedPoint, round: fn(f64) -> f64) -> i64 {
    if is_inside(real, format) {
        round(real * 2f64.powi(format.fraction as i32)) as i64
    } else {
        real.abs().to_bits() as i64 * if real < 0.0 { -1 } else { 1 }
    }
}

/// What a private real is compared with in place of a public one.
///
/// That is the public real itself if it is tiny or next to a round number, as a tolerance is: 0 is below 1e-6, and 1 below
/// 1 + 1e-6. Any other is rounded as an input is, so that an input of 0.7 equals 0.7.
pub fn threshold(real: f64, format: FixedPoint) -> f64 {
    let count = code(real, format, f64::round);
    let is_kept = !is_inside(real, format) || count.abs() < 16 || count.trailing_zeros() >= format.fraction / 2;
    if is_kept { real } else { count as f64 / 2f64.powi(format.fraction as i32) }
}

/// Whether a real comes back from its code, bit for bit.
pub fn is_exact(real: f64, format: FixedPoint) -> bool {
    let back = || code(real, format, f64::round) as f64 / 2f64.powi(format.fraction as i32);
    !real.is_nan() && (!is_inside(real, format) || back().to_bits() == real.to_bits())
}

pub fn codes(reals: &[f64], format: FixedPoint, round: fn(f64) -> f64) -> Bounded {
    Bounded::public(reals.iter().map(|&real| code(real, format, round)).collect())
}

/// Whether a test holds for each real, unless it holds for all.
pub fn unless_all(reals: &[f64], test: impl Fn(f64) -> bool) -> Option<Int> {
    (!reals.iter().all(|&real| test(real)))
        .then(|| Int::public(reals.iter().map(|&real| test(real).into()).collect(), 1))
}

/// Reals as terms of [`LIMB`] bits. One of those starts at the unit if `is_aligned`, and else there are as few as can be.
/// An infinity or a NaN gives 0.
///
/// Bits are kept down to where their product with any real in range is below 2^-8 units. A real that has lower ones
/// gets the last bit set, so that it does not become 0.
pub fn digits(reals: &[f64], format: FixedPoint, is_aligned: bool) -> Sum {
    let finest = -(format.unit_bits() as i32) - 8;
    let parts: Vec<(i64, i32)> = reals.iter().map(|&real| odd_times_power(real, finest)).collect();
    let used = || parts.iter().filter(|(odd, _)| *odd != 0);
    let lowest = used().map(|&(_, exponent)| exponent).min().unwrap_or(0);
    let end = used().map(|&(odd, exponent)| exponent + odd.abs().ilog2() as i32 + 1).max().unwrap_or(0);
    let start = lowest - if is_aligned { (lowest + format.fraction as i32).rem_euclid(LIMB as i32) } else { 0 };
    let term = |exponent: i32| {
        let digit = |&(odd, own): &(i64, i32)| {
            let (magnitude, distance) = (odd.unsigned_abs(), own.abs_diff(exponent));
            let moved =
                if own >= exponent { magnitude.unbounded_shl(distance) } else { magnitude.unbounded_shr(distance) };
            odd.signum() * (moved % (1 << LIMB)) as i64
        };
        Term { integer: Bounded::public(parts.iter().map(digit).collect()), exponent }
    };
    Sum::new((start..end).step_by(LIMB as usize).map(term).filter(|term| term.integer.bound > 0).collect())
}

/// A finite real as an odd integer and a power of two that is at least `finest`; or else 0.
pub fn odd_times_power(real: f64, finest: i32) -> (i64, i32) {
    if real == 0.0 || !real.is_finite() {
        return (0, 0);
    }
    let (bits, top) = (real.abs().to_bits(), 1 << 52);
    let (whole, exponent) = if bits < top { (bits, -1074) } else { (bits % top + top, (bits / top) as i32 - 1075) };
    let (odd, exponent) = (whole >> whole.trailing_zeros(), exponent + whole.trailing_zeros() as i32);
    let odd = odd.unbounded_shr((finest - exponent).max(0) as u32) | 1;
    (odd as i64 * real.signum() as i64, exponent.max(finest))
}
