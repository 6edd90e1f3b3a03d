//! Writes a program as IR.

use std::fmt::Write;

use super::program::{Condition, Expression, Program, Statement};

/// Ways to write one program.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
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
pub struct Printer {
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

    pub fn print(program: &Program, style: Style) -> String {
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
