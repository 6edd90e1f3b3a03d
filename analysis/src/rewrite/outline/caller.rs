//! Replaces the regions of one function with calls.
//!
//! An output keeps its name, so its uses need no edit. Each call stays in its region's first block,
//! which also takes in the rest of the last block when that is the only way out.

use std::sync::Arc;

use itertools::Itertools;

use super::existing::Existing;
use super::signature::Signature;
use crate::ir::{
    Attr, Attribute, AttributeValue, Attributes, BlockId, Detail, Flags, InstId, Opcode, Type,
    Value,
};
use crate::rewrite::editor::{Editor, FunctionEditor, New, Original, Place};
use crate::rewrite::subprogram::call_location;
use crate::similarity::{Boundary, Feed, Field, Group, Host, Member, Target};
use crate::source::Name;

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub callee: Name,
    pub signature: &'a Signature,
    /// The callee, unless it is new.
    pub existing: Option<&'a Existing<'a>>,
    pub group: &'a Group,
    pub member: &'a Member,
}

struct Caller<'e, 'a> {
    host: Host<'e>,
    original: &'e Original<'e>,
    function: &'e mut FunctionEditor<'a>,
    call: Call<'e>,
    /// Where the region was.
    at: Place,
    /// The rest of the region's last block, and its start, if that is only one of the ways out.
    rest: Option<(BlockId, Place)>,
}

pub(super) fn rewrite(
    editor: &mut Editor<'_>,
    host: Host<'_>,
    original: &Original<'_>,
    mut calls: Vec<Call<'_>>,
    function: &mut FunctionEditor<'_>,
) {
    calls.sort_by_key(|call| call.member.boundary.region);
    for call in calls {
        let boundary = &call.member.boundary;
        let region = boundary.region;
        let (first, last) = (host.id(region.start), host.id(region.end - 1));
        let mut rest = None;
        if boundary.exits.len() > 1 && boundary.exits.iter().any(|exit| exit.target == Target::Next)
        {
            let start = function.after(last);
            rest = Some((function.split_block(start, host.body[boundary.last_block].name), start));
        }
        let at = function.after(last);
        let debug_info = function.cut(first, last);
        let replaced = (region.start..region.end).map(|position| host.instruction(position));
        function.set_location(call_location(editor, host.function, replaced).as_ref());

        let mut caller = Caller { host, original, function, call, at, rest };
        let results = caller.write_call();
        let is_straight = boundary.first_block == boundary.last_block && !boundary.owns_header;
        caller.function.restore(debug_info, at, is_straight);
        let returned = caller.feed_merges(&results);
        caller.dispatch(results.first().copied().flatten(), returned);
    }
}

impl Caller<'_, '_> {
    fn boundary(&self) -> &Boundary {
        &self.call.member.boundary
    }

    /// Returns each of the call's results that the region needs.
    fn write_call(&mut self) -> Vec<Option<Value>> {
        let Call { signature, .. } = self.call;
        let (results, operation) = (self.result_handles(), self.operation());
        let whole = match results[..] {
            [Some(only)] => only,
            _ => {
                let name = (!results.is_empty()).then(|| self.function.names.fresh("outlined"));
                self.function.reserve(name, signature.result)
            }
        };
        let call = self.function.define(whole, self.at, operation);
        self.qualify(call);
        if results.len() > 1 {
            for (index, (result, &member)) in (0..).zip(results.iter().zip(&signature.results)) {
                let Some(result) = *result else { continue };
                let extract = New::ExtractValue { aggregate: whole.into(), index, member };
                self.function.define(result, self.place_of(result), extract);
            }
        }
        results.into_iter().map(|result| result.map(Value::from)).collect()
    }

    /// Where the last block keeps its label, what it defined follows that, so that numbers stay in order.
    fn place_of(&self, result: InstId) -> Place {
        let was_last = self
            .host
            .body
            .instructions
            .get(result)
            .is_some_and(|it| it.block == self.boundary().last_block);
        match self.rest {
            Some((_, start)) if was_last => start,
            _ => self.at,
        }
    }

