//! Calls of intrinsics: the signature and `immarg` operands from the table, then the rules that a
//! signature cannot express.
//!
//! LLVM repairs an intrinsic's type suffixes, and since release 18 declares it by itself, so neither
//! is an error.

mod frames;
mod gc;
mod numbers;
mod releases;
mod targets;
mod vectors;

use super::calls::WrittenCall;
use super::function::FunctionContext;
use super::instructions::{expect, whole};
use super::rule::{Check, count, ensure, fault};
use crate::diagnostic::{Code, Place, nearest};
use crate::ir::{
    Attr, AttributeSet, Constant, ConstantKind, FunctionType, Intrinsic, Metadata, Opcode, Operand,
    RangeAttribute, SignatureMismatch, Type, TypeKind, signed,
};
use crate::source::{Edit, Name, Span, Symbol, Version};

/// The intrinsics that may unwind, by prefix. The last three are Tapir's.
const INVOKABLE: &str =
    "coro.await.suspend. coro.destroy coro.resume donothing experimental.gc.statepoint
    experimental.patchpoint fake.use seh.scope. seh.try. wasm.rethrow wasm.throw
    detached.rethrow sync.unwind taskframe.resume";

/// A call that has its intrinsic's signature.
struct IntrinsicCall<'a, 'c, 'm> {
    fx: &'a FunctionContext<'c, 'm>,
    site: &'a WrittenCall<'m>,
    /// Without `llvm.` and type suffixes.
    name: &'static str,
    arguments: &'m [Operand],
    result: Type,
    span: Span,
}

impl<'m> IntrinsicCall<'_, '_, 'm> {
    fn ty(&self, index: usize) -> Type {
        self.arguments.get(index).map_or(Type::UNKNOWN, |argument| argument.ty)
    }

    fn constant(&self, index: usize) -> Option<&'m Constant> {
        self.fx.constant(self.arguments.get(index)?)
    }

    fn integer(&self, index: usize) -> Option<u64> {
        self.constant(index)?.as_u64()
    }

    fn metadata(&self, index: usize) -> Option<&'m Metadata> {
        self.fx.metadata(self.arguments.get(index)?)
    }

    /// A rule of the call as a whole.
    fn require(&self, holds: bool, rule: &str) -> Check {
        ensure!(holds, InvalidIntrinsic, self.span, "`llvm.{}` {rule}", self.name);
        Ok(())
    }

    /// A rule of one argument.
    fn argument(&self, index: usize, holds: bool, expected: &str) -> Check {
        let Some(argument) = self.arguments.get(index) else { return Ok(()) };
        let holds = holds || self.fx.is_unknown(argument.value);
        ensure!(
            holds,
            InvalidIntrinsic,
            whole(argument),
            "this argument of `llvm.{}` must be {expected}",
            self.name
        );
        Ok(())
    }

    fn at_most(&self, index: usize, limit: u64) -> Check {
        self.argument(
            index,
            self.integer(index).is_none_or(|value| value <= limit),
            &format!("from 0 to {limit}"),
        )
    }

    /// A pointer argument whose pointee type the call must state.
    fn typed_pointer(&self, index: usize) -> Check {
        if !self.fx.cx.since(15) {
            return Ok(());
        }
        let is_stated = self.site.attribute(index, Attr::ElementType).is_some();
        let span = self.arguments[index].type_span;
        ensure!(
            is_stated || !self.fx.cx.text()[span.range()].ends_with('*'),
            RemovedSyntax,
            span,
            "LLVM no longer reads a pointer's pointee type; add `elementtype(<type>)` after it"
        );
        self.argument(index, is_stated, "marked `elementtype(<type>)`")
    }

    /// An argument that is one of some metadata strings.
    fn keyword(&self, index: usize, words: &[&str]) -> Check {
        let word = self.metadata(index).and_then(Metadata::as_str);
        let holds = word.is_some_and(|word| words.contains(&word));
        self.argument(
            index,
            holds,
            &if holds {
                String::new()
            } else {
                format!("one of `!\"{}\"`", words.join("\"`, `!\""))
            },
        )
    }
}

