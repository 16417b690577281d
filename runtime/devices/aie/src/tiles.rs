//! Turns a batch into the streams that the copies of a kernel take, and their answers into a table.
//!
//! A batch is a set of *runs*. A run of a fold has any number of steps and one result; an element of any other kernel is
//! a run of one step. The lanes of a copy start and end together, and so do the runs that it takes in turns. Runs of
//! similar length therefore form a *group*, whose shorter ones begin with steps that leave the first state as it is.

use std::sync::atomic::{AtomicU64, Ordering};

use mpcc_aie_emit::Program;
use mpcc_aie_emit::limbs::{Arithmetic, LANES, Vector};
use mpcc_aie_emit::tiles::{Control, Design};

use crate::Error;
use crate::codec::Table;

/// A job takes no further group once its input has this many vectors, or 256 KB.
const JOB_VECTORS: usize = 8192;

/// Something that runs tile programs.
pub trait Runner: Send + Sync {
    /// Streams each job through some copy of a kernel, and gives what came back. `fill` writes all of a job's input.
    fn stream(&self, kernel: usize, design: &Design, jobs: &[Job], fill: &Fill) -> Result<Vec<Vec<Vector>>, Error>;
}

pub type Fill<'a> = dyn Fn(&Job, &mut [Vector]) + Sync + 'a;

/// Whole groups, so that a copy holds no state between two jobs.
pub struct Job<'a> {
    groups: Vec<&'a [usize]>,
    pub input_vectors: usize,
    pub output_vectors: usize,
}

pub struct Tiles {
    pub program: Program,
    runner: Box<dyn Runner>,
    elements: AtomicU64,
}

impl Tiles {
    pub fn new(program: Program, runner: Box<dyn Runner>) -> Self {
        Self { program, runner, elements: AtomicU64::new(0) }
    }

    pub fn elements(&self) -> u64 {
        self.elements.load(Ordering::Relaxed)
    }

    pub fn arithmetic(&self, kernel: usize) -> &Arithmetic {
        &self.program.array.kernels[kernel].design.arithmetic
    }

    /// Gives one row of results for each run. `lengths` has their steps, `operand(run, step, input)` gives limbs in
    /// canonical form, and the one row of `neutral` is a step that leaves a fold's first state as it is.
    pub fn run<'a>(
        &self,
        kernel: usize,
        lengths: &[usize],
        neutral: &'a Table,
        operand: impl Fn(usize, usize, usize) -> &'a [i32] + Sync,
    ) -> Result<Table, Error> {
        let placed = &self.program.array.kernels[kernel];
        let (design, arithmetic) = (&placed.design, &placed.design.arithmetic);
        let (width, turns) = (arithmetic.width(), design.interleave());
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|&run| std::cmp::Reverse(lengths[run]));
        let steps = |group: &[usize]| lengths[group[0]].max(1);
        let jobs = jobs(design, order.chunks(width * turns).map(|group| (group, steps(group))), placed.copies.len());

        let fill = |job: &Job, input: &mut [Vector]| {
            input.fill([0; LANES]);
            let mut buffers = input.chunks_mut(design.input_vectors());
            for &group in &job.groups {
                let steps = steps(group);
                for (index, buffer) in buffers.by_ref().take(steps * turns).enumerate() {
                    let (step, turn) = (index / turns, index % turns);
                    let (control, operands) = buffer.split_at_mut(design.folds().into());
                    control.fill(Control { first: step == 0, last: step + 1 == steps }.into());
                    for (element, &run) in group.iter().skip(turn * width).take(width).enumerate() {
                        let own_step = (step + lengths[run]).checked_sub(steps);
                        for (input, vectors) in operands.chunks_mut(arithmetic.vectors()).enumerate() {
                            let limbs =
                                own_step.map_or_else(|| neutral.get(0, input), |step| operand(run, step, input));
                            arithmetic.put(limbs, element, vectors);
                        }
                    }
                }
            }
        };
        let outputs = self.runner.stream(kernel, design, &jobs, &fill)?;
        self.elements.fetch_add(lengths.iter().sum::<usize>() as u64, Ordering::Relaxed);

        let mut results = Table::zeroed(arithmetic, lengths.len(), design.outputs);
        let answers = outputs.iter().flat_map(|output| output.chunks(design.output_vectors()));
        for (runs, answer) in order.chunks(width).zip(answers) {
            for (column, vectors) in answer.chunks(arithmetic.vectors()).enumerate() {
                for (element, &run) in runs.iter().enumerate() {
                    arithmetic.take(vectors, element, results.get_mut(run, column));
                }
            }
        }
        Ok(results)
    }
}

/// Joins groups, each with its steps, into jobs: small enough that every copy gets two, for its two buffers.
fn jobs<'a>(
    design: &Design,
    groups: impl Iterator<Item = (&'a [usize], usize)> + Clone,
    copies: usize,
) -> Vec<Job<'a>> {
    let input_vectors = |steps: usize| steps * design.interleave() * design.input_vectors();
    let total: usize = groups.clone().map(|(_, steps)| input_vectors(steps)).sum();
    let enough = (total / (2 * copies)).min(JOB_VECTORS);
    let mut jobs: Vec<Job> = Vec::new();
    for (group, steps) in groups {
        let open = jobs.pop_if(|job| job.input_vectors < enough);
        let mut job = open.unwrap_or(Job { groups: Vec::new(), input_vectors: 0, output_vectors: 0 });
        job.groups.push(group);
        job.input_vectors += input_vectors(steps);
        job.output_vectors += design.interleave() * design.output_vectors();
        jobs.push(job);
    }
    jobs
}
