//! Expressions in SQL's notation, for messages and the names of columns.

use std::fmt::{self, Write};

use super::Expr;
use super::op::{Arithmetic, Bitwise, Comparison, Misfit, Op};

/// Where the text is cut off. Shared operands could make it exponentially long.
const MAX_CHARACTERS: usize = 400;

/// How tightly what is written before its operands, or around them, binds.
const TIGHTEST: u8 = 9;

struct Limited(String);

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if self.0.len() >= MAX_CHARACTERS {
                return Err(fmt::Error);
            }
            self.0.push(character);
        }
        Ok(())
    }
}

/// The spelling of an operator between its operands, and how tightly it binds.
fn infix(op: &Op) -> Option<(&'static str, u8)> {
    Some(match op {
        Op::Or => ("OR", 1),
        Op::And => ("AND", 2),
        Op::IsDistinctFrom => ("IS DISTINCT FROM", 4),
        Op::Compare(Comparison::Equal | Comparison::Identical) => ("=", 4),
        Op::Compare(Comparison::NotEqual) => ("<>", 4),
        Op::Compare(Comparison::Less) => ("<", 4),
        Op::Compare(Comparison::LessOrEqual) => ("<=", 4),
        Op::Compare(Comparison::Greater) => (">", 4),
        Op::Compare(Comparison::GreaterOrEqual) => (">=", 4),
        Op::Bitwise(Bitwise::And) => ("&", 5),
        Op::Bitwise(Bitwise::Or) => ("|", 5),
        Op::Bitwise(Bitwise::Xor) => ("^", 5),
        Op::Arithmetic(Arithmetic::Add, _) => ("+", 6),
        Op::Arithmetic(Arithmetic::Subtract, _) => ("-", 6),
        Op::Arithmetic(Arithmetic::Multiply, _) => ("*", 7),
        Op::Arithmetic(Arithmetic::Divide, _) => ("/", 7),
        Op::Arithmetic(Arithmetic::Remainder, _) => ("%", 7),
        _ => return None,
    })
}

impl Limited {
    /// Writes `expr`, in parentheses unless it binds at least this tightly.
    fn expr(&mut self, expr: &Expr, least: u8) -> fmt::Result {
        let binding = match expr.op() {
            Op::Not => 3,
            Op::IsNull | Op::In => 4,
            Op::Negate(_) => 8,
            op => infix(op).map_or(TIGHTEST, |(_, binding)| binding),
        };
        if binding < least {
            return self.list("(", std::slice::from_ref(expr));
        }
        match (expr.op(), expr.operands()) {
            (op, [left, right]) if let Some((spelling, _)) = infix(op) => {
                self.expr(left, binding)?;
                write!(self, " {spelling} ")?;
                self.expr(right, binding + 1)
            }
            (Op::Column(name, _), _) => self.name(name),
            (Op::Literal(literal), _) => write!(self, "{literal}"),
            (Op::Alias(_), [operand]) => self.expr(operand, least),
            (Op::Not, [operand]) => self.write_str("NOT ").and_then(|()| self.expr(operand, binding)),
            (Op::Negate(_), [operand]) => self.write_str("-").and_then(|()| self.expr(operand, TIGHTEST)),
            (Op::IsNull, [operand]) => self.expr(operand, binding + 1).and_then(|()| self.write_str(" IS NULL")),
            (Op::In, [value, list @ ..]) => self.expr(value, binding + 1).and_then(|()| self.list(" IN (", list)),
            (Op::Call(name), arguments) => self.name(name).and_then(|()| self.list("(", arguments)),
            (Op::Cast(ty, misfit), [operand]) => {
                self.write_str(if *misfit == Misfit::Fails { "CAST(" } else { "TRY_CAST(" })?;
                self.expr(operand, 0)?;
                write!(self, " AS {ty})")
            }
            (Op::Case, [branches @ .., otherwise]) => {
                self.write_str("CASE")?;
                let words = [" WHEN ", " THEN "].into_iter().cycle();
                for (word, part) in words.zip(branches).chain([(" ELSE ", otherwise)]) {
                    self.write_str(word)?;
                    self.expr(part, 0)?;
                }
                self.write_str(" END")
            }
            _ => self.write_str("..."),
        }
    }

    fn list(&mut self, opening: &str, items: &[Expr]) -> fmt::Result {
        self.write_str(opening)?;
        for (position, item) in items.iter().enumerate() {
            self.write_str(if position > 0 { ", " } else { "" })?;
            self.expr(item, 0)?;
        }
        self.write_str(")")
    }

    fn name(&mut self, name: &str) -> fmt::Result {
        let is_plain =
            name.starts_with(|it: char| !it.is_numeric()) && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        if is_plain { self.write_str(name) } else { write!(self, "{name:?}") }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Limited(String::new());
        let ending = if text.expr(self, 0).is_ok() { "" } else { "..." };
        write!(f, "{}{ending}", text.0)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}
