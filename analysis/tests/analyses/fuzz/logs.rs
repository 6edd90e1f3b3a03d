//! Pass logs and remarks: every place is in the text, and an edited log has the steps of a fresh one.

use std::time::Duration;

use analysis::{Cancel, RefinementLimits, Remarks, Snapshot};
use fastrand::Rng;
use testkit::Tool;
use testkit::fuzz::{self, pick};

use super::assert_within;
use crate::{diagnostics, hover};

const PROGRAM: &str = include_str!("../../../../examples/bug.ll");
const PASSES: &str =
    "-passes=function(instcombine,loop-mssa(licm,indvars)),cgscc(inline),globaldce";

const PIECES: [&str; 16] = [
    "\n; *** IR Dump After P on sum ***\n",
    "\n; *** IR Dump Before P on [module] ***\n",
    "\n*** IR Dump After P on (sum, main) ***\n",
    "\n; *** IR Dump After P on loop %loop in function sum ***\n",
    "\n*** IR Dump At Start ***\n",
    "\n*** IR Dump After P on sum omitted because no change ***\n",
    "\n*** IR Deleted After P on sum ***\n",
    "\n*** IR Pass P invalidated ***\n",
    "\n# *** IR Dump After P (p) ***:\n# Machine code for function sum:\n",
    "\n; Preheader:\n",
    "\n; Loop:\n",
    "\n; Exit blocks\n",
    "\n}\n",
    " (function: sum)",
    "\u{1b}[31m",
    "***",
];

fn logs(opt: &Tool) -> Vec<String> {
    let flags = [
        "-print-after-all",
        "-print-before-all",
        "-print-changed",
        "-print-changed -print-module-scope",
        "-print-after-all -print-loop-func-scope",
    ];
    let log = |flags: &str| {
        let arguments = [PASSES, "-disable-output"].into_iter().chain(flags.split(' '));
        opt.run(&arguments.collect::<Vec<_>>(), PROGRAM).unwrap().stderr
    };
    flags.map(log).into()
}

fn exercise(rng: &mut Rng, text: &str) {
    let (log, cancel) = (Snapshot::new(text), Cancel::default());
    for found in diagnostics(&log).iter().chain(&log.errors_of_steps(&cancel).unwrap()) {
        assert_within(text, &found.range);
    }
    log.outline().iter().for_each(|entry| assert_within(text, &entry.range));
    log.folds().iter().for_each(|fold| assert_within(text, &fold.range));
    log.histories(&cancel).unwrap().iter().for_each(|it| assert_within(text, &it.first));
    let steps = log.steps(&cancel).unwrap();
    for step in &steps {
        assert_within(text, &step.header);
        assert_within(text, &step.range);
        log.diff_of(step, &cancel).unwrap().unified();
    }
    if let Some(step) = rng.choice(&steps) {
        let limits = RefinementLimits { timeout: Duration::from_millis(20), unroll: Some(1) };
        log.validate(step, limits, None, &cancel).unwrap();
    }
    for _ in 0..5 {
        let offset = fuzz::offset(rng, text);
        hover(&log, offset + text[offset..].find('%').unwrap_or(0));
        log.provenance(offset, &cancel).unwrap();
        log.history_at(offset, &cancel).unwrap();
        _ = log.extract_dump(offset, &cancel).unwrap();
    }

    let (at, piece) = (fuzz::offset(rng, text), pick(rng, &PIECES));
    let restored = log.edit(at..at, piece).edit(at..at + piece.len(), "");
    assert_eq!(restored.steps(&cancel).unwrap(), steps, "{piece:?} came and went at {at}");
}

#[test]
fn mutated_logs_break_nothing() {
    let Some(opt) = Tool::find("opt-22") else { return };
    let logs = logs(&opt);
    assert!(logs.iter().all(|log| Snapshot::new(log).is_log()));
    let generate = |rng: &mut Rng| {
        let log = pick(rng, &logs);
        fuzz::mutated(rng, log, &PIECES)
    };
    fuzz::run("log", 100, generate, exercise);
}

#[test]
fn mutated_remarks_break_nothing() {
    let Some(opt) = Tool::find("opt-22") else { return };
    let arguments = ["-O2", "-disable-output", "-pass-remarks-output=-"];
    let record = opt.run(&arguments, PROGRAM).unwrap().stdout;
    assert!(!Remarks::parse(&record).unwrap().of_function("main").is_empty());
    let pieces = ["--- !Missed\n", "...\n", "Args:\n", "  - ", "{ ", "[", "'", "&a ", "*a", ": "];
    let program = Snapshot::new(PROGRAM);
    let generate = |rng: &mut Rng| fuzz::mutated(rng, &record, &pieces);
    fuzz::run("remarks", 300, generate, |rng, text| {
        let Ok(remarks) = Remarks::parse(text) else { return };
        assert!(program.placed_remarks(&remarks).iter().all(|(at, _)| *at <= PROGRAM.len()));
        program.remarks_hover(fuzz::offset(rng, PROGRAM), &remarks, "a.opt.yaml");
    });
}
