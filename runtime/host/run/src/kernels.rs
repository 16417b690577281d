//! Where this party's loops over public field and curve values run, and its MSMs.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::sync::{LazyLock, RwLock};

use mpcc_abi::{Status, Strided};
use mpcc_aie::{Engine, Error};
use mpcc_gpu::Gpu;
use mpcc_payload::Target;

use crate::cli::Options;
use crate::ending::{Origin, Stop, outlet, say};
use crate::gpu;
use crate::member::{Role, WIPING};

/// A `--min-kernel-size` that no batch reaches.
const NEVER: usize = usize::MAX;

static ENGINE: LazyLock<RwLock<Engine>> = LazyLock::new(RwLock::default);

const UNPOISONED: &str = "a panic ends the process";

/// The options of one of `local`'s parties. A board serves one process, so the other parties use their CPUs.
pub fn share_board(options: Options, party: Role) -> Options {
    if options.xclbin.is_none() || party == Role::Party(0) {
        return options;
    }
    Options { xclbin: None, min_kernel_size: Some(NEVER), ..options }
}

/// Gives the GPU, if there is one to use for shares as well.
pub fn start(target: &Target, options: &Options) -> Result<Option<&'static Gpu>, Stop> {
    // A private MSM is in the middle of an operation, which has to end before the run can. The CPU sees to that.
    mpcc_algebra::curve::exports::choose_msm(|points, scalars| {
        with_engine(|engine| engine.msm(points, scalars)).unwrap_or_else(|_| mpcc_algebra::msm::msm(points, scalars))
    });
    let image = options.xclbin.as_deref().map(Path::new);
    match (target, options.min_kernel_size.unwrap_or(mpcc_aie::DEFAULT_MIN_KERNEL_SIZE)) {
        (Target::Cpu | Target::Gpu, _) if image.is_some() => {
            Err(Stop::usage("--xclbin needs a program compiled with --target aie"))
        }
        (Target::Cpu | Target::Aie(_), _) if options.require_gpu => {
            Err(Stop::usage("--require-gpu needs a program compiled with --target gpu"))
        }
        (Target::Gpu, _) => Ok(gpu::open(options)?.map(|(gpu, smallest)| {
            *ENGINE.write().expect(UNPOISONED) = Engine::with_gpu(gpu, smallest);
            gpu
        })),
        (Target::Cpu, _) | (_, NEVER) => Ok(None),
        (Target::Aie(manifest), smallest) => {
            let engine = Engine::with_tiles(manifest, image, smallest).map_err(Stop::configuration)?;
            *ENGINE.write().expect(UNPOISONED) = engine;
            if image.is_none() {
                say("note: without --xclbin there is no board, so the AI Engine tile programs run in the simulator");
            }
            Ok(None)
        }
    }
}

/// Releases the board, and gives `accelerator_ops`.
pub fn finish() -> u64 {
    std::mem::take(&mut *ENGINE.write().expect(UNPOISONED)).accelerator_ops()
}

/// # Safety
/// `source` must be a C string, and the rest as [`Engine::run`] requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mpcc_rt_kernel(source: *const c_char, count: i64, arrays: *const Strided) {
    // SAFETY: the caller's promise.
    let outcome = with_engine(|engine| unsafe {
        engine.run(&CStr::from_ptr(source).to_string_lossy(), count.max(0) as usize, arrays)
    });
    // This is another thread of the program, which must not go on without its result.
    if let Err(error) = outcome {
        std::thread::sleep(WIPING);
        outlet().fail(&Stop::configuration(error).during_run(Origin::Run));
    }
}

/// A failure halts the run, at once if that can be done from here.
fn with_engine<T>(work: impl FnOnce(&Engine) -> Result<T, Error>) -> Result<T, Error> {
    let result = crate::program::aside(|| work(&ENGINE.read().expect(UNPOISONED)));
    result.inspect_err(|error| mpcc_machine::halt(Status::BadConfiguration, error.to_string()))
}
