//! The sizes of machine code on each target, in tenths of a byte.
//!
//! They are averages over what `llc -O2` makes of C at `-Oz`. `docs/outlining.md` has the method.

use super::row::{Isa, Target};

/// The kinds of work that an instruction comes down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Arithmetic,
    Multiply,
    Divide,
    Shift,
    Extend,
    Compare,
    Select,
    Float,
    Load,
    Store,
    /// A `getelementptr` index that is not a constant.
    Index,
    /// A constant offset from an address that is at hand.
    Offset,
    Phi,
    Jump,
    Branch,
    /// One case of a `switch`.
    Case,
    Return,
    Call,
    /// Moving a value to the register in which it is passed.
    Argument,
    /// What an argument costs in addition if it is passed on the stack.
    StackArgument,
    /// Putting a constant of up to 8 bits in a register.
    SmallConstant,
    /// One of up to 16 bits, as an operand or in a register.
    MediumConstant,
    /// A wider one, with its entry in a literal pool.
    LargeConstant,
    /// Putting a global's address in a register.
    Address,
}

/// What it costs to call a new function, beyond its arguments.
#[derive(Clone, Copy)]
pub struct Overheads {
    /// The percentage of a region's estimated size that goes when it is removed.
    pub body_percent: i64,
    /// The percentage of what it could share that the machine outliner does share, under `minsize`.
    /// The rest is lost to copies that are given different registers.
    pub machine_outliner_percent: i64,
    /// Each call, with the folding and scheduling that it prevents.
    pub call: i64,
    /// At each call, for each value that comes back.
    pub output: i64,
    /// At each call, for each way out after the first.
    pub exit: i64,
    /// At each call, for each value that has to leave a scratch register.
    pub displaced: i64,
    /// A function that made no call before saves the link register or aligns the stack, and moves
    /// its values out of the registers with the shortest encodings.
    pub frame: i64,
    /// In the new function: its return, and each register that it saves.
    pub callee: i64,
    pub saved_register: i64,
    /// A group is taken only if it saves this percentage of the code that it adds.
    pub margin_percent: i64,
}

impl Target {
    pub fn size_of(self, work: Work) -> i64 {
        let column = match self.isa {
            Isa::X86_64 | Isa::Generic | Isa::Unstated => 0,
            Isa::AArch64 => 1,
            Isa::Thumb2 => 2,
            Isa::RiscV { is_compressed: true } => 3,
            Isa::Thumb1 => 4,
            Isa::Arm => 5,
            Isa::RiscV { is_compressed: false } => 6,
            Isa::WebAssembly => 7,
            Isa::Bpf | Isa::Nvptx | Isa::Amdgpu => 8,
        };
        row(work)[column]
    }

    pub fn overheads(self) -> Overheads {
        match self.isa {
            Isa::X86_64 | Isa::Generic | Isa::Unstated => X86_64,
            Isa::AArch64 | Isa::Arm | Isa::RiscV { is_compressed: false } => FOUR_BYTES,
            Isa::Thumb1 | Isa::Thumb2 => THUMB,
            Isa::RiscV { is_compressed: true } => COMPRESSED_RISC_V,
            Isa::WebAssembly => WEB_ASSEMBLY,
            Isa::Bpf => EIGHT_BYTES,
            Isa::Nvptx | Isa::Amdgpu => GPU,
        }
    }

    pub fn argument_registers(self) -> i64 {
        match self.isa {
            Isa::Arm | Isa::Thumb1 | Isa::Thumb2 => 4,
            Isa::Bpf => 5,
            Isa::X86_64 | Isa::Generic | Isa::Unstated => 6,
            Isa::AArch64 | Isa::RiscV { .. } => 8,
            Isa::WebAssembly | Isa::Nvptx | Isa::Amdgpu => 32,
        }
    }

    /// More results than this come back through memory.
    pub fn result_registers(self) -> i64 {
        match self.isa {
            Isa::WebAssembly | Isa::Bpf => 1,
            Isa::RiscV { .. } => 2,
            Isa::X86_64 | Isa::Generic | Isa::Unstated => 3,
            Isa::Arm | Isa::Thumb1 | Isa::Thumb2 => 4,
            Isa::AArch64 | Isa::Nvptx | Isa::Amdgpu => 8,
        }
    }

    /// A function's entry in the unwind table, if it has one.
    pub fn unwind_entry(self) -> i64 {
        match self.isa {
            Isa::X86_64 | Isa::AArch64 | Isa::RiscV { .. } | Isa::Generic | Isa::Unstated => 280,
            Isa::Arm | Isa::Thumb1 | Isa::Thumb2 => 80,
            Isa::WebAssembly | Isa::Bpf | Isa::Nvptx | Isa::Amdgpu => 0,
        }
    }

