//! Gives each access at a private index its address from `mpcc.indexed`, which lowering turns into a scan.

use std::collections::{HashMap, HashSet};

use inkwell::module::Module;
use mpcc_ir::{Builder, Indexed, Layout, Mark, Opcode, Type, Value};

use super::guard::Guards;
use crate::address::root;
use crate::analysis::{body::Move, scan::Scan, span::gcd};
use crate::{pointers::sum, specialise::Version, tags};

/// The accesses of a function that scan, and its pointers with a private index.
pub struct Scans<'c> {
    /// Each with whether it may meet addresses.
    accesses: Vec<(Value<'c>, Scan, bool)>,
    pointers: Vec<Value<'c>>,
}

impl<'c> Scans<'c> {
    pub fn of(version: &Version<'c>) -> Self {
        let accesses =
            version.usages().filter_map(|(access, usage)| Some((access, usage.scan?, usage.scans_addresses)));
        let pointers = version.usages().filter(|(_, usage)| usage.is_private_pointer).map(|(pointer, _)| pointer);
        Self { accesses: accesses.collect(), pointers: pointers.collect() }
    }

    /// The markers must be gone, and the private values marked.
    pub fn insert(self, guards: &mut Guards<'_, 'c>, version: &Version<'c>) {
        let speculated = self.accesses.iter().filter(|(access, ..)| access.has_mark(tags::SPECULATED));
        let speculated: HashSet<_> = speculated.filter_map(|(access, ..)| access.address()).collect();
        // A load and a store of one place share their index, and so its conversion.
        let mut elements = HashMap::new();
        for (access, scan, has_addresses) in self.accesses {
            let Some(address) = access.address() else { continue };
            let size = guards.layout.store_size(access.accessed_type()) as i64;
            let target = Scanned { address, size, scan, has_addresses, is_speculated: speculated.contains(&address) };
            let Some(element) = *elements.entry(target).or_insert_with(|| element(guards, version, target)) else {
                continue;
            };
            access.set_operand(access.operands().count() - 1, element);
            access.clear_mark(tags::SPECULATED);
            if access.is(Opcode::Store) && !access.operand(0).is_private() {
                let value = Builder::before(guards.module, access).freeze(access.operand(0));
                value.set_private();
                access.set_operand(0, value);
            }
        }
        crate::pointers::derived_from(self.pointers)
            .into_iter()
            .filter(|&it| is_dead(it))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(Value::erase);
    }
}

fn is_dead(pointer: Value) -> bool {
    pointer.is(Opcode::GetElementPtr) && pointer.users().into_iter().all(is_dead)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scanned<'c> {
    address: Value<'c>,
    size: i64,
    scan: Scan,
    has_addresses: bool,
    is_speculated: bool,
}

/// The part of an address that stays in one array: the scanned one, or one inside each of its elements.
#[derive(Default)]
struct Part<'c> {
    /// The bytes of an inner array.
    size: i64,
    /// Indices, each with its scale.
    public: Vec<(Value<'c>, i64)>,
    private: Vec<(Value<'c>, i64)>,
}

impl Part<'_> {
    /// 0 without a private index.
    fn stride(&self) -> i64 {
        self.private.iter().fold(0, |stride, &(_, scale)| gcd(stride, scale.max(1)))
    }
}

/// The pointer that an address starts from, and its parts, outermost first. Each has a private index, if any has.
fn parts<'c>(builder: &Builder<'_, 'c>, layout: &Layout, address: Value<'c>) -> (Value<'c>, Vec<Part<'c>>) {
    let mut geps: Vec<_> = std::iter::successors(Some(address), |&it| layout.gep(it).map(|gep| gep.base)).collect();
    let (start, mut parts) = (geps.pop().unwrap_or(address), vec![Part::default()]);
    let drop_if_public = |parts: &mut Vec<Part<'c>>| {
        if let [.., outer, inner] = &mut parts[..]
            && inner.private.is_empty()
        {
            outer.public.append(&mut inner.public);
            parts.pop();
        }
    };
    let enter = |parts: &mut Vec<Part<'c>>, size: i64| {
        let outer = parts.iter().map(Part::stride).rfind(|&stride| stride > 0);
        if outer.is_some_and(|stride| size < stride) {
            drop_if_public(parts);
            parts.push(Part { size, ..Part::default() });
        }
    };
    for (gep, step) in geps.into_iter().rev().flat_map(|gep| Move::of(layout, gep).into_iter().map(move |it| (gep, it)))
    {
        let term = match step {
            Move::Index { operand, scale, count } => {
                count.into_iter().for_each(|count| enter(&mut parts, count.saturating_mul(scale)));
                (gep.operand(operand), scale)
            }
            Move::Field { offset, .. } | Move::Array { offset, .. } | Move::Offset(offset) => {
                (builder.int(64, offset), 1)
            }
            Move::Expect { .. } => continue,
        };
        let last = parts.len() - 1;
        if term.0.is_private() { &mut parts[last].private } else { &mut parts[last].public }.push(term);
        if let Move::Array { size: Some(size), .. } = step {
            enter(&mut parts, size);
        }
    }
    drop_if_public(&mut parts);
    (start, parts)
}

