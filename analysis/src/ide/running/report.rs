//! Why a run has ended: the instruction, its operands, where the culprit came from, and the calls.

use std::ops::Range;

use itertools::Itertools;

use super::show::{self, instruction_at, range_of};
use crate::diagnostic::{Code, Severity};
use crate::execute::{
    Abort, Allocator, BadAccess, Fault, Flaw, Intent, Interpreter, Life, Limit, Location,
    MOST_BYTES, MOST_FRAMES, Missing, ObjectKind, Origin, Problem, Stop, Use, Wanted,
};
use crate::ide::demangle::demangle;
use crate::ide::{Diagnostic, Related, debug_info};
use crate::ir::Module;
use crate::semantics::{PoisonCause, Undefined, Unsupported};
use crate::source::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Aborted,
    Undefined,
    Unsupported,
    Limit,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub ending: Ending,
    /// Empty if the program has exited.
    pub message: String,
    /// For undefined behaviour, the same message at its instruction, with the places that led there.
    pub diagnostic: Option<Diagnostic>,
    /// What a function that was run on its own has returned, with its type.
    pub result: Option<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StackFrame {
    pub function: String,
    pub range: Range<usize>,
    /// The source position from `!dbg`, such as `/src/a.c:4:9`.
    pub source: Option<String>,
}

impl Ending {
    /// What a shell is told. That of an abort is as for `SIGABRT`.
    pub fn status(self) -> i32 {
        match self {
            Ending::Exited(status) => status,
            Ending::Limit => 124,
            Ending::Undefined => 125,
            Ending::Unsupported => 126,
            Ending::Aborted => 134,
        }
    }
}

fn function_name(name: Name) -> String {
    demangle(name).unwrap_or_else(|| format!("@{name}"))
}

pub(super) fn stack_frame(module: &Module, at: Location) -> StackFrame {
    let name = module.entity(at.function).global().map(|it| function_name(it.name));
    let place = instruction_at(module, at).and_then(|(_, it)| debug_info::place_of(module, it));
    let source = place
        .filter(|it| it.line > 0)
        .map(|it| format!("{}:{}:{}", it.path.display(), it.line, it.column));
    StackFrame { function: name.unwrap_or_default(), range: range_of(module, at), source }
}

pub(super) fn report(
    module: &Module,
    interpreter: &Interpreter<'_>,
    stop: &Stop,
    most_steps: u64,
) -> Report {
    let mut wording = Wording { module, interpreter, related: Vec::new() };
    let (ending, message) = match stop {
        Stop::Exit(status) => (Ending::Exited(*status), String::new()),
        Stop::Abort(Abort::Called(name)) => {
            (Ending::Aborted, format!("the program called `{}`", function_name(*name)))
        }
        Stop::Abort(Abort::Assertion(text)) => {
            (Ending::Aborted, format!("the assertion `{}` failed", String::from_utf8_lossy(text)))
        }
        Stop::Undefined(fault) => (Ending::Undefined, wording.fault(fault)),
        Stop::Unsupported(what) => (Ending::Unsupported, missing(what)),
        Stop::Limit(which) => (Ending::Limit, limit(*which, most_steps)),
    };
    let mut diagnostic = None;
    if ending == Ending::Undefined
        && let Some(frame) = interpreter.frames().last()
    {
        let at = frame.location();
        wording.operands(at);
        diagnostic = Some(Diagnostic {
            code: Code::UndefinedBehavior,
            severity: Severity::Error,
            range: range_of(module, at),
            message: message.clone(),
            related: wording.related,
        });
    }
    Report { ending, message, diagnostic, result: None }
}

fn limit(limit: Limit, most_steps: u64) -> String {
    match limit {
        Limit::Steps => format!("the program has not ended after {most_steps} steps"),
        Limit::Depth => format!("calls nest more than {MOST_FRAMES} deep"),
        Limit::Memory(bytes) => format!(
            "{} more would pass the limit of {} MiB of memory",
            bytes_of(bytes),
            MOST_BYTES >> 20
        ),
        Limit::Addresses => "the program has run out of addresses".into(),
    }
}

