//! The size of one instruction on a target, in tenths of a byte.

use rustc_hash::FxHashSet;

use crate::domains::constant_address;
use crate::ir::{
    Attr, BlockId, Body, Constant, ConstantKind, Instruction, Module, Opcode, Operand, Type,
    TypeKind,
};
use crate::semantics::IntrinsicId;
use crate::source::Name;
use crate::target::{Target, Work};

/// Sizes the instructions of one function, in text order.
pub(super) struct Sizer<'a> {
    module: &'a Module,
    body: &'a Body,
    target: Target,
    block: BlockId,
    /// The addresses that the block has already put in a register: those in a global, or in a page.
    at_hand: FxHashSet<(Option<Name>, i64)>,
    total: i64,
}

/// Whether code uses a constant as an immediate, or needs it in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Immediate,
    Register,
}

impl<'a> Sizer<'a> {
    pub fn new(module: &'a Module, body: &'a Body, target: Target) -> Sizer<'a> {
        Sizer {
            module,
            body,
            target,
            block: BlockId::ENTRY,
            at_hand: FxHashSet::default(),
            total: 0,
        }
    }

    pub fn size(&mut self, instruction: &Instruction) -> i64 {
        if std::mem::replace(&mut self.block, instruction.block) != instruction.block {
            self.at_hand.clear();
        }
        self.total = 0;
        if self.is_machine_call(instruction) {
            self.add_call(instruction);
        } else if let Some(work) = self.work_of(instruction) {
            self.add_operation(instruction, work);
        }
        self.total
    }

    /// Whether values that live across an instruction must leave the scratch registers. A call that
    /// does not return, such as that of a failed assertion, has none.
    pub fn clobbers(&self, instruction: &Instruction) -> bool {
        let site = self.module.call_site(self.body, instruction);
        self.is_machine_call(instruction)
            && site.is_none_or(|it| !it.attributes().has(Attr::NoReturn))
    }

    /// Arithmetic that the machine lacks is a call too.
    fn is_machine_call(&self, instruction: &Instruction) -> bool {
        use Opcode::*;
        let is_soft = |ty: Type| matches!(*ty.scalar().kind(), TypeKind::Float(kind) if !self.target.computes(kind));
        match instruction.opcode {
            Call | Invoke => {
                let is_intrinsic = self
                    .body
                    .callee(instruction)
                    .is_some_and(|it| it.as_str().starts_with("llvm."));
                !is_intrinsic
                    || IntrinsicId::of(self.body, instruction) == Some(IntrinsicId::Transfer)
            }
            UDiv | SDiv | URem | SRem => {
                instruction.ty.integer_bits().is_some_and(|bits| !self.target.divides(bits))
            }
            FRem => true,
            FAdd | FSub | FMul | FDiv | FCmp | FpTrunc | FpExt | FpToUi | FpToSi | UiToFp
            | SiToFp => is_soft(instruction.ty) || is_soft(instruction.operands[0].ty),
            _ => false,
        }
    }

    /// `None` for an instruction that leaves no code.
    fn work_of(&self, instruction: &Instruction) -> Option<Work> {
        use Opcode::*;
        Some(match instruction.opcode {
            Trunc | BitCast | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast | Freeze
            | Unreachable | ExtractValue | InsertValue | Alloca | LandingPad => return None,
            Call if instruction.ty == Type::VOID => return None,
            Add | Sub | And | Or | Xor => Work::Arithmetic,
            Mul => Work::Multiply,
            UDiv | SDiv | URem | SRem => Work::Divide,
            Shl | LShr | AShr => Work::Shift,
            ZExt | SExt => Work::Extend,
            ICmp => Work::Compare,
            Select | Call => Work::Select,
            Load => Work::Load,
            Store | CmpXchg | AtomicRmw | Fence => Work::Store,
            GetElementPtr if instruction.operands[1..].iter().all(|it| !it.value.is_local()) => {
                Work::Offset
            }
            GetElementPtr => Work::Index,
            Phi => Work::Phi,
            Br if instruction.operands.is_empty() => Work::Jump,
            Br | IndirectBr => Work::Branch,
            Switch => Work::Case,
            Ret | Resume => Work::Return,
            _ => Work::Float,
        })
    }

    fn add(&mut self, work: Work, count: i64) {
        self.total += self.target.size_of(work) * count;
    }

    fn add_operation(&mut self, instruction: &Instruction, work: Work) {
        let widest = instruction.operands.iter().map(|it| it.ty).chain([instruction.ty]);
        let (count, operands, wanted) = match work {
            Work::Case => (instruction.labels.len() as i64, &[][..], Wanted::Immediate),
            Work::Offset | Work::Index => (1, &instruction.operands[..1], Wanted::Register),
            Work::Extend => (1, &[][..], Wanted::Immediate),
            _ => {
                let registers = widest.map(|ty| registers_for(self.target, ty)).max().unwrap_or(1);
                let is_moved = matches!(
                    work,
                    Work::Store | Work::Phi | Work::Select | Work::Return | Work::Multiply
                );
                let operands = if instruction.opcode.is_call() {
                    instruction.arguments()
                } else {
                    &instruction.operands
                };
                (registers, operands, if is_moved { Wanted::Register } else { Wanted::Immediate })
            }
        };
        self.add(work, count);
        operands.iter().for_each(|operand| self.add_constant(operand, wanted));
    }

    fn add_call(&mut self, call: &Instruction) {
        self.add(Work::Call, 1);
        let arguments = if call.opcode.is_call() { call.arguments() } else { &call.operands };
        let mut registers = 0;
        for argument in arguments {
            registers += registers_for(self.target, argument.ty);
            if argument.value.is_local() {
                self.add(Work::Argument, registers_for(self.target, argument.ty));
            } else {
                self.add_constant(argument, Wanted::Register);
            }
        }
        self.add(Work::StackArgument, (registers - self.target.argument_registers()).max(0));
    }

    fn add_constant(&mut self, operand: &Operand, wanted: Wanted) {
        const PAGE: i64 = 128;
        let Some(constant) = self.body.constant(operand.value) else { return };
        let is_at_hand = constant_address(self.module, constant).is_some_and(|(global, offset)| {
            !self.at_hand.insert((global, if global.is_some() { 0 } else { offset / PAGE }))
        });
        match loading(constant) {
            _ if is_at_hand => self.add(Work::Offset, 1),
            Some(Work::SmallConstant) if wanted == Wanted::Immediate => {}
            Some(work) => self.add(work, 1),
            None => {}
        }
    }
}

