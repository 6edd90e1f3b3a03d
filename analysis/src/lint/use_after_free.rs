//! `use-after-free` and `double-free`: an access or a `free` that always follows the `free` of its
//! pointer.

use super::derived;
use super::inspection::{Inspection, certain_accesses};
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::ir::Opcode;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (function, (freed, _)) = (here.function, here.builtin?.frees()?);
    // The pointer's definition dominates the `free`, so a later use means the same pointer.
    let users = derived::users(here.context, freed.value).into_iter();
    let mut later = users.filter(|&(user, _)| function.dominates(here.id, user));
    let mut finding = later.find_map(|(id, address)| {
        let user = &function.body[id];
        let builtin = function.builtin(user);
        if let Some((again, _)) =
            builtin.and_then(|it| it.frees()).filter(|it| it.0.value == address)
        {
            let mut finding =
                Finding::new(Code::DoubleFree, again.span, "this pointer has been freed already");
            if user.opcode == Opcode::Call {
                finding.repair(Repair::DeleteCall { call: user.span, callee: builtin?.name });
            }
            return Some(finding);
        }
        let accesses = match builtin.and_then(|it| it.accesses()) {
            Some(accesses) => accesses,
            None => certain_accesses(function, user, None),
        };
        let access =
            accesses.iter().find(|it| it.pointer.value == address && it.size != Some(0))?;
        let message = "this uses memory that has been freed, which is undefined behaviour";
        Some(Finding::new(Code::UseAfterFree, access.pointer.span, message))
    })?;
    finding.relate(Place::Here(here.instruction.operands[0].span), "freed here");
    Some(finding)
}