fn missing(what: &Missing) -> String {
    match what {
        Missing::Function(name) => {
            format!("`{}` is neither defined in the file nor built in", function_name(*name))
        }
        Missing::Variable(name) => format!("the contents of `@{name}` are not in the file"),
        Missing::Instruction(opcode) => format!("`{opcode}` cannot be run"),
        Missing::InlineAssembly => "inline assembly cannot be run".into(),
        Missing::Value(Unsupported::Type(ty)) => {
            format!("this use of the type `{ty}` cannot be run")
        }
        Missing::Value(Unsupported::Layout) => {
            "a null pointer that is not zero is not supported".into()
        }
        Missing::Value(Unsupported::Address) => {
            "the address of an `ifunc` or a signed pointer is not known".into()
        }
        Missing::Value(Unsupported::Malformed) => {
            "the operands are not of the types that the operation takes".into()
        }
        Missing::Variadic => "this target's variadic arguments are not supported".into(),
        Missing::Conversion(text) => {
            format!("the conversion `{}` is not supported", String::from_utf8_lossy(text))
        }
        Missing::Device => {
            "the access may be valid on the target, but is to no object of the program".into()
        }
    }
}

fn bytes_of(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

struct Wording<'a, 'm> {
    module: &'a Module,
    interpreter: &'a Interpreter<'m>,
    related: Vec<Related>,
}

impl Wording<'_, '_> {
    fn note(&mut self, at: Location, message: impl Into<String>) {
        self.related.push(Related { range: range_of(self.module, at), message: message.into() });
    }

    fn operands(&mut self, at: Location) -> Option<()> {
        let ((body, instruction), frame) =
            (instruction_at(self.module, at)?, self.interpreter.frames().last()?);
        for operand in instruction.operands.iter().unique_by(|operand| operand.value) {
            let Some(value) = self.interpreter.value(frame, operand.value) else { continue };
            let value = show::value(self.module, self.interpreter.memory(), value, operand.ty);
            let range = operand.span.in_file(self.module.range_of(at.function).start);
            self.related.push(Related {
                range,
                message: format!("`{}` is {value}", body.spell(operand.value)),
            });
        }
        Some(())
    }

    fn fault(&mut self, fault: &Fault) -> String {
        match *fault {
            Fault::Arithmetic(Undefined::DivisionOverflow, flaw) => {
                let dividend = flaw.map_or("the lowest signed value", |it| {
                    self.flaw(Flaw { is_poison: true, ..it })
                });
                format!("division overflows: {dividend} is divided by -1")
            }
            Fault::Arithmetic(_, Some(flaw)) => format!("the divisor is {}", self.flaw(flaw)),
            Fault::Arithmetic(_, None) => "division by zero".into(),
            Fault::Flawed(usage, flaw) => format!("{} is {}", used(usage), self.flaw(flaw)),
            Fault::Access(access) => self.access(access),
            Fault::Unreachable => "`unreachable` is reached".into(),
            Fault::FalseAssumption => "the assumption is false".into(),
            Fault::FalseBundle(tag) => format!("the assumption `{tag}` is false"),
            Fault::OverlappingCopy => "the source and the destination of `memcpy` overlap".into(),
            Fault::NotAFunction => "the callee is not a function".into(),
            Fault::CalleeType(name, ty) => {
                format!("the call does not fit `@{name}`, whose type is `{ty}`")
            }
            Fault::CalleeConvention(name, convention) => {
                format!(
                    "the call does not fit `@{name}`, whose calling convention is `{convention}`"
                )
            }
            Fault::Returns(name) => format!("`@{name}` returns in spite of `noreturn`"),
            Fault::UnlistedTarget => "the address is not that of a listed block".into(),
            Fault::MissingArgument(index) => {
                format!("the callee reads argument {}, which is not passed", index + 1)
            }
            Fault::ArgumentType { index, found, wanted } => {
                let wanted = match wanted {
                    Wanted::Integer => "an integer",
                    Wanted::Integer64 => "an `i64`",
                    Wanted::Double => "a `double`",
                    Wanted::LongDouble => "a `long double`",
                    Wanted::Pointer => "a pointer",
                    Wanted::Stream => return format!("argument {} is not a stream", index + 1),
                };
                format!("argument {} is `{found}`, but the callee reads {wanted}", index + 1)
            }
        }
    }

    /// Notes where it came from, and gives its name.
    fn flaw(&mut self, flaw: Flaw) -> &'static str {
        let (origins, what) =
            (self.interpreter.origins(), if flaw.is_poison { "poison" } else { "`undef`" });
        let operands =
            origins.operands(flaw.origin).iter().map(|(ty, word)| show::word(word, *ty)).join(", ");
        let given = if operands.is_empty() { operands } else { format!(", given {operands}") };
        match origins.get(flaw.origin) {
            Origin::Initializer => {
                return if flaw.is_poison {
                    "poison from an initialiser"
                } else {
                    "`undef` from an initialiser"
                };
            }
            Origin::Written(at) => self.note(at, format!("the {what} comes from here")),
            Origin::Operation(at, cause) => {
                let cause = match cause {
                    PoisonCause::Flag(flag) => {
                        format!("`{}` does not hold", flag.words().format(" "))
                    }
                    PoisonCause::OversizedShift => "the shift is by the width or more".into(),
                    PoisonCause::OutOfRange => "the number does not fit".into(),
                    PoisonCause::NoSuchLane => "there is no such lane".into(),
                    PoisonCause::Argument => "the last argument rules this value out".into(),
                };
                self.note(at, format!("the poison comes from here: {cause}{given}"));
            }
            Origin::Promise(at, promise) => self
                .note(at, format!("the poison comes from here: `{promise}` does not hold{given}")),
            Origin::Uninitialized(at, kind) => {
                self.note(at, "this reads memory that was never written");
                self.allocation(kind);
                return "uninitialised";
            }
            Origin::Dormant(at, kind, ended) => {
                self.note(
                    at,
                    "the poison comes from here: this reads an object outside its lifetime",
                );
                self.history(kind, Life::Dormant(ended));
            }
        }
        what
    }

    fn allocation(&mut self, kind: ObjectKind) {
        if let ObjectKind::Stack(at) | ObjectKind::Heap(at, _) = kind {
            self.note(at, "allocated here");
        }
    }

    fn history(&mut self, kind: ObjectKind, life: Life) {
        self.allocation(kind);
        match (life, kind) {
            (Life::Freed(at), ObjectKind::Heap(..)) => self.note(at, "freed here"),
            (Life::Freed(at) | Life::Dormant(Some(at)), _) => {
                self.note(at, "its lifetime ended here")
            }
            (Life::Live | Life::Dormant(None), _) => {}
        }
    }

    fn access(
        &mut self,
        BadAccess { intent, address, size, problem, object }: BadAccess,
    ) -> String {
        let action = match intent {
            Intent::Read => format!("read of {}", bytes_of(size)),
            Intent::Write => format!("write of {}", bytes_of(size)),
            Intent::Promise => format!("`dereferenceable({size})`"),
            Intent::Free => "free".into(),
        };
        let Some(object) = object else {
            return match (problem, address) {
                (Problem::Forgotten, _) => format!("{action} of an object that was freed long ago"),
                (_, 0) => format!("{action} through a null pointer"),
                _ => format!("{action} at {address:#x}, where the pointer has no object"),
            };
        };
        self.history(object.kind, object.life);
        let name = match object.kind {
            ObjectKind::Heap(..) => "a heap object".into(),
            kind => format!("`{}`", show::object(self.module, kind)),
        };
        let offset = address.wrapping_sub(object.address) as i64;
        match problem {
            Problem::Dead if intent == Intent::Free => "double free".into(),
            Problem::Dead if matches!(object.kind, ObjectKind::Heap(..)) => {
                format!("{action} after free")
            }
            Problem::Dead | Problem::Forgotten | Problem::NoObject => {
                format!("{action} outside the lifetime of {name}")
            }
            Problem::OutOfBounds => format!(
                "{action} is out of bounds: at offset {offset} of {name}, which has {}",
                bytes_of(object.size)
            ),
            Problem::Misaligned(align) => {
                format!(
                    "{action} is not aligned to {align}: at offset {offset} of {name}, which is aligned to {}",
                    object.align
                )
            }
            Problem::Constant => format!("{action} to the constant {name}"),
            Problem::ReadOnlyCall(call) => {
                self.note(call, "the attributes of this call or its callee allow no write");
                format!("{action} to {name}, in a call that may only read")
            }
            Problem::NotAnArgument(call) => {
                self.note(call, "the attributes of this call or its callee allow no other write");
                format!("{action} to {name}, in a call that may write only through its arguments")
            }
            Problem::NotAllocated(by) => {
                let by = match by {
                    Allocator::Malloc => "malloc",
                    Allocator::New => "new",
                    Allocator::NewArray => "new[]",
                };
                format!(
                    "free of a pointer that `{by}` did not return: at offset {offset} of {name}"
                )
            }
        }
    }
}

fn used(usage: Use) -> String {
    match usage {
        Use::Argument(index) => return format!("argument {}, which must be defined,", index + 1),
        Use::Condition => "the condition",
        Use::Address => "the address",
        Use::Callee => "the callee",
        Use::Size => "the size",
        Use::Result => "the result, which must be defined,",
        Use::Loaded => "the loaded value, which must be defined,",
        Use::Assumption => "the assumption",
        Use::Compared => "a value that `cmpxchg` compares",
        Use::Contents => "the memory that the callee reads",
        Use::ExitStatus => "the exit status",
    }
    .into()
}
