//! Which bits of an integer can make a difference to any of its users.

use super::diagram::{Logic, Node};
use super::machine::{Recorder, Term, unknown};
use super::outline::has_promises;
use super::values::Values;
use super::vector::Bits;
use super::window::STEPS;
use crate::ir::{InstId, Value};
use crate::semantics::{Boolean, Scalar};

/// How many users one question looks at, near and far.
const MOST_USERS: usize = 32;

impl Values<'_> {
    /// From the lowest bit up. There is no answer if all may matter.
    pub fn demanded_bits(&self, value: Value) -> Option<Vec<bool>> {
        self.demanded(value, &mut { MOST_USERS }).filter(|bits| bits.contains(&false))
    }

    fn demanded(&self, value: Value, budget: &mut usize) -> Option<Vec<bool>> {
        let mut demanded = vec![false; self.function.body.type_of(value).integer_bits()? as usize];
        for &user in self.function.users(value) {
            *budget = budget.checked_sub(1)?;
            for (all, own) in demanded.iter_mut().zip(self.demanded_by(value, user, budget)?) {
                *all |= own;
            }
        }
        Some(demanded)
    }

    fn demanded_by(&self, value: Value, user: InstId, budget: &mut usize) -> Option<Vec<bool>> {
        let operation = self.operation(user)?;
        if has_promises(self.function, user) {
            return None;
        }
        let logic = Logic::with_inputs();
        let own = Bits::unknown(self.function.body.type_of(value).integer_bits()?).named(&logic, 0);
        let term_of = |operand: Value| {
            if operand == value {
                return Some(Scalar::new(own.clone()).into());
            }
            // What is known of another operand may itself follow from this value's bits.
            let constant = self.function.body.constant(operand);
            let term = match constant.and_then(|it| Recorder::default().constant(self.setting, it))
            {
                Some(term) => term,
                None => unknown(self.setting, self.function.body.type_of(operand), false)?,
            };
            Some(term.map(&mut |it| Scalar::new(it.bits.named(&logic, 0))))
        };
        let operands = operation.operator.operands(&self.function.body[user]).iter();
        let operands: Vec<Term> = operands.map(|it| term_of(it.value)).collect::<Option<_>>()?;
        let (inputs, mut recorder) = (logic.inputs(), Recorder::new(&logic));
        logic.set_budget(STEPS);
        let result = recorder.evaluate(self.setting, &operation, &operands)?;
        // A new input stands for a result that was too large, and hides which bits that depends on.
        if logic.inputs() != inputs {
            return None;
        }
        let result = result.as_scalar()?;
        let wanted = self.demanded(user.into(), budget);
        let bits = result
            .bits
            .nodes
            .iter()
            .enumerate()
            .filter(|(index, _)| wanted.as_ref().is_none_or(|it| it[*index]));
        let conditions =
            recorder.undefined.iter().chain([&result.poison]).filter(|it| !it.is_false());
        let nodes: Vec<Node> =
            bits.map(|(_, &node)| node).chain(conditions.map(|it| it.node)).collect();
        if nodes.contains(&Node::UNKNOWN) {
            return None;
        }
        Some(logic.support(nodes, &own.nodes))
    }
}
