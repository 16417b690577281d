//! What goes with the C library's functions on threads, processes and the floating-point environment.

use crate::installed::{fail, share};
use crate::{environment, process};

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_expect_threads() {
    share();
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_forked(result: i32, shares_memory: i32) {
    if result == 0 { process::in_child(shares_memory != 0) } else { process::in_parent() }
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_exiting(status: i32) {
    if process::shares_memory_with_parent() {
        // SAFETY: null stands for every open output stream, and `_exit` has no preconditions.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(status);
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_clear_exceptions(flags: i32) {
    environment::clear_flags(flags);
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_test_exceptions(flags: i32) {
    environment::test_flags(flags).unwrap_or_else(|cause| fail(cause));
}

#[unsafe(no_mangle)]
pub extern "C" fn mpcc_rt_use_errno(writes: i32) {
    environment::use_errno(writes != 0).unwrap_or_else(|cause| fail(cause));
}
