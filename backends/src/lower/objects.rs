//! Pads the globals and stack objects that may hold private data, and registers them with the runtime while they live.

use inkwell::module::Module;
use inkwell::values::GlobalValue;
use mpcc_abi::{Function, OBJECT_PADDING};
use mpcc_ir::{Block, Builder, Layout, Mark, ModuleExt, Opcode, Value};

/// The function that registers the globals. `main` calls it first; where there is no `main`, the embedder does.
const ENTER_GLOBALS: &str = "mpcc_enter_globals";

pub fn register_globals<'c>(module: &Module<'c>, layout: &Layout) {
    let marked = |global: &GlobalValue| Value::of(*global).has_mark(Mark::Memory) && !global.is_declaration();
    let globals: Vec<_> = module.get_globals().filter(marked).collect();
    if globals.is_empty() {
        return;
    }
    let enter = module.declare(ENTER_GLOBALS, module.void_type().function(&[], false));
    let builder = Builder::at_end(module, Block::append_to(enter, "entry"));
    for global in globals {
        let size = layout.size(Value::of(global).value_type().expect("a global"));
        builder.runtime(Function::EnterGlobal, &[pad(module, layout, global), builder.int(64, size as i64)]);
    }
    builder.ret(None);

    if let Some(main) = module.function("main").filter(|main| !main.is_declaration()) {
        if main.is_used() {
            // The program's own calls of `main` must not register them again.
            main.replace_uses_with(main.clone_function("main.again").function);
        }
        Builder::before(module, start_of_code(main)).call(enter, &[]);
    }
}

fn pad<'c>(module: &Module<'c>, layout: &Layout, old: GlobalValue<'c>) -> Value<'c> {
    let (name, contents) = (Value::of(old).name(), Value::of(old).initializer().expect("a definition"));
    let padding = module.int_type(8).array(OBJECT_PADDING as u64).zero();
    let new = module.define_global("", module.constant_struct(&[contents, padding]));
    new.set_linkage(old.get_linkage());
    new.set_constant(old.is_constant());
    new.set_thread_local_mode(old.get_thread_local_mode());
    new.set_alignment(old.get_alignment().max(layout.alignment(contents.ty()) as u32));
    Value::of(old).replace_uses_with(Value::of(new));
    Value::of(old).erase();
    Value::of(new).set_name(&name);
    Value::of(new)
}

pub fn register_locals<'c>(module: &Module<'c>, layout: &Layout, function: Value<'c>) {
    let instructions = function.instructions();
    let marked = instructions.iter().copied().filter(|it| it.is(Opcode::Alloca) && it.has_mark(Mark::Memory));
    let (fixed, variable): (Vec<_>, Vec<_>) =
        marked.partition(|slot| slot.block() == function.entry() && slot.operand(0).is_constant());
    let returns: Vec<_> = instructions.iter().copied().filter(|it| it.is(Opcode::Return)).collect();
    let is_restore = |call: &Value| call.callee().is_some_and(|callee| callee.name().starts_with("llvm.stackrestore"));
    let restores: Vec<_> = instructions.iter().copied().filter(is_restore).collect();

    if !variable.is_empty() {
        let frame = stack_pointer(&Builder::before(module, start_of_code(function)));
        returns.iter().for_each(|&exit| leave_up_to(&Builder::before(module, exit), frame));
        restores.into_iter().for_each(|call| leave_up_to(&Builder::before(module, call), call.operand(0)));
    }
    for slot in variable {
        replace_slot(&Builder::before(module, slot), layout, slot, false);
    }
    for slot in fixed {
        let object = replace_slot(&Builder::before(module, slot), layout, slot, true);
        for &exit in &returns {
            Builder::before(module, exit).runtime(Function::Leave, &[object]);
        }
    }
}

/// Puts a padded and registered object in the place of an `alloca`.
fn replace_slot<'c>(builder: &Builder<'_, 'c>, layout: &Layout, slot: Value<'c>, fixed: bool) -> Value<'c> {
    let element = builder.int(64, layout.size(slot.allocated_type().expect("an alloca")) as i64);
    let size = builder.binary(Opcode::Mul, builder.resize(slot.operand(0), 64, false), element);
    let padded = builder.binary(Opcode::Add, size, builder.int(64, OBJECT_PADDING as i64));
    // If the optimiser learnt a variable object's size, it could move it out of the range that `leave_up_to` covers.
    let padded = if fixed { padded } else { builder.opaque(padded) };
    let object = builder.stack_bytes(padded, slot.stack_alignment().expect("an alloca"));
    builder.runtime(Function::EnterLocal, &[object, size]);

    // A registered object keeps its bytes to itself until it is left.
    let is_lifetime = |call: &Value| call.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."));
    slot.users().into_iter().filter(is_lifetime).for_each(Value::erase);
    let name = slot.name();
    slot.replace_uses_with(object);
    slot.erase();
    object.set_name(&name);
    object
}

/// Leaves the objects that go when the stack pointer returns to `saved`.
fn leave_up_to<'c>(builder: &Builder<'_, 'c>, saved: Value<'c>) {
    builder.runtime(Function::LeaveRange, &[stack_pointer(builder), saved]);
}

pub fn stack_pointer<'c>(builder: &Builder<'_, 'c>) -> Value<'c> {
    let module = builder.module();
    builder.call(module.declare("llvm.stacksave.p0", module.pointer_type().function(&[], false)), &[])
}

/// The first instruction after a function's fixed stack slots.
pub fn start_of_code(function: Value) -> Value {
    let is_fixed_slot = |it: &Value| it.is(Opcode::Alloca) && it.operand(0).is_constant();
    let entry = function.entry().expect("a body").instructions();
    entry.into_iter().find(|it| !is_fixed_slot(it)).expect("a terminator")
}
