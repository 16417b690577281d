//! A run on sample inputs in the clear, which finds the assertions that fail and what fixed point does to the results.
//!
//! Inputs are taken as public, so operations are done at once and none reaches the protocol.

use std::collections::BTreeMap;
use std::rc::Rc;

use mpcc_abi::{Element, FixedMode, FixedPoint};
use mpcc_algebra::prg::Prg;
use mpcc_values::Int;
use mpcc_values::real::trial::{Blame, Trial as Reals};
use mpcc_values::real::{Mode, from_bits};
use serde::{Deserialize, Serialize};

use crate::Machine;

/// What a trial has found.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// For each site, how often a real that overflowed there was then used.
    pub overflows: BTreeMap<u32, u64>,
    /// For each site, how often an `mpcc_assert` failed there.
    pub failed_assertions: BTreeMap<u32, u64>,
    /// Every number that was revealed or output, in order.
    pub results: Vec<Outcome>,
}

/// The numbers of one reveal or output.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub site: u32,
    /// With the sites at which each began to differ from IEEE, as far as that is known.
    pub numbers: Vec<(f64, Blame)>,
}

pub(crate) struct Trial {
    reals: Rc<Reals>,
    findings: Findings,
    /// How many times random values were asked for. They are the same in every trial.
    draws: u64,
}

impl Trial {
    pub fn new(format: Option<FixedPoint>) -> Self {
        Self { reals: Rc::new(Reals { format, ..Reals::default() }), findings: Findings::default(), draws: 0 }
    }

    pub fn into_findings(self) -> Findings {
        Findings { overflows: self.reals.findings.take().overflows, ..self.findings }
    }

    pub fn random(&mut self, width: u8, count: usize) -> Int {
        let mut words = vec![0u64; count];
        self.draws += 1;
        Prg::new(&[0; 16]).fill(self.draws, 0, bytemuck::cast_slice_mut(&mut words));
        Int::public(words, width)
    }
}

impl Machine {
    /// How this run computes reals of that mode.
    pub(crate) fn reals(&mut self, fixed: FixedMode) -> Mode {
        self.tested.fixed = Some(fixed.format);
        Mode { fixed, trial: self.trial.as_ref().map(|trial| trial.reals.clone()) }
    }

    pub(crate) fn assert(&mut self, conditions: &Int) {
        self.tested.asserts = true;
        let Some(trial) = &mut self.trial else { return mpcc_values::assertion::require(&mut self.graph, conditions) };
        let holds = !conditions.in_the_clear(&mut self.graph).contains(&0);
        let mut reals = trial.reals.findings.borrow_mut();
        if holds {
            reals.suspects.clear();
        } else if !reals.confirm() {
            *trial.findings.failed_assertions.entry(self.graph.site()).or_default() += 1;
        }
    }

    /// The words of integers or reals that the program opens, if this is a trial, which notes them.
    pub(crate) fn open_in_trial(&mut self, values: &Int, element: Option<Element>) -> Option<Vec<u64>> {
        let (trial, width) = (self.trial.as_mut()?, values.width());
        let (words, numbers) = match values.samples(&mut self.graph) {
            Some((bits, samples)) => {
                (bits.in_the_clear(&mut self.graph), samples.iter().map(|it| (it.value, it.blame)).collect())
            }
            None => {
                let words = values.in_the_clear(&mut self.graph);
                let signed = |word: &u64| ((word << (64 - width)) as i64 >> (64 - width)) as f64;
                let numbers = match element {
                    Some(Element::Float | Element::Double) => from_bits(&words, width),
                    None | Some(Element::I8 | Element::I16 | Element::I32 | Element::I64) if width > 1 => {
                        words.iter().map(signed).collect()
                    }
                    _ => words.iter().map(|&word| word as f64).collect(),
                };
                (words, numbers.into_iter().map(|number| (number, Blame::default())).collect::<Vec<_>>())
            }
        };
        // A number that differs for no reason of its own does so because a decision went the other way.
        let turned = trial.reals.findings.borrow().turned.map_or(Blame::default(), |(_, blame)| blame);
        let blamed = |(number, blame): (f64, Blame)| (number, if blame.rounded == 0 { turned } else { blame });
        trial
            .findings
            .results
            .push(Outcome { site: self.graph.site(), numbers: numbers.into_iter().map(blamed).collect() });
        Some(words)
    }
}
