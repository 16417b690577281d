//! Operations on scalars and points.

use mpcc_abi::CurveOp;

use super::handle::Handle;
use super::known;
use crate::installed::with;
use crate::memory::Address;

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_curve(
    op: u32,
    to: Address,
    to_stride: isize,
    left: Address,
    left_stride: isize,
    right: Address,
    right_stride: isize,
    count: usize,
) {
    with(|machine| {
        machine.curve(
            known(CurveOp::from_code(op))?,
            (to, to_stride),
            (left, left_stride),
            (right, right_stride),
            count,
        )
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_fr_from_u64(to: Address, value: Handle) {
    with(|machine| machine.scalar_from_int(to, &*value.int()?));
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_fr_eq(left: Address, right: Address) -> Handle {
    with(|machine| machine.scalars_equal(left, right)).into()
}
