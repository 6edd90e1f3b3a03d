//! `call-mismatch`: a call whose type is not its callee's.
//!
//! ```llvm
//! declare void @f(i64)
//!   call void @f(i32 1)
//! ```

use super::subject::Subject;
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::ir::{FunctionType, Instruction, Intrinsic};
use crate::source::{Name, Symbol};

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    findings.extend(subject.body.instructions.values().filter_map(|call| mismatch(subject, call)));
}

fn mismatch(subject: &Subject<'_>, call: &Instruction) -> Option<Finding> {
    let (name, called) = (subject.body.callee(call)?, call.call()?.ty);
    let declared = subject.module.function(name)?.global.value_type;
    if !declared.differs_from(called) || Intrinsic::is_reserved(name.as_str()) {
        return None;
    }
    let (callee, site) = (declared.as_function()?, called.as_function()?);
    if is_idiom(name, callee, site, call) {
        return None;
    }
    let passed = call.arguments().iter().map(|argument| argument.ty);
    let starts_alike = passed.take(callee.parameters.len()).eq(callee.parameters.iter().copied());
    let lacks_ellipsis = callee.variadic && starts_alike && site.result == callee.result;
    let message = if lacks_ellipsis {
        format!(
            "`@{name}` is variadic, so its call must spell out the type `{declared}`, or the arguments may be passed wrongly"
        )
    } else {
        format!(
            "`@{name}` is `{declared}`, but it is called as `{called}`; LLVM accepts this, and the behaviour is undefined"
        )
    };
    let mut finding = Finding::new(Code::CallMismatch, call.operands[0].span, message);
    if lacks_ellipsis {
        finding.repair(Repair::CallAsDeclared { call: call.span });
    }
    finding.relate(Place::Definition(Symbol::Global(name)), format!("`@{name}` is declared here"));
    Some(finding)
}

/// C calls a function without a prototype through `...`, and Objective-C casts its dispatchers.
fn is_idiom(name: Name, callee: &FunctionType, site: &FunctionType, call: &Instruction) -> bool {
    let passed = call.arguments().iter().map(|argument| argument.ty);
    let is_passed_alike =
        passed.eq(callee.parameters.iter().copied()) && site.result == callee.result;
    (callee.variadic && callee.parameters.is_empty())
        || (site.variadic && is_passed_alike)
        || name.as_str().starts_with("objc_msgSend")
}
