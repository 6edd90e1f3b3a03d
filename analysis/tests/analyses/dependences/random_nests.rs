//! Random nests of two loops, whose verdicts are held against an enumeration of their accesses.

use std::collections::HashMap;
use std::ops::Range;

use analysis::Parallelism;
use fastrand::Rng;
use testkit::{Clang, Language, Level};

use crate::facts;

/// `a[…] = a[…] + 1` under two loops, and perhaps a condition. `n` and `m` are parameters.
struct Nest {
    ty: &'static str,
    outer: (i64, Bound, i64),
    inner: (Bound, Bound),
    condition: Option<i64>,
    /// The factors of 1, `i`, `j`, `n`, `i * m` and `j * n`.
    subscripts: [[i64; 6]; 2],
    wraps: bool,
}

/// Ways to write one nest that leave its accesses as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Plain,
    /// Callees do the loading and storing.
    Callees,
    /// The subscripts use a variable that is one iteration behind `j`.
    Lagging,
    /// The inner loop moves a pointer up to another, where the subscripts allow that.
    Pointers,
    /// It also calls an unknown function, which may say to stop.
    Interrupted,
}

#[derive(Clone, Copy)]
enum Bound {
    Number(i64),
    Named(&'static str),
}

impl Bound {
    fn spell(self) -> String {
        match self {
            Bound::Number(number) => number.to_string(),
            Bound::Named(name) => name.to_owned(),
        }
    }

    fn value(self, i: i64, n: i64, m: i64) -> i64 {
        match self {
            Bound::Number(number) => number,
            Bound::Named("i") => i,
            Bound::Named("n") => n,
            Bound::Named(_) => m,
        }
    }
}

impl Nest {
    fn random(seed: u64) -> Nest {
        use Bound::{Named, Number};
        let rng = &mut Rng::with_seed(seed);
        let factors: [&[i64]; 6] = [
            &[0, 0, 1, -1, 2, 7],
            &[0, 1, 1, -1, 2, 4, 64],
            &[0, 1, 1, -1, 2, 5],
            &[0, 0, 0, 1],
            &[0, 0, 1],
            &[0, 0, 0, 1],
        ];
        let write = factors.map(|choices| *rng.choice(choices).unwrap());
        let mut read = write;
        for _ in 0..rng.usize(0..3) {
            let index = rng.usize(0..6);
            read[index] = *rng.choice(factors[index]).unwrap();
        }
        let (few, some) = (Number(rng.i64(2..7)), Number(rng.i64(2..6)));
        Nest {
            ty: rng.choice(["int", "long"]).unwrap(),
            outer: (rng.i64(-1..2), rng.choice([few, Named("n")]).unwrap(), rng.i64(1..3)),
            inner: (
                rng.choice([Number(0), Number(0), Number(1), Named("i")]).unwrap(),
                rng.choice([some, Named("m"), Named("n"), Named("i")]).unwrap(),
            ),
            condition: (rng.u8(0..5) == 0).then(|| rng.i64(0..3)),
            subscripts: [write, read],
            wraps: rng.u8(0..8) == 0,
        }
    }

    fn source(&self, name: usize, style: Style) -> String {
        let (ty, (first, end, step)) = (self.ty, self.outer);
        let (low, high) = (self.inner.0.spell(), self.inner.1.spell());
        let moves_with_j = self.subscripts.iter().all(|factors| (factors[2], factors[5]) == (1, 0));
        let has_pointer =
            style == Style::Pointers && moves_with_j && !self.wraps && self.condition.is_none();
        let (inner, array, column) = match style {
            Style::Lagging => {
                (format!("{ty} j = {low}, k = j - 1; j < {high}; k = j++"), "a", "(k + 1)")
            }
            _ if has_pointer => (format!("int *p = a + {low}; p < a + {high}; p++"), "p", "0"),
            _ => (format!("{ty} j = {low}; j < {high}; j++"), "a", "j"),
        };
        let [write, read] = self.subscripts.map(|[one, i, j, n, im, jn]| {
            let cast = if self.wraps { "(unsigned char)" } else { "" };
            format!(
                "{array}[{cast}({one} + {i} * i + {j} * {column} + {n} * n + {im} * i * m + {jn} * {column} * n)]"
            )
        });
        let statement = match style {
            Style::Callees => format!("set(&{write}, get(&{read}) + 1);"),
            Style::Interrupted => format!("{{ {write} = {read} + 1; if (stops()) return; }}"),
            _ => format!("{write} = {read} + 1;"),
        };
        let condition = self.condition.map(|at| format!("if (i + j != {at})")).unwrap_or_default();
        format!(
            "void f{name}(int *a, {ty} n, {ty} m) {{ for ({ty} i = {first}; i < {}; i += {step}) \
             for ({inner}) {condition} {statement} }}\n",
            end.spell()
        )
    }

