//! Replaces each private value of a function by a handle. `release` counts the references afterwards.

use std::collections::HashMap;

use inkwell::module::Module;
use mpcc_abi::{ASSERT_FUNCTION, Cast, Function, REVEAL_PREFIX};
use mpcc_ir::{Bridge, Builder, Cfg, Diagnostic, Indexed, Layout, Mark, Opcode, Type, Value};

use super::{Signatures, after, unsupported};

pub fn lower<'c>(
    module: &Module<'c>,
    layout: &Layout,
    signatures: &Signatures<'c>,
    function: Value<'c>,
) -> Result<(), Diagnostic> {
    let stand_ins = signatures.stand_ins(function);
    let builder = Builder::at_end(module, function.entry().expect("a body"));
    let mut lowering = Lowering {
        builder,
        layout,
        signatures,
        handles: stand_ins.iter().copied().collect(),
        replaced: stand_ins.iter().map(|&(stand_in, _)| stand_in).filter(|it| it.is_instruction()).collect(),
    };
    // In this order, only a phi can use a value that has no handle yet.
    let instructions: Vec<_> = Cfg::new(function).order().iter().flat_map(|block| block.instructions()).collect();
    for &instruction in &instructions {
        if !lowering.handles.contains_key(&instruction) {
            lowering.instruction(instruction)?;
        }
    }
    for &phi in instructions.iter().filter(|it| it.is(Opcode::Phi)) {
        lowering.fill_phi(phi)?;
    }
    lowering.replaced.into_iter().rev().for_each(Value::erase);
    Ok(())
}

struct Lowering<'a, 'm, 'c> {
    builder: Builder<'m, 'c>,
    layout: &'a Layout,
    signatures: &'a Signatures<'c>,
    /// The handle of each private value.
    handles: HashMap<Value<'c>, Value<'c>>,
    /// The instructions to erase at the end.
    replaced: Vec<Value<'c>>,
}

