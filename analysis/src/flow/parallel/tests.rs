//! The model needs only a function's outline, so the cases are written as one.

use std::collections::HashMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::*;
use crate::flow::{Cfg, DominatorTree};
use crate::ir::{
    ArgumentId, Block, BlockId, Body, Call, Constant, ConstantKind, Detail, InstId, Instruction,
    Label, Operand, Type, Value,
};
use crate::source::{Name, Span};

/// Blocks are `name: instruction, …` between semicolons. After an opcode, `$n` is argument `n`,
/// `#n` is instruction `n`, `@name` is a global, and any other word is a label.
fn outline(text: &str) -> Body {
    let span = Span::default();
    let blocks = text.split(';').map(|block| block.trim().split_once(':').unwrap()).collect_vec();
    let ids: HashMap<_, _> = blocks.iter().map(|b| b.0).zip((0..).map(BlockId::new)).collect();
    let mut body = Body::default();
    for (name, lines) in blocks {
        let mut instructions = Vec::new();
        for line in lines.split(',') {
            let mut words = line.split_whitespace();
            let mut instruction =
                Instruction::new(words.next().unwrap().parse().unwrap(), ids[name]);
            let (labels, operands): (Vec<_>, Vec<_>) = words.partition(|w| ids.contains_key(w));
            instruction.labels = labels.iter().map(|w| Label { block: ids[w], span }).collect();
            let values = operands.iter().map(|word| match word.split_at(1) {
                ("$", number) => ArgumentId::new(number.parse().unwrap()).into(),
                ("#", number) => InstId::new(number.parse().unwrap()).into(),
                (_, global) => {
                    let kind = ConstantKind::Global(Name::new(global));
                    Value::Constant(body.constants.push(Constant::new(Type::UNKNOWN, kind)))
                }
            });
            let operand = |value| Operand { value, ty: Type::UNKNOWN, span, type_span: span };
            instruction.operands = values.map(operand).collect();
            if instruction.opcode.is_call() {
                instruction.detail = Detail::Call(Arc::new(Call {
                    ty: Type::UNKNOWN,
                    intrinsic: None,
                    convention: Default::default(),
                    result_attributes: Box::default(),
                    argument_attributes: Box::default(),
                    attributes: Box::default(),
                    bundles: Box::default(),
                    forwards_varargs: false,
                    arguments_span: span,
                }));
            }
            instructions.push(body.instructions.push(instruction));
        }
        let name = Name::new(name);
        body.blocks.push(Block { name, name_span: span, span, instructions, is_defined: true });
    }
    body
}

fn model(body: &Body) -> ParallelRegions {
    let cfg = Cfg::new(body);
    ParallelRegions::new(body, &cfg, &DominatorTree::new(&cfg))
}

/// Each region as `fork: forked blocks | continuation blocks | halts | joins`.
fn regions(text: &str) -> Vec<String> {
    let body = outline(text);
    let model = model(&body);
    assert_eq!(model.faults(), []);
    let names = |blocks: &[BlockId]| blocks.iter().sorted().map(|&b| body[b].name).join(" ");
    let rows = model.iter().map(|(id, region)| {
        let [forked, rest] = [TaskKind::Forked, TaskKind::Continuation]
            .map(|kind| model.blocks(Task { region: id, kind }));
        let is_listed = |block| forked.contains(&block) || rest.contains(&block);
        assert!(body.blocks.keys().all(|block| model.contains(id, block) == is_listed(block)));
        let columns = [forked, rest, &region.halts, &region.joins].map(names);
        format!("{}: {}", body[region.fork].name, columns.join(" | "))
    });
    rows.collect()
}

#[test]
fn regions_nest() {
    let text = "a: fork b f; b: fork c d; c: halt d; d: join e; e: halt f; f: join g; g: ret";
    assert_eq!(regions(text), ["a: b c d e | f | e | f", "b: c | d | c | d"]);
}

#[test]
fn a_continuation_may_run_back_to_its_fork() {
    let text = "a: br h; h: br f; f: fork t c; t: halt c; c: br h j; j: join z; z: ret";
    assert_eq!(regions(text), ["f: t | c j | t | j"]);
}

