//! A file that is fit to run, with the function to start and its arguments.

use std::sync::Arc;

use itertools::Itertools;

use crate::cancel::Cancel;
use crate::diagnostic::Severity;
use crate::execute::{Host, Interpreter, Options, Stop};
use crate::ide::{Diagnostic, Snapshot};
use crate::ir::{Constant, ConstantKind, Module, Type};
use crate::refine::{Counterexample, Script, Side};
use crate::source::Name;

#[derive(Clone, Debug)]
pub struct Launch {
    /// With none, `@main` runs as a C program does.
    pub function: Option<String>,
    /// For `@main`, its `argv`. For a function, IR constants, of which one string may list several.
    pub arguments: Vec<String>,
    pub most_steps: u64,
    /// Whether `Console::trace` gets each instruction.
    pub is_traced: bool,
}

impl Default for Launch {
    fn default() -> Launch {
        Launch {
            function: None,
            arguments: Vec::new(),
            most_steps: 1_000_000_000,
            is_traced: false,
        }
    }
}

#[derive(Debug)]
pub enum NotRunnable {
    Errors(Vec<Diagnostic>),
    Because(String),
}

pub struct Program {
    /// The file, followed by a global for each argument of a function.
    pub(super) snapshot: Snapshot,
    pub(super) launch: Launch,
    pub(super) entry: Name,
    arguments: Vec<Constant>,
    /// What stands in for the arguments, the caller and unknown callees.
    counterexample: Option<(Arc<Counterexample>, Side)>,
}

impl Snapshot {
    pub fn program(&self, launch: Launch) -> Result<Program, NotRunnable> {
        let errors = self.errors();
        if !errors.is_empty() {
            return Err(NotRunnable::Errors(errors));
        }
        let [unit] = &*self.units else {
            return Err(NotRunnable::Because(
                "the file holds several modules, and only one can run".into(),
            ));
        };
        let spelling = launch.function.as_deref().unwrap_or("main");
        let entry = Name::parse(spelling.strip_prefix('@').unwrap_or(spelling));
        let Some(function) = unit.module().function(entry).filter(|it| it.body.is_some()) else {
            return Err(NotRunnable::Because(format!("the file does not define `@{entry}`")));
        };
        let mut program = Program {
            snapshot: self.clone(),
            launch,
            entry,
            arguments: Vec::new(),
            counterexample: None,
        };
        if program.launch.function.is_none() {
            return Ok(program);
        }
        let texts = program.launch.arguments.iter().flat_map(|list| split(list)).collect_vec();
        let types = function.parameters.iter().map(|parameter| parameter.ty).collect_vec();
        if texts.len() != types.len() {
            let (types, count) = (types.iter().format(", "), texts.len());
            return Err(NotRunnable::Because(format!(
                "`@{entry}` takes `({types})`, but the number of arguments is {count}"
            )));
        }
        for (text, ty) in texts.iter().zip(types) {
            if program.add_argument(text, ty).is_none() {
                return Err(NotRunnable::Because(format!(
                    "`{text}` is not a constant of type `{ty}`"
                )));
            }
        }
        Ok(program)
    }

    fn errors(&self) -> Vec<Diagnostic> {
        self.diagnostics(Severity::Error, &Cancel::default()).unwrap_or_default()
    }
}

/// The parts between the commas that are in no brackets and no string.
fn split(list: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = list.split(|character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    });
    parts
        .map(|part| part.trim().replace(['\n', '\r'], " "))
        .filter(|part| !part.is_empty())
        .collect()
}

impl Program {
    pub(in crate::ide) fn replaying(
        snapshot: Snapshot,
        entry: Name,
        counterexample: Arc<Counterexample>,
        side: Side,
    ) -> Program {
        let launch = Launch { function: Some(entry.to_string()), ..Launch::default() };
        Program {
            snapshot,
            launch,
            entry,
            arguments: Vec::new(),
            counterexample: Some((counterexample, side)),
        }
    }

    pub(super) fn module(&self) -> &Module {
        self.snapshot.units[0].module()
    }

    /// Reads a constant as the initialiser of a new global. An aggregate for a pointer is pointed to.
    fn add_argument(&mut self, text: &str, ty: Type) -> Option<()> {
        let name = Name::new(&format!("argument {}", self.arguments.len() + 1));
        let is_pointee = ty == Type::PTR && text.starts_with(['[', '{']);
        let has_type = is_pointee || text.starts_with(&format!("{ty} "));
        let initializer = if has_type { text.to_owned() } else { format!("{ty} {text}") };
        let end = self.snapshot.text().len_bytes();
        self.snapshot =
            self.snapshot.edit(end..end, &format!("\n@{name} = global {initializer}\n"));
        if !self.snapshot.errors().is_empty() {
            return None;
        }
        let value = self.module().variable(name)?.initializer.as_ref()?.value.clone();
        let value = if is_pointee { Constant::new(ty, ConstantKind::Global(name)) } else { value };
        if value.ty != ty {
            return None;
        }
        self.arguments.push(value);
        Some(())
    }

    /// The interpreter before its first instruction, and why it cannot start if it cannot.
    pub(super) fn interpreter<'p>(
        &'p self,
        host: Box<dyn Host + 'p>,
        is_watched: bool,
    ) -> (Interpreter<'p>, Option<Box<Stop>>) {
        if let Some((counterexample, side)) = &self.counterexample {
            return Script::start(counterexample, *side, self.module(), self.entry);
        }
        let options = Options { most_steps: self.launch.most_steps, is_watched };
        let mut interpreter = Interpreter::new(self.module(), host, options);
        let started = match self.launch.function {
            Some(_) => interpreter.start_function(self.entry, &self.arguments.iter().collect_vec()),
            None => interpreter.start_main(self.entry, &self.launch.arguments),
        };
        (interpreter, started.err())
    }
}
