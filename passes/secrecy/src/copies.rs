//! Spells `memcpy`, `memmove` and `memset` as loads and stores, which can be masked one by one.
//!
//! The pieces follow the declared type where it is known. Any other cut gives the same bytes, but costs conversions.

use inkwell::module::Module;
use mpcc_ir::{Builder, Layout, ModuleExt, Opcode, Predicate, Type, Value};

use crate::address::{first_member, pointee};
use crate::{library::Model, prepare::births::temporary, tags};

/// A longer array is copied by a loop.
const LONGEST_UNROLLED: u64 = 4;

/// Whether this is a call of `memcpy`, `memmove` or `memset`.
pub fn is_block_write(call: Value) -> bool {
    matches!(Model::of_call(call), Some(Model::Copy | Model::Fill))
}

/// The type of the one `mpcc_fr` or `mpcc_g1` that a call copies, if it is a piece that [`expand`] made.
pub fn curve_type<'c>(layout: &Layout, copy: Value<'c>) -> Option<Type<'c>> {
    (copy.is_call() && copy.has_mark(tags::PIECE)).then(|| pointee(layout, copy.operand(1)))?
}

/// Whether a call copies one such value to a local, and so cannot be cut any further.
pub fn reads_curve_value(layout: &Layout, copy: Value) -> bool {
    let fits = |ty: Type| is_curve_value(ty) && copy.operand(2).as_unsigned() == Some(layout.size(ty));
    Model::of_call(copy) == Some(Model::Copy) && copy.operand(0).allocated_type().is_some_and(fits)
}

fn is_curve_value(ty: Type) -> bool {
    ty.struct_name().is_some_and(|name| {
        name.split('.').nth(1).and_then(|name| mpcc_abi::Element::of_curve(name.strip_prefix("mpcc_")?)).is_some()
    })
}

pub fn expand<'c>(module: &Module<'c>, layout: &Layout, call: Value<'c>) {
    let expansion = Expansion { builder: Builder::before(module, call), layout, call };
    let (builder, to, source) = (&expansion.builder, call.operand(0), call.operand(1));
    let size = builder.resize(call.operand(2), 64, false);
    let unit = expansion.unit();
    let stride = builder.int(64, layout.size(unit) as i64);
    let count = builder.binary(Opcode::UDiv, size, stride);
    if source.ty().is_pointer() {
        let may_overlap = call.callee().is_some_and(|callee| callee.name().contains("memmove"));
        // Only an overlap reverses the order, since the parties' addresses differ.
        let is_backward = may_overlap.then(|| {
            let [to, from] = [to, source].map(|address| builder.cast(Opcode::PtrToInt, address, size.ty()));
            builder.compare(Predicate::ULT, builder.binary(Opcode::Sub, to, from), size)
        });
        expansion.repeat(count, |index| {
            let mirrored =
                || builder.binary(Opcode::Sub, builder.binary(Opcode::Sub, count, builder.int(64, 1)), index);
            let index = is_backward.map_or(index, |is_backward| builder.select(is_backward, mirrored(), index));
            expansion.copy(unit, expansion.element(unit, to, index), expansion.element(unit, source, index));
        });
    } else {
        let pattern = temporary(builder, unit);
        builder.memset(pattern, builder.resize(source, 8, false), stride);
        expansion.repeat(count, |index| expansion.copy(unit, expansion.element(unit, to, index), pattern));
    }
    if call.is_used() {
        call.replace_uses_with(to);
    }
    call.erase();
}

/// New code goes before the call.
struct Expansion<'a, 'm, 'c> {
    builder: Builder<'m, 'c>,
    layout: &'a Layout,
    call: Value<'c>,
}