#[test]
fn one_sync_joins_every_spawn_of_its_region() {
    let text = "a: detach $0 t b; t: reattach $0 b; b: detach $0 u c; u: reattach $0 c;
                c: sync $1 d; d: sync $0 z; z: ret";
    assert_eq!(regions(text), ["a: t | b u c d | t | d", "b: u | c d | u | d"]);
}

#[test]
fn tapir_tasks_share_exception_blocks_and_need_no_sync() {
    let text = "a: br b c; b: detach $0 t z; t: invoke @f r pad; r: reattach $0 z;
                c: detach $0 u z; u: invoke @f s pad; s: reattach $0 z; pad: unreachable; z: ret";
    assert_eq!(regions(text), ["c: u s |  | s | ", "b: t r |  | r | "]);
}

#[test]
fn a_rethrow_ends_a_detached_task() {
    let text = "a: detach $0 t c pad; t: invoke @f r e; r: reattach $0 c;
                e: invoke @llvm.detached.rethrow.i32 $0 u pad; u: unreachable; pad: resume;
                c: sync $0 z; z: ret";
    assert_eq!(regions(text), ["a: t r e | c | r e | c"]);
    let faults = model(&outline(&text.replace("@llvm.detached", "@other"))).faults;
    assert_eq!(faults.iter().map(|fault| fault.kind).collect_vec(), [FaultKind::LeavesFunction]);
}

#[test]
fn each_fault_is_found_where_it_is() {
    use FaultKind::*;
    let cases = [
        ("a: br f t; f: fork t c; t: halt c; c: join z; z: ret", EndNotDominated, "t"),
        ("a: br f c; f: fork t c; t: halt c; c: join z; z: ret", EndNotDominated, "c"),
        ("a: fork t c; t: br c; c: join z; z: ret", SharedBlock, "c"),
        ("a: fork t c; t: br u; c: br u; u: unreachable", SharedBlock, "u"),
        ("a: fork t c; t: halt c; c: br j z; j: join z; z: ret", LeavesFunction, "z"),
        ("a: br h; h: br f z; f: fork t c; t: halt c; c: br h; z: ret", LeavesFunction, "z"),
        ("a: br f; f: fork t c; t: br f; c: join z; z: ret", ReachesOwnFork, "f"),
        ("a: fork t c; t: join z; c: join z; z: ret", WrongEnd, "t"),
        ("a: fork t c; t: halt z; c: join z; z: ret", WrongContinuation, "t"),
        ("a: detach $0 t c; t: resume; c: ret", LeavesFunction, "t"),
        ("a: detach $0 t c; t: reattach $1 c; c: ret", WrongSyncRegion, "t"),
        ("a: halt z; z: ret", StrayHalt, "a"),
    ];
    for (text, kind, block) in cases {
        let body = outline(text);
        let found =
            model(&body).faults().iter().map(|f| (f.kind, body[f.block].name)).collect_vec();
        assert_eq!(found, [(kind, Name::new(block))], "{text}");
    }
}

#[test]
fn an_alloca_written_by_an_inner_task_is_not_safe_to_promote() {
    let body = outline(
        "a: alloca, alloca, alloca, store #0, fork t c;
         t: alloca, load #0, store #1, store #5, halt c;
         c: store #2, join z;
         z: store #0, ret",
    );
    let model = model(&body);
    let is_safe = [0, 1, 2, 5].map(|index| model.is_safe_to_promote(InstId::new(index)));
    assert_eq!(is_safe, [true, false, false, true]);
}

#[test]
fn a_long_run_of_spawns_is_traced_in_full() {
    let spawn = |n| format!("b{n}: detach $0 t{n} b{0}; t{n}: reattach $0 b{0};", n + 1);
    let text = (0..50_000).map(spawn).join("") + "b50000: sync $0 z; z: ret";
    let model = model(&outline(&text));
    assert_eq!(model.iter().filter(|(_, region)| region.joins.len() == 1).count(), 50_000);
}
