//! The functions that compiled code calls, and the private side of C's memory.
//!
//! [`start`] installs a machine on the thread that will run `main`, the `mpcc_rt_*` functions work on it, and [`finish`]
//! takes it down. `unsafe` is confined to `exports`, which receives C's pointers, `memory::native`, which follows them,
//! and the modules that deal with threads and processes: `installed`, `environment` and `process`.

mod curve;
mod environment;
pub mod exports;
mod failure;
mod installed;
mod io;
mod memory;
mod process;
mod trial;

pub use environment::Environment;
pub use failure::Failure;
pub use installed::{Seat, Stop, finish, halt, rehearse, start};
pub use process::is_child;
pub use trial::{Findings, Outcome};

use std::time::Duration;

use mpcc_abi::FixedPoint;
use mpcc_compute::Device;
use mpcc_graph::{Graph, Profile};
use mpcc_net::Link;
use mpcc_preprocessing::Source;
use mpcc_text::{Input, Line};

use crate::memory::Memory;

/// What one party needs to run.
pub struct Setup {
    pub id: usize,
    /// A link for each party, except at `id`.
    pub peers: Vec<Option<Link>>,
    pub source: Box<dyn Source>,
    pub input: Input,
    /// Whether [`Report::results`] is wanted.
    pub keep_results: bool,
    pub threads: usize,
    pub tile: usize,
    pub device: &'static dyn Device,
    /// A digest of the program and of the parameters that all parties must share.
    pub program: [u8; 32],
    pub stop: Stop,
}

/// What a finished run took.
pub struct Report {
    pub rounds: u64,
    /// The payload that each party sent to the others.
    pub bytes_sent: Vec<u64>,
    pub input_seconds: f64,
    pub preprocessing_seconds: f64,
    /// The numbers in this party's input that the program never read.
    pub unread: u64,
    /// Those that are not 0, but became 0 in fixed point.
    pub vanished: u64,
    /// What `mpcc_output` has printed at this party.
    pub results: Vec<Line>,
    /// Costs by site, after [`rehearse`].
    pub profile: Option<Profile>,
    pub tested: Tested,
    /// What a [trial](Rehearsal::Trial) has found.
    pub findings: Option<Findings>,
}

/// What a run has done that a [trial](Rehearsal::Trial) can say more about.
#[derive(Clone, Copy, Default)]
pub struct Tested {
    pub asserts: bool,
    pub fixed: Option<FixedPoint>,
}

/// Why one process plays every party.
#[derive(Clone, Copy)]
pub enum Rehearsal {
    /// To count what the protocol costs.
    Costs,
    /// To compute in the clear, with this format in place of the program's fixed point, or else with IEEE reals.
    Trial(Option<FixedPoint>),
}

struct Machine {
    graph: Graph,
    memory: Memory,
    /// The input of each party that this process plays.
    inputs: Vec<Option<Input>>,
    input_time: Duration,
    results: Option<Vec<Line>>,
    tested: Tested,
    trial: Option<trial::Trial>,
}
