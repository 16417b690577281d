//! The format of `--float=fixed`.

use std::ops::RangeInclusive;

/// Signed 64-bit integers that count units of 2^-`fraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedPoint {
    pub fraction: u32,
}

impl FixedPoint {
    pub const DEFAULT: Self = Self { fraction: 16 };
    /// The fractions that a program may ask for.
    pub const FRACTIONS: RangeInclusive<u32> = 4..=28;

    /// The magnitude of a real is below 2 to this power, so that a product has 64 bits before it is rounded.
    pub fn integer_bits(self) -> u32 {
        63 - 2 * self.fraction
    }

    /// The same in units.
    pub fn unit_bits(self) -> u32 {
        63 - self.fraction
    }

    /// The nearest number of units among those in range, or 0 for NaN.
    pub fn encode(self, real: f64) -> i64 {
        let most = (1 << self.unit_bits()) - 1;
        ((real * (1u64 << self.fraction) as f64).round() as i64).clamp(-most, most)
    }

    /// Whether a real is in range.
    pub fn holds(self, real: f64) -> bool {
        real.abs() < (1u64 << self.integer_bits()) as f64
    }
}

/// A format, and whether its overflow is tested for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedMode {
    pub format: FixedPoint,
    pub is_checked: bool,
}

impl FixedMode {
    const UNCHECKED: u32 = 100;

    /// The bits of fraction, and 100 more without the tests.
    pub fn code(self) -> u32 {
        self.format.fraction + if self.is_checked { 0 } else { Self::UNCHECKED }
    }

    pub fn from_code(code: u32) -> Option<Self> {
        let fraction = code.checked_sub(Self::UNCHECKED).unwrap_or(code);
        let mode = Self { format: FixedPoint { fraction }, is_checked: code < Self::UNCHECKED };
        FixedPoint::FRACTIONS.contains(&fraction).then_some(mode)
    }
}
