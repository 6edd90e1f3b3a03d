//! Module-level names that are used but not defined, or defined twice.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Context, Verified};
use crate::diagnostic::{Code, Finding, Fix, Place, Repair};
use crate::ir::{Instruction, Intrinsic, ItemId, Module, Reference, Site};
use crate::source::{Edit, ItemKind, Span, Symbol};

/// With more missing names than this the text is a fragment, and one error says so.
const MOST_LISTED: usize = 10;

pub fn check_references(context: &mut Context<'_>) {
    let module = context.module;
    let mut seen = FxHashSet::default();
    for reference in &module.lowered(context.item).references {
        // LLVM declares an intrinsic where it is first called.
        let is_intrinsic = || matches!(reference.symbol, Symbol::Global(name) if Intrinsic::is_reserved(name.as_str()));
        if module.find(reference.symbol).is_none()
            && !is_intrinsic()
            && seen.insert(reference.symbol)
        {
            context.report.missing.push(*reference);
        }
    }
    let item = module.item(context.item);
    if item.kind == ItemKind::LooseBlocks
        && !module.is_dump()
        && module.lowered(context.item).findings.is_empty()
    {
        let first_line =
            module.text(context.item).lines().next().map_or(0, |line| line.trim_end().len());
        let message = "this code stands outside any function; put it in `define void @f() { … }`";
        context.report(Code::Syntax, Span::new(0, first_line), message);
    }
}

impl Verified {
    /// The first use of each name that nothing defines.
    fn missing(&self) -> impl Iterator<Item = (ItemId, &Reference)> {
        // LLVM reads an undefined attribute group as an empty one.
        self.module
            .items()
            .flat_map(|id| self.report(id).missing.iter().map(move |reference| (id, reference)))
            .filter(|(_, reference)| !matches!(reference.symbol, Symbol::AttributeGroup(_)))
            .unique_by(|(_, reference)| reference.symbol)
    }

    /// Whether the text is only part of a module, so that a function's callers may be elsewhere.
    pub fn is_fragment(&self) -> bool {
        self.missing().nth(MOST_LISTED).is_some()
    }
}

pub fn check_missing(verified: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let module = &verified.module;
    if module.is_dump() {
        return;
    }
    let mistyped: FxHashSet<Symbol> = module
        .repeated_definitions()
        .iter()
        .filter_map(|site| meant_number(module, *site))
        .collect();
    let missing: Vec<(ItemId, &Reference)> =
        verified.missing().filter(|(_, reference)| !mistyped.contains(&reference.symbol)).collect();
    if missing.len() <= MOST_LISTED {
        findings.extend(
            missing.into_iter().map(|(id, reference)| (id, undefined(module, id, reference))),
        );
        return;
    }
    let examples =
        missing.iter().take(3).map(|(_, reference)| format!("`{}`", reference.symbol)).join(", ");
    let message = format!(
        "{} names are used but not defined ({examples}, …), so this looks like part of a module; \
         what is missing is treated as unknown",
        missing.len()
    );
    findings.push((missing[0].0, Finding::new(Code::UndefinedName, missing[0].1.span, message)));
}

fn undefined(module: &Module, id: ItemId, reference: &Reference) -> Finding {
    let spelling = reference.symbol.to_string();
    let (what, kinds): (_, &[ItemKind]) = match reference.symbol {
        Symbol::Global(_) => (
            "function or variable",
            &[ItemKind::Function, ItemKind::Declaration, ItemKind::Variable],
        ),
        Symbol::Type(_) => ("type", &[ItemKind::Type]),
        Symbol::Comdat(_) => ("comdat", &[ItemKind::Comdat]),
        Symbol::Summary(_) => ("summary entry", &[]),
        _ => ("metadata node", &[]),
    };
    let message = format!("this module has no {what} `{spelling}`");
    let mut finding = Finding::new(Code::UndefinedName, reference.span, message);
    let items = module.items().map(|id| module.item(id)).filter(|item| kinds.contains(&item.kind));
    let is_numbered = spelling[1..].starts_with(|first: char| first.is_ascii_digit());
    if !is_numbered {
        finding.suggest(
            &spelling,
            items.filter_map(|item| item.symbol()).map(|symbol| symbol.to_string()),
        );
    }
    finding.fixes.extend(declaration(module, id, reference));
    finding
}

/// Declares a function with the type of its call.
fn declaration(module: &Module, id: ItemId, reference: &Reference) -> Option<Fix> {
    let caller = module.entity(id).function()?;
    let mut instructions = caller.body.as_ref()?.instructions.values();
    let is_callee =
        |call: &&Instruction| call.operands.first().is_some_and(|it| it.span == reference.span);
    let call = instructions.find(is_callee)?;
    let name = reference.symbol.as_global()?;
    if !call.call()?.ty.is_known() {
        return None;
    }
    Some(Fix::Repair(Repair::DeclareCallee { call: call.span, name }))
}

/// The missing number in whose place a repeated metadata definition stands.
fn meant_number(module: &Module, site: Site) -> Option<Symbol> {
    let definitions = &module.item(site.item).definitions;
    let number = |index: Option<u32>| match definitions.get(index? as usize)?.symbol {
        Symbol::Metadata(number) => Some(number),
        _ => None,
    };
    let meant = number(site.index.checked_sub(1))?.checked_add(1)?;
    let is_gap = number(Some(site.index + 1)).is_none_or(|next| next > meant);
    let meant = Symbol::Metadata(meant);
    if is_gap && module.find(meant).is_none() { Some(meant) } else { None }
}

pub fn check_repeated(verified: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let module = &verified.module;
    for site in module.repeated_definitions() {
        let definition = module.item(site.item).definitions[site.index as usize];
        // LLVM merges these, and ignores a summary that it cannot place.
        if matches!(
            definition.symbol,
            Symbol::NamedMetadata(_) | Symbol::AttributeGroup(_) | Symbol::Summary(_)
        ) {
            continue;
        }
        let message = format!("`{}` is defined twice", definition.symbol);
        let mut finding = Finding::new(Code::DuplicateName, definition.span, message);
        finding.relate(Place::Definition(definition.symbol), "the first definition");
        if let Some(meant) = meant_number(module, *site) {
            finding.message += &format!("; `{meant}` would come next, and is free");
            finding.fix(
                format!("Change to `{meant}`"),
                vec![Edit::replace(definition.span, meant.to_string())],
            );
        }
        findings.push((site.item, finding));
    }
}
