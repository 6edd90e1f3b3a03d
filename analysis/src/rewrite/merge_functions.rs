//! `merge-functions`: keeps one body of functions that are the same, or that differ only in constants.
//!
//! ```text
//! define i32 @a(i32 %x) {            define i32 @a(i32 %x) {
//!   %r = mul i32 %x, 3                 %result = tail call i32 @merged(i32 %x, i32 3)
//!   ...                        =>      ret i32 %result
//! define i32 @b(i32 %x) {            ...
//!   %r = mul i32 %x, 5               define internal i32 @merged(i32 %x, i32 %constant) {
//! ```
//!
//! Equal functions keep one of their own bodies, if it is certainly the one that runs and promises no
//! more than the others. A function that nothing needs any more goes, and the rest become thunks.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::editor::{Copier, Editor, New};
use super::edits::Edits;
use super::request::{Offer, Refusal, Request, Scope};
use super::subprogram::{Subprogram, call_location};
use super::weaken;
use crate::ir::{
    Attr, Attribute, AttributeKind, Constant, ConstantKind, Detail, Flags, Function, Instruction,
    ItemId, Located, Operand, Qualifier, Type, Value,
};
use crate::similarity::{Address, Host, Twin, Twins, is_inherited};
use crate::source::{Edit, Name, Span, Symbol};

const STEM: &str = "merged";

pub(super) fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let function = request.module().entity(item).function();
    if !function.is_some_and(|it| it.body.is_some() && it.header_span.meets(span)) {
        return Vec::new();
    }
    let offer = |twins: Twins<'_>| {
        let (count, saving, target) =
            (twins.members.len(), twins.saving, twins.members[0].host.target());
        let title =
            format!("Merge {count} similar functions (saves about {saving} bytes on {target})");
        Offer::new(title, Scope::At(item, span))
    };
    chosen(request).unwrap_or_default().into_iter().map(offer).collect()
}

fn chosen<'a>(request: &Request<'a>) -> Result<Vec<Twins<'a>>, Refusal> {
    let are_all_merged = request.scope == Scope::Module && request.cost.min_saving.is_none();
    let mut all = request.similarity.twins(request.verified, are_all_merged, request.cancel)?;
    all.retain(|twins| request.cost.admits(twins.saving));
    if let Some((item, _)) = request.place() {
        all.retain(|twins| twins.members.iter().any(|twin| twin.host.item == item));
    }
    Ok(all)
}

pub(super) fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let all = chosen(request)?;
    let mut editor = Editor::new(request.module());
    if !all.is_empty() && editor.dialect().has_typed_pointers {
        return Err(Refusal::because("this file has typed pointers; apply `upgrade` first"));
    }
    let plans = all.iter().map(|twins| Plan::new(&mut editor, twins)).collect_vec();
    let renames = Renames::new(&plans);
    for plan in &plans {
        request.cancel.check()?;
        plan.write(&mut editor, &renames);
    }
    renames.write(&mut editor, &plans);
    Ok(editor.finish())
}

struct Plan<'t, 'a> {
    twins: &'t Twins<'a>,
    /// The function that holds the body.
    name: Name,
    /// Which member that is, unless it is new.
    survivor: Option<ItemId>,
}

enum Fate {
    HoldsBody,
    Thunk,
    /// The new function takes its place in the text.
    Replaced,
    Deleted,
}

/// What becomes of the uses of the functions that are merged without parameters.
struct Renames {
    /// By the function whose calls change: the new name, and whether all its other uses change too.
    names: FxHashMap<Name, (Name, Address)>,
}

impl Renames {
    fn new(plans: &[Plan<'_, '_>]) -> Renames {
        let mut names = FxHashMap::default();
        for plan in plans.iter().filter(|plan| plan.twins.parameters.is_empty()) {
            for twin in plan
                .twins
                .members
                .iter()
                .filter(|it| !it.uses.is_empty() && Some(it.host.item) != plan.survivor)
            {
                names.insert(twin.host.function.global.name, (plan.name, twin.address));
            }
        }
        Renames { names }
    }

