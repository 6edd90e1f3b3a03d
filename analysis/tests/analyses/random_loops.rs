//! Small random loops, each run from every start state, against the verdict on it.

use std::collections::HashMap;
use std::fmt::Write;

use analysis::{Cancel, Snapshot, Termination};
use fastrand::Rng;

use crate::hover;

/// The variables `x` and `y`, and the bound `n`. `None` is poison.
type State = [Option<u32>; 3];

/// The behaviour is undefined, so no verdict can be wrong.
struct Undefined;

enum Expression {
    Variable(usize),
    Constant(u32),
    Binary(&'static str, &'static str, Box<Expression>, Box<Expression>),
    Choice(Box<Condition>, Box<Expression>, Box<Expression>),
}

enum Condition {
    /// With the cast that widens both sides first, if any.
    Compare(&'static str, &'static str, Expression, Expression),
    Both(&'static str, Box<Condition>, Box<Condition>),
}

enum Statement {
    Assign(usize, Expression),
    LeaveUnless(Condition),
    LeaveAt(Expression, u32),
    ContinueIf(Condition),
    Branch(Condition, Vec<Statement>, Vec<Statement>),
}

struct Program {
    width: u32,
    /// Each variable's start, or `None` for a parameter.
    starts: State,
    guard: Option<Condition>,
    body: Vec<Statement>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

struct Generator {
    rng: Rng,
    width: u32,
    /// How many of `x` and `y` the loop uses.
    variables: usize,
}

impl Generator {
    fn constant(&mut self) -> u32 {
        let any = self.rng.u32(..);
        pick(&mut self.rng, &[0, 1, 1, 1, 2, 2, 3, 4, u32::MAX, u32::MAX, u32::MAX - 1, any, any])
            % (1 << self.width)
    }

    fn atom(&mut self) -> Expression {
        match self.rng.u8(..5) {
            0 => Expression::Variable(self.rng.usize(..self.variables)),
            1 => Expression::Variable(2),
            _ => Expression::Constant(self.constant()),
        }
    }

