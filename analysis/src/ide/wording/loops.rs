//! Why a loop ends or does not, and how often it runs.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use itertools::Itertools;

use super::explanation::{Explanation, Position, Status};
use super::formulas::{self, name};
use crate::attributor::{Context, Judged};
use crate::diagnostic::{Code, Finding, Place, Severity};
use crate::evolution::{Recurrences, TripCount};
use crate::ir::{BlockId, Body, IntPredicate, Value};
use crate::loops::{
    Blocker, Comparison, Condition, EndlessProof, Evidence, Invariant, Measure, Proof, Refutation,
    Shrinkage, Termination, Terms, Verdict,
};
use crate::semantics::{Extremum, Sign};

const NAME: &str = "AALoop";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    match position {
        Position::Block(block) => {
            let Some(judged) = context.judge_loops(|header| header == block).next() else {
                return Vec::new();
            };
            let count = trip_count(judged.body(), judged.verdict());
            [termination(context, &judged)].into_iter().chain(count).collect()
        }
        Position::Value { value, .. } => {
            recurrence(context, function.resolve(value)).into_iter().collect()
        }
        Position::Function | Position::Instruction(_) => Vec::new(),
    }
}

/// The diagnostic for a loop that is always endless.
pub fn endless_loop(context: &Context<'_>, header: BlockId, verdict: &Verdict) -> Finding {
    let body = context.function.body;
    let message = format!("this loop never ends: {}", reason(body, &verdict.evidence));
    let mut finding = Finding::new(Code::EndlessLoop, body.label_span(header), message);
    match verdict.decided_at {
        Some(exit) => {
            _ = finding.relate(Place::Here(body[exit].opcode_span), "this exit is never taken")
        }
        None => finding.severity = Severity::Hint,
    }
    finding
}

pub fn termination(context: &Context<'_>, judged: &Judged<'_>) -> Explanation {
    let (body, verdict) = (judged.body(), judged.verdict());
    let status =
        if verdict.termination == Termination::Unknown { Status::NotProven } else { Status::Known };
    let text = format!("{}: {}", verdict.termination, reason(body, &verdict.evidence));
    let mut row = Explanation::new(NAME, status, text);
    if let Some(exit) = verdict.decided_at {
        row = row.at(context, body[exit].opcode_span);
    }
    for (index, &(id, flag)) in verdict.leans_on.iter().enumerate() {
        let lead = if index == 0 { "; this leans on" } else { " and" };
        row = row
            .then(format!("{lead} the `{}` of {}", flag.words().join(" "), name(body, id)))
            .at(context, body[id].anchor());
    }
    let Some(simplified) = &judged.simplified else { return row };
    for &phi in &simplified.promoted {
        let name = name(body, phi);
        row = row.then(format!(
            "; {name} stands for its memory, which only the loop's own stores change"
        ));
    }
    for &id in &simplified.hoisted {
        let why = match body.callee(&body[id]) {
            Some(callee) => {
                format!("comes from `@{callee}`, whose inputs the loop does not change")
            }
            None => "is read from memory that the loop does not write".to_owned(),
        };
        row = row.then(format!("; {} {why}", name(body, id))).at(context, body[id].anchor());
    }
    if judged.is_inlined {
        row = row.then("; its callees were inlined for this, and their values end in `.i`");
    }
    row
}

/// A bound of ten digits or more comes from the counter's width, and tells the reader nothing.
pub fn is_telling_bound(decimal: &str) -> bool {
    decimal.len() < 10
}

fn trip_count(body: &Body, verdict: &Verdict) -> Option<Explanation> {
    let times = |count: &IBig| format!("{count} time{}", if count.is_one() { "" } else { "s" });
    let most = verdict.max_trips.as_ref().filter(|most| is_telling_bound(&most.to_string()));
    let how_often = match (&verdict.trips, most) {
        (Some(TripCount::Constant(count)), _) => times(count),
        (Some(exact), Some(most)) => {
            format!("`{}` times, at most {most}", formulas::trip_count(body, exact))
        }
        (Some(exact), None) => format!("`{}` times", formulas::trip_count(body, exact)),
        (None, Some(most)) => format!("at most {}", times(most)),
        (None, None) => return None,
    };
    Some(Explanation::new("Trip count", Status::Known, format!("the header runs {how_often}")))
}

fn recurrence(context: &Context<'_>, value: Value) -> Option<Explanation> {
    let (body, forest) = (context.function.body, context.function.flow.loops());
    let (within, recurrence) = Recurrences::new(context.function, context).innermost(value)?;
    let (start, step) =
        (formulas::sum(body, &recurrence.start), formulas::sum(body, &recurrence.step));
    let unit = if body.type_of(value).is_pointer() { " bytes" } else { "" };
    let header = body[forest.header(within)].name;
    let text = format!(
        "`{{{start},+,{step}}}`: starts at `{start}`, and moves by `{step}`{unit} in each iteration of `%{header}`"
    );
    Some(Explanation::new(NAME, Status::Known, text))
}

