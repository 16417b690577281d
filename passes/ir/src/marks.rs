//! The marks of `docs/ir.md`, other metadata and attributes, and debug locations.

use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, debuginfo::*, prelude::*};

use crate::{Location, Type, Value, llvm, text};

const PRIVATE_ATTRIBUTE: &str = "mpcc-private";

/// Metadata on an instruction or a global, with the node `!{i32 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// `!privacy`: the result is private.
    Private,
    /// `!privacy.bytes`: a private load that only carries a struct to a store.
    Bytes,
    /// `!privacy.memory`: an object to register, or a write that may touch one.
    Memory,
    /// `!mpcc.exported`: native code names this global or function.
    Exported,
    /// A mark that a pass keeps for itself.
    Named(&'static str),
}

impl Mark {
    fn kind(self, context: LLVMContextRef) -> u32 {
        let name = match self {
            Self::Private => "privacy",
            Self::Bytes => "privacy.bytes",
            Self::Memory => "privacy.memory",
            Self::Exported => "mpcc.exported",
            Self::Named(name) => name,
        };
        llvm!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
    }
}

/// Marks.
impl<'c> Value<'c> {
    /// Whether this is an instruction with `!privacy`, or a parameter with `"mpcc-private"`.
    pub fn is_private(self) -> bool {
        match self.attribute_slot() {
            Some((function, slot)) => function.has_private_attribute(slot),
            None => self.is_instruction() && self.has_mark(Mark::Private),
        }
    }

    /// Marks an instruction or a parameter as private. Other values are left alone.
    pub fn set_private(self) {
        match self.attribute_slot() {
            Some((function, slot)) => function.add_private_attribute(slot),
            None if self.is_instruction() => self.set_mark(Mark::Private),
            None => {}
        }
    }

    /// Whether this is a function whose result is private.
    pub fn returns_private(self) -> bool {
        self.is_function() && self.has_private_attribute(LLVMAttributeReturnIndex)
    }

    /// Marks a function's result as private.
    pub fn set_returns_private(self) {
        if self.is_function() {
            self.add_private_attribute(LLVMAttributeReturnIndex);
        }
    }

    /// Takes the private mark from an instruction, a parameter or a function's result.
    pub fn clear_private(self) {
        match self.attribute_slot().or(self.is_function().then_some((self, LLVMAttributeReturnIndex))) {
            Some((function, slot)) => {
                let (key, length) = (PRIVATE_ATTRIBUTE.as_ptr().cast(), PRIVATE_ATTRIBUTE.len() as u32);
                llvm!(LLVMRemoveStringAttributeAtIndex(function.raw(), slot, key, length));
            }
            None => self.clear_mark(Mark::Private),
        }
    }

