//! `upgrade`: rewrites what the chosen release has removed or replaced. Names and comments stay.
//!
//! ```text
//! define i1 @f(i8* nocapture %p) readonly {      define i1 @f(ptr captures(none) %p) memory(read) {
//!   ret i1 icmp eq (i8* @a, i8* @b)         ->     %icmp = icmp eq ptr @a, @b
//!                                                  ret i1 %icmp
//! ```
//!
//! It always covers the whole module, because LLVM does not let some old and new forms mix. With
//! no release chosen it writes for LLVM 22, or for a newer one that wrote the file.

mod attributes;
mod expressions;
mod intrinsics;
mod words;

use crate::diagnostic::Code;
use crate::ir::ItemId;
use crate::rewrite::editor::Editor;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request, Scope};
use crate::source::Version;

fn target(request: &Request<'_>) -> Version {
    let module = request.module();
    module.chosen_version().unwrap_or_else(|| module.output_version().max(Version::DEFAULT))
}

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let mut findings = request.verified.findings_of(item);
    if !findings.any(|finding| finding.code == Code::RemovedSyntax && finding.span.meets(span)) {
        return Vec::new();
    }
    let offer = Offer::new(format!("Upgrade this file to LLVM {}", target(request)), Scope::Module);
    vec![Offer { fixes: Some(Code::RemovedSyntax), is_preferred: true, ..offer }]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    request.verified.check_all(request.cancel)?;
    let mut editor = Editor::upgrading_to(module, target(request));
    // What an error leaves unknown cannot be printed. A `byval` without its type leaves nothing so.
    let is_sound = |item: ItemId| {
        let mut findings = request.verified.findings_of(item);
        findings.all(|finding| {
            !finding.is_error()
                || matches!(finding.code, Code::RemovedSyntax | Code::InvalidAttribute)
        })
    };
    let intrinsics = intrinsics::Plan::new(&editor, is_sound);
    intrinsics.upgrade_declarations(&mut editor);
    for item in module.items() {
        request.cancel.check()?;
        words::upgrade(&mut editor, request.verified, item);
        attributes::upgrade(&mut editor, item);
        expressions::fold_initializer(&mut editor, item);
        intrinsics.rename(&mut editor, item);
        if let Some(body) = module.entity(item).body()
            && is_sound(item)
            && let Some(mut function) = editor.open(item)
        {
            expressions::unfold(body, editor.dialect(), &mut function);
            intrinsics.upgrade_calls(body, editor.dialect(), &mut function);
            editor.commit(function);
        }
    }
    Ok(editor.finish())
}