fn reason(body: &Body, evidence: &Evidence) -> String {
    match evidence {
        Evidence::Ends(proof) => why_it_ends(body, proof),
        Evidence::Endless(proof) => why_it_is_endless(body, proof),
        Evidence::Unknown(blocker) => why_it_is_unknown(body, blocker),
    }
}

fn why_it_ends(body: &Body, proof: &Proof) -> String {
    let moves = |value, step: &IBig| {
        let way = if *step > IBig::ZERO { "rises" } else { "falls" };
        format!("{} {way} by {} in each iteration", name(body, value), step.clone().abs())
    };
    match proof {
        Proof::NeverEntered => "it is never entered".to_owned(),
        Proof::NoBackEdge => "no back edge can be taken".to_owned(),
        Proof::CycleIsCut => "control cannot get round this irreducible cycle".to_owned(),
        Proof::Counter { staying, step } => format!(
            "{}, and cannot step over the end of {}",
            moves(staying.left, step),
            comparison(body, *staying)
        ),
        Proof::Gap { staying, step } => format!(
            "the gap between {} and {} changes by {} in each iteration, so {} cannot last",
            name(body, staying.left),
            name(body, staying.right),
            step.clone().abs(),
            comparison(body, *staying)
        ),
        Proof::Cases { value, step } => {
            format!("{}, and cannot stay among the cases that go round", moves(*value, step))
        }
        Proof::ShrinksToZero { variable, step } => {
            let how = match step {
                Shrinkage::ShiftLeft => "shifts bits out of the top of",
                Shrinkage::ShiftRight => "shifts bits out of",
                Shrinkage::Division => "divides",
                Shrinkage::Remainder => "takes a remainder by, and so lessens,",
                Shrinkage::ClearLowestBit => "clears the lowest set bit of",
            };
            format!(
                "each iteration {how} {}, and the loop stops when it is zero",
                name(body, *variable)
            )
        }
        Proof::Ranking { measures, invariants } => ranking(body, measures, invariants),
        Proof::Scan(access) => format!(
            "each iteration's `{}` moves on by the same step, and may not leave its object",
            body[*access].opcode
        ),
    }
}

fn ranking(body: &Body, measures: &[Measure], invariants: &[Invariant]) -> String {
    let moves = measures.iter().map(|it| measure(body, it)).join(", or else it stays and ");
    let mut reason = if measures.len() == 1 {
        format!("{moves} on every path round it, and cannot wrap")
    } else {
        format!("on every path round it, {moves}; none can wrap or move back")
    };
    if !invariants.is_empty() {
        let given = invariants.iter().map(|it| invariant(body, it)).join(" and ");
        reason += &format!(", given that always {given}");
    }
    reason
}

/// "`%hi - %lo` falls". A measure with only negated terms is shown as their sum, which rises.
fn measure(body: &Body, measure: &Measure) -> String {
    let spell = |terms: &Terms, factor| {
        terms.iter().filter(|term| term.1 == factor).map(|term| body.spell(term.0)).join(" + ")
    };
    let (added, negated) = (spell(&measure.terms, 1), spell(&measure.terms, -1));
    let extremum = |is_min| if is_min { "min" } else { "max" };
    match &measure.rival {
        None if added.is_empty() => format!("`{negated}` rises"),
        None if negated.is_empty() => format!("`{added}` falls"),
        None => format!("`{added} - {negated}` falls"),
        Some((which, rival)) if added.is_empty() => {
            format!(
                "`{}({negated}, {})` rises",
                extremum(*which == Extremum::Max),
                spell(rival, -1)
            )
        }
        Some((which, rival)) if negated.is_empty() => {
            format!("`{}({added}, {})` falls", extremum(*which == Extremum::Min), spell(rival, 1))
        }
        Some(_) => format!("the distance between `{added}` and `{negated}` falls"),
    }
}

pub(super) fn invariant(body: &Body, invariant: &Invariant) -> String {
    let Some(low) = invariant.low else {
        return format!("{} is above zero", name(body, invariant.high));
    };
    let predicate = match (invariant.sign, invariant.is_strict) {
        (Sign::Signed, false) => IntPredicate::Sle,
        (Sign::Signed, true) => IntPredicate::Slt,
        (Sign::Unsigned, false) => IntPredicate::Ule,
        (Sign::Unsigned, true) => IntPredicate::Ult,
    };
    comparison(body, Comparison { left: low, predicate, right: invariant.high })
}