/// Whether LLVM replaces the call as it reads the file.
pub(super) fn is_rewritten(fx: &FunctionContext, site: &WrittenCall) -> bool {
    let name = site.name.map_or("", Name::as_str);
    let is_current = site.intrinsic.is_some_and(|intrinsic| intrinsic.accepts(site.ty));
    (name.starts_with("llvm.dbg.") && site.intrinsic.is_some())
        || (!is_current && Intrinsic::is_upgraded(name, site.ty, fx.cx.version()))
}

/// What LLVM needs in order to rewrite an old call.
pub(super) fn check_rewritten(fx: &FunctionContext, site: &WrittenCall) -> Check {
    if site.name.is_some_and(|name| name.as_str().contains("vector.splice")) {
        return fx.cx.dropped_in_23(vectors::old_splice(fx, site));
    }
    let Some(intrinsic) = site.intrinsic else { return Ok(()) };
    let index = match intrinsic.base_name() {
        "masked.load" | "masked.gather" => 1,
        "masked.store" | "masked.scatter" => 2,
        _ => return Ok(()),
    };
    let Some(align) = site
        .arguments()
        .get(index)
        .filter(|align| site.ty.parameters.len() == 4 && !fx.is_unknown(align.value))
    else {
        return Ok(());
    };
    let mut others = site.ty.parameters.to_vec();
    others.remove(index);
    ensure!(
        intrinsic.accepts(&FunctionType { parameters: others.into(), ..*site.ty }),
        InvalidIntrinsic,
        site.callee_span(),
        "apart from the alignment, this call must fit `{}`",
        intrinsic.describe()
    );
    let may_be_zero = site.arguments()[index - 1].ty.is_vector();
    let fits = fx
        .integer(align)
        .is_some_and(|bytes| bytes.is_power_of_two() || (bytes == 0 && may_be_zero));
    expect(align, align.ty.is_integer(), "the alignment", "an integer")?;
    ensure!(fits, InvalidIntrinsic, align.span, "the alignment must be a constant power of two");
    Ok(())
}

pub(super) fn check<'m>(fx: &FunctionContext<'_, 'm>, site: &WrittenCall<'m>) -> Check {
    let (Some(name), span) = (site.name, site.callee_span()) else { return Ok(()) };
    if let Some(callee) =
        site.callee.filter(|callee| callee.global.value_type.differs_from(site.call.ty))
    {
        let message = format!(
            "`@{name}` is declared as `{}`, but called as `{}`",
            callee.global.value_type, site.call.ty
        );
        let mut finding = fault(Code::InvalidIntrinsic, span, message);
        finding.relate(Place::Definition(Symbol::Global(name)), "the declaration");
        let fitting = site.intrinsic.and_then(|intrinsic| intrinsic.mangled_name(site.ty).ok());
        if let Some(fitting) = fitting.map(|text| Name::new(&text)).filter(|other| *other != name) {
            finding.fix(
                format!("Call `@{fitting}`"),
                vec![Edit::replace(span, format!("@{fitting}"))],
            );
        }
        return Err(finding);
    }
    let stem = name.as_str().trim_start_matches("llvm.");
    let is_allowed = match site.instruction.opcode {
        Opcode::Invoke => INVOKABLE.split_whitespace().any(|prefix| stem.starts_with(prefix)),
        Opcode::CallBr => stem == "amdgcn.kill",
        _ => true,
    };
    ensure!(
        is_allowed,
        InvalidIntrinsic,
        span,
        "`@{name}` can only be the callee of `call`, not of `{}`",
        site.instruction.opcode
    );
    let is_declared = fx.cx.global(name).is_some();
    releases::check(fx, site, name, is_declared)?;
    let Some(intrinsic) = site.intrinsic else {
        if is_declared {
            return immediates(fx, site, None);
        }
        return Err(unknown(name, span, fx.cx.version()));
    };
    intrinsic.match_type(site.ty).map_err(|mismatch| wrong_signature(site, intrinsic, mismatch))?;
    immediates(fx, site, Some(intrinsic))?;

    let (arguments, result) = (site.arguments(), site.ty.result);
    if !result.is_known() || arguments.iter().any(|argument| !argument.ty.is_known()) {
        return Ok(());
    }
    let call = IntrinsicCall { fx, site, name: intrinsic.base_name(), arguments, result, span };
    [frames::check, gc::check, numbers::check, targets::check, vectors::check]
        .iter()
        .try_for_each(|family| family(&call))
}

