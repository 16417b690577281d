//! Batched IR becomes lowered IR (`docs/ir.md`): private values become handles, and what is done to them becomes calls
//! of the runtime.
//!
//! Lowering decides nothing about secrecy; it follows the marks. No private instruction survives it, so native code
//! never holds a private value. What it has no call for is an error.

mod curve;
mod library;
mod objects;
mod release;
mod signatures;
mod sites;
mod values;
mod writes;

use inkwell::module::Module;
use mpcc_ir::{Block, Cfg, Diagnostic, Layout, Location, Mark, ModuleExt, Value};

use self::signatures::Signatures;

/// Lowers a module, and gives the places that call the runtime: `mpcc_rt_site` holds 1 for the first.
/// After an error the module is valid IR, but must not be run.
pub fn lower(module: &Module) -> Result<Vec<Location>, Vec<Diagnostic>> {
    let layout = Layout::of(module);
    forget_effects(module);
    module.definitions().into_iter().for_each(remove_unreachable_blocks);
    objects::register_globals(module, &layout);

    let signatures = Signatures::retype(module);
    let mut errors = Vec::new();
    for function in signatures.bodies(module) {
        objects::register_locals(module, &layout, function);
        curve::lower(module, function);
        let lowered = writes::lower(module, &layout, function)
            .and_then(|()| values::lower(module, &layout, &signatures, function))
            .and_then(|()| release::insert(module, &signatures, function));
        errors.extend(lowered.err());
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    signatures.finish(module).map_err(|error| vec![error])?;
    writes::redirect_free(module);
    library::accompany(module, &layout);
    for function in module.functions() {
        function.instructions().into_iter().for_each(|instruction| instruction.clear_mark(Mark::Memory));
        if function.is_declaration() && !function.is_used() {
            function.erase();
        }
    }
    Ok(sites::number(module))
}

/// A function that C calls `pure` now allocates handles, and two calls of it are no longer one.
fn forget_effects(module: &Module) {
    let keeps_promise =
        |function: Value| function.is_declaration() && mpcc_abi::Function::from_symbol(&function.name()).is_none();
    for function in module.functions().into_iter().filter(|&function| !keeps_promise(function)) {
        let calls = function.instructions().into_iter().filter(|call| !call.callee().is_some_and(keeps_promise));
        for value in calls.chain([function]) {
            ["memory", "nofree", "speculatable"].into_iter().for_each(|name| value.remove_attribute(name));
        }
    }
}

fn remove_unreachable_blocks(function: Value) {
    let cfg = Cfg::new(function);
    let unreachable: Vec<_> = function.blocks().into_iter().filter(|&block| cfg.position(block).is_none()).collect();
    Block::erase_all(&unreachable);
}

fn unsupported(instruction: Value) -> Diagnostic {
    let what = match instruction.callee() {
        Some(callee) => format!("a call of '{}'", callee.name()),
        None => format!("this operation ({:?})", instruction.opcode().expect("an instruction")).to_lowercase(),
    };
    let error = Diagnostic::error(instruction.location(), format!("{what} on private data is not supported yet"));
    let types: Vec<_> = instruction.operands().chain([instruction]).map(Value::ty).collect();
    if types.iter().any(|ty| ty.is_vector()) {
        error.with_help("use an array and a loop, which mpcc batches")
    } else if types.iter().any(|ty| ty.is_float() && ty.real_width().is_none()) {
        error.with_help("a private real is a float or a double")
    } else {
        error
    }
}

/// The calls of `setjmp` and its kin.
fn returns_twice(call: Value) -> bool {
    call.callee().is_some_and(|callee| callee.has_attribute("returns_twice") || callee.name() == "llvm.eh.sjlj.setjmp")
}

/// The instruction after one that is no terminator.
fn after(instruction: Value) -> Value {
    instruction.next().expect("a terminator follows")
}
