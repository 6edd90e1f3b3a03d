//! Tests of what an edit does *not* compute again.

use std::ptr;

use super::Snapshot;
use super::snapshot::Unit;
use crate::attributor::{Exploration, Memory};
use crate::cancel::Cancel;
use crate::ir::ItemId;
use crate::source::{ItemKind, Name};

const TEXT: &str = "\
@g = global i32 0
define void @leaf() {
  store i32 1, ptr @g
  ret void
}
define void @caller() {
  call void @leaf()
  ret void
}
define void @stranger() {
  ret void
}
";

/// The snapshots before and after replacing some text, both analysed.
fn edit(old: &str, new: &str) -> [Snapshot; 2] {
    edit_in(TEXT, old, new)
}

fn edit_in(text: &str, old: &str, new: &str) -> [Snapshot; 2] {
    let before = Snapshot::new(text);
    before.analyse(&Cancel::default()).unwrap();
    let at = text.find(old).unwrap();
    let after = before.edit(at..at + old.len(), new);
    after.analyse(&Cancel::default()).unwrap();
    [before, after]
}

/// The names of the functions for which `address` differs between the two snapshots.
fn renewed(snapshots: &[Snapshot; 2], address: impl Fn(&Unit, ItemId) -> *const ()) -> Vec<String> {
    let [before, after] = [&snapshots[0].units[0], &snapshots[1].units[0]];
    let functions = after.module().items_of(ItemKind::Function);
    let changed = functions.filter(|&item| address(before, item) != address(after, item));
    changed
        .filter_map(|item| after.module().item(item).symbol()?.as_global())
        .map(Name::plain)
        .collect()
}

fn state_renewed<A: std::any::Any>(snapshots: &[Snapshot; 2]) -> Vec<String> {
    renewed(snapshots, |unit, item| {
        let context =
            unit.attributor(&Cancel::default()).unwrap().of(&unit.verified, item).unwrap();
        ptr::from_ref(context.get::<A>()).cast()
    })
}

#[test]
fn an_edit_in_a_body_lowers_and_verifies_no_other_function() {
    let snapshots = edit("i32 1", "i32 2");
    assert_eq!(
        renewed(&snapshots, |unit, item| ptr::from_ref(unit.module().lowered(item)).cast()),
        ["leaf"]
    );
    assert_eq!(
        renewed(&snapshots, |unit, item| ptr::from_ref(unit.verified.flow(item).unwrap().1).cast()),
        ["leaf"]
    );
    assert_eq!(state_renewed::<Memory>(&snapshots), ["leaf"]);
}

#[test]
fn a_stronger_fact_reaches_only_the_states_that_read_it() {
    let snapshots = edit("  store i32 1, ptr @g\n", "");
    assert_eq!(state_renewed::<Memory>(&snapshots), ["leaf", "caller"]);
    assert_eq!(state_renewed::<Exploration>(&snapshots), ["leaf"]);
}

#[test]
fn an_edit_in_a_header_verifies_its_users_again_without_lowering_them() {
    let snapshots = edit("@leaf() {", "@leaf() cold {");
    assert_eq!(
        renewed(&snapshots, |unit, item| ptr::from_ref(unit.module().lowered(item)).cast()),
        ["leaf"]
    );
    assert_eq!(
        renewed(&snapshots, |unit, item| ptr::from_ref(unit.verified.flow(item).unwrap().1).cast()),
        ["leaf", "caller"]
    );
}

const INDIRECT: &str = "\
%Inner = type { i8 }
%Outer = type { %Inner }
declare void @declared() #0
define void @calls() {
  call void @declared()
  ret void
}
define void @marked() #1 {
  %a = alloca %Outer, !note !1
  ret void
}
define void @calls_marked() {
  call void @marked(), !note !3
  ret void
}
define void @stranger() {
  ret void
}
attributes #0 = { cold }
attributes #1 = { hot }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !\"flag\", i32 4}
!1 = !{!2}
!2 = !{i8 2}
!3 = !{i8 3}
";

#[test]
fn an_edit_to_metadata_a_type_or_a_group_verifies_only_the_functions_that_read_it() {
    let verified_again = |old, new| {
        let flow = |unit: &Unit, item| ptr::from_ref(unit.verified.flow(item).unwrap().1).cast();
        renewed(&edit_in(INDIRECT, old, new), flow)
    };
    assert_eq!(verified_again("i8 2", "i8 22"), ["marked"]);
    assert_eq!(verified_again("i8 3", "i8 33"), ["calls_marked"]);
    assert_eq!(verified_again("{ i8 }", "{ i16 }"), ["marked"]);
    assert_eq!(verified_again("cold", "noreturn"), ["calls"]);
    assert_eq!(verified_again("hot", "noinline"), ["marked", "calls_marked"]);
    assert_eq!(verified_again("i32 4", "i32 2").len(), 4);
}
