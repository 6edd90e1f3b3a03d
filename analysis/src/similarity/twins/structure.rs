//! The structure of a function: all of it but the constants that could become parameters.

use itertools::Itertools;

use crate::ir::{
    Attr, AttributeKind, BlockId, CallingConvention, Constant, Flags, Instruction, Operand, Type,
    Value,
};
use crate::semantics::calls_frame_intrinsic;
use crate::similarity::legality::check_constant;
use crate::similarity::literals::must_stay;
use crate::similarity::sequence::Host;
use crate::similarity::shape::{Order, Shape, Shapes};
use crate::source::{Atom, Name};
use crate::target::is_kernel;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Part {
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

/// A function with the constants that its structure leaves open.
pub(super) struct Candidate<'a> {
    pub(super) host: Host<'a>,
    /// The operand that each constant is: a position, and an index there.
    pub(super) places: Vec<(u32, usize)>,
}

impl<'a> Candidate<'a> {
    pub(super) fn name(&self) -> Name {
        self.host.function.global.name
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = &'a Constant> {
        let constant = |&(position, index): &(u32, usize)| {
            self.host.body.constant(self.host.instruction(position).operand(index))
        };
        self.places.iter().filter_map(constant)
    }
}

/// Whether the body does the same when it is called by a thunk that passes its arguments on.
pub(super) fn can_be_called_through(host: &Host<'_>) -> bool {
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

pub(super) fn structure_of<'a>(shapes: &Shapes, host: Host<'a>) -> (Vec<Part>, Candidate<'a>) {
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
