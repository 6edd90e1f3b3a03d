//! Why a loop's iterations can run at the same time, or cannot.

use std::fmt;

use super::explanation::{Explanation, Position, Status};
use super::formulas::name;
use super::{loop_hints, regions};
use crate::attributor::Context;
use crate::diagnostic::{Code, Finding, Place};
use crate::domains::Object;
use crate::flow::{LoopId, SsaFunction};
use crate::ir::{Body, InstId, Value};
use crate::parallel::{
    Access, Blocker, BrokenRule, Dependence, Distance, Evidence, Hazard, Origin, Parallelism,
    Reason, RecurKind, ReductionVariable, Vectorization, Verdict, is_vectorized, is_worth_a_hint,
    judge_declared, judge_loop,
};
use crate::source::Span;
use crate::target::Target;

const NO_DEPENDENCE: &str = "no iteration touches memory that another writes";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let row = match position {
        Position::Block(block) => {
            let Some(id) = context.function.flow.loops().headed_by(block) else {
                return Vec::new();
            };
            let verdict = judge_loop(context, id);
            let rows = [row(context, &verdict), vectorization(context, id, &verdict)];
            return rows.into_iter().chain(loop_hints::row(context, id)).collect();
        }
        Position::Instruction(id) => {
            regions::tasks_of(context, id).or_else(|| regions::started_by(context, id))
        }
        Position::Function => regions::as_body(context),
        Position::Value { .. } => None,
    };
    row.into_iter().collect()
}

pub fn row(context: &Context<'_>, verdict: &Verdict) -> Explanation {
    let parallelism = verdict.parallelism();
    let status =
        if parallelism == Parallelism::Unknown { Status::NotProven } else { Status::Known };
    let row = Explanation::new("Parallelism", status, format!("{parallelism}: "));
    Sentence::new(context.function).verdict(verdict).appended_to(row, context)
}

pub fn vectorization(context: &Context<'_>, id: LoopId, verdict: &Verdict) -> Explanation {
    let (function, sentence) = (context.function, Sentence::new(context.function));
    let found = Vectorization::of(context, id, verdict);
    let status = if found.is_blocked() { Status::NotProven } else { Status::Known };
    let (word, sentence) = match found {
        Vectorization::Done(ty) => ("done", sentence.say(format!("it works on `{ty}` already"))),
        Vectorization::MarkedDone => (
            "done",
            sentence.say("it is marked as vectorised, as the scalar rest of a vector loop is"),
        ),
        Vectorization::SwitchedOff => ("switched off", sentence.say("its `!llvm.loop` says so")),
        Vectorization::Legal { max_width, check } => {
            let width =
                max_width.map_or("any width".to_owned(), |it| format!("a width of up to {it}"));
            let mut sentence = sentence.say(format!("it can be vectorised at {width}"));
            if let Some(check) = check {
                sentence = sentence.say(", behind a run-time check: ").blocker(check);
            }
            ("legal", sentence.say(lanes(function, id).unwrap_or_default()))
        }
        Vectorization::HasInnerLoop => ("blocked", sentence.say("it is no innermost loop")),
        Vectorization::NeedsReassoc(step) => (
            "blocked",
            sentence
                .instruction(step)
                .say(" needs `reassoc`, since lanes change the order of the steps"),
        ),
        Vectorization::Calls(call) => (
            "blocked",
            sentence.instruction(call).say(" has to be inlined first, or have a vector form"),
        ),
        Vectorization::Temporary(alloca) => {
            ("blocked", sentence.say("each lane would need its own ").variable(alloca))
        }
        Vectorization::Blocked(Blocker::MayCarryValue(phi)) => {
            ("blocked", sentence.evidence(&Evidence::CarriedValue(phi)))
        }
        Vectorization::Blocked(blocker) => ("blocked", sentence.blocker(blocker)),
    };
    sentence.appended_to(Explanation::new("Vectorising", status, format!("{word}: ")), context)
}

