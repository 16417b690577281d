//! Calls of the runtime, and the bridges between private scalars and its handles.

use mpcc_abi::{ASSERT_FUNCTION, Binary, Builtin, Cast, Element, Function, Kind, REVEAL_PREFIX};

use crate::{Builder, ModuleExt, Opcode, Predicate, Value};

const HANDLE_PREFIX: &str = "mpcc.handle.";
const BUILTIN_PREFIX: &str = "mpcc.builtin.";
const SCALAR_PREFIX: &str = "mpcc.scalar.";
const MASKED_PREFIX: &str = "mpcc.masked.";
const INDEXED: &str = "mpcc.indexed";

/// The operands of `mpcc.indexed`, which stands for an address with a private index. They mean what they mean to
/// [`Function::LoadIndexed`].
pub struct Indexed<'c> {
    pub base: Value<'c>,
    pub index: Value<'c>,
    pub stride: Value<'c>,
    pub within: Value<'c>,
    /// The bytes before and after `within`.
    pub range: [Value<'c>; 2],
    pub has_addresses: Value<'c>,
    /// The count and then the stride of each axis of a row.
    pub row: Vec<Value<'c>>,
}

/// A call that joins scalars and handles in batched IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bridge {
    /// `ptr @mpcc.handle.iN(iN)`.
    Handle,
    /// `iN @mpcc.scalar.iN(ptr)`.
    Scalar,
}

