//! A pass log as a track for each function: the dumps that show it, and the steps that changed it.
//!
//! It holds no listing and no IR. Both are made again for the step that somebody looks at.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::header::{Header, When};
use super::listing::{Listing, attributes_comment, hash};
use super::referents::Naming;
use super::replay::{Replay, Transition};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name, escape};
use crate::verify::Verified;

#[derive(Default)]
pub struct Log {
    pub tracks: Vec<Track>,
    /// Each change as its track and its index there, in the order of the file.
    pub steps: Vec<(usize, usize)>,
}

/// One function in one run of the pipeline.
pub struct Track {
    pub name: Name,
    pub appearances: Vec<Appearance>,
    pub changes: Vec<Change>,
    /// The errors of the first appearance and of each change, by the index of the appearance.
    pub errors: Vec<(usize, Finding)>,
}

#[derive(Clone, Copy)]
pub struct Appearance {
    /// The index of the dump among the file's modules.
    pub dump: usize,
    /// `None` if the dump is of the whole module, and lacks the function.
    pub item: Option<ItemId>,
    pub is_loop: bool,
    /// Whether it is the appearance before it to the letter.
    pub is_repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Edited,
    /// The dump shows only a loop.
    EditedLoop,
    Created,
    Deleted,
}

pub struct Change {
    pub appearance: usize,
    pub kind: ChangeKind,
    pub pass: String,
    /// The passes since the last dump of the whole function whose results the log does not hold in full.
    pub unseen: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// The appearances that hold the whole function before and after it, if there are both.
    pub between: Option<[usize; 2]>,
}

/// What is known of a dump from its header and its index.
struct Dump {
    when: When,
    pass: String,
    /// The function that the header names.
    function: Option<Name>,
    /// A hash of its attribute groups and metadata.
    referents: u64,
}

impl Log {
    pub fn new(modules: &[&Module], cancel: &Cancel) -> Result<Log, Cancelled> {
        let mut index = Index::default();
        for (dump, module) in modules.iter().enumerate().filter(|(_, module)| module.is_dump()) {
            index.add(dump, module, dump + 1 == modules.len());
        }
        let mut tracks = std::mem::take(&mut index.tracks);
        tracks.par_iter_mut().enumerate().try_for_each(|(number, track)| {
            Follower { modules, index: &index, number, track }.find_changes(cancel)
        })?;
        find_errors(modules, &mut tracks, cancel)?;
        let steps = tracks.iter().enumerate().flat_map(|(number, track)| {
            let dumps =
                track.changes.iter().map(|change| track.appearances[change.appearance].dump);
            dumps.enumerate().map(move |(change, dump)| (dump, number, change))
        });
        let steps = steps.sorted().map(|(_, track, change)| (track, change)).collect();
        Ok(Log { tracks, steps })
    }

    /// The track and the appearance that an item of a dump is.
    pub fn find(&self, dump: usize, item: ItemId) -> Option<(usize, usize)> {
        self.tracks.iter().enumerate().find_map(|(number, track)| {
            let found = track.appearances.binary_search_by_key(&dump, |it| it.dump).ok()?;
            (track.appearances[found].item == Some(item)).then_some((number, found))
        })
    }
}

impl Appearance {
    pub fn listing(&self, modules: &[&Module]) -> Listing {
        let listing = |item| Listing::new(modules[self.dump], item, Naming::OneBuild);
        self.item.map(listing).unwrap_or_default()
    }
}

impl Track {
    /// The last appearance before another that is not of a loop, or else the first.
    fn whole_before(&self, appearance: usize) -> usize {
        self.appearances[..appearance].iter().rposition(|it| !it.is_loop).unwrap_or(0)
    }

    pub fn transition(&self, modules: &[&Module], change: &Change) -> Transition {
        let start = self.whole_before(change.appearance);
        let mut replay = Replay::new(self.appearances[start].listing(modules));
        for between in
            self.appearances[start + 1..change.appearance].iter().filter(|it| !it.is_repeat)
        {
            replay.advance(between.listing(modules));
        }
        replay.advance(self.appearances[change.appearance].listing(modules))
    }

    fn errors_in(&self, appearance: usize) -> impl Iterator<Item = &Finding> {
        let start = self.errors.partition_point(|(at, _)| *at < appearance);
        self.errors[start..]
            .iter()
            .take_while(move |(at, _)| *at == appearance)
            .map(|(_, error)| error)
    }

    /// The first error of a change, if the function had none before it.
    pub fn new_error(&self, change: usize) -> Option<&Finding> {
        let earlier = self.changes[..change].iter().rfind(|it| it.kind != ChangeKind::EditedLoop);
        if self.errors_in(earlier.map_or(0, |it| it.appearance)).next().is_some() {
            return None;
        }
        self.errors_in(self.changes[change].appearance).next()
    }
}