/// How many of the widest elements that a loop accesses fill one of its target's registers.
fn lanes(function: SsaFunction<'_>, id: LoopId) -> Option<String> {
    let bits = Target::vector_bits(function.module, function.header)?;
    let blocks = function.flow.loops().blocks(id).iter();
    let instructions = blocks.flat_map(|&block| function.body.instructions_of(block));
    let accessed = instructions.filter_map(|(_, it)| Some(it.address()?.1));
    let sized = accessed.filter_map(|ty| Some((ty, function.module.layout().store_size(ty)?)));
    let (ty, bytes) = sized.max_by_key(|(_, bytes)| *bytes)?;
    let lanes = u64::from(bits / 8).checked_div(bytes).filter(|lanes| *lanes > 1)?;
    Some(format!("; {lanes} lanes of `{ty}` fill a register of {bits} bits"))
}

/// The diagnostic about a loop, and whether it may change when only a caller does.
pub fn finding(context: &Context<'_>, id: LoopId) -> (Option<Finding>, bool) {
    let function = context.function;
    let (body, header) = (function.body, function.flow.loops().header(id));
    let hint = |message| Finding::new(Code::ParallelLoop, body.label_span(header), message);
    let Some(verdict) = judge_declared(context, id) else {
        let message = format!("this loop can run in parallel: {NO_DEPENDENCE}");
        let is_worth_it = is_worth_a_hint(context, id) && !is_vectorized(function, id);
        return (is_worth_it.then(|| hint(message)), false);
    };
    let finding = match (&verdict.race, &verdict.evidence) {
        (Some(dependence), _) => Some(race(function, dependence)),
        (None, Evidence::Forks(_)) => {
            Some(hint(format!("this is a parallel loop: {}", Reason(context, &verdict))))
        }
        (None, &Evidence::Blocked(Blocker::Forks(fork, rule))) => {
            let (fault, span) = broken_rule(body, rule);
            let header = name(body, Value::Block(header));
            let message = format!("{header} forks, but is not a parallel loop: {fault}");
            let mut finding = Finding::new(Code::ParallelLoop, span, message);
            finding.relate(
                Place::Here(body[fork].opcode_span),
                format!("the `{}`", body[fork].opcode),
            );
            Some(finding)
        }
        (None, _) => None,
    };
    (finding, verdict.leans_on_callers)
}

fn race(function: SsaFunction<'_>, race: &Dependence) -> Finding {
    let span = |access: Access| function.body[access.id].opcode_span;
    let (write, other) =
        if race.earlier.writes { (race.earlier, race.later) } else { (race.later, race.earlier) };
    let message =
        format!("this loop is declared parallel, but {}", Sentence::new(function).dependence(race));
    let mut finding = Finding::new(Code::DataRace, span(write), message);
    if other.id != write.id {
        finding.relate(Place::Here(span(other)), "the other access");
    }
    finding
}

impl fmt::Display for Reason<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Reason(context, verdict) = self;
        Sentence::new(context.function).verdict(verdict).fmt(f)
    }
}

/// One sentence, in parts that may each point at a place in the function.
struct Sentence<'a> {
    function: SsaFunction<'a>,
    parts: Vec<(String, Option<Span>)>,
}

impl fmt::Display for Sentence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|(text, _)| f.write_str(text))
    }
}

impl<'a> Sentence<'a> {
    fn new(function: SsaFunction<'a>) -> Self {
        Sentence { function, parts: Vec::new() }
    }

    fn say(mut self, text: impl Into<String>) -> Self {
        self.parts.push((text.into(), None));
        self
    }

    fn point(mut self, text: impl Into<String>, span: Span) -> Self {
        self.parts.push((text.into(), Some(span)));
        self
    }

    fn appended_to(self, mut row: Explanation, context: &Context<'_>) -> Explanation {
        for (text, place) in self.parts {
            row = row.then(text);
            if let Some(span) = place {
                row = row.at(context, span);
            }
        }
        row
    }

