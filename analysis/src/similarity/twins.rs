//! Functions that can share one body: they are the same, or differ only in constants and callees.
//!
//! Functions are first sorted by their *outline*, which is all but the constants that could be
//! parameters. Within one outline those with equal constants are equal. That may make their callers
//! equal too, so it is repeated until nothing changes. What is left shares a body with parameters.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::check_constant;
use super::literals::must_stay;
use super::sequence::Host;
use super::shape::{Order, Shape, Shapes};
use super::size;
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{
    Attr, AttributeKind, BlockId, CallingConvention, Constant, ConstantKind, Entity, Flags,
    Instruction, ItemId, Linkage, Module, Operand, Qualifier, Type, Value,
};
use crate::semantics::calls_frame_intrinsic;
use crate::source::{Atom, Name, Span};
use crate::target::{Work, is_kernel};
use crate::verify::Verified;

/// Equal callees make callers equal. If that goes on for more levels of calls than this, it is not used.
const MOST_ROUNDS: usize = 32;

pub struct Twins<'a> {
    /// In text order.
    pub members: Vec<Twin<'a>>,
    /// For each new parameter, the operands that it replaces: a position, and an operand's index there.
    pub parameters: Vec<Vec<(u32, usize)>>,
    /// An estimate, in bytes.
    pub saving: i64,
}

#[derive(Clone)]
pub struct Twin<'a> {
    pub host: Host<'a>,
    pub address: Address,
    /// The uses of its name that may name an equal function instead.
    pub uses: Vec<(ItemId, Span)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// Something may compare it or link against it, so the function stays, as a thunk.
    Matters,
    /// Once `uses` name another function, nothing needs this one.
    Unneeded,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Signature(Type, CallingConvention, u32),
    Placement {
        section: Option<Atom>,
        partition: Option<Atom>,
        align: Option<u64>,
    },
    Personality(Constant),
    /// The attributes that follow belong to the next position of the header.
    Attributes,
    Attribute(AttributeKind),
    Step(Shape, Order, BlockId),
    Argument(u32),
    Result(u32),
    Label(BlockId),
    Constant,
}

/// A function with the constants that its outline leaves open.
struct Candidate<'a> {
    host: Host<'a>,
    places: Vec<(u32, usize)>,
}

impl<'a> Candidate<'a> {
    fn name(&self) -> Name {
        self.host.function.global.name
    }

    fn constants(&self) -> impl Iterator<Item = &'a Constant> {
        let constant = |&(position, index): &(u32, usize)| {
            self.host.body.constant(self.host.instruction(position).operand(index))
        };
        self.places.iter().filter_map(constant)
    }
}

/// `are_all_merged` says that every set that pays will be, so that calls of its members count as equal.
pub(super) fn find<'a>(
    shapes: &Shapes,
    hosts: &[Host<'a>],
    verified: &Verified,
    are_all_merged: bool,
    cancel: &Cancel,
) -> Result<Vec<Twins<'a>>, Cancelled> {
    let module = &verified.module;
    // A use in a line that has an error would not be seen.
    if module.is_dump() || module.items().any(|item| verified.is_broken(item)) {
        return Ok(Vec::new());
    }
    let with_addresses = module.with_block_addresses();
    let outlined: Vec<_> = (hosts.par_iter())
        .filter(|host| {
            !with_addresses.contains(&host.function.global.name) && can_be_called_through(host)
        })
        .map(|&host| outline(shapes, host))
        .collect();
    let mut classes = in_order(outlined);
    classes.retain(|class| class.len() > 1);
    cancel.check()?;

    let uses = Uses::new(module, classes.iter().flatten().map(Candidate::name).collect());
    let twins_given = |equals: &Equals| {
        let found =
            classes.iter().flat_map(|members| Class { members, uses: &uses, equals }.twins());
        found.sorted_by_key(|twins| twins.members[0].host.item).collect_vec()
    };
    let mut equals = Equals::default();
    for _ in 0..if are_all_merged { MOST_ROUNDS } else { 0 } {
        cancel.check()?;
        let found = twins_given(&equals);
        let next = merged_callees(&found);
        if next == equals {
            return Ok(found);
        }
        equals = next;
    }
    Ok(twins_given(&Equals::default()))
}