/// How many registers a value takes.
pub(super) fn registers_for(target: Target, ty: Type) -> i64 {
    const MOST: u32 = 8;
    let bits = match ty.kind() {
        TypeKind::Integer(bits) => *bits,
        TypeKind::Float(kind) if !target.computes(*kind) => kind.bits(),
        _ => return 1,
    };
    bits.div_ceil(target.register_bits.max(1)).min(MOST).into()
}

/// What it takes to put a constant in a register.
fn loading(constant: &Constant) -> Option<Work> {
    Some(match (&constant.kind, constant.as_i64()) {
        (ConstantKind::Undef | ConstantKind::Poison, _) => return None,
        (ConstantKind::Null | ConstantKind::Zero, _) | (_, Some(-128..=255)) => Work::SmallConstant,
        (_, Some(-32_768..=65_535)) => Work::MediumConstant,
        (ConstantKind::Global(_) | ConstantKind::Expression(_), _) => Work::Address,
        _ => Work::LargeConstant,
    })
}

/// The size of the code that passes a constant, or else a value that is at hand, as an argument.
pub(super) fn of_argument(target: Target, constant: Option<&Constant>) -> i64 {
    let work = constant.map_or(Some(Work::Argument), loading);
    work.map_or(0, |work| target.size_of(work))
}
