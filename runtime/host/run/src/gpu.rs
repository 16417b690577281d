//! Opens the GPU for a run, or for `check-gpu`.

use std::io::Write;

use mpcc_gpu::{Gpu, Timing};

use crate::cli::{CheckGpu, Options, Pipeline};
use crate::ending::{Stop, say};

fn device_options(
    Pipeline { tile, gpu_streams }: Pipeline,
    min_kernel_size: Option<usize>,
    users: usize,
) -> mpcc_gpu::Options {
    let (tile, streams) = (tile.get(), gpu_streams.into());
    mpcc_gpu::Options { streams, tile, users, min_kernel_size: min_kernel_size.unwrap_or(tile / 4) }
}

/// The device, unless the run goes on without one.
pub fn open(options: &Options) -> Result<Option<Gpu>, Stop> {
    match Gpu::open(device_options(options.pipeline, options.min_kernel_size, 1 + options.neighbours)) {
        Ok(gpu) => Ok(Some(gpu)),
        Err(error) if options.require_gpu => Err(Stop::configuration(format!("--require-gpu: {error}"))),
        Err(error) => {
            say(format_args!("note: {error}, so this runs on the CPU"));
            Ok(None)
        }
    }
}

pub fn check(check: &CheckGpu) -> Result<(), Stop> {
    let print = |line: String| drop(writeln!(std::io::stdout(), "{line}"));
    let report = |Timing { work, gpu, cpu }| {
        let [gpu, cpu] = [gpu, cpu].map(|time| 1e3 * time.as_secs_f64());
        print(format!("{work:52} GPU {gpu:9.1} ms   CPU {cpu:9.1} ms   {:6.1} times as fast", cpu / gpu));
    };
    let name = mpcc_gpu::check(device_options(check.pipeline, None, 1), check.elements as usize, report);
    let (name, threads) = (name.map_err(Stop::configuration)?, rayon::current_num_threads());
    print(format!("Every kernel on {name} equals the CPU, which ran {threads} threads. GPU times include transfers."));
    Ok(())
}