fn why_it_is_endless(body: &Body, proof: &EndlessProof) -> String {
    match proof {
        EndlessProof::NoExit => "it has no exit".to_owned(),
        EndlessProof::DeadExits => "none of its exits can be taken".to_owned(),
        EndlessProof::DeadCycleExits => "no exit of this irreducible cycle can be taken".to_owned(),
        EndlessProof::Condition { condition, operands } => {
            let mut reason = format!("{} never lets it leave", name(body, *condition));
            for (index, (operand, range)) in operands.iter().enumerate() {
                let lead = if index == 0 { ", because" } else { " and" };
                let verb = if range.as_constant().is_some() { "is always" } else { "stays in" };
                reason += &format!("{lead} {} {verb} {range}", name(body, *operand));
            }
            reason
        }
        EndlessProof::Refuted(refutations) => {
            refutations.iter().map(|it| refutation(body, it)).join("; ")
        }
    }
}

fn refutation(body: &Body, refutation: &Refutation) -> String {
    let name = |value: &Value| name(body, *value);
    match refutation {
        Refutation::AlwaysEqual(left, right) => {
            format!("{} always equals {}", name(left), name(right))
        }
        Refutation::NeverMeet(left, right) => {
            format!("{} and {} move together, and never meet", name(left), name(right))
        }
        Refutation::LowBitsDiffer { left, right, bits } => {
            let why = match bits {
                1 => "one is always odd and the other even".to_owned(),
                _ => format!("they always differ modulo {}", IBig::ONE << *bits as usize),
            };
            format!("{} never equals {}: {why}", name(left), name(right))
        }
        Refutation::Contradicts(always) => {
            format!("always {}, which its exit condition contradicts", invariant(body, always))
        }
    }
}

fn why_it_is_unknown(body: &Body, blocker: &Blocker) -> String {
    match blocker {
        Blocker::NestTooDeep => "the function's loops nest too deeply to be examined".to_owned(),
        Blocker::Irreducible => {
            "it is an irreducible cycle: with several entries, it has no one header to count at"
                .to_owned()
        }
        Blocker::MayMissBound { staying, step, distance, divisor } => format!(
            "{} moves by {step}, so {} holds for ever unless `{}` is a multiple of {divisor}",
            name(body, staying.left),
            comparison(body, *staying),
            formulas::sum(body, distance)
        ),
        Blocker::MayWrap { staying, step, margin } => wrapping(body, *staying, step, margin),
        Blocker::Unchanging { staying, is_only_exit } => {
            let condition = match *staying {
                Condition::Comparison(compared) => comparison(body, compared),
                Condition::Flag(flag, holds) => format!("{} is {holds}", name(body, flag)),
            };
            let outcome = if *is_only_exit { "spins" } else { "is never left here" };
            format!(
                "its exit condition cannot change inside it: it {outcome} if {condition} on entry"
            )
        }
        Blocker::Unpredictable(id) => {
            let source = match body.callee(&body[*id]) {
                Some(callee) => format!("what `@{callee}` returns"),
                None if body[*id].opcode.is_call() => {
                    format!("{}, which a call returns", name(body, *id))
                }
                None => format!("{}, which is read from memory", name(body, *id)),
            };
            format!("its exit depends on {source}")
        }
        Blocker::NoMeasure => {
            "nothing was found that moves one way on every path round it".to_owned()
        }
        Blocker::PathWithoutExit => {
            "some paths round it pass no exit, and nothing was found that moves one way on all"
                .to_owned()
        }
    }
}

fn wrapping(body: &Body, staying: Comparison, step: &IBig, margin: &IBig) -> String {
    use IntPredicate::*;
    let (counter, bound) = (name(body, staying.left), name(body, staying.right));
    let condition = comparison(body, staying);
    let end =
        if matches!(staying.predicate, Ult | Ule | Slt | Sle) { "largest" } else { "smallest" };
    if margin.is_one() {
        return format!(
            "{counter} wraps round, so {condition} holds for ever if {bound} is the {end} value of its type"
        );
    }
    format!(
        "{counter} moves by {step} and wraps round, so {condition} may hold for ever if {bound} is within {margin} of the {end} value of its type"
    )
}

/// A comparison as a person would write it, in backticks.
pub(super) fn comparison(body: &Body, Comparison { left, predicate, right }: Comparison) -> String {
    use IntPredicate::*;
    let sign = match predicate {
        Eq => "==",
        Ne => "!=",
        Ult | Slt => "<",
        Ule | Sle => "<=",
        Ugt | Sgt => ">",
        Uge | Sge => ">=",
    };
    let kind = if predicate.is_equality() || predicate.is_signed() { "" } else { " (unsigned)" };
    format!("`{} {sign} {}`{kind}", body.spell(left), body.spell(right))
}