    fn step(&mut self, variable: usize, depth: u32) -> Expression {
        if depth > 0 && self.rng.u8(..10) == 0 {
            return Expression::Choice(
                Box::new(self.condition(0)),
                Box::new(self.step(variable, 0)),
                Box::new(self.step(variable, 0)),
            );
        }
        let rare = pick(
            &mut self.rng,
            &["mul", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem", "and", "or", "xor"],
        );
        let opcode = pick(&mut self.rng, &["add", "add", "sub", rare]);
        let flags = if matches!(opcode, "add" | "sub" | "mul" | "shl") {
            pick(&mut self.rng, &["", "", "nsw", "nuw"])
        } else {
            ""
        };
        let other = self.rng.usize(..self.variables);
        let (left, right) = match self.rng.u8(..12) {
            0 if depth > 0 => (self.step(variable, depth - 1), self.atom()),
            1 if depth > 0 => (Expression::Variable(variable), self.step(other, depth - 1)),
            2 => (self.atom(), Expression::Variable(variable)),
            _ => (Expression::Variable(variable), self.atom()),
        };
        Expression::Binary(opcode, flags, Box::new(left), Box::new(right))
    }

    fn condition(&mut self, depth: u32) -> Condition {
        if depth > 0 && self.rng.u8(..5) == 0 {
            let kind = pick(&mut self.rng, &["and", "or", "select"]);
            return Condition::Both(kind, Box::new(self.condition(0)), Box::new(self.condition(0)));
        }
        let predicate = pick(
            &mut self.rng,
            &["eq", "ne", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
        );
        let variable = self.rng.usize(..self.variables);
        let left = if self.rng.u8(..6) == 0 {
            self.step(variable, 0)
        } else {
            Expression::Variable(variable)
        };
        let right = if self.rng.bool() {
            Expression::Variable(self.rng.usize(1..3).max(3 - self.variables))
        } else {
            self.atom()
        };
        Condition::Compare(
            predicate,
            pick(&mut self.rng, &["", "", "", "", "zext", "sext"]),
            left,
            right,
        )
    }

    /// A variable plus or minus a little.
    fn nudge(&mut self, variable: usize) -> Expression {
        let (opcode, flags) =
            (pick(&mut self.rng, &["add", "sub"]), pick(&mut self.rng, &["", "nsw"]));
        let amount = Expression::Constant(pick(&mut self.rng, &[1, 1, 1, 2]));
        Expression::Binary(
            opcode,
            flags,
            Box::new(Expression::Variable(variable)),
            Box::new(amount),
        )
    }

    /// A body that goes by which of two values is the smaller, as a distance or an extremum would.
    fn by_cases(&mut self) -> Vec<Statement> {
        use Expression::Variable;
        let other = if self.variables == 2 { 1 } else { 2 };
        let compare = |predicate, left, right| Condition::Compare(predicate, "", left, right);
        let order =
            compare(pick(&mut self.rng, &["slt", "ult", "sgt"]), Variable(0), Variable(other));
        if self.variables == 1 || self.rng.bool() {
            let [yes, no] = [0, other % 2].map(|it| vec![Statement::Assign(it, self.nudge(it))]);
            let differ = compare("ne", Variable(0), Variable(other));
            return vec![Statement::LeaveUnless(differ), Statement::Branch(order, yes, no)];
        }
        let predicate = pick(&mut self.rng, &["sgt", "slt", "ugt"]);
        let [first, second] =
            [0, 1].map(|it| Statement::LeaveUnless(compare(predicate, Variable(it), Variable(2))));
        let [yes, no] = [0, 1].map(|from| {
            let anything =
                Expression::Binary("xor", "", Box::new(Variable(from)), Box::new(Variable(2)));
            vec![Statement::Assign(1 - from, self.nudge(from)), Statement::Assign(from, anything)]
        });
        vec![first, second, Statement::Branch(order, yes, no)]
    }

    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        let variable = self.rng.usize(..self.variables);
        let mut statements = vec![match self.rng.u8(..4) {
            0 if depth > 0 => {
                Statement::Branch(self.condition(0), self.statements(0), self.statements(0))
            }
            _ => Statement::Assign(variable, self.step(variable, 1)),
        }];
        let extra = match self.rng.u8(..12) {
            0..3 => Some(Statement::Assign(
                self.variables - 1 - variable,
                self.step(self.variables - 1 - variable, 1),
            )),
            3 => Some(Statement::LeaveUnless(self.condition(1))),
            4 => Some(Statement::LeaveAt(Expression::Variable(variable), self.constant())),
            5 => Some(Statement::ContinueIf(self.condition(0))),
            _ => None,
        };
        let exit = (depth > 0).then(|| Statement::LeaveUnless(self.condition(1)));
        for statement in extra.into_iter().chain(exit) {
            statements.insert(self.rng.usize(..=statements.len()), statement);
        }
        statements
    }
}

impl Program {
    /// Wider loops have fewer parameters, so that there are never many states.
    fn random(seed: u64) -> Program {
        let mut rng = Rng::with_seed(seed);
        let width = pick(&mut rng, &[4, 4, 4, 4, 5, 6, 7, 8]);
        let variables = if width == 4 { rng.usize(1..=2) } else { 1 };
        let mut generator = Generator { rng, width, variables };
        let mut starts = [0; 3].map(|_| generator.rng.bool().then(|| generator.constant()));
        if variables == 1 {
            starts[1] = Some(0);
        }
        if width > 6 && starts[0].is_none() {
            starts[2] = Some(generator.constant());
        }
        let guard = (generator.rng.u8(..4) == 0).then(|| generator.condition(0));
        let body =
            if seed.is_multiple_of(7) { generator.by_cases() } else { generator.statements(1) };
        Program { width, starts, guard, body }
    }

