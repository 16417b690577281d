//! The board's code against XRT's headers, and against a stand-in library that is backed by the simulator.

use std::ffi::{c_uint, c_void};
use std::fs;
use std::process::Command;

use libloading::Library;
use mpcc_aie_emit::Program;
use mpcc_aie_emit::limbs::Vector;
use tempfile::TempDir;

use super::agreement::succeed;
use super::*;
use crate::simulator::Compiled;
use crate::xrt::Xrt;

/// Maps each C type to what the calling convention sees of it.
const SIGNATURES: &str = "
#include <type_traits>
template <class T> using seen = std::conditional_t<std::is_pointer_v<T>, void *, std::conditional_t<std::is_enum_v<T>, unsigned, T>>;
template <class R, class... P> seen<R> (*of(R (*)(P...)))(seen<P>...);
template <class R, class... P> seen<R> (*of(R (*)(P..., ...)))(seen<P>..., ...);
";

fn c_types(rust: &str) -> String {
    let c_type = |rust: &str| match rust.trim() {
        "c_int" => "int",
        "c_uint" | "u32" => "unsigned",
        "u64" => "uint64_t",
        "usize" => "size_t",
        "()" => "void",
        "..." => "...",
        pointer if pointer == "Handle" || pointer.starts_with('*') => "void *",
        other => panic!("no C type for {other}"),
    };
    rust.split(',').map(c_type).collect::<Vec<_>>().join(", ")
}

/// As in `stand_in.cpp`.
#[repr(C)]
struct Controls {
    work: unsafe extern "C" fn(*const c_void, c_uint, *const Vector, c_uint, *mut Vector, c_uint),
    context: *const c_void,
    failing: c_uint,
    calls: c_uint,
    open_handles: c_uint,
    most_queued: c_uint,
}

struct Hardware {
    program: Program,
    compiled: Vec<Compiled>,
}

unsafe extern "C" fn work(
    context: *const c_void,
    mover: c_uint,
    input: *const Vector,
    words_in: c_uint,
    output: *mut Vector,
    words_out: c_uint,
) {
    // SAFETY: the context is the test's `Hardware`, and the stand-in has checked both sizes against its buffers.
    let (Hardware { program, compiled }, input, output) = unsafe {
        let output = std::slice::from_raw_parts_mut(output, words_out as usize / 4);
        (&*context.cast(), std::slice::from_raw_parts(input, words_in as usize / 4), output)
    };
    let kernel = (0..).find(|&kernel| program.array.movers(kernel).contains(&(mover as usize))).unwrap();
    output.copy_from_slice(&program.array.kernels[kernel].design.execute(&compiled[kernel], input));
}

struct Bench {
    folder: TempDir,
    controls: *mut Controls,
    hardware: Box<Hardware>,
}

impl Bench {
    /// Builds the stand-in, together with an assertion for each declaration in `xrt.rs`.
    fn new(manifest: Manifest) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let assertions = Xrt::SIGNATURES.iter().map(|[name, parameters, result]| {
            let (parameters, result) = (c_types(parameters), c_types(result));
            format!("static_assert(std::is_same_v<decltype(of({name})), {result} (*)({parameters})>);\n")
        });
        let source = [include_str!("stand_in.cpp"), SIGNATURES, &assertions.collect::<String>()].concat();
        fs::write(folder.path().join("xrt.cpp"), source).unwrap();
        let flags = ["-std=c++17", "-shared", "-fPIC", "-I/usr/include/xrt", "xrt.cpp", "-o", "xrt.so"];
        succeed(Command::new("clang++-19").args(flags).current_dir(&folder));

        let program = manifest.compile().unwrap();
        fs::write(folder.path().join("a.xclbin"), program.mover_name()).unwrap();
        let compiled = program.array.kernels.iter().map(|placed| Compiled::new(&placed.design).unwrap()).collect();
        // SAFETY: the library has this variable, and stays loaded.
        let controls = unsafe {
            *std::mem::ManuallyDrop::new(Library::new(folder.path().join("xrt.so")).unwrap()).get(b"controls").unwrap()
        };
        Self { folder, controls, hardware: Box::new(Hardware { program, compiled }) }
    }

    fn open(&self, manifest: &Manifest, image: &str, failing: c_uint) -> Result<Aie, Error> {
        let context = std::ptr::from_ref(&*self.hardware).cast();
        // SAFETY: no call of the library is under way.
        unsafe { *self.controls = Controls { work, context, failing, calls: 0, open_handles: 0, most_queued: 0 } };
        let program = manifest.clone().compile().unwrap();
        let board = Board::open(&self.folder.path().join("xrt.so"), &self.folder.path().join(image), &program)?;
        Ok(engine_on(program, board))
    }

    fn controls(&self) -> Controls {
        // SAFETY: as in `open`.
        unsafe { self.controls.read() }
    }
}

#[test]
fn batches_stream_through_two_buffers_and_every_failure_is_reported() {
    let program = Manifest { mapping: Some(Mapping::Independent), ..manifest(&[ADD], true) };
    let bench = Bench::new(program.clone());
    let engine = bench.open(&program, "a.xclbin", 0).unwrap();
    check_add(&engine, 9).unwrap();
    let calls = bench.controls().calls;
    check_add(&engine, 500).unwrap();
    check_msm(&engine, &scalars(1, 70), &scalars(2, 70));
    assert_eq!(bench.controls().most_queued, 2);
    engine.release();
    assert_eq!(bench.controls().open_handles, 0);

    for failing in 1..=calls {
        let failed = bench.open(&program, "a.xclbin", failing).and_then(|engine| {
            check_add(&engine, 9).inspect_err(|_| assert!(check_add(&engine, 9).is_err(), "a failure lasts"))
        });
        assert!(matches!(failed, Err(Error::Xrt { .. } | Error::OtherImage { .. })), "call {failing}");
        assert_eq!(bench.controls().open_handles, 0, "call {failing}");
    }

    let missing = bench.open(&program, "missing.xclbin", 0).err().unwrap().to_string();
    assert!(missing.contains("missing.xclbin: No such file"), "{missing}");
    assert!(matches!(bench.open(&manifest(&[ADD], false), "a.xclbin", 0), Err(Error::OtherImage { .. })));
    assert!(matches!(Xrt::load(&bench.folder.path().join("absent.so")), Err(Error::Library(_))));
}
