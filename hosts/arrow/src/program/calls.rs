//! The functions that are called by name, as operations.

use arrow_schema::DataType;

use super::functions::UNARY;
use super::{Checker, DatePart, Id, Operation};
use crate::error::{ErrorKind, Result};
use crate::expr::literal::{Constant, Literal};
use crate::expr::op::{Arithmetic, Comparison, Misfit, Overflow};
use crate::types::{Class, is_decimal, is_number};

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &str, arguments: &[Id]) -> Result<Id> {
        match (name, arguments) {
            ("coalesce", [others @ .., last]) => {
                let branch = |&value: &Id| {
                    let is_null = self.node(Operation::IsNull, &[value], DataType::Boolean)?;
                    Ok([self.logic(Operation::Not, &[is_null])?, value])
                };
                let branches = others.iter().map(branch).collect::<Result<Vec<[Id; 2]>>>()?;
                self.case(&branches, *last)
            }
            ("nullif", [_, _]) => {
                let (both, ty) = self.unify(arguments)?;
                let (is_same, null) =
                    (self.compare(Operation::Compare(Comparison::Identical), &both)?, Literal::null(ty));
                let null = self.literal(null)?;
                self.case(&[[is_same, null]], both[0])
            }
            ("greatest" | "least", [_, ..]) => {
                let (all, ty) = self.unify(arguments)?;
                self.expect(Class::of(&ty).is_computed(), "numbers, times or booleans", &all)?;
                let operation = if name == "least" { Operation::Least } else { Operation::Greatest };
                all[1..].iter().try_fold(all[0], |best, &next| self.node(operation.clone(), &[best, next], ty.clone()))
            }
            ("starts_with", [_, _]) => {
                let (both, ty) = self.unify(arguments)?;
                self.expect(Class::of(&ty) == Class::Text, "strings", &both)?;
                self.node(Operation::StartsWith, &both, DataType::Boolean)
            }
            ("abs", &[number]) => {
                self.expect(is_number(self.ty(number)), "a number", arguments)?;
                self.node(Operation::Abs, arguments, self.ty(number).clone())
            }
            ("date_part", &[part, date]) => {
                let part = match self.program.literal(part).map(|literal| &literal.value) {
                    Some(Constant::Text(part)) if part.eq_ignore_ascii_case("year") => DatePart::Year,
                    Some(Constant::Text(part)) if part.eq_ignore_ascii_case("month") => DatePart::Month,
                    Some(Constant::Text(part)) if part.eq_ignore_ascii_case("day") => DatePart::Day,
                    _ => return Err(self.refuse(ErrorKind::Unsupported, "'year', 'month' or 'day'", "another part")),
                };
                self.expect(*self.ty(date) == DataType::Date32, "a Date32", &[date])?;
                self.node(Operation::DatePart(part), &[date], DataType::Int32)
            }
            ("round", &[number, places]) => {
                let Some(&Constant::Number(places @ 0..=10)) = self.program.literal(places).map(|it| &it.value) else {
                    return Err(self.refuse(
                        ErrorKind::Unsupported,
                        "a constant from 0 to 10 for the places",
                        "another",
                    ));
                };
                let (number, ty) = self.floats(name, &[number])?;
                let factor = self.literal(10i64.pow(places as u32).into())?;
                let factor = self.cast(factor, &ty, Misfit::Fails)?;
                let [multiply, divide] =
                    [Arithmetic::Multiply, Arithmetic::Divide].map(|it| Operation::Arithmetic(it, Overflow::Wraps));
                let scaled = self.node(multiply, &[number[0], factor], ty.clone())?;
                let rounded = self.call(name, &[scaled])?;
                self.node(divide, &[rounded, factor], ty)
            }
            ("isnan", [_]) => {
                self.floats(name, arguments).and_then(|(x, _)| self.node(Operation::IsNan, &x, DataType::Boolean))
            }
            ("power", [_, _]) => self.of_floats(Operation::Power, name, arguments),
            ("atan2", [_, _]) => self.of_floats(Operation::Atan2, name, arguments),
            (_, [_]) if let Some(function) = UNARY.iter().position(|function| function.name == name) => {
                self.of_floats(Operation::Unary(function), name, arguments)
            }
            _ => {
                let found = format!("{name:?} of {} arguments", arguments.len());
                Err(self.refuse(ErrorKind::Unsupported, "a function that is compiled", found))
            }
        }
    }

    fn of_floats(&mut self, operation: Operation, name: &str, arguments: &[Id]) -> Result<Id> {
        let (arguments, ty) = self.floats(name, arguments)?;
        self.node(operation, &arguments, ty)
    }

    /// `arguments` as the floats that the function `name` takes.
    fn floats(&mut self, name: &str, arguments: &[Id]) -> Result<(Vec<Id>, DataType)> {
        self.expect(arguments.iter().all(|&id| is_number(self.ty(id))), "numbers", arguments)?;
        // SQL rounds these without leaving their type.
        if matches!(name, "floor" | "ceil" | "trunc" | "round") && is_decimal(self.ty(arguments[0])) {
            return Err(self.refuse(ErrorKind::Unsupported, "a float", self.ty(arguments[0])));
        }
        let are_single = name != "power" && arguments.iter().all(|&id| *self.ty(id) == DataType::Float32);
        let ty = if are_single { DataType::Float32 } else { DataType::Float64 };
        Ok((arguments.iter().map(|&id| self.cast(id, &ty, Misfit::Fails)).collect::<Result<_>>()?, ty))
    }
}
