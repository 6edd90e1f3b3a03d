//! Runs a program from every start state, without the semantics that are under test.

use std::collections::HashMap;

use super::program::{Condition, Expression, Program, State, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// After running the header this often.
    Leaves(u64),
    Spins,
    Undefined,
}

/// The behaviour is undefined, so no verdict can be wrong.
struct Undefined;

impl Program {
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
    pub fn fates(&self) -> Vec<Fate> {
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
