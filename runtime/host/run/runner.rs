//! The executable to which mpcc appends a program. It must never mention a crate that links LLVM.

/// The runtime makes many small allocations and large short-lived ones, which this keeps at hand. It also keeps shares
/// and keys out of the heap that the program's `malloc` draws on.
#[global_allocator]
static ALLOCATOR: mpcc_run::HugePages<mimalloc::MiMalloc> = mpcc_run::HugePages(mimalloc::MiMalloc);

fn main() -> std::process::ExitCode {
    mpcc_run::main()
}
