//! The attributes of a whole function or call, string attributes included.

use super::Context;
use super::attributes::Written;
use super::rule::{Check, count, ensure, fail};
use crate::ir::{Attr, AttributeSet, AttributeValue, Entity, FunctionType, MemoryLocation, ModRef};
use crate::source::{Name, Releases, Span};

const EXCLUSIVE: &[&[Attr]] = {
    use Attr::*;
    &[
        &[NoInline, AlwaysInline],
        &[OptNone, OptSize, OptDebug],
        &[OptNone, MinSize, OptDebug],
        &[SanitizeRealtime, SanitizeRealtimeBlocking],
    ]
};

const EXCLUSIVE_TEXTS: &[&str] = &[
    "aarch64_pstate_sm_enabled aarch64_pstate_sm_compatible",
    "aarch64_new_za aarch64_in_za aarch64_out_za aarch64_inout_za aarch64_preserves_za aarch64_za_state_agnostic",
    "aarch64_new_zt0 aarch64_in_zt0 aarch64_out_zt0 aarch64_inout_zt0 aarch64_preserves_zt0 aarch64_za_state_agnostic",
];

/// `set` holds the same attributes as `written`. `writable` is where a parameter has that word.
pub(super) fn check(
    cx: &Context,
    written: &Written,
    set: &AttributeSet,
    ty: &FunctionType,
    writable: Option<Span>,
) -> Check {
    EXCLUSIVE.iter().try_for_each(|words| written.exclusive(words))?;
    for (word, value, span) in written.keywords() {
        match (word, value) {
            (Attr::OptNone, _) => ensure!(
                set.may_have(Attr::NoInline),
                InvalidAttribute,
                span,
                "`optnone` needs `noinline` too"
            ),
            (Attr::AllocSize, AttributeValue::Pair(size, number)) => {
                alloc_size(ty, *size, *number, span)?
            }
            (Attr::AllocKind, AttributeValue::Word(kinds)) => alloc_kind(kinds.as_str(), span)?,
            (Attr::VScaleRange, AttributeValue::Pair(least, most)) => {
                vscale_range(*least, *most, span)?
            }
            _ => {}
        }
    }
    if let Some(span) = writable {
        let effects = set.memory();
        ensure!(
            effects.at(MemoryLocation::ArgMem).contains(ModRef::WRITE),
            InvalidAttribute,
            span,
            "`writable` contradicts `{effects}`, which forbids writing through arguments"
        );
    }
    for (key, value, span) in written.texts() {
        // Where a key is repeated, only its last value counts.
        let is_final = || {
            written
                .texts()
                .filter(|other| other.0 == key)
                .last()
                .is_some_and(|last| last.1 == value)
        };
        if let Some(expected) = unmet_value(key, value, ty)
            && checked_by(key).enforce(cx.module.chosen_version())
            && is_final()
        {
            fail!(InvalidAttribute, span, "`\"{key}\"` takes {expected}, not `\"{value}\"`");
        }
        companions(cx, set, ty, key, value, span)?;
    }
    Ok(())
}

fn alloc_size(ty: &FunctionType, size: u32, number: Option<u32>, span: Span) -> Check {
    ensure!(
        number != Some(size),
        InvalidAttribute,
        span,
        "the two indices of `allocsize` must name different parameters"
    );
    for index in std::iter::once(size).chain(number) {
        let Some(parameter) = ty.parameters.get(index as usize) else {
            let have = count(ty.parameters.len(), "parameter");
            fail!(
                InvalidAttribute,
                span,
                "`allocsize` names parameter {index}, counting from 0, but the function has {have}"
            );
        };
        ensure!(
            parameter.is_integer() || !parameter.is_known(),
            InvalidAttribute,
            span,
            "`allocsize` names parameter {index}, which is `{parameter}` and not an integer"
        );
    }
    Ok(())
}

fn alloc_kind(kinds: &str, span: Span) -> Check {
    let has = |wanted: &str| kinds.split(',').any(|kind| kind == wanted);
    let actions = ["alloc", "realloc", "free"].into_iter().filter(|action| has(action)).count();
    ensure!(
        actions == 1,
        InvalidAttribute,
        span,
        "`allockind` names exactly one of `alloc`, `realloc` and `free`"
    );
    let describes_memory = has("uninitialized") || has("zeroed") || has("aligned");
    ensure!(
        !(has("free") && describes_memory),
        InvalidAttribute,
        span,
        "`free` returns no memory, so it takes no other kind"
    );
    ensure!(
        !(has("uninitialized") && has("zeroed")),
        InvalidAttribute,
        span,
        "memory is `zeroed` or `uninitialized`, not both"
    );
    Ok(())
}

fn vscale_range(least: u32, most: Option<u32>, span: Span) -> Check {
    ensure!(
        least.is_power_of_two(),
        InvalidAttribute,
        span,
        "the least `vscale` must be a power of two, not {least}"
    );
    if let Some(most) = most.filter(|most| *most != 0) {
        ensure!(
            most.is_power_of_two() && most >= least,
            InvalidAttribute,
            span,
            "the greatest `vscale` must be a power of two from {least} up, or 0 for no bound"
        );
    }
    Ok(())
}

/// Whether a string attribute is either on or off.
pub(super) fn is_switch(key: &str) -> bool {
    matches!(
        key,
        "allow_direct_access_in_hot_patch_function"
            | "branch-protection-pauth-lr"
            | "branch-target-enforcement"
            | "guarded-control-stack"
            | "less-precise-fpmad"
            | "loader-replaceable"
            | "marked_for_windows_hot_patching"
            | "no-infs-fp-math"
            | "no-inline-line-tables"
            | "no-jump-tables"
            | "no-nans-fp-math"
            | "no-signed-zeros-fp-math"
            | "profile-sample-accurate"
            | "use-sample-profile"
    )
}

