//! Reals of sample inputs in the clear, as fixed point would have them and as IEEE would, side by side.
//!
//! This models fixed point in `f64`: it rounds and tests where the real thing does. Each real remembers the sites at which
//! things went wrong for it, so only those that reach an output or a decision get the blame.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use mpcc_abi::{Builtin, FixedPoint, Rounding};
use mpcc_algebra::shares::{Dimensions, zip_broadcast};
use serde::{Deserialize, Serialize};

use super::public::{is_inside, threshold};

/// A difference is material if it is more than this part of the IEEE value.
pub const MATERIAL: f64 = 0.01;
/// A difference of up to this many units is still that of rounding.
const ROUNDING_UNITS: f64 = 4.0;
/// A quotient or a function's result is grossly wrong if it is off by this part of itself.
const GROSS: f64 = 0.05;

/// One run on samples.
#[derive(Default)]
pub struct Trial {
    /// What stands in for the program's format; `None` for IEEE.
    pub format: Option<FixedPoint>,
    pub findings: RefCell<Findings>,
}

#[derive(Default)]
pub struct Findings {
    /// For each site, how often a real that overflowed there has failed an assertion.
    pub overflows: BTreeMap<u32, u64>,
    /// The same for those that have been tested since the last assertion, which may yet be skipped.
    pub suspects: BTreeMap<u32, u64>,
    /// The greatest error that has turned a comparison or a conversion, and where it comes from.
    pub turned: Option<(f64, Blame)>,
}

/// The sites at which a material difference arose; 0 for none.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Blame {
    /// Where the value was too small for the unit.
    pub rounded: u32,
    /// Where the difference grew to more than a few units.
    pub grown: u32,
    /// Whether it comes from a grossly wrong result. That stays material when it is added to something larger, as a wrong
    /// step is to a weight.
    pub is_gross: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub value: f64,
    ieee: f64,
    pub blame: Blame,
    /// Where it left the range, or the real that it was computed from did.
    fault: Option<u32>,
    /// Whether the fault stays even if the value comes back.
    is_lost: bool,
    is_private: bool,
    /// Whether a mask has removed it from a product.
    is_absent: bool,
}

#[derive(Clone)]
pub struct Samples {
    pub trial: Rc<Trial>,
    pub all: Rc<[Sample]>,
}

impl Sample {
    pub fn public(value: f64) -> Self {
        Self { value, ieee: value, ..Self::default() }
    }

    fn error(self) -> f64 {
        (self.value - self.ieee).abs()
    }
}

impl Trial {
    /// A result at `site`, with what it inherits from its operands.
    fn result(&self, site: u32, [value, ieee]: [f64; 2], operands: &[Sample]) -> Sample {
        let mut result = Sample { value, ieee, is_private: true, ..Sample::default() };
        let Some(format) = self.format else { return result };
        let worst = operands.iter().filter(|it| it.blame.rounded != 0).max_by(|a, b| a.error().total_cmp(&b.error()));
        let has_grown = result.error() > ROUNDING_UNITS * unit(format);
        if result.error() > MATERIAL * ieee.abs() || has_grown && worst.is_some_and(|it| it.blame.is_gross) {
            result.blame = worst.map_or(Blame { rounded: site, ..Blame::default() }, |it| it.blame);
            if result.blame.grown == 0 && has_grown {
                result.blame.grown = site;
            }
            result.blame.is_gross &= has_grown;
        }
        let is_code = |it: &&Sample| it.is_private && it.fault.is_none() && !is_inside(it.value, format);
        let lost = operands.iter().find(|it| it.is_lost).or_else(|| operands.iter().find(is_code));
        if lost.is_some() || !is_inside(value, format) {
            result.fault = Some(lost.into_iter().chain(operands).find_map(|it| it.fault).unwrap_or(site));
            result.is_lost = lost.is_some() || !value.is_finite();
        }
        result
    }

    /// What an owner or a conversion makes of a number.
    pub fn private(&self, site: u32, value: f64) -> Sample {
        self.factor(site, self.result(site, [value; 2], &[]))
    }

    fn rounded(&self, site: u32, sample: Sample) -> Sample {
        let Some(format) = self.format.filter(|&format| sample.is_private && is_inside(sample.value, format)) else {
            return sample;
        };
        self.result(site, [(sample.value / unit(format) + 0.5).floor() * unit(format), sample.ieee], &[sample])
    }