    fn signed(&self, value: u32) -> i64 {
        i64::from((value << (32 - self.width)) as i32 >> (32 - self.width))
    }

    fn value(&self, expression: &Expression, state: &State) -> Result<Option<u32>, Undefined> {
        let (opcode, flags, left, right) = match expression {
            Expression::Variable(index) => return Ok(state[*index]),
            Expression::Constant(value) => return Ok(Some(*value)),
            Expression::Choice(condition, yes, no) => {
                let (holds, yes, no) = (
                    self.truth(condition, state)?,
                    self.value(yes, state)?,
                    self.value(no, state)?,
                );
                return Ok(holds.and_then(|holds| if holds { yes } else { no }));
            }
            Expression::Binary(opcode, flags, left, right) => {
                (*opcode, *flags, self.value(left, state)?, self.value(right, state)?)
            }
        };
        let size = 1i64 << self.width;
        let is_signed = opcode.starts_with("sd")
            || opcode.starts_with("sr")
            || opcode == "ashr"
            || flags == "nsw";
        let read = |value: u32| if is_signed { self.signed(value) } else { i64::from(value) };
        let may_overflow = is_signed
            && right.map(read) == Some(-1)
            && left.is_none_or(|left| read(left) == -size / 2);
        if (opcode.ends_with("div") || opcode.ends_with("rem"))
            && (right.unwrap_or(0) == 0 || may_overflow)
        {
            return Err(Undefined);
        }
        let Some((a, b, amount)) = left.zip(right).map(|(a, b)| (read(a), read(b), b)) else {
            return Ok(None);
        };
        let exact = match opcode {
            "shl" | "lshr" | "ashr" if amount >= self.width => return Ok(None),
            "shl" => a << amount,
            "lshr" | "ashr" => a >> amount,
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            "udiv" | "sdiv" => a / b,
            "urem" | "srem" => a % b,
            "and" => a & b,
            "or" => a | b,
            _ => a ^ b,
        };
        let result = exact.rem_euclid(size) as u32;
        Ok((flags.is_empty() || read(result) == exact).then_some(result))
    }

    fn truth(&self, condition: &Condition, state: &State) -> Result<Option<bool>, Undefined> {
        let (predicate, cast, left, right) = match condition {
            Condition::Compare(predicate, cast, left, right) => (*predicate, *cast, left, right),
            Condition::Both(kind, first, second) => {
                return Ok(match (*kind, self.truth(first, state)?, self.truth(second, state)?) {
                    ("select", Some(false), _) => Some(false),
                    ("or", a, b) => a.zip(b).map(|(a, b)| a || b),
                    (_, a, b) => a.zip(b).map(|(a, b)| a && b),
                });
            }
        };
        let read = |value: u32| {
            if predicate.starts_with('s') && cast != "zext" {
                self.signed(value)
            } else {
                i64::from(value)
            }
        };
        let order = self
            .value(left, state)?
            .zip(self.value(right, state)?)
            .map(|(a, b)| read(a).cmp(&read(b)));
        Ok(order.map(|order| match &predicate[predicate.len() - 2..] {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "lt" => order.is_lt(),
            "le" => order.is_le(),
            "gt" => order.is_gt(),
            _ => order.is_ge(),
        }))
    }

    /// Runs statements. `Some(true)` goes round at once, and `Some(false)` leaves.
    fn execute(
        &self,
        statements: &[Statement],
        state: &mut State,
    ) -> Result<Option<bool>, Undefined> {
        for statement in statements {
            let holds = |condition| self.truth(condition, state)?.ok_or(Undefined);
            let jump = match statement {
                Statement::LeaveUnless(condition) => (!holds(condition)?).then_some(false),
                Statement::ContinueIf(condition) => holds(condition)?.then_some(true),
                Statement::LeaveAt(value, case) => {
                    (self.value(value, state)?.ok_or(Undefined)? == *case).then_some(false)
                }
                Statement::Branch(condition, yes, no) => {
                    self.execute(if holds(condition)? { yes } else { no }, state)?
                }
                Statement::Assign(variable, value) => {
                    state[*variable] = self.value(value, state)?;
                    None
                }
            };
            if jump.is_some() {
                return Ok(jump);
            }
        }
        Ok(None)
    }