/// Sorts the dumps into tracks, from their headers and the names that they define.
#[derive(Default)]
struct Index {
    dumps: FxHashMap<usize, Dump>,
    tracks: Vec<Track>,
    /// The tracks of the present run of the pipeline.
    by_name: FxHashMap<Name, usize>,
    /// The track of the function that passes last ran on. An old release names no function for a loop.
    current: Option<usize>,
    /// The passes that deleted a loop or the like, by the track and the appearance that comes next.
    invalidating: FxHashMap<(usize, usize), Vec<String>>,
    /// The dump before this, if it was of the whole module.
    last_whole: Option<usize>,
    source_file: Option<u64>,
}

impl Index {
    fn add(&mut self, dump: usize, module: &Module, is_last: bool) {
        let Some(first) = module.items().next() else { return };
        let text = module.text(first);
        let headers = text.lines().filter_map(Header::parse).collect_vec();
        let mut function = None;
        for header in &headers {
            function = header.function().map(|name| Name::new(&escape(name.as_bytes())));
            function = function.filter(|name| self.by_name.contains_key(name));
            self.current = function.map(|name| self.by_name[&name]).or(self.current);
            if header.is_invalidated
                && !header.is_of_manager()
                && let Some(track) = self.current
            {
                let next = self.tracks[track].appearances.len();
                self.invalidating.entry((track, next)).or_default().push(header.pass.to_owned());
            }
        }
        let Some(header) = headers.last() else { return };
        // The first item holds only the headers.
        if module.items().len() == 1 {
            return;
        }

        let source_file =
            module.items_of(ItemKind::Target).next().map(|it| module.item(it).interface);
        let is_another_file = source_file.zip(self.source_file).is_some_and(|(a, b)| a != b);
        if header.when == When::Start || is_another_file {
            self.by_name.clear();
            (self.current, self.last_whole) = (None, None);
        }
        self.source_file = source_file.or(self.source_file);
        let items = module.items().map(|item| module.item(item));
        let referents =
            items.filter(|it| matches!(it.kind, ItemKind::AttributeGroup | ItemKind::Metadata));
        let referents = referents.fold(0, |all, item| hash(&(all, item.interface)));
        self.dumps.insert(
            dump,
            Dump { when: header.when, pass: header.pass.to_owned(), function, referents },
        );

        let is_cut_off = is_last && is_cut_off(module);
        let is_whole = !is_cut_off && (source_file.is_some() || text.contains("\n; ModuleID"));
        self.add_functions(dump, module, is_whole, is_cut_off);
        self.last_whole = is_whole.then_some(dump);
    }

    fn add_functions(&mut self, dump: usize, module: &Module, is_whole: bool, is_cut_off: bool) {
        let appearance = |item, is_loop| Appearance { dump, item, is_loop, is_repeat: false };
        let items = module.items_of(ItemKind::Function);
        let items = items.filter(|&item| !is_cut_off || Some(item) != module.items().next_back());
        let functions =
            items.filter_map(|item| Some((module.item(item).symbol()?.as_global()?, item)));
        let functions = functions.unique_by(|(name, _)| *name).collect_vec();
        // Only between two dumps of the whole module is it known which pass made or deleted a function.
        let last_whole = if is_whole { self.last_whole } else { None };
        for &(name, item) in &functions {
            let track = *self.by_name.entry(name).or_insert_with(|| {
                let absent = last_whole.map(|dump| Appearance { dump, ..appearance(None, false) });
                let appearances = Vec::from_iter(absent);
                self.tracks.push(Track {
                    name,
                    appearances,
                    changes: Vec::new(),
                    errors: Vec::new(),
                });
                self.tracks.len() - 1
            });
            self.tracks[track].appearances.push(appearance(Some(item), false));
            if functions.len() == 1 {
                self.current = Some(track);
            }
        }
        if let Some(previous) = last_whole {
            for &track in self.by_name.values() {
                let appearances = &mut self.tracks[track].appearances;
                if appearances.last().is_some_and(|it| it.dump == previous && it.item.is_some()) {
                    appearances.push(appearance(None, false));
                }
            }
        }
        if functions.is_empty()
            && !is_cut_off
            && let Some(blocks) = module.items_of(ItemKind::LooseBlocks).next()
            && let Some(track) = self.current
        {
            self.tracks[track].appearances.push(appearance(Some(blocks), true));
        }
    }
}

/// Whether the file ends in the middle of this dump, as what `head` leaves of a log does.
fn is_cut_off(module: &Module) -> bool {
    let Some(last) = module.items().next_back() else { return false };
    let text = module.text(last);
    match module.item(last).kind {
        ItemKind::Function => !text[..module.item(last).code_length as usize].ends_with('}'),
        _ => !text.ends_with('\n'),
    }
}

/// Finds the changes of one track.
struct Follower<'a> {
    modules: &'a [&'a Module],
    index: &'a Index,
    number: usize,
    track: &'a mut Track,
}

