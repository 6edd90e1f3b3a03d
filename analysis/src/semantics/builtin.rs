//! What the library's functions do to memory, and which calls allocate or free it.

use smallvec::SmallVec;

use super::effects::PointerAccess;
use super::library::LibraryCall;
use crate::ir::{
    Attr, AttributeValue, Body, CallSite, Constant, Function, ModRef, Module, Operand,
};
use crate::source::Name;

/// A call of a function that the module only declares, and that means what its name says.
#[derive(Clone, Copy)]
pub struct Builtin<'a> {
    pub function: LibraryCall,
    pub name: Name,
    site: CallSite<'a>,
    body: &'a Body,
}

/// Memory must be freed by a function of the family that allocated it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Malloc,
    New,
    NewArray,
    /// One that is known only by its `allockind`.
    Other,
}

impl<'a> Builtin<'a> {
    pub fn of(
        module: &Module,
        caller: &Function,
        body: &'a Body,
        site: CallSite<'a>,
    ) -> Option<Builtin<'a>> {
        let callee = site.callee?;
        if callee.body.is_some() || site.intrinsic.is_some() {
            return None;
        }
        let name = callee.global.name;
        let function = LibraryCall::of(&site, name)?;
        let attributes = module.attributes(&caller.attributes);
        let is_switched_off = attributes.text("no-builtins").is_some()
            || attributes.text(&format!("no-builtin-{name}")).is_some();
        if is_switched_off {
            return None;
        }
        Some(Builtin { function, name, site, body })
    }

    fn has_alloc_kind(&self, wanted: &str) -> bool {
        match self.site.attributes().get(Attr::AllocKind) {
            Some(AttributeValue::Word(kinds)) => kinds.as_str().split(',').any(|it| it == wanted),
            _ => false,
        }
    }

    /// The family of the new object that it returns, if it returns one.
    pub fn allocates(&self) -> Option<Family> {
        if !self.site.instruction.ty.is_pointer() {
            return None;
        }
        // The forms of `new` with more parameters may be a placement, which allocates nothing.
        match (self.function, self.name.as_str()) {
            (LibraryCall::Malloc | LibraryCall::Calloc | LibraryCall::Realloc, _) => {
                Some(Family::Malloc)
            }
            (_, "_Znwm" | "_Znwj") => Some(Family::New),
            (_, "_Znam" | "_Znaj") => Some(Family::NewArray),
            _ => self.has_alloc_kind("alloc").then_some(Family::Other),
        }
    }

    /// The pointer that it certainly frees. `realloc` has none, since it may fail.
    pub fn frees(&self) -> Option<(&'a Operand, Family)> {
        let arguments = self.site.instruction.arguments();
        let (index, family) = match (self.function, self.name.as_str()) {
            (LibraryCall::Free, _) => (0, Family::Malloc),
            (_, "_ZdlPv" | "_ZdlPvm" | "_ZdlPvj") => (0, Family::New),
            (_, "_ZdaPv" | "_ZdaPvm" | "_ZdaPvj") => (0, Family::NewArray),
            _ if self.has_alloc_kind("free") => {
                let is_freed =
                    |&index: &usize| self.site.argument_attributes(index).has(Attr::AllocPtr);
                ((0..arguments.len()).find(is_freed)?, Family::Other)
            }
            _ => return None,
        };
        let pointer = arguments.get(index).filter(|pointer| pointer.ty.is_pointer())?;
        Some((pointer, family))
    }

    fn literal(&self, index: usize) -> Option<u64> {
        let argument = self.site.instruction.arguments().get(index)?;
        self.body.constant(argument.value).and_then(Constant::as_u64)
    }

    /// The bytes of the object that it allocates, if they are a literal.
    pub fn allocated_size(&self) -> Option<u64> {
        match (self.function, self.allocates()?) {
            (LibraryCall::Calloc, _) => self.literal(0)?.checked_mul(self.literal(1)?),
            (LibraryCall::Realloc, _) => self.literal(1),
            (_, Family::Other) => None,
            _ => self.literal(0),
        }
    }

    /// All that it does to the program's memory but for `errno`, if that is known.
    pub fn accesses(&self) -> Option<SmallVec<[PointerAccess<'a>; 2]>> {
        let (read, write, length) = (ModRef::READ, ModRef::WRITE, self.literal(2));
        let by_argument: &[(ModRef, Option<u64>)] = match self.function {
            LibraryCall::MemCpy | LibraryCall::MemMove => &[(write, length), (read, length)],
            LibraryCall::MemSet => &[(write, length)],
            // A comparison may stop at the first difference, so its length is only a limit.
            LibraryCall::MemCmp | LibraryCall::BCmp => &[(read, None), (read, None)],
            LibraryCall::StrLen => &[(read, None)],
            LibraryCall::Free => &[(write, None)],
            LibraryCall::Realloc => &[(ModRef::all(), None)],
            LibraryCall::Malloc | LibraryCall::Calloc => &[],
            LibraryCall::Abs | LibraryCall::FindFirstSet => &[],
            _ => return None,
        };
        let arguments = self.site.instruction.arguments().iter().zip(by_argument);
        let accesses = (1..).zip(arguments).map(|(operand, (pointer, &(access, size)))| {
            PointerAccess { pointer, operand, access, size }
        });
        Some(accesses.collect())
    }

    /// For `printf` and its kin, which argument is the format. The values follow it.
    pub fn format_position(&self) -> Option<usize> {
        let position = match self.name.as_str() {
            "printf" => 0,
            "fprintf" | "sprintf" | "__printf_chk" => 1,
            "snprintf" | "__fprintf_chk" => 2,
            "__sprintf_chk" => 3,
            "__snprintf_chk" => 4,
            _ => return None,
        };
        let ty = self.site.call.ty.as_function()?;
        (ty.variadic && ty.parameters.len() == position + 1).then_some(position)
    }
}
