//! Estimates of code size, in bytes of x86-64 as `llc -O2` emits it.
//!
//! A group saves all its regions but one, and pays for the calls, their arguments and results, and
//! the new function's frame and unwind entry. Where the model is unsure it leans to "does not pay".

use crate::ir::{Attr, Body, Constant, ConstantKind, Instruction, Module, Opcode, Value};
use crate::semantics::{IntrinsicId, Pure};

const CALL: i64 = 5;
/// Moving a value that is in a register or a slot to where it is passed or kept.
pub(super) const MOVE: u8 = 3;
const ARGUMENT_REGISTERS: i64 = 6;
const RESULT_REGISTERS: i64 = 3;
const UNWIND_ENTRY: i64 = 24;
/// Aligning the stack in a function that made no call before.
const FRAME: i64 = 6;
/// Pushing and popping one register, with its unwind rules.
const SAVED_REGISTER: i64 = 8;

/// What each call site is charged for the folding and scheduling that the call prevents.
const LOST_FOLDING: i64 = 2;

/// Whether values that live across an instruction must leave the scratch registers. A call that
/// does not return, such as that of a failed assertion, has none.
pub(super) fn clobbers(module: &Module, body: &Body, instruction: &Instruction) -> bool {
    is_real_call(body, instruction)
        && module
            .call_site(body, instruction)
            .is_some_and(|it| !it.attributes().has(Attr::NoReturn))
}

/// Whether an instruction is a call in machine code too.
fn is_real_call(body: &Body, instruction: &Instruction) -> bool {
    let is_intrinsic = |name: &str| name.starts_with("llvm.") && !name.starts_with("llvm.mem");
    instruction.opcode.is_call()
        && !body.callee(instruction).is_some_and(|name| is_intrinsic(name.as_str()))
}

/// Putting a constant in a register.
pub(super) fn of_constant(constant: &Constant) -> u8 {
    match (&constant.kind, constant.as_i64()) {
        (ConstantKind::Undef | ConstantKind::Poison, _) => 0,
        (ConstantKind::Null | ConstantKind::Zero, _) | (_, Some(0)) => 2,
        (_, Some(value)) if i32::try_from(value).is_ok() => 5,
        (_, Some(_)) => 10,
        _ => 6,
    }
}

/// What a constant adds to an instruction that has it as an immediate or an address.
fn of_immediate(constant: &Constant) -> u16 {
    match constant.as_i64() {
        Some(value) if i8::try_from(value).is_ok() => 0,
        Some(value) if i32::try_from(value).is_err() => 9,
        None if constant.kind == ConstantKind::Null => 0,
        _ => 3,
    }
}

pub(super) fn of_instruction(body: &Body, instruction: &Instruction) -> u16 {
    use Opcode::*;
    let constants = || instruction.operands.iter().filter_map(|it| body.constant(it.value));
    let total = |sizes: &mut dyn Iterator<Item = u16>| sizes.fold(0, u16::saturating_add);
    let immediates = total(&mut constants().map(of_immediate));
    let is_constant = |index| matches!(instruction.operand(index), Value::Constant(_));
    let base: u16 = match instruction.opcode {
        Call if is_real_call(body, instruction) => {
            let arguments = instruction.arguments().iter();
            let moves = arguments.map(|it| body.constant(it.value).map_or(MOVE, of_constant));
            return total(&mut moves.map(u16::from).chain([CALL as u16]));
        }
        Call if is_free_intrinsic(body, instruction) => return 0,
        GetElementPtr if (1..instruction.operands.len()).all(is_constant) => return 0,
        Trunc | BitCast | PtrToInt | PtrToAddr | IntToPtr | Freeze | Unreachable => return 0,
        ExtractValue | InsertValue => return 0,
        Phi => return 2,
        Switch => return total(&mut instruction.labels.iter().map(|_| 5)),
        Br if instruction.operands.is_empty() => 1,
        Ret | ZExt => 1,
        SExt | GetElementPtr | And | Or => 2,
        Br | ICmp | Add | Sub | Xor | Shl | LShr | AShr => 3,
        Store if is_constant(0) => 6,
        Load | Store | Mul => 4,
        UDiv | SDiv | URem | SRem if is_constant(1) => 10,
        _ => 5,
    };
    base.saturating_add(immediates)
}

fn is_free_intrinsic(body: &Body, call: &Instruction) -> bool {
    matches!(
        IntrinsicId::of(body, call),
        Some(IntrinsicId::Assume | IntrinsicId::Pure(Pure::Identity))
    )
}

/// The values that are live after a region and are not its outputs, as far as registers hold them.
pub(super) fn bystanders(pressure: u32, outputs: usize) -> i64 {
    (i64::from(pressure) - outputs as i64).clamp(0, ARGUMENT_REGISTERS)
}

/// What the size of an outlined group depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    pub regions: i64,
    /// The bytes of one region.
    pub body: i64,
    pub parameters: i64,
    /// The bytes that one call takes to set up its arguments.
    pub arguments: i64,
    pub outputs: i64,
    pub exits: i64,
    /// The values that live across one region.
    pub bystanders: i64,
    /// The calls in one region that clobber registers.
    pub calls: i64,
    /// The regions in functions that make no call yet.
    pub in_leaves: i64,
    /// Whether each call can be a jump, because the region ends its function.
    pub is_tail: bool,
}

impl Footprint {
    pub fn saving(&self) -> i64 {
        self.regions * self.gain() - self.new_frames() - self.callee()
    }

    /// What one more region would add to the saving.
    pub fn gain(&self) -> i64 {
        self.body - self.call_site()
    }

    fn call_site(&self) -> i64 {
        let on_stack = (self.parameters - ARGUMENT_REGISTERS).max(0);
        let results = self.outputs + i64::from(self.exits > 1);
        let in_memory = if results > RESULT_REGISTERS { 5 + 4 * results } else { 0 };
        let dispatch = 5 * (self.exits - 1).max(0);
        let moves = self.arguments + 6 * on_stack + 2 * self.outputs + in_memory;
        CALL + moves + dispatch + 2 * self.displaced() + LOST_FOLDING
    }

    /// How many values must leave the scratch registers only because of the new call.
    fn displaced(&self) -> i64 {
        if self.calls == 0 { self.bystanders } else { 0 }
    }

    fn new_frames(&self) -> i64 {
        if self.is_tail { 0 } else { self.in_leaves * (FRAME + 4 * self.displaced()) }
    }

    fn callee(&self) -> i64 {
        let saved = match self.calls {
            0 => 0,
            _ => (self.parameters + self.outputs).clamp(1, ARGUMENT_REGISTERS),
        };
        let returns = 1 + 4 * (self.exits - 1).max(0) + 2 * self.outputs;
        self.body + returns + UNWIND_ENTRY + saved * SAVED_REGISTER
    }
}
