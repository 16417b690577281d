//! Finds the loops whose iterations wait for each other's IEEE arithmetic, which may not be reordered.

use std::collections::HashSet;

use inkwell::module::Module;
use mpcc_ir::{Diagnostic, Loop, Loops, ModuleExt, Opcode, Severity, Value};

/// A remark for each innermost loop of checked IR that has such a chain.
pub fn exact_chains(module: &Module) -> Vec<Diagnostic> {
    let mut remarks = Vec::new();
    for function in module.definitions() {
        let loops = Loops::of(function);
        for id in loops.ids() {
            let looped = &loops[id];
            let own = looped.blocks.iter().filter(|&&block| loops.innermost(block) == Some(id));
            let mut steps = own.flat_map(|block| block.instructions()).filter(|&it| is_arithmetic(it));
            if let Some(step) = steps.find(|&step| waits_for_itself(looped, step)) {
                let message = "loop is a chain of exact floating-point operations, each of which takes many rounds";
                let remark = Diagnostic::new(Severity::Remark, looped.location(), message)
                    .with_note(step.location(), "this waits for its result from the iteration before")
                    .with_help("if approximate results will do, compile with --float=fixed, where sums take no rounds");
                remarks.push(remark);
            }
        }
    }
    remarks
}

fn is_arithmetic(instruction: Value) -> bool {
    let operations = [Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::FDiv];
    instruction.is_private() && operations.into_iter().any(|opcode| instruction.is(opcode))
}

/// Whether a result flows back into its instruction, through a register or through a place that stays put.
fn waits_for_itself<'c>(looped: &Loop<'c>, step: Value<'c>) -> bool {
    let (mut pending, mut seen) = (vec![step], HashSet::new());
    while let Some(value) = pending.pop() {
        let mut next = value.users();
        if let Some(address) = value.address().filter(|&address| value.is(Opcode::Store) && stays(looped, address)) {
            next = address.users().into_iter().filter(|user| user.is(Opcode::Load)).collect();
        }
        pending.extend(next.into_iter().filter(|&user| looped.defines(user) && seen.insert(user)));
    }
    seen.contains(&step)
}

/// Whether a value depends on no counter of the loop.
fn stays<'c>(looped: &Loop<'c>, value: Value<'c>) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if looped.defines(value) && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    !seen.into_iter().any(|value| value.is(Opcode::Phi))
}
