//! What an instruction does besides giving a result, by its text and its callee's attributes alone.

use smallvec::{SmallVec, smallvec};

use super::intrinsic::{IntrinsicCall, IntrinsicId, Role};
use crate::ir::{
    Attr, Body, CallSite, Constant, ConstantKind, Detail, Flags, Instruction, MemoryEffects,
    MemoryLocation, ModRef, Module, Opcode, Operand, Ordering, Type,
};

/// The effects of one instruction. Each is worked out when it is asked for.
#[derive(Clone, Copy)]
pub struct Effects<'a> {
    module: &'a Module,
    body: &'a Body,
    instruction: &'a Instruction,
    class: Class<'a>,
}

#[derive(Clone, Copy)]
enum Class<'a> {
    /// It touches no memory.
    Inert,
    /// It touches the memory at one address.
    Access(ModRef),
    Fence,
    /// It may touch any memory, on behalf of the variable arguments or an exception.
    Runtime,
    /// It starts, ends or waits for a parallel task.
    Task,
    Call(CallSite<'a>),
    /// A line with an error, which may do anything.
    Unknown,
}

/// What an instruction may do through one of its operands.
#[derive(Clone, Copy)]
pub struct PointerAccess<'a> {
    /// A pointer, or a vector of them.
    pub pointer: &'a Operand,
    /// Its place among the instruction's operands.
    pub operand: usize,
    pub access: ModRef,
    /// In bytes from the pointer on. Without it, the access may lie anywhere in the object.
    pub size: Option<u64>,
}

/// A way of communicating with another thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Synchronization {
    Volatile,
    Fence,
    OrderedAtomic,
    Task,
    /// A call that is not known to be `nosync`, or a line with an error.
    Callee,
}

impl<'a> Effects<'a> {
    pub fn of(module: &'a Module, body: &'a Body, instruction: &'a Instruction) -> Effects<'a> {
        use Opcode::*;
        let class = match instruction.opcode {
            Load => Class::Access(ModRef::READ),
            Store => Class::Access(ModRef::WRITE),
            CmpXchg | AtomicRmw => Class::Access(ModRef::all()),
            Fence => Class::Fence,
            VaArg | CatchPad | CatchRet => Class::Runtime,
            Fork | Halt | Join | Detach | Reattach | Sync => Class::Task,
            Call | Invoke | CallBr => {
                module.call_site(body, instruction).map_or(Class::Unknown, Class::Call)
            }
            Broken => Class::Unknown,
            Ret | Br | Switch | IndirectBr | Resume | CatchSwitch | CleanupRet | Unreachable
            | LandingPad | CleanupPad | Alloca | Phi | Select | Freeze | Add | Sub | Mul | UDiv
            | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul
            | FDiv | FRem | FNeg | ICmp | FCmp | Trunc | ZExt | SExt | FpTrunc | FpExt | FpToUi
            | FpToSi | UiToFp | SiToFp | PtrToInt | PtrToAddr | IntToPtr | BitCast
            | AddrSpaceCast | GetElementPtr | ExtractElement | InsertElement | ShuffleVector
            | ExtractValue | InsertValue => Class::Inert,
        };
        Effects { module, body, instruction, class }
    }

    pub fn of_call(module: &'a Module, body: &'a Body, site: CallSite<'a>) -> Effects<'a> {
        Effects { module, body, instruction: site.instruction, class: Class::Call(site) }
    }

    pub fn call_site(&self) -> Option<&CallSite<'a>> {
        match &self.class {
            Class::Call(site) => Some(site),
            _ => None,
        }
    }

    fn intrinsic(&self) -> Option<IntrinsicCall<'a>> {
        IntrinsicCall::of(self.body, self.instruction)
    }

    fn literal(&self, operand: &Operand) -> Option<u64> {
        self.body.constant(operand.value).and_then(Constant::as_u64)
    }

    /// What it may do to memory. `ArgMem` is what it reaches through its own operands.
    pub fn memory(&self) -> MemoryEffects {
        let touched = match &self.class {
            Class::Inert | Class::Task => return MemoryEffects::NONE,
            Class::Fence | Class::Runtime | Class::Unknown => return MemoryEffects::ANY,
            // What another thread has written becomes visible here, or the other way round.
            Class::Access(_) if self.ordering() > Some(Ordering::Monotonic) => {
                return MemoryEffects::ANY;
            }
            Class::Access(access) => {
                MemoryEffects::only(MemoryLocation::ArgMem, self.seen(*access))
            }
            Class::Call(site) => site.memory(),
        };
        // A volatile access may talk to a device, which is memory that the module cannot name.
        if self.is_volatile() {
            return touched | MemoryEffects::only(MemoryLocation::InaccessibleMem, ModRef::all());
        }
        touched
    }

