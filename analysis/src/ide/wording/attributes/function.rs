//! The attributes that say of a function "nothing in it does X".

use super::blocker::{Trace, proven};
use crate::attributor::{
    Context, Exploration, FunctionProperty, Holds, NoFree, NoRecurse, NoReturn, NoSync, NoUnwind,
    WillReturn,
};
use crate::ide::wording::{Explanation, Position, Status};

struct Words {
    name: &'static str,
    /// The reason that is given when nothing blocks it.
    reason: &'static str,
    basis: Basis,
}

/// Whose assumptions a proof may rest on.
enum Basis {
    Exploration,
    Itself,
    /// It is never assumed.
    None,
}

/// The ways in which control can leave the function.
pub fn explain_control(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let explored = |name, reason| Words { name, reason, basis: Basis::Exploration };
    let rows = [
        row::<NoReturn>(context, position, explored("AANoReturn", "no `ret` can be reached")),
        row::<NoUnwind>(context, position, explored("AANoUnwind", "nothing in it can unwind")),
    ];
    rows.into_iter().flatten().collect()
}

pub fn explain_behavior(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let inductive = |name, reason| Words { name, reason, basis: Basis::Itself };
    let direct = |name, reason| Words { name, reason, basis: Basis::None };
    let no_sync =
        inductive("AANoSync", "it has no volatile or ordered access, and no call that might");
    let no_free = inductive("AANoFree", "nothing that it calls frees memory");
    let will_return =
        direct("AAWillReturn", "each of its loops ends, and each of its calls comes back");
    let no_recurse = direct("AANoRecurse", "no chain of calls leads back to it");
    let rows = [
        row::<NoSync>(context, position, no_sync),
        row::<NoFree>(context, position, no_free),
        row::<WillReturn>(context, position, will_return),
        row::<NoRecurse>(context, position, no_recurse),
    ];
    rows.into_iter().flatten().collect()
}

fn row<P: FunctionProperty>(
    context: &Context<'_>,
    position: Position,
    words: Words,
) -> Option<Explanation> {
    let function = context.function;
    let spelling = format!("`{}`", P::ATTRIBUTE);
    let (attributes, blocker) = match position {
        Position::Function => (function.attributes(), context.get::<Holds<P>>().blocker),
        Position::Instruction(id) => {
            (function.call_site(&function.body[id])?.attributes(), context.call_blocker::<P>(id))
        }
        Position::Block(_) | Position::Value { .. } => return None,
    };
    if attributes.has(P::ATTRIBUTE) {
        return Some(Explanation::new(words.name, Status::Written, spelling));
    }
    if let Some(blocker) = blocker {
        let trace = Trace { attribute: words.name, adjective: "" };
        return Some(trace.follow(context, blocker, |callee| callee.get::<Holds<P>>().blocker));
    }
    let Words { name, reason, basis } = words;
    Some(match basis {
        _ if position != Position::Function => {
            Explanation::new(name, Status::Known, format!("of the callee: {reason}"))
        }
        Basis::Exploration => proven::<Exploration>(context, name, reason),
        Basis::Itself => proven::<Holds<P>>(context, name, reason),
        Basis::None => Explanation::new(name, Status::Known, reason),
    })
}