    /// Renames the uses in the text that stays.
    fn write(&self, editor: &mut Editor<'_>, plans: &[Plan<'_, '_>]) {
        let members = || {
            plans.iter().flat_map(|plan| plan.twins.members.iter().map(move |twin| (plan, twin)))
        };
        // Where the text starts that is deleted or written anew.
        let replaced_from: FxHashMap<ItemId, u32> = members()
            .filter_map(|(plan, twin)| match plan.fate(twin) {
                Fate::HoldsBody => None,
                Fate::Thunk => Some((twin.host.item, twin.host.function.header_span.end)),
                Fate::Replaced | Fate::Deleted => Some((twin.host.item, 0)),
            })
            .collect();
        for (_, twin) in members() {
            let Some((name, _)) = self.names.get(&twin.host.function.global.name) else { continue };
            for &(item, span) in &twin.uses {
                if replaced_from.get(&item).is_none_or(|&start| span.start < start) {
                    editor.edit_text(item, Edit::replace(span, format!("@{name}")));
                }
            }
        }
    }

    /// A constant operand of copied code, with the names that it must use from now on.
    fn applied_to(&self, constant: &Constant, is_callee: bool) -> Constant {
        let mut renamed = constant.clone();
        match &mut renamed.kind {
            ConstantKind::Global(name)
            | ConstantKind::DsoLocalEquivalent(name)
            | ConstantKind::NoCfi(name) => {
                if let Some(&(new, address)) = self.names.get(name)
                    && (is_callee || address == Address::Unneeded)
                {
                    *name = new;
                }
            }
            ConstantKind::Aggregate(parts) | ConstantKind::PtrAuth(parts) => {
                parts.iter_mut().for_each(|part| *part = self.applied_to(part, false));
            }
            ConstantKind::Splat(part) => **part = self.applied_to(part, false),
            ConstantKind::Expression(expression) => {
                expression
                    .operands
                    .iter_mut()
                    .for_each(|part| *part = self.applied_to(part, false));
            }
            _ => {}
        }
        renamed
    }
}

impl<'t, 'a> Plan<'t, 'a> {
    fn new(editor: &mut Editor<'a>, twins: &'t Twins<'a>) -> Plan<'t, 'a> {
        /// Each try looks at every member.
        const MOST_TRIED: usize = 8;
        let stands_for_all = |&index: &usize| {
            let host = twins.members[index].host;
            let is_weakest = |position| {
                let mut copies = copies(twins, position);
                copies.swap(0, index);
                weaken::is_weakest(host.module, &copies)
                    && copies[0].attachment("llvm.loop").is_none()
            };
            twins.parameters.is_empty()
                && !host.module.is_replaceable(host.function)
                && host.function.global.comdat.is_none()
                && (0..host.len()).all(is_weakest)
        };
        match (0..twins.members.len().min(MOST_TRIED)).find(stands_for_all) {
            Some(index) => {
                let host = twins.members[index].host;
                Plan { twins, name: host.function.global.name, survivor: Some(host.item) }
            }
            None => Plan { twins, name: editor.fresh_global(STEM), survivor: None },
        }
    }

    fn write(&self, editor: &mut Editor<'a>, renames: &Renames) {
        if self.survivor.is_none() {
            self.write_shared(editor, renames);
        }
        for twin in &self.twins.members {
            match self.fate(twin) {
                Fate::HoldsBody => {}
                Fate::Thunk => _ = self.write_thunk(editor, twin.host, renames),
                Fate::Replaced => delete_comdat(editor, twin.host),
                Fate::Deleted => {
                    editor.delete_item(twin.host.item);
                    delete_comdat(editor, twin.host);
                }
            }
        }
    }

    fn fate(&self, twin: &Twin<'_>) -> Fate {
        if self.survivor == Some(twin.host.item) {
            Fate::HoldsBody
        } else if twin.address == Address::Matters || !self.twins.parameters.is_empty() {
            Fate::Thunk
        } else if self.survivor.is_none() && twin.host.item == self.twins.members[0].host.item {
            Fate::Replaced
        } else {
            Fate::Deleted
        }
    }

