//! Division, square root, exponential, logarithm and hyperbolic tangent in fixed point.
//!
//! Each brings its operand to a number in [1, 2) and a power of two, evaluates a polynomial there with [`WORKING`] bits
//! of fraction, and shifts the result into place. So the error is relative, whatever the size of the operand.
//!
//! Where IEEE gives an infinity or a NaN, the result is lost. A divisor or the operand of a logarithm that is rounded to
//! 0 but is not 0, as in `x + 1e-9`, counts as one unit.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use mpcc_abi::Binary::{AShr, Add, And, Mul, Or, Sub, Ult, Xor};
use mpcc_abi::FixedPoint;
use mpcc_circuits::Function;
use mpcc_graph::Graph;

use super::bounded::{Bounded, word};
use super::fixed::Fixed;
use super::public;
use super::sum::Sum;
use super::units::Units;
use crate::Int;

/// The product of two numbers below 2 with this fraction fits in 64 bits.
const WORKING: u32 = 30;
const ONE: i64 = 1 << WORKING;

// Chebyshev interpolants on [1, 2), as polynomials in u = 2m - 3, lowest term first and in units of 2^-30.
/// 1 / m.
const RECIPROCAL: [i64; 13] = [
    715827883, -238609292, 79536431, -26512202, 8837401, -2945335, 981778, -328855, 109618, -33880, 11293, -5892, 1964,
];
/// The square root of m.
const ROOT: [i64; 9] = [1315059792, 219176601, -18264710, 3044531, -634309, 146523, -36580, 11554, -3155];
/// ln m.
const LOGARITHM: [i64; 13] =
    [435364845, 357913941, -59652323, 13256078, -3314020, 883688, -245467, 70308, -20510, 5786, -1733, 758, -232];
/// 2^(m - 1).
const POWER: [i64; 9] = [1518500250, 526272083, 91196003, 10535376, 912821, 63271, 3655, 182, 8];

/// A number of units, as ±(1 + `excess`) × 2^`exponent`. Zero has the parts of 1.
struct Parts {
    excess: Int,
    exponent: Int,
    is_negative: Int,
    is_not_zero: Int,
}

impl Fixed {
    pub fn divide(&self, graph: &mut Graph, divisor: &Self) -> Self {
        if let Some(reals) = divisor.as_public() {
            let reciprocals = Self::public(self.mode(), reals.iter().map(|real| real.recip()).collect());
            return self.factor(graph).multiply(graph, &reciprocals, [None; 2], None);
        }
        let (format, below) = (self.mode().format, divisor.operand(graph));
        let (a, is_valid) = match self.as_public() {
            Some(reals) => (Parts::of_public(reals, format), public::unless_all(reals, f64::is_finite)),
            None => {
                let above = self.operand(graph);
                (above.count.value.parts(graph), above.is_valid)
            }
        };
        let mut b = below.count.value.parts(graph);
        let [is_negative, is_positive] = divisor.signs(graph, &b);
        b.is_negative = is_negative;

        let distance = b.exponent.binary(graph, Sub, &a.exponent);
        let distance = distance.with(graph, Add, (2 * WORKING - format.fraction - 1).into()).truncate(graph, 10);
        let is_visible = distance.with(graph, Ult, 64).binary(graph, And, &a.is_not_zero);
        // A quotient that would have to be shifted up is beyond the range of every format.
        let fits = distance.sign(graph).binary(graph, And, &a.is_not_zero).not(graph);
        let sign = a.is_negative.binary(graph, Xor, &b.is_negative).as_sign(graph);
        let factor = sign.binary(graph, Mul, &is_visible.extend(64, false));
        let dividend = a.excess.with(graph, Add, ONE).binary(graph, Mul, &factor);
        let reciprocal = b.excess.polynomial(graph, &RECIPROCAL).drop_bits(graph, WORKING);
        let quotient = dividend.binary(graph, Mul, &reciprocal).drop_one_more_than(graph, &distance);

        let is_not_zero = b.is_negative.binary(graph, Or, &is_positive);
        let tests = [is_valid, below.is_valid, Some(fits), Some(is_not_zero)];
        self.result(graph, self.len().max(divisor.len()), Bounded::new(quotient, 1 << (2 * WORKING)), tests)
    }

