//! A call of an intrinsic in a form that only other releases have.

use crate::diagnostic::Code;
use crate::ir::{Form, FunctionType, Intrinsic, Type};
use crate::source::{Name, Releases, Version};
use crate::verify::calls::WrittenCall;
use crate::verify::function::FunctionContext;
use crate::verify::rule::{Check, fault};

pub(super) fn check(
    fx: &FunctionContext,
    site: &WrittenCall,
    name: Name,
    is_declared: bool,
) -> Check {
    let (cx, span) = (&fx.cx, site.callee_span());
    if !is_declared {
        cx.require_form(Form::UndeclaredIntrinsic, span)?;
    }
    let version = cx.version();
    let current = Intrinsic::find_in(name.as_str(), version);
    // A release reads a declared `llvm.` name that it does not know as any other function.
    if current.map_or(is_declared, |form| form.accepts(site.ty)) {
        return Ok(());
    }
    let fits = |other: &Version| Intrinsic::of_type_in(name.as_str(), site.ty, *other).is_some();
    let what = match current {
        Some(form) => format!("this form of `llvm.{}`", form.base_name()),
        None => format!("`@{name}`"),
    };
    if let Some(first) = Version::all().filter(|other| *other > version).find(fits) {
        return cx.require(Releases::starting_with(first), span, what);
    }
    let Some(last) = Version::all().filter(|other| *other < version).rfind(fits) else {
        return Ok(());
    };
    let mut message = format!("LLVM {} removed {what}", last.number() + 1);
    if let Some(form) = current {
        message += &match change(form, site.ty) {
            Some(change) => format!("; now {change}"),
            None => format!("; its signature is now `{}`", form.describe()),
        };
    }
    Err(fault(Code::RemovedSyntax, span, message))
}

/// What became of the type `old`, where the new signature alone does not tell.
fn change(intrinsic: Intrinsic, old: &FunctionType) -> Option<&'static str> {
    match intrinsic.base_name() {
        "coro.end" if old.result == Type::I1 => Some(
            "it returns `void`, and `llvm.coro.is_in_ramp` gives the opposite of the old result",
        ),
        "instrprof.mcdc.tvbitmap.update" if old.parameters.len() == 5 => {
            Some("it has lost its third argument, the bitmap's size")
        }
        _ => None,
    }
}
