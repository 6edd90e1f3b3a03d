//! Similar regions for the user: the list of groups, their hints, and their part of a hover.

use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use super::debug_info;
use super::demangle::demangle;
use super::snapshot::Unit;
use super::{Markup, Snapshot, Text};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{ItemId, Module};
use crate::rewrite::Destination;
use crate::similarity::{Group, Host, Member};
use crate::source::{Name, Span, Symbol};

const MOST_LISTED: usize = 8;
/// A group may have thousands of regions, and each hint would name all the others.
const MOST_PARTNERS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimilarGroup {
    /// In each region.
    pub instructions: usize,
    /// An estimate, in bytes of machine code. It is negative if outlining would add code.
    pub saving: i64,
    /// What the estimate is for, such as `Thumb-2` or `a generic target`.
    pub target: String,
    pub regions: Vec<SimilarRegion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimilarRegion {
    /// Without its sigil or quotes.
    pub function: String,
    pub demangled: Option<String>,
    pub range: Range<usize>,
    /// The file and line that its first instruction came from, by the debug info.
    pub source: Option<(PathBuf, u64)>,
}

impl Snapshot {
    /// The groups that `outline` would take, best saving first.
    pub fn similar_groups(
        &self,
        ignores_cost: bool,
        cancel: &Cancel,
    ) -> Result<Vec<SimilarGroup>, Cancelled> {
        let mut groups = Vec::new();
        for unit in self.units.iter() {
            let module = unit.module();
            let region = |member: &Member| SimilarRegion {
                function: host_name(module, member).plain(),
                demangled: demangle(host_name(module, member)),
                range: range_of(module, member),
                source: source_of(unit, member),
            };
            let found = unit.similarity.groups(&unit.verified, ignores_cost, cancel)?;

            groups.extend(found.iter().map(|group| SimilarGroup {
                instructions: group.leader().region.len() as usize,
                saving: group.estimate.saving,
                target: target_of(unit, group),
                regions: group.members.iter().map(region).collect(),
            }));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.saving));
        Ok(groups)
    }
}

fn host_name(module: &Module, member: &Member) -> Name {
    let global = module.entity(member.boundary.region.item).global();
    global.map_or(Name::new(""), |global| global.name)
}

fn host_of<'a>(unit: &'a Unit, member: &Member) -> Option<Host<'a>> {
    unit.similarity.host(&unit.verified, member.boundary.region.item).ok()
}

fn target_of(unit: &Unit, group: &Group) -> String {
    host_of(unit, &group.members[0]).map(|host| host.target().to_string()).unwrap_or_default()
}

fn source_of(unit: &Unit, member: &Member) -> Option<(PathBuf, u64)> {
    let (host, region) = (host_of(unit, member)?, member.boundary.region);
    let mut places = (region.start..region.end)
        .filter_map(|at| debug_info::place_of(host.module, host.instruction(at)));
    places.find(|place| place.line > 0).map(|place| (place.path, place.line))
}

fn range_of(module: &Module, member: &Member) -> Range<usize> {
    member.span.in_file(module.range_of(member.boundary.region.item).start)
}

fn partners<'a>(group: &'a Group, member: &'a Member) -> impl Iterator<Item = &'a Member> {
    group.members.iter().filter(|other| other.boundary.region != member.boundary.region)
}

/// A hint on each region of each group that pays.
pub(super) fn hints(
    unit: &Unit,
    is_wanted: &dyn Fn(ItemId) -> bool,
    cancel: &Cancel,
) -> Result<Vec<(ItemId, Finding)>, Cancelled> {
    let mut hints = Vec::new();
    for group in unit.similarity.groups(&unit.verified, false, cancel)? {
        let message = format!(
            "these {} instructions stand in {} places; outlining them would save about {} bytes on {}",
            group.leader().region.len(),
            group.members.len(),
            group.estimate.saving,
            target_of(unit, group),
        );
        for member in group.members.iter().filter(|it| is_wanted(it.boundary.region.item)) {
            let mut hint = Finding::new(Code::SimilarRegion, member.span, &message);
            for partner in partners(group, member).take(MOST_PARTNERS) {
                let name = host_name(unit.module(), partner);
                let place = Place::Within(Symbol::Global(name), partner.span);
                hint.relate(place, format!("a similar region in `@{name}`"));
            }
            hints.push((member.boundary.region.item, hint));
        }
    }
    Ok(hints)
}

/// What outlining the region at a place would save and make.
pub(super) fn explain(
    unit: &Unit,
    item: ItemId,
    span: Span,
    cancel: &Cancel,
) -> Result<Markup, Cancelled> {
    let mut markup = Markup::default();
    if !unit.is_small() && !unit.similarity.is_finished() {
        return Ok(markup);
    }
    let module = unit.module();
    let mut groups = unit.similarity.groups(&unit.verified, false, cancel)?.iter();
    let Some((group, member)) = groups.find_map(|it| Some((it, it.member_at(item, span)?))) else {
        return Ok(markup);
    };
    let mut row = |title: &str, text: Text| markup.row([Text::new().strong(title), text]);
    let mut places =
        Text::new().plain(format_args!("{} instructions", group.leader().region.len()));
    for (index, partner) in partners(group, member).take(MOST_LISTED).enumerate() {
        places = (places.plain(if index == 0 { ", also in " } else { ", " }))
            .code(format_args!("@{}", host_name(module, partner)))
            .plain(" (")
            .line(range_of(module, partner).start)
            .plain(")");
    }
    if let Some(more @ 1..) = (group.members.len() - 1).checked_sub(MOST_LISTED) {
        places = places.plain(format_args!(" and {more} more"));
    }
    row("Similar region", places);
    row(
        "Outlining saves",
        format!("about {} bytes on {}", group.estimate.saving, target_of(unit, group)).into(),
    );
    let hosts = group.members.iter().filter_map(|it| host_of(unit, it));
    let leaves =
        hosts.filter(Host::is_leaf).map(|host| format!("@{}", host.function.global.name)).unique();
    if leaves.clone().next().is_some() {
        row(
            "Gains a frame",
            Text::new().list(leaves, MOST_LISTED).plain(", where no call is made so far"),
        );
    }
    match Destination::of(&unit.similarity, &unit.verified, group) {
        Some(Destination::New(signature)) => row("New function", Text::new().code(signature)),
        Some(Destination::Existing(name)) => row(
            "No new function",
            Text::new().plain("the others call ").code(format_args!("@{name}")),
        ),
        None => {}
    }
    for index in 0..group.parameters.len() {
        let arguments = || {
            let members = group.members.iter();
            members.filter_map(|it| Some((it.boundary.region.item, it.arguments[index]?)))
        };
        if arguments().any(|(_, argument)| !argument.value.is_local()) {
            let spelt = arguments().map(|(item, argument)| module.snippet(item, argument.span));
            let lead = Text::new().plain(format_args!("argument {} is ", index + 1));
            row("Differs", lead.list(spelt.unique(), MOST_LISTED));
        }
    }
    Ok(markup)
}