    /// "the `store`", or "the call of `@f`".
    fn instruction(self, id: InstId) -> Self {
        let body = self.function.body;
        match body.callee(&body[id]) {
            Some(callee) => self.point(format!("the call of `@{callee}`"), body[id].opcode_span),
            None => self.point(format!("the `{}`", body[id].opcode), body[id].opcode_span),
        }
    }

    /// A result's name. For a phi that stands for a variable in memory, that of the `alloca`.
    fn variable(self, id: InstId) -> Self {
        let (id, written) = (self.function.variable_of(id).unwrap_or(id), self.function.written);
        self.point(name(written, id), written[id].anchor())
    }

    fn verdict(self, verdict: &Verdict) -> Self {
        let sentence = self.evidence(&verdict.evidence);
        match &verdict.race {
            Some(race) => sentence.say("; but its iterations race: ").dependence(race),
            None => sentence,
        }
    }

    fn evidence(self, evidence: &Evidence) -> Self {
        let written = self.function.written;
        match evidence {
            Evidence::Forks(fork) => {
                let fork = &written[*fork];
                let text = format!(
                    "each iteration's `{}` starts a task, and none is waited for until the loop is over",
                    fork.opcode
                );
                self.point(text, fork.opcode_span)
            }
            Evidence::WorkSharing(call) => {
                self.say("an OpenMP work-sharing loop, whose iterations ").instruction(*call).say(" hands out")
            }
            Evidence::Annotated(branch) => {
                let branch = &written[*branch];
                let span = branch.attachment("llvm.loop").map_or(branch.span, |it| it.span);
                self.point("its metadata declares every access free of dependences", span)
            }
            Evidence::NoDependence { private, reductions } => {
                let mut sentence = self.say(NO_DEPENDENCE);
                for &alloca in private {
                    sentence = sentence.say(", given its own ").variable(alloca);
                }
                reductions.iter().fold(sentence, Sentence::reduction)
            }
            Evidence::CarriedValue(phi) => self
                .variable(*phi)
                .say(" carries a value to the next iteration, and is no induction variable or plain reduction"),
            Evidence::Dependence { dependence, safe_width: None } => self.dependence(dependence),
            Evidence::Dependence { dependence, safe_width: Some(width) } => {
                self.dependence(dependence).say(format!("; none is nearer, so a width of up to {width} is safe"))
            }
            Evidence::Blocked(blocker) => self.blocker(*blocker),
        }
    }

    fn reduction(self, variable: &ReductionVariable) -> Self {
        let kind = match variable.kind {
            RecurKind::By(operation) => format!(" is a reduction by `{operation}`"),
            RecurKind::AnyOf => " is an any-of reduction".to_owned(),
            RecurKind::FindLast => " is a find-last reduction".to_owned(),
        };
        let sentence = self.say("; ").variable(variable.phi).say(kind);
        match variable.needs_reassoc {
            Some(step) => {
                sentence.say(", but to reorder it ").instruction(step).say(" needs `reassoc`")
            }
            None => sentence,
        }
    }

    fn dependence(self, &Dependence { earlier, later, distance }: &Dependence) -> Self {
        let verb = |access: Access| if access.writes { "writes" } else { "reads" };
        let when = match distance {
            Distance::Constant(1) => "1 iteration later".to_owned(),
            Distance::Constant(distance) => format!("{distance} iterations later"),
            Distance::Varying => "in a later iteration".to_owned(),
        };
        self.instruction(earlier.id)
            .say(format!(" {} what ", verb(earlier)))
            .instruction(later.id)
            .say(format!(" {} {when}", verb(later)))
    }