impl<'c> Expansion<'_, '_, 'c> {
    /// A type whose size divides the size of the write.
    fn unit(&self) -> Type<'c> {
        let factor = known_factor(self.call.operand(2));
        let fits = |ty: &Type| self.layout.size(*ty) > 0 && factor.is_multiple_of(self.layout.size(*ty));
        let addresses = self.call.operands().take(2).filter(|operand| operand.ty().is_pointer());
        let declared = addresses.filter_map(|address| pointee(self.layout, address)).filter_map(|ty| {
            std::iter::successors(Some(ty), |&ty| first_member(ty)).filter(|ty| ty.elements().is_none()).find(fits)
        });
        let alignment = if self.call.argument_alignment(0) > 1 { self.call.argument_alignment(0) } else { 8 };
        let best = declared.max_by_key(|&ty| (ty.struct_name().is_some(), self.layout.size(ty)));
        best.unwrap_or_else(|| self.word(factor, alignment))
    }

    /// The widest integer that divides both.
    fn word(&self, size: u64, alignment: u64) -> Type<'c> {
        self.builder.module().int_type(8 << (size | alignment).trailing_zeros().min(3))
    }

    fn element(&self, ty: Type<'c>, start: Value<'c>, index: Value<'c>) -> Value<'c> {
        if index.is_zero() { start } else { self.inherit(self.builder.index(ty, start, &[index])) }
    }

    fn copy(&self, ty: Type<'c>, to: Value<'c>, from: Value<'c>) {
        let (builder, size) = (&self.builder, self.layout.size(ty));
        if is_curve_value(ty) {
            let value = temporary(builder, ty);
            self.inherit(builder.memcpy(value, from, size, 1));
            self.inherit(builder.memcpy(to, value, size, 1)).set_mark(tags::PIECE);
        } else if ty.struct_name().is_some_and(|name| name.starts_with("union.")) {
            let word = self.word(size, self.layout.alignment(ty));
            self.copy(word.array(size / self.layout.size(word)), to, from);
        } else if let Some(fields) = ty.fields() {
            for (field, index) in fields.into_iter().zip(0..) {
                let [to, from] = [to, from]
                    .map(|it| self.inherit(builder.index(ty, it, &[builder.int(32, 0), builder.int(32, index)])));
                self.copy(field, to, from);
            }
        } else if let Some((element, count)) = ty.elements() {
            self.repeat(builder.int(64, count as i64), |index| {
                self.copy(element, self.element(element, to, index), self.element(element, from, index));
            });
        } else {
            let value = self.inherit(builder.load(ty, from));
            let store = self.inherit(builder.store(value, to));
            store.set_mark(tags::PIECE);
            [value, store].into_iter().for_each(|access| access.set_alignment(1));
        }
    }

    fn repeat(&self, count: Value<'c>, body: impl Fn(Value<'c>)) {
        let builder = &self.builder;
        if let Some(count) = count.as_unsigned().filter(|&count| count <= LONGEST_UNROLLED) {
            return (0..count as i64).for_each(|index| body(builder.int(64, index)));
        }
        let (before, here) = (builder.block(), builder.freeze(count));
        let rest = here.split_block_before();
        let after = here.next().expect("a terminator follows");
        here.erase();
        let header = before.insert_after("copy.test");
        let step = header.insert_after("copy.step");
        before.replace_successor(rest, header);
        builder.move_to_end(header);
        let index = builder.phi(count.ty(), &[(builder.int(64, 0), before)]);
        builder.branch(builder.compare(Predicate::ULT, index, count), step, rest);
        builder.move_to_end(step);
        let next = builder.binary(Opcode::Add, index, builder.int(64, 1));
        index.add_incoming(next, step);
        builder.move_before(builder.jump(header));
        body(index);
        builder.move_before(after);
    }

    fn inherit(&self, new: Value<'c>) -> Value<'c> {
        let inherited = [tags::OBLIVIOUS, tags::RESULT].into_iter().filter(|&tag| self.call.has_mark(tag));
        inherited.filter(|_| new.is_instruction()).for_each(|tag| new.set_mark(tag));
        new
    }
}

/// A number that certainly divides a size.
fn known_factor(size: Value) -> u64 {
    match size.as_unsigned() {
        Some(size) => size,
        None if size.is(Opcode::Mul) => size.operands().filter_map(Value::as_unsigned).next().unwrap_or(1),
        None => 1,
    }
}