/// `None` if only a claim made the index private.
fn element<'c>(guards: &mut Guards<'_, 'c>, version: &Version<'c>, target: Scanned<'c>) -> Option<Value<'c>> {
    use Opcode::{Add, Mul, SDiv, SRem, Sub};
    let Scanned { address, scan, has_addresses, is_speculated, .. } = target;
    let builder = Builder::before(guards.module, address.next()?);
    builder.locate_at(address);
    let (zero, origin) = (builder.int(64, 0), root(address));
    let (pointer, parts) = parts(&builder, guards.layout, address);
    let stride = Some(parts[0].stride()).filter(|&stride| stride > 0)?;
    let public = |part: &Part<'c>| sum(&builder, zero, part.public.iter().copied());
    let private = |start, part: &Part<'c>| {
        sum(&builder, start, part.private.iter().map(|&(index, scale)| (index, scale / part.stride())))
    };
    let mut base = builder.offset(pointer, public(&parts[0]));
    let first = builder.freeze(zero);
    let (mut index, mut row) = (private(zero, &parts[0]), Vec::new());
    for (depth, part) in parts.iter().enumerate().skip(1) {
        // The public offset gives the place within an element, and the element that the private index counts from.
        let (offset, step) = (public(part), builder.int(64, part.stride()));
        let inside = builder.binary(SRem, builder.binary(Add, builder.binary(SRem, offset, step), step), step);
        let start = builder.binary(SDiv, builder.binary(Sub, offset, inside), step);
        let needed = if depth + 1 == parts.len() { target.size.min(part.size) } else { 1 };
        let room = builder.binary(Sub, builder.int(64, part.size - needed + part.stride()), inside);
        let count = builder.binary(SDiv, room, step);
        index = builder.binary(Add, builder.binary(Mul, index, count), private(start, part));
        base = builder.offset(base, inside);
        row.extend([count, step]);
    }

    let (mut within, before, after) = match scan {
        Scan::Array { gep, operand, size } => {
            let gep = version.values[gep];
            let indices: Vec<_> = gep.operands().take(operand).skip(1).collect();
            (builder.index(gep.source_type()?, gep.operand(0), &indices), 0, size)
        }
        Scan::Around { gep, before, after } => (version.values[gep].operand(0), before, after.unwrap_or(i64::MAX)),
        Scan::Object => (origin, i64::MAX, i64::MAX),
    };
    let mut range = [before, after].map(|bytes| builder.int(64, bytes));
    let size = builder.int(64, if after == i64::MAX { 1 } else { after });
    if let Some(is_safe) = is_speculated.then(|| guards.is_readable(&builder, within, size)).flatten() {
        let scratch = guards.scratch(true);
        [base, within] = [base, within].map(|pointer| builder.select(is_safe, pointer, scratch));
        range = range.map(|bytes| builder.select(is_safe, bytes, zero));
    }
    let (stride, has_addresses) = (builder.int(64, stride), builder.int(32, has_addresses.into()));
    let element = builder.indexed(Indexed { base, index, stride, within, range, has_addresses, row });
    for new in std::iter::successors(first.next(), |it| it.next()).take_while(|&it| it != element) {
        if new.operands().any(Value::is_private) {
            new.set_private();
        }
    }
    first.erase();
    Some(element)
}

/// Zeroes the locals that may pass through registers into a scanned array with some of their elements unwritten. The
/// analysis follows larger structs, which are copied in memory.
pub fn zero_small_structs<'c>(module: &Module<'c>, layout: &Layout, function: Value<'c>) {
    const IN_REGISTERS: u64 = 16;
    fn has_parts(ty: Type) -> bool {
        let is_union = ty.struct_name().is_some_and(|name| name.starts_with("union."));
        is_union || ty.fields().into_iter().flatten().any(|field| field.elements().is_some() || has_parts(field))
    }
    let entry = function.entry().map(|entry| entry.instructions()).unwrap_or_default();
    let Some(&start) = entry.iter().find(|it| !it.is(Opcode::Alloca)) else { return };
    for &slot in entry.iter().take_while(|&&it| it != start).filter(|slot| !slot.has_mark(Mark::Memory)) {
        if let Some(ty) = slot.allocated_type().filter(|&ty| layout.size(ty) <= IN_REGISTERS && has_parts(ty)) {
            let builder = Builder::before(module, start);
            builder.memset(slot, builder.int(8, 0), builder.int(64, layout.size(ty) as i64));
        }
    }
}