    /// How each start state that enters the loop fares.
    fn fates(&self) -> Vec<Fate> {
        let values = |index: usize| {
            self.starts[index].map_or(0..1 << self.width, |fixed| fixed..fixed + 1).map(Some)
        };
        let starts =
            values(0).flat_map(|x| values(1).flat_map(move |y| values(2).map(move |n| [x, y, n])));
        let enters = |state: &State| {
            self.guard
                .as_ref()
                .is_none_or(|guard| matches!(self.truth(guard, state), Ok(Some(true))))
        };
        let mut known: HashMap<State, Fate> = HashMap::new();
        let mut follow = |mut state: State| {
            let mut path = Vec::new();
            let mut fate = loop {
                if let Some(fate) = known.get(&state) {
                    break *fate;
                }
                known.insert(state, Fate::Spins);
                path.push(state);
                match self.execute(&self.body, &mut state) {
                    Err(Undefined) => break Fate::Undefined,
                    Ok(Some(false)) => break Fate::Leaves(0),
                    Ok(_) => {}
                }
            };
            for state in path.into_iter().rev() {
                fate = if let Fate::Leaves(trips) = fate { Fate::Leaves(trips + 1) } else { fate };
                known.insert(state, fate);
            }
            fate
        };
        starts.filter(enters).map(&mut follow).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    /// After running the header this often.
    Leaves(u64),
    Spins,
    Undefined,
}

/// Ways to write one program.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Its variables are in `alloca`s.
    Plain,
    /// They are the fields of a struct that is passed in.
    Fields,
    /// The same, but every other store goes through a second pointer to that struct.
    Aliased,
    /// The same, but callees do the loading and storing.
    Callees,
    /// Each way out sets a code, which a `switch` tests, as after clang's cleanups.
    Cleanups,
}

/// Writes a program as a front end would, with its variables in memory.
struct Printer {
    style: Style,
    text: String,
    ty: String,
    count: u32,
}

impl Printer {
    fn emit(&mut self, instruction: String) -> String {
        self.count += 1;
        writeln!(self.text, "  %t{} = {instruction}", self.count).unwrap();
        format!("%t{}", self.count)
    }

    fn label(&mut self) -> String {
        self.count += 1;
        format!("b{}", self.count)
    }

    fn value(&mut self, expression: &Expression) -> String {
        let ty = self.ty.clone();
        let instruction = match expression {
            Expression::Constant(value) => return value.to_string(),
            Expression::Variable(index) if self.style == Style::Callees => {
                format!("call {ty} @get(ptr %v{index})")
            }
            Expression::Variable(index) => format!("load {ty}, ptr %v{index}"),
            Expression::Binary(opcode, flags, left, right) => {
                format!("{opcode} {flags} {ty} {}, {}", self.value(left), self.value(right))
            }
            Expression::Choice(condition, yes, no) => format!(
                "select i1 {}, {ty} {}, {ty} {}",
                self.condition(condition),
                self.value(yes),
                self.value(no)
            ),
        };
        self.emit(instruction)
    }

