//! Linkage, visibility and comdats, and the rules for variables, aliases and ifuncs.

use rustc_hash::FxHashSet;

use super::Context;
use super::constants::{is_zero, strip_casts};
use super::rule::{Check, ensure, expect_type, fail};
use super::types::{TargetUses, target_type_without, why_unsized};
use crate::ir::{
    Alias, Constant, ConstantKind, Entity, Global, Linkage, Qualifier, Type, TypeKind, Variable,
};
use crate::source::{Name, Span};

/// Aliases are followed this far, so that a long chain costs linear time.
const LONGEST_CHAIN: usize = 256;

/// The arrays that the linker and the loader read, and the program does not.
pub(super) fn is_linker_array(name: Name) -> bool {
    matches!(
        name.as_str(),
        "llvm.global_ctors" | "llvm.global_dtors" | "llvm.used" | "llvm.compiler.used"
    )
}

fn is_declaration(entity: &Entity) -> bool {
    match entity {
        Entity::Function(function) => function.body.is_none(),
        Entity::Variable(variable) => variable.initializer.is_none(),
        _ => false,
    }
}

/// Whether the object file will not hold the definition.
fn is_external_to_linker(entity: &Entity) -> bool {
    is_declaration(entity)
        || entity.global().is_some_and(|global| global.linkage == Linkage::AvailableExternally)
}

fn linkage_span(global: &Global) -> Span {
    global.qualifier(Qualifier::Linkage).unwrap_or(global.name_span)
}

pub(super) fn linkage(entity: &Entity, global: &Global) -> Check {
    use Linkage::*;
    let (linkage, span) = (global.linkage, linkage_span(global));
    let (fits, subject) = match entity {
        _ if is_declaration(entity) => (
            matches!(linkage, External | ExternWeak),
            "a declaration, which is `external` or `extern_weak`,",
        ),
        Entity::Function(_) => {
            (!matches!(linkage, ExternWeak | Common | Appending), "a function with a body")
        }
        Entity::Alias(alias) if alias.is_ifunc => {
            (!matches!(linkage, ExternWeak | Common | Appending | AvailableExternally), "an ifunc")
        }
        Entity::Alias(_) => (!matches!(linkage, ExternWeak | Common | Appending), "an alias"),
        _ => {
            let is_array = matches!(global.value_type.kind(), TypeKind::Array { .. })
                || !global.value_type.is_known();
            (linkage != Appending || is_array, "a variable that is not an array")
        }
    };
    ensure!(fits, InvalidGlobal, span, "{subject} cannot have the linkage `{linkage}`");

    let find =
        |words: &[Qualifier]| global.qualifiers.iter().find(|found| words.contains(&found.value));
    let (hidden, protected) = (Qualifier::Hidden, Qualifier::Protected);
    if linkage.is_local()
        && let Some(word) = find(&[hidden, protected, Qualifier::Dllimport, Qualifier::Dllexport])
    {
        fail!(
            InvalidGlobal,
            word.span,
            "`{linkage}` keeps the symbol inside the module, so it cannot be `{}`",
            word.value
        );
    }
    if let Some(span) = global.qualifier(Qualifier::Dllexport) {
        ensure!(
            global.qualifier(hidden).is_none(),
            InvalidGlobal,
            span,
            "a `hidden` symbol cannot be exported"
        );
    }
    if let Some(span) = global.qualifier(Qualifier::Dllimport) {
        if let Some(word) = find(&[hidden, protected, Qualifier::DsoLocal]) {
            fail!(
                InvalidGlobal,
                word.span,
                "a `dllimport` symbol lives in another library, so it cannot be `{}`",
                word.value
            );
        }
        ensure!(
            is_external_to_linker(entity),
            InvalidGlobal,
            span,
            "a `dllimport` symbol is declared or `available_externally`, not defined"
        );
    }
    if let Some(comdat) = &global.comdat {
        ensure!(
            !is_external_to_linker(entity),
            InvalidGlobal,
            comdat.span,
            "only what this module emits can be in a comdat"
        );
        ensure!(
            linkage != Common,
            InvalidGlobal,
            comdat.span,
            "a `common` variable cannot be in a comdat"
        );
    }
    Ok(())
}

pub(super) fn variable(cx: &Context, variable: &Variable) -> Check {
    let global = &variable.global;
    let (ty, span) = (global.value_type, global.type_span);
    let is_barred = {
        use TypeKind::*;
        matches!(ty.kind(), Void | Label | Metadata | Token | X86Amx | Function(_))
    };
    ensure!(!is_barred, InvalidType, span, "a global variable cannot hold `{ty}`");
    ensure!(
        !ty.is_scalable(),
        InvalidType,
        span,
        "a global variable needs a fixed size, but `{ty}` is scalable"
    );
    if let Some(part) = target_type_without(ty, TargetUses::GLOBAL) {
        fail!(InvalidType, span, "a global variable cannot hold `{part}`");
    }
    let Some(initializer) = &variable.initializer else { return linker_array(cx, variable) };
    if let Some(reason) = why_unsized(ty)
        && cx.since(21)
    {
        fail!(InvalidType, span, "this variable can only be `external`: {reason}");
    }
    if global.linkage == Linkage::Common {
        ensure!(
            is_zero(&initializer.value),
            InvalidGlobal,
            initializer.span,
            "a `common` variable must start as zero"
        );
        ensure!(
            !variable.is_constant,
            InvalidGlobal,
            linkage_span(global),
            "a `common` variable cannot be `constant`"
        );
    }
    linker_array(cx, variable)
}

