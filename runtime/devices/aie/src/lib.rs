//! Runs batches of public field and curve arithmetic on the CPU, on a GPU, on AI Engine tiles or in their simulator.
//!
//! ```text
//! Engine ─► cpu, gpu
//!    └────► loops, msm ─► tiles (batches as streams) ─► simulator (Cranelift) | board (XRT)
//! ```
//!
//! Every route gives the same values, so parties may choose differently.

mod board;
mod codec;
mod column;
mod cpu;
mod edwards;
mod gpu;
mod loops;
mod msm;
mod simulator;
#[cfg(test)]
mod tests;
mod tiles;
mod xrt;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mpcc_abi::Strided;
use mpcc_aie_emit::Manifest;
use mpcc_algebra::curve::{Point, Scalar};
use mpcc_gpu::{DeviceError, Gpu};
use mpcc_kernel::{Circuit, Loop};
use rayon::prelude::*;

use self::board::Board;
use self::column::Arrays;
use self::simulator::Simulator;
use self::tiles::{Device, Tiles};

/// Smaller batches stay on the CPU, unless the user says otherwise. This many give a step to a third of the copies
/// of a kernel that has the array to itself.
pub const DEFAULT_MIN_KERNEL_SIZE: usize = 256;

/// Elements of a loop that are worked on together: on the CPU they share an inversion and stay in cache, and on the
/// tiles they bound the host's memory.
const CPU_BATCH: usize = 1024;
const TILE_BATCH: usize = 1 << 16;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Program(#[from] mpcc_aie_emit::Error),
    #[error(transparent)]
    Gpu(#[from] DeviceError),
    #[error("the simulator cannot compile the tile programs: {0}")]
    Simulator(String),
    #[error("--xclbin needs XRT, which cannot be loaded: {0}")]
    Library(String),
    #[error("{} was not built from this program's .aie folder: it has no {mover}", image.display())]
    OtherImage { image: PathBuf, mover: String },
    #[error("XRT cannot {action}: {cause}")]
    Xrt { action: String, cause: String },
}

/// A party's public field and curve arithmetic. The default runs all of it on the CPU.
#[derive(Default)]
pub struct Engine {
    /// The circuit of each source that has run on the CPU or the GPU.
    circuits: Mutex<HashMap<String, Arc<Circuit>>>,
    tiles: Option<Tiles>,
    gpu: Option<&'static Gpu>,
    min_kernel_size: usize,
}

impl Engine {
    /// Runs batches of `min_kernel_size` elements or more on the tile programs of a [`Manifest`]: on the board if there
    /// is an `image` for it, and otherwise in the simulator.
    pub fn with_tiles(manifest: &str, image: Option<&Path>, min_kernel_size: usize) -> Result<Self, Error> {
        let program = Manifest::from_text(manifest)?.compile()?;
        let device: Box<dyn Device> = match image {
            Some(image) => Box::new(Board::open(xrt::LIBRARY.as_ref(), image, &program)?),
            None => Box::new(Simulator::new(&program)),
        };
        Ok(Self { tiles: Some(Tiles::new(program, device)), min_kernel_size, ..Self::default() })
    }

    /// Runs batches of `min_kernel_size` elements or more on a GPU.
    pub fn with_gpu(gpu: &'static Gpu, min_kernel_size: usize) -> Self {
        Self { gpu: Some(gpu), min_kernel_size, ..Self::default() }
    }

    /// `mpcc_rt_kernel`.
    ///
    /// # Safety
    /// `arrays` must point to one array for each parameter and each result of `source`, each valid for `count`
    /// elements. A result may be exactly the array of a parameter, and must overlap nothing else, nor itself.
    pub unsafe fn run(&self, source: &str, count: usize, arrays: *const Strided) -> Result<(), Error> {
        let batches =
            |size| (0..count.div_ceil(size)).into_par_iter().map(move |i| i * size..count.min(i * size + size));
        if let Some(tiles) = self.tiles_for(count)
            && let Some(plan) = tiles.program.plan(source)
        {
            // SAFETY: the caller's promise.
            let arrays = unsafe { Arrays::new(&plan.circuit, arrays) };
            return batches(TILE_BATCH)
                .try_for_each(|range| arrays.map(range, |inputs| loops::run(tiles, plan, inputs)));
        }
        let circuit = self.circuit(source)?;
        // SAFETY: the caller's promise.
        let arrays = unsafe { Arrays::new(&circuit, arrays) };
        if let Some(gpu) = self.gpu_for(count) {
            return batches(gpu.column_size()?)
                .try_for_each(|range| arrays.map(range, |inputs| gpu::run(gpu, &circuit, inputs)));
        }
        batches(CPU_BATCH).try_for_each(|range| arrays.map(range, |inputs| Ok(cpu::run(&circuit, inputs))))
    }

    /// The sum of `scalars[i] * points[i]`.
    pub fn msm(&self, points: &[Point], scalars: &[Scalar]) -> Result<Point, Error> {
        assert_eq!(points.len(), scalars.len());
        match self.tiles_for(points.len()).and_then(|tiles| Some((tiles, tiles.program.msm?))) {
            Some((tiles, kernels)) => msm::run(tiles, kernels, points, scalars),
            None if let Some(gpu) = self.gpu_for(points.len()) => Ok(gpu.msm(points, scalars)?),
            None => Ok(mpcc_algebra::msm::msm(points, scalars)),
        }
    }

    /// The elements that tile programs or GPU kernels have worked on so far. Each step of a fold counts, and padding does not.
    pub fn accelerator_ops(&self) -> u64 {
        self.tiles.as_ref().map_or(0, Tiles::elements) + self.gpu.map_or(0, Gpu::elements)
    }

    fn gpu_for(&self, count: usize) -> Option<&Gpu> {
        self.gpu.filter(|_| count >= self.min_kernel_size)
    }

    fn tiles_for(&self, count: usize) -> Option<&Tiles> {
        self.tiles.as_ref().filter(|_| count >= self.min_kernel_size)
    }

    fn circuit(&self, source: &str) -> Result<Arc<Circuit>, Error> {
        let mut circuits = self.circuits.lock().expect("parsing does not panic");
        if !circuits.contains_key(source) {
            circuits
                .insert(source.to_owned(), Arc::new(Loop::parse(source).map_err(mpcc_aie_emit::Error::from)?.circuit));
        }
        Ok(circuits[source].clone())
    }
}