    fn condition(&mut self, condition: &Condition) -> String {
        let ty = self.ty.clone();
        let instruction = match condition {
            Condition::Both("select", first, second) => format!(
                "select i1 {}, i1 {}, i1 false",
                self.condition(first),
                self.condition(second)
            ),
            Condition::Both(opcode, first, second) => {
                format!("{opcode} i1 {}, {}", self.condition(first), self.condition(second))
            }
            Condition::Compare(predicate, "", left, right) => {
                format!("icmp {predicate} {ty} {}, {}", self.value(left), self.value(right))
            }
            Condition::Compare(predicate, cast, left, right) => {
                let [left, right] = [left, right].map(|side| {
                    let narrow = self.value(side);
                    self.emit(format!("{cast} {ty} {narrow} to i32"))
                });
                format!("icmp {predicate} i32 {left}, {right}")
            }
        };
        self.emit(instruction)
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let (ty, next) = (self.ty.clone(), self.label());
            let line = match statement {
                Statement::Assign(variable, value) => {
                    let value = self.value(value);
                    let store = match self.style {
                        Style::Callees => format!("call void @set({ty} {value}, ptr %v{variable})"),
                        Style::Aliased if self.count.is_multiple_of(2) => {
                            format!("store {ty} {value}, ptr %w{variable}")
                        }
                        _ => format!("store {ty} {value}, ptr %v{variable}"),
                    };
                    format!("{store}\n  br label %{next}")
                }
                Statement::LeaveUnless(condition) if self.style == Style::Cleanups => format!(
                    "br i1 {}, label %{next}.on, label %{next}.out
{next}.on:
  br label %{next}.both
{next}.out:
  br label %{next}.both
{next}.both:
  %{next}.code = phi i32 [ 0, %{next}.on ], [ 5, %{next}.out ]
  switch i32 %{next}.code, label %exit [ i32 0, label %{next} ]",
                    self.condition(condition)
                ),
                Statement::LeaveUnless(condition) => {
                    format!("br i1 {}, label %{next}, label %exit", self.condition(condition))
                }
                Statement::ContinueIf(condition) => {
                    format!("br i1 {}, label %loop, label %{next}", self.condition(condition))
                }
                Statement::LeaveAt(value, case) => format!(
                    "switch {ty} {}, label %{next} [ {ty} {case}, label %exit ]",
                    self.value(value)
                ),
                Statement::Branch(condition, yes, no) => {
                    let (condition, first, second) =
                        (self.condition(condition), self.label(), self.label());
                    writeln!(
                        self.text,
                        "  br i1 {condition}, label %{first}, label %{second}\n{first}:"
                    )
                    .unwrap();
                    self.statements(yes);
                    writeln!(self.text, "  br label %{next}\n{second}:").unwrap();
                    self.statements(no);
                    format!("br label %{next}")
                }
            };
            writeln!(self.text, "  {line}\n{next}:").unwrap();
        }
    }

    fn print(program: &Program, style: Style) -> String {
        let ty = format!("i{}", program.width);
        let mut text = format!(
            "target datalayout = \"e\"\ndefine void @f({ty} %a0, {ty} %a1, {ty} %a2, ptr %s, ptr %t) {{\n"
        );
        for (index, start) in program.starts.iter().enumerate() {
            let start = start.map_or(format!("%a{index}"), |fixed| fixed.to_string());
            let slot = match style {
                Style::Plain | Style::Cleanups => format!("alloca {ty}"),
                _ => format!("getelementptr i8, ptr %s, i64 {index}"),
            };
            writeln!(text, "  %v{index} = {slot}\n  store {ty} {start}, ptr %v{index}").unwrap();
            writeln!(text, "  %w{index} = getelementptr i8, ptr %t, i64 {index}").unwrap();
        }
        let callees = format!(
            "define {ty} @get(ptr %p) {{\n  %x = load {ty}, ptr %p\n  ret {ty} %x\n}}
define void @set({ty} %x, ptr %p) {{\n  store {ty} %x, ptr %p\n  ret void\n}}\n"
        );
        let mut printer = Printer { style, text, ty, count: 0 };
        let guard =
            program.guard.as_ref().map_or("true".to_owned(), |guard| printer.condition(guard));
        writeln!(printer.text, "  br i1 {guard}, label %loop, label %exit\nloop:").unwrap();
        printer.statements(&program.body);
        printer.text + "  br label %loop\nexit:\n  ret void\n}\n" + &callees
    }
}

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