/// What an instruction became.
enum Lowered<'c> {
    Handle(Value<'c>),
    /// A public value, a handle that batching asked for, or a call without a result.
    Same(Value<'c>),
}

impl<'c> Lowering<'_, '_, 'c> {
    fn instruction(&mut self, instruction: Value<'c>) -> Result<(), Diagnostic> {
        self.builder.move_before(instruction);
        let scans =
            |user: Value<'c>| user.address() == Some(instruction) && scalar_width(user.accessed_type()).is_some();
        if instruction.as_indexed().is_some() {
            if let Some(user) = instruction.users().into_iter().find(|&user| !scans(user)) {
                return Err(unsupported(user));
            }
            self.replaced.push(instruction);
            return Ok(());
        }
        match self.translate(instruction) {
            Some(Lowered::Handle(handle)) => {
                if handle.is_instruction() && handle.name().is_empty() {
                    let name = instruction.name();
                    instruction.set_name("");
                    handle.set_name(&name);
                }
                self.handles.insert(instruction, handle);
            }
            Some(Lowered::Same(value)) if instruction.is_used() => instruction.replace_uses_with(value),
            Some(Lowered::Same(_)) => {}
            None => return self.keep(instruction),
        }
        self.replaced.push(instruction);
        Ok(())
    }

    /// An instruction that has no runtime call runs natively, so its operands must be public. Its result may be
    /// private all the same, because of a claim.
    fn keep(&mut self, instruction: Value<'c>) -> Result<(), Diagnostic> {
        if instruction.operands().any(|operand| self.is_private(operand)) {
            return Err(unsupported(instruction));
        }
        if instruction.is_private() && !instruction.ty().is_void() && instruction.runtime_call().is_none() {
            instruction.clear_private();
            self.builder.move_before(after(instruction));
            self.builder.locate_at(instruction);
            let handle = self.handle(instruction);
            self.handles.insert(instruction, handle);
        }
        Ok(())
    }

    fn translate(&self, it: Value<'c>) -> Option<Lowered<'c>> {
        let builder = &self.builder;
        match it.opcode()? {
            Opcode::Call => return self.call(it),
            Opcode::Store => return self.store(it.operand(0), it.operand(1)).map(Lowered::Same),
            Opcode::Return if self.signatures.returns_handle(it.function()?) => {
                return Some(Lowered::Same(builder.ret(Some(self.handle(it.operand(0))))));
            }
            _ if !it.is_private() => return None,
            _ => {}
        }
        let handle = match it.opcode()? {
            Opcode::Phi => builder.phi(self.pointer_type(), &[]),
            Opcode::Freeze => self.handle(it.operand(0)),
            Opcode::BitCast => {
                scalar_width(it.ty()).and(scalar_width(it.operand(0).ty())).map(|_| self.handle(it.operand(0)))?
            }
            Opcode::Load => self.load(it)?,
            Opcode::Select => self.select(it)?,
            _ => self.arithmetic(it)?,
        };
        Some(Lowered::Handle(handle))
    }

    fn arithmetic(&self, it: Value<'c>) -> Option<Value<'c>> {
        let width = scalar_width(it.ty())?;
        scalar_width(it.operands().next()?.ty())?;
        if let Some(cast) = it.cast_code() {
            return Some(self.cast(cast, self.handle(it.operand(0)), width));
        }
        let code = self.builder.int(32, it.binary_code()? as i64);
        Some(self.builder.runtime(Function::Binary, &[code, self.handle(it.operand(0)), self.handle(it.operand(1))]))
    }

    fn select(&self, it: Value<'c>) -> Option<Value<'c>> {
        let condition = it.operand(0);
        scalar_width(if self.is_private(condition) { it.ty() } else { condition.ty() })?;
        let (yes, no) = (self.handle(it.operand(1)), self.handle(it.operand(2)));
        Some(match self.handles.get(&condition) {
            Some(&condition) => self.builder.runtime(Function::Select, &[condition, yes, no]),
            None => self.builder.select(condition, yes, no),
        })
    }

    fn load(&self, it: Value<'c>) -> Option<Value<'c>> {
        let from = Some(it.operand(0)).filter(|&from| !self.is_private(from))?;
        let Some(width) = scalar_width(it.ty()).filter(|_| !it.has_mark(Mark::Bytes)) else {
            return Some(self.snapshot(from, it.ty()));
        };
        let stored = width.next_multiple_of(8);
        let handle = self.access([Function::Load, Function::LoadIndexed], from, self.builder.int(32, stored.into()));
        Some(if stored == width { handle } else { self.cast(Cast::Trunc, handle, width) })
    }

    fn store(&self, value: Value<'c>, to: Value<'c>) -> Option<Value<'c>> {
        // At a private index, a public value is stored like a private one.
        let is_ours = to.as_indexed().is_some() || (self.is_private(value) && !self.is_private(to));
        let mut handle = is_ours.then(|| self.handle(value))?;
        if let Some(width) = scalar_width(value.ty()).filter(|width| width % 8 != 0) {
            handle = self.cast(Cast::ZExt, handle, width.next_multiple_of(8));
        }
        Some(self.access([Function::Store, Function::StoreIndexed], to, handle))
    }

    /// Calls the first function for a public address, and the second for one with a private index.
    fn access(&self, [plain, scanning]: [Function; 2], address: Value<'c>, last: Value<'c>) -> Value<'c> {
        let builder = &self.builder;
        let Some(Indexed { base, index, stride, within, range: [before, after], has_addresses, row }) =
            address.as_indexed()
        else {
            return builder.runtime(plain, &[address, last]);
        };
        let list = || builder.stack_slot(stride.ty().array(row.len() as u64));
        let (rank, axes) =
            (builder.int(64, row.len() as i64 / 2), if row.is_empty() { base.ty().zero() } else { list() });
        for (&word, at) in row.iter().zip(0..) {
            builder.store(word, builder.offset(axes, builder.int(64, 8 * at)));
        }
        let index = self.handle(index);
        builder.runtime(scanning, &[base, index, stride, within, before, after, has_addresses, rank, axes, last])
    }

    fn call(&self, call: Value<'c>) -> Option<Lowered<'c>> {
        let (callee, arguments) = (call.callee()?, call.arguments());
        if let Some((op, parameter)) = call.builtin() {
            let [op, width, parameter] =
                [op as u32, scalar_width(call.ty())?, parameter].map(|code| self.builder.int(32, code.into()));
            let (first, second) = (self.handle(*arguments.first()?), arguments.get(1).map(|&it| self.handle(it)));
            let arguments = [op, first, second.unwrap_or(first), width, parameter];
            return Some(Lowered::Handle(self.builder.runtime(Function::Builtin, &arguments)));
        }
        if let Some(condition) = call.asserted() {
            return Some(Lowered::Same(self.builder.runtime(Function::Assert, &[self.handle(condition)])));
        }
        match call.bridge() {
            Some(Bridge::Handle) => return Some(Lowered::Same(self.handle(arguments[0]))),
            Some(Bridge::Scalar) => return Some(Lowered::Handle(arguments[0])),
            None if callee.name().starts_with(REVEAL_PREFIX) => return self.reveal(call, *arguments.first()?),
            None => {}
        }

        let twin = self.signatures.twin(callee).filter(|_| call.called_type() == callee.value_type())?;
        let parameters = callee.parameters();
        let pass = |(index, argument): (usize, Value<'c>)| match parameters.get(index) {
            Some(parameter) if parameter.is_private() => Some(self.handle(argument)),
            _ => (!self.is_private(argument)).then_some(argument),
        };
        let arguments: Vec<_> = arguments.into_iter().enumerate().map(pass).collect::<Option<_>>()?;
        let result = self.builder.call_instead_of(call, twin, &arguments);
        Some(if callee.returns_private() { Lowered::Handle(result) } else { self.public_result(call, result) })
    }

    fn reveal(&self, call: Value<'c>, value: Value<'c>) -> Option<Lowered<'c>> {
        // Even a public value waits for the assertions.
        if !self.is_private(value) && self.builder.module().get_function(ASSERT_FUNCTION).is_none() {
            return Some(self.public_result(call, value));
        }
        let (handle, width) = (self.handle(value), scalar_width(call.ty())?);
        let bits = self.builder.resize(self.builder.runtime(Function::Reveal, &[handle]), width, false);
        Some(self.public_result(call, self.builder.cast(Opcode::BitCast, bits, call.ty())))
    }

    fn public_result(&self, call: Value<'c>, value: Value<'c>) -> Lowered<'c> {
        if call.is_private() { Lowered::Handle(self.handle(value)) } else { Lowered::Same(value) }
    }

    fn fill_phi(&self, phi: Value<'c>) -> Result<(), Diagnostic> {
        let incoming = phi.incoming();
        let Some(&handle) = self.handles.get(&phi) else {
            let leaks = incoming.iter().any(|&(value, _)| self.is_private(value));
            return if leaks { Err(unsupported(phi)) } else { Ok(()) };
        };
        for (value, from) in incoming {
            self.builder.move_before(from.terminator().expect("a complete block"));
            // Two edges from one block must bring the same value.
            handle.add_incoming(handle.incoming_from(from).unwrap_or_else(|| self.handle(value)), from);
        }
        Ok(())
    }

    /// The handle of a private value, or a new one for a public value.
    fn handle(&self, value: Value<'c>) -> Value<'c> {
        if let Some(&handle) = self.handles.get(&value) {
            return handle;
        }
        // What C leaves undefined must still be the same at every party.
        let (builder, ty) = (&self.builder, value.ty());
        let value = if value.is_undefined() { ty.zero() } else { value };
        match scalar_width(ty) {
            Some(width) => {
                let bits = builder.cast(Opcode::BitCast, value, builder.int(width, 0).ty());
                builder.runtime(Function::Constant, &[builder.resize(bits, 64, false), builder.int(32, width.into())])
            }
            None => {
                let slot = builder.stack_slot(ty);
                builder.store(value, slot);
                self.snapshot(slot, ty)
            }
        }
    }

    fn snapshot(&self, from: Value<'c>, ty: Type<'c>) -> Value<'c> {
        self.builder.runtime(Function::LoadBytes, &[from, self.builder.int(64, self.layout.store_size(ty) as i64)])
    }

    fn cast(&self, cast: Cast, handle: Value<'c>, width: u32) -> Value<'c> {
        let builder = &self.builder;
        builder.runtime(Function::Cast, &[builder.int(32, cast as i64), handle, builder.int(32, width.into())])
    }

    fn is_private(&self, value: Value<'c>) -> bool {
        self.handles.contains_key(&value)
    }

    fn pointer_type(&self) -> Type<'c> {
        mpcc_ir::ModuleExt::pointer_type(self.builder.module())
    }
}

/// The width of a number that a handle holds as an integer. Values of other types only travel, as snapshots.
fn scalar_width(ty: Type) -> Option<u32> {
    ty.int_width().filter(|&width| width <= 64).or(ty.real_width())
}
