//! What the plugin does to a file that clang compiles: it restores the claims that clang dropped, reports the errors
//! that one file can show, and puts the unoptimised IR into the object, for `mpcc` to link.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs};

use inkwell::module::Module;
use mpcc_frontend::{Restored, object};
use mpcc_ir::{Block, Builder, Diagnostic, ModuleExt};
use mpcc_passes::Options;

/// What follows `-D` to give the check its options. clang may split such a flag in two.
const OPTIONS_MACRO: &str = "MPCC_OPTIONS=";

pub fn file(module: &Module) -> Vec<Diagnostic> {
    // clang can be given its own output, and so can `opt`.
    if object::is_carrier(module) {
        return Vec::new();
    }
    let annotated = module.clone();
    let diagnostics = match c_source(module) {
        Some((file, flags)) => restore_and_check(&annotated, &file, &flags),
        None => Vec::new(),
    };
    object::embed(module, &annotated);
    diagnostics
}

/// The source file and the C flags, if the host is clang and has read C. LLVM tells a pass neither.
fn c_source(module: &Module) -> Option<(OsString, Vec<OsString>)> {
    let host = env::current_exe().ok()?;
    let command = fs::read("/proc/self/cmdline").ok()?;
    let arguments = command.split(|&byte| byte == 0).map(|argument| OsStr::from_bytes(argument).to_owned());
    let file = OsStr::from_bytes(module.get_name().to_bytes());
    let is_ir = Path::new(file).extension().is_some_and(|extension| extension == "ll" || extension == "bc");
    (host.file_name()?.as_bytes().starts_with(b"clang") && !is_ir)
        .then(|| (file.to_owned(), mpcc_frontend::take_c_flags(arguments).0))
}

fn restore_and_check(annotated: &Module, file: &OsStr, flags: &[OsString]) -> Vec<Diagnostic> {
    let failure = |error: &dyn ToString| vec![Diagnostic::error(None, error.to_string())];
    let options =
        flags.iter().rev().find_map(|flag| flag.to_str()?.trim_start_matches("-D").strip_prefix(OPTIONS_MACRO));
    let options: Options = match options.unwrap_or_default().parse() {
        Ok(options) => options,
        Err(error) => return failure(&error),
    };
    let Restored { mut diagnostics, own_functions } = match mpcc_frontend::restore(annotated, Path::new(file), flags) {
        Ok(restored) => restored,
        Err(error) => return failure(&error),
    };
    if !diagnostics.iter().any(Diagnostic::is_error) {
        let alone = annotated.clone();
        own_functions.iter().for_each(|name| assume_harmless(&alone, name));
        diagnostics.extend(mpcc_passes::check(&alone, &options).err().into_iter().flatten());
    }
    diagnostics
}

/// Gives a function of another file an empty body. It may well take private data; linking will tell.
fn assume_harmless(module: &Module, name: &str) {
    let Some(function) = module.function(name).filter(|function| function.is_declaration()) else { return };
    let result = function.value_type().and_then(|ty| ty.result()).filter(|result| !result.is_void());
    Builder::at_end(module, Block::append_to(function, "entry")).ret(result.map(|ty| ty.zero()));
}
