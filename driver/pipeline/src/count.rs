//! Counts the operations on private data that each function has in its text.

use std::collections::BTreeMap;
use std::fmt;

use inkwell::module::Module;
use mpcc_abi::{Binary, Builtin, Function, Kind};
use mpcc_ir::{ModuleExt, Opcode, Value};

use crate::{Errors, Options};

/// For each function that has any, how many operations it has of each kind. It prints as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(pub BTreeMap<String, BTreeMap<String, usize>>);

/// Counts in IR of any stage, and leaves it as it is. Before batching, that takes the check of a copy.
pub fn count_operations(module: &Module, options: &Options) -> Result<Counts, Errors> {
    let makes_handle = |function: Value| {
        Function::from_symbol(&function.name()).is_some_and(|function| function.result() == Kind::Handle)
    };
    let module = module.clone();
    if !module.functions().into_iter().any(makes_handle) {
        crate::check(&module, options)?;
    }
    let mut counts = Counts::default();
    for function in module.definitions() {
        for kind in function.instructions().into_iter().filter_map(kind) {
            *counts.0.entry(function.name()).or_default().entry(kind).or_default() += 1;
        }
    }
    Ok(counts)
}

fn kind(instruction: Value) -> Option<String> {
    let word = |name: &dyn fmt::Debug| format!("{name:?}").to_lowercase();
    if let Some(function) = instruction.runtime_call() {
        return match function {
            Function::Binary => Binary::from_code(instruction.operand(0).as_unsigned()? as u32).map(|op| word(&op)),
            Function::Builtin => Builtin::from_code(instruction.operand(0).as_unsigned()? as u32).map(|op| word(&op)),
            _ => function.is_operation().then(|| function.symbol().trim_start_matches("mpcc_rt_").into()),
        };
    }
    if !instruction.is_private() && !instruction.operands().any(Value::is_private) {
        return None;
    }
    match (instruction.opcode()?, instruction.callee()) {
        (Opcode::Phi | Opcode::Freeze | Opcode::Return, _) => None,
        (_, Some(callee)) if !callee.is_declaration() || instruction.bridge().is_some() => None,
        (_, Some(callee)) if callee.name().starts_with(mpcc_abi::REVEAL_PREFIX) => Some("reveal".into()),
        (_, Some(callee)) => Some(instruction.builtin().map_or(callee.name(), |(op, _)| word(&op))),
        (opcode, None) => Some(instruction.binary_code().map_or(word(&opcode), |op| word(&op))),
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (function, kinds) in &self.0 {
            writeln!(f, "{function}:")?;
            kinds.iter().try_for_each(|(kind, count)| writeln!(f, "{count:>8} {kind}"))?;
        }
        writeln!(f, "private operations: {}", self.0.values().flat_map(BTreeMap::values).sum::<usize>())
    }
}
