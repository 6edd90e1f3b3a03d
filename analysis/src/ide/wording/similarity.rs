//! Why some code cannot be outlined.

use std::fmt;

use crate::similarity::{CallObstacle, HostObstacle, Obstacle, OperandObstacle};

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Obstacle::Host(obstacle) => write!(f, "the function {}", of_host(obstacle)),
            Obstacle::Opcode(opcode) => write!(f, "`{opcode}` must stay in its function"),
            Obstacle::Call(obstacle) => write!(f, "it holds a call that {}", of_call(obstacle)),
            Obstacle::Intrinsic(name) => write!(f, "`{name}` must stay in its function"),
            Obstacle::Operand(obstacle) => write!(f, "it uses {}", of_operand(obstacle)),
            Obstacle::NoCode => f.write_str("no instruction is selected"),
            Obstacle::BlockAddress => f.write_str(
                "a block of this function has its address taken, so no terminator can move",
            ),
            Obstacle::UseListOrder => {
                f.write_str("the module's `uselistorder` lines would no longer hold")
            }
            Obstacle::SplitsPhis => f.write_str("it holds only some of a block's phis"),
            Obstacle::SecondEntry => {
                f.write_str("a branch from outside leads into the middle of it")
            }
            Obstacle::PhiEntries => {
                f.write_str("it starts with phis, and those need exactly one edge from outside")
            }
            Obstacle::Unreachable => f.write_str(
                "it has unreachable code that would not be valid once it could be reached",
            ),
            Obstacle::Parameters(target) => {
                write!(f, "it needs arguments that a call is not known to pass on {target}")
            }
            Obstacle::Results(target) => {
                write!(f, "it has results that a call is not known to return on {target}")
            }
        }
    }
}

fn of_host(obstacle: HostObstacle) -> &'static str {
    match obstacle {
        HostObstacle::Broken => "has an error, or names something that is missing",
        HostObstacle::NoOutline => "is marked `nooutline`",
        HostObstacle::Naked => "is `naked`",
        HostObstacle::Flatten => "is marked `flatten`, so the new call would be inlined again",
        HostObstacle::Coroutine => "is a coroutine that has not been split",
        HostObstacle::SmeState => "has SME state that a call would change",
        HostObstacle::Shader => "is a shader, which cannot call an ordinary function",
        HostObstacle::Interrupt => "is an interrupt handler",
        HostObstacle::Gc => "has a garbage collector, which must see every frame",
        HostObstacle::Funclets => "has funclets, in which a call needs a bundle",
        HostObstacle::AvailableExternally => {
            "is `available_externally`, so no code is emitted for it"
        }
    }
}

fn of_call(obstacle: CallObstacle) -> &'static str {
    match obstacle {
        CallObstacle::InlineAsm => "is inline assembly",
        CallObstacle::MustTail => "is `musttail`",
        CallObstacle::GuaranteedTail => "its convention guarantees to be a tail call",
        CallObstacle::ReturnsTwice => "may return twice",
        CallObstacle::Convergent => "is `convergent`",
        CallObstacle::NoMerge => "is `nomerge`",
        CallObstacle::Bundle => "has an operand bundle",
        CallObstacle::ArgumentsInFrame => "passes arguments in the caller's frame",
    }
}

fn of_operand(obstacle: OperandObstacle) -> &'static str {
    match obstacle {
        OperandObstacle::Token => "a token",
        OperandObstacle::UnpassableType => "a type that cannot be passed to a function",
        OperandObstacle::HugeType => "a type too large to be passed to a function",
        OperandObstacle::UnknownType => "a type that is not known",
        OperandObstacle::MetadataNode => "a metadata node as a value",
        OperandObstacle::Label => "a label as a value",
        OperandObstacle::SwiftError => "a `swifterror` value",
        OperandObstacle::BlockAddress => "the address of a block",
        OperandObstacle::UnknownConstant => "a constant that is not understood",
        OperandObstacle::DiscardableSymbol => {
            "a local symbol that the linker may discard with its comdat"
        }
    }
}
