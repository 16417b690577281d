//! What runs on the samples in the clear say about a program's assertions and its fixed point.

use mpcc_abi::FixedPoint;
use mpcc_machine::{Findings, Outcome, Tested};
use mpcc_payload::Manifest;
use mpcc_values::real::trial::{Blame, MATERIAL};
use serde::Serialize;

/// An error that is small beside the other numbers of an output still counts if it is this many units.
const MANY_UNITS: f64 = 64.0;
/// Below this, IEEE's own rounding may be all that there is.
const NOISE: f64 = 1e-9;

/// The default is that of a program with nothing to test.
#[derive(Default)]
pub struct Verdict {
    /// With the program's own reals.
    pub(crate) findings: Findings,
    difference: Option<Difference>,
    /// The nearest format in which nothing overflows or differs, if the program's does not serve.
    remedy: Option<FixedPoint>,
    is_incomplete: bool,
}

/// The first number of a reveal or an output that is materially wrong.
struct Difference {
    site: u32,
    fixed: f64,
    ieee: f64,
    blame: Blame,
}

/// A [`Verdict`] in the report.
#[derive(Serialize)]
pub(crate) struct Precision {
    first_difference: Option<Named>,
    fraction_that_serves: Option<u32>,
    is_complete: bool,
}

#[derive(Serialize)]
struct Named {
    /// Each place is `file:line`.
    starts_at: String,
    rounded_at: String,
    output_at: String,
    fixed: f64,
    ieee: f64,
}

impl Verdict {
    /// `trial` runs the program with a format, or with IEEE reals, and gives `None` if it did not finish.
    pub fn reach(tested: Tested, mut trial: impl FnMut(Option<FixedPoint>) -> Option<Findings>) -> Self {
        if !tested.asserts && tested.fixed.is_none() {
            return Self::default();
        }
        let Some(findings) = trial(tested.fixed) else { return Self { is_incomplete: true, ..Self::default() } };
        let Some(own) = tested.fixed else { return Self { findings, ..Self::default() } };
        let Some(ieee) = trial(None) else { return Self { findings, is_incomplete: true, ..Self::default() } };

        let differs =
            |findings: &Findings| findings.results.iter().zip(&ieee.results).find_map(|(a, b)| difference(a, b, own));
        let difference = differs(&findings);
        let (least, most) = FixedPoint::FRACTIONS.into_inner();
        // More fraction mends rounding, and less mends overflow.
        let others: Vec<u32> = match (findings.overflows.is_empty(), &difference) {
            (true, None) => Vec::new(),
            (true, Some(_)) => (own.fraction + 1..=most).collect(),
            (false, _) => (least..own.fraction).rev().chain(own.fraction + 1..=most).collect(),
        };
        let remedy = others.into_iter().map(|fraction| FixedPoint { fraction }).find(|&format| {
            trial(Some(format)).is_some_and(|it| {
                it.overflows.is_empty() && it.results.len() == ieee.results.len() && differs(&it).is_none()
            })
        });
        Self { findings, difference, remedy, is_incomplete: false }
    }

    pub(crate) fn precision(&self, manifest: &Manifest) -> Precision {
        let name = |difference: &Difference| {
            let Difference { site, fixed, ieee, blame: Blame { rounded, grown, .. } } = *difference;
            let place = |sites: [u32; 3]| {
                let known = sites.into_iter().find_map(|site| manifest.site(site));
                known.map_or("an unknown line".into(), |site| format!("{}:{}", site.file, site.line))
            };
            let (starts_at, rounded_at) = (place([grown, rounded, site]), place([rounded, grown, site]));
            Named { starts_at, rounded_at, output_at: place([site; 3]), fixed, ieee }
        };
        Precision {
            first_difference: self.difference.as_ref().map(name),
            fraction_that_serves: self.remedy.map(|format| format.fraction),
            is_complete: !self.is_incomplete,
        }
    }
}

fn difference(fixed: &Outcome, ieee: &Outcome, format: FixedPoint) -> Option<Difference> {
    let largest =
        ieee.numbers.iter().map(|(number, _)| number.abs()).filter(|size| size.is_finite()).fold(0.0, f64::max);
    let notable = (MATERIAL * largest).min(MANY_UNITS * 0.5f64.powi(format.fraction as i32)).max(NOISE);
    fixed.numbers.iter().zip(&ieee.numbers).find_map(|(&(got, blame), &(wanted, _))| {
        let is_close =
            !blame.is_gross && wanted.is_finite() && (got - wanted).abs() <= notable.max(MATERIAL * wanted.abs());
        let is_same = got == wanted || got.is_nan() && wanted.is_nan();
        (!is_close && !is_same).then_some(Difference { site: fixed.site, fixed: got, ieee: wanted, blame })
    })
}

impl Precision {
    /// The sentences that follow those about single lines. `overflows` says whether one of those is about overflow.
    pub fn warnings(&self, overflows: bool) -> impl Iterator<Item = String> {
        let difference =
            self.first_difference.as_ref().map(|Named { starts_at, rounded_at, output_at, fixed, ieee }| {
                let cause =
                    if rounded_at == starts_at { String::new() } else { format!(", after rounding at {rounded_at}") };
                format!(
                    "{starts_at}: fixed point starts to differ materially from IEEE here{cause}; \
                 {output_at} gives {:?} in place of {:?}",
                    *fixed as f32, *ieee as f32
                )
            });
        let remedy = match self.fraction_that_serves {
            _ if !self.is_complete => {
                Some("a run on the samples in the clear did not finish, so results were not tested".into())
            }
            Some(fraction) => Some(format!("--float=fixed:{fraction} would serve these samples")),
            None if overflows || difference.is_some() => {
                Some("no F in --float=fixed:F serves these samples; scale the data, or use --float=ieee".into())
            }
            None => None,
        };
        difference.into_iter().chain(remedy)
    }
}
