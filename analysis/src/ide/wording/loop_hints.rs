//! The properties in a loop's `!llvm.loop`, in words.

use itertools::Itertools;

use super::explanation::{Explanation, Status};
use crate::attributor::Context;
use crate::flow::LoopId;
use crate::ir::{Metadata, Node};
use crate::source::is_name_byte;

/// What each name that ends in `.enable` or `.disable` switches.
const TRANSFORMS: [(&str, &str); 12] = [
    ("vectorize", "vectorising"),
    ("vectorize.scalable", "the use of scalable vectors"),
    ("vectorize.predicate", "masking the last vector iteration"),
    ("interleave", "interleaving"),
    ("unroll", "unrolling"),
    ("unroll.runtime", "unrolling for a trip count that is not constant"),
    ("unroll_and_jam", "unroll-and-jam"),
    ("distribute", "splitting it into several loops"),
    ("licm_versioning", "versioning for LICM"),
    ("pipeline", "software pipelining"),
    ("unswitch.partial", "partial unswitching"),
    ("unswitch.nontrivial", "unswitching that copies it"),
];

pub fn row(context: &Context<'_>, id: LoopId) -> Option<Explanation> {
    let function = context.function;
    let latches = function.flow.loops().latches(id).iter();
    let mut branches = latches.filter_map(|&latch| function.written.terminator(latch));
    let (branch, attachment) = branches.find_map(|it| Some((it, it.attachment("llvm.loop")?)))?;
    let properties = function.module.loop_properties(branch);
    let text = properties.filter_map(|(name, node)| describe(name, node)).join("; ");
    if text.is_empty() {
        return None;
    }
    Some(Explanation::new("Loop hints", Status::Known, text).at(context, attachment.span))
}

fn describe(name: &str, property: &Node) -> Option<String> {
    let number = property.operands().nth(1).and_then(Metadata::as_u64);
    let short = name.strip_prefix("llvm.loop.").unwrap_or(name);
    if let Some((transform, switch @ ("enable" | "disable"))) = short.rsplit_once('.')
        && let Some((_, words)) = TRANSFORMS.iter().find(|(known, _)| *known == transform)
    {
        let is_on = (switch == "enable") != (number == Some(0));
        return Some(format!("{words} is {}", if is_on { "asked for" } else { "switched off" }));
    }
    Some(match (short, number) {
        ("mustprogress", _) => "it must end or have an effect".to_owned(),
        ("isvectorized", None | Some(1..)) => "the vectoriser has been here".to_owned(),
        ("parallel_accesses", _) => {
            "the accesses of its groups depend on no other iteration".to_owned()
        }
        ("disable_nonforced", _) => "only what is asked for may transform it".to_owned(),
        ("unroll.full", _) => "unroll it fully".to_owned(),
        ("unroll.count", Some(count)) => format!("unroll it {count} times"),
        ("unroll_and_jam.count", Some(count)) => format!("unroll and jam it {count} times"),
        ("vectorize.width", Some(width)) => format!("use vectors of width {width}"),
        ("interleave.count", Some(count)) => format!("interleave {count} iterations"),
        ("peeled.count", Some(count)) => format!("{count} of its iterations have been peeled off"),
        ("estimated_trip_count", Some(count)) => format!("it is expected to run {count} times"),
        ("pipeline.initiationinterval", Some(cycles)) => {
            format!("start an iteration every {cycles} cycles")
        }
        _ if !name.is_empty() && name.bytes().all(is_name_byte) => format!("`{name}`"),
        _ => return None,
    })
}