    pub fn sqrt(&self, graph: &mut Graph) -> Self {
        let (format, Units { count, is_valid }) = (self.mode().format, self.operand(graph));
        let Parts { excess, exponent, is_negative, is_not_zero } = count.value.parts(graph);
        let doubled = exponent.with(graph, Add, format.fraction.into()).truncate(graph, 7);
        let (half, is_odd) = (doubled.bit_field(graph, 1, 6), doubled.truncate(graph, 1));
        let factor = is_odd.select(graph, &word(units(SQRT_2, WORKING)), &word(ONE));
        let factor = factor.binary(graph, Mul, &is_not_zero.extend(64, false));
        let distance = Int::constant((2 * WORKING - 1).into(), 6).binary(graph, Sub, &half);
        let root = excess.polynomial(graph, &ROOT).drop_bits(graph, WORKING);
        let root = root.binary(graph, Mul, &factor).drop_one_more_than(graph, &distance);
        let tests = [is_valid, Some(is_negative.not(graph))];
        self.result(graph, self.len(), Bounded::new(root, 1 << 32), tests)
    }

    pub fn log(&self, graph: &mut Graph) -> Self {
        const FINE: u32 = 56;
        let (format, Units { count, is_valid }) = (self.mode().format, self.operand(graph));
        let parts = count.value.parts(graph);
        let whole = parts.exponent.with(graph, Sub, format.fraction.into()).with(graph, Mul, units(LN_2, FINE));
        let rest = parts.excess.polynomial(graph, &LOGARITHM).drop_bits(graph, 2 * WORKING - FINE);
        let logarithm = whole.binary(graph, Add, &rest).drop_bits(graph, FINE - format.fraction);
        let [_, is_positive] = self.signs(graph, &parts);
        self.result(graph, self.len(), Bounded::new(logarithm, 64 << format.fraction), [is_valid, Some(is_positive)])
    }

    pub fn exp(&self, graph: &mut Graph) -> Self {
        let (format, Units { count, is_valid }) = (self.mode().format, self.operand(graph));
        let highest = Bounded::constant(units(f64::from(format.integer_bits()) * LN_2, format.fraction));
        let is_high = highest.less(graph, &count);
        let limited = Bounded::select(graph, &is_high, &highest, &count);
        let power = exponential(graph, &limited, format.fraction, format.fraction);
        let tests = [is_valid, Some(is_high.not(graph))];
        self.result(graph, self.len(), Bounded::new(power, 2 << format.unit_bits()), tests)
    }

    /// tanh |x| is 2 / (1 + exp(-2 |x|)) - 1.
    pub fn tanh(&self, graph: &mut Graph) -> Self {
        let (format, Units { count, is_valid }) = (self.mode().format, self.operand(graph));
        let sign = count.is_negative(graph).as_sign(graph);
        let negated = Bounded::new(count.value.binary(graph, Mul, &sign), count.bound).negate(graph);
        let power = exponential(graph, &negated, format.fraction - 1, WORKING);
        let magnitude = power.polynomial(graph, &RECIPROCAL).with(graph, Mul, 2).with(graph, Sub, ONE * ONE);
        let tangent = magnitude.binary(graph, Mul, &sign).drop_bits(graph, 2 * WORKING - format.fraction);
        self.result(graph, self.len(), Bounded::new(tangent, 2 << format.fraction), [is_valid])
    }

    fn operand(&self, graph: &mut Graph) -> Units {
        self.factor(graph).units(graph)
    }

    /// Counts of units that are lost unless all the tests hold.
    fn result(
        &self,
        graph: &mut Graph,
        len: usize,
        count: Bounded,
        tests: impl IntoIterator<Item = Option<Int>>,
    ) -> Self {
        let mode = self.mode();
        let is_valid = tests.into_iter().flatten().filter(|_| mode.is_checked).reduce(|a, b| a.binary(graph, And, &b));
        let sum = Sum::of(count, -(mode.format.fraction as i32)).unless(graph, is_valid.as_ref());
        Self::from_sum(graph, mode, len, sum)
    }

    /// Whether the reals are negative and whether positive, before they were rounded to the units that have these parts.
    fn signs(&self, graph: &mut Graph, rounded: &Parts) -> [Int; 2] {
        let (sum, format) = (self.sum(graph), self.mode().format);
        let unit = -(format.fraction as i32);
        if sum.terms.iter().all(|term| term.exponent >= unit) {
            return [rounded.is_negative.clone(), rounded.is_not_zero.binary(graph, Xor, &rounded.is_negative)];
        }
        [sum.clone(), sum.negate(graph)].map(|sum| {
            let floor = sum.rounded(graph, unit, false).collapsed(graph).value;
            Bounded::new(floor, 2 << format.unit_bits()).is_negative(graph)
        })
    }
}

