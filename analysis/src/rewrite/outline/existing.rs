//! Finds a host that already is the function that a group needs, so that the others can call it.
//!
//! Its region must be its whole body, and take and return just what the group does. Whatever its
//! header and its instructions promise must be known to hold of the other regions too.

use itertools::Itertools;

use crate::ir::print::Dialect;
use crate::ir::{
    Attr, Attribute, AttributeKind, CallingConvention, Instruction, Metadata, Module, Opcode, Value,
};
use crate::rewrite::weaken;
use crate::similarity::{Feed, Field, Group, Host, Member, Target, is_inherited};
use crate::target::is_kernel;

/// Each try looks at every region, and a group may have thousands.
const MOST_TRIED: usize = 8;

/// A host whose whole body is one of a group's regions, with or without the last `ret`.
pub(super) struct Existing<'a> {
    pub host: Host<'a>,
    /// For each of the function's parameters, which of the group's it is.
    pub order: Vec<usize>,
}

impl<'a> Existing<'a> {
    pub fn find(group: &Group, hosts: &[Host<'a>], dialect: Dialect) -> Option<Existing<'a>> {
        // Typed pointers in its header need not be those of the group's signature.
        if hosts.len() < 2 || dialect.has_typed_pointers {
            return None;
        }
        let members = || group.members.iter().zip(hosts.iter().copied());
        let wholes = members().map(|(member, host)| Existing::new(group, member, host));
        let mut wholes = wholes.collect_vec();
        let stands_for_all = |index: usize, whole: &Existing<'_>| {
            whole.is_callable()
                && hosts
                    .iter()
                    .zip(&wholes)
                    .all(|(host, twin)| whole.header_holds_of(*host, twin.as_ref()))
                && is_weakest(group, hosts, index)
        };
        let candidates = wholes.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let (index, _) = candidates.take(MOST_TRIED).find(|(at, it)| stands_for_all(*at, it))?;
        wholes.swap_remove(index)
    }

    fn new(group: &Group, member: &Member, host: Host<'a>) -> Option<Existing<'a>> {
        let function = host.function;
        let is_alike = member.boundary.region.start == 0
            && function.result == group.result_type()
            && function.parameters.len() == group.parameters.len()
            && returns_results(group, member, host);
        if !is_alike {
            return None;
        }
        let parameter_of = |id| {
            let mut passed = member.arguments.iter().map(|it| it.map(|operand| operand.value));
            passed.position(|value| value == Some(Value::Argument(id)))
        };
        let order = host.body.arguments.keys().map(parameter_of).collect::<Option<_>>()?;
        Some(Existing { host, order })
    }

    /// Whether a plain call certainly runs this body and nothing else.
    fn is_callable(&self) -> bool {
        let Host { module, function, .. } = self.host;
        !module.is_replaceable(function)
            && !is_kernel(module, function)
            && function.global.comdat.is_none()
            && function.global.address_space == module.layout().program_address_space
            && matches!(function.convention, CallingConvention::C | CallingConvention::FAST)
            && !function.variadic
            && function.prologue.is_none()
    }

    /// `twin` is the other host, if its region is its whole body too. Then the calls stand for
    /// calls of that function, and its header speaks of them.
    fn header_holds_of(&self, other: Host<'_>, twin: Option<&Existing<'_>>) -> bool {
        let Host { module, function, .. } = self.host;
        let (own, others) = (&function.attributes, &other.function.attributes);
        let (own, others) = (module.attributes(own), module.attributes(others));
        let holds = |attribute: &Attribute| {
            let is_shared = || others.iter().any(|it| it.kind == attribute.kind);
            match Promise::of(attribute) {
                Promise::Nothing => true,
                Promise::OfEveryPart => is_shared(),
                Promise::OfWhole => twin.is_some() && is_shared(),
                Promise::NoRecursion => self.makes_no_call(),
                Promise::Unknown => false,
            }
        };
        let keeps_unwind_table = own.has(Attr::UwTable) || !others.has(Attr::UwTable);
        let of_twin = twin.map(|twin| &*twin.host.function.result_attributes);
        keeps_unwind_table
            && own.iter().all(holds)
            && values_agree(&function.result_attributes, of_twin)
            && function.parameters.iter().zip(&self.order).all(|(parameter, &index)| {
                values_agree(&parameter.attributes, twin.and_then(|it| it.attributes_of(index)))
            })
    }

    fn attributes_of(&self, index: usize) -> Option<&'a [Attribute]> {
        let position = self.order.iter().position(|it| *it == index)?;
        Some(&self.host.function.parameters[position].attributes)
    }

    /// A function with new callers could come to call itself through any call that it makes.
    fn makes_no_call(&self) -> bool {
        let Host { module, body, .. } = self.host;
        let mut sites = body.instructions.values().filter_map(|it| module.call_site(body, it));
        sites.all(|site| site.intrinsic.is_some())
    }
}

/// Whether the host ends with its region, and returns the group's one result if there is one.
fn returns_results(group: &Group, member: &Member, host: Host<'_>) -> bool {
    let region = member.boundary.region;
    let is_result = |value: Value| match group.fields[..] {
        [(_, Field::Value(offset))] => host.offset_in(region, value) == Some(offset),
        _ => false,
    };
    match &member.boundary.exits[..] {
        [] => region.end == host.len(),
        [exit] if exit.target == Target::Return && region.end == host.len() => {
            member.feeds.iter().all(|feed| match feed {
                Feed::Same(operand) => is_result(operand.value),
                Feed::Field(_) => group.fields.len() == 1,
            })
        }
        [exit] if exit.target == Target::Next && region.end + 1 == host.len() => {
            let last = host.instruction(region.end);
            last.opcode == Opcode::Ret && last.operands.iter().all(|it| is_result(it.value))
        }
        _ => false,
    }
}

/// Whether no instruction of one region promises more than its copies do.
fn is_weakest(group: &Group, hosts: &[Host<'_>], index: usize) -> bool {
    let module = hosts[index].module;
    (0..group.leader().region.len()).all(|offset| {
        let mut copies = group.copies(hosts, offset);
        copies.swap(0, index);
        let holds_of_all = |property: u32| {
            copies.iter().all(|copy| loop_properties(module, copy).contains(&Some(property)))
        };
        weaken::is_weakest(module, &copies)
            && loop_properties(module, copies[0]).all(|it| it.is_some_and(holds_of_all))
    })
}

/// The number of each node that says something of a branch's loop, if it has one.
fn loop_properties<'a>(
    module: &'a Module,
    branch: &'a Instruction,
) -> impl Iterator<Item = Option<u32>> {
    let node = branch.attachment("llvm.loop").and_then(|it| module.node(&it.value));
    let is_property = |operand: &&Metadata| {
        module.node(operand).and_then(|it| it.operands().next()?.as_str()).is_some()
    };
    node.into_iter().flat_map(|it| it.operands()).filter(is_property).map(|it| match it {
        Metadata::Reference(number) => Some(*number),
        _ => None,
    })
}

/// Whether the attributes of a parameter or result are promises that the twin makes too.
fn values_agree(own: &[Attribute], of_twin: Option<&[Attribute]>) -> bool {
    use Attr::*;
    own.iter().all(|attribute| match attribute.keyword() {
        // The call repeats these.
        Some(SignExt | ZeroExt) => true,
        Some(
            Align
            | Captures
            | Dereferenceable
            | DereferenceableOrNull
            | Initializes
            | NoAlias
            | NoCapture
            | NoFpClass
            | NoFree
            | NonNull
            | NoUndef
            | Range
            | ReadNone
            | ReadOnly
            | Returned
            | WriteOnly,
        ) => of_twin.is_some_and(|list| list.iter().any(|it| it.kind == attribute.kind)),
        _ => false,
    })
}

/// What a function attribute says of the code in the function.
enum Promise {
    Nothing,
    OfEveryPart,
    OfWhole,
    NoRecursion,
    /// It may have an effect of its own, as instrumentation does.
    Unknown,
}

impl Promise {
    fn of(attribute: &Attribute) -> Promise {
        use Attr::*;
        match &attribute.kind {
            kind if is_inherited(kind) => Promise::Nothing,
            AttributeKind::Group(_) => Promise::Nothing,
            AttributeKind::Text { .. } => Promise::Unknown,
            AttributeKind::Keyword(keyword, _) => match keyword {
                InlineHint | MinSize | NoInline | OptSize => Promise::Nothing,
                NonLazyBind | Ssp | SspStrong | UwTable => Promise::Nothing,
                MustProgress | NoUnwind | OptNone | WillReturn => Promise::OfEveryPart,
                Cold | Memory | NoFree | NoReturn | NoSync => Promise::OfWhole,
                NoRecurse => Promise::NoRecursion,
                _ => Promise::Unknown,
            },
        }
    }
}