    /// Whether the outer and the inner loop carry a dependence, for some small `m`, and an `n`
    /// that is small or among `more`.
    fn dependences(&self, more: Range<i64>) -> [bool; 2] {
        let mut found = [false; 2];
        let sizes = || (-1..12).chain([20, 141]);
        for (n, m) in sizes().chain(more).flat_map(|n| sizes().map(move |m| (n, m))) {
            let mut touched = HashMap::<i64, Vec<(i64, i64, bool)>>::new();
            for i in (self.outer.0..self.outer.1.value(0, n, m)).step_by(self.outer.2 as usize) {
                let inner = self.inner.0.value(i, n, m)..self.inner.1.value(i, n, m);
                for j in inner.filter(|j| Some(i + j) != self.condition) {
                    for (factors, writes) in self.subscripts.iter().zip([true, false]) {
                        let terms = factors.iter().zip([1, i, j, n, i * m, j * n]);
                        let index: i64 = terms.map(|(factor, term)| factor * term).sum();
                        let others = touched
                            .entry(if self.wraps { index & 255 } else { index })
                            .or_default();
                        for other in others.iter().filter(|other| writes || other.2) {
                            found[0] |= other.0 != i;
                            found[1] |= other.0 == i && other.1 != j;
                        }
                        others.push((i, j, writes));
                    }
                }
                if found == [true; 2] {
                    return found;
                }
            }
        }
        found
    }
}

#[test]
fn no_verdict_contradicts_enumeration() {
    let Some(clang) = Clang::find() else { return };
    let nests: Vec<Nest> = (0..testkit::cases(300)).map(Nest::random).collect();
    let truths: Vec<[bool; 2]> = nests.iter().map(|nest| nest.dependences(0..0)).collect();
    let source = |style| {
        let count = if style == Style::Plain { nests.len() } else { nests.len() / 3 };
        let functions =
            nests.iter().take(count).enumerate().map(|(name, nest)| nest.source(name, style));
        "int stops(void), get(int *); void set(int *, int);\n".to_owned()
            + &functions.collect::<String>()
            + "int get(int *p) { return *p; } void set(int *p, int x) { *p = x; }"
    };
    let mut failures = Vec::new();
    // With the least percentages of free and of dependent loops that must be decided. Most of the
    // rest depend on the value of a stride, or on flags that the optimiser dropped.
    for (style, level, percentages) in [
        (Style::Plain, Level::O0, [79, 35]),
        (Style::Plain, Level::Sroa, [79, 35]),
        (Style::Plain, Level::O1, [42, 20]),
        (Style::Callees, Level::Sroa, [79, 35]),
        (Style::Lagging, Level::Sroa, [79, 35]),
        (Style::Pointers, Level::Sroa, [79, 25]),
        (Style::Interrupted, Level::Sroa, [0, 5]),
    ] {
        // For the loops without and with a dependence: how many there are, and how many were decided.
        let mut counts = [[0; 2]; 2];
        // A store that is moved out of its loop would take the dependence with it.
        let flags = ["-mllvm", "-disable-licm-promotion", "-fno-discard-value-names"];
        let text = clang.compile(Language::C, &source(style), level, &flags);
        for (function, body) in facts(&text).iter().zip(text.split("\ndefine ").skip(1)) {
            let Ok(name) = function.name[1..].parse::<usize>() else { continue };
            let depths: Vec<u32> = function.loops.iter().map(|found| found.depth).collect();
            // So does one that is forwarded: what the next iteration loaded becomes a counter.
            if depths != [1, 2] && depths != [2, 1] || body.contains("%store_forwarded") {
                continue;
            }
            for found in &function.loops {
                let depth = found.depth as usize - 1;
                let claim = match found.parallelism {
                    Parallelism::Independent | Parallelism::Reduction => Some(false),
                    Parallelism::Dependent => Some(true),
                    _ => None,
                };
                // The optimiser adds dependences: it carries a loaded value on to the next iteration.
                let is_comparable = level != Level::O1 || claim == Some(false);
                let needs_large_n = is_comparable && claim == Some(true) && !truths[name][depth];
                let truth = match needs_large_n {
                    true => nests[name].dependences(12..141)[depth],
                    false => truths[name][depth],
                };
                counts[usize::from(truth)][0] += 1;
                counts[usize::from(truth)][1] += usize::from(claim.is_some());
                if is_comparable && claim == Some(!truth) {
                    let (depth, text) = (found.depth, nests[name].source(name, style));
                    failures
                        .push(format!("{level:?}, depth {depth}, {}: {text}", found.parallelism));
                }
            }
        }
        println!(
            "{style:?} at {level:?}: [loops, decided] free {:?}, dependent {:?}",
            counts[0], counts[1]
        );
        assert!(failures.is_empty(), "{}", failures.concat());
        for ([all, decided], least) in counts.into_iter().zip(percentages) {
            assert!(decided * 100 >= all * least, "{style:?} at {level:?}: {counts:?}");
        }
    }
}