/// The values under each key, with the keys in the order in which they first come.
fn in_order<K: Eq + std::hash::Hash, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<Vec<V>> {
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

/// Whether the body does the same when it is called by a thunk that passes its arguments on.
fn can_be_called_through(host: &Host<'_>) -> bool {
    let Host { module, function, body, .. } = *host;
    let is_tied_to_call = |word| {
        matches!(
            word,
            Attr::ByVal
                | Attr::InAlloca
                | Attr::Preallocated
                | Attr::SwiftError
                | Attr::SwiftAsync
                | Attr::Nest
        )
    };
    let mut parameter_words =
        function.parameters.iter().flat_map(|it| &it.attributes).filter_map(|it| it.keyword());
    let names_own_code = |operand: &Operand| match operand.value {
        Value::Block(_) => true,
        Value::Metadata(index) => body.metadata[index as usize].as_str().is_none(),
        _ => false,
    };
    let is_tied_to_frame = |instruction: &Instruction| {
        instruction.opcode.is_parallel()
            || instruction.flags.intersects(Flags::MUSTTAIL | Flags::INALLOCA | Flags::SWIFTERROR)
            || instruction.call().is_some_and(|call| !call.bundles.is_empty())
            || calls_frame_intrinsic(body, instruction)
            || instruction.operands.iter().any(names_own_code)
    };
    let attributes = module.attributes(&function.attributes);
    let mut constants = body.constants.values().flat_map(Constant::descendants);
    matches!(function.convention, CallingConvention::C | CallingConvention::FAST)
        && !function.variadic
        && function.prefix.is_none()
        && function.prologue.is_none()
        && !is_kernel(module, function)
        && ![Attr::Hot, Attr::NoIpa, Attr::ReturnsTwice, Attr::NoMerge]
            .into_iter()
            .any(|word| attributes.has(word))
        && !parameter_words.any(is_tied_to_call)
        && !(0..host.len()).map(|position| host.instruction(position)).any(is_tied_to_frame)
        && constants.all(|constant| check_constant(module, constant).is_ok())
}

fn outline<'a>(shapes: &Shapes, host: Host<'a>) -> (Vec<Part>, Candidate<'a>) {
    let Host { module, function, body, .. } = host;
    let global = &function.global;
    let mut parts = vec![
        Part::Signature(global.value_type, function.convention, global.address_space),
        Part::Placement {
            section: global.section.map(|it| it.value),
            partition: global.partition,
            align: global.align.map(|it| it.value),
        },
    ];
    parts.extend(function.personality.iter().map(|it| Part::Personality(it.value.clone())));
    let lists = [&function.attributes, &function.result_attributes].into_iter();
    for list in lists.chain(function.parameters.iter().map(|it| &it.attributes)) {
        let kinds = module.attributes(list).iter().map(|it| &it.kind).collect_vec();
        let spelt_out = kinds.into_iter().filter(|kind| !matches!(kind, AttributeKind::Group(_)));
        parts.push(Part::Attributes);
        parts.extend(spelt_out.cloned().map(Part::Attribute));
    }
    let (of_host, target) = (shapes.of_host(module, function), host.target());
    let mut places = Vec::new();
    for position in 0..host.len() {
        let instruction = host.instruction(position);
        let shape = shapes.of(of_host, target, module, body, instruction);
        parts.push(Part::Step(shape, Order::of(instruction), instruction.block));
        parts.extend(instruction.labels.iter().map(|label| Part::Label(label.block)));
        for (index, operand) in instruction.operands.iter().enumerate() {
            parts.push(match operand.value {
                Value::Argument(id) => Part::Argument(id.as_u32()),
                Value::Instruction(id) => Part::Result(host.position(id)),
                _ => Part::Constant,
            });
            if matches!(operand.value, Value::Constant(_))
                && !must_stay(target, module, body, instruction, index)
            {
                places.push((position, index));
            }
        }
    }
    (parts, Candidate { host, places })
}

/// How some functions are used.
struct Uses(FxHashMap<Name, UsesOfOne>);