    fn blocker(self, blocker: Blocker) -> Self {
        let body = self.function.body;
        match blocker {
            Blocker::TooLarge => self.say("it is too large to be examined"),
            Blocker::TooManyAccesses => self.say("it has too many accesses to compare"),
            Blocker::SingleIteration => self.say("it never starts a second iteration"),
            Blocker::Instruction(id, found) => {
                self.instruction(id).say(format!(" {}", hazard(found)))
            }
            Blocker::MayOverlap([(first, a), (second, b)]) => {
                let ending = format!(
                    " go through {} and {}, which may overlap",
                    origin(body, a),
                    origin(body, b)
                );
                self.instruction(first).say(" and ").instruction(second).say(ending)
            }
            Blocker::MayDepend(first, second) if first == second => {
                self.instruction(first).say(" may touch the same memory in two iterations")
            }
            Blocker::MayDepend(first, second) => self
                .instruction(first)
                .say(" and ")
                .instruction(second)
                .say(" may touch the same memory in different iterations"),
            Blocker::MayBeZero { stride, access } => self
                .instruction(access)
                .say(format!(" moves by {}, which may be zero", name(body, stride))),
            Blocker::IrregularExit => {
                self.say("it is not left by one test that every iteration passes")
            }
            Blocker::ChangingExit(branch) => self
                .say("the trip count is not fixed at entry: what ")
                .instruction(branch)
                .say(" tests may change"),
            Blocker::MayNotEnd => self.say("it is not proven to end"),
            Blocker::InnerLoopMayNotEnd(header) => self
                .point(
                    format!("its inner loop {}", name(body, Value::Block(header))),
                    body.label_span(header),
                )
                .say(" is not proven to end"),
            Blocker::LastValue(phi) => {
                self.variable(phi).say(" keeps a value from an earlier iteration")
            }
            Blocker::Contested(phi) => self
                .variable(phi)
                .say(" is compared and replaced, but is not proven a minimum or maximum"),
            Blocker::MayCarryValue(phi) => self
                .variable(phi)
                .say(" carries a value on, but may never be used in two iterations"),
            Blocker::Forks(_, rule) => {
                let (fault, span) = broken_rule(body, rule);
                self.point(format!("it forks, but {fault}"), span)
            }
        }
    }
}

fn hazard(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::Volatile => "is volatile",
        Hazard::Atomic => "is atomic",
        Hazard::HasError => "has an error",
        Hazard::HasEffects => "has effects of its own",
        Hazard::WritesBeyondArguments => "may write memory beyond its arguments",
        Hazard::MayUnwind => "may unwind",
        Hazard::MayNotReturn => "may not return",
        Hazard::Convergent => "is convergent",
        Hazard::MaySynchronize => "may synchronise with another thread",
        Hazard::GrowsStack => "takes more stack in each iteration",
        Hazard::TaskBoundary => "starts or ends a task",
        Hazard::ClosesIrreducibleCycle => "closes an irreducible cycle",
    }
}

fn origin(body: &Body, origin: Origin) -> String {
    match origin {
        Origin::Object(Object::Global(global)) => format!("`@{global}`"),
        Origin::Object(Object::Argument(id)) => name(body, id),
        Origin::Object(Object::Alloca(id) | Object::Allocation(id)) => name(body, id),
        Origin::Object(Object::Null) => "`null`".to_owned(),
        Origin::Object(Object::Undefined) => "an undefined pointer".to_owned(),
        Origin::Object(Object::Unknown(pointer)) | Origin::Pointer(pointer) => name(body, pointer),
    }
}

/// What breaks the rule, and where.
fn broken_rule(body: &Body, rule: BrokenRule) -> (String, Span) {
    let of = |id: InstId, does: &str| {
        (format!("the `{}` {does}", body[id].opcode), body[id].opcode_span)
    };
    match rule {
        BrokenRule::JoinInside(join) => {
            of(join, "in it waits for each task before the next starts")
        }
        BrokenRule::EffectBeforeFork(id) => of(id, "before the fork has side effects"),
        BrokenRule::EffectInContinuation(id) => of(id, "in its continuation has side effects"),
        BrokenRule::LoopInContinuation(header) => {
            ("its continuation holds an inner loop".to_owned(), body.label_span(header))
        }
    }
}