fn linker_array(cx: &Context, variable: &Variable) -> Check {
    let (global, name) = (&variable.global, variable.global.name);
    if !is_linker_array(name) || !global.value_type.is_known() {
        return Ok(());
    }
    let appends = variable.initializer.is_none() || global.linkage == Linkage::Appending;
    ensure!(
        appends,
        InvalidGlobal,
        linkage_span(global),
        "`@{name}` must have the linkage `appending`"
    );
    let TypeKind::Array { element, .. } = global.value_type.kind() else { return Ok(()) };
    if name.as_str().ends_with("tors") {
        let code = Type::pointer(cx.layout().program_address_space);
        let fits = matches!(element.kind(), TypeKind::Struct { fields, .. }
            if matches!(**fields, [Type::I32, function, data] if function == code && data.is_pointer()));
        ensure!(
            fits,
            InvalidGlobal,
            global.type_span,
            "each entry of `@{name}` is `{{ i32, {code}, ptr }}`: priority, function and data"
        );
        return Ok(());
    }
    ensure!(
        element.is_pointer(),
        InvalidGlobal,
        global.type_span,
        "`@{name}` must be an array of pointers"
    );
    let Some(list) =
        variable.initializer.as_ref().filter(|list| list.value.kind != ConstantKind::Unknown)
    else {
        return Ok(());
    };
    let members = list.value.parts();
    ensure!(
        !members.is_empty(),
        InvalidGlobal,
        list.span,
        "`@{name}` must list at least one global"
    );
    for member in members.iter().map(strip_casts) {
        let is_named =
            matches!(member.kind, ConstantKind::Global(Name::Text(_)) | ConstantKind::Unknown);
        ensure!(
            is_named,
            InvalidGlobal,
            list.span,
            "`@{name}` lists globals that have names, and `{member}` is not one"
        );
    }
    Ok(())
}

pub(super) fn alias(cx: &Context, alias: &Alias) -> Check {
    let (target, span) = (&alias.target.value, alias.target.span);
    expect_type(target.ty, span, target.ty.is_pointer(), "the target", "a pointer")?;
    if target.kind == ConstantKind::Unknown {
        return Ok(());
    }
    if alias.is_ifunc {
        return resolver(cx, target, span);
    }
    let is_address = matches!(target.kind, ConstantKind::Global(_) | ConstantKind::Expression(_));
    ensure!(
        is_address,
        InvalidGlobal,
        span,
        "an alias stands for a global or an expression over one, not for `{target}`"
    );
    let is_available = alias.global.linkage == Linkage::AvailableExternally;
    for name in target.descendants().filter_map(Constant::as_global) {
        let Some((entity, global)) =
            cx.global(name).and_then(|entity| Some((entity, entity.global()?)))
        else {
            continue;
        };
        let rule = match entity {
            _ if is_available && global.linkage != Linkage::AvailableExternally => {
                "must be `available_externally` like its alias"
            }
            _ if !is_available && is_external_to_linker(entity) => {
                "must be defined in this module to have an alias"
            }
            Entity::Alias(other) if !other.is_ifunc && global.linkage.is_interposable() => {
                "is an alias that the linker may replace, so another cannot point to it"
            }
            _ => continue,
        };
        fail!(InvalidGlobal, cx.name_within(span, name), "`@{name}` {rule}");
    }
    ensure!(
        !leads_back(cx, alias),
        InvalidGlobal,
        span,
        "this leads back to `@{}`, so the alias stands for nothing",
        alias.global.name
    );
    Ok(())
}

fn leads_back(cx: &Context, start: &Alias) -> bool {
    let (mut pending, mut seen) = (vec![start], FxHashSet::default());
    while seen.len() < LONGEST_CHAIN
        && let Some(alias) = pending.pop()
    {
        for name in alias.target.value.descendants().filter_map(Constant::as_global) {
            match cx.global(name) {
                _ if name == start.global.name => return true,
                Some(Entity::Alias(next)) if !next.is_ifunc && seen.insert(name) => {
                    pending.push(next)
                }
                _ => {}
            }
        }
    }
    false
}

fn resolver(cx: &Context, target: &Constant, span: Span) -> Check {
    let mut current = target;
    for _ in 0..LONGEST_CHAIN {
        let Some(name) = strip_casts(current).as_global() else { break };
        match cx.global(name) {
            None | Some(Entity::Broken | Entity::LooseBlocks(_)) => return Ok(()),
            Some(Entity::Alias(alias)) if !alias.is_ifunc => current = &alias.target.value,
            Some(entity @ Entity::Function(function)) => {
                ensure!(
                    !is_external_to_linker(entity),
                    InvalidGlobal,
                    span,
                    "the resolver `@{name}` must be defined in this module"
                );
                let result = function.result;
                return expect_type(
                    result,
                    span,
                    result.is_pointer(),
                    "the result of a resolver",
                    "a pointer",
                );
            }
            Some(_) => break,
        }
    }
    fail!(InvalidGlobal, span, "the resolver of an ifunc must be a function")
}

/// COFF finds a comdat through the symbol of the same name.
pub(super) fn comdat_key(cx: &Context, global: &Global) -> Check {
    if global.linkage != Linkage::Private
        || global.comdat.is_none_or(|comdat| comdat.value != global.name)
    {
        return Ok(());
    }
    let mut parts = cx.triple().split('-').skip(1);
    let is_windows = parts
        .clone()
        .any(|part| ["windows", "win32", "uefi"].iter().any(|os| part.starts_with(os)));
    let is_coff = is_windows && !parts.any(|part| part.ends_with("elf") || part.ends_with("macho"));
    ensure!(
        !is_coff,
        InvalidGlobal,
        linkage_span(global),
        "on Windows the global that names a comdat needs a symbol, so it cannot be `private`"
    );
    Ok(())
}
