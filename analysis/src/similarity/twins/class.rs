//! Which functions of one structure should share a body, and what that saves.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::structure::Candidate;
use super::uses::{Address, Twin, Uses};
use crate::ir::{Constant, ConstantKind};
use crate::similarity::size;
use crate::source::Name;
use crate::target::Work;

pub struct Twins<'a> {
    /// In text order.
    pub members: Vec<Twin<'a>>,
    /// For each new parameter, the operands that it replaces: a position, and an operand's index there.
    pub parameters: Vec<Vec<(u32, usize)>>,
    /// An estimate, in bytes.
    pub saving: i64,
}

/// For each function whose calls will go to the same body as an earlier one's, the first of those.
pub(super) type Equals = FxHashMap<Name, Name>;

/// A constant as far as it tells two functions apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell<'a> {
    Constant(&'a Constant),
    /// A direct call of any of some equal functions.
    Call(Name),
}

fn cells<'a>(candidate: &Candidate<'a>, equals: &Equals) -> Vec<Cell<'a>> {
    let cell = |(&(position, index), constant): (&(u32, usize), &'a Constant)| {
        let is_callee = index == 0 && candidate.host.instruction(position).opcode.is_call();
        match constant.kind {
            ConstantKind::Global(name) if is_callee => {
                Cell::Call(*equals.get(&name).unwrap_or(&name))
            }
            _ => Cell::Constant(constant),
        }
    };
    candidate.places.iter().zip(candidate.constants()).map(cell).collect()
}

pub(super) fn merged_callees(found: &[Twins<'_>]) -> Equals {
    let mut equals = Equals::default();
    for twins in found.iter().filter(|it| it.parameters.is_empty() && it.saving > 0) {
        let redirected = twins.members.iter().filter(|twin| !twin.uses.is_empty());
        let names = redirected.map(|twin| twin.host.function.global.name).collect_vec();
        equals.extend(names.iter().skip(1).map(|&name| (name, names[0])));
    }
    equals
}

/// Functions of one structure.
pub(super) struct Class<'c, 'a> {
    pub(super) members: &'c [Candidate<'a>],
    pub(super) uses: &'c Uses,
    pub(super) equals: &'c Equals,
}

impl<'a> Class<'_, 'a> {
    /// Either all share one body, or those that are equal do. The greater saving decides.
    pub(super) fn twins(&self) -> Vec<Twins<'a>> {
        let equal = in_order(self.members.iter().map(|it| (cells(it, self.equals), it)));
        let apart =
            equal.iter().filter(|it| it.len() > 1).filter_map(|it| self.sharing(it)).collect_vec();
        let saving_apart: i64 = apart.iter().map(|twins| twins.saving.max(0)).sum();
        match self.sharing(&self.members.iter().collect_vec()) {
            Some(all) if equal.len() > 1 && (apart.is_empty() || all.saving > saving_apart) => {
                vec![all]
            }
            _ => apart,
        }
    }

    fn sharing(&self, members: &[&Candidate<'a>]) -> Option<Twins<'a>> {
        let (first, target) = (members[0], members[0].host.target());
        let rows = members.iter().map(|it| cells(it, self.equals)).collect_vec();
        let column = |index: usize| rows.iter().map(|row| row[index]).collect_vec();
        let columns = first.places.iter().enumerate().map(|(index, &place)| (column(index), place));
        let parameters = in_order(columns.filter(|(column, _)| !column.iter().all_equal()));

        let operand =
            |places: &Vec<(u32, usize)>| first.host.instruction(places[0].0).operands[places[0].1];
        let own = first.host.function.parameters.iter().map(|it| it.ty);
        let types = own.chain(parameters.iter().map(|it| operand(it).ty)).collect_vec();
        if !parameters.is_empty() && !target.can_take(&types) {
            return None;
        }
        let members = members.iter().map(|it| self.uses.twin(it.host)).collect_vec();
        let registers: i64 = types.iter().map(|&ty| size::registers_for(target, ty)).sum();
        let constants: i64 = parameters
            .iter()
            .map(|it| size::of_argument(target, first.host.body.constant(operand(it).value)))
            .sum();
        let setting = first.host.sequence.setting;
        let entry = if setting.has_unwind_tables { target.unwind_entry() } else { 0 };
        // A thunk is a jump, unless it has to put an argument on the stack.
        let spills = if parameters.is_empty() {
            0
        } else {
            (registers - target.argument_registers()).max(0)
        };
        let frame =
            if spills > 0 { target.overheads().frame + target.size_of(Work::Return) } else { 0 };
        let thunk = target.size_of(Work::Call)
            + constants
            + spills * 2 * target.size_of(Work::StackArgument)
            + frame
            + entry;
        let thunks = members
            .iter()
            .filter(|it| !parameters.is_empty() || it.address == Address::Matters)
            .count() as i64;

        let steps = &first.host.sequence.steps;
        let mut body: i64 = steps.iter().map(|step| i64::from(step.size)).sum();
        if setting.is_machine_outlined {
            body -= body * target.overheads().machine_outliner_percent / 100;
        }
        let kept_alive = parameters.len() as i64 * 2 * target.overheads().saved_register;
        let saving = (members.len() as i64 - 1) * (body + entry) - thunks * thunk - kept_alive;
        Some(Twins { members, parameters, saving: saving / 10 })
    }
}

/// The values under each key, with the keys in the order in which they first come.
pub(super) fn in_order<K: Eq + std::hash::Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<Vec<V>> {
    let (mut indices, mut groups) = (FxHashMap::default(), Vec::<Vec<V>>::new());
    for (key, value) in pairs {
        let index = *indices.entry(key).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(value);
    }
    groups
}
