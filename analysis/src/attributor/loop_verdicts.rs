//! `AALoop`: whether each loop ends. The proofs are in `loops`; this lends them the exploration's
//! ranges, which were found without any trip count, so no verdict can support itself.

use super::{AbstractAttribute, Context, Explanation, Exploration, Findings, Position, Status};
use crate::diagnostic::{Code, Finding, Place, Severity};
use crate::flow::{Edge, LoopId, Point, Range, SsaFunction};
use crate::ir::{BlockId, Value};
use crate::loops::{self, Recurrences, Termination, ValueFacts, Verdict, Verdicts};

const NAME: &str = "AALoop";

pub struct LoopVerdicts(Verdicts);

impl ValueFacts for Context<'_> {
    fn range(&self, value: Value, point: Point) -> Option<Range> {
        self.get::<Exploration>().range(self.function, value, point)
    }

    fn is_live(&self, edge: Edge) -> bool {
        self.get::<Exploration>().is_edge_live(edge)
    }

    fn is_reached(&self, block: BlockId) -> bool {
        self.get::<Exploration>().is_block_live(block)
    }
}

impl AbstractAttribute for LoopVerdicts {
    fn update(context: &Context<'_>) -> Self {
        LoopVerdicts(loops::judge(context.function, context))
    }

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        let function = context.function;
        match position {
            Position::Block(block) => {
                let mut verdicts = self.all(function);
                rows.extend(
                    verdicts
                        .find(|(header, _)| *header == block)
                        .into_iter()
                        .flat_map(|(_, verdict)| explain_verdict(context, verdict)),
                );
            }
            Position::Value { value, .. } => {
                let recurrence =
                    Recurrences::new(function, context).describe(function.resolve(value));
                rows.extend(recurrence.map(|text| Explanation::new(NAME, Status::Known, text)));
            }
            _ => {}
        }
    }

    fn diagnose(&self, context: &Context<'_>, findings: &mut Findings) {
        let (function, exploration) = (context.function, context.get::<Exploration>());
        for (header, verdict) in self.all(function) {
            if verdict.termination != Termination::AlwaysEndless
                || exploration.is_dead
                || !exploration.is_block_live(header)
            {
                continue;
            }
            let message = format!("this loop never ends: {}", verdict.reason);
            let mut finding =
                Finding::new(Code::EndlessLoop, function.body.label_span(header), message);
            match verdict.decided_at {
                Some(exit) => {
                    _ = finding.relate(
                        Place::Here(function.body[exit].opcode_span),
                        "this exit is never taken",
                    )
                }
                None => finding.severity = Severity::Hint,
            }
            findings.always.push(finding);
        }
    }
}

fn explain_verdict(context: &Context<'_>, verdict: &Verdict) -> Vec<Explanation> {
    let body = context.function.body;
    let status =
        if verdict.termination == Termination::Unknown { Status::NotProven } else { Status::Known };
    let mut row =
        Explanation::new(NAME, status, format!("{}: {}", verdict.termination, verdict.reason));
    if let Some(exit) = verdict.decided_at {
        row = row.at(context, body[exit].opcode_span);
    }
    for (index, (id, flag)) in verdict.leans_on.iter().enumerate() {
        let lead = if index == 0 { "; this leans on" } else { " and" };
        row = row
            .then(format!("{lead} the `{flag}` of `{}`", body.spell((*id).into())))
            .at(context, body[*id].anchor());
    }
    let trips = match (&verdict.trips, &verdict.max_trips) {
        (Some(exact), Some(most)) if *exact == most.to_string() => {
            Some(format!("the header runs {most} time{}", if most.is_one() { "" } else { "s" }))
        }
        (Some(exact), Some(most)) => {
            Some(format!("the header runs `{exact}` times, at most {most}"))
        }
        (Some(exact), None) => Some(format!("the header runs `{exact}` times")),
        (None, most) => most.as_ref().map(|most| {
            format!("the header runs at most {most} time{}", if most.is_one() { "" } else { "s" })
        }),
    };
    [Some(row), trips.map(|text| Explanation::new("Trip count", Status::Known, text))]
        .into_iter()
        .flatten()
        .collect()
}

impl LoopVerdicts {
    pub fn of(&self, id: LoopId) -> &Verdict {
        &self.0.loops[id.as_u32() as usize]
    }

    /// Each loop and irreducible cycle, with its header or first entry.
    pub fn all<'a>(
        &'a self,
        function: SsaFunction<'a>,
    ) -> impl Iterator<Item = (BlockId, &'a Verdict)> {
        let forest = function.flow.loops();
        let headers = forest.iter().map(|id| forest.header(id)).zip(&self.0.loops);
        headers.chain(
            forest.irreducible_cycles().iter().map(|cycle| cycle.entries[0]).zip(&self.0.cycles),
        )
    }

    /// The exits that only a verdict, and no range, shows to be dead. They are sorted.
    pub(super) fn never_taken(&self) -> Vec<Edge> {
        let mut edges: Vec<Edge> =
            self.0.loops.iter().flat_map(|verdict| verdict.never_taken.iter().copied()).collect();
        edges.sort_unstable();
        edges
    }
}
