//! A row of a hover: one fact, its status, and the reason.

use crate::attributor::Context;
use crate::ir::{BlockId, InstId, ItemId, Value};
use crate::source::{Name, Span};

/// What a hover asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The function and its result.
    Function,
    Block(BlockId),
    /// A value as it is written, at its definition or as an operand of `user`.
    Value {
        value: Value,
        user: Option<InstId>,
    },
    /// An instruction as a whole. For a call, this is the call site.
    Instruction(InstId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The file says so.
    Written,
    Known,
    /// Assumed in a cycle of calls, and confirmed at the fixpoint.
    Holds,
    NotProven,
}

/// One AA's state at a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub attribute: &'static str,
    pub status: Status,
    /// One sentence, in parts that may each point at a place.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Backticks enclose code.
    pub text: String,
    pub place: Option<(ItemId, Span)>,
}

impl Explanation {
    pub fn new(attribute: &'static str, status: Status, text: impl Into<String>) -> Explanation {
        Explanation { attribute, status, steps: vec![Step { text: text.into(), place: None }] }
    }

    #[must_use]
    pub fn then(mut self, text: impl Into<String>) -> Explanation {
        self.steps.push(Step { text: text.into(), place: None });
        self
    }

    /// Follows each value of the context's function that debug info names with that name.
    pub fn name_source_variables(&mut self, context: &Context<'_>) {
        let (module, body) = (context.function.module, context.function.written);
        let variable = |spelling: &str| {
            let name = Name::parse(spelling.strip_prefix('%')?);
            let arguments = body.arguments.keys().map(Value::from);
            let mut values = arguments.chain(body.instructions.keys().map(Value::from));
            let value = values.find(|&value| body.name_of(value).is_some_and(|it| it.0 == name))?;
            module.source_variable(body, value).filter(|variable| *variable != spelling[1..])
        };
        // From the first step into another function on, names may be that one's.
        let is_here =
            |step: &&mut Step| step.place.is_none_or(|(item, _)| item == context.function.item);
        for step in self.steps.iter_mut().take_while(is_here) {
            let mut text = String::new();
            for (index, piece) in step.text.split('`').enumerate() {
                let is_code = index % 2 == 1;
                if !is_code {
                    text += piece;
                } else if let Some(variable) = variable(piece) {
                    text += &format!("`{piece}` (`{variable}`)");
                } else {
                    text += &format!("`{piece}`");
                }
            }
            step.text = text;
        }
    }

    /// Its text without the places.
    pub fn into_sentence(mut self, context: &Context<'_>) -> String {
        self.name_source_variables(context);
        self.steps.into_iter().map(|step| step.text).collect()
    }

    /// What follows the verdict and its colon in that.
    pub fn into_reason(self, context: &Context<'_>) -> String {
        let sentence = self.into_sentence(context);
        sentence.split_once(": ").map_or(&*sentence, |(_, reason)| reason).to_owned()
    }

    /// Points the last part at a place in the context's function.
    #[must_use]
    pub fn at(mut self, context: &Context<'_>, span: Span) -> Explanation {
        if let Some(last) = self.steps.last_mut() {
            last.place = Some((context.function.item, span));
        }
        self
    }
}