    /// A volatile or ordered access counts as both a read and a write.
    fn seen(&self, access: ModRef) -> ModRef {
        let is_unordered = self.ordering() <= Some(Ordering::Unordered) && !self.is_volatile();
        if is_unordered { access } else { ModRef::all() }
    }

    pub fn touches_memory(&self) -> bool {
        self.memory() != MemoryEffects::NONE
    }

    pub fn may_write(&self) -> bool {
        self.memory().access().contains(ModRef::WRITE)
    }

    /// The `ArgMem` part of `memory`, operand by operand. It includes the copy that `byval` makes.
    pub fn accesses(&self) -> SmallVec<[PointerAccess<'a>; 2]> {
        match (&self.class, self.instruction.address()) {
            (Class::Access(access), Some((pointer, ty))) => {
                let operand = usize::from(self.instruction.opcode == Opcode::Store);
                let size = self.size_of(ty);
                smallvec![PointerAccess { pointer, operand, access: self.seen(*access), size }]
            }
            (Class::Call(site), _) => self.accesses_of_call(site),
            _ => SmallVec::new(),
        }
    }

    fn size_of(&self, ty: Type) -> Option<u64> {
        self.module.layout().store_size(ty)
    }

    fn accesses_of_call(&self, site: &CallSite<'a>) -> SmallVec<[PointerAccess<'a>; 2]> {
        let allowed = site.memory().at(MemoryLocation::ArgMem);
        let intrinsic = self.intrinsic();
        let length = intrinsic.and_then(|call| self.literal(call.argument(Role::Length)?));
        let mut accesses = SmallVec::new();
        for (index, pointer) in self.instruction.arguments().iter().enumerate() {
            if !pointer.ty.scalar().is_pointer() {
                continue;
            }
            let attributes = site.argument_attributes(index);
            let (access, size) = match intrinsic.map_or(Role::Value, |call| call.role(index)) {
                _ if attributes.has(Attr::ByVal) => (ModRef::READ, None),
                _ if site.has_effectful_bundle() => (allowed, None),
                Role::Read => (ModRef::READ, length),
                Role::Written => (ModRef::WRITE | allowed & attributes.memory().access(), length),
                Role::Object => (ModRef::all(), None),
                Role::Value | Role::Length | Role::Volatile | Role::Literal => {
                    (allowed & attributes.memory().access(), None)
                }
            };
            if !access.is_empty() {
                accesses.push(PointerAccess { pointer, operand: index + 1, access, size });
            }
        }
        accesses
    }

    /// The address that must be valid for it to have defined behaviour, and the type accessed there.
    /// A volatile access has none: it may go where no object is.
    pub fn dereferenced(&self) -> Option<(&'a Operand, Type)> {
        if self.is_volatile() { None } else { self.instruction.address() }
    }

    pub fn is_volatile(&self) -> bool {
        let Class::Call(site) = &self.class else {
            return self.instruction.flags.contains(Flags::VOLATILE);
        };
        match self.intrinsic() {
            Some(call) => {
                call.argument(Role::Volatile).is_some_and(|flag| self.literal(flag) != Some(0))
            }
            None => self.has_volatile_cache_policy(site),
        }
    }

    /// The buffer and image intrinsics of AMDGPU end in a cache policy, whose top bit means volatile.
    fn has_volatile_cache_policy(&self, site: &CallSite<'_>) -> bool {
        let arguments = self.instruction.arguments();
        let (Some(intrinsic), Some(policy)) = (site.intrinsic, arguments.last()) else {
            return false;
        };
        intrinsic.base_name().starts_with("amdgcn.")
            && intrinsic.is_immarg(arguments.len() - 1)
            && policy.ty == Type::I32
            && self.literal(policy).is_some_and(|bits| bits >> 31 == 1)
            && site.memory() != MemoryEffects::NONE
    }