impl Parts {
    /// Those of public reals, which need not be whole units. An exponent that makes no difference is cut short.
    fn of_public(reals: &[f64], format: FixedPoint) -> Self {
        let each = |part: &dyn Fn(i64, i32) -> i64, width| {
            let parts = reals.iter().map(|&real| public::odd_times_power(real, -200));
            Int::public(parts.map(|(odd, exponent)| part(odd, exponent) as u64).collect(), width)
        };
        let top = |odd: i64| (odd.abs() | 1).ilog2();
        Self {
            excess: each(&|odd, _| ((odd.abs() | 1) << (62 - top(odd)) >> (62 - WORKING)) - ONE, 64),
            exponent: each(&|odd, exponent| (exponent + (top(odd) + format.fraction) as i32).min(200).into(), 64),
            is_negative: each(&|odd, _| (odd < 0).into(), 1),
            is_not_zero: each(&|odd, _| (odd != 0).into(), 1),
        }
    }
}

/// From one fraction to another. The result must be below 2^60 units.
fn exponential(graph: &mut Graph, count: &Bounded, from: u32, to: u32) -> Int {
    const FINE: u32 = 56;
    let lowest = Bounded::constant(units(-f64::from(to + 2) * LN_2, from));
    let is_low = count.less(graph, &lowest);
    let power = Bounded::select(graph, &is_low, &lowest, count).value.with(graph, Mul, units(LOG2_E, FINE - from));
    let excess = power.bit_field(graph, (FINE - WORKING) as u8, WORKING as u8).extend(64, false);
    let whole = power.bit_field(graph, FINE as u8, 6);
    let distance = Int::constant((2 * WORKING - to - 1).into(), 6).binary(graph, Sub, &whole);
    excess.polynomial(graph, &POWER).drop_one_more_than(graph, &distance)
}

impl Int {
    fn parts(&self, graph: &mut Graph) -> Parts {
        let digits = WORKING as u8;
        let all = Self::circuit(graph, Function::Decompose { digits }, 64, &[self], 64);
        Parts {
            excess: all.bit_field(graph, 0, digits).extend(64, false),
            exponent: all.bit_field(graph, digits, 6).extend(64, false),
            is_negative: all.bit_field(graph, digits + 6, 1),
            is_not_zero: all.bit_field(graph, digits + 7, 1),
        }
    }

    /// One of the polynomials above at m = 1 + `self`, with twice the working fraction. Horner's rule in u⁴ takes a
    /// rounding for every four terms.
    fn polynomial(&self, graph: &mut Graph, coefficients: &[i64]) -> Self {
        let u = self.with(graph, Mul, 2).with(graph, Sub, ONE);
        let mut product = |a: &Self, b: &Self| a.binary(graph, Mul, b).drop_bits(graph, WORKING);
        let square = product(&u, &u);
        let (cube, fourth) = (product(&square, &u), product(&square, &square));
        let powers = [word(ONE), u, square, cube];
        let (&highest, lower) = coefficients.split_last().expect("a polynomial has terms");
        lower.rchunks(powers.len()).fold(word(highest << WORKING), |above, terms| {
            let carried = above.drop_bits(graph, WORKING).binary(graph, Mul, &fourth);
            powers
                .iter()
                .zip(terms)
                .fold(carried, |sum, (power, &term)| power.with(graph, Mul, term).binary(graph, Add, &sum))
        })
    }

    /// Divides by 2^`count`, to the nearest. The magnitude is at most 3 × 2^60.
    fn drop_bits(&self, graph: &mut Graph, count: u32) -> Self {
        Bounded::new(self.with(graph, Add, 1 << (count - 1)), 3 << 60).shift_right(graph, count).value
    }

    /// -1 for a set bit, and 1 for a clear one.
    fn as_sign(&self, graph: &mut Graph) -> Self {
        self.extend(64, false).with(graph, Mul, -2).with(graph, Add, 1)
    }

    /// Divides by 2^(`distance` + 1), to the nearest: the last bit that falls off is added back.
    fn drop_one_more_than(&self, graph: &mut Graph, distance: &Self) -> Self {
        let doubled = self.binary(graph, AShr, &distance.extend(64, false));
        let half = doubled.truncate(graph, 1).extend(64, false);
        doubled.with(graph, AShr, 1).binary(graph, Add, &half)
    }
}

fn units(real: f64, fraction: u32) -> i64 {
    (real * 2f64.powi(fraction as i32)).round() as i64
}