/// A call that opens something to all parties.
#[derive(Clone, Copy, Debug)]
pub enum Reveal<'c> {
    /// `mpcc_reveal` of a number.
    Scalar(Value<'c>),
    /// `mpcc_reveal_array`, or `mpcc_reveal` of an `mpcc_fr` or an `mpcc_g1`.
    Array { to: Value<'c>, from: Value<'c>, count: Value<'c>, element: Element },
}

impl<'c> Builder<'_, 'c> {
    /// Calls the runtime, declaring the function if need be. Panics on arguments of the wrong number or types.
    pub fn runtime(&self, function: Function, arguments: &[Value<'c>]) -> Value<'c> {
        let module = self.module();
        let ty = |kind: &Kind| match kind {
            Kind::Void => module.void_type(),
            Kind::I32 => module.int_type(32),
            Kind::I64 => module.int_type(64),
            Kind::Address | Kind::Handle => module.pointer_type(),
        };
        let parameters: Vec<_> = function.parameters().iter().map(ty).collect();
        assert_eq!(parameters, arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>(), "{function:?}");
        self.call(module.declare(function.symbol(), ty(&function.result()).function(&parameters, false)), arguments)
    }

    /// The private result of a builtin on one or two scalars: `iN @mpcc.builtin.OP.PARAMETER.iN.iM(iM, ...)`.
    pub fn builtin(&self, op: Builtin, parameter: u32, operands: &[Value<'c>], width: u32) -> Value<'c> {
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        let name = format!("{BUILTIN_PREFIX}{op:?}.{parameter}.i{width}.{:?}", types[0]);
        let function = self.module().declare(&name, self.module().int_type(width).function(&types, false));
        let call = self.call(function, operands);
        call.set_private();
        call
    }

    /// `mpcc_assert` of a bit.
    pub fn assert(&self, condition: Value<'c>) -> Value<'c> {
        let ty = self.module().void_type().function(&[condition.ty()], false);
        self.call(self.module().declare(ASSERT_FUNCTION, ty), &[condition])
    }

    /// The same real, for an instruction that the program only runs where `mask` is set.
    pub fn masked(&self, real: Value<'c>, mask: Value<'c>) -> Value<'c> {
        let ty = real.ty().function(&[real.ty(), mask.ty()], false);
        self.call(self.module().declare(&format!("{MASKED_PREFIX}{:?}", real.ty()), ty), &[real, mask])
    }

    /// An address that only loads and stores may use.
    pub fn indexed(&self, indexed: Indexed<'c>) -> Value<'c> {
        let Indexed { base, index, stride, within, range: [before, after], has_addresses, row } = indexed;
        let fixed = [base, index, stride, within, before, after, has_addresses];
        let ty = base.ty().function(&fixed.map(Value::ty), true);
        self.call(self.module().declare(INDEXED, ty), &[&fixed[..], &row].concat())
    }

    /// The handle of a private or public scalar.
    pub fn handle(&self, scalar: Value<'c>) -> Value<'c> {
        let ty = self.module().pointer_type().function(&[scalar.ty()], false);
        self.call(self.module().declare(&format!("{HANDLE_PREFIX}{:?}", scalar.ty()), ty), &[scalar])
    }

    /// The private scalar of this width that a handle holds.
    pub fn scalar(&self, handle: Value<'c>, width: u32) -> Value<'c> {
        let ty = self.module().int_type(width).function(&[handle.ty()], false);
        let scalar = self.call(self.module().declare(&format!("{SCALAR_PREFIX}i{width}"), ty), &[handle]);
        scalar.set_private();
        scalar
    }
}

/// The runtime's view of an instruction.
impl<'c> Value<'c> {
    /// What this instruction reveals, before lowering.
    pub fn reveal(self) -> Option<Reveal<'c>> {
        match self.arguments()[..] {
            [value] if self.callee()?.name().starts_with(REVEAL_PREFIX) => Some(Reveal::Scalar(value)),
            [to, from, count, code] if self.runtime_call() == Some(Function::RevealArray) => {
                Some(Reveal::Array { to, from, count, element: Element::from_code(code.as_unsigned()? as u32)? })
            }
            _ => None,
        }
    }

    /// The bit that this instruction asserts, before lowering.
    pub fn asserted(self) -> Option<Self> {
        self.callee().filter(|callee| callee.name() == ASSERT_FUNCTION)?;
        self.arguments().first().copied().filter(|condition| condition.ty().int_width() == Some(1))
    }

    /// The real and the mask, if this is what [`Builder::masked`] makes.
    pub fn as_masked(self) -> Option<[Self; 2]> {
        self.callee().filter(|callee| callee.is_masking())?;
        self.arguments().try_into().ok()
    }

    /// Whether this is the function that [`Builder::masked`] calls.
    pub fn is_masking(self) -> bool {
        self.name().starts_with(MASKED_PREFIX)
    }

    /// The operands, if this is a call of `mpcc.indexed`.
    pub fn as_indexed(self) -> Option<Indexed<'c>> {
        self.callee().filter(|callee| callee.name() == INDEXED)?;
        let arguments = self.arguments();
        let (&[base, index, stride, within, before, after, has_addresses], row) = arguments.split_first_chunk()?;
        Some(Indexed { base, index, stride, within, range: [before, after], has_addresses, row: row.to_vec() })
    }

    /// The function of the runtime that this instruction calls.
    pub fn runtime_call(self) -> Option<Function> {
        Function::from_symbol(&self.callee()?.name())
    }

    /// The bridge that this instruction calls.
    pub fn bridge(self) -> Option<Bridge> {
        let name = self.callee()?.name();
        let kinds = [(HANDLE_PREFIX, Bridge::Handle), (SCALAR_PREFIX, Bridge::Scalar)];
        kinds.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, bridge)| bridge)
    }

    /// The builtin that this instruction calls, and its parameter.
    pub fn builtin(self) -> Option<(Builtin, u32)> {
        let name = self.callee()?.name();
        let mut parts = name.strip_prefix(BUILTIN_PREFIX)?.split('.');
        let (op, parameter) = (parts.next()?, parts.next()?.parse().ok()?);
        Some((*Builtin::ALL.iter().find(|known| format!("{known:?}") == op)?, parameter))
    }

    /// The runtime's code for an integer operation or comparison.
    pub fn binary_code(self) -> Option<Binary> {
        Some(match self.opcode()? {
            Opcode::Add => Binary::Add,
            Opcode::Sub => Binary::Sub,
            Opcode::Mul => Binary::Mul,
            Opcode::And => Binary::And,
            Opcode::Or => Binary::Or,
            Opcode::Xor => Binary::Xor,
            Opcode::Shl => Binary::Shl,
            Opcode::LShr => Binary::LShr,
            Opcode::AShr => Binary::AShr,
            Opcode::UDiv => Binary::UDiv,
            Opcode::SDiv => Binary::SDiv,
            Opcode::URem => Binary::URem,
            Opcode::SRem => Binary::SRem,
            _ => match self.predicate()? {
                Predicate::EQ => Binary::Eq,
                Predicate::NE => Binary::Ne,
                Predicate::ULT => Binary::Ult,
                Predicate::ULE => Binary::Ule,
                Predicate::UGT => Binary::Ugt,
                Predicate::UGE => Binary::Uge,
                Predicate::SLT => Binary::Slt,
                Predicate::SLE => Binary::Sle,
                Predicate::SGT => Binary::Sgt,
                Predicate::SGE => Binary::Sge,
            },
        })
    }

    /// The runtime's code for a change of width.
    pub fn cast_code(self) -> Option<Cast> {
        match self.opcode()? {
            Opcode::Trunc => Some(Cast::Trunc),
            Opcode::ZExt => Some(Cast::ZExt),
            Opcode::SExt => Some(Cast::SExt),
            _ => None,
        }
    }
}