    /// An output has the handle of the instruction that computed it.
    fn result_handles(&mut self) -> Vec<Option<InstId>> {
        let Call { group, member, signature, .. } = self.call;
        let fresh = |function: &mut FunctionEditor<'_>, stem, index: usize| {
            let name = function.names.fresh(stem);
            function.reserve(Some(name), signature.results[index])
        };
        let mut results = Vec::new();
        if group.selector().is_some() {
            results.push(Some(fresh(self.function, "exit", 0)));
        }
        for (index, (_, field)) in group.fields.iter().enumerate() {
            let is_fed = |feed: &Feed| matches!(feed, Feed::Field(field) if *field == index);
            let result = match field {
                Field::Value(offset) if member.outputs.binary_search(offset).is_ok() => {
                    Some(self.host.id(member.boundary.region.start + offset))
                }
                Field::Merge { .. } if member.feeds.iter().any(is_fed) => {
                    Some(fresh(self.function, "merged", results.len()))
                }
                Field::Value(_) | Field::Merge { .. } => None,
            };
            results.push(result);
        }
        results
    }

    fn operation(&mut self) -> New {
        let Call { callee, signature, existing, member, .. } = self.call;
        let order = match existing {
            Some(existing) => existing.order.clone(),
            None => (0..signature.parameters.len()).collect(),
        };
        let mut arguments = Vec::new();
        for index in order {
            let ty = signature.parameters[index];
            let argument = match &member.arguments[index] {
                Some(operand) => self.function.import(self.original, operand),
                None => self.function.poison(ty),
            };
            arguments.push(self.function.coerce(self.at, argument, ty));
        }
        let callee = self.function.global(callee, self.host.module.layout().program_address_space);
        New::Call { callee, result: signature.result, arguments }
    }

    /// Gives the call what its host and an existing callee ask of it.
    fn qualify(&mut self, id: InstId) {
        let is_strict =
            self.host.module.attributes(&self.host.function.attributes).has(Attr::StrictFp);
        let (is_tail, existing) = (self.is_tail(), self.call.existing);
        self.function.update(id, |instruction| {
            instruction.flags.set(Flags::TAIL, is_tail);
            let Detail::Call(call) = &mut instruction.detail else { return };
            let call = Arc::make_mut(call);
            if is_strict {
                call.attributes = [Attribute::implied(Attr::StrictFp, AttributeValue::None)].into();
            }
            if let Some(callee) = existing.map(|existing| existing.host.function) {
                call.convention = callee.convention;
                call.result_attributes = extension(&callee.result_attributes);
                call.argument_attributes =
                    callee.parameters.iter().map(|it| extension(&it.attributes)).collect();
            }
        });
    }

    /// Whether nothing but a `ret` follows the call, and it may be a jump.
    fn is_tail(&self) -> bool {
        let boundary = self.boundary();
        let [only] = &boundary.exits[..] else { return false };
        self.host.allows_tail_calls()
            && match only.target {
                Target::Return => true,
                Target::Next => self.host.instruction(boundary.region.end).opcode == Opcode::Ret,
                Target::Block(_) => false,
            }
    }

    /// Gives the phis at the exits what the call brings. Returns what the host is to return.
    fn feed_merges(&mut self, results: &[Option<Value>]) -> Option<Value> {
        let Call { group, member, .. } = self.call;
        let fields = &results[usize::from(group.selector().is_some())..];
        let home = self.function.block_at(self.at);
        let mut returned = None;
        for (merge, feed) in member.boundary.merges.iter().zip(&member.feeds) {
            let value = match feed {
                Feed::Same(operand) => self.function.import(self.original, operand),
                Feed::Field(field) => {
                    let Some(result) = fields[*field] else { continue };
                    self.function.coerce(
                        self.at,
                        result,
                        self.original.type_of_use(&merge.operands[0]),
                    )
                }
            };
            let Some(phi) = merge.phi else {
                returned = Some(value);
                continue;
            };
            // One edge is left, so the editor keeps the first of these entries.
            for operand in &merge.operands {
                let index =
                    self.host.body[phi].operands.partition_point(|it| it.span < operand.span);
                self.function.set_operand(phi, index, value);
                self.function.set_label(phi, index, home);
            }
        }
        returned
    }

    /// Goes on to the exit that was taken.
    fn dispatch(&mut self, selector: Option<Value>, returned: Option<Value>) {
        let targets = self.boundary().exits.iter().map(|exit| exit.target).collect_vec();
        let terminator = match (&targets[..], selector) {
            ([Target::Next], _) => return,
            ([Target::Return], _) => New::Return(returned),
            ([Target::Block(to)], _) => New::Jump(*to),
            ([_, _, ..], Some(condition)) => {
                let blocks =
                    targets.iter().filter_map(|&it| self.block_of(it, returned)).collect_vec();
                match blocks[..] {
                    [yes, no] => New::Branch { condition, yes, no },
                    _ => {
                        let others = blocks.iter().enumerate().skip(1);
                        let cases =
                            others.map(|(exit, &to)| (self.function.integer(Type::I32, exit), to));
                        New::Switch { condition, default: blocks[0], cases: cases.collect() }
                    }
                }
            }
            _ => New::Unreachable,
        };
        self.function.emit(self.at, terminator);
    }

    /// The block for one of several exits.
    fn block_of(&mut self, target: Target, returned: Option<Value>) -> Option<BlockId> {
        match target {
            Target::Next => self.rest.map(|(block, _)| block),
            Target::Block(block) => Some(block),
            Target::Return => {
                let label = self.function.names.fresh("return");
                let block = self.function.add_block_after(self.function.block_at(self.at), label);
                self.function.emit(self.function.end_of(block), New::Return(returned));
                Some(block)
            }
        }
    }
}

/// How a narrow integer is passed.
fn extension(attributes: &[Attribute]) -> Attributes {
    let is_extension =
        |it: &&Attribute| matches!(it.keyword(), Some(Attr::SignExt | Attr::ZeroExt));
    attributes.iter().filter(is_extension).cloned().collect()
}