/// The releases that look at a string attribute's value.
fn checked_by(key: &str) -> Releases {
    match key {
        "denormal-fp-math" | "denormal-fp-math-f32" => Releases::between(19, 22),
        "no-infs-fp-math" | "no-nans-fp-math" => Releases::until(22),
        "sign-return-address"
        | "sign-return-address-key"
        | "branch-target-enforcement"
        | "branch-protection-pauth-lr"
        | "guarded-control-stack" => Releases::since(18),
        _ => Releases::ALL,
    }
}

/// What a string attribute takes, if `value` is not that.
fn unmet_value(key: &str, value: &str, ty: &FunctionType) -> Option<String> {
    let one_of = |words: &[&str]| {
        (!words.contains(&value)).then(|| format!("one of `{}`", words.join("`, `")))
    };
    let (fits, expected) = match key {
        "frame-pointer" => {
            return one_of(&["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"]);
        }
        "sign-return-address" => return one_of(&["all", "non-leaf", "none"]),
        "sign-return-address-key" => return one_of(&["a_key", "b_key"]),
        _ if is_switch(key) => {
            (matches!(value, "" | "true" | "false"), "`true`, `false` or no value")
        }
        "patchable-function-entry" | "patchable-function-prefix" | "warn-stack-size" => {
            (value.parse::<u32>().is_ok() && !value.starts_with('+'), "an unsigned 32-bit number")
        }
        "patchable-function-entry-section" | "alloc-variant-zeroed" => {
            (!value.is_empty(), "a name")
        }
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            let is_mode =
                |mode| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic");
            (
                value.splitn(2, ',').all(is_mode),
                "one or two of `ieee`, `preserve-sign`, `positive-zero` and `dynamic`",
            )
        }
        "target-features" => {
            let is_signed = |feature: &str| feature.starts_with(['+', '-']);
            (
                value.is_empty() || value.split(',').all(is_signed),
                "a list in which each feature starts with `+` or `-`",
            )
        }
        "modular-format" => {
            let parts: Vec<&str> = value.split(',').collect();
            let limit = ty.parameters.len() + usize::from(ty.variadic);
            let fits = parts.len() >= 5
                && parts[2].parse().is_ok_and(|index: usize| (1..=limit).contains(&index));
            (fits, "five or more fields, of which the third is the position of a parameter")
        }
        "vector-function-abi-variant" => {
            (is_vector_variant(value, ty), "a `_ZGV` name with one letter per parameter")
        }
        _ => return None,
    };
    (!fits).then(|| expected.to_owned())
}

/// Reads `_ZGV<isa><mask><lanes><parameters>_<name>`, of which a list is judged by its first.
fn is_vector_variant(value: &str, ty: &FunctionType) -> bool {
    vector_variant_parameters(value) == Some(ty.parameters.len())
}

fn vector_variant_parameters(value: &str) -> Option<usize> {
    let rest = value.strip_prefix("_ZGV")?;
    let after_isa = rest.strip_prefix("_LLVM_").or_else(|| rest.get(1..))?;
    let after_mask = after_isa.strip_prefix(['M', 'N'])?;
    let after_lanes =
        after_mask.trim_start_matches(|next: char| next == 'x' || next.is_ascii_digit());
    let (letters, name) = after_lanes.split_once('_')?;
    let has_lanes = after_lanes.len() < after_mask.len();
    if !has_lanes || letters.is_empty() || name.is_empty() {
        return None;
    }
    Some(letters.matches(['v', 'u', 'l', 'R', 'L', 'U']).count())
}

/// What a string attribute asks of the other attributes, or of another function.
fn companions(
    cx: &Context,
    set: &AttributeSet,
    ty: &FunctionType,
    key: &str,
    value: &str,
    span: Span,
) -> Check {
    if key.starts_with("aarch64_") {
        let families =
            EXCLUSIVE_TEXTS.iter().filter(|family| family.split(' ').any(|member| member == key));
        let mut others =
            families.flat_map(|family| family.split(' ')).filter(|other| *other != key);
        if let Some(other) = others.find(|other| set.text(other).is_some()) {
            fail!(InvalidAttribute, span, "`\"{key}\"` cannot stand together with `\"{other}\"`");
        }
    }
    if key == "sign-return-address-key" && set.is_complete() {
        ensure!(
            set.text("sign-return-address").is_some(),
            InvalidAttribute,
            span,
            "`\"{key}\"` needs `\"sign-return-address\"`"
        );
    }
    if key == "alloc-variant-zeroed"
        && let Some(Entity::Function(variant)) = cx.any_global(Name::new(value))
        && let theirs = cx.attributes(&variant.attributes)
        && theirs.is_complete()
    {
        let family = set.text("alloc-family");
        let is_zeroed = match theirs.get(Attr::AllocKind) {
            Some(AttributeValue::Word(kinds)) => kinds.as_str().contains("zeroed"),
            _ => false,
        };
        let unmet = if family.is_some() && theirs.text("alloc-family") != family {
            "the same `\"alloc-family\"`"
        } else if !is_zeroed {
            "`zeroed` in its `allockind`"
        } else if variant.global.value_type.as_function() != Some(ty) {
            "the same type"
        } else {
            return Ok(());
        };
        fail!(InvalidAttribute, span, "the zeroing variant `@{value}` must have {unmet}");
    }
    Ok(())
}
