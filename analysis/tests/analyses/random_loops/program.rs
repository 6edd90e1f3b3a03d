//! A small loop over two variables and a bound.

/// The variables `x` and `y`, and the bound `n`. `None` is poison.
pub type State = [Option<u32>; 3];

pub enum Expression {
    Variable(usize),
    Constant(u32),
    Binary(&'static str, &'static str, Box<Expression>, Box<Expression>),
    Choice(Box<Condition>, Box<Expression>, Box<Expression>),
}

pub enum Condition {
    /// With the cast that widens both sides first, if any.
    Compare(&'static str, &'static str, Expression, Expression),
    Both(&'static str, Box<Condition>, Box<Condition>),
}

pub enum Statement {
    Assign(usize, Expression),
    LeaveUnless(Condition),
    LeaveAt(Expression, u32),
    ContinueIf(Condition),
    Branch(Condition, Vec<Statement>, Vec<Statement>),
}

pub struct Program {
    pub width: u32,
    /// Each variable's start, or `None` for a parameter.
    pub starts: State,
    pub guard: Option<Condition>,
    pub body: Vec<Statement>,
}