impl Follower<'_> {
    fn find_changes(&mut self, cancel: &Cancel) -> Result<(), Cancelled> {
        let mut replay = Replay::new(self.track.appearances[0].listing(self.modules));
        for number in 1..self.track.appearances.len() {
            cancel.check()?;
            let appearance = self.track.appearances[number];
            if self.repeats(self.track.appearances[number - 1], appearance) {
                self.track.appearances[number].is_repeat = true;
                continue;
            }
            let transition = replay.advance(appearance.listing(self.modules));
            if transition.alignment.has_changes() {
                let change = self.change(number, &transition);
                self.track.changes.push(change);
            } else if !appearance.is_loop {
                self.close_loop_change(number);
            }
        }
        Ok(())
    }

    fn dump(&self, appearance: usize) -> &Dump {
        &self.index.dumps[&self.track.appearances[appearance].dump]
    }

    fn repeats(&self, old: Appearance, new: Appearance) -> bool {
        let (Some(a), Some(b)) = (old.item, new.item) else { return false };
        let (own, theirs) = (self.modules[old.dump], self.modules[new.dump]);
        let code = |module: &Module, item: ItemId| -> Range<usize> {
            let start = module.range_of(item).start;
            start..start + module.item(item).code_length as usize
        };
        let text = own.source().text();
        self.index.dumps[&old.dump].referents == self.index.dumps[&new.dump].referents
            && text.byte_slice(code(own, a)) == text.byte_slice(code(theirs, b))
            && attributes_comment(own, a) == attributes_comment(theirs, b)
    }

    fn change(
        &self,
        number: usize,
        Transition { before, after, alignment }: &Transition,
    ) -> Change {
        let kind = if self.track.appearances[number].is_loop {
            ChangeKind::EditedLoop
        } else if self.track.appearances[number - 1].item.is_none() {
            ChangeKind::Created
        } else if after.lines.is_empty() {
            ChangeKind::Deleted
        } else {
            ChangeKind::Edited
        };
        let start = self.track.whole_before(number);
        let mut unseen = self.unseen(start, number);
        let (dump, previous) = (self.dump(number), self.dump(number - 1));
        let is_of_another = dump.function.is_some_and(|name| name != self.track.name);
        let pass = match (dump.when, previous.when) {
            (When::Before, When::Before) => previous.pass.clone(),
            (When::Before, _) => unseen.pop().unwrap_or_else(|| format!("(before {})", dump.pass)),
            _ if is_of_another => unseen.pop().unwrap_or_else(|| dump.pass.clone()),
            _ => dump.pass.clone(),
        };
        Change {
            appearance: number,
            kind,
            pass,
            unseen,
            added: alignment.added(after),
            removed: alignment.removed(before),
            between: (kind == ChangeKind::Edited).then_some([start, number]),
        }
    }

    /// The loop passes after one appearance and before another that changed the function.
    fn unseen(&self, start: usize, end: usize) -> Vec<String> {
        let changes = self.track.changes.iter().rev().take_while(|it| it.appearance > start);
        let shown = changes.map(|it| &it.pass).collect_vec().into_iter().rev();
        let invalidating =
            (start + 1..=end).filter_map(|next| self.index.invalidating.get(&(self.number, next)));
        shown.chain(invalidating.flatten()).unique().cloned().collect()
    }

    /// A dump of the whole function that adds nothing to the last dump of a loop is that pass's result.
    fn close_loop_change(&mut self, number: usize) {
        let start = self.track.whole_before(number);
        if let Some(last) = self.track.changes.last_mut().filter(|it| it.appearance > start) {
            last.between = Some([start, number]);
        }
    }
}

/// An appearance of a function that is to be verified.
#[derive(Clone, Copy)]
struct Version {
    track: usize,
    appearance: usize,
    item: ItemId,
}

/// Verifies each version of each function, in a copy of its dump that is then dropped.
fn find_errors(
    modules: &[&Module],
    tracks: &mut [Track],
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    let mut by_dump: FxHashMap<usize, Vec<Version>> = FxHashMap::default();
    for (number, track) in tracks.iter().enumerate() {
        let versions: FxHashSet<usize> =
            track.changes.iter().map(|it| it.appearance).chain([0]).collect();
        for version in versions {
            if let Appearance { dump, item: Some(item), is_loop: false, .. } =
                track.appearances[version]
            {
                by_dump.entry(dump).or_default().push(Version {
                    track: number,
                    appearance: version,
                    item,
                });
            }
        }
    }
    let of_dump = |(dump, versions): (usize, Vec<Version>)| {
        cancel.check()?;
        let verified = Verified::new(modules[dump].afresh(), None);
        let mut errors = Vec::new();
        for version in versions {
            let found = verified.findings_of(version.item).filter(|it| it.is_error());
            errors.extend(found.map(|error| (version, error.clone())));
        }
        Ok(errors)
    };
    let errors: Vec<Vec<_>> = by_dump.into_par_iter().map(of_dump).collect::<Result<_, _>>()?;
    for (version, error) in errors.into_iter().flatten() {
        tracks[version.track].errors.push((version.appearance, error));
    }
    for track in tracks {
        track.errors.sort_by_key(|(version, error)| (*version, error.span));
    }
    Ok(())
}
