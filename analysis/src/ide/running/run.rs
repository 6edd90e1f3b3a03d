//! A program that is running, as a terminal or a debugger drives it.

use itertools::Itertools;

use super::program::Program;
use super::report::{Report, StackFrame, report, stack_frame};
use super::show::{self, instruction_at, line_of};
use crate::execute::{Event, Host, Interpreter, Location, Memory, Stop, Stream};
use crate::ir::{Module, Opcode, Type};

/// All that a program sees of the outside.
pub trait Console {
    /// The next bytes of standard input. There are none at its end.
    fn read(&mut self) -> Vec<u8>;

    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// An instruction that has run, with its line and its result.
    fn trace(&mut self, _entry: &str) {}
}

/// An instruction of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position(pub(super) Location);

pub struct Run<'p> {
    pub(super) program: &'p Program,
    pub(super) interpreter: Interpreter<'p>,
    stop: Option<Box<Stop>>,
}

struct Terminal<'p, C> {
    module: &'p Module,
    console: C,
}

impl<C: Console> Host for Terminal<'_, C> {
    fn read(&mut self) -> Vec<u8> {
        self.console.read()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.console.write(stream, bytes);
    }

    fn watch(&mut self, event: Event<'_>, memory: &Memory) {
        let module = self.module;
        let (Event::Executed { at, .. } | Event::Left { at, .. } | Event::Edge { at, .. }) = event
        else {
            return;
        };
        let Some((body, instruction)) = instruction_at(module, at) else { return };
        let outcome = match event {
            Event::Edge { to, .. } => format!("  ; to %{}", body[to].name),
            Event::Executed { result, .. } if instruction.ty != Type::VOID => {
                format!("  ; {}", show::value(module, memory, result, instruction.ty))
            }
            _ => String::new(),
        };
        let text = module.snippet(at.function, instruction.span).split_whitespace().join(" ");
        self.console.trace(&format!("{:>5}  {text}{outcome}", line_of(module, at)));
    }
}

impl Program {
    /// The run, before its first instruction.
    pub fn start<'p>(&'p self, console: impl Console + 'p) -> Run<'p> {
        let host = Box::new(Terminal { module: self.module(), console });
        let (interpreter, stop) = self.interpreter(host, self.launch.is_traced);
        Run { program: self, interpreter, stop }
    }

    /// Where a breakpoint on a line stops, and on which line that is. Lines count from 0. A phi runs
    /// with the branch before it, so the first instruction after it stands in.
    pub fn breakpoint(&self, line: usize) -> Option<(Position, usize)> {
        let (module, text) = (self.module(), self.snapshot.text());
        let offset = text.try_line_to_byte(line).ok()?;
        let last = text.line_to_byte(line + usize::from(line < text.len_lines())).saturating_sub(1);
        let function = module.item_at(last.max(offset))?;
        let start = module.range_of(function).start;
        let mut instructions = module.entity(function).body()?.instructions.iter();
        let (instruction, _) = instructions
            .find(|(_, it)| it.opcode != Opcode::Phi && it.span.in_file(start).end > offset)?;
        let at = Location { function, instruction };
        Some((Position(at), line_of(module, at) - 1))
    }
}

impl Run<'_> {
    /// Runs for about so many instructions. Returns whether the program can go on.
    pub fn advance(&mut self, steps: u64) -> bool {
        if self.stop.is_none() {
            self.stop = self.interpreter.run(steps).err();
        }
        self.stop.is_none()
    }

    /// Why it has ended, once it has.
    pub fn report(&self) -> Option<Report> {
        let (module, launch) = (self.program.module(), &self.program.launch);
        let mut report = report(module, &self.interpreter, self.stop.as_ref()?, launch.most_steps);
        let ty = module.function(self.program.entry)?.result;
        if ty != Type::VOID
            && let Some(result) = self.interpreter.result()
        {
            let shown = show::value(module, self.interpreter.memory(), result, ty);
            report.result = Some(format!("{ty} {shown}"));
        }
        Some(report)
    }

    pub fn depth(&self) -> usize {
        self.interpreter.frames().len()
    }

    /// The instruction that runs next, or that has stopped the run.
    pub fn position(&self) -> Option<Position> {
        self.interpreter.frames().last().map(|frame| Position(frame.location()))
    }

    /// One of the calls, counted from the outermost.
    pub fn frame(&self, index: usize) -> Option<StackFrame> {
        Some(stack_frame(self.program.module(), self.interpreter.frames().get(index)?.location()))
    }
}