    pub fn has_mark(self, mark: Mark) -> bool {
        let kind = mark.kind(self.ty().context());
        if self.is_instruction() {
            return !llvm!(LLVMGetMetadata(self.raw(), kind)).is_null();
        }
        if !self.is_object() {
            return false;
        }
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.raw(), &mut count));
        let found = (0..count as u32).any(|at| llvm!(LLVMValueMetadataEntriesGetKind(entries, at)) == kind);
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        found
    }

    /// Marks an instruction, a global variable or a function. Other values are left alone.
    pub fn set_mark(self, mark: Mark) {
        self.set_mark_number(mark, 1);
    }

    /// The number in an instruction's mark.
    pub fn mark_number(self, mark: Mark) -> Option<usize> {
        let kind = self.is_instruction().then(|| mark.kind(self.ty().context()))?;
        let node = Self::maybe(llvm!(LLVMGetMetadata(self.raw(), kind)))?;
        let first = (llvm!(LLVMGetMDNodeNumOperands(node.raw())) > 0).then(|| llvm!(LLVMGetOperand(node.raw(), 0)))?;
        Some(Self::maybe(first)?.as_unsigned()? as usize)
    }

    /// [`set_mark`](Self::set_mark) with another number than 1. It follows the instruction into copies.
    pub fn set_mark_number(self, mark: Mark, number: usize) {
        let context = self.ty().context();
        let number = Type::new(llvm!(LLVMInt32TypeInContext(context))).constant(number as i64);
        let mut number = llvm!(LLVMValueAsMetadata(number.raw()));
        let (kind, node) = (mark.kind(context), llvm!(LLVMMDNodeInContext2(context, &mut number, 1)));
        if self.is_instruction() {
            let node = llvm!(LLVMMetadataAsValue(context, node));
            llvm!(LLVMSetMetadata(self.raw(), kind, node));
        } else if self.is_object() {
            llvm!(LLVMGlobalSetMetadata(self.raw(), kind, node));
        }
    }

    pub fn clear_mark(self, mark: Mark) {
        let kind = mark.kind(self.ty().context());
        if self.is_instruction() {
            llvm!(LLVMSetMetadata(self.raw(), kind, std::ptr::null_mut()));
        } else if self.is_object() {
            llvm!(LLVMGlobalEraseMetadata(self.raw(), kind));
        }
    }

    /// Whether a function or a parameter has one of LLVM's own attributes, such as `noinline` or `byval`.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// The type in a parameter's attribute, such as `byval` or `sret`.
    pub fn attribute_type(self, name: &str) -> Option<Type<'c>> {
        let attribute = self.attribute(name).filter(|&attribute| llvm!(LLVMIsTypeAttribute(attribute)) != 0)?;
        Some(Type::new(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    /// Gives a function one of LLVM's own attributes.
    pub fn add_attribute(self, name: &str) {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        if self.is_function() {
            let attribute = llvm!(LLVMCreateEnumAttribute(self.ty().context(), kind, 0));
            llvm!(LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, attribute));
        }
    }

    /// Takes one of LLVM's own attributes from a function or a call.
    pub fn remove_attribute(self, name: &str) {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        if self.is_function() {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind));
        } else if self.is_call() {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self.raw(), LLVMAttributeFunctionIndex, kind));
        }
    }

    fn attribute(self, name: &str) -> Option<LLVMAttributeRef> {
        let (function, slot) =
            self.attribute_slot().or(self.is_function().then_some((self, LLVMAttributeFunctionIndex)))?;
        let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        Some(llvm!(LLVMGetEnumAttributeAtIndex(function.raw(), slot, kind))).filter(|attribute| !attribute.is_null())
    }

    fn is_object(self) -> bool {
        self.is_global_variable() || self.is_function()
    }

    fn attribute_slot(self) -> Option<(Self, u32)> {
        let index = self.parameter_index()?;
        Some((self.function()?, index as u32 + 1))
    }

    fn has_private_attribute(self, slot: u32) -> bool {
        let (key, length) = (PRIVATE_ATTRIBUTE.as_ptr().cast(), PRIVATE_ATTRIBUTE.len() as u32);
        !llvm!(LLVMGetStringAttributeAtIndex(self.raw(), slot, key, length)).is_null()
    }

    fn add_private_attribute(self, slot: u32) {
        let (key, length) = (PRIVATE_ATTRIBUTE.as_ptr().cast(), PRIVATE_ATTRIBUTE.len() as u32);
        let attribute = llvm!(LLVMCreateStringAttribute(self.ty().context(), key, length, c"".as_ptr(), 0));
        llvm!(LLVMAddAttributeAtIndex(self.raw(), slot, attribute));
    }
}

/// Debug locations.
impl Value<'_> {
    /// Where an instruction is in the source. For a function, a parameter or a global variable only the line is known.
    pub fn location(self) -> Option<Location> {
        if self.is_parameter() {
            return self.function()?.location();
        }
        if self.is_instruction() {
            return decode(self.debug_location());
        }
        let line = self.is_object().then(|| llvm!(LLVMGetDebugLocLine(self.raw()))).filter(|&line| line != 0)?;
        let file = short_text(|length| llvm!(LLVMGetDebugLocFilename(self.raw(), length)));
        Some(Location { file, line, column: 0 })
    }

    /// Gives this instruction the debug location of another in the same function.
    pub fn copy_location_from(self, other: Self) {
        if self.is_instruction() {
            // SAFETY: this is an instruction, and the location is null or a `DILocation`.
            unsafe { LLVMInstructionSetDebugLoc(self.raw(), other.debug_location()) };
        }
    }

    pub(crate) fn debug_location(self) -> LLVMMetadataRef {
        if !self.is_instruction() {
            return std::ptr::null_mut();
        }
        // SAFETY: this is an instruction.
        unsafe { LLVMInstructionGetDebugLoc(self.raw()) }
    }

    /// The start of the loop statement, which clang records on the branch back.
    pub(crate) fn loop_location(self) -> Option<Location> {
        let node = llvm!(LLVMGetMetadata(self.raw(), Mark::Named("llvm.loop").kind(self.ty().context())));
        if node.is_null() || llvm!(LLVMGetMDNodeNumOperands(node)) < 2 {
            return None;
        }
        let start = Value::maybe(llvm!(LLVMGetOperand(node, 1)))?;
        decode(llvm!(LLVMValueAsMetadata(start.raw())))
    }
}

fn decode(node: LLVMMetadataRef) -> Option<Location> {
    // SAFETY: the node's kind is checked before it is read as a location, and the file before it is read.
    unsafe {
        if node.is_null() || !matches!(LLVMGetMetadataKind(node), LLVMMetadataKind::LLVMDILocationMetadataKind) {
            return None;
        }
        let (line, column) = (LLVMDILocationGetLine(node), LLVMDILocationGetColumn(node));
        let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(node));
        (line != 0 && !file.is_null()).then(|| Location {
            file: short_text(|length| LLVMDIFileGetFilename(file, length)),
            line,
            column,
        })
    }
}

fn short_text(get: impl FnOnce(&mut u32) -> *const std::ffi::c_char) -> String {
    text(|length| {
        let mut short = 0;
        let start = get(&mut short);
        *length = short as usize;
        start
    })
}
