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
//! `callee` writes the new function, with what `common` says holds of all copies, unless
//! `existing` finds that a host will do. `caller` puts the calls in one host, for all of its
//! regions at once.

mod callee;
mod caller;
mod common;
mod debug;
mod existing;

use std::collections::BTreeMap;

use self::callee::Callee;
use self::caller::Call;
use self::existing::Existing;
use super::{Edits, Offer, Refusal, Request, Scope};
use crate::diagnostic::Code;
use crate::ir::{ItemId, Module};
use crate::similarity::{Group, Host, Obstacle, Similarity};
use crate::source::{Name, Span, Symbol};
use crate::verify::Verified;

pub(super) fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let mut offers = Vec::new();
    let Request { similarity, verified, cancel, .. } = *request;
    let is_host = similarity.host(verified, item).is_ok();
    let groups = is_host.then(|| similarity.groups(verified, false, cancel).ok()).flatten();
    if let Some((group, member)) = groups
        .unwrap_or_default()
        .iter()
        .find_map(|group| Some((group, group.member_at(item, span)?)))
    {
        let (count, saving) = (group.members.len(), group.saving);
        let title = format!("Outline similar region ({count} places, saves about {saving} bytes)");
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
    let Request { similarity, verified, ignores_cost, cancel, .. } = *request;
    let selected;
    let groups: Vec<&Group> = match request.scope {
        Scope::Module => similarity.groups(verified, ignores_cost, cancel)?.iter().collect(),
        Scope::At(item, span) => {
            similarity.host(verified, item)?;
            let mut groups = similarity.groups(verified, ignores_cost, cancel)?.iter();
            let group = groups.find(|group| group.member_at(item, span).is_some());
            let reason = match ignores_cost {
                true => "the code there is in no group of similar regions",
                false => "the code there is in no group of similar regions that would save space",
            };
            vec![group.ok_or_else(|| Refusal::Because(reason.into()))?]
        }
        Scope::Selection(item, span) => {
            selected = similarity.selection(verified, item, span)?;
            vec![&selected]
        }
    };
    outline(request, groups)
}

fn outline(request: &Request<'_>, mut groups: Vec<&Group>) -> Result<Edits, Refusal> {
    let module = request.module();
    let mut edits = Edits::default();
    groups.sort_by_key(|group| group.leader().region);
    let mut names = free_names(module);
    let mut callees = Vec::new();
    for group in groups {
        request.cancel.check()?;
        let hosts = hosts(request.similarity, request.verified, group)?;
        if let Some(existing) = Existing::find(group, &hosts) {
            callees.push((group, existing.host.function.global.name, Some(existing)));
        } else if let Some(name) = names.next() {
            let definition = Callee::new(group, &hosts, name).definition();
            let mut of_host = edits.of(module, hosts[0].item);
            let end = hosts[0].function.span.end as usize;
            let rest_of_line = of_host.text[end..].lines().next().unwrap_or_default();
            of_host.insert((end + rest_of_line.len()) as u32, format!("\n\n{definition}"));
            callees.push((group, name, None));
        }
    }
    let mut calls: BTreeMap<ItemId, Vec<Call<'_>>> = BTreeMap::new();
    for (group, name, existing) in &callees {
        let (callee, existing) = (*name, existing.as_ref());
        for member in &group.members {
            let item = member.boundary.region.item;
            if existing.is_none_or(|existing| existing.host.item != item) {
                calls.entry(item).or_default().push(Call { callee, existing, group, member });
            }
        }
    }
    for (item, calls) in calls {
        request.cancel.check()?;
        let host = request.similarity.host(request.verified, item)?;
        caller::rewrite(host, calls, edits.of(module, item));
    }
    Ok(edits)
}

/// The function that a group's regions would call.
pub enum Destination {
    /// By its first line, without its attributes.
    New(String),
    Existing(Name),
}

impl Destination {
    pub fn of(similarity: &Similarity, verified: &Verified, group: &Group) -> Option<Destination> {
        let hosts = hosts(similarity, verified, group).ok()?;
        if let Some(existing) = Existing::find(group, &hosts) {
            return Some(Destination::Existing(existing.host.function.global.name));
        }
        let name = free_names(&verified.module).next()?;
        Some(Destination::New(Callee::new(group, &hosts, name).signature()))
    }
}

fn hosts<'a>(
    similarity: &'a Similarity,
    verified: &'a Verified,
    group: &Group,
) -> Result<Vec<Host<'a>>, Obstacle> {
    group.members.iter().map(|it| similarity.host(verified, it.boundary.region.item)).collect()
}

fn free_names(module: &Module) -> impl Iterator<Item = Name> {
    let numbered = (1u32..).map(|number| Name::new(&format!("outlined.{number}")));
    let names = std::iter::once(Name::new("outlined")).chain(numbered);
    names.filter(|&name| module.find(Symbol::Global(name)).is_none())
}
