//! Arithmetic on shares, scalars and points on a CUDA device.
//!
//! ```text
//! ring, product, loader (arrays of any length, in tiles) ─┐
//! curve, msm ─────────────────────────────────────────────┴─► device (memory and order) ─► driver (CUDA)
//! ```
//!
//! Calls queue work on streams and return at once. Only reading a result waits, and a failure of anything that led
//! to the result is reported there at the latest. `unsafe` is confined to `driver`.

#![deny(unsafe_code)]

mod check;
mod curve;
mod device;
#[allow(unsafe_code)]
mod driver;
mod loader;
mod msm;
mod product;
mod ring;

use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard};

pub use check::{CheckError, Timing, check};
pub use curve::{Column, Step};
use device::Device;
pub use mpcc_compute::DeviceError;

type Result<T, E = DeviceError> = std::result::Result<T, E>;

/// A smaller tile would be all overhead, and a larger one would only pin more memory.
const TILES: RangeInclusive<usize> = 1000..=1 << 22;

/// How to use a device.
#[derive(Clone, Copy)]
pub struct Options {
    pub streams: usize,
    /// The elements that are sent, computed or read in one go.
    pub tile: usize,
    /// Smaller batches stay on the CPU.
    pub min_kernel_size: usize,
    /// How many processes use the device, as the parties of `local` do.
    pub users: usize,
}

/// The first device that the driver offers.
pub struct Gpu {
    device: Mutex<Device>,
    options: Options,
}

impl Gpu {
    pub fn open(mut options: Options) -> Result<Self> {
        options.tile = options.tile.clamp(*TILES.start(), *TILES.end());
        Ok(Self { device: Device::open(options)?.into(), options })
    }

    /// The threads that kernels have run so far.
    pub fn elements(&self) -> u64 {
        self.device.lock().expect(UNPOISONED).elements
    }

    fn device(&self) -> Result<MutexGuard<'_, Device>> {
        let mut device = self.device.lock().expect(UNPOISONED);
        device.enter()?;
        Ok(device)
    }
}

const UNPOISONED: &str = "a panic ends the process";
