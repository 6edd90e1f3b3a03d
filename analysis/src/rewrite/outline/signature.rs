//! The types that a group's function takes and returns, as they are to be written.
//!
//! Regions are similar whatever their pointers point to. With typed pointers the function has the
//! types of the region that is copied, and the other callers cast. A group has no signature if the
//! function itself would need a cast, or a caller would need one of an aggregate.

use std::rc::Rc;

use crate::ir::print::{Dialect, WrittenType};
use crate::ir::{Operand, Type};
use crate::rewrite::editor::Original;
use crate::similarity::{Feed, Field, Group, Host, Source};
use crate::source::Span;

pub(super) struct Signature {
    pub parameters: Vec<WrittenType>,
    /// The selector of the exit if there is one, and then the fields.
    pub results: Vec<WrittenType>,
    /// What the function returns.
    pub result: WrittenType,
}

/// The regions of a group, each with its function.
pub(super) struct Regions<'g, 'a> {
    pub group: &'g Group,
    pub hosts: Vec<Host<'a>>,
    pub originals: Vec<Rc<Original<'a>>>,
}

impl Signature {
    pub fn new(regions: &Regions<'_, '_>, dialect: Dialect) -> Option<Signature> {
        let group = regions.group;
        let plain = |ty: &Type| dialect.written(*ty);
        let (parameters, fields) = if dialect.has_typed_pointers {
            regions.written_types()?
        } else {
            let fields = group.fields.iter().map(|(ty, _)| plain(ty)).collect();
            (group.parameters.iter().map(plain).collect(), fields)
        };
        let results: Vec<_> = group.selector().iter().map(plain).chain(fields).collect();
        let result = match results[..] {
            [] => plain(&Type::VOID),
            [only] => only,
            _ => WrittenType::tuple(&results),
        };
        Some(Signature { parameters, results, result })
    }
}

/// Sets a type that is still open. Returns false if it has been set to another.
fn unify(settled: &mut Option<WrittenType>, ty: WrittenType) -> bool {
    *settled.get_or_insert(ty) == ty
}

fn can_cast(from: WrittenType, to: WrittenType) -> bool {
    from == to || !from.ty.is_aggregate()
}

impl Regions<'_, '_> {
    /// The operand that a member has at a span, for a literal that an exit's phi or `ret` gets.
    pub fn literal(&self, member: usize, span: Span) -> Option<&Operand> {
        let merges = &self.group.members[member].boundary.merges;
        merges.iter().flat_map(|merge| &merge.operands).find(|operand| operand.span == span)
    }

    fn type_at(&self, member: usize, offset: u32) -> Option<WrittenType> {
        let position = self.group.members[member].boundary.region.start + offset;
        self.originals[member].type_of(self.hosts[member].id(position).into())
    }

    /// Those of the parameters, and those of the fields.
    fn written_types(&self) -> Option<(Vec<WrittenType>, Vec<WrittenType>)> {
        let (group, leader) = (self.group, self.group.leader());
        let mut parameters = vec![None; group.parameters.len()];
        for (port, source) in leader.inputs.iter().zip(&group.inputs) {
            if let Source::Parameter(index) = *source {
                let ty = self.originals[0].type_of_use(&leader.operand(self.hosts[0], *port));
                if !unify(&mut parameters[index], ty) {
                    return None;
                }
            }
        }
        let mut fields = Vec::new();
        for (_, field) in &group.fields {
            fields.push(match field {
                Field::Value(offset) => self.type_at(0, *offset)?,
                Field::Merge { sources, .. } => self.merged_type(sources, &mut parameters)?,
            });
        }
        let parameters: Vec<WrittenType> = parameters.into_iter().collect::<Option<_>>()?;
        if !(0..group.members.len()).all(|member| self.can_call(member, &parameters, &fields)) {
            return None;
        }
        Some((parameters, fields))
    }

    fn merged_type(
        &self,
        sources: &[Source],
        parameters: &mut [Option<WrittenType>],
    ) -> Option<WrittenType> {
        let mut merged = None;
        for source in sources {
            let ty = match *source {
                Source::Inside(offset) => self.type_at(0, offset)?,
                Source::Offset { .. } => return None,
                Source::Literal { member, span } => {
                    self.originals[member].type_of_use(self.literal(member, span)?)
                }
                Source::Parameter(index) => {
                    let mut callers = self.group.members.iter().zip(&self.originals);
                    let passed = callers.find_map(|(it, original)| {
                        Some(original.type_of_use(&it.arguments[index]?))
                    });
                    *parameters[index].get_or_insert(passed?)
                }
            };
            if !unify(&mut merged, ty) {
                return None;
            }
        }
        merged
    }

    fn can_call(&self, index: usize, parameters: &[WrittenType], fields: &[WrittenType]) -> bool {
        let (member, original) = (&self.group.members[index], &self.originals[index]);
        let passes = member.arguments.iter().zip(parameters).all(|(argument, &parameter)| {
            argument.is_none_or(|argument| can_cast(original.type_of_use(&argument), parameter))
        });
        let takes_outputs =
            self.group.fields.iter().zip(fields).all(|((_, field), &ty)| match field {
                Field::Value(offset) if member.outputs.contains(offset) => {
                    self.type_at(index, *offset).is_some_and(|wanted| can_cast(ty, wanted))
                }
                _ => true,
            });
        let takes_merged =
            member.boundary.merges.iter().zip(&member.feeds).all(|(merge, feed)| match feed {
                Feed::Field(field) => {
                    can_cast(fields[*field], original.type_of_use(&merge.operands[0]))
                }
                Feed::Same(_) => true,
            });
        passes && takes_outputs && takes_merged
    }
}
