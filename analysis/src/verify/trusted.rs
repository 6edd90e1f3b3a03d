//! What is left of a function for the analyses once its errors are known.

use super::Verified;
use crate::diagnostic::Code;
use crate::flow::{Ssa, SsaFunction};
use crate::ir::{Body, InstId, ItemId, Opcode};

impl Verified {
    /// Whether an item has an error of its own, or uses a form that LLVM 22 no longer reads.
    pub fn is_broken(&self, id: ItemId) -> bool {
        self.findings_of(id)
            .any(|finding| finding.is_error() || finding.code == Code::RemovedSyntax)
    }

    /// A function as the analyses see it. There is none if an error spoils its graph or its header.
    pub fn ssa(&self, id: ItemId) -> Option<SsaFunction<'_>> {
        self.module.entity(id).function()?;
        let (body, flow) = self.flow(id)?;
        let ssa = self.ssa.get_or_compute(id, || {
            Some(Ssa::new(&self.module, body, flow, &self.broken_instructions(id, body)?))
        });
        SsaFunction::new(&self.module, id, flow, ssa.as_ref()?)
    }

    /// The instructions that hold an error, if every error is in one that can be done without.
    fn broken_instructions(&self, id: ItemId, body: &Body) -> Option<Vec<InstId>> {
        if body.has_unknown_edges {
            return None;
        }
        let instructions = body.instructions.values().as_slice();
        let mut broken = Vec::new();
        let errors = self
            .findings_of(id)
            .filter(|finding| finding.is_error() && finding.code != Code::Numbering);
        for error in errors {
            let index =
                instructions.partition_point(|instruction| instruction.span.end < error.span.end);
            let culprit =
                instructions.get(index).filter(|instruction| instruction.span.contains(error.span));
            match culprit {
                Some(culprit)
                    if culprit.opcode == Opcode::Phi || culprit.opcode.is_terminator() =>
                {
                    return None;
                }
                Some(_) => broken.push(InstId::from_u32(index as u32)),
                None if error.code == Code::Syntax => {}
                None => return None,
            }
        }
        Some(broken)
    }
}
