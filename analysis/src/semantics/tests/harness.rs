//! Instructions with constant operands, lowered and evaluated.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use itertools::Itertools;

use crate::ir::{Body, Instruction, Module, Opcode};
use crate::semantics::*;
use crate::source::Source;

/// Address space 1 has pointers of 16 bits, of which 8 are the address.
pub const LAYOUT: &str = "e-p1:16:16:16:8";

/// An instruction without its result's name, and the type of that result.
pub type Line = (String, String);

/// Each line, followed by a store that keeps its result. `attributes` are those of the functions.
pub fn text_of(layout: &str, attributes: &str, lines: &[Line]) -> String {
    let mut text = format!("target datalayout = \"{layout}\"\n");
    for (number, lines) in lines.chunks(200).enumerate() {
        text += &format!("define void @f{number}(ptr %p) {attributes} {{\n");
        for (index, (instruction, ty)) in lines.iter().enumerate() {
            text += &format!("%r{index} = {instruction}\nstore volatile {ty} %r{index}, ptr %p\n");
        }
        text += "ret void\n}\n";
    }
    text
}

pub fn lower(text: &str) -> Module {
    Module::all(&Arc::new(Source::new(text)), None).pop().unwrap()
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub setting: Setting<'a>,
    pub body: &'a Body,
    pub instruction: &'a Instruction,
}

fn instructions(module: &Module) -> impl Iterator<Item = Case<'_>> {
    let functions = module.items().filter_map(|item| module.entity(item).function());
    functions.flat_map(|function| {
        let denormals = module.attributes(&function.attributes).denormal_environment();
        let setting = Setting { layout: Some(module.layout()), denormals, vscale: Some(2) };
        function.body.iter().flat_map(move |body| {
            body.instructions.values().map(move |instruction| Case { setting, body, instruction })
        })
    })
}

pub fn cases_of(module: &Module) -> Vec<Case<'_>> {
    let is_case = |case: &Case<'_>| !matches!(case.instruction.opcode, Opcode::Store | Opcode::Ret);
    instructions(module).filter(is_case).collect()
}

pub fn stores_of(module: &Module) -> Vec<Case<'_>> {
    instructions(module).filter(|case| case.instruction.opcode == Opcode::Store).collect()
}

/// A machine whose choices follow from a seed. The first seed chooses zero.
#[derive(Default)]
pub struct Seeded {
    pub seed: u64,
    /// What to choose where a choice has its width.
    pub hint: Option<Word>,
    pub has_chosen: bool,
    pub has_double_double: bool,
    pub is_undefined: bool,
}

/// Every object is at these addresses, and `inttoptr` reaches only this one.
pub const OBJECT: (i64, i64) = (16, 48);

pub fn is_in_object<B: BitVector>(address: &B) -> B::Bool {
    let limit = |value| B::literal(address.width(), value);
    !address.is_less(Sign::Unsigned, &limit(OBJECT.0))
        & !limit(OBJECT.1).is_less(Sign::Unsigned, address)
}

impl Machine<Word> for Seeded {
    fn choose(&mut self, choice: Choice) -> Word {
        self.has_chosen = true;
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, choice));
        match &self.hint {
            _ if self.seed == 0 => Word::new(choice.width, 0),
            Some(hint) if hint.width() == choice.width && self.seed % 2 == 1 => hint.clone(),
            _ => Word::new(choice.width, hash),
        }
    }

    fn undefined_if(&mut self, condition: bool, _: Undefined) {
        self.is_undefined |= condition;
    }

    fn approximated(&mut self, cause: Approximation) {
        self.has_double_double |= cause == Approximation::DoubleDouble;
    }

    fn is_in_bounds(&mut self, _: &Word, address: &Word) -> Option<bool> {
        Some(is_in_object(address))
    }

    fn exposed_object(&mut self, _: &Word) -> Option<Word> {
        Some(Word::new(PROVENANCE_WIDTH, 1))
    }
}

impl<'a> Case<'a> {
    pub fn operation(&self) -> Operation<'a> {
        Operation::of(self.body, self.instruction).unwrap_or_else(|| panic!("{}", self.spell()))
    }

    pub fn operands(&self) -> Vec<Datum<Word>> {
        let operands = self.operation().operator.operands(self.instruction).iter();
        operands.map(|operand| self.constant(operand.value).unwrap()).collect()
    }

    pub fn constant(&self, value: crate::ir::Value) -> Option<Datum<Word>> {
        let mut machine = Seeded::default();
        Evaluator::new(self.setting, &mut machine).constant(self.body.constant(value)?).ok()
    }

    /// The result on some operands, unless behaviour is undefined.
    pub fn run_on(&self, operands: &[Datum<Word>], machine: &mut Seeded) -> Option<Datum<Word>> {
        let mut evaluator = Evaluator::new(self.setting, machine);
        let result = evaluator.evaluate(&self.operation(), &operands.iter().collect_vec());
        let result = result.unwrap_or_else(|why| panic!("{why:?} in {}", self.spell()));
        (!machine.is_undefined).then_some(result)
    }

    pub fn run(&self, machine: &mut Seeded) -> Option<Datum<Word>> {
        self.run_on(&self.operands(), machine)
    }

    pub fn spell(&self) -> String {
        let Instruction { opcode, flags, ty, operands, .. } = self.instruction;
        let operands = operands
            .iter()
            .map(|operand| format!("{} {}", operand.ty, self.body.spell(operand.value)));
        let operator = Operator::of(self.body, self.instruction);
        format!(
            "{ty} {opcode} {} {} ({operator:?})",
            flags.words().join(" "),
            operands.format(", ")
        )
    }
}

/// The scalars of a result in hexadecimal, or "UB".
pub fn show(result: Option<&Datum<Word>>) -> String {
    let Some(result) = result else { return "UB".to_owned() };
    let show_scalar = |scalar: &Scalar<Word>| match scalar.poison {
        true => "poison".to_owned(),
        false => format!("{:x}", scalar.bits.value(Sign::Unsigned)),
    };
    result.scalars().into_iter().map(show_scalar).join(" ")
}
