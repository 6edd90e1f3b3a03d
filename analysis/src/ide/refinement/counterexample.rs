//! A counterexample in words: its inputs, each side's values, and the first thing that differs.

use std::ops::Range;

use itertools::Itertools;

use super::pairs::{FunctionPair, Member};
use super::wording;
use crate::execute::Location;
use crate::ide::running::show::{self, instruction_at, line_of, member_type};
use crate::ir::{Opcode, Type, TypeKind};
use crate::refine::{Concrete, Counterexample, Difference, Ending, ObjectKind, Side, Values};

/// A longer run shows its start and its end.
const MOST_ROWS: usize = 40;

/// One thing that a side computes or does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// The instruction, in the file of its side.
    pub range: Range<usize>,
    pub text: String,
}

pub struct Describer<'a> {
    pub pair: &'a FunctionPair,
    pub counterexample: &'a Counterexample,
}

impl Describer<'_> {
    fn member(&self, side: Side) -> &Member {
        if side == Side::Source { &self.pair.source } else { &self.pair.target }
    }

    pub fn inputs(&self) -> Vec<(String, String)> {
        let source = &self.pair.source;
        let arguments = source
            .module()
            .entity(source.item)
            .body()
            .into_iter()
            .flat_map(|it| it.arguments.values());
        let pairs = arguments.zip(&self.counterexample.arguments);
        pairs
            .map(|(it, value)| (it.name.to_string(), self.typed(Side::Source, value, it.ty)))
            .collect()
    }

    pub fn rows(&self, side: Side) -> Vec<Row> {
        let (module, run) = (self.member(side).module(), self.counterexample.run(side));
        let row = |at, text| Row { range: show::range_of(module, at), text };
        let mut rows = Vec::new();
        for step in &run.steps {
            let Some((body, instruction)) = instruction_at(module, step.at) else { continue };
            let text = match (&step.value, instruction.name) {
                _ if instruction.opcode == Opcode::Alloca => continue,
                (Some(value), Some(name)) => {
                    let note = if step.has_undef { ", in one use of `undef`" } else { "" };
                    format!("%{name} = {}{note}", self.typed(side, value, instruction.ty))
                }
                _ => match body
                    .callee(instruction)
                    .filter(|name| !name.as_str().starts_with("llvm."))
                {
                    Some(callee) => format!("calls @{callee}"),
                    None => continue,
                },
            };
            rows.push(row(step.at, text));
        }
        if rows.len() > MOST_ROWS {
            let skipped = rows.drain(MOST_ROWS / 2..rows.len() - MOST_ROWS / 2).collect_vec();
            let text = format!("… {} more", skipped.len());
            rows.insert(MOST_ROWS / 2, Row { text, ..skipped[0].clone() });
        }
        let last = run.steps.last().map(|step| step.at);
        rows.extend(match (&run.ending, last) {
            (Ending::Undefined(at, violation), _) => Some(row(
                *at,
                format!("undefined behaviour: it {}", wording::violation(*violation)),
            )),
            (Ending::Stays(at), _) => Some(row(
                *at,
                format!("{}, which does not return", self.call(side, Some(*at)).replace('`', "")),
            )),
            (Ending::Returns(Some(value)), Some(at)) => {
                Some(row(at, format!("returns {}", self.typed(side, value, self.result_type()))))
            }
            (Ending::Returns(None), Some(at)) => Some(row(at, "returns".into())),
            _ => None,
        });
        rows
    }

    fn result_type(&self) -> Type {
        let function = self.pair.source.module().entity(self.pair.source.item).function();
        function.map_or(Type::VOID, |function| function.result)
    }

    pub fn difference(&self) -> String {
        let (source, target) = (&self.counterexample.source, &self.counterexample.target);
        let line = |at| line_of(self.pair.target.module(), at);
        match (&self.counterexample.difference, &target.ending) {
            (Difference::Undefined, Ending::Undefined(at, violation)) => {
                format!(
                    "the target has undefined behaviour on line {}, where it {}",
                    line(*at),
                    wording::violation(*violation)
                )
            }
            (Difference::Calls([own, theirs]), _) => {
                format!(
                    "the target {} where the source {}",
                    self.call(Side::Target, *theirs),
                    self.call(Side::Source, *own)
                )
            }
            (Difference::Argument { call, index, ty, values }, _) => {
                format!(
                    "as argument {} on line {}, the target passes {}",
                    index + 1,
                    line(*call),
                    self.contrast(values, *ty, "passes")
                )
            }
            (Difference::Result(values), _) => format!(
                "the target returns {}",
                self.contrast(values, self.result_type(), "returns")
            ),
            (Difference::Memory { call, object, address, bytes: [own, theirs] }, _) => {
                let when = call.map_or("at the return".into(), |at| {
                    format!("before the call on line {}", line(at))
                });
                let place = self.place(Side::Source, *object, *address);
                let [own, theirs] = [(Side::Source, own), (Side::Target, theirs)]
                    .map(|(side, byte)| self.byte(side, byte));
                format!(
                    "{when}, the byte at `{place}` is {theirs} in the target, but {own} in the source"
                )
            }
            (Difference::Freed(object), _) => {
                format!(
                    "the target frees `{}`, and the source does not",
                    self.object(Side::Source, *object)
                )
            }
            _ if matches!(source.ending, Ending::Returns(_)) => {
                "the source returns, and the target does not".into()
            }
            _ => "the target returns, and the source does not".into(),
        }
    }

    fn contrast(&self, values: &Values, ty: Type, verb: &str) -> String {
        let (own, theirs) = (
            self.typed(Side::Source, &values.source, ty),
            self.typed(Side::Target, &values.target, ty),
        );
        match &values.other_use {
            Some(other) => format!(
                "a value that is `{theirs}` in one use and `{}` in another, which the source's cannot be",
                self.typed(Side::Target, other, ty)
            ),
            None => format!("`{theirs}`, but the source {verb} `{own}`"),
        }
    }

    fn call(&self, side: Side, at: Option<Location>) -> String {
        let module = self.member(side).module();
        let Some((at, (body, instruction))) =
            at.and_then(|at| Some((at, instruction_at(module, at)?)))
        else {
            return "makes no further call".into();
        };
        match body.callee(instruction) {
            Some(callee) => format!("calls `@{callee}`"),
            None => format!("runs the `{}` on line {}", instruction.opcode, line_of(module, at)),
        }
    }

    fn object(&self, side: Side, number: u16) -> String {
        let (module, run) = (self.member(side).module(), self.counterexample.run(side));
        match run.objects.get(&number).map_or(ObjectKind::Anonymous, |object| object.kind) {
            ObjectKind::Variable(name)
            | ObjectKind::Constant(name)
            | ObjectKind::Function(name) => format!("@{name}"),
            ObjectKind::Stack(visit) | ObjectKind::Heap(visit) => {
                let name =
                    instruction_at(module, visit.at).and_then(|(_, instruction)| instruction.name);
                name.map_or("a copy".into(), |name| format!("%{name}"))
            }
            ObjectKind::Anonymous | ObjectKind::NoAlias(_) | ObjectKind::ByValue(_) => {
                let is_callers = |kind| {
                    matches!(
                        kind,
                        ObjectKind::Anonymous | ObjectKind::NoAlias(_) | ObjectKind::ByValue(_)
                    )
                };
                let earlier =
                    run.objects.range(..number).filter(|(_, object)| is_callers(object.kind));
                format!("object{}", earlier.count() + 1)
            }
        }
    }

    fn place(&self, side: Side, number: u16, address: u64) -> String {
        let start =
            self.counterexample.run(side).objects.get(&number).map_or(0, |object| object.address);
        match address.wrapping_sub(start) as i64 {
            0 => self.object(side, number),
            offset => format!("{}{offset:+}", self.object(side, number)),
        }
    }

    fn byte(&self, side: Side, byte: &Concrete) -> String {
        match byte {
            Concrete::Bits(bits) => format!("{:#04x}", bits.as_narrow().unwrap_or(0)),
            Concrete::Pointer { address, object } => {
                format!(
                    "{:#04x} of a pointer into `{}`",
                    address.as_narrow().unwrap_or(0),
                    self.object(side, *object)
                )
            }
            _ => self.value(side, byte, Type::I8),
        }
    }

    /// An IR constant with its type, but for a pointer into an object.
    fn typed(&self, side: Side, value: &Concrete, ty: Type) -> String {
        format!("{ty} {}", self.value(side, value, ty))
    }

    fn value(&self, side: Side, value: &Concrete, ty: Type) -> String {
        match value {
            Concrete::Poison(_) => "poison".into(),
            Concrete::Undef(_) => "undef".into(),
            Concrete::Bits(bits) => show::word(bits, ty),
            Concrete::Pointer { address, object } => {
                let size = self
                    .counterexample
                    .run(side)
                    .objects
                    .get(object)
                    .filter(|it| it.kind == ObjectKind::Anonymous)
                    .map(|it| it.size);
                let size = size.map_or(String::new(), |size| format!(" of {size} bytes"));
                format!(
                    "{} <{}{size}>",
                    show::word(address, ty),
                    self.place(side, *object, address.as_narrow().unwrap_or(0))
                )
            }
            Concrete::Members(members) => {
                let members = members
                    .iter()
                    .enumerate()
                    .map(|(index, it)| self.typed(side, it, member_type(ty, index)))
                    .join(", ");
                match ty.kind() {
                    TypeKind::Struct { packed: true, .. } => format!("<{{ {members} }}>"),
                    TypeKind::Struct { .. } => format!("{{ {members} }}"),
                    TypeKind::Array { .. } => format!("[{members}]"),
                    _ => format!("<{members}>"),
                }
            }
        }
    }
}
