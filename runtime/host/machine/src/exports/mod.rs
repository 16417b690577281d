//! The functions of [`mpcc_abi::Function`], which documents them.
//!
//! Only compiled code calls these. It passes live handles, and addresses that the program may access.

#![expect(clippy::missing_safety_doc, reason = "that holds for all of them")]

mod builtins;
mod curve;
mod handle;
mod io;
mod memory;
mod process;
mod values;

use mpcc_abi::Axis;

pub use self::{builtins::*, curve::*, handle::*, io::*, memory::*, process::*, values::*};
use crate::failure::{Cause, Result};

/// A list that compiled code has built for one call.
///
/// # Safety
/// `first` points to `count` items, which outlive the call.
unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller promises; an empty list may have any pointer.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

fn counts_and_strides(axes: &[Axis]) -> Vec<(usize, isize)> {
    axes.iter().map(|axis| (axis.count as usize, axis.stride as isize)).collect()
}

fn known<T>(code: Option<T>) -> Result<T> {
    code.ok_or(Cause::Malformed)
}

fn width(bits: u32) -> Result<u8> {
    known((1..=64).contains(&bits).then_some(bits as u8))
}
