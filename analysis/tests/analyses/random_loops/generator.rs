//! Draws a program at random.

use fastrand::Rng;

use super::program::{Condition, Expression, Program, Statement};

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
    pub fn random(seed: u64) -> Program {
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
}