fn unknown(name: Name, span: Span, version: Version) -> Box<crate::diagnostic::Finding> {
    let mut finding =
        fault(Code::UndefinedName, span, format!("LLVM {version} has no intrinsic `@{name}`"));
    let stem = name.as_str().trim_start_matches("llvm.");
    // The slip may be before any number of type suffixes.
    let mut ends =
        std::iter::once(stem.len()).chain(stem.rmatch_indices('.').map(|(dot, _)| dot)).take(5);
    let repair = |end: usize| {
        Some((
            nearest(&stem[..end], Intrinsic::all_in(version).map(Intrinsic::base_name))?,
            &stem[end..],
        ))
    };
    if let Some((base, suffixes)) = ends.find_map(repair) {
        let repaired = format!("@{}", Name::new(&format!("llvm.{base}{suffixes}")));
        finding.message += &format!("; did you mean `{repaired}`?");
        finding.fix(format!("Change to `{repaired}`"), vec![Edit::replace(span, repaired)]);
    }
    finding
}

fn wrong_signature(
    site: &WrittenCall,
    intrinsic: Intrinsic,
    mismatch: SignatureMismatch,
) -> Box<crate::diagnostic::Finding> {
    let (span, problem) = match mismatch {
        SignatureMismatch::Count { expected } => (
            site.call.arguments_span,
            format!("takes {}, not {}", count(expected, "argument"), site.ty.parameters.len()),
        ),
        SignatureMismatch::Variadic { expected } => {
            (site.callee_span(), format!("is {}variadic", if expected { "" } else { "not " }))
        }
        SignatureMismatch::Result { expected } => {
            (site.instruction.type_span, format!("returns {expected}, not `{}`", site.ty.result))
        }
        SignatureMismatch::Parameter { index, expected } => {
            let argument = &site.arguments()[index];
            (whole(argument), format!("takes {expected} here, not `{}`", argument.ty))
        }
    };
    let message = format!(
        "`llvm.{}` {problem}; its signature is `{}`",
        intrinsic.base_name(),
        intrinsic.describe()
    );
    fault(Code::InvalidIntrinsic, span, message)
}

fn immediates(fx: &FunctionContext, site: &WrittenCall, intrinsic: Option<Intrinsic>) -> Check {
    for (index, argument) in
        site.arguments().iter().enumerate().filter(|(_, argument)| !fx.is_unknown(argument.value))
    {
        let constant = fx.constant(argument);
        let is_constant_tile =
            constant.is_some() && *argument.ty.kind() == TypeKind::X86Amx && intrinsic.is_some();
        ensure!(
            !is_constant_tile,
            InvalidIntrinsic,
            argument.span,
            "an `x86_amx` argument cannot be a constant"
        );
        if !intrinsic.map_or_else(
            || site.passes(index, Attr::ImmArg),
            |intrinsic| intrinsic.is_immarg(index),
        ) {
            continue;
        }
        let is_literal = constant.is_some_and(|constant| match constant.kind {
            ConstantKind::Integer(_) | ConstantKind::Float(_) => true,

            _ => super::constants::may_fold(constant),
        });
        ensure!(
            is_literal,
            InvalidIntrinsic,
            argument.span,
            "this argument is `immarg`, so it must be a literal, not `{}`",
            fx.body.spell(argument.value)
        );

        let mut attributes = AttributeSet::from(&*site.call.argument_attributes[index]);
        let declared = site
            .callee
            .and_then(|callee| callee.parameters.get(index))
            .map_or(&[][..], |found| &found.attributes);
        attributes
            .add(intrinsic.map_or(declared, |intrinsic| intrinsic.parameter_attributes(index)));
        if let (Some(RangeAttribute { bits, start, end }), Some(value)) =
            (attributes.range(), constant.and_then(Constant::as_unsigned))
        {
            let is_inside = if start <= end {
                start <= value && value < end
            } else {
                start <= value || value < end
            };
            let (low, high) = (signed(start, *bits), signed(end, *bits) - 1);
            ensure!(
                is_inside,
                InvalidIntrinsic,
                argument.span,
                "this argument must be from {low} to {high}"
            );
        }
    }
    Ok(())
}
