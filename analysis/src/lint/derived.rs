//! The instructions that use a pointer, or an address that is computed from it.

use crate::attributor::{Context, Exploration};
use crate::ir::{InstId, Opcode, Value};

/// How many uses one search looks at.
const MOST_USES: usize = 512;

/// Each live user, with the address that it uses. A phi or select may choose another object, so the
/// search stops there.
pub fn users(context: &Context<'_>, pointer: Value) -> Vec<(InstId, Value)> {
    let (function, exploration) = (context.function, context.get::<Exploration>());
    let (mut found, mut pending) = (Vec::new(), vec![pointer]);
    while found.len() < MOST_USES
        && let Some(address) = pending.pop()
    {
        for &user in function.users(address).iter().take(MOST_USES) {
            if !exploration.can_run(function, user) {
                continue;
            }
            match function.body[user].opcode {
                Opcode::GetElementPtr | Opcode::BitCast => pending.push(user.into()),
                _ => found.push((user, address)),
            }
        }
    }
    found.sort();
    found
}
