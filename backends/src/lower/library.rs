//! Tells the runtime of the library calls that change the world around it: jumps, stacks, threads, processes, and what
//! reals leave in their flags and in `errno`.

use inkwell::module::Module;
use mpcc_abi::{Builtin, Function};
use mpcc_ir::{Block, Builder, Layout, ModuleExt, Opcode, Value};

use super::objects::{stack_pointer, start_of_code};
use super::{after, returns_twice};

/// Where `uc_stack` lies in a `ucontext_t`, on x86-64 and on Arm.
const STACK_IN_CONTEXT: i64 = 16;
/// `MINSIGSTKSZ`.
const SMALLEST_STACK: u64 = 2048;

pub fn accompany(module: &Module, layout: &Layout) {
    let uses = |function: Function| module.function(function.symbol()).is_some_and(Value::is_used);
    if uses(Function::EnterLocal) {
        follow_jumps(module);
        follow_stacks(module, layout);
    }
    let starts_threads = ["pthread_create", "thrd_create"].iter().any(|name| module.function(name).is_some());
    let registers = [Function::EnterLocal, Function::EnterGlobal, Function::Allocate, Function::Reallocate];
    if let Some(main) = module.function("main").filter(|main| !main.is_declaration())
        && (uses(Function::CheckPublic)
            || uses(Function::IsRegistered)
            || starts_threads && registers.into_iter().any(uses))
    {
        Builder::before(module, start_of_code(main)).runtime(Function::ExpectThreads, &[]);
    }
    follow_forks(module);
    ["_exit", "_Exit"].into_iter().for_each(|name| pass_int(module, name, 0, Function::Leaving));
    if uses(Function::Builtin) {
        let watched = [
            ("feclearexcept", 0, Function::ClearExceptions),
            ("fetestexcept", 0, Function::TestExceptions),
            ("fegetexceptflag", 1, Function::TestExceptions),
        ];
        watched.into_iter().for_each(|(name, argument, function)| pass_int(module, name, argument, function));
        follow_errno(module);
    }
}

fn follow_errno(module: &Module) {
    let op = |call: Value| Builtin::from_code(call.operand(0).as_unsigned()? as u32);
    if !calls(module, Function::Builtin.symbol()).into_iter().filter_map(op).any(Builtin::sets_errno) {
        return;
    }
    for place in calls(module, "__errno_location") {
        for access in place.users().into_iter().filter(|user| user.address() == Some(place)) {
            let builder = Builder::before(module, access);
            builder.runtime(Function::UseErrno, &[builder.int(32, access.is(Opcode::Store).into())]);
        }
    }
}

/// The calls of a library function. Those through a pointer first get a function in between that makes a direct one.
fn all_calls<'c>(module: &Module<'c>, name: &str) -> Vec<Value<'c>> {
    let direct = calls(module, name);
    let function = module.function(name).filter(|function| function.is_declaration() && function.is_address_taken());
    let Some((function, ty)) = function.and_then(|function| Some((function, function.value_type()?))) else {
        return direct;
    };
    let between = module.declare(&format!("mpcc.{name}"), ty);
    function.replace_uses_with(between);
    direct.into_iter().for_each(|call| call.set_operand(call.operands().count() - 1, function));
    let builder = Builder::at_end(module, Block::append_to(between, "entry"));
    let result = builder.call(function, &between.parameters());
    builder.ret(Some(result).filter(|result| !result.ty().is_void()));
    calls(module, name)
}

/// The direct calls of a library function.
fn calls<'c>(module: &Module<'c>, name: &str) -> Vec<Value<'c>> {
    let function = module.function(name).filter(|function| function.is_declaration());
    let users = function.map(Value::users).unwrap_or_default();
    users.into_iter().filter(|call| call.is(Opcode::Call) && call.callee() == function).collect()
}

/// Gives the runtime an `int` argument before each call of a library function.
fn pass_int(module: &Module, name: &str, argument: usize, function: Function) {
    for call in all_calls(module, name) {
        if let Some(&value) = call.arguments().get(argument).filter(|value| value.ty().int_width() == Some(32)) {
            Builder::before(module, call).runtime(function, &[value]);
        }
    }
}

/// A jump skips the ends of the frames below its target.
fn follow_jumps(module: &Module) {
    let mut targets = calls(module, "swapcontext");
    targets.extend(module.definitions().into_iter().flat_map(Value::instructions).filter(|&it| returns_twice(it)));
    for &call in &targets {
        let builder = Builder::before(module, after(call));
        builder.runtime(Function::Unwound, &[stack_pointer(&builder)]);
    }
    if !targets.is_empty() {
        // The objects of an inlined function would lie above the target's stack pointer.
        for function in calls(module, Function::EnterLocal.symbol()).into_iter().filter_map(Value::function) {
            function.remove_attribute("alwaysinline");
            function.add_attribute("noinline");
        }
    }
}

/// A stack may be given up with frames still on it. Their objects go when its memory does.
fn follow_stacks(module: &Module, layout: &Layout) {
    let mut has_stacks = false;
    for (name, offset) in [("makecontext", STACK_IN_CONTEXT), ("sigaltstack", 0)] {
        for call in calls(module, name).into_iter().filter(|call| call.operand(0).ty().is_pointer()) {
            let builder = Builder::before(module, call);
            builder.runtime(Function::EnterStack, &[builder.offset(call.operand(0), builder.int(64, offset))]);
            has_stacks = true;
        }
    }
    if !has_stacks {
        return;
    }
    let leave = |before, start, size| {
        let builder = Builder::before(module, before);
        builder.runtime(Function::LeaveRange, &[start, builder.offset(start, size)]);
    };
    let is_block = |call: &Value| call.arguments().first().is_some_and(|block| block.ty().is_pointer());
    for call in all_calls(module, "free").into_iter().filter(is_block) {
        Builder::before(module, call).runtime(Function::Free, &[call.operand(0)]);
        call.erase();
    }
    for call in calls(module, "munmap").into_iter().filter(|call| is_block(call) && call.arguments().len() == 2) {
        leave(call, call.operand(0), call.operand(1));
    }
    for function in module.definitions() {
        let instructions = function.instructions();
        for &slot in instructions.iter().filter(|slot| slot.block() == function.entry()) {
            let Some((ty, count)) = slot.allocated_type().and_then(|ty| Some((ty, slot.operand(0).as_unsigned()?)))
            else {
                continue;
            };
            let size = layout.size(ty) * count;
            let exits = instructions.iter().filter(|exit| size >= SMALLEST_STACK && exit.is(Opcode::Return));
            exits.for_each(|&exit| leave(exit, slot, module.int_type(64).constant(size as i64)));
        }
    }
}

/// `fork` tells the runtime by itself, and the kernel marks any other copy of the process.
fn follow_forks(module: &Module) {
    for (name, shares_memory) in [("_Fork", 0), ("vfork", 1)] {
        for call in calls(module, name).into_iter().filter(|call| call.ty().int_width() == Some(32)) {
            let builder = Builder::before(module, after(call));
            builder.runtime(Function::Forked, &[call, builder.int(32, shares_memory)]);
        }
    }
    if !calls(module, "vfork").is_empty() {
        pass_int(module, "exit", 0, Function::Exiting);
    }
}