    fn factor(&self, site: u32, sample: Sample) -> Sample {
        let is_outside = self.format.is_some_and(|format| !is_inside(sample.value, format));
        let fault = sample.fault.or(is_outside.then_some(site));
        self.rounded(site, Sample { is_absent: false, fault, is_lost: fault.is_some(), ..sample })
    }

    /// Notes a decision that the error in these reals has changed.
    fn note_turn(&self, site: u32, operands: &[Sample]) {
        let turned = &mut self.findings.borrow_mut().turned;
        for sample in operands.iter().filter(|it| it.error() > 0.0) {
            if turned.is_none_or(|(error, _)| error < sample.error()) {
                let Blame { rounded, grown, .. } = sample.blame;
                *turned = Some((
                    sample.error(),
                    Blame { rounded, grown: if grown == 0 { site } else { grown }, is_gross: false },
                ));
            }
        }
    }
}

impl Samples {
    pub fn with(&self, all: impl IntoIterator<Item = Sample>) -> Self {
        Self { trial: self.trial.clone(), all: all.into_iter().collect() }
    }

    pub fn combine(&self, site: u32, other: &Self, op: fn(f64, f64) -> f64) -> Self {
        let each = |a: Sample, b: Sample| self.trial.result(site, [op(a.value, b.value), op(a.ieee, b.ieee)], &[a, b]);
        self.with(zip_broadcast(&self.all, &other.all, each))
    }

    pub fn negate(&self) -> Self {
        self.with(self.all.iter().map(|&it| Sample { value: -it.value, ieee: -it.ieee, ..it }))
    }