#[derive(Default)]
struct UsesOfOne {
    calls: Vec<(ItemId, Span)>,
    /// As a value in a body or in a variable's initializer.
    addresses: Vec<(ItemId, Span)>,
    /// Whether an alias, metadata or a list such as `@llvm.used` names it.
    is_pinned: bool,
    /// Whether its comdat has another member, or is named after something else.
    shares_comdat: bool,
}

impl Uses {
    fn new(module: &Module, names: FxHashSet<Name>) -> Uses {
        let mut uses: FxHashMap<Name, UsesOfOne> =
            names.iter().map(|&name| (name, UsesOfOne::default())).collect();
        for item in module.items() {
            let entity = module.entity(item);
            let calls = entity.body().into_iter().flat_map(|body| body.instructions.values());
            let callees: FxHashSet<Span> =
                calls.filter(|it| it.opcode.is_call()).map(|it| it.operands[0].span).collect();
            let holds_values = match entity {
                Entity::Function(_) => true,
                Entity::Variable(variable) => !variable.global.name.as_str().starts_with("llvm."),
                _ => false,
            };
            for reference in &module.lowered(item).references {
                let Some(of_one) =
                    reference.symbol.as_global().and_then(|name| uses.get_mut(&name))
                else {
                    continue;
                };
                if callees.contains(&reference.span) {
                    of_one.calls.push((item, reference.span));
                } else if holds_values {
                    of_one.addresses.push((item, reference.span));
                } else {
                    of_one.is_pinned = true;
                }
            }
            let Some(global) = entity.global() else { continue };
            if let Some(comdat) = global.comdat.map(|it| it.value).filter(|&it| it != global.name) {
                for name in [comdat, global.name] {
                    uses.entry(name).and_modify(|of_one| of_one.shares_comdat = true);
                }
            }
        }
        Uses(uses)
    }

    fn twin<'a>(&self, host: Host<'a>) -> Twin<'a> {
        let (global, uses) = (&host.function.global, &self.0[&host.function.global.name]);
        if host.module.is_interposable(global)
            || host.module.attributes(&host.function.attributes).has(Attr::NoBuiltin)
        {
            return Twin { host, address: Address::Matters, uses: Vec::new() };
        }
        let is_discardable = global.linkage.is_local() || global.linkage == Linkage::LinkonceOdr;
        let has_only_debug_info = global.attachments.iter().all(|it| it.kind.as_str() == "dbg");
        let is_anonymous = uses.addresses.is_empty()
            || global.qualifier(Qualifier::UnnamedAddr).is_some() && has_only_debug_info;
        let is_exported = global.qualifier(Qualifier::Dllexport).is_some()
            || host.module.attributes(&host.function.attributes).text("wasm-export-name").is_some();
        if is_discardable
            && is_anonymous
            && !is_exported
            && !uses.is_pinned
            && !uses.shares_comdat
            && matches!(global.name, Name::Text(_))
        {
            return Twin {
                host,
                address: Address::Unneeded,
                uses: [&uses.calls[..], &uses.addresses].concat(),
            };
        }
        Twin { host, address: Address::Matters, uses: uses.calls.clone() }
    }
}

/// For each function whose calls will go to the same body as an earlier one's, the first of those.
type Equals = FxHashMap<Name, Name>;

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

fn merged_callees(found: &[Twins<'_>]) -> Equals {
    let mut equals = Equals::default();
    for twins in found.iter().filter(|it| it.parameters.is_empty() && it.saving > 0) {
        let redirected = twins.members.iter().filter(|twin| !twin.uses.is_empty());
        let names = redirected.map(|twin| twin.host.function.global.name).collect_vec();
        equals.extend(names.iter().skip(1).map(|&name| (name, names[0])));
    }
    equals
}

/// Functions of one outline.
struct Class<'c, 'a> {
    members: &'c [Candidate<'a>],
    uses: &'c Uses,
    equals: &'c Equals,
}

impl<'a> Class<'_, 'a> {
    /// Either all share one body, or those that are equal do. The greater saving decides.
    fn twins(&self) -> Vec<Twins<'a>> {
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
