//! Small random loops, each run from every start state, against the verdict on it.

mod evaluator;
mod generator;
mod printer;
mod program;

use analysis::{Cancel, Snapshot, Termination};

use self::evaluator::Fate;
use self::printer::{Printer, Style};
use self::program::Program;
use crate::hover;

#[test]
fn no_verdict_or_trip_count_is_wrong() {
    let (mut ending, mut proven, mut endless) = (0, 0, 0);
    let rules = [
        "stands for its memory",
        "does not write",
        "inlined",
        "the distance between",
        "`min(",
        "`max(",
    ];
    let mut uses = rules.map(|rule| (rule, 0));
    let count = testkit::cases(2000);
    for seed in 0..count {
        let program = Program::random(seed);
        let others = [Style::Fields, Style::Aliased, Style::Callees, Style::Cleanups];
        let style = others.get(seed as usize % 12).copied().unwrap_or(Style::Plain);
        let text = Printer::print(&program, style);
        let snapshot = Snapshot::new(&text);
        let verdict = snapshot.facts(&Cancel::default()).unwrap().remove(0).loops.remove(0);
        let shown = hover(&snapshot, text.find("loop:").unwrap());
        let exactly = shown
            .split("the header runs ")
            .nth(1)
            .and_then(|rest| rest.split(' ').next()?.parse::<u64>().ok());
        let fates = program.fates();
        for fate in &fates {
            let is_allowed = match (*fate, verdict.termination) {
                (Fate::Spins, Termination::NeverEndless)
                | (Fate::Leaves(_), Termination::AlwaysEndless) => false,
                (Fate::Leaves(trips), _) => {
                    verdict.max_trips.as_ref().is_none_or(|most| trips <= most.parse().unwrap())
                        && exactly.is_none_or(|exactly| trips == exactly)
                }
                _ => true,
            };
            assert!(is_allowed, "seed {seed}: {fate:?}, but\n{shown}\n{text}");
        }
        let reason = shown.lines().find(|line| line.starts_with("Loop:")).unwrap_or_default();
        uses.iter_mut().for_each(|(rule, count)| *count += u32::from(reason.contains(*rule)));
        ending += u64::from(!fates.contains(&Fate::Spins));
        proven += u64::from(verdict.termination == Termination::NeverEndless);
        endless += u64::from(verdict.termination == Termination::AlwaysEndless);
    }
    println!(
        "{count} loops: {ending} never spin, {proven} proven to end, {endless} proven endless; {uses:?}"
    );
    assert!(proven * 2 > ending && endless > 0, "too few verdicts for the test to mean much");
    assert!(uses.iter().all(|(_, count)| *count > 0), "{uses:?}");
}

#[test]
fn a_scan_ends_only_if_every_start_leads_out_of_the_array() {
    let mut proven = 0;
    for (cast, step) in itertools::iproduct!(["zext", "sext"], 1..16) {
        let scan = |length| {
            format!(
                "@a{length} = global [{length} x i16] zeroinitializer
define void @f{length}(i4 %start) {{
entry:
  br label %loop
loop:
  %i = phi i4 [ %start, %entry ], [ %next, %loop ]
  %wide = {cast} i4 %i to i64
  %p = getelementptr i16, ptr getelementptr (i16, ptr @a{length}, i64 {}), i64 %wide
  %x = load i16, ptr %p
  %next = add i4 %i, {step}
  %more = icmp ne i16 %x, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}}\n",
                if cast == "sext" { length / 2 } else { 0 }
            )
        };
        let text =
            "target datalayout = \"e\"\n".to_owned() + &(1..=18).map(scan).collect::<String>();
        for (length, function) in (1..).zip(crate::facts(&text)) {
            let element =
                |i: i32| if cast == "sext" { (i + 8) % 16 - 8 + length / 2 } else { i % 16 };
            let stays = |start| (0..16).all(|k| (0..length).contains(&element(start + k * step)));
            let ends = function.loops[0].termination == Termination::NeverEndless;
            assert!(!ends || !(0..16).any(stays), "{cast}, step {step}, length {length}");
            proven += u32::from(ends);
        }
    }
    assert!(proven > 200, "{proven}");
}
