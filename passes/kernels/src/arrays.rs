//! Code for arrays of scalars and points in C memory.
//!
//! `private` says here that the bytes may be private, so that only the runtime can move them. Its functions give
//! public results for public operands, so the flag is safe to set when in doubt.

use std::mem::offset_of;

use inkwell::module::Linkage;
use mpcc_abi::{Element, Function, Strided};
use mpcc_batch::Arithmetic;
use mpcc_ir::{Builder, Mark, ModuleExt, Predicate, Value};

/// Elements of `size` bytes, `stride` bytes apart.
#[derive(Clone, Copy)]
pub(crate) struct Array<'c> {
    pub address: Value<'c>,
    pub stride: Value<'c>,
    pub size: u64,
}

impl<'c> Array<'c> {
    pub fn is_contiguous(&self) -> bool {
        self.stride.as_unsigned() == Some(self.size)
    }

    pub fn operand(&self) -> [Value<'c>; 2] {
        [self.address, self.stride]
    }
}

pub(crate) trait Arrays<'c> {
    /// One element that stands for all.
    fn single(&self, address: Value<'c>, size: u64) -> Array<'c>;
    /// The array from its element `index` on.
    fn skip(&self, array: Array<'c>, index: Value<'c>) -> Array<'c>;
    /// A new stack slot for one element.
    fn slot(&self, size: u64, private: bool) -> Array<'c>;
    /// A new array on the heap, or an old one resized.
    fn allocate(&self, old: Option<Value<'c>>, count: Value<'c>, size: u64, private: bool) -> Array<'c>;
    fn free(&self, address: Value<'c>, private: bool);
    /// Copies `count` elements, at least one, between arrays that do not overlap.
    fn copy_elements(&self, to: Array<'c>, from: Array<'c>, count: Value<'c>, private: bool);
    /// Emits a loop that runs `count` times, at least once. The builder must be at the end of a block.
    fn repeat(&self, count: Value<'c>, body: impl FnOnce(Value<'c>));
    /// Runs a function in the kernel language on public arrays: its parameters, then its results.
    fn kernel(&self, source: &str, arrays: &[Array<'c>], count: Value<'c>);
    /// Adds the MSM of two contiguous arrays to the point at `total`.
    fn add_msm(
        &self,
        group: Element,
        total: Value<'c>,
        points_and_scalars: [Value<'c>; 2],
        count: Value<'c>,
        private: bool,
    );
    /// Calls a function of the C library.
    fn library(&self, name: &str, returns_pointer: bool, arguments: &[Value<'c>]) -> Value<'c>;
}

impl<'c> Arrays<'c> for Builder<'_, 'c> {
    fn single(&self, address: Value<'c>, size: u64) -> Array<'c> {
        Array { address, stride: self.int(64, 0), size }
    }

    fn skip(&self, array: Array<'c>, index: Value<'c>) -> Array<'c> {
        Array { address: self.offset(array.address, self.mul(index, array.stride)), ..array }
    }

    fn slot(&self, size: u64, private: bool) -> Array<'c> {
        let slot = self.stack_slot(self.module().int_type(64).array(size.div_ceil(8)));
        if private {
            slot.set_mark(Mark::Memory);
        }
        self.single(slot, size)
    }

    fn allocate(&self, old: Option<Value<'c>>, count: Value<'c>, size: u64, private: bool) -> Array<'c> {
        let stride = self.int(64, size as i64);
        let address = match (old, private) {
            (None, true) => self.runtime(Function::Allocate, &[count, stride, self.int(64, 0)]),
            (None, false) => self.library("malloc", true, &[self.mul(count, stride)]),
            (Some(old), true) => self.runtime(Function::Reallocate, &[old, self.mul(count, stride)]),
            (Some(old), false) => self.library("realloc", true, &[old, self.mul(count, stride)]),
        };
        Array { address, stride, size }
    }

    fn free(&self, address: Value<'c>, private: bool) {
        if private {
            self.runtime(Function::Free, &[address])
        } else {
            self.library("free", false, &[address])
        };
    }

    fn copy_elements(&self, to: Array<'c>, from: Array<'c>, count: Value<'c>, private: bool) {
        let size = self.int(64, to.size as i64);
        let copy = |to: Array<'c>, from: Array<'c>, bytes| {
            let call = self.copy_bytes(to.address, from.address, bytes);
            if private {
                call.set_mark(Mark::Memory);
            }
        };
        if count.as_unsigned() == Some(1) || to.is_contiguous() && from.is_contiguous() {
            copy(to, from, self.mul(count, size));
        } else {
            self.repeat(count, |index| copy(self.skip(to, index), self.skip(from, index), size));
        }
    }

    fn repeat(&self, count: Value<'c>, body: impl FnOnce(Value<'c>)) {
        let (before, start) = (self.block(), self.block().insert_after("kernel.each"));
        self.jump(start);
        self.move_to_end(start);
        let index = self.phi(count.ty(), &[(self.int(64, 0), before)]);
        body(index);
        let (next, done) = (self.add(index, self.int(64, 1)), self.block().insert_after("kernel.next"));
        index.add_incoming(next, self.block());
        self.branch(self.compare(Predicate::ULT, next, count), start, done);
        self.move_to_end(done);
    }

    fn kernel(&self, source: &str, arrays: &[Array<'c>], count: Value<'c>) {
        let module = self.module();
        let text = Value::of(module.get_context().const_string(source.as_bytes(), true));
        let known =
            module.globals().into_iter().find(|global| global.is_read_only() && global.initializer() == Some(text));
        let text = known.unwrap_or_else(|| {
            let global = module.define_global("kernel", text);
            global.set_constant(true);
            global.set_linkage(Linkage::Private);
            Value::of(global)
        });
        let list = self.slot((arrays.len() * size_of::<Strided>()) as u64, false).address;
        for (at, array) in arrays.iter().enumerate() {
            let fields = [offset_of!(Strided, address), offset_of!(Strided, stride)];
            for (field, value) in fields.into_iter().zip(array.operand()) {
                self.store(value, self.offset(list, self.int(64, (at * size_of::<Strided>() + field) as i64)));
            }
        }
        self.runtime(Function::Kernel, &[text, count, list]);
    }

    fn add_msm(
        &self,
        group: Element,
        total: Value<'c>,
        points_and_scalars: [Value<'c>; 2],
        count: Value<'c>,
        private: bool,
    ) {
        let sum = self.slot(group.size() as u64, private);
        let [points, scalars] = points_and_scalars;
        let call = self.call_curve("msm", group, sum.address, &[points, scalars, count]);
        if private {
            call.set_mark(Mark::Memory);
        }
        let total = self.single(total, sum.size).operand();
        self.curve_operation(mpcc_abi::Arithmetic::Add.on(group), &[total, total, sum.operand()], self.int(64, 1));
    }

    fn library(&self, name: &str, returns_pointer: bool, arguments: &[Value<'c>]) -> Value<'c> {
        let module = self.module();
        let result = if returns_pointer { module.pointer_type() } else { module.void_type() };
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call(module.declare(name, result.function(&parameters, false)), arguments)
    }
}