    /// Whether `llc` shares equal runs of machine instructions in `minsize` functions by itself.
    pub fn has_machine_outliner(self) -> bool {
        matches!(self.isa, Isa::AArch64 | Isa::Thumb2 | Isa::RiscV { .. })
    }
}

/// x86-64, AArch64, Thumb-2, compressed RISC-V, Thumb-1, Arm, RISC-V, WebAssembly, and BPF or a GPU.
fn row(work: Work) -> [i64; 9] {
    match work {
        Work::Arithmetic => [35, 45, 29, 36, 27, 39, 46, 31, 80],
        Work::Multiply => [33, 27, 42, 54, 26, 42, 41, 36, 80],
        Work::Divide => [80, 55, 50, 39, 60, 45, 47, 32, 160],
        Work::Shift => [31, 24, 20, 26, 15, 17, 27, 35, 80],
        Work::Extend => [18, 7, 5, 12, 11, 14, 21, 14, 60],
        Work::Compare => [35, 28, 20, 11, 18, 32, 18, 30, 40],
        Work::Select => [71, 45, 55, 75, 69, 65, 100, 60, 200],
        Work::Float => [54, 49, 40, 40, 40, 40, 40, 37, 80],
        Work::Load => [23, 24, 19, 19, 19, 33, 30, 45, 80],
        Work::Store => [41, 35, 25, 30, 25, 41, 44, 61, 80],
        Work::Index => [39, 39, 35, 41, 39, 44, 59, 53, 100],
        Work::Offset => [12, 15, 7, 9, 10, 10, 10, 7, 15],
        Work::Phi => [32, 19, 21, 18, 23, 30, 36, 40, 50],
        Work::Jump => [10, 17, 7, 7, 10, 14, 23, 36, 40],
        Work::Branch => [30, 47, 26, 46, 28, 43, 50, 47, 80],
        Work::Case => [42, 63, 42, 45, 44, 67, 65, 38, 120],
        Work::Return => [22, 41, 17, 28, 17, 35, 49, 16, 80],
        Work::Call => [60, 50, 44, 86, 44, 48, 85, 55, 80],
        Work::Argument => [27, 29, 17, 18, 17, 29, 36, 25, 60],
        Work::StackArgument => [30, 34, 22, 21, 28, 39, 37, 0, 80],
        Work::SmallConstant => [24, 28, 17, 16, 17, 30, 27, 17, 80],
        Work::MediumConstant => [25, 17, 24, 31, 42, 38, 33, 39, 40],
        Work::LargeConstant => [41, 48, 48, 52, 53, 61, 65, 52, 120],
        Work::Address => [46, 76, 49, 74, 54, 74, 83, 85, 160],
    }
}

const X86_64: Overheads = Overheads {
    body_percent: 92,
    machine_outliner_percent: 0,
    call: 74,
    output: 9,
    exit: 85,
    displaced: 35,
    frame: 60,
    callee: 19,
    saved_register: 62,
    margin_percent: 24,
};

const FOUR_BYTES: Overheads = Overheads {
    body_percent: 72,
    machine_outliner_percent: 39,
    call: 45,
    output: 6,
    exit: 100,
    displaced: 2,
    frame: 145,
    callee: 32,
    saved_register: 93,
    margin_percent: 20,
};

const THUMB: Overheads = Overheads {
    body_percent: 76,
    machine_outliner_percent: 12,
    call: 40,
    output: 2,
    exit: 125,
    displaced: 5,
    frame: 150,
    callee: 26,
    saved_register: 18,
    margin_percent: 20,
};

const COMPRESSED_RISC_V: Overheads = Overheads {
    body_percent: 79,
    machine_outliner_percent: 0,
    call: 80,
    output: 20,
    exit: 145,
    displaced: 7,
    frame: 200,
    callee: 22,
    saved_register: 42,
    margin_percent: 15,
};

const WEB_ASSEMBLY: Overheads = Overheads {
    body_percent: 85,
    machine_outliner_percent: 0,
    call: 65,
    output: 20,
    exit: 100,
    displaced: 0,
    frame: 0,
    callee: 60,
    saved_register: 0,
    margin_percent: 25,
};

const EIGHT_BYTES: Overheads = Overheads {
    body_percent: 85,
    machine_outliner_percent: 0,
    call: 160,
    output: 80,
    exit: 240,
    displaced: 80,
    frame: 0,
    callee: 80,
    saved_register: 80,
    margin_percent: 25,
};

const GPU: Overheads = Overheads {
    body_percent: 85,
    machine_outliner_percent: 0,
    call: 480,
    output: 60,
    exit: 240,
    displaced: 60,
    frame: 300,
    callee: 200,
    saved_register: 100,
    margin_percent: 25,
};