    /// Products element by element, or a matrix product. An operand that `is_mask` leaves out the products with its zeros.
    pub fn multiply(&self, site: u32, other: &Self, is_mask: [bool; 2], matrix: Option<Dimensions>) -> Self {
        let is_left_out = |side: usize, it: &Sample| it.is_absent || is_mask[side] && it.value == 0.0;
        let counts = |[a, b]: &[Sample; 2]| !is_left_out(0, a) && !is_left_out(1, b);
        let absent = Sample { is_absent: true, ..Sample::default() };
        let products = |[a, b]: [Sample; 2]| [a.value * b.value, a.ieee * b.ieee];
        let Some(dimensions @ Dimensions { m, k, n, .. }) = matrix else {
            let each = |a, b| match counts(&[a, b]) {
                true => self.trial.result(site, products([a, b]), &[a, b]),
                false => absent,
            };
            return self.with(zip_broadcast(&self.all, &other.all, each));
        };
        let pairs = |at: usize| {
            let (row, column) = (&self.all[at / n * k..][..k], &other.all[at / n / m * k * n + at % n..]);
            row.iter().zip(column.iter().step_by(n)).map(|(&a, &b)| [a, b]).filter(counts)
        };
        let (mut sums, right) =
            (vec![[0.0; 2]; dimensions.out_len()], Vec::from_iter(other.all.iter().map(|it| [it.value, it.ieee])));
        for (row, (factors, sums)) in self.all.chunks(k).zip(sums.chunks_mut(n)).enumerate() {
            for (a, others) in factors.iter().zip(right[row / m * k * n..].chunks(n)) {
                sums.iter_mut()
                    .zip(others)
                    .for_each(|(sum, b)| *sum = [sum[0] + a.value * b[0], sum[1] + a.ieee * b[1]]);
            }
        }
        let any_fault = self.all.iter().chain(other.all.iter()).any(|it| it.fault.is_some() || !it.value.is_finite());
        // Looking at the operands again is slow, and is left for the results that need it.
        self.with(sums.into_iter().enumerate().map(|(at, sum)| match self.trial.result(site, sum, &[]) {
            _ if sum == [0.0; 2] && pairs(at).next().is_none() => absent,
            quick if quick.blame.rounded == 0 && !any_fault => quick,
            _ => {
                let sum = pairs(at).map(products).fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]]);
                self.trial.result(site, sum, &pairs(at).flatten().collect::<Vec<_>>())
            }
        }))
    }

    pub fn total(&self, site: u32, rows: usize) -> Self {
        let sums = |row: &[Sample]| [row.iter().map(|it| it.value).sum(), row.iter().map(|it| it.ieee).sum()];
        self.with(self.all.chunks(self.all.len() / rows).map(|row| self.trial.result(site, sums(row), row)))
    }

    pub fn compare(&self, site: u32, other: &Self, holds: fn(&f64, &f64) -> bool) -> Vec<u64> {
        zip_broadcast(&self.all, &other.all, |a, b| {
            let format = self.trial.format.filter(|_| a.is_private || b.is_private);
            let [a, b] = [a, b].map(|it| match format {
                Some(format) if !it.is_private => Sample { value: threshold(it.value, format), ..it },
                _ => self.trial.rounded(site, it),
            });
            if holds(&a.value, &b.value) != holds(&a.ieee, &b.ieee) {
                self.trial.note_turn(site, &[a, b]);
            }
            holds(&a.value, &b.value).into()
        })
    }

    pub fn select(&self, conditions: &[u64], no: &Self) -> Self {
        let len = conditions.len().max(self.all.len()).max(no.all.len());
        let side = |at: usize| if conditions[at % conditions.len()] == 1 { &self.all } else { &no.all };
        self.with((0..len).map(|at| Sample { is_private: true, ..side(at)[at % side(at).len()] }))
    }

    /// A builtin that gives a real. `other` is the divisor, and is ignored by the rest.
    pub fn function(&self, site: u32, op: Builtin, other: &Self) -> Self {
        let trial = &self.trial;
        // An operand that must not be 0 keeps a unit, unless it is exactly 0.
        let away = |exact: Sample, it: Sample| match trial.format {
            Some(format) if it.value == 0.0 && exact.value != 0.0 => unit(format).copysign(exact.value),
            _ => it.value,
        };
        let each = |exact: Sample, exact_divisor: Sample| {
            let is_kept = op == Builtin::FixedDiv && !exact.is_private;
            let (a, b) = (if is_kept { exact } else { trial.factor(site, exact) }, trial.factor(site, exact_divisor));
            let both = |function: fn(f64) -> f64| [function(a.value), function(a.ieee)];
            let values = match op {
                Builtin::FixedFactor => return a,
                Builtin::FixedMagnitude => {
                    return Sample { value: exact.value.abs(), ieee: exact.ieee.abs(), ..exact };
                }
                Builtin::FixedDiv => [a.value / away(exact_divisor, b), a.ieee / b.ieee],
                Builtin::FixedLog => [away(exact, a).ln(), a.ieee.ln()],
                Builtin::FixedSqrt => both(f64::sqrt),
                Builtin::FixedExp => both(f64::exp),
                _ => both(f64::tanh),
            };
            let mut result = trial.rounded(site, trial.result(site, values, &[a, b]));
            result.blame.is_gross |= result.blame.grown != 0 && result.error() > GROSS * result.ieee.abs();
            result
        };
        self.with(zip_broadcast(&self.all, &other.all, each))
    }

    pub fn round(&self, site: u32, rounding: Rounding) -> Self {
        let whole = match rounding {
            Rounding::Down => f64::floor,
            Rounding::Up => f64::ceil,
            Rounding::TowardZero => f64::trunc,
            Rounding::HalfAway => f64::round,
            Rounding::HalfEven => f64::round_ties_even,
        };
        self.with(self.all.iter().map(|&sample| {
            let sample = self.trial.factor(site, sample);
            let result = self.trial.result(site, [whole(sample.value), whole(sample.ieee)], &[sample]);
            if result.error() > 0.0 {
                self.trial.note_turn(site, &[result]);
            }
            result
        }))
    }

    pub fn is_number(&self, site: u32) -> Vec<u64> {
        let suspects = &mut self.trial.findings.borrow_mut().suspects;
        let fault =
            |it: &Sample| it.fault.or(it.value.is_nan().then_some(site)).filter(|_| self.trial.format.is_some());
        self.all.iter().filter_map(fault).for_each(|site| *suspects.entry(site).or_default() += 1);
        self.all.iter().map(|it| fault(it).is_none().into()).collect()
    }

    /// The reals as an output has them. Reading them is a test of their range.
    pub fn read(&self, site: u32) -> Vec<Sample> {
        let earlier = std::mem::take(&mut self.trial.findings.borrow_mut().suspects);
        self.is_number(site);
        let mut findings = self.trial.findings.borrow_mut();
        findings.confirm();
        findings.suspects = earlier;
        self.all.iter().map(|&it| self.trial.rounded(site, it)).collect()
    }
}

impl Findings {
    /// Counts the suspects, after an assertion has failed, and says whether there were any.
    pub fn confirm(&mut self) -> bool {
        let suspects = std::mem::take(&mut self.suspects);
        suspects.iter().for_each(|(&site, count)| *self.overflows.entry(site).or_default() += count);
        !suspects.is_empty()
    }
}

fn unit(format: FixedPoint) -> f64 {
    0.5f64.powi(format.fraction as i32)
}
