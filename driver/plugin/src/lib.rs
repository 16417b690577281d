//! mpcc's passes inside LLVM's own `opt` and `clang`. `docs/plugin.md` is the manual, and `entry.cpp` calls this file.

mod compile;

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;

use inkwell::module::Module;
use llvm_sys::prelude::LLVMModuleRef;
use mpcc_ir::Diagnostic;
use mpcc_passes::{Errors, Options};

type Pass = fn(&Module, &Options) -> Result<(), Errors>;

const PASSES: &[(&str, Pass)] = &[
    ("mpcc-check", mpcc_passes::check),
    ("mpcc-batch", |module, options| mpcc_passes::batch(module, options).map(drop)),
    ("mpcc-lower", |module, options| mpcc_passes::lower(module, options).map(drop)),
    ("count-ops", |module, options| mpcc_passes::count_operations(module, options).map(|counts| eprint!("{counts}"))),
];

unsafe extern "C" {
    fn mpcc_plugin_diagnose(module: LLVMModuleRef, text: *const u8, length: usize, is_error: bool);
}

/// # Safety
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpcc_plugin_has_pass(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    find(&unsafe { CStr::from_ptr(name) }.to_string_lossy()).is_some()
}

/// # Safety
/// `name` ends in a zero byte, and nothing else uses the module meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpcc_plugin_run_pass(name: *const c_char, module: LLVMModuleRef) {
    // SAFETY: the caller's promise. The host owns the module, so it is not dropped.
    let (name, module) = unsafe { (CStr::from_ptr(name).to_string_lossy(), ManuallyDrop::new(Module::new(module))) };
    let Some((pass, parameters)) = find(&name) else { return };
    let options = parameters.parse::<Options>().map_err(|error| vec![Diagnostic::error(None, error.to_string())]);
    if let Err(errors) = options.and_then(|options| pass(&module, &options)) {
        report(&module, &errors);
    }
}

/// # Safety
/// Nothing else uses the module meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn mpcc_plugin_start_pipeline(module: LLVMModuleRef) {
    // SAFETY: the caller's promise. The host owns the module, so it is not dropped.
    let module = ManuallyDrop::new(unsafe { Module::new(module) });
    report(&module, &compile::file(&module));
}

/// The pass and the parameters in `name` or `name<parameters>`.
fn find(text: &str) -> Option<(Pass, &str)> {
    let (name, parameters) = text.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or((text, ""));
    PASSES.iter().find(|(ours, _)| *ours == name).map(|&(_, pass)| (pass, parameters))
}

/// Makes one diagnostic of LLVM's for each severity, since `opt` exits at the first error.
fn report(module: &Module, diagnostics: &[Diagnostic]) {
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.iter().partition(|diagnostic| diagnostic.is_error());
    for group in [warnings, errors] {
        let Some(first) = group.first() else { continue };
        let text: String = group.iter().map(|diagnostic| diagnostic.render_from_files()).collect();
        // The host starts with the severity itself.
        let text = text.trim_end().replacen(&format!("{}: ", first.severity), "", 1);
        // SAFETY: the module is alive, and the text outlives the call.
        unsafe { mpcc_plugin_diagnose(module.as_mut_ptr(), text.as_ptr(), text.len(), first.is_error()) };
    }
}