    /// The operand of a member that a new parameter stands for.
    fn operand(&self, host: Host<'a>, parameter: usize) -> &'a Operand {
        let (position, index) = self.twins.parameters[parameter][0];
        &host.instruction(position).operands[index]
    }

    /// Writes a copy of the first member that holds for all of them.
    fn write_shared(&self, editor: &mut Editor<'a>, renames: &Renames) -> Option<()> {
        let (host, dialect) = (self.twins.members[0].host, editor.dialect());
        let (original, mut function) = (editor.original(host.item)?, editor.new_function());
        let results = (0..host.len()).filter_map(|position| host.instruction(position).name);
        for name in host.body.blocks.values().map(|block| block.name).chain(results) {
            function.names.reserve(name);
        }
        let mut arguments = Vec::new();
        for argument in host.body.arguments.values() {
            let stem =
                if matches!(argument.name, Name::Text(_)) { argument.name.as_str() } else { "arg" };
            arguments.push(function.add_parameter(stem, dialect.written(argument.ty)));
        }
        let mut constants = FxHashMap::default();
        for (parameter, places) in self.twins.parameters.iter().enumerate() {
            let (position, index) = places[0];
            let is_callee = index == 0 && host.instruction(position).opcode.is_call();
            let ty = dialect.written(self.operand(host, parameter).ty);
            let value = function.add_parameter(if is_callee { "callee" } else { "constant" }, ty);
            constants.extend(places.iter().map(|&place| (place, value)));
        }
        let mut header =
            editor.header(&mut function, self.name, dialect.written(host.function.result));
        self.inherit(&mut header, host, renames);
        let subprogram = Subprogram::new(editor, host.function, host.instruction(0), self.name);
        header.global.attachments.extend(subprogram.as_ref().map(Subprogram::attachment));

        let mut copier = Copier::new(original.clone(), &host.flow.dominators);
        for (id, block) in host.body.blocks.iter() {
            copier.add_block(id, id, function.append_block(block.name));
        }
        for id in (0..host.len()).map(|position| host.id(position)) {
            copier.add_instruction(&mut function, id, host.body[id].name);
        }
        for position in 0..host.len() {
            let (written, all) = (host.instruction(position), copies(self.twins, position));
            let at = function.end_of(copier.block(written.block)?);
            let copy = copier.copy(&mut function, host.id(position), at);
            function.update(copy, |instruction| weaken::weaken(host.module, instruction, &all));
            function.detach(copy, weaken::is_debug_info);
            if let Some(location) = subprogram.as_ref().and_then(|it| it.location(editor, written))
            {
                function.attach(copy, "dbg", location);
            }
            for (index, operand) in written.operands.iter().enumerate() {
                let value = match operand.value {
                    Value::Argument(id) => arguments[id.as_u32() as usize],
                    Value::Constant(id) => {
                        constants.get(&(position, index)).copied().unwrap_or_else(|| {
                            let is_callee = index == 0 && written.opcode.is_call();
                            function
                                .constant(renames.applied_to(&host.body.constants[id], is_callee))
                        })
                    }
                    _ => continue,
                };
                function.set_operand(copy, index, value);
            }
        }
        match self.fate(&self.twins.members[0]) {
            Fate::Replaced => editor.replace_function(&original, &header, function),
            _ => editor.add_function(&original, &header, function),
        }
        Some(())
    }

    fn inherit(&self, header: &mut Function, host: Host<'a>, renames: &Renames) {
        let old = host.function;
        let is_kept = |attribute: &&Attribute| match &attribute.kind {
            AttributeKind::Group(_) => false,
            kind if is_inherited(kind) => true,
            AttributeKind::Text { .. } => false,
            // A global that is now reached through a parameter is argument memory, and a callee that is
            // one may be any of the members.
            AttributeKind::Keyword(Attr::Memory | Attr::NoRecurse | Attr::Speculatable, _) => {
                self.twins.parameters.is_empty()
            }
            AttributeKind::Keyword(
                Attr::ArgMemOnly
                | Attr::InaccessibleMemOnly
                | Attr::InaccessibleMemOrArgMemOnly
                | Attr::ReadNone,
                _,
            ) => self.twins.parameters.is_empty(),
            AttributeKind::Keyword(
                Attr::AlwaysInline | Attr::AllocKind | Attr::AllocSize | Attr::NoBuiltin,
                _,
            ) => false,
            AttributeKind::Keyword(..) => true,
        };
        header.attributes =
            host.module.attributes(&old.attributes).iter().filter(is_kept).cloned().collect();
        (header.convention, header.result_attributes) =
            (old.convention, old.result_attributes.clone());
        for (new, old) in header.parameters.iter_mut().zip(&old.parameters) {
            new.attributes = old.attributes.clone();
        }
        header.personality = old.personality.as_ref().map(|it| {
            Located { value: renames.applied_to(&it.value, false), span: it.span }.into()
        });
        let global = &mut header.global;
        global.qualifiers.push(Located { value: Qualifier::UnnamedAddr, span: Span::default() });
        (global.section, global.partition, global.align) =
            (old.global.section, old.global.partition, old.global.align);
    }

    /// Replaces a member's body with a call of the shared one.
    fn write_thunk(
        &self,
        editor: &mut Editor<'a>,
        host: Host<'a>,
        renames: &Renames,
    ) -> Option<()> {
        let mut function = editor.open(host.item)?;
        let (first, last) =
            (host.body.instructions.keys().next()?, host.body.instructions.keys().next_back()?);
        let at = function.after(last);
        function.cut(first, last);
        let located = (0..host.len()).map(|position| host.instruction(position));
        function.set_location(call_location(editor, host.function, located).as_ref());

        let mut arguments = host.body.arguments.keys().map(Value::from).collect_vec();
        for parameter in 0..self.twins.parameters.len() {
            let constant = host.body.constant(self.operand(host, parameter).value)?;
            arguments.push(function.constant(renames.applied_to(constant, false)));
        }
        let callee = function.global(self.name, host.function.global.address_space);
        let call =
            New::Call { callee, result: editor.dialect().written(host.function.result), arguments };
        let result = if host.function.result == Type::VOID {
            None
        } else {
            Some(function.insert(at, "result", call.clone()))
        };
        let id = match result {
            Some(result) => result.as_instruction()?,
            None => function.emit(at, call),
        };
        function.update(id, |call| pass_on(host, call));
        function.emit(at, New::Return(result));
        editor.commit(function);
        Some(())
    }
}

/// The comdat of a function that goes has no other member.
fn delete_comdat(editor: &mut Editor<'_>, host: Host<'_>) {
    let comdat = host.function.global.comdat.map(|it| Symbol::Comdat(it.value));
    if let Some(site) = comdat.and_then(|comdat| host.module.find(comdat)) {
        editor.delete_item(site.item);
    }
}

/// Makes a thunk's call pass its arguments as the thunk was given them.
fn pass_on(thunk: Host<'_>, instruction: &mut Instruction) {
    instruction.flags |= Flags::TAIL;
    let Detail::Call(call) = &mut instruction.detail else { return };
    let (call, function) = (Arc::make_mut(call), thunk.function);
    call.convention = function.convention;
    call.result_attributes = function.result_attributes.clone();
    for (passed, parameter) in call.argument_attributes.iter_mut().zip(&function.parameters) {
        *passed = parameter.attributes.clone();
    }
    let attributes = thunk.module.attributes(&function.attributes);
    call.attributes =
        attributes.iter().filter(|it| it.keyword() == Some(Attr::StrictFp)).cloned().collect();
}

/// The instruction at a position in each member.
fn copies<'a>(twins: &Twins<'a>, position: u32) -> Vec<&'a Instruction> {
    twins.members.iter().map(|twin| twin.host.instruction(position)).collect()
}
