//! For each [`Kind`](crate::Kind), the Rust types that are passed as it is.

pub trait Void {}
pub trait I32 {}
pub trait I64 {}
pub trait Address {}
pub trait Handle {}

impl Void for () {}
impl I32 for i32 {}
impl I32 for u32 {}
impl I64 for i64 {}
impl I64 for u64 {}
impl I64 for isize {}
impl I64 for usize {}
impl<T> Address for *const T {}
impl<T> Address for *mut T {}
impl<T> Address for Option<&T> {}
