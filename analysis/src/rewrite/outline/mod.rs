//! `outline`: moves a group of similar regions, or a selection, into one new function.
//!
//! ```text
//! %a = add i32 %x, 1                      %b = call i32 @outlined(i32 %x, i32 1)
//! %b = mul i32 %a, %a            =>       ...
//! ...                                     %d = call i32 @outlined(i32 %y, i32 2)
//! %c = add i32 %y, 2
//! %d = mul i32 %c, %c
//! ```
//!
//! `callee` writes the new function, with only the promises that hold of all copies, unless
//! `existing` finds that a host will do. `caller` puts the calls in one host, for all of its
//! regions at once.

mod callee;
mod caller;

mod existing;
mod signature;

use std::collections::BTreeMap;

use self::callee::Callee;
use self::caller::Call;
use self::existing::Existing;
use self::signature::{Regions, Signature};
use crate::diagnostic::Code;
use crate::ir::ItemId;
use crate::rewrite::editor::Editor;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request, Scope};
use crate::similarity::{Group, Obstacle, Similarity};
use crate::source::{Name, Span};
use crate::verify::Verified;

pub(super) fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let mut offers = Vec::new();
    let Request { similarity, verified, cancel, .. } = *request;
    if let Ok(host) = similarity.host(verified, item)
        && let Ok(groups) = similarity.groups(verified, false, cancel)
        && let Some((group, member)) =
            groups.iter().find_map(|group| Some((group, group.member_at(item, span)?)))
    {
        let (count, saving) = (group.members.len(), group.estimate.saving);
        let target = host.target();
        let title = format!(
            "Outline similar region ({count} places, saves about {saving} bytes on {target})"
        );
        let offer = Offer::new(title, Scope::At(item, member.span));
        offers.push(Offer { fixes: Some(Code::SimilarRegion), is_preferred: true, ..offer });
    }
    if matches!(request.scope, Scope::Selection(..)) && holds_instruction(request, item, span) {
        let obstacle = similarity.selection(verified, item, span).err();
        let refusal = obstacle.map(|obstacle| obstacle.to_string());
        offers.push(Offer { refusal, ..Offer::new("Outline selection", request.scope) });
    }
    offers
}

fn holds_instruction(request: &Request<'_>, item: ItemId, selection: Span) -> bool {
    let body = request.module().entity(item).body();
    body.is_some_and(|body| body.instructions.values().any(|it| selection.contains(it.span)))
}

impl From<Obstacle> for Refusal {
    fn from(obstacle: Obstacle) -> Refusal {
        Refusal::Because(obstacle.to_string())
    }
}

pub(super) fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let Request { similarity, verified, cost, cancel, .. } = *request;
    if let Scope::Selection(item, span) = request.scope {
        return outline(request, vec![&similarity.selection(verified, item, span)?]);
    }
    let all = similarity.groups(verified, cost.is_ignored, cancel)?.iter();
    let paying = all.filter(|group| cost.admits(group.estimate.saving));
    if request.scope == Scope::Module {
        return outline(request, paying.collect());
    }
    let mut groups = Vec::new();
    for (item, span) in request.place().into_iter().chain(request.further_places.iter().copied()) {
        similarity.host(verified, item)?;
        let Some(group) = paying.clone().find(|group| group.member_at(item, span).is_some()) else {
            return Err(Refusal::because(match cost.is_ignored {
                true => "the code there is in no group of similar regions",
                false => "the code there is in no group of similar regions that would save space",
            }));
        };
        groups.push(group);
    }
    outline(request, groups)
}

const STEM: &str = "outlined";

/// A group with the function that its regions call.
struct Outlined<'g> {
    group: &'g Group,
    name: Name,
    signature: Signature,
    existing: Option<Existing<'g>>,
}

fn outline(request: &Request<'_>, mut groups: Vec<&Group>) -> Result<Edits, Refusal> {
    let Request { similarity, verified, cancel, .. } = *request;
    let mut editor = Editor::new(request.module());
    groups.sort_by_key(|group| group.leader().region);
    groups.dedup_by_key(|group| group.leader().region);
    let mut outlined = Vec::new();
    for group in groups {
        cancel.check()?;
        let regions = regions(similarity, verified, group, &mut editor)?;
        let Some(signature) = Signature::new(&regions, editor.dialect()) else {
            if request.place().is_some() {
                return Err(Refusal::because(
                    "the typed pointers of these regions differ; apply `upgrade` first",
                ));
            }
            continue;
        };
        let existing = Existing::find(group, &regions.hosts, editor.dialect());
        let name = match &existing {
            Some(existing) => existing.host.function.global.name,
            None => {
                let name = editor.fresh_global(STEM);
                Callee::new(&editor, &regions, &signature, name).write(&mut editor);
                name
            }
        };
        outlined.push(Outlined { group, name, signature, existing });
    }

    let mut calls: BTreeMap<ItemId, Vec<Call<'_>>> = BTreeMap::new();
    for Outlined { group, name, signature, existing } in &outlined {
        let (callee, existing) = (*name, existing.as_ref());
        for member in &group.members {
            let item = member.boundary.region.item;
            if existing.is_none_or(|existing| existing.host.item != item) {
                calls.entry(item).or_default().push(Call {
                    callee,
                    signature,
                    existing,
                    group,
                    member,
                });
            }
        }
    }
    for (item, calls) in calls {
        cancel.check()?;
        let (original, mut function) =
            editor.original(item).zip(editor.open(item)).ok_or(Obstacle::NoCode)?;
        caller::rewrite(
            &mut editor,
            similarity.host(verified, item)?,
            &original,
            calls,
            &mut function,
        );
        editor.commit(function);
    }
    Ok(editor.finish())
}

/// The function that a group's regions would call.
pub enum Destination {
    /// By its first line, without its attributes.
    New(String),
    Existing(Name),
}

impl Destination {
    pub fn of(similarity: &Similarity, verified: &Verified, group: &Group) -> Option<Destination> {
        let mut editor = Editor::new(&verified.module);
        let regions = regions(similarity, verified, group, &mut editor).ok()?;
        if let Some(existing) = Existing::find(group, &regions.hosts, editor.dialect()) {
            return Some(Destination::Existing(existing.host.function.global.name));
        }
        let (signature, name) =
            (Signature::new(&regions, editor.dialect())?, editor.fresh_global(STEM));
        Some(Destination::New(Callee::new(&editor, &regions, &signature, name).first_line()))
    }
}

fn regions<'g, 'a>(
    similarity: &'a Similarity,
    verified: &'a Verified,
    group: &'g Group,
    editor: &mut Editor<'a>,
) -> Result<Regions<'g, 'a>, Obstacle> {
    let mut regions = Regions { group, hosts: Vec::new(), originals: Vec::new() };
    for item in group.members.iter().map(|member| member.boundary.region.item) {
        regions.hosts.push(similarity.host(verified, item)?);
        regions.originals.push(editor.original(item).ok_or(Obstacle::NoCode)?);
    }
    Ok(regions)
}
