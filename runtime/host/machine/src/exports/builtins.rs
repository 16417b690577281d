//! Reals, counts of bits, and the functions of `<string.h>` that compute.

use mpcc_abi::{Builtin, FixedMode};
use mpcc_values::Int;

use super::handle::Handle;
use super::values::broadcast_together;
use super::{known, width};
use crate::failure::require;
use crate::installed::{fail, with};
use crate::memory::{Address, Kind, Strided, Value};
use crate::{Machine, environment};

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_builtin(op: u32, first: Handle, second: Handle, bits: u32, parameter: u32) -> Handle {
    known(Builtin::from_code(op)).and_then(|op| environment::admit(op, parameter)).unwrap_or_else(|cause| fail(cause));
    let result = with(|machine| {
        let (op, first, second, width) = (known(Builtin::from_code(op))?, first.int()?, second.int()?, width(bits)?);
        require(first.width() == second.width() && broadcast_together(&[&first, &second]))?;
        require(op.accepts(first.width(), width, parameter))?;
        match FixedMode::from_code(parameter).filter(|_| op.is_fixed()).map(|mode| machine.reals(mode)) {
            Some(mode) => known(first.fixed_builtin(&mut machine.graph, op, &mode, &second, width)),
            None => Ok(first.builtin(&mut machine.graph, op, parameter, &second, width)),
        }
    });
    result.into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_compare_bytes(left: Address, right: Address, size: usize) -> Handle {
    let compared = with(|Machine { memory, graph, .. }| {
        if size == 0 {
            return Ok(Int::constant(0, 32));
        }
        let mut bytes = |at| memory.load_array(graph, &Strided::dense(at, Kind::of_width(8)?, size)?)?.into_int();
        let (left, right) = (bytes(left)?, bytes(right)?);
        Ok(left.compare_bytes(graph, &right))
    });
    compared.into()
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_fill_bytes(to: Address, byte: Handle, size: usize) {
    if size > 0 {
        with(|Machine { memory, graph, .. }| {
            let byte = Value::Int(Int::clone(&*byte.int()?));
            memory.store_array(graph, &Strided::dense(to, Kind::of_width(8)?, size)?, &byte)
        });
    }
}