    /// The strongest ordering of an atomic instruction or intrinsic.
    pub fn ordering(&self) -> Option<Ordering> {
        if let Some(access) = self.instruction.access() {
            return access.ordering.max(access.failure);
        }
        let is_atomic = self.intrinsic()?.id == IntrinsicId::AtomicTransfer;
        is_atomic.then_some(Ordering::Unordered)
    }

    /// Whether it is neither volatile nor atomic.
    pub fn is_simple(&self) -> bool {
        !self.is_volatile() && self.ordering().is_none()
    }

    /// How it may communicate with another thread, if it may.
    pub fn synchronization(&self) -> Option<Synchronization> {
        if self.is_volatile() {
            return Some(Synchronization::Volatile);
        }
        match &self.class {
            Class::Inert | Class::Runtime => None,
            Class::Access(_) if self.ordering() <= Some(Ordering::Unordered) => None,
            Class::Access(_) => Some(Synchronization::OrderedAtomic),
            Class::Fence => {
                let scope = self.instruction.access().and_then(|fence| fence.scope);
                let is_local = scope.is_some_and(|scope| scope.as_str() == "singlethread");
                (!is_local).then_some(Synchronization::Fence)
            }
            Class::Task => Some(Synchronization::Task),
            Class::Call(site) if self.is_nosync(site) => None,
            Class::Call(_) | Class::Unknown => Some(Synchronization::Callee),
        }
    }

    fn is_nosync(&self, site: &CallSite<'_>) -> bool {
        let attributes = site.attributes();
        let is_transfer = self.intrinsic().is_some_and(|call| call.id == IntrinsicId::Transfer);
        let is_function = site.callee.is_some() || site.intrinsic.is_some();
        attributes.has(Attr::NoSync)
            || is_transfer
            || is_function
                && site.memory() == MemoryEffects::NONE
                && !attributes.may_have(Attr::Convergent)
    }

    /// Whether an exception may come out of it, to a handler of an `invoke` or out of the function.
    /// The search for a handler goes through every frame that does not catch the exception, so a
    /// pad that may let it pass counts too.
    pub fn may_unwind(&self) -> bool {
        let instruction = self.instruction;
        match (&self.class, &instruction.detail) {
            (Class::Call(site), _) => !site.attributes().has(Attr::NoUnwind),
            (Class::Unknown, _) => true,
            (_, Detail::CatchSwitch { unwinds_to_caller }) => *unwinds_to_caller,
            (_, Detail::LandingPad { filters, .. }) => {
                let mut clauses = instruction.operands.iter().zip(filters);
                !clauses.any(|(clause, is_filter)| self.catches_all(clause, *is_filter))
            }
            _ => match instruction.opcode {
                Opcode::Resume | Opcode::CleanupPad => true,
                Opcode::CleanupRet => instruction.labels.is_empty(),
                _ => false,
            },
        }
    }

    fn catches_all(&self, clause: &Operand, is_filter: bool) -> bool {
        if is_filter {
            return clause.ty.member(0).is_none();
        }
        self.body.constant(clause.value).is_some_and(|caught| caught.kind == ConstantKind::Null)
    }

    pub fn may_free(&self) -> bool {
        match &self.class {
            // Freeing counts as a write.
            Class::Call(site) => {
                !site.attributes().has(Attr::NoFree)
                    && site.memory().access().contains(ModRef::WRITE)
            }
            Class::Unknown => true,
            Class::Inert | Class::Access(_) | Class::Fence | Class::Runtime | Class::Task => false,
        }
    }

    /// Whether it makes a volatile write, which may never complete.
    pub fn is_volatile_write(&self) -> bool {
        if !self.is_volatile() {
            return false;
        }
        match &self.class {
            Class::Access(access) => access.contains(ModRef::WRITE),
            Class::Call(site) => site.memory().access().contains(ModRef::WRITE),
            _ => true,
        }
    }

    /// Whether it is `setjmp` or the like. The intrinsic for that has no attribute to say so.
    pub fn may_return_twice(&self) -> bool {
        self.call_site().is_some_and(|site| site.attributes().has(Attr::ReturnsTwice))
            || self.intrinsic().is_some_and(|call| call.id == IntrinsicId::SetJmp)
    }

    /// Whether it may neither finish nor unwind.
    pub fn may_not_return(&self) -> bool {
        match &self.class {
            Class::Unknown => true,
            Class::Call(site) if !site.attributes().has(Attr::WillReturn) => true,
            _ => self.is_volatile_write(),
        }
    }
}
